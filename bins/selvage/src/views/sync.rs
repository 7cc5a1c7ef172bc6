//! What became of a scan.

use selvage_pipeline::{ConnectorSync, Decision, DecisionKind, ReviewState, ReviewSubject, SyncMetrics, SyncStatus};

use super::words;
use crate::options::Target;
use crate::output::{Block, Text, bad, caution, dim, good, row, text};
use crate::suggestion::Suggestion;

/// In a word or two.
pub(crate) fn outcome(sync: &ConnectorSync) -> Text {
    let review = sync.review.as_ref().map(|review| (review.subject, review.state));
    match (sync.status, review) {
        _ if sync.decisions.iter().any(|decision| decision.kind == DecisionKind::Rollback) => caution("rolled back"),
        (SyncStatus::Pending | SyncStatus::Running, _) => caution(sync.status),
        (_, Some((_, ReviewState::Approved))) => good("approved"),
        (_, Some((_, ReviewState::Rejected))) | (SyncStatus::Failed, Some(_)) => bad("rejected"),
        (SyncStatus::Failed, None) => bad("failed"),
        (_, Some((ReviewSubject::Scan, ReviewState::Waiting))) => bad("held"),
        (_, Some((ReviewSubject::Paths, ReviewState::Waiting))) => bad("applied, with paths held"),
        (_, Some((ReviewSubject::Scan, _))) => dim("held, then overtaken"),
        _ if sync.superseded => dim("superseded"),
        _ => good("applied"),
    }
}

pub(crate) fn entity_changes(metrics: &SyncMetrics) -> String {
    words::tally([
        (metrics.entities_created, "created"),
        (metrics.entities_updated, "updated"),
        (metrics.entities_stale, "stale"),
        (metrics.entities_removed, "removed"),
        (metrics.deletions_blocked, "kept from removal"),
    ])
}

pub(crate) fn edge_changes(metrics: &SyncMetrics) -> String {
    words::tally([(metrics.edges_created, "created"), (metrics.edges_removed, "removed")])
}

pub(crate) fn path_changes(metrics: &SyncMetrics) -> String {
    words::tally([
        (metrics.authority_paths_created, "opened"),
        (metrics.authority_paths_removed, "closed"),
        (metrics.authority_paths_removal_blocked, "kept from removal"),
    ])
}

/// Why a guard stopped it, or why it failed.
pub(crate) fn reasons(sync: &ConnectorSync) -> Block {
    match &sync.review {
        Some(review) => {
            let advice = review.advice(&sync.connector_id).filter(|_| review.is_waiting());
            let mut block: Block = review.reasons.iter().map(|reason| text!["- ", reason]).collect();
            block.append(advice.map(Block::paragraph).unwrap_or_default());
            block
        }
        None => sync.error.iter().map(|error| text!["- ", error]).collect(),
    }
}

/// The commands that settle a sync that waits for review.
pub(crate) fn choices(sync: &ConnectorSync, target: &Target) -> [(Suggestion, &'static str); 2] {
    let command = |command| target.suggest(command).operand(&sync.sync_id);
    [(command("syncs approve"), "if the scan is right"), (command("syncs reject"), "if it is not")]
}

pub(crate) fn decisions(sync: &ConnectorSync) -> Block {
    let row = |decision: &Decision| {
        let by = &decision.action.by;
        let reason = Text::maybe(decision.action.reason.as_ref());
        row![words::time(decision.at), decision.kind, by.name.as_ref().unwrap_or(&by.principal_id), reason]
    };
    Block::table(["WHEN", "DECISION", "BY", "REASON"], sync.decisions.iter().map(row))
}

/// The sync beside the one before it.
pub(crate) fn beside(sync: &ConnectorSync, previous: Option<&ConnectorSync>) -> Block {
    let labels = ["", "Sync", "Outcome", "Scanned", "Scope", "Health", "Nodes", "Edges", "Revision"].map(dim);
    let columns =
        [Some(labels), Some(figures("THIS SCAN", sync)), previous.map(|sync| figures("THE ONE BEFORE", sync))];
    let mut block = Block::columns((0..9).map(|row| columns.iter().flatten().map(move |column| column[row].clone())));
    if let (Some(now), Some(before)) = (&sync.health, previous.and_then(|previous| previous.health.as_ref())) {
        let (now, before) = (&now.metrics.node_count_by_type, &before.metrics.node_count_by_type);
        let kinds: std::collections::BTreeSet<_> = now.keys().chain(before.keys()).collect();
        let differences = kinds.into_iter().filter(|kind| now.get(kind) != before.get(kind)).map(|kind| {
            format!("{} {} → {}", words::spoken(kind), before.get(kind).unwrap_or(&0), now.get(kind).unwrap_or(&0))
        });
        block.append(Block::fields([("By type ", Text::join(differences, ", "))]));
    }
    block
}

fn figures(heading: &'static str, sync: &ConnectorSync) -> [Text; 9] {
    let health = sync.health.as_ref();
    row![
        dim(heading),
        &sync.sync_id,
        outcome(sync),
        words::time(sync.scanned_at),
        sync.sync_mode,
        Text::maybe(health.map(|health| format!("{:.2}", health.health_score))),
        Text::maybe(health.map(|health| health.metrics.node_count)),
        Text::maybe(health.map(|health| health.metrics.edge_count)),
        Text::maybe(sync.revision),
    ]
}

/// What the connector said went wrong.
pub(crate) fn complaints(sync: &ConnectorSync) -> Vec<String> {
    let Some(errors) = &sync.scan_scope.errors else { return Vec::new() };
    let denied = errors.permission_denied.iter().flatten().map(|what| format!("permission denied: {what}"));
    denied.chain(errors.partial_failures.iter().flatten().cloned()).collect()
}
