//! A risk, as one item of the ranking.

use maud::{Markup, html};
use selvage_pipeline::{Exposure, Risk};

use super::badge::{self, badge};
use super::{Tone, finding, text};
use crate::urls;

pub(crate) fn ranking(risks: &[Risk]) -> Markup {
    html! { ol.risks { @for risk in risks { (row(risk)) } } }
}

fn row(risk: &Risk) -> Markup {
    html! {
        li {
            span.ordinal { (risk.rank) }
            div {
                a.title href=(urls::risk(risk.id)) { (title(risk)) }
                (route(risk))
                p {
                    b { "Fix: " } (text::with_code(&risk.fix.title)) " "
                    span.muted { "Closes " (text::counted(risk.finding_ids.len(), "finding", "findings")) ". " }
                    @if let Some(&lead) = risk.finding_ids.first() { a.small href=(urls::finding(lead)) { "Evidence" } }
                }
                span.badges { (badges(risk)) }
            }
        }
    }
}

pub(crate) fn title(risk: &Risk) -> &str {
    risk.title.trim_end_matches('.')
}

pub(crate) fn route(risk: &Risk) -> Markup {
    html! {
        p.route.muted { @for (index, name) in risk.route_names.iter().enumerate() { @if index > 0 { " → " } bdi { (name) } } }
    }
}

pub(crate) fn badges(risk: &Risk) -> Markup {
    let start = match risk.exposure {
        Exposure::Public => "From anyone",
        Exposure::External => "From outside",
        Exposure::Broad => "From many",
        Exposure::Agent => "From an agent",
        _ => "From one identity",
    };
    html! {
        (finding::severity(risk.severity)) (badge(Tone::Plain, start)) (badge(Tone::Plain, text::label(risk.reaches)))
        (badge::assurance(risk.assurance)) (badge::escalation(!risk.escalations.is_empty())) (badge::going(risk.stale))
        @if let Some(kind) = &risk.folded { (badge(Tone::Plain, format!("Folded: {kind}"))) }
    }
}
