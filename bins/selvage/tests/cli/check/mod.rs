//! `selvage check` and `selvage assertions`.

mod plans;
mod tofu;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::desk::Desk;

const HOSTILE: &str = "`@all` [x](http://e.example) \u{1b}[2J";

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The findings of a report that would change in one way.
fn changing<'a>(report: &'a Value, change: &'a str) -> impl Iterator<Item = &'a Value> {
    list(&report["items"]).filter(move |item| item["change"] == change)
}

/// The one whose title starts so.
#[track_caller]
fn titled<'a>(report: &'a Value, start: &str) -> &'a Value {
    let titles = Vec::from_iter(list(&report["items"]).map(|item| text(&item["title"])));
    let found = titles.iter().position(|it| it.starts_with(start));
    assert!(found.is_some(), "{start}: {titles:#?}");
    &report["items"][found.unwrap()]
}

/// A job that has these actions on `hr`.
fn scan(connector: &str, sync: &str, job: &str, actions: &[&str]) -> String {
    let node = |id: &str, kind, properties| json!({"nodeId": id, "nodeType": kind, "sourceSystem": "s", "sourceId": id, "properties": properties});
    let [job_id, role, right] = ["job", "role", "right"].map(|it| format!("{connector}-{it}"));
    let mut nodes = [
        node(&job_id, "workload", json!({})),
        node(&role, "role", json!({})),
        node(&right, "permission", json!({ "actions": actions })),
        node("hr", "resource", json!({"sensitivity": "restricted"})),
    ];
    nodes[0]["displayName"] = job.into();
    let edges = [(&*job_id, "HAS_ROLE", &*role), (&role, "GRANTS", &right), (&right, "APPLIES_TO", "hr")];
    let edges = edges.map(|(from, kind, to)| json!({"edgeType": kind, "sourceNodeId": from, "targetNodeId": to}));
    let scanned_at = format!("2026-04-2{}T09:00:00Z", sync.len());
    json!({"syncId": sync, "connectorId": connector, "scannedAt": scanned_at, "nodes": nodes, "edges": edges})
        .to_string()
}

#[test]
fn only_what_is_new_trips_the_gate_and_nothing_is_written() {
    let desk = Desk::new();
    desk.pipe(scan("a", "s", "etl", &["read"]), &["ingest", "-"]).exits(0);
    let (server, syncs) = (desk.serve(), desk.items(&["syncs"]));
    let reader = desk.client_of(&server, "read");
    reader.write("same.json", scan("a", "s2", "etl", &["read"]));
    reader.write("wider.json", scan("a", "s3", "etl", &["read", "write"]));
    reader.write("narrower.json", scan("a", "s4", "etl", &["list"]));
    reader.write("other.json", scan("b", "s5", HOSTILE, &["read"]));

    reader.run(&["check", "same.json", "--fail-on", "low"]).exits(0).prints("It would open no finding.");
    reader.run(&["check", "narrower.json", "--fail-on", "low"]).exits(0).prints("It would close 1 finding.");
    reader.run(&["check", "wider.json", "--fail-on", "never"]).exits(0).prints("wider than now");
    let both = reader.run(&["check", "wider.json", "other.json", "--json"]).exits(3).json();
    let told: BTreeSet<_> =
        list(&both["items"]).map(|it| format!("{} {}", text(&it["change"]), it["causes"])).collect();
    assert_eq!(Vec::from_iter(told), [r#"opened ["other.json"]"#, r#"widened ["wider.json"]"#]);
    reader.run(&["check", "same.json", "wider.json"]).exits(2).complains("two are of the connector `a`");

    let markdown = reader.run(&["check", "other.json", "--format", "markdown"]).exits(3).stdout;
    assert!(markdown.contains("opened: `` `@all` [x](http://e.example) \\u{1b}[2J can reach hr"), "{markdown}");
    let sarif = reader.run(&["check", "other.json", "--format", "sarif"]).exits(3).json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!((&result["level"], &result["properties"]["causes"]), (&json!("error"), &json!(["other.json"])));
    assert!(!reader.run(&["check", "other.json"]).exits(3).stdout.contains('\u{1b}'));
    desk.client_of(&server, "ingest").pipe(scan("a", "s2", "etl", &[]), &["check", "-"]).exits(1);
    assert_eq!(desk.items(&["syncs"]), syncs);
}

#[test]
fn assertions_come_from_commands_or_a_file_and_the_gate_holds_a_change_to_them() {
    let desk = Desk::new();
    desk.pipe(scan("a", "s", "etl", &["list"]), &["ingest", "-"]).exits(0);
    let add = |from| {
        desk.run(&["assertions", "add", "quiet", "--from", from, "--to", "hr", "--level", "list", "--severity", "low"])
    };
    add("elt").exits(0).complains("`elt` matches nothing").prints("see the warning");
    add("acount:dev").exits(2).complains("is no selector");
    let added = add("type:workload").exits(0).prints("type:workload (1 entity)").prints("1 breach");
    desk.paste(&added.suggestion("findings")).exits(0).prints("against the assertion quiet");
    desk.run(&["assertions", "except", "quiet", "--from", "etl", "--until", "30d", "--reason", "moving"])
        .exits(0)
        .prints("1 accepted");
    desk.run(&["findings", "--fail-on", "low"]).exits(0);
    let breach =
        desk.pipe(scan("b", "s2", "new", &["list"]), &["check", "-", "--fail-on", "low", "--json"]).exits(3).json();
    assert_eq!(breach["items"][0]["finding_type"], "assertion_violated");

    let exception = json!({"from": "etl", "reason": "moving", "until": "2999-01-01"});
    let rules =
        json!({"assertions": [{"name": "new", "from": "*", "to": ["hr"], "level": "list", "exceptions": [exception]}]});
    desk.write("rules.json", format!("\u{feff}{rules:#}").replace('\n', "\r\n"));
    let applied = desk.items(&["assertions", "apply", "rules.json"]);
    assert_eq!(Value::from_iter(applied.iter().map(|it| json!([it["name"], it["accepted"]]))), json!([["new", 1]]));
    desk.write("bad.json", r#"[{"name": "new", "from": "*", "to": "hr", "levl": "list"}]"#);
    desk.run(&["assertions", "apply", "bad.json"]).exits(2).complains("[0].levl");
    desk.run(&["assertions", "remove", "quiet"]).exits(2);
    desk.run(&["assertions", "remove", "new"]).exits(0).prints("There are no assertions.");
    assert_eq!(desk.items(&["findings"]), [Value::Null; 0]);
}
