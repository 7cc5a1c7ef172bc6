//! A form does its work once, and the next page says truly what came of it.

use reqwest::StatusCode;
use selvage_pipeline::{KeyRequest, Role};
use serde_json::json;

use super::answers::payroll;
use super::site::Site;
use crate::harness::Graph;

fn people(connector: &str, domain: &str) -> Graph {
    (0..30).fold(Graph::of(connector), |graph, number| {
        let email = json!({"email": format!("{number}@{domain}")});
        graph.node_with("human_identity", &format!("{connector}-{number}"), email)
    })
}

#[tokio::test]
async fn a_halted_stitcher_has_a_banner_and_its_run_can_be_accepted() {
    let site = Site::empty().await;
    for (connector, domain) in [("one", "example.com"), ("two", "example.com"), ("two", "example.org")] {
        site.world.send(&people(connector, domain)).await;
    }
    let (visit, switch) = (site.admin().await, [("rule_id", "connection-endpoint-bridge"), ("enabled", "false")]);
    let switched = visit.submit("/settings/rules/switch", &switch).await;
    let upload = visit.upload(&[("scan.json", site.world.scan_of(&payroll()).to_string().as_bytes())]).await;
    for page in [switched, visit.submit(upload.leads_to(), &[]).await] {
        page.assert_reads("Stitching is halted");
        page.assert_reads("do not show it yet");
    }
    for path in ["/", "/risks", "/findings"] {
        visit.page(path).await.assert_reads("Not known yet");
    }

    visit.page(&visit.page("/").await.link("/stitching")).await.assert_reads("Accept the run");
    let accepted = visit.submit("/stitching", &[("reason", "The domain did change")]).await;
    accepted.assert_reads("payroll");
    accepted.assert_lacks("halted");
    visit.submit("/stitching", &[]).await.assert_reads("already done");
}

#[tokio::test]
async fn paths_that_a_rejected_sync_leaves_held_are_visibly_waiting() {
    let site = Site::empty().await;
    site.world.send(&payroll()).await;
    let held = site.world.send(&payroll().without_edge("job", "role")).await;
    assert_eq!(held["review"]["subject"], "paths");
    let visit = site.admin().await;
    visit.post("/syncs/s2/reject", &[]).await.leads_to();

    visit.page("/").await.assert_reads("The removal of some paths is held");
    assert_eq!(site.world.get("/status").await["removals_held_for"], json!(["s2"]));
    assert_eq!(visit.page("/stitching").await.link("/syncs/"), "/syncs/s2");
    visit.post("/syncs/s2/rollback", &[]).await.leads_to();
    visit.page("/").await.assert_lacks("is held");
    assert_eq!(site.world.items("/authority-paths?status=active").await.len(), 6);
}

#[tokio::test]
async fn an_ambiguous_endpoint_is_settled_once_with_a_bridge() {
    let site = Site::empty().await;
    let url = json!({"endpoint_uri": "https://tools.example.com/run"});
    site.world.send(&Graph::of("one").node_with("connection", "call", url.clone())).await;
    site.world.send(&Graph::of("two").node_with("resource", "a", url.clone()).node_with("resource", "b", url)).await;
    let visit = site.admin().await;
    visit.page("/review").await.assert_reads("Link with a bridge");
    let [call, a, b] = [site.world.id("call").await, site.world.id("a").await, site.world.id("b").await];

    let rivals = visit.post("/review/decide", &[("a", &a), ("b", &b), ("verdict", "link"), ("reason", "Mine")]).await;
    rivals.assert_reads("These two are rivals");
    rivals.assert_says("value=\"Mine\"");
    let ruling = [("a", &*a), ("b", &call), ("verdict", "link")];
    visit.submit("/review/decide", &ruling).await.assert_lacks("Ambiguous https");
    visit.submit("/review/decide", &ruling).await.assert_reads("already done");

    let links = site.world.items("/correlations").await;
    assert!(links.iter().all(|link| link["from_id"] == call && link["to_id"] == a), "{links:#?}");
    assert!(site.world.entity("a").await["canonical_identity_id"].is_null());
    assert_eq!(site.world.service.correlation_settings(&site.world.tenant, None).await.unwrap().manual_links.len(), 1);
    assert!(site.world.items("/review-queue?cause=ambiguous").await.is_empty());

    let by_hand = links.iter().find(|link| link["rule_id"] == "manual").unwrap();
    let disable = format!("/links/{}/disable", by_hand["id"].as_str().unwrap());
    visit.post(&disable, &[("reason", "It calls the other one")]).await.leads_to();
    let record = crate::audit::Export::of(&site.world, json!({})).await;
    let says_why =
        |name: &String| std::fs::read_to_string(record.path(name)).is_ok_and(|it| it.contains("the other one"));
    assert!(record.files().iter().any(says_why));
}

