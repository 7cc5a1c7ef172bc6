use insta::assert_snapshot;

use crate::desk::Desk;

#[test]
fn the_gate_trips_until_the_worst_findings_are_accepted() {
    let desk = Desk::with_lab_2();
    desk.run(&["findings", "--fail-on", "high", "--status", "resolved"]).exits(3).complains("high or above");
    for finding in desk.items(&["findings", "--severity", "high"]) {
        let id = finding["id"].as_str().unwrap();
        desk.run(&["findings", "accept", id, "--until", "30d", "--reason", "planned"])
            .exits(0)
            .prints("accepted until");
    }
    desk.run(&["findings", "--fail-on", "high"]).exits(0);
    desk.run(&["findings", "--fail-on", "low"]).exits(3);
}

#[test]
fn each_suggested_command_leads_on_from_a_finding_to_its_fix() {
    let desk = Desk::with_lab_2();
    let listed = desk.run(&["findings"]).exits(0);
    let shown = desk.paste(&listed.suggestion("findings show")).exits(0).prints("To fix it");
    desk.paste(&shown.suggestion("findings pack")).exits(0).prints("## Remediation");
    desk.paste(&shown.suggestion("what-if")).exits(0).prints("Findings that close");

    let ranked = desk.paste(&listed.suggestion("what-if")).exits(0);
    assert_snapshot!(ranked.screen() + &desk.paste(&ranked.suggestion("what-if")).exits(0).screen());
}

#[test]
fn an_export_that_fails_leaves_its_file_as_it_was() {
    let desk = Desk::with_lab_2();
    desk.run(&["export", "--output", "paths.csv"]).exits(0);
    desk.run(&["export", "--output", "paths.csv", "--workload", "nobody"]).complains("nobody");
    let saved = std::fs::read_to_string(desk.path("paths.csv")).unwrap();
    assert_eq!(saved.lines().count(), 1 + desk.items(&["paths"]).len());
}

#[test]
fn with_nothing_marked_each_suggested_pattern_can_be_pasted() {
    let mut dump = crate::estates::iam_dump().to_string();
    dump = dump.replace("reports/*", "payroll/*").replace("111122223333:out", "111122223333:pii-out");
    let desk = Desk::new();
    let first = desk.pipe(dump, &["ingest", "-"]).exits(0).prints("Nothing is marked sensitive");
    let listed = desk.run(&["findings"]).exits(0).prints("1 resource, arn:aws:s3:::payroll/*");
    assert_eq!(desk.run(&["risks"]).exits(0).suggestion("payroll"), listed.suggestion("payroll"));
    desk.paste(&first.suggestion("payroll")).exits(0);
    desk.paste(desk.items(&["sensitive"])[0]["command"].as_str().unwrap()).exits(0);
    desk.paste(&listed.suggestion("payroll")).exits(0).prints(r#"["*payroll*","*pii*"]"#);

    desk.run(&["sensitive"]).exits(0).prints("Marked sensitive: 2 resources.");
    assert!(!desk.run(&["findings"]).exits(0).stdout.contains("Nothing is marked"));
}

#[test]
fn a_risk_or_a_selection_is_accepted_and_reopened() {
    let (desk, terms) = (Desk::with_lab_2(), ["--until", "30d", "--reason", "planned"]);
    let accept = |words: &[&str]| desk.run(&[words, &terms].concat());
    let accepted = || desk.items(&["findings", "--status", "accepted", "--since", "1h"]).len();
    let risk = desk.items(&["risks"]).remove(0);
    let id = risk["id"].as_str().unwrap();
    accept(&["risks", "accept", id]).exits(0).prints("Accepted");
    assert_eq!(accepted(), risk["finding_ids"].as_array().unwrap().len());
    desk.run(&["risks", "reopen", id]).exits(0).prints("Reopened");

    accept(&["findings", "accept", "--selector", "*", "--dry-run"]).exits(0).prints("Would accept");
    accept(&["findings", "accept", "--selector", "acount:dev"]).complains("account:ID-OR-NAME");
    accept(&["findings", "accept"]).complains("required");
    assert_eq!(accepted(), 0);
    accept(&["findings", "accept", "--selector", "*"]).exits(0);
    desk.run(&["findings", "--fail-on", "low"]).exits(0);
    desk.run(&["findings", "reopen", "--from", "*"]).exits(0);
    assert_eq!(accepted(), 0);
}
