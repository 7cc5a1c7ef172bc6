//! What was taken from a file, what was left, and what it did.

use std::collections::BTreeMap;

use selvage_domain::scan::ScanMode;
use selvage_pipeline::ConnectorSync;

use super::{entity, sync, words};
use crate::inputs::CheckedScan;
use crate::output::{Block, Text, bold, caution, dim, text};

type Field = (&'static str, Text);

/// For a scan that was not sent.
pub(crate) fn unsent(scan: &CheckedScan, verdict: Text) -> Block {
    let mut block = Block::of(heading(scan, verdict));
    block.indent(Block::fields(contents(scan)));
    block
}

pub(crate) fn sent(scan: &CheckedScan, verdict: Text, sync: &ConnectorSync) -> Block {
    let changes = [
        ("Entities", sync::entity_changes(&sync.metrics).into()),
        ("Edges", sync::edge_changes(&sync.metrics).into()),
        ("Paths", sync::path_changes(&sync.metrics).into()),
    ];
    let is_unchanged = changes.iter().all(|(_, change): &Field| change.is_empty());
    let why = if sync.superseded { "none: this connector has sent a newer scan" } else { "none" };

    let mut fields = contents(scan);
    // A collector's failed calls are among its warnings already.
    let warned = || scan.receipt.iter().flat_map(|receipt| &receipt.warnings);
    let complaints = sync::complaints(sync).into_iter().filter(|it| !warned().any(|warning| it.ends_with(warning)));
    fields.extend(labelled("Reported", complaints.map(caution)));
    fields.extend(labelled("Unresolved", unresolved(sync)));
    fields.extend(changes);
    fields.push(("Changes", Text::maybe(is_unchanged.then_some(why))));
    fields.push(("Sync", dim(&sync.sync_id)));
    let mut block = Block::of(heading(scan, verdict));
    block.indent(Block::fields(fields));
    block
}

fn heading(scan: &CheckedScan, verdict: Text) -> Text {
    text![bold(&scan.connector_id), ": ", verdict, dim(format!("  from {}", scan.source))]
}

fn contents(scan: &CheckedScan) -> Vec<Field> {
    let scope = match scan.mode {
        ScanMode::Incremental => "incremental: it adds and changes, and removes nothing",
        ScanMode::Full | ScanMode::Targeted => "",
    };
    let Some(receipt) = &scan.receipt else {
        let nodes = scan.nodes.iter().map(|(kind, count)| words::count(count, &words::spoken(kind)));
        let taken = Text::join(nodes.chain([words::count(scan.edges, "edge")]), ", ");
        return vec![("Taken", taken), ("Scope", scope.into())];
    };
    let mut fields = vec![("Taken", Text::join(counted(&receipt.taken), ", "))];
    fields.extend(labelled("Skipped", counted(&receipt.skipped)));
    fields.extend(labelled("Warning", receipt.warnings.iter().map(caution)));
    fields
}

/// The importers' kinds are plural, so the number follows them.
fn counted(counts: &BTreeMap<String, u64>) -> impl Iterator<Item = Text> {
    counts.iter().map(|(what, count)| text![what, " (", count, ")"])
}

fn labelled(label: &'static str, lines: impl Iterator<Item = Text>) -> impl Iterator<Item = Field> {
    lines.enumerate().map(move |(index, line)| (if index == 0 { label } else { "" }, line))
}

fn unresolved(sync: &ConnectorSync) -> impl Iterator<Item = Text> {
    let total = sync.metrics.unresolved_references;
    let heading =
        text![words::count(total, "reference"), " that no scan covers yet", if total > 3 { ", such as:" } else { ":" }];
    let names = sync.unresolved.iter().take(3).map(|reference| text!["  ", entity::reference(reference)]);
    (total > 0).then_some(heading).into_iter().chain(names)
}
