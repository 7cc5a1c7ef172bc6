use insta::assert_snapshot;

use crate::desk::Desk;
use crate::estates::jobs;

const FIVE: [&str; 5] = ["build", "deploy", "lint", "release", "test"];

fn with_five_jobs() -> Desk {
    let desk = Desk::new();
    desk.ingest(&jobs("s1", 1, &FIVE)).exits(0);
    desk
}

#[test]
fn a_held_scan_says_why_and_how_to_approve_it() {
    let desk = with_five_jobs();
    let held = desk.ingest(&jobs("s2", 2, &FIVE[..2])).exits(3);
    assert_snapshot!("held", held.screen());
    assert_snapshot!("shown", desk.paste(&held.suggestion("syncs show")).exits(0).screen());
    desk.run(&["paths"]).exits(0).complains("waits for review");
    desk.run(&["syncs", "approve", "s2", "--dry-run"]).exits(0).prints("It would change");
    assert_eq!(desk.items(&["paths"]).len(), 5);

    let approved = desk.paste(&held.suggestion("syncs approve")).exits(0);
    assert_snapshot!("approved", approved.screen());
    assert_eq!(desk.items(&["paths"]).len(), 2);
    assert_eq!(desk.run(&["paths"]).exits(0).stderr, "");

    desk.paste(&approved.suggestion("syncs rollback")).exits(0).prints("3 restored");
    assert_eq!(desk.items(&["paths"]).len(), 5);
}

#[test]
fn a_hold_is_told_of_only_with_the_answers_that_it_bears_on() {
    let desk = with_five_jobs();
    desk.ingest(&jobs("s2", 2, &FIVE[..2])).exits(3).prints("`minimum_count` of 4");
    assert_eq!(desk.run(&["reach", "build"]).exits(0).stderr, "");
    for question in [&["reach", "lint"][..], &["who-can", "bucket"], &["posture"]] {
        desk.run(question).exits(0).complains("waits for review");
    }
}

#[test]
fn a_prune_can_be_tried_first_and_then_earlier_moments_say_that_they_are_gone() {
    let desk = with_five_jobs();
    for minute in 2..5 {
        desk.ingest(&jobs(&format!("s{minute}"), minute, &FIVE)).exits(0);
    }
    desk.run(&["store", "prune", "--before", "5", "--dry-run"]).exits(0).prints("would delete 4 revisions");
    assert_eq!(desk.items(&["paths", "--as-of", "4"]).len(), 5);
    desk.run(&["store", "prune", "--before", "5"]).exits(0).prints("Pruned 4 revisions for good, with 2 scans");
    desk.run(&["store", "prune", "--before", "30d"]).exits(0).prints("nothing to prune");
    desk.run(&["paths", "--as-of", "4"]).exits(2).complains("before the horizon");
    assert_eq!(desk.items(&["paths", "--as-of", "5"]).len(), 5);
    desk.run(&["audit", "export", "record"]).exits(0);
    desk.run(&["audit", "verify", "record"]).exits(0).prints("at revision 5");
}

#[test]
fn a_dry_run_gives_the_verdict_and_writes_nothing() {
    let desk = with_five_jobs();
    let before = desk.run(&["status", "--json"]).stdout;
    assert_snapshot!(desk.pipe(jobs("s2", 2, &FIVE[..2]).to_string(), &["ingest", "-", "--dry-run"]).exits(3).screen());
    assert_eq!(desk.run(&["status", "--json"]).stdout, before);
}

#[test]
fn a_rejection_is_recorded_and_its_alert_can_be_acknowledged() {
    let desk = with_five_jobs();
    let held =
        desk.pipe(jobs("s2", 2, &[]).to_string(), &["ingest", "-", "--json"]).exits(3).complains("syncs approve s2");
    assert_eq!(held.json()["items"][0]["metrics"]["quarantined"], true);

    let open = desk.items(&["alerts"]).len();
    desk.paste(&desk.run(&["alerts"]).suggestion("alerts ack")).exits(0);
    assert_eq!((desk.items(&["alerts"]).len(), desk.items(&["alerts", "list", "--acknowledged"]).len()), (open - 1, 1));

    desk.run(&["syncs", "reject", "s2", "--reason", "expired token"]).exits(0);
    desk.run(&["syncs", "--store", ".selvage", "show", "s2"]).exits(0).prints("expired token").prints("tester");
    assert!(desk.items(&["entities", "--status", "stale"]).is_empty());
}

#[test]
fn only_a_whole_id_of_a_removed_entity_is_purged() {
    let desk = with_five_jobs();
    desk.ingest(&jobs("s2", 2, &FIVE[..4])).exits(0);
    let id = desk.items(&["entities", "--status", "stale"])[0]["id"].as_str().unwrap().to_owned();
    assert_ne!(desk.run(&["purge", &id]).code, 0);

    desk.run(&["confirm-removal", "test"]).exits(0).prints("1 closed");
    desk.run(&["purge", "test"]).exits(2).complains(&id);
    desk.run(&["purge", &id, "--dry-run"]).exits(0);
    assert_eq!(desk.items(&["entities", "--status", "removed"]).len(), 1);
    desk.run(&["purge", &id]).exits(0);
    assert!(desk.items(&["entities", "--status", "removed"]).is_empty());
}

#[test]
fn a_setting_changes_the_verdict_and_a_typo_changes_nothing() {
    let desk = with_five_jobs();
    let defaults = desk.run(&["settings", "show", "safety", "--json"]).exits(0).stdout;
    desk.run(&["settings", "set", "safety", "minimum_cuont=9"]).exits(2).complains("minimum_cuont");
    desk.run(&["settings", "set", "safety", "minimum_count=9", "grace_hours.workload=1"])
        .exits(0)
        .prints("grace_hours.workload");
    desk.ingest(&jobs("s2", 2, &FIVE[..2])).exits(0);

    let restored = desk.pipe(defaults, &["settings", "replace", "safety", "-", "--json"]).exits(0).json();
    assert_eq!(restored["minimum_count"], 0);
}
