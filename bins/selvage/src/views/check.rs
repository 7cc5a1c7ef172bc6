//! What a change would open and close.

use itertools::Itertools as _;
use selvage_pipeline::{CheckReport, CheckedAccess, CheckedFinding, FindingChange, FindingStatus};

use super::{access, changes, findings, words};
use crate::output::{Block, Text, bold, dim, row, text};

const MOST_FINDINGS: usize = 20;

pub(crate) fn report(report: &CheckReport) -> Block {
    let (closed, new): (Vec<_>, Vec<_>) = report.items.iter().partition(|item| item.change == FindingChange::Closed);
    let count = |change| report.counts.get(&change).copied().unwrap_or(0) as usize;
    let listed = |items: &[&CheckedFinding], total, rows: fn(&CheckedFinding) -> Vec<[Text; 2]>| {
        let mut block = Block::columns(items.iter().take(MOST_FINDINGS).flat_map(|item| rows(item)));
        block.append(words::and_more(total, items.len().min(MOST_FINDINGS)));
        block
    };
    let unchecked = report.not_checked.iter().map(|it| text![&it.address, dim(": "), &it.reason]);
    let mut block = Block::of(bold(report.headline()));
    block
        .section("New", listed(&new, count(FindingChange::Opened) + count(FindingChange::Widened), opening))
        .section("Closed", listed(&closed, count(FindingChange::Closed), closing))
        .section("Access", by_cause(&report.access))
        .section("Not checked", unchecked.collect())
        .part(access::not_evaluated(&report.not_evaluated));
    block
}

fn opening(CheckedFinding { change, causes, route_names, finding, .. }: &CheckedFinding) -> Vec<[Text; 2]> {
    let notes = [
        (*change == FindingChange::Widened, "  wider than now"),
        (finding.status == FindingStatus::Accepted, "  accepted"),
    ];
    let notes = notes.into_iter().filter(|(is_so, _)| *is_so).map(|(_, note)| dim(note));
    vec![
        row![findings::severity(finding.severity), text![bold(&finding.title), Text::join(notes, "")]],
        row!["", route_names.join(" → ")],
        row!["", text![dim("Caused by: "), causes.join(", ")]],
        row!["", text![dim("Fix: "), &finding.remediation]],
    ]
}

fn closing(CheckedFinding { causes, finding, .. }: &CheckedFinding) -> Vec<[Text; 2]> {
    vec![row![finding.severity, &finding.title], row!["", text![dim("By: "), causes.join(", ")]]]
}

fn by_cause(all: &[CheckedAccess]) -> Block {
    let (shown, mut block) = (&all[..all.len().min(changes::MOST_ROWS)], Block::default());
    for causes in shown.iter().map(|it| &it.causes).unique() {
        let own = shown.iter().filter(|it| it.causes == *causes).map(|it| it.access.clone()).collect_vec();
        block.line(text![dim("By "), causes.join(", ")]).indent(changes::table(&own, false));
    }
    block.append(words::and_more(all.len(), shown.len()));
    block
}
