use std::io::{self, Read as _};

use serde_json::{Value, json};

use super::{Limits, ScanError, ValidScan};

fn scan(fields: Value) -> Value {
    let mut scan =
        json!({"syncId": "s", "connectorId": "c", "scannedAt": "2026-04-21T09:00:00Z", "nodes": [], "edges": []});
    fields.as_object().unwrap().iter().for_each(|(name, value)| scan[name] = value.clone());
    scan
}

fn node(id: &str) -> Value {
    json!({"nodeId": id, "nodeType": "resource", "sourceSystem": "x", "sourceId": id})
}

fn edge(properties: Value) -> Value {
    json!({"edgeType": "USES", "sourceNodeId": "a", "targetNodeId": "b", "properties": properties})
}

fn read_within(limits: Limits, body: impl io::Read) -> Result<ValidScan, ScanError> {
    ValidScan::read(body, limits, "2026-04-21T09:00:00Z".parse().unwrap())
}

fn read(scan: &Value) -> Result<ValidScan, ScanError> {
    read_within(Limits::default(), scan.to_string().as_bytes())
}

fn problems(fields: Value) -> Vec<String> {
    match read(&scan(fields)) {
        Err(ScanError::Invalid { problems, .. }) => problems.iter().map(ToString::to_string).collect(),
        other => panic!("expected problems, got {other:?}"),
    }
}

#[test]
fn each_problem_says_where_and_what() {
    let nodes = json!([
        node("a"),
        {"nodeId": "a", "nodeType": "role", "sourceSystem": "x", "sourceId": "other"},
        {"nodeId": "twin", "nodeType": "resource", "sourceSystem": "x", "sourceId": "a"},
        {"nodeId": "bad", "nodeType": "resource", "sourceId": " ", "correlationKeys": [{"type": "email"}]},
        7,
    ]);
    let edges = json!([{"edgeType": "USES", "sourceNodeId": "bad", "targetNodeId": "sp-7"}]);
    assert_eq!(
        problems(json!({"connectorId": "stitcher", "nodes": nodes, "edges": edges})),
        [
            "nodes[3].sourceSystem: is required",
            "nodes[3].sourceId: must not be blank",
            "nodes[3].correlationKeys[0]: missing field `value`",
            "nodes[4]: expected an object",
            "connectorId: `stitcher` is reserved for the links that Selvage derives",
            "nodes[1].nodeId: nodes[0] is a different node with the id `a`",
            "nodes[2].sourceId: nodes[0] is already `a` in `x`",
            "edges[0].targetNodeId: no node `sp-7` in this scan",
        ]
    );
}

#[test]
fn a_misspelt_scope_is_refused_rather_than_read_as_full() {
    let scope = json!({"mode": "targeted", "sourceSystem": ["x"]});
    assert!(problems(json!({"scanScope": scope}))[0].starts_with("scanScope.sourceSystem: unknown field"));
    assert!(problems(json!({"scan_scope": {"mode": "incremental"}}))[0].starts_with("scan_scope: unknown field"));
    assert!(problems(json!({"scanScope": {"mode": "full", "sourceSystems": []}}))[0].contains("nothing or everything"));
}

#[test]
fn a_clock_may_be_five_minutes_ahead_and_no_more() {
    assert!(read(&scan(json!({"scannedAt": "2026-04-21T11:05:00+02:00"}))).is_ok());
    assert!(
        problems(json!({"scannedAt": "2026-04-21T09:05:01Z"}))[0].starts_with("scannedAt: is over five minutes ahead")
    );
    assert!(problems(json!({"scannedAt": "2026-04-21T09:00:00"}))[0].contains("with its offset"));
}

#[test]
fn only_the_first_hundred_problems_are_listed() {
    let error = read(&scan(json!({"nodes": vec![7; 250]}))).unwrap_err();
    assert!(matches!(&error, ScanError::Invalid { problems, total: 250 } if problems.len() == 100), "{error}");
}

#[test]
fn order_repeats_and_nulls_make_no_difference() {
    let mut with_nulls = node("a");
    ["displayName", "properties", "reference", "lineage_records"]
        .iter()
        .for_each(|name| with_nulls[name] = Value::Null);
    let plain = scan(json!({"nodes": [node("a"), node("b")], "edges": [edge(json!({}))]}));
    let noisy = json!({"nodes": [node("b"), with_nulls, node("b")], "edges": [edge(json!({})), edge(Value::Null)], "evidence": null});

    assert_eq!(read(&scan(noisy)).unwrap().content_hash(), read(&plain).unwrap().content_hash());
    assert_ne!(read(&scan(json!({}))).unwrap().content_hash(), read(&plain).unwrap().content_hash());
}

#[test]
fn a_relationship_reported_twice_is_conditional_only_if_both_reports_are() {
    let edges = json!([edge(json!({"conditional": true, "via": "mfa"})), edge(json!({"since": 2020}))]);
    let merged = read(&scan(json!({"nodes": [node("a"), node("b")], "edges": edges}))).unwrap();
    assert_eq!(
        merged.edges.iter().map(|edge| edge.properties.as_json()).collect::<Vec<_>>(),
        [r#"{"since":2020,"via":"mfa"}"#]
    );
}

#[test]
fn each_limit_is_named() {
    let three = scan(json!({"nodes": [node("a"), node("b"), node("c")]})).to_string();
    let refusal = |limits| read_within(limits, three.as_bytes()).unwrap_err().to_string();
    assert_eq!(refusal(Limits { nodes: 2, ..Limits::default() }), "nodes[2]: over the limit of 2 nodes per scan");
    assert!(refusal(Limits { scan_bytes: 100, ..Limits::default() }).ends_with("over the limit of 100 bytes per scan"));
    assert!(read_within(Limits { nodes: 3, ..Limits::default() }, three.as_bytes()).is_ok());
}

#[test]
fn nesting_stops_at_sixty_four_levels() {
    let nested = |levels: usize| {
        let value = format!("{}{}", "[".repeat(levels - 4), "]".repeat(levels - 4));
        let mut deep = node("a");
        deep["properties"] = json!({"deep": "HERE"});
        read_within(
            Limits::default(),
            scan(json!({"nodes": [deep]})).to_string().replace("\"HERE\"", &value).as_bytes(),
        )
    };
    assert!(nested(64).is_ok());
    for levels in [65, 100_000] {
        assert_eq!(nested(levels).unwrap_err().to_string(), "nodes[0]: over the limit of 64 levels of nesting");
    }
}

#[test]
fn an_endless_node_is_refused_without_being_read_to_its_end() {
    let endless = br#"{"nodes": [{"nodeId": ""#.chain(io::repeat(b'x'));
    let error = read_within(Limits::default(), endless).unwrap_err();
    assert_eq!(error.to_string(), "nodes[0]: over the limit of 1 MiB per node, edge or field");
}

#[test]
fn bytes_that_are_not_text_are_an_error_and_not_replaced() {
    let mut bytes = scan(json!({"connectorType": "Zo?"})).to_string().into_bytes();
    let at = bytes.iter().position(|&byte| byte == b'?').unwrap();
    bytes[at] = 0xEB;
    assert!(read_within(Limits::default(), bytes.as_slice()).unwrap_err().to_string().contains("invalid unicode"));
}
