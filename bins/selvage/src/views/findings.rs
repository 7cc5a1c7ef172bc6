//! Findings, and the changes that would close them.

use selvage_pipeline::{Finding, FindingStatus, FixList, Severity};

use super::entity::Names;
use super::{trail, words};
use crate::output::{Block, Text, bad, bold, caution, dim, good, row, text};

pub(crate) fn table(findings: &[Finding]) -> Block {
    let row = |finding: &Finding| row![short_id(finding), severity(finding.severity), &finding.title, state(finding)];
    Block::table(["ID", "SEVERITY", "FINDING", "STATE"], findings.iter().map(row))
}

pub(crate) fn one(finding: &Finding) -> Block {
    let (names, witness) = (Names::of(&finding.entities), finding.witness.as_ref());
    let along = |ids: &[_]| Text::join(ids.iter().map(|&id| names.name(id)), " → ");
    let when =
        |at, sync: &Option<_>| text![words::time(at), Text::maybe(sync.as_ref().map(|id| text![" by sync ", id]))];
    let mut block = Block::of(text![severity(finding.severity), ": ", bold(&finding.title)]);
    block.indent(Block::fields([
        ("Type", finding.finding_type.into()),
        ("State", state(finding)),
        ("Because", Text::maybe(finding.acceptance.as_ref().map(|it| text![&it.reason, " (", &it.accepted_by, ")"]))),
        ("Route", Text::maybe(witness.map(|witness| along(&witness.route)))),
        ("Escalation", Text::join(&finding.escalations, " ")),
        ("Grant", Text::maybe(witness.map(|witness| along(&witness.chain)))),
        ("Actions", Text::maybe(witness.map(|witness| words::some_of(&witness.actions, 8)))),
        ("Levels", Text::join(finding.levels.iter(), ", ")),
        ("Assurance", Text::maybe(finding.assurance.map(trail::assurance))),
        ("Paths", Text::maybe((finding.path_count > 0).then_some(finding.path_count))),
        ("Opened", when(finding.opened_at, &finding.opened_by_sync_id)),
        ("Resolved", Text::maybe(finding.resolved_at.map(|at| when(at, &finding.resolved_by_sync_id)))),
        ("Part of", Text::maybe(finding.part_of)),
        ("Risk", Text::maybe(finding.risk_id)),
        ("Id", finding.id.into()),
    ]));
    block.section("To fix it", Block::of(&finding.remediation));
    block
}

pub(crate) fn fixes(list: &FixList) -> Block {
    let rows = list.items.iter().map(|fix| {
        let closed = format!("{} of {}", fix.sensitive_paths_closed, list.sensitive_paths);
        row![&fix.title, closed, fix.findings_closed, fix.paths_closed]
    });
    let mut block = Block::table(["CHANGE", "SENSITIVE PATHS CLOSED", "FINDINGS", "ALL PATHS"], rows);
    block.append(
        (!list.exhaustive).then(|| dim("Not every change was tried, so a better one may exist.")).into_iter().collect(),
    );
    block
}

/// Any command takes this in place of the whole id.
pub(crate) fn short_id(finding: &Finding) -> String {
    finding.id.to_string().chars().take(12).collect()
}

pub(crate) fn severity(severity: Severity) -> Text {
    match severity {
        Severity::Critical | Severity::High => bad(severity),
        Severity::Medium => caution(severity),
        Severity::Low => severity.into(),
    }
}

/// Empty for one that is simply open.
fn state(finding: &Finding) -> Text {
    match (finding.status, &finding.acceptance) {
        (FindingStatus::Resolved, _) => good("resolved"),
        (FindingStatus::Accepted, Some(acceptance)) => dim(text!["accepted until ", words::time(acceptance.until)]),
        _ if finding.removal_held => caution("removal held"),
        _ if finding.stale => caution("stale"),
        _ => Text::default(),
    }
}
