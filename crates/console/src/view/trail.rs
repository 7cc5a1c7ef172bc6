//! One way from an entity to a destination: its drawing, and the evidence for each hop.

use maud::{Markup, html};
use selvage_pipeline::{AuthorityPath, Evidence, Hop, Trail};

use super::entity::{self, Names};
use super::icon::Icon;
use super::{Tone, badge, block, system, text};
use crate::drawing::{lanes, legend};
use crate::removal::Removal;
use crate::urls;

const ACTIONS_IN_A_ROW: usize = 1;

pub(crate) fn in_full(trail: &Trail) -> Markup {
    let told = |(index, hop)| if is_grant(trail, index) { grant(trail, hop) } else { step(hop, &trail.entities) };
    html! {
        figure.card.drawing { (lanes::draw(trail)) (legend()) }
        (numbered(trail.hops.iter().enumerate().map(told)))
    }
}

/// The same for steps that are no workload's path.
pub(crate) fn steps(hops: &[Hop], names: &Names) -> Markup {
    html! {
        @if let Some(drawing) = lanes::draw_hops(hops, names) { figure.card.drawing { (drawing) (legend()) } }
        (numbered(hops.iter().map(|hop| step(hop, names))))
    }
}

fn numbered(hops: impl Iterator<Item = Markup>) -> Markup {
    block::card(
        "Evidence, hop by hop",
        html! {
            ol.hops {
                @for (index, hop) in hops.enumerate() {
                    li id=(lanes::hop_anchor(index)) { span.ordinal { (index + 1) } div { (hop) } }
                }
            }
        },
    )
}

/// Whether a hop is the last, and stands for the holder's roles and permissions.
fn is_grant(trail: &Trail, hop_index: usize) -> bool {
    hop_index + 1 == trail.hops.len() && !trail.grant_chain.is_empty()
}

/// Such as "runs as".
pub(crate) fn verb(hop: &Hop) -> String {
    match (&hop.escalation, &hop.edge_type) {
        (Some(_), _) => "escalates to".to_owned(),
        (None, edge_type) => edge_type.as_ref().map_or_else(|| "same identity as".to_owned(), text::words),
    }
}

fn headline(hop: &Hop, verb: &str, names: &Names) -> Markup {
    html! {
        div.headline {
            (entity::link_by_id(hop.from_id, names)) span.muted { (verb) } (entity::link_by_id(hop.to_id, names))
            (badge::assurance(hop.assurance))
        }
    }
}

fn step(hop: &Hop, names: &Names) -> Markup {
    html! {
        (headline(hop, &verb(hop), names))
        p {
            (text::sentence(&hop.reason)) " "
            a.small.quiet href=(urls::what_if([Removal::Step(hop.from_id, hop.to_id)])) { "What if it were cut?" }
        }
        // The reason already tells all that a single edge has to say.
        @if hop.evidence.len() > 1 || hop.correlation_id.is_some() {
            ul.sources { @for evidence in &hop.evidence { li { (source(evidence)) } } }
        }
    }
}

fn grant(trail: &Trail, hop: &Hop) -> Markup {
    html! {
        (headline(hop, "is granted access to", &trail.entities))
        p.codes { @for action in &trail.actions { code { (action) } } }
        @if !trail.not_actions.is_empty() {
            p.codes { "Except " @for action in &trail.not_actions { code { (action) } } }
        }
        @if !trail.parts.is_empty() { p.codes { "Only on " @for part in &trail.parts { code { (part) } } } }
        @for doubtful in trail.conditional_actions.iter().filter(|_| !trail.sure_actions.actions.is_empty()) {
            p.codes { "Conditional: " (some_actions(&doubtful.list.actions)) (text::sentence(&doubtful.condition)) }
        }
        @for limit in &trail.limits {
            p.codes {
                "Limited by " (entity::link_by_id(limit.entity_id, &trail.entities))
                @if let Some(statement) = &limit.statement { code { (statement) } }
                @if !limit.parts.is_empty() { " on " @for part in &limit.parts { code { (part) } } }
            }
        }
        ul.chain { @for link in &trail.grant_chain { li { (step(link, &trail.entities)) } } }
    }
}

fn source(evidence: &Evidence) -> Markup {
    match evidence {
        Evidence::Edge { edge_type, connector_id, condition } => html! {
            code { (edge_type) } " reported by " bdi { (connector_id) }
            @if let Some(condition) = condition { ", on condition: " (condition) }
        },
        Evidence::Correlation(link) => html! {
            "Rule " code { (link.rule_id) } " matched on " code { (link.match_key_value) } " "
            a href={ "/links/" (link.correlation_id) } { "See the link" }
        },
    }
}

/// The first few, for a table.
pub(crate) fn some_actions(actions: &[String]) -> Markup {
    html! {
        span.codes {
            @for action in actions.iter().take(ACTIONS_IN_A_ROW) {
                code title=(action) { (text::shortened(action, 26)) }
            }
            @if actions.len() > ACTIONS_IN_A_ROW {
                span.muted title=(actions.join(", ")) { "+" (actions.len() - ACTIONS_IN_A_ROW) }
            }
        }
    }
}

/// With what is carved out of their wildcards.
pub(crate) fn actions_except(actions: &[String], excluded: &[String]) -> Markup {
    html! { (some_actions(actions)) @if !excluded.is_empty() { div { span.muted { "except " } (some_actions(excluded)) } } }
}

pub(crate) fn paths_table(paths: &[AuthorityPath]) -> Markup {
    let rows =
        html! { @for path in paths { (row(&path.trail, badge::path_status(path.status), &urls::path(path.id))) } };
    block::table(&COLUMNS, rows)
}

pub(crate) const COLUMNS: [&str; 6] = ["Who", "Reaches", "Actions", "Across", "Assurance", ""];

pub(crate) fn row(trail: &Trail, status: Markup, url: &str) -> Markup {
    html! {
        tr {
            td.main.quarter {
                @if let Some(&origin) = trail.route.first() {
                    (entity::with_place(origin, &trail.entities))
                    @if origin != trail.identity_id {
                        div.beneath { "as " bdi { (entity::name(trail.identity_id, &trail.entities)) } }
                    }
                }
            }
            td.main.quarter data-label="Reaches" { (entity::with_place(trail.destination_id, &trail.entities)) }
            td {
                @if trail.grant_chain.is_empty() { span.muted { "can act as it" } }
                @else { (actions_except(&trail.actions, &trail.not_actions)) }
                div.beneath {
                    (itertools::join(trail.levels.iter(), ", "))
                    @if let Some(sensitivity) = trail.sensitivity { " · " (sensitivity) }
                }
            }
            td { (system::chips(&trail.source_systems_traversed)) }
            td {
                span.badges {
                    (badge::assurance(trail.assurance)) (status) (badge::escalation(trail.escalation))
                    @if !trail.limits.is_empty() { (badge::badge(Tone::Plain, html! { (Icon::Permission) "Limited" })) }
                }
            }
            td.links { a.path href=(url) { (text::counted(trail.hops.len(), "hop", "hops")) " →" } }
        }
    }
}
