use insta::assert_snapshot;

use crate::desk::Desk;
use crate::estates::jobs;

#[test]
fn demo_runs_in_an_empty_folder_and_again_the_same() {
    let desk = Desk::new();
    let first = desk.run(&["demo"]).exits(0).screen();
    assert_snapshot!(first);
    assert_eq!(desk.run(&["demo"]).exits(0).screen(), first);
}

#[test]
fn demo_keeps_out_of_real_data_and_its_commands_still_work() {
    let desk = Desk::new();
    desk.pipe(jobs("s1", 1, &["deploy"]).to_string(), &["ingest", "-", "--store", "my store"]).exits(0);

    let demo = desk.run(&["demo", "--store", "my store"]).exits(0).prints("into tenant demo");
    assert_eq!(desk.items(&["syncs", "--store", "my store"]).len(), 1);
    let suggestions: Vec<_> = demo.suggestions().into_iter().filter(|line| !line.contains("iam.json")).collect();
    assert!(suggestions.len() >= 4);
    for line in suggestions {
        let expected =
            [("what-if", "It would close"), ("agents", "Foundry")].into_iter().find(|it| line.contains(it.0));
        desk.paste(&line).exits(0).prints(expected.map_or("servicenow", |it| it.1));
    }
}

#[test]
fn demo_refuses_a_named_tenant_that_holds_other_data() {
    let desk = Desk::new().with("SELVAGE_TENANT", "acme");
    desk.ingest(&jobs("s1", 1, &["deploy"])).exits(0);
    desk.run(&["demo"]).exits(2).complains("holds other data");
    assert_eq!(desk.items(&["syncs"]).len(), 1);
}

#[test]
fn ingesting_beside_the_demo_warns() {
    let desk = Desk::new();
    desk.run(&["demo"]).exits(0);
    desk.ingest(&jobs("s1", 1, &["deploy"])).exits(0).complains("made-up estate");
}
