use insta::assert_snapshot;
use serde_json::Value;

use crate::desk::Desk;
use crate::estates::{iam_dump, jobs};

const SERVICE_PRINCIPAL: &str = "entra-sp-8a41d7e0-3b52-4f69-a1c8-6d2e90b7f315";

#[test]
fn answers_read_well() {
    let desk = Desk::with_lab_2();
    let screen = |args: &[&str]| desk.run(args).exits(0).screen();
    assert_snapshot!("paths", screen(&["paths", "--workload", "bedrock-hr-agent"]));
    assert_snapshot!("grouped_paths", screen(&["paths", "--grouped"]));
    assert_snapshot!("reach", screen(&["reach", "bedrock-hr-agent"]));
    assert_snapshot!("who_can", screen(&["who-can", "s3-mcp-cache"]));
    assert_snapshot!("explain_one", screen(&["explain", "mcp-server-role"]));
    assert_snapshot!("explain_linked", screen(&["explain", SERVICE_PRINCIPAL, "mcp-server-role"]));
    assert_snapshot!("explain_unlinked", screen(&["explain", "hr-agent", SERVICE_PRINCIPAL]));
    desk.run(&["reach", "servicenow-openai-client"]).exits(0).prints("reaches 2 resources");
    desk.run(&["unlink", SERVICE_PRINCIPAL, "sn-oauth-servicenow-openai-client"]).exits(0);
    assert_snapshot!("ambiguous", desk.run(&["reach", "servicenow-openai-client"]).exits(2).screen());
}

#[test]
fn filters_narrow_the_paths() {
    let desk = Desk::with_lab_2();
    let count = |filter: &[&str]| desk.items(&[&["paths"], filter].concat()).len();
    assert_eq!(count(&[]), 10);
    assert_eq!(count(&["--assurance", "inferred"]), 3);
    assert_eq!(count(&["--destination", "s3-mcp-cache"]), 4);
    assert_eq!(count(&["--identity", "pii-reader"]), 1);
    assert_eq!(count(&["--as-of", "0"]), 0);
    assert_eq!(count(&["--as-of", "1h"]), 0);
    assert_eq!(count(&["--as-of", "2020-01-01"]), 0);
    desk.run(&["paths", "--as-of", "soon"]).exits(2).complains("such as 36h");

    let stitched = desk.items(&["paths"]).into_iter().filter(|path| path["stitched"] == true).count();
    assert_eq!(count(&["--stitched"]), stitched);
    let path = &desk.items(&["paths", "--identity", "pii-reader"])[0];
    desk.run(&["explain", path["id"].as_str().unwrap()]).exits(0).prints("bedrock-hr-agent → s3-customer-pii");
}

#[test]
fn json_has_every_page_and_people_are_told_of_the_rest() {
    let names: Vec<_> = (0..1001).map(|number| format!("job-{number}")).collect();
    let desk = Desk::new();
    desk.ingest(&jobs("s1", 1, &names.iter().map(String::as_str).collect::<Vec<_>>())).exits(0);

    let all = desk.run(&["paths", "--json"]).exits(0).json();
    assert_eq!((all["items"].as_array().unwrap().len(), &all["next_cursor"]), (1001, &Value::Null));
    let some = desk.run(&["paths", "--json", "--limit", "2"]).exits(0).json();
    assert!(some["items"].as_array().unwrap().len() == 2 && some["next_cursor"].is_string());
    desk.run(&["paths"]).exits(0).complains("first 50");
    desk.run(&["who-can", "bucket", "--all"]).exits(0).prints("1002 entities can reach");
}

#[test]
fn an_iam_dump_answers_for_direct_and_group_grants() {
    let desk = Desk::new();
    desk.write("iam.json", iam_dump().to_string());
    desk.run(&["ingest", "iam.json"]).exits(0).prints("users (1)");
    assert_snapshot!("reach_in_aws", desk.run(&["reach", "exporter"]).exits(0).screen());

    let who_can = |action| desk.run(&["who-can", "arn:aws:s3:::reports/2026/q1.csv", "--action", action]).exits(0);
    assert_snapshot!("who_can_in_aws", who_can("s3:GetObject").screen());
    who_can("s3:PutObject").prints("Nothing that the scans show");
}

#[test]
fn reading_a_missing_store_creates_nothing() {
    let desk = Desk::new();
    for command in
        [&["paths"][..], &["status"], &["syncs"], &["stitch"], &["api", "GET", "/entities"], &["keys", "list"]]
    {
        desk.run(command).exits(2).complains("there is no store in .selvage");
    }
    desk.run(&["paths", "--store", "."]).exits(2);
    desk.pipe(jobs("s1", 1, &["deploy"]).to_string(), &["ingest", "-", "--dry-run"])
        .exits(0)
        .prints("would be applied");
    assert_eq!(std::fs::read_dir(desk.path(".")).unwrap().count(), 0);
}

#[test]
fn api_prints_errors_too_and_fails_on_them() {
    let desk = Desk::with_lab_2();
    assert_eq!(
        desk.run(&["api", "get", "/api/v1/entities?limit=2"]).exits(0).json()["items"].as_array().unwrap().len(),
        2
    );
    assert_eq!(desk.run(&["api", "GET", "entities/no such thing"]).exits(1).json()["status"], 404);
    desk.run(&["api", "GET", "/health"]).exits(0);

    let scan = jobs("s1", 1, &["deploy"]).to_string();
    assert_eq!(
        desk.run(&["api", "POST", "/ingest/normalized-graph", "--data", &scan]).exits(0).json()["sync_id"],
        "s1"
    );
    assert_eq!(desk.items(&["paths", "--workload", "deploy"]).len(), 1, "the queued jobs ran before it returned");
}

#[test]
fn blast_puts_the_worst_on_the_first_screen() {
    let desk = Desk::with_lab_2();
    let first = desk.run(&["blast", "bedrock-hr-agent"]).exits(0);
    assert_snapshot!("blast", first.screen());
    desk.paste(&first.suggestion("--hops")).exits(0).prints("●");
    desk.paste(&first.suggestion("--all")).exits(0).prints("Sensitive data");
    desk.run(&["blast", "github:nobody/nothing"]).exits(0).prints("admitted by no trust");
}

#[test]
fn csv_has_a_line_for_each_item_and_its_notes_on_stderr() {
    let desk = Desk::with_lab_2();
    for command in [&["paths"][..], &["reach", "bedrock-hr-agent"], &["who-can", "s3-customer-pii", "--summary"]] {
        let csv = desk.run(&[command, &["--format", "csv"]].concat()).exits(0).complains("Not taken into account");
        assert_eq!(csv.stdout.lines().count(), 1 + desk.items(command).len(), "{command:?}");
    }
}

#[test]
fn the_variable_that_a_refused_search_names_moves_its_limit() {
    let desk = Desk::with_lab_2().with("SELVAGE_MAX_SEARCH_ROWS", "5");
    desk.run(&["who-can", "s3-mcp-cache"]).complains("more than the 5 rows").complains("SELVAGE_MAX_SEARCH_ROWS");
    desk.with("SELVAGE_MAX_SEARCH_ROWS", "5000").run(&["who-can", "s3-mcp-cache"]).exits(0);
}
