//! What the graph, the queue and the settings show, and what their forms do.

use reqwest::StatusCode;
use selvage_pipeline::Role;
use serde_json::json;

use super::site::Site;
use crate::harness::Graph;

#[tokio::test]
async fn hundreds_of_paths_are_a_few_boxes_that_narrow_to_the_one_that_is_wanted() {
    let site = Site::empty().await;
    let mut graph = Graph::of("c").node("identity", "role").workload("job", "role");
    for (subtype, count) in [("bucket", 200), ("queue", 100), ("vault", 1)] {
        for id in (0..count).map(|n| format!("{subtype}-{n}")) {
            graph = graph.node_with("resource", &id, json!({"subtype": subtype})).grant("role", &id);
        }
    }
    site.world.send(&graph).await;
    let visit = site.visit(Role::Read).await;

    let whole = visit.page(&format!("/entities/{}/reach", site.world.id("job").await)).await;
    assert_eq!(whole.html.matches("class=\"node ").count(), 5);
    for words in ["301 paths", "200 × Bucket", "100 × Queue", "vault-0 (Vault", "Page 1 of 7"] {
        whole.assert_says(words);
    }
    let queues = visit.page(&whole.values_after("href=\"").find(|link| link.contains("to=Queue")).unwrap()).await;
    queues.assert_says("<h2>100 paths");
    queues.assert_says("91 more");
    assert!(!queues.html.contains("bucket-"));
}

#[tokio::test]
async fn an_ambiguous_match_is_settled_by_hand_and_can_be_taken_back() {
    let site = Site::empty().await;
    let person = |graph: Graph, id| graph.node_with("human_identity", id, json!({"email": "shared@example.com"}));
    site.world.send(&person(person(Graph::of("one"), "a"), "b")).await;
    site.world.send(&person(Graph::of("two"), "c")).await;
    let visit = site.visit(Role::Admin).await;
    visit.page("/review").await.assert_says("shared@example.com");
    let is_linked = async || site.world.entity("a").await["canonical_identity_id"].is_string();

    let (a, c) = (site.world.id("a").await, site.world.id("c").await);
    visit.post("/review/decide", &[("a", &a), ("b", &c), ("verdict", "link")]).await;
    assert!(is_linked().await);

    let page = visit.page(&format!("/entities/{a}")).await;
    let link = page.values_after("href=\"").find(|link| link.starts_with("/links/")).unwrap();
    visit.post(&format!("{link}/disable"), &[]).await;
    assert!(!is_linked().await);
}

#[tokio::test]
async fn a_rule_is_switched_and_its_links_follow() {
    let site = Site::with_lab2().await;
    let fields = [("rule_id", "aws-oidc-federation-to-entra-sp"), ("enabled", "false")];
    site.visit(Role::Admin).await.post("/settings/rules/switch", &fields).await;
    assert_eq!(site.world.paths().await.len(), 6);
}

#[tokio::test]
async fn safety_settings_are_saved_as_shares_and_a_wrong_one_loses_nothing_typed() {
    let site = Site::empty().await;
    let visit = site.visit(Role::Admin).await;
    visit
        .post(
            "/settings/safety",
            &[("deletion_threshold", "35"), ("grace_hours.resource", "6"), ("edge_threshold", "")],
        )
        .await;

    let refused = visit.post("/settings/safety", &[("deletion_threshold", "140"), ("minimum_count", "77")]).await;
    assert_eq!(refused.status, StatusCode::BAD_REQUEST);
    refused.assert_says("value=\"77\"");

    let saved = site.world.get("/admin/tenants/default/safety-settings").await;
    let values =
        json!([saved["deletion_threshold"], saved["grace_hours"], saved["edge_threshold"], saved["minimum_count"]]);
    assert_eq!(values, json!([0.35, {"resource": 6.0}, 0.5, 0]));
}

#[tokio::test]
async fn the_bell_counts_an_alert_until_it_is_acknowledged() {
    let site = Site::with_held_scan().await;
    let visit = site.visit(Role::Admin).await;
    let alerts = visit.page("/alerts").await;
    alerts.assert_says("class=\"tally\"");
    for form in alerts.values_after("action=\"").filter(|action| action.ends_with("/acknowledge")) {
        visit.post(&form, &[]).await;
    }
    assert!(!visit.page("/").await.html.contains("class=\"tally\""));
}

