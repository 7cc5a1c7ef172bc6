//! A finding, as one line of a list.

use maud::{Markup, html};
use selvage_pipeline::{Finding, FindingBrief, FindingStatus, FindingType, Severity};

use super::badge::{self, badge};
use super::{Tone, block, text};
use crate::urls;

pub(crate) fn row(finding: &Finding) -> Markup {
    html! {
        li.finding {
            (severity(finding.severity))
            div { a href=(urls::finding(finding.id)) { (title(finding)) } (summary(finding)) }
            span.badges {
                @if finding.status != FindingStatus::Open { (badge(Tone::Plain, text::label(finding.status))) }
                (badge::going(finding.stale))
                @if finding.removal_held { (badge(Tone::Warn, "Removal held")) }
                @if let Some(assurance) = finding.assurance { (badge::assurance(assurance)) }
            }
        }
    }
}

/// The findings about what a page is about. Nothing if there are none.
pub(crate) fn briefs(all: &[FindingBrief]) -> Markup {
    let row = |it: &FindingBrief| {
        html! {
            li.finding {
                (severity(it.severity))
                div { a href=(urls::finding(it.id)) { (it.title.trim_end_matches('.')) } }
                @if it.status != FindingStatus::Open { (badge(Tone::Plain, text::label(it.status))) }
            }
        }
    };
    let rows: Vec<_> = all.iter().map(row).collect();
    html! { @if !all.is_empty() { (block::card_with("Findings", all.len(), block::first_rows(&rows))) } }
}

pub(crate) fn title(finding: &Finding) -> String {
    finding.title.trim_end_matches('.').to_owned()
}

fn summary(finding: &Finding) -> Markup {
    html! {
        div.beneath {
            (type_name(finding.finding_type))
            @if finding.path_count > 0 { " · " (text::counted(finding.path_count, "path", "paths")) }
        }
    }
}

/// With one to four bars, so that the order shows without colour.
pub(crate) fn severity(severity: Severity) -> Markup {
    let bars = severity as i32 + 1;
    html! {
        span.badge.severity.(severity) {
            svg.icon viewBox="0 0 16 16" aria-hidden="true" {
                @for bar in 0..4 {
                    rect.unlit[bar >= bars] x=(bar * 4) y=(10 - bar * 3) width="3" height=(5 + bar * 3) rx="1" {}
                }
            }
            (text::label(severity))
        }
    }
}

pub(crate) fn type_name(finding_type: FindingType) -> String {
    match finding_type {
        FindingType::ReachableSensitiveDomain => "Reaches sensitive data".to_owned(),
        other => text::label(other),
    }
}
