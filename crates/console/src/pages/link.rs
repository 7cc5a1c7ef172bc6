//! One correlation: why it holds, what rests on it, and disabling it.

use axum::response::Redirect;
use maud::{Markup, html};
use selvage_correlation_rules::{CorrelationSettings, MANUAL_RULE_ID};
use selvage_domain::{CorrelationId, Link};
use selvage_pipeline::{AuthorityPath, Correlation, CorrelationStatus, Limit, PathQuery};

use super::settings::rules::change_and_restitch;
use crate::extract::{Fields, Segments};
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::removal::Removal;
use crate::urls;
use crate::view::badge::{self, badge};
use crate::view::entity::{self, Names};
use crate::view::notice::Done;
use crate::view::{Tone, block, field, text, trail};

const PATHS_SHOWN: usize = 20;

pub(super) async fn show(visitor: Visitor, Segments(id): Segments<CorrelationId>) -> Result<Page> {
    let (service, tenant) = (&visitor.service, visitor.tenant());
    let correlation = service.correlation(tenant, id, None).await?;
    let (link, is_active) = (&correlation.link, correlation.status == CorrelationStatus::Active);
    let names = service.entity_summaries(tenant, link.entity_ids.into()).await?;
    let rules = service.correlation_rules(tenant, None).await?;
    let description =
        rules.items.iter().find(|rule| rule.rule_id == link.rule_id).map(|rule| rule.description.as_str());

    let body = html! {
        div.columns { (hops(link, &names)) (facts(&correlation, description)) }
        @if is_active {
            (resting_paths(&visitor, link).await?)
            @if visitor.is_admin() { (disable_form(&visitor, link)) }
        }
    };
    let status = if is_active { badge(Tone::Good, "Active") } else { badge(Tone::Plain, "No longer holds") };
    let first = link.entity_ids[0];
    Ok(Page::new(Section::Entities, "Link", body)
        .under(urls::entity(first), entity::name(first, &names))
        .lead(html! { (ends(&correlation, &names)) (status) }))
}

/// A link that someone made by hand is taken back. One that a rule made is blocked.
pub(super) async fn disable(
    visitor: Visitor,
    Segments(id): Segments<CorrelationId>,
    Fields(field::Reason { reason }): Fields<field::Reason>,
) -> Result<Redirect> {
    let link = visitor.service.correlation(visitor.tenant(), id, None).await?.link;
    let edit = |settings: &mut CorrelationSettings| match link.rule_id == MANUAL_RULE_ID {
        true => settings.take_back(link.entity_ids),
        false => settings.block(link.entity_ids, reason.clone()),
    };
    change_and_restitch(&visitor, reason.clone(), edit).await?;
    Ok(Done::Restitched.then(urls::entity(link.entity_ids[0])))
}

/// Its two entities, with what it says of them in between.
pub(super) fn ends(correlation: &Correlation, names: &Names) -> Markup {
    let [a, b] = correlation.link.entity_ids;
    let (from, to) = correlation.from_id.zip(correlation.to_id).unwrap_or((a, b));
    let verb = correlation.edge_type.as_ref().map_or_else(|| "is the same as".to_owned(), text::words);
    html! { div.headline { (entity::with_system(from, names)) span.muted { (verb) } (entity::with_system(to, names)) } }
}

fn hops(link: &Link, names: &Names) -> Markup {
    block::card(
        "The steps that it allows",
        html! {
            ul.rows {
                @for hop in &link.hops {
                    li { div {
                        div.headline {
                            (entity::with_system(hop.from_id, names)) span.muted { "to" }
                            (entity::with_system(hop.to_id, names))
                            (badge::assurance(hop.assurance))
                        }
                        p.muted { (text::sentence(&hop.reason)) }
                    } }
                }
            }
        },
    )
}

fn facts(correlation: &Correlation, description: Option<&str>) -> Markup {
    let link = &correlation.link;
    block::card(
        "Why it was made",
        html! {
            dl.facts.padded {
                (block::fact("Rule", html! {
                    code { (link.rule_id) } span.muted { " version " (link.rule_version) }
                    @if let Some(description) = description { p.muted { (description) } }
                }))
                (block::fact("Matched on", html! { code { (link.match_key_value) } }))
                (block::fact("Confidence", text::label(link.confidence)))
                (block::fact("Made", text::moment(correlation.created_at)))
                (block::fact("Last confirmed", text::moment(correlation.last_confirmed_at)))
                @if let Some(at) = correlation.deprecated_at { (block::fact("Ended", text::moment(at))) }
            }
        },
    )
}

async fn resting_paths(visitor: &Visitor, link: &Link) -> Result<Markup> {
    let mut query = PathQuery::default();
    (query.identity, query.stitched, query.limit) =
        (Some(link.entity_ids[0].to_string()), Some(true), Some(Limit::MAX));
    let nearby = visitor.service.authority_paths(visitor.tenant(), query).await?;
    let uses_link = |path: &AuthorityPath| path.trail.contributing_correlation_ids.contains(&link.id);
    let paths: Vec<_> = nearby.items.into_iter().filter(uses_link).collect();
    let at_least = if nearby.next_cursor.is_some() { "At least " } else { "" };
    let body = html! {
        @if paths.is_empty() { p.padded.muted { "No workload's path was found to use this link." } }
        @else { (trail::paths_table(&paths[..paths.len().min(PATHS_SHOWN)])) }
    };
    let count = format!("{at_least}{}", text::counted(paths.len(), "path", "paths"));
    Ok(block::card_with("Paths that rest on it", count, body))
}

fn disable_form(visitor: &Visitor, link: &Link) -> Markup {
    block::card(
        "Disable this link",
        html! {
            form.padded.stack method="post" action={ "/links/" (link.id) "/disable" } {
                (visitor.csrf_field())
                p {
                    @if link.rule_id == MANUAL_RULE_ID { "The link was made by hand, and is taken back. " }
                    @else { "No rule will link these two again, until you lift the block under Settings. " }
                    "The paths above close, unless another route leads there. "
                a href=(urls::what_if([Removal::Link(link.id)])) { "Try it on paper first" }
                }
                div.fields { (field::reason(None)) button.danger { "Disable this link" } }
            }
        },
    )
}