#[tokio::test]
async fn a_double_click_decides_once_and_says_so() {
    let site = Site::with_held_scan().await;
    let visit = site.admin().await;
    let (one, other) = tokio::join!(visit.post("/syncs/s2/approve", &[]), visit.post("/syncs/s2/approve", &[]));
    let mut ends = [one.leads_to(), other.leads_to()];
    ends.sort_unstable();
    assert_eq!(ends, ["/syncs/s2?done=already_decided", "/syncs/s2?done=decided"]);
    assert_eq!(visit.get("/syncs/s2/approve").await.leads_to(), ends[0]);
    assert_eq!(site.world.get("/syncs/s2").await["decisions"].as_array().unwrap().len(), 1);
    assert_eq!(visit.post("/syncs/s2/reject", &[]).await.status, StatusCode::CONFLICT);
}

#[tokio::test]
async fn discarding_an_upload_that_was_applied_does_not_say_that_nothing_changed() {
    let site = Site::empty().await;
    let (visit, scan) = (site.admin().await, site.world.scan_of(&payroll()).to_string());
    let staged = async || visit.upload(&[("scan.json", scan.as_bytes())]).await.leads_to().to_owned();
    visit.submit(&format!("{}/discard", staged().await), &[]).await.assert_reads("Nothing was changed");

    let upload = staged().await;
    visit.submit(&upload, &[]).await.assert_reads("links and paths are up to date");
    for again in [visit.submit(&format!("{upload}/discard"), &[]).await, visit.post(&upload, &[]).await] {
        again.assert_reads("already applied");
    }
}

#[tokio::test]
async fn an_upload_that_fails_partway_says_what_was_applied() {
    let site = Site::empty().await;
    let visit = site.admin().await;
    let [first, mut second] = ["one", "two"].map(|name| site.world.scan_of(&Graph::of(name).node("workload", name)));
    let files = [first.to_string(), second.to_string()];
    let upload = visit.upload(&[("a.json", files[0].as_bytes()), ("b.json", files[1].as_bytes())]).await;
    // Another scan takes the second one's id meanwhile.
    second["connectorId"] = "three".into();
    site.world.send_scan(second).await;

    let stopped = visit.post(upload.leads_to(), &[]).await;
    stopped.assert_reads("It took 1 of 2 scans");
    stopped.assert_reads("Taken before it stopped one Applied");
    visit.submit(&format!("{}/discard", upload.leads_to()), &[]).await.assert_reads("The rest of the upload");
}

#[tokio::test]
async fn a_wrong_setting_is_named_in_the_form_s_words_and_units() {
    let site = Site::empty().await;
    let visit = site.admin().await;
    let refusals = [
        (
            "safety",
            "deletion_threshold",
            "140",
            "“Hold a scan that lacks over … % of its entities” takes a number from 0 to 100, not “140”.",
        ),
        ("safety", "type_thresholds.role", "-1", "“Role, % missing” takes a number from 0 to 100"),
        ("safety", "retention_days", "0", "“Keep history for"),
        ("findings", "dormancy_days", "soon", "“Access is dormant after” takes a whole number of days"),
        ("findings", "dormancy_days", "0", "“Access is dormant after”: "),
    ];
    for (page, field, typed, words) in refusals {
        let refused = visit.post(&format!("/settings/{page}"), &[(field, typed)]).await;
        refused.assert_reads(words);
        refused.assert_lacks(field);
        refused.assert_says(&format!("value=\"{typed}\""));
    }

    let fields = [("minimum_counts", "aws-* = 5\r\nokta=2"), ("retention_days", "400")];
    let saved = visit.submit("/settings/safety", &fields).await;
    saved.assert_says("aws-* = 5\nokta = 2");
    saved.assert_says("value=\"400\"");
}

#[tokio::test]
async fn a_finding_and_a_risk_are_accepted_until_any_date_by_a_named_key() {
    let site = Site::empty().await;
    site.world.send(&payroll()).await;
    let mut key = KeyRequest::new(Role::Admin);
    key.name = Some("on-call".to_owned());
    let visit = site.visit_with(&site.world.service.create_key(&site.owner(), key).await.unwrap().key).await;
    let overview = visit.page("/").await;
    let finding = overview.link("/findings/");
    for page in [overview.link("/risks/"), finding.clone()] {
        let accept = format!("{page}/accept");
        for (until, words) in [("next June", "Until “next June”: expected"), ("2020-01-01", "has passed")] {
            let refused = visit.post(&accept, &[("until", until), ("reason", "Being moved")]).await;
            refused.assert_reads(words);
            refused.assert_says(&format!("value=\"{until}\""));
            refused.assert_says("value=\"Being moved\"");
        }
        visit.submit(&accept, &[("until", "2031-06-30"), ("reason", "Being moved")]).await;
        visit.page(&finding).await.assert_reads("Accepted until 30 Jun 2031, 00:00 UTC by on-call");
        visit.post(&format!("{finding}/reopen"), &[]).await.leads_to();
    }
}

#[tokio::test]
async fn a_connector_is_retired_and_brought_back() {
    let site = Site::empty().await;
    site.world.send(&payroll()).await;
    let visit = site.admin().await;
    for (retired, words) in [("true", "c Retired"), ("false", "c Healthy")] {
        visit.submit("/connectors/retire", &[("connector_id", "c"), ("retired", retired)]).await.assert_reads(words);
    }
}
