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
