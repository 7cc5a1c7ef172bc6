//! Finding entities.

use maud::{Markup, html};
use selvage_domain::EntityType;
use selvage_pipeline::{EntityDocument, EntityQuery, EntitySummary, Error, ListOrder};
use strum::VariantArray as _;

use crate::extract::Params;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls::{self, Address};
use crate::view::badge::badge;
use crate::view::icon::Icon;
use crate::view::{Tone, block, entity, field, system, text};

pub(super) async fn show(visitor: Visitor, Params(mut query): Params<EntityQuery>) -> Result<Page> {
    query.order = sought_order(&query);
    let (here, sought) = (&visitor.here, query.q.clone());
    let is_first_page = query.cursor.is_none();
    let mut found = visitor.service.entity_list(visitor.tenant(), query).await?;
    if let Some(sought) = sought.as_deref().filter(|_| is_first_page && is_unfiltered(here)) {
        let exact = named(&visitor, sought).await?.filter(|it| !has(&found.items, it));
        found.items.splice(..0, exact);
    }
    // Sorting one page of several by name would make it look like the whole alphabet.
    let is_whole = is_first_page && found.next_cursor.is_none();
    found.items.sort_by_cached_key(|document| {
        let (is_inexact, is_plumbing, name) = rank(document, sought.as_deref().unwrap_or_default());
        (is_inexact, is_plumbing, is_whole.then_some(name))
    });

    let body = html! {
        (filters(here))
        @if let Some(total) = found.total.filter(|&total| total > 0) {
            p.muted { (text::counted(total, "entity matches", "entities match")) "." }
        }
        div.card {
            @if found.items.is_empty() { (none_found(sought.as_deref())) } @else {
                (block::table(&["Name", "Kind", "System", "Source id", ""], html! {
                    @for it in &found.items { (row(it)) }
                }))
            }
        }
        (block::pager(here, found.next_cursor.as_ref()))
    };
    Ok(Page::new(Section::Entities, "Entities", body)
        .lead("Workloads, identities, people and resources, from every system."))
}

/// A search reads every entity in any case.
fn sought_order(query: &EntityQuery) -> Option<ListOrder> {
    query.q.as_ref().map(|_| ListOrder::Importance)
}

fn is_unfiltered(here: &Address) -> bool {
    here.without("q").to_string() == here.path()
}

fn has(documents: &[EntityDocument], wanted: &EntityDocument) -> bool {
    documents.iter().any(|document| document.entity.id == wanted.entity.id)
}

/// The entity that the text names exactly, such as by its id, which a search does not look in.
async fn named(visitor: &Visitor, name: &str) -> Result<Option<EntityDocument>> {
    match visitor.service.entity(visitor.tenant(), name, Default::default()).await {
        Ok(detail) => Ok(Some(detail.document)),
        Err(Error::NotFound(_) | Error::Ambiguous { .. }) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// The exact name first, then what people ask about before what only joins things up.
fn rank(document: &EntityDocument, sought: &str) -> (bool, bool, String) {
    let name = document.entity.display_name.to_lowercase();
    let is_plumbing = matches!(document.entity.entity_type, EntityType::Role | EntityType::Permission);
    (name != sought.to_lowercase(), is_plumbing, name)
}

fn filters(here: &Address) -> Markup {
    let types = EntityType::VARIANTS.iter().map(|&it| (it.to_string(), entity::type_name(it)));
    let types = [(String::new(), "Any".to_owned())].into_iter().chain(types);
    let statuses = [("", "Live"), ("active", "Active"), ("stale", "Stale"), ("removed", "Removed"), ("all", "All")];
    html! {
        form.fields {
            div.grows { (field::text("q", "Name, id or ARN", here.get("q"), "")) }
            (field::select("entity_type", "Type", here.get("entity_type"), types))
            (field::select("status", "Status", here.get("status"), statuses))
            (field::kept(here, &["connector_id", "source_system"]))
            button { "Search" }
            @for name in ["connector_id", "source_system"] {
                @if let Some(value) = here.get(name) { (block::lifted_filter(here, name, value)) }
            }
        }
    }
}

fn row(document: &EntityDocument) -> Markup {
    let summary = EntitySummary::from(&document.entity);
    html! {
        tr {
            td.main {
                (entity::link(&summary))
                @if document.canonical_identity_id.is_some() {
                    " " (badge(Tone::Info, html! { (Icon::Link) "Linked" }))
                }
            }
            td.muted { (entity::kind(&summary)) }
            td { (system::chips([&summary.source_system])) }
            td.muted { code.bare title=(summary.source_id) { (text::shortened(&summary.source_id, 32)) } }
            td.links {
                @match summary.entity_type {
                    EntityType::Resource | EntityType::Permission => {
                        a href=(urls::reachable_by(summary.id)) { "Who can →" }
                    }
                    _ => a href=(urls::reach(summary.id)) { "Reach →" },
                }
            }
        }
    }
}

fn none_found(sought: Option<&str>) -> Markup {
    let advice = html! {
        "Try fewer letters or another status."
        @if let Some(address) = sought.filter(|it| selvage_systems::parse(it, None).is_ok()) {
            " A resource that no scan names can still be covered by a wildcard: "
            a href=(Address::new("/who-can").with("resource", address)) { "ask who can reach it" } "."
        }
    };
    block::empty(Icon::Search, "No entity matches", advice)
}
