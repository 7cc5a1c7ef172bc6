//! An evidence pack for people to read.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use selvage_domain::{EntityId, EntitySummary};
use selvage_queries::paths::documents::AuthorityPath;
use selvage_queries::paths::trail::Hop;

use crate::pack::{EvidencePack, PackContent, PackRecord};
use crate::writer::visible;

impl EvidencePack {
    /// The same facts as the JSON, without the entities' properties. The hash is that of the JSON.
    pub fn to_markdown(&self) -> String {
        let PackContent { finding, paths, hops, records, .. } = &self.content;
        let mut parts = vec![format!("# {}", text(&finding.title)), self.facts()];
        if !finding.escalations.is_empty() {
            parts.push(format!("## Escalation\n\n{}", finding.escalations.iter().map(|it| text(it)).join("\n\n")));
        }
        parts.push(format!("## Remediation\n\n{}", text(&finding.remediation)));
        if !paths.is_empty() {
            parts.push(format!("## Paths\n\n{} of {} shown.", paths.len(), finding.path_count));
            parts.extend(paths.iter().map(path));
        }
        if !hops.is_empty() {
            parts.push(format!("## Steps\n\n{}", steps(hops.iter(), &finding.entities)));
        }
        parts.push(format!("## Records\n\n{}", entities(records)));
        parts.push(format!("## Evidence of use\n\n{}", evidence(records)));
        parts.join("\n\n") + "\n"
    }

    fn facts(&self) -> String {
        let PackContent { tenant_id, revision, stitch_run_id, finding, .. } = &self.content;
        let mut facts = vec![
            ("Finding", finding.id.to_string()),
            ("Type", finding.finding_type.to_string()),
            ("Severity", finding.severity.to_string()),
            ("Status", finding.status.to_string()),
            ("Opened", finding.opened_at.to_string()),
        ];
        facts.extend(finding.resolved_at.map(|at| ("Resolved", at.to_string())));
        if let Some(it) = &finding.acceptance {
            facts.push(("Accepted", format!("until {}: {}", it.until, it.reason)));
            facts.push(("Accepted by", format!("{}, at {}", it.accepted_by, it.accepted_at)));
        }
        facts.push(("Tenant", tenant_id.to_string()));
        facts.push(("Revision", format!("{revision}, published by stitch run {stitch_run_id}")));
        facts.push(("SHA-256 of the JSON pack's content", self.integrity_hash.to_string()));
        table(["Fact", "Value"], facts.into_iter().map(|(name, value)| [name.to_owned(), value]))
    }
}

fn path(AuthorityPath { trail, status, usage, .. }: &AuthorityPath) -> String {
    let route = trail.route.iter().map(|id| name(*id, &trail.entities)).join(" → ");
    let seen = usage.last_seen_at.map(|at| format!(", last seen {at}")).unwrap_or_default();
    let actions = if trail.actions.is_empty() { "not stated".to_owned() } else { trail.actions.join(", ") };
    let summary = format!("{status}, {}. Proof of use: {}{seen}. Actions: {actions}.", trail.assurance, usage.proof);
    let hops = trail.hops.iter().dropping_back(1).chain(&trail.grant_chain);
    format!("### {}\n\n{}\n\n{}", text(&route), text(&summary), steps(hops, &trail.entities))
}

fn steps<'a>(hops: impl Iterator<Item = &'a Hop>, names: &BTreeMap<EntityId, EntitySummary>) -> String {
    let row = |hop: &Hop| {
        let step = hop.edge_type.as_ref().map_or("same identity".to_owned(), ToString::to_string);
        [name(hop.from_id, names), step, name(hop.to_id, names), hop.assurance.to_string(), hop.reason.clone()]
    };
    table(["From", "Step", "To", "Assurance", "Why"], hops.map(row))
}

fn entities(records: &[PackRecord]) -> String {
    let rows = records.iter().map(|PackRecord { entity, .. }| {
        let (name, source_id) = (entity.display_name.clone(), entity.source_id.clone());
        [
            name,
            entity.entity_type.to_string(),
            source_id,
            entity.status.to_string(),
            entity.connector_owners.iter().join(", "),
        ]
    });
    table(["Name", "Type", "Source id", "Status", "Reported by"], rows.sorted())
}

fn evidence(records: &[PackRecord]) -> String {
    let rows = records.iter().flat_map(|record| record.evidence.iter().map(|row| (&record.entity, row)));
    let rows = rows.map(|(entity, row)| {
        let (name, at) = (entity.display_name.clone(), row.source_timestamp.clone());
        [name, row.evidence_type.to_string(), at, row.source_record_id.clone(), row.source_hash.to_string()]
    });
    match rows.collect_vec() {
        rows if rows.is_empty() => "None. The finding rests on configuration alone.".to_owned(),
        rows => table(["Entity", "Type", "Time", "Source record", "Source hash"], rows.into_iter()),
    }
}

fn name(id: EntityId, names: &BTreeMap<EntityId, EntitySummary>) -> String {
    names.get(&id).map_or_else(|| id.to_string(), |entity| entity.display_name.clone())
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let lines = rows.map(|row| row.iter().map(|cell| text(cell)).join(" | "));
    [header.join(" | "), ["---"; N].join(" | ")].into_iter().chain(lines).map(|line| format!("| {line} |")).join("\n")
}

/// A name can make no link, image, tag, emphasis or new cell. An underscore inside a word means nothing, and stays.
fn text(raw: &str) -> String {
    let letters = visible(raw).chars().collect_vec();
    let is_word = |index: usize| letters.get(index).is_some_and(|letter| letter.is_alphanumeric());
    let mut escaped = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let is_in_word = is_word(index.wrapping_sub(1)) && is_word(index + 1);
        if "\\`*[]<>|&~$".contains(letter) || (letter == '_' && !is_in_word) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