#[tokio::test]
async fn a_wrong_question_keeps_its_form_and_says_why() {
    let visit = Site::with_lab2().await.visit(Role::Read).await;
    for path in ["/paths?workload=no-such-thing", "/who-can?resource=no-such-thing"] {
        let answer = visit.get(path).await;
        answer.assert_says("No entity has");
        answer.assert_says("value=\"no-such-thing\"");
    }
}

#[tokio::test]
async fn a_chosen_theme_is_kept() {
    let mut visit = Site::empty().await.visit(Role::Read).await;
    let chosen = visit.post("/theme", &[("theme", "dark"), ("next", "/syncs")]).await;
    visit.cookie = format!("{}; {}", visit.cookie, chosen.header("set-cookie").split(';').next().unwrap());
    visit.page(chosen.leads_to()).await.assert_says("data-theme=\"dark\"");
}

#[tokio::test]
async fn who_can_has_one_row_for_a_person_and_a_search_has_a_total() {
    let site = Site::empty().await;
    let person = |graph: Graph, id| graph.node_with("human_identity", id, json!({"email": "ann@example.com"}));
    site.world.send(&person(Graph::of("one"), "ann-one").grant("ann-one", "ledger")).await;
    site.world
        .send(&person(Graph::of("two"), "ann-two").reference("resource", "ledger").grant("ann-two", "ledger"))
        .await;
    let visit = site.visit(Role::Read).await;
    let page = visit.page("/who-can?resource=ledger").await;
    page.assert_says("Best of 2 ways");
    page.assert_reads("4 paths in 1 row");
    assert_eq!(page.html.matches("class=\"path\"").count(), 1);
    visit.page("/entities?q=example.com+ANN").await.assert_says("2 entities match");
}

#[tokio::test]
async fn a_drawing_tells_namesakes_apart_and_so_does_a_ranking() {
    let site = Site::empty().await;
    let graph = Graph::of("one").node_with("resource", "ledger", json!({"sensitivity": "restricted"}));
    let graph = graph.node("identity", "clerk").node("role", "books").node("permission", "reading");
    let graph = graph.workload("job", "clerk").edge("clerk", "HAS_ROLE", "books").edge("books", "GRANTS", "reading");
    let mut scan = site.world.scan_of(&graph.edge("reading", "APPLIES_TO", "ledger").workload("twin", "clerk"));
    for node in scan["nodes"].as_array_mut().unwrap() {
        match node["nodeId"].as_str().unwrap() {
            "job" | "twin" => node["displayName"] = "export".into(),
            "books" | "reading" => node["displayName"] = "Ledger ACL".into(),
            _ => {}
        }
    }
    site.world.post("/ingest/normalized-graph?wait=true", scan).await;
    let visit = site.admin().await;
    let page = visit.page("/who-can?resource=ledger").await;
    ["job", "twin"].iter().for_each(|id| page.assert_reads(&format!("export Workload · {id} · 1 path")));
    visit.page("/what-if").await.assert_reads("Remove Ledger ACL (permission) from Ledger ACL (role)");
}

#[tokio::test]
async fn a_ranking_tells_namesakes_of_one_kind_apart() {
    let site = Site::empty().await;
    let graph = Graph::of("one").node_with("resource", "ledger", json!({"sensitivity": "restricted"}));
    let graph = graph.node("identity", "dev").node("identity", "prod").edge("dev", "TRUSTED_BY", "prod");
    let mut scan = site.world.scan_of(&graph.workload("job", "dev").grant("prod", "ledger"));
    for node in scan["nodes"].as_array_mut().unwrap().iter_mut().filter(|node| node["nodeType"] == "identity") {
        node["displayName"] = "deploy".into();
    }
    site.world.send_scan(scan).await;
    site.admin().await.page("/what-if").await.assert_reads("Stop deploy (prod) from trusting deploy (dev)");
}
