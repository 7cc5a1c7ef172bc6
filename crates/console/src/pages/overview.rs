//! The first page: posture, top findings and the connectors, or what to do first.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_pipeline::{Posture, PostureQuery, RiskQuery};

use super::connectors::{self, Source};
use super::{risks, upload};
use crate::drawing::chart::sparkline;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::view::icon::Icon;
use crate::view::notice::not_evaluated;
use crate::view::{block, finding, text};

const TREND_POINTS: usize = 60;
const TOP_RISKS: usize = 5;
const SOURCES_AT_FIRST: usize = 12;

pub(super) async fn show(visitor: Visitor) -> Result<Page> {
    let sources = connectors::sources(&visitor).await?;
    if sources.is_empty() {
        return Ok(welcome(&visitor));
    }
    let (service, tenant) = (&visitor.service, visitor.tenant());
    let (mut recent, mut top) = (PostureQuery::default(), RiskQuery::default());
    (recent.limit, top.limit) = (TREND_POINTS.try_into().ok(), TOP_RISKS.try_into().ok());
    let (posture, history, risks) = tokio::try_join!(
        service.posture(tenant, None),
        service.posture_history(tenant, recent),
        service.risks(tenant, top)
    )?;
    let history = history.items.into_iter().sorted_by_key(|point| point.revision).collect_vec();

    let (first, rest) = sources.split_at(sources.len().min(SOURCES_AT_FIRST));
    let cards = |part: &[Source]| html! { div.tiles { @for it in part { (it.card(visitor.now())) } } };
    let all = html! { a href="/risks" { "All " (text::counted(risks.total, "risk", "risks")) } };
    let body = html! {
        (block::card_with("Fix these first", all, risks::ranking(&visitor, &risks).await?))
        (not_evaluated(&risks.not_evaluated, risks.items.is_empty()))
        (by_severity(&posture))
        div.tiles.trends {
            (trend("Open findings", "/findings?status=open", &posture, &history, |it| it.open_findings))
            (trend("Sensitive paths", "/what-if", &posture, &history, |it| it.sensitive_paths))
            (trend("All paths", "/paths", &posture, &history, |it| it.paths))
            (trend("Entities", "/entities", &posture, &history, |it| it.entities))
        }
        div.spread { h2 { "Accounts, tenants and instances" } a.small href="/connectors" { "All connectors" } }
        (cards(first))
        @if !rest.is_empty() { details.more { summary { (rest.len()) " more" } (cards(rest)) } }
    };
    let lead = html! {
        @if let Some(since) = posture.since {
            span { "These figures last changed " (text::ago(since, visitor.now())) "." }
        }
    };
    Ok(Page::new(Section::Overview, "Overview", body).lead(lead))
}

/// `history` is oldest first, and has a point for each stitch run that changed a figure.
fn trend(name: &str, url: &str, now: &Posture, history: &[Posture], count: fn(&Posture) -> u64) -> Markup {
    let counts = history.iter().map(count).collect_vec();
    html! {
        a.card.trend href=(url) {
            span.muted { (name) }
            span.count { (text::number(count(now))) }
            @if let Some((first, since)) = history.first().and_then(|first| Some((count(first), first.since?))) {
                span.small.muted {
                    @if first == count(now) { "No change" }
                    @else { (if first < count(now) { "+" } else { "−" }) (text::number(first.abs_diff(count(now)))) }
                    " since " (text::day(since))
                }
                (sparkline(&counts, name))
            }
        }
    }
}

fn by_severity(posture: &Posture) -> Markup {
    html! {
        div.spread {
            h2 { "Posture" }
            div.aside {
                @for (&severity, &count) in posture.open_by_severity.iter().rev().filter(|&(_, &count)| count > 0) {
                    a.tallied href={ "/findings?status=open&severity=" (severity) } {
                        (finding::severity(severity)) (text::number(count))
                    }
                }
            }
        }
    }
}

fn welcome(visitor: &Visitor) -> Page {
    let steps = [
        ("Drop in an export", "One file is enough to start. Each further system adds the paths that cross into it."),
        ("Search", "Find a workload, an agent, a role or a resource by name or ARN."),
        ("See the path", "Each hop says how sure it is, and shows its evidence."),
    ];
    let body = html! {
        ol.tiles.steps {
            @for (number, (step, detail)) in (1..).zip(steps) {
                li.card.padded { span.ordinal { (number) } div { b { (step) } p.muted { (detail) } } }
            }
        }
        @if visitor.is_admin() { (upload::first_steps(visitor)) } @else {
            div.card {
                (block::empty(
                    Icon::Upload, "No scans yet", "Someone with an admin key can upload the first export."
                ))
            }
        }
        p.muted { "To look around first, " code { "selvage demo" } " loads a small made-up estate." }
    };
    Page::new(Section::Overview, "Welcome to Selvage", body)
        .lead("See what each workload and AI agent can really reach, across systems.")
}
