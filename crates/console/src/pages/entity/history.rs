//! How an entity and its links have changed.

use std::cmp::Reverse;

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_pipeline::{CorrelationHistory, CorrelationHistoryQuery, EntityVersion, MomentQuery, VersionQuery};

use crate::extract::{Params, Segments};
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::Page;
use crate::pages::link::ends;
use crate::urls;
use crate::view::badge::badge;
use crate::view::entity::Names;
use crate::view::impact::change_badge;
use crate::view::{Tone, block, text};

pub(crate) async fn history(
    visitor: Visitor,
    Segments(name): Segments<String>,
    Params(query): Params<VersionQuery>,
) -> Result<Page> {
    let (service, tenant) = (&visitor.service, visitor.tenant());
    let entity = service.entity(tenant, &name, MomentQuery::default()).await?.document.entity;
    let versions = service.entity_versions(tenant, &name, query).await?;
    let links = service.correlation_history(tenant, &name, CorrelationHistoryQuery::default()).await?.items;
    let names =
        service.entity_summaries(tenant, links.iter().flat_map(|it| it.correlation.link.entity_ids).collect()).await?;

    let rows = html! { @for version in &versions.items { (version_row(version)) } };
    let body = html! {
        (block::card("Versions of this record", block::table(&["When", "Change", "Fields", "Sync"], rows)))
        (block::pager(&visitor.here, versions.next_cursor.as_ref()))
        @if !links.is_empty() { (block::card("Links, past and present", link_events(&links, &names))) }
    };
    Ok(super::page_of(&visitor, &super::summary(&visitor, &entity).await?, body))
}

fn version_row(version: &EntityVersion) -> Markup {
    html! {
        tr {
            td.whole { (text::moment(version.changed_at)) }
            td { (change_badge(version.change)) }
            td.main { span.codes { @for field in &version.changed_fields { code { (field) } } } }
            td { @if let Some(id) = &version.sync_id { a href=(urls::sync(id)) { bdi { (id) } } } }
        }
    }
}

fn link_events(links: &[CorrelationHistory], names: &Names) -> Markup {
    let events = links.iter().flat_map(|link| link.history.iter().map(|event| (event, &link.correlation)));
    let rows = html! {
        @for (event, correlation) in events.sorted_by_key(|(event, _)| Reverse(event.revision)) {
            tr {
                td.whole { (text::moment(event.at)) }
                td { (badge(Tone::Plain, text::label(event.decision))) }
                td.main { (ends(correlation, names)) }
                td { a href={ "/links/" (correlation.link.id) } { (correlation.link.rule_id) } }
            }
        }
    };
    block::table(&["When", "Change", "Link", "Rule"], rows)
}
