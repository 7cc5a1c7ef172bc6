//! Trying changes on paper, and the ones that would help most.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_pipeline::{
    AccessChanges, AccessKind, Counted, Finding, Fix, FixList, FixQuery, PaperPath, WhatIf, WhatIfRequest,
};
use serde::Deserialize;

use crate::extract::Params;
use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::removal::Removal;
use crate::urls;
use crate::view::entity::{self, Names};
use crate::view::icon::Icon;
use crate::view::impact::{Tense, access_changes, access_totals};
use crate::view::{badge, block, field, finding, text};

const ITEMS_SHOWN: usize = 20;
/// A ranking derives the tenant, and then a part of it again for each change that it tries.
const MOST_PATHS_RANKED_UNASKED: u64 = 100_000;

#[derive(Deserialize)]
pub(super) struct Trial {
    /// Removals, with commas between.
    #[serde(default)]
    without: String,
    /// The name of one more entity to take away.
    entity: Option<String>,
    #[serde(default)]
    rank: bool,
}

pub(super) async fn show(visitor: Visitor, Params(trial): Params<Trial>) -> Result<Page> {
    let (service, tenant) = (&visitor.service, visitor.tenant());
    let mut removals: Vec<Removal> = trial.without.split_terminator(',').map(str::parse).try_collect()?;
    let mut failure = None;
    if let Some(name) = &trial.entity {
        match service.entity(tenant, name, Default::default()).await {
            Ok(detail) => removals.push(Removal::Entity(detail.document.entity.id)),
            Err(error) => failure = Some(Failure::from(error).asked_at(&visitor.here)),
        }
    }
    let names = service.entity_summaries(tenant, removals.iter().flat_map(|it| it.entity_ids()).collect()).await?;
    let mut request = WhatIfRequest::default();
    (request.remove, request.limit) = (removals.iter().map(|&it| it.into()).collect(), ITEMS_SHOWN.try_into().ok());
    let result = if removals.is_empty() { None } else { Some(service.what_if(tenant, request).await?) };
    let ranked = match trial.rank || service.posture(tenant, None).await?.paths <= MOST_PATHS_RANKED_UNASKED {
        true => ranking(&service.fixes(tenant, FixQuery::default()).await?, &removals),
        false => unranked(&removals),
    };

    let body = html! {
        (chosen(&removals, &names, failure.as_ref().and(trial.entity.as_deref())))
        @if let Some(result) = &result { (outcome(result)) }
        (block::card_with("What to fix first", "Each change on its own", ranked))
    };
    let page = Page::new(Section::WhatIf, "What if", body)
        .lead("Take things away on paper and see what would close. Nothing is changed.");
    Ok(if let Some(failure) = &failure { page.failed(failure) } else { page })
}

fn chosen(removals: &[Removal], names: &Names, typed: Option<&str>) -> Markup {
    html! {
        form.fields {
            input type="hidden" name="without" value=(removals.iter().join(","));
            div.grows { (field::text("entity", "Take away an entity", typed, "Exact name, id or ARN")) }
            button { "Try it" }
        }
        @if !removals.is_empty() {
            div.filters {
                span.muted { "Without" }
                @for &removal in removals {
                    a.button.filter href=(
                        urls::what_if(removals.iter().copied().filter(|&it| it != removal))
                    ) title="Put it back" {
                        span { (removal.described(names)) } (Icon::Cross)
                    }
                }
            }
        }
    }
}

