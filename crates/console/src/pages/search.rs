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
use crate::view::entity::Names;
use crate::view::icon::Icon;
use crate::view::{Tone, block, entity, field, finding, risk, system, text};

const SHORTEST_ID: usize = 4;

pub(super) async fn show(visitor: Visitor, Params(mut query): Params<EntityQuery>) -> Result<Page> {
    query.order = Some(ListOrder::Importance);
    let (here, sought) = (&visitor.here, query.q.clone());
    let is_first_page = query.cursor.is_none();
    let mut found = visitor.service.entity_list(visitor.tenant(), query).await?;
    if let Some(sought) = sought.as_deref().filter(|_| is_first_page && here.without("q").is_unfiltered()) {
        let exact = named(&visitor, sought).await?.filter(|it| !has(&found.items, it));
        found.items.splice(..0, exact);
    }
    let total = found.total.unwrap_or_default().max(found.items.len()) as u64;
    let ids = found.items.iter().map(|it| it.entity.id).collect();
    let names = visitor.service.entity_summaries(visitor.tenant(), ids).await?;
    // Sorting one page of several by name would make it look like the whole alphabet.
    let order = match (sought.is_some(), is_first_page && found.next_cursor.is_none()) {
        (true, _) => "the closest first",
        (false, false) => "people and workloads first",
        (false, true) => {
            found.items.sort_by_cached_key(|it| it.entity.display_name.to_lowercase());
            "by name"
        }
    };

    let body = html! {
        (filters(here))
        @if let Some(id) = sought.as_deref().filter(|_| is_first_page) { (by_id(&visitor, id).await?) }
        (block::total(total, ["entity matches", "entities match"], order))
        div.card {
            @if found.items.is_empty() { (none_found(sought.as_deref())) } @else {
                (block::table(&["Name", "Kind", "System", "Source id", ""], html! {
                    @for it in &found.items { (row(it, &names)) }
                }))
            }
        }
        (block::pager(here, found.next_cursor.as_ref()))
    };
    Ok(Page::new(Section::Entities, "Entities", body)
        .lead("Workloads, identities, people and resources, from every system."))
}

/// The finding and the risk whose ids start so, as the command line prints them.
async fn by_id(visitor: &Visitor, id: &str) -> Result<Markup> {
    if id.len() < SHORTEST_ID || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(html! {});
    }
    let (service, tenant) = (&visitor.service, visitor.tenant());
    Ok(html! {
        @if let Some(it) = found(service.finding(tenant, id, None).await)? { ul.card.rows { (finding::row(&it)) } }
        @if let Some(it) = found(service.risk(tenant, id, None).await)? { div.card { (risk::ranking(&[it])) } }
    })
}

/// `None` unless exactly one thing goes by the name.
fn found<T>(answer: Result<T, Error>) -> Result<Option<T>> {
    match answer {
        Err(Error::NotFound(_) | Error::Ambiguous { .. } | Error::BadRequest(_)) => Ok(None),
        answer => Ok(Some(answer?)),
    }
}

fn has(documents: &[EntityDocument], wanted: &EntityDocument) -> bool {
    documents.iter().any(|document| document.entity.id == wanted.entity.id)
}

/// The entity that the text names exactly, such as by its id, which a search does not look in.
async fn named(visitor: &Visitor, name: &str) -> Result<Option<EntityDocument>> {
    Ok(found(visitor.service.entity(visitor.tenant(), name, Default::default()).await)?.map(|detail| detail.document))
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

fn row(document: &EntityDocument, names: &Names) -> Markup {
    let summary = names.get(&document.entity.id).cloned().unwrap_or_else(|| EntitySummary::from(&document.entity));
    html! {
        tr {
            td.main {
                (entity::link(&summary))
                @if document.canonical_identity_id.is_some() {
                    " " (badge(Tone::Info, html! { (Icon::Link) "Linked" }))
                }
            }
            td.muted { (entity::kind(&summary)) }
            td {
                (system::chips([&summary.source_system]))
                @if let Some(account) = &summary.account_name { div.beneath { bdi { (account) } } }
            }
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
