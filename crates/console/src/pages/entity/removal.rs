//! Removing a stale entity without waiting for its grace to pass.

use axum::response::Redirect;
use maud::html;
use selvage_domain::EntityId;
use selvage_pipeline::ActionRequest;

use crate::extract::{Fields, Segments};
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls;
use crate::view::impact::{Tense, impact};
use crate::view::notice::Done;
use crate::view::{block, entity, field};

pub(crate) async fn preview_removal(visitor: Visitor, Segments(id): Segments<EntityId>) -> Result<Page> {
    let mut request = ActionRequest::default();
    request.dry_run = true;
    let effect = visitor.service.confirm_removal(&visitor.caller, &id.to_string(), request).await?;
    let names = visitor.service.entity_summaries(visitor.tenant(), vec![id]).await?;
    let body = html! {
        (block::card_with("What will change", "Nothing has changed yet", impact(&effect.impact, Tense::Previewed)))
        (field::confirmation(&visitor, "Remove", &urls::entity(id)))
    };
    Ok(Page::new(Section::Entities, "Remove this entity now?", body)
        .under(urls::entity(id), entity::name(id, &names))
        .lead("It comes back if a later scan has it."))
}

pub(crate) async fn confirm_removal(
    visitor: Visitor,
    Segments(id): Segments<EntityId>,
    Fields(reason): Fields<field::Reason>,
) -> Result<Redirect> {
    visitor.service.confirm_removal(&visitor.caller, &id.to_string(), reason.into()).await?;
    Ok(Done::Removed.then(urls::entity(id)))
}
