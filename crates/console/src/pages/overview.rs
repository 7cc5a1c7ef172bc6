//! The first page: posture, top findings and the connectors, or what to do first.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_pipeline::{
    ConnectorHealth, ConnectorQuery, Finding, FindingQuery, FindingStatusFilter, Limit, Posture, PostureQuery,
};

use super::{connectors, upload};
use crate::drawing::chart::sparkline;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::view::icon::Icon;
use crate::view::{block, finding, text};

const TREND_POINTS: usize = 60;
const TOP_FINDINGS: usize = 5;
const CONNECTORS_AT_FIRST: usize = 12;

pub(super) async fn show(visitor: Visitor) -> Result<Page> {
    let mut all = ConnectorQuery::default();
    all.limit = Some(Limit::MAX);
    let mut connectors = visitor.service.connectors_health(visitor.tenant(), all).await?.items;
    if connectors.is_empty() {
        return Ok(welcome(&visitor));
    }
    connectors.sort_by_key(|connector| connectors::urgency(connector.status));
    let (service, tenant) = (&visitor.service, visitor.tenant());
    let (mut recent, mut top) = (PostureQuery::default(), FindingQuery::default());
    (recent.limit, top.limit) = (TREND_POINTS.try_into().ok(), TOP_FINDINGS.try_into().ok());
    top.status = Some(FindingStatusFilter::Open);
    let (posture, history, findings) = tokio::try_join!(
        service.posture(tenant, None),
        service.posture_history(tenant, recent),
        service.findings(tenant, top)
    )?;
    let history = history.items.into_iter().sorted_by_key(|point| point.revision).collect_vec();

    let (first, rest) = connectors.split_at(connectors.len().min(CONNECTORS_AT_FIRST));
    let cards =
        |part: &[ConnectorHealth]| html! { div.tiles { @for it in part { (connectors::card(it, visitor.now())) } } };
    let body = html! {
        div.tiles.trends {
            (trend("Open findings", "/findings?status=open", &posture, &history, |it| it.open_findings))
            (trend("Sensitive paths", "/what-if", &posture, &history, |it| it.sensitive_paths))
            (trend("All paths", "/paths", &posture, &history, |it| it.paths))
            (trend("Entities", "/entities", &posture, &history, |it| it.entities))
        }
        (top_findings(&posture, &findings.items))
        div.spread { h2 { "Connectors" } a.small href="/syncs" { "All syncs" } }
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

fn top_findings(posture: &Posture, findings: &[Finding]) -> Markup {
    let by_severity = html! {
        @for (&severity, &count) in posture.open_by_severity.iter().rev().filter(|&(_, &count)| count > 0) {
            a.tallied href={ "/findings?status=open&severity=" (severity) } {
                (finding::severity(severity)) (text::number(count))
            }
        }
    };
    block::card_with(
        "Top findings",
        by_severity,
        html! {
            @if findings.is_empty() {
                (block::empty(Icon::Check, "No open findings", "Nothing in the scans so far calls for one."))
            }
            ul.rows { @for it in findings { (finding::row(it)) } }
        },
    )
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
