//! The workloads' authority paths, as a list and one at a time.

use maud::{Markup, html};
use selvage_domain::EntityId;
use selvage_pipeline::{Access, AuthorityPath, List, ListOrder, PathId, PathQuery, Proof, Trail};

use crate::extract::{Params, Segments};
use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls::{self, Address};
use crate::view::icon::Icon;
use crate::view::notice::{not_evaluated, notice};
use crate::view::{Tone, accesses, badge, block, entity, field, system, text, trail};

/// Ranking reads every route, for each page.
const MOST_RANKED_UNASKED: u64 = 100_000;

pub(super) async fn list(visitor: Visitor, Params(mut query): Params<PathQuery>) -> Page {
    query.limit = query.limit.or(block::page_limit());
    let (service, tenant, here) = (&visitor.service, visitor.tenant(), &visitor.here);
    let answer = async {
        let live = service.posture(tenant, None).await?.paths;
        let usual = if live <= MOST_RANKED_UNASKED { ListOrder::Importance } else { ListOrder::Id };
        let is_ranked = *query.order.get_or_insert(usual) == ListOrder::Importance;
        let found = service.path_list(tenant, query).await?;
        let all = here.without("order").is_unfiltered().then_some(live);
        let (mut paths, order) =
            (List::whole(found.items), if is_ranked { "the most important first" } else { "by id" });
        paths.next_cursor = found.next_cursor;
        Ok(html! {
            div.spread {
                (block::page_total(here, &paths, all, ["path", "paths"], order))
                @if !is_ranked { a.small href=(here.with("order", "importance")) { "Rank them, which takes longer" } }
            }
            div.card { @if paths.items.is_empty() { (none_found()) } @else { (trail::paths_table(&paths.items)) } }
            (block::pager(here, paths.next_cursor.as_ref()))
            (not_evaluated(&found.not_evaluated, paths.items.is_empty()))
        })
    };
    Page::answering(here, (Section::Paths, "Paths"), filters(here), answer.await)
        .lead("What each workload and agent can reach, and as whom.")
}

/// The one way of a graph that `key` names, in full.
pub(super) fn chosen<'a>(
    section: Section,
    here: &Address,
    mut all: impl Iterator<Item = &'a Access>,
    key: &str,
) -> Result<Page> {
    let access = all.find(|access| accesses::key_of(access) == key);
    let Access { origin_id, trail, .. } = access.ok_or_else(|| Failure::not_found("This path is no longer there."))?;
    Ok(Page::new(section, title(*origin_id, trail), trail::in_full(trail))
        .under(here.without("show").to_string(), "Back to the graph")
        .lead(summary(trail)))
}

pub(super) async fn show(visitor: Visitor, Segments(id): Segments<PathId>) -> Result<Page> {
    let path = visitor.service.authority_path(visitor.tenant(), id, None).await?;
    let history = html! {
        span {
            "Opened " (text::ago(path.opened_at, visitor.now()))
            @if let Some(sync) = &path.opened_by_sync_id { " by " a href=(urls::sync(sync)) { "this sync" } }
        }
    };
    let lead = html! { (summary(&path.trail)) (badge::path_status(path.status)) (history) };
    let actions = html! {
        a.button href=(urls::reach(path.workload_id)) { "All that it reaches" }
        a.button href=(urls::reachable_by(path.trail.destination_id)) { "Who else can" }
    };
    let body = html! { (ending(&path)) (usage(&path)) (trail::in_full(&path.trail)) };
    Ok(Page::new(Section::Paths, title(path.workload_id, &path.trail), body)
        .under("/paths", "Paths")
        .lead(lead)
        .actions(actions))
}

fn title(origin: EntityId, trail: &Trail) -> String {
    // The marks keep a name in a right-to-left script from turning the arrow's two sides around.
    let [from, to] = [origin, trail.destination_id].map(|id| entity::name(id, &trail.entities));
    format!("{from}\u{200e} → \u{200e}{to}")
}

fn summary(trail: &Trail) -> Markup {
    html! { (badge::assurance(trail.assurance)) (badge::escalation(trail.escalation)) (system::chips(&trail.source_systems_traversed)) }
}

/// Nothing when only configuration speaks for the path.
fn usage(path: &AuthorityPath) -> Markup {
    let usage = &path.usage;
    let Some((at, seen)) = usage.last_seen_at.zip(usage.seen_entity_id) else { return html! {} };
    let proof = match usage.proof {
        Proof::LoggedCall => "A log has a call along this route",
        Proof::LoggedRun => "A workload on this route ran, though not necessarily along it",
        _ => "Another system saw part of this route in use, without saying by whom",
    };
    notice(
        Tone::Info,
        html! { (proof) ": " bdi { (entity::name(seen, &path.trail.entities)) } ", " (text::moment(at)) "." },
    )
}

fn ending(path: &AuthorityPath) -> Markup {
    html! {
        @if let Some(at) = path.removed_at {
            (notice(Tone::Plain, html! {
                "This path closed on " (text::moment(at)) ". "
                @if let Some(sync) = &path.removed_by_sync_id {
                    a href=(urls::sync(sync)) { "See the sync that closed it" }
                }
            }))
        } @else if let Some(sync) = &path.held_by_sync_id {
            (notice(Tone::Warn, html! {
                "The latest scans no longer show this path, and its removal is held. "
                a href=(urls::sync(sync)) { "Review the sync" }
            }))
        }
    }
}

fn filters(here: &Address) -> Markup {
    let assurances =
        [("", "Any"), ("configured", "Configured"), ("conditional", "Conditional"), ("inferred", "Inferred")];
    let statuses =
        [("", "Live"), ("stale", "Stale"), ("removal_held", "Removal held"), ("removed", "Removed"), ("all", "All")];
    html! {
        form.fields {
            @for (name, label) in [("workload", "Workload"), ("identity", "Through"), ("destination", "Destination")] {
                div.grows { (field::text(name, label, here.get(name), "Exact name, id or ARN")) }
            }
            (field::select(
                "stitched", "Kind", here.get("stitched"), [
                    ("", "Any"), ("true", "Stitched"), ("false", "Within a system")
                ]
            ))
            (field::select("assurance", "Assurance", here.get("assurance"), assurances))
            (field::select("status", "Status", here.get("status"), statuses))
            button { "Filter" }
        }
    }
}

fn none_found() -> Markup {
    let advice = html! {
        "A path starts at a workload, such as a function or an agent. For people and roles, "
        a href="/entities" { "find one" }
        " and open its reach, or ask " a href="/who-can" { "who can reach a resource" } "."
    };
    block::empty(Icon::Path, "No paths here", advice)
}