fn outcome(result: &WhatIf) -> Markup {
    let before = format!("of {}", text::number(result.sensitive_paths_before));
    html! {
        dl.card.figures {
            (block::figure("Sensitive paths left", result.sensitive_paths_after, before))
            @if let Some(changes) = &result.access_changes { (access_totals(changes)) }
            @else { (block::figure("Paths that close", result.paths_closed.count, "")) }
            (block::figure("Paths that reroute", result.paths_surviving.count, ""))
            (block::figure("Findings that close", result.findings_closed.count, ""))
            (block::figure("Findings that open", result.findings_opened.count, ""))
        }
        (findings("Findings that would close", &result.findings_closed))
        (findings("Findings that would stay, by another way", &result.findings_surviving))
        @if !result.findings_opened.items.is_empty() {
            (block::card("Findings that would open", html! {
                ul.rows {
                    @for it in &result.findings_opened.items {
                        li.finding { (finding::severity(it.severity)) div { (finding::title(it)) } }
                    }
                }
            }))
        }
        (paths("Paths that would close", &result.paths_closed, &result.entities))
        (paths("Paths that would go on by another route", &result.paths_surviving, &result.entities))
        (paths("Paths that would open", &result.paths_opened, &result.entities))
        @if let Some(changes) = &result.access_changes { (other_access(changes)) }
    }
}

/// That of people and roles, which have no paths.
fn other_access(changes: &AccessChanges) -> Markup {
    let items = changes.items.iter().filter(|it| it.kind != AccessKind::Path).cloned().collect_vec();
    let part = if changes.next_cursor.is_some() { "The first " } else { "" };
    html! {
        @if !items.is_empty() {
            (block::card_with(
                "Other access that would change", format!("{part}{}", items.len()), access_changes(&items, Tense::Previewed)
            ))
        }
    }
}

fn counted_card<T>(title: &str, list: &Counted<T>, row: impl Fn(&T) -> Markup) -> Markup {
    let is_cut_short = list.count > list.items.len() as u64;
    let count = html! { @if is_cut_short { (list.items.len()) " of " } (text::number(list.count)) };
    html! {
        @if list.count > 0 {
            (block::card_with(title, count, html! { ul.rows { @for it in &list.items { (row(it)) } } }))
        }
    }
}

fn findings(title: &str, list: &Counted<Finding>) -> Markup {
    counted_card(title, list, finding::row)
}

fn paths(title: &str, list: &Counted<PaperPath>, names: &Names) -> Markup {
    counted_card(title, list, |path| {
        html! {
            li {
                div {
                    div.headline {
                        @for (index, &id) in path.route.iter().enumerate() {
                            @if index > 0 { span.muted { "→" } } (entity::link_by_id(id, names))
                        }
                    }
                    @if let Some(other) = path.still_reached_through {
                        div.beneath { "Still reached through " (entity::link_by_id(other, names)) }
                    }
                }
                (badge::assurance(path.assurance))
            }
        }
    })
}

fn unranked(removals: &[Removal]) -> Markup {
    html! {
        form.padded.stack {
            input type="hidden" name="without" value=(removals.iter().join(","));
            input type="hidden" name="rank" value="true";
            p {
                "Ranking tries each change in turn, which can take minutes on an estate of this size. "
                a href="/risks" { "Risks" } " has a fix for each risk already."
            }
            div { button { "Rank the changes" } }
        }
    }
}

fn ranking(fixes: &FixList, removals: &[Removal]) -> Markup {
    if fixes.items.is_empty() && fixes.exhaustive {
        return block::empty(
            Icon::Check,
            "Nothing to rank",
            "No single change would close a path to something sensitive.",
        );
    }
    let row = |fix: &Fix| {
        let step = Removal::Step(fix.from.id, fix.to.id);
        html! {
            tr {
                td.main.widest { (fix.title) }
                td.whole data-label="Sensitive paths" {
                    (text::number(fix.sensitive_paths_closed))
                    span.muted { " of " (text::number(fixes.sensitive_paths)) }
                }
                td data-label="All paths" { (text::number(fix.paths_closed)) }
                td data-label="Findings" { (text::number(fix.findings_closed)) }
                td.links {
                    @if removals.contains(&step) { span.muted { "Chosen" } }
                    @else { a href=(urls::what_if(removals.iter().copied().chain([step]))) { "Try it →" } }
                }
            }
        }
    };
    html! {
        (block::table(&["Change", "Sensitive paths closed", "All paths", "Findings", ""], html! {
            @for fix in &fixes.items { (row(fix)) }
        }))
        @if !fixes.exhaustive { p.footer.muted { "The search stopped at its limit, so a better change may exist." } }
    }
}
