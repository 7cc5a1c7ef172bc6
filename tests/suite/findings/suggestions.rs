//! Guesses at what is sensitive.

use serde_json::{Value, json};

use crate::harness::{Graph, World};

on_both_stores!(a_guess_opens_no_finding_and_marks_what_it_counts);

async fn a_guess_opens_no_finding_and_marks_what_it_counts(world: World) {
    let bucket = |name: &str| json!({"arn": format!("arn:aws:s3:::{name}")});
    let secret = |name: &str| json!({"arn": format!("arn:aws:secretsmanager:eu-west-1:111111111111:secret:{name}")});
    let resources = [
        ("a", json!({"tags": {"Data-Classification": "Restricted"}})),
        ("b", json!({"tags": {"data-classification": "restricted", "team": "blue"}})),
        ("c", json!({"tags": {"Data-Classification": "public", "critical": "true", "contains-pii": "false"}})),
        ("d", json!({"tags": ["confidential"]})),
        ("e", secret("db")),
        ("f", secret("prod/*")),
        ("g", bucket("acme-tfstate")),
        ("h", bucket("acme-tfstate/*")),
        ("payroll", json!({})),
    ];
    let graph = Graph::of("a").node("identity", "app").workload("job", "app");
    let graph = resources.into_iter().fold(graph, |graph, (id, own)| graph.node_with("resource", id, own));
    world.send(&graph.grant("app", "a").grant("app", "c")).await;
    let findings = async || world.items("/findings?finding_type=reachable_sensitive_domain").await;
    assert_eq!(findings().await, [Value::Null; 0]);

    let suggested = world.get("/sensitivity-suggestions?if_unmarked=true").await;
    let items = suggested["items"].as_array().unwrap();
    let brief = |it: &Value| json!([it["pattern"], it["sensitivity"], it["resources"], it["wildcards"]]);
    let expected = json!([
        ["tag:data-classification=restricted", "restricted", 2, 0],
        ["tag:confidential=", "confidential", 1, 0],
        ["arn:*:secretsmanager:*", "restricted", 1, 1],
        ["*tfstate*", "restricted", 1, 0],
        ["*payroll*", "restricted", 1, 0],
    ]);
    assert_eq!((&suggested["marked"], items.iter().map(brief).collect::<Value>()), (&json!(0), expected));

    for item in items.iter().rev() {
        world.set("finding", json!({item["setting"].as_str().unwrap(): [item["pattern"]]})).await;
        let after = world.get("/sensitivity-suggestions").await;
        assert_eq!(after["marked"], item["resources"].as_u64().unwrap() + item["wildcards"].as_u64().unwrap());
        assert!(after["items"].as_array().unwrap().iter().all(|it| it["pattern"] != item["pattern"]));
    }
    assert_eq!(findings().await.len(), 1);
    assert_eq!(world.get("/sensitivity-suggestions?if_unmarked=true").await["items"], json!([]));
}
