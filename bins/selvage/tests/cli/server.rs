use selvage_storage_mongo::testing::TestDatabase;

use crate::desk::{Desk, LAB_2};
use crate::estates::jobs;

/// What a user sees over a whole day's work, with each command's exit code.
fn transcript(desk: &Desk) -> String {
    desk.write("all.json", jobs("s1", 1, &["build", "deploy", "lint"]).to_string());
    desk.write("few.json", jobs("s2", 2, &["build"]).to_string());
    let commands: [&[&str]; 17] = [
        &["ingest", LAB_2, "all.json"],
        &["paths"],
        &["paths", "--grouped", "--stitched"],
        &["reach", "bedrock-hr-agent", "--json"],
        &["reach", "servicenow-openai-client"],
        &["reach", "nobody/at all?"],
        &["who-can", "sn-table-hr-profile"],
        &["explain", "mcp-server-role"],
        &["explain", "hr-agent", "pii-reader"],
        &["ingest", "few.json", "--dry-run"],
        &["ingest", "few.json"],
        &["entities"],
        &["syncs", "approve", "s2"],
        &["syncs", "approve", "s1"],
        &["rules", "enable", "mcp-server-to-entra-sp"],
        &["changes", "--since", "0"],
        &["syncs", "list"],
    ];
    // Suggested commands name the place, and are padded to its length. Revisions count the stitch runs too.
    let differences = regex::Regex::new(r#" --(server|store) \S+| +#|revision \d+( to \d+)?"#).unwrap();
    let entry = |command: &[&str]| {
        let run = desk.run(command);
        format!("$ {command:?} exits {}\n{}", run.code, differences.replace_all(&run.screen(), ""))
    };
    commands.map(entry).concat()
}

#[track_caller]
fn assert_same(ours: &str, theirs: &str) {
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(ours.len(), theirs.len());
}

#[test]
fn a_server_answers_as_the_store_does() {
    let host = Desk::new();
    let server = host.serve();
    assert_same(&transcript(&host.client_of(&server, "admin")), &transcript(&Desk::new()));
}

#[test]
fn mongodb_answers_as_the_embedded_store_does() {
    let Some(database) = TestDatabase::fresh() else { return };
    assert_same(&transcript(&Desk::new().with("SELVAGE_STORE", database.uri())), &transcript(&Desk::new()));
}

#[test]
fn a_key_does_what_its_role_allows_until_it_is_revoked() {
    let host = Desk::new();
    let server = host.serve();
    let sender = host.client_of(&server, "ingest");
    sender.ingest(&jobs("s1", 1, &["deploy"])).exits(0).prints("1 opened");
    sender.run(&["paths"]).exits(1);
    assert!(!sender.path(".selvage").exists());

    let id = host.items(&["keys", "list"])[0]["id"].as_str().unwrap().to_owned();
    host.run(&["keys", "revoke", &id]).exits(0);
    sender.ingest(&jobs("s2", 2, &["deploy"])).exits(1).complains("--api-key");
}

#[test]
fn the_place_that_was_typed_is_the_place_that_is_used() {
    let host = Desk::new();
    let server = host.serve();
    let admin = host.client_of(&server, "admin");
    admin.run(&["demo", "--tenant", "other"]).exits(2).complains("is for tenant `default`");
    admin.run(&["demo", "--store", "here"]).exits(0);
    assert!(admin.items(&["syncs"]).is_empty());

    let suggestion = admin.run(&["demo"]).exits(0).suggestion("who-can");
    assert!(suggestion.contains(&server.url) && !suggestion.contains("key"));
    admin.paste(&suggestion).exits(0).prints("bedrock-hr-agent");
}
