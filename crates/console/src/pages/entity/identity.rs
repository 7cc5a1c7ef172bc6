//! Why these records were merged: each source record, and the rule and key behind each link.

use maud::{Markup, html};
use selvage_domain::CorrelationKind;
use selvage_pipeline::{Correlation, Lineage, SourceRecord};

use crate::gate::Visitor;
use crate::view::entity::{self, Names};
use crate::view::icon::Icon;
use crate::view::{block, system, text};

/// Nothing when one connector's one record is all there is.
pub(super) fn records(visitor: &Visitor, lineage: &Lineage, names: &Names) -> Markup {
    let systems = &lineage.canonical.source_systems;
    let title = match (lineage.source_records.len(), lineage.correlations.is_empty()) {
        (0 | 1, _) => return html! {},
        (count, true) => format!("Reported by {count} connectors"),
        (_, false) => format!("Linked across {}", text::counted(systems.len(), "system", "systems")),
    };
    let rows = html! { @for record in &lineage.source_records { (source_record(visitor, record, names)) } };
    block::card_with(
        html! { (Icon::Link) (title) },
        system::chips(systems),
        html! {
            (block::table(&["Source record", "Source id", "Connector", "Last changed"], rows))
            @if !lineage.correlations.is_empty() {
                h3.divider { "Why they are one identity" }
                ul.rows { @for link in &lineage.correlations { (reason(visitor, link, names)) } }
            }
        },
    )
}

pub(super) fn bridges(visitor: &Visitor, links: &[Correlation], names: &Names) -> Markup {
    let bridges: Vec<_> = links.iter().filter(|it| it.link.kind != CorrelationKind::SameEntity).collect();
    html! {
        @if !bridges.is_empty() {
            (block::card_with("Bridges", "Edges that a rule found", html! {
                ul.rows { @for link in bridges { (reason(visitor, link, names)) } }
            }))
        }
    }
}

fn source_record(visitor: &Visitor, record: &SourceRecord, names: &Names) -> Markup {
    html! {
        tr {
            td.main { (entity::with_place(record.entity_id, names)) }
            td { code.bare { (record.source_id) } }
            td { bdi { (record.connector_id) } }
            td.whole { a href=(crate::urls::sync(&record.sync_id)) { (text::ago(record.observed_at, visitor.now())) } }
        }
    }
}

fn reason(visitor: &Visitor, correlation: &Correlation, names: &Names) -> Markup {
    let link = &correlation.link;
    html! {
        li {
            div {
                (crate::pages::link::ends(correlation, names))
                div.small.muted { "Rule " code { (link.rule_id) } " matched on " code { (link.match_key_value) } }
            }
            a.button href={ "/links/" (link.id) } { @if visitor.is_admin() { "Disable this link" } @else { "Details" } }
        }
    }
}
