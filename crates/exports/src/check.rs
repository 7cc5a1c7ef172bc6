//! The report of a check, for a pull request and for code scanning.

use itertools::Itertools as _;
use selvage_queries::check::{CheckReport, CheckedFinding, FindingChange};
use selvage_rows::findings::FindingStatus;
use serde_json::{Value, json};

use crate::sarif::{SCHEMA, located, message, result, tool};
use crate::writer::visible;

/// A comment on GitHub holds 65,536 characters.
const MOST_LISTED: usize = 20;
const MOST_LETTERS: usize = 400;

/// The findings that would open or widen are its results. What was not checked is among its notifications.
pub fn check_as_sarif(report: &CheckReport) -> Value {
    let new = || report.items.iter().filter(|item| item.change != FindingChange::Closed);
    let gravest = new().map(|it| (it.finding.finding_type, it.finding.severity)).into_grouping_map().max();
    let result = |CheckedFinding { change, causes, route_names, finding, .. }: &CheckedFinding| {
        let (mut result, route) = (result(finding), route_names.join(" → "));
        let said =
            format!("{}. Route: {route}. Caused by {}. {}", finding.title, causes.join(", "), finding.remediation);
        result["message"]["text"] = message(&said).into();
        result["baselineState"] = if *change == FindingChange::Opened { "new" } else { "updated" }.into();
        if let Some(first) = causes.first() {
            result["locations"] = json!([located(&[first], first, first)]);
        }
        result["properties"]["causes"] = json!(causes);
        result
    };
    let unchecked =
        report.not_checked.iter().map(|it| ("warning", format!("{} was not checked: {}.", it.address, it.reason)));
    let notes = unchecked.chain(report.not_evaluated.iter().map(|it| ("note", it.clone())));
    let notes = notes.map(|(level, text)| json!({"level": level, "message": {"text": message(&text)}})).collect_vec();
    let invocation = json!({"executionSuccessful": true, "toolExecutionNotifications": notes});
    let run = json!({"tool": tool(&gravest), "invocations": [invocation], "results": new().map(result).collect_vec()});
    json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})
}

/// All that comes from the estate or the plan is code, where it makes no link and mentions nobody.
pub fn check_as_markdown(report: &CheckReport) -> String {
    let (closed, new): (Vec<_>, Vec<_>) = report.items.iter().partition(|item| item.change == FindingChange::Closed);
    let opening = |CheckedFinding { change, causes, route_names, finding, .. }: &CheckedFinding| {
        let accepted = if finding.status == FindingStatus::Accepted { ", accepted" } else { "" };
        let route = code(&route_names.join(" → "));
        let (title, causes, fix) = (code(&finding.title), code(&causes.join(", ")), code(&finding.remediation));
        format!(
            "**{}**, {change}{accepted}: {title}\n  - Route: {route}\n  - Caused by: {causes}\n  - Fix: {fix}",
            finding.severity
        )
    };
    let closing = |item: &CheckedFinding| format!("{}: {}", item.finding.severity, code(&item.finding.title));
    let unchecked = report.not_checked.iter().map(|it| format!("{}: {}", code(&it.address), code(&it.reason)));
    let [paths, grants] = [report.paths, report.grants]
        .map(|it| format!("{} open, {} close and {} change", it.opened, it.closed, it.changed));
    let parts = [
        format!("## Selvage\n\n{}\n\nOf workloads' paths, {paths}. Of grants, {grants}.", report.headline()),
        section("New", new.into_iter().map(opening).collect()),
        section("Not checked", unchecked.collect()),
        section("Closed", closed.into_iter().map(closing).collect()),
        section("Not taken into account", report.not_evaluated.iter().map(|it| code(it)).collect()),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).join("\n\n") + "\n"
}

fn section(heading: &str, mut items: Vec<String>) -> String {
    let more = items.len().saturating_sub(MOST_LISTED);
    items.truncate(MOST_LISTED);
    items.extend((more > 0).then(|| format!("and {more} more")));
    if items.is_empty() { String::new() } else { format!("### {heading}\n\n- {}", items.join("\n- ")) }
}

/// Its fence is longer than any run of backticks in it.
fn code(text: &str) -> String {
    let mut text = visible(text);
    if let Some((end, _)) = text.char_indices().nth(MOST_LETTERS) {
        text.replace_range(end.., "…");
    }
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}
