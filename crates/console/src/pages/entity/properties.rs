//! An identity's properties, each with the record that it came from.

use maud::{Markup, html};
use selvage_correlation_rules::{CanonicalView, Contribution, PropertyLineage, Survivorship};
use serde_json::Value;

use crate::urls;
use crate::view::badge::badge;
use crate::view::{Tone, block, system, text};

const SHORT_VALUE: usize = 160;

pub(super) fn with_lineage(identity: &CanonicalView) -> Markup {
    if identity.property_provenance.is_empty() {
        return html! {};
    }
    let rows = html! { @for (name, lineage) in &identity.property_provenance { (property(name, lineage)) } };
    block::card_with("Properties", "And where each came from", block::table(&["Property", "Value", "From"], rows))
}

/// One row for the value that won, and one for each other that differs from it.
fn property(name: &str, lineage: &PropertyLineage) -> Markup {
    let (agreeing, differing): (Vec<_>, Vec<_>) =
        lineage.others.iter().partition(|it| it.value == lineage.source.value);
    html! {
        tr {
            td.key {
                bdi { (name) }
                @if lineage.conflict {
                    " " (badge(Tone::Warn, "Records differ")) div.beneath { (policy(lineage.policy)) }
                }
            }
            td.main { (value(&lineage.source.value)) }
            td { (origin(&lineage.source)) @for other in agreeing { (origin(other)) } }
        }
        @for other in differing { tr.continued { td {} td.main { (value(&other.value)) } td { (origin(other)) } } }
    }
}

fn policy(policy: Survivorship) -> &'static str {
    match policy {
        Survivorship::MostRecent => "The most recent wins",
        Survivorship::AuthoritativeSource => "The system of record wins",
        Survivorship::First => "The first record wins",
        _ => "Each is kept",
    }
}

fn value(value: &Value) -> Markup {
    let written = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    html! {
        @if written.chars().count() <= SHORT_VALUE { code.bare { (written) } } @else {
            details {
                summary { code.bare { (text::shortened(&written, SHORT_VALUE / 2)) } }
                pre { @if value.is_string() { (written) } @else { (format!("{value:#}")) } }
            }
        }
    }
}

fn origin(contribution: &Contribution) -> Markup {
    html! {
        div.origin title={ (contribution.source_record_id) ", " (contribution.observed_at) } {
            (system::chips([&contribution.source_system]))
            a.small href=(urls::entity(contribution.contributing_entity_id)) { bdi { (contribution.connector_id) } }
        }
    }
}
