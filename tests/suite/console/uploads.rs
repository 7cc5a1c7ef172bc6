//! Files, between the form and the graph.

use reqwest::StatusCode;
use selvage_pipeline::Role;
use serde_json::json;

use super::site::{Site, Visit};
use crate::harness::{Graph, HOUR, World};

const IAM_DUMP: &[u8] = include_bytes!("../../../fixtures/exports/aws/iam-workloads.json");

on_both_stores!(a_large_upload_is_previewed_on_one_process_and_applied_on_another);

async fn a_large_upload_is_previewed_on_one_process_and_applied_on_another(world: World) {
    let (second, first) = (Site::of(world.restarted(|_| {})).await, Site::of(world).await);
    let padding = json!({"notes": "x".repeat(700_000)});
    let graph =
        ["a", "b", "c", "d"].iter().fold(Graph::of("c"), |graph, id| graph.node_with("resource", id, padding.clone()));
    let here = first.visit(Role::Admin).await;
    let uploaded = here.upload(&[("scan.json", first.world.scan_of(&graph).to_string().as_bytes())]).await;
    here.page(uploaded.leads_to()).await.assert_says("a scan of 4 nodes");
    assert!(first.world.source_ids("").await.is_empty(), "a preview must change nothing");

    Visit { origin: second.origin, ..here.clone() }.post(uploaded.leads_to(), &[]).await;
    assert_eq!(first.world.entity("d").await["properties"], padding);
    assert_eq!(here.get(uploaded.leads_to()).await.status, StatusCode::NOT_FOUND);
}

#[tokio::test]
async fn an_export_saved_by_powershell_imports_as_a_clean_one_does() {
    let utf16 = ['\u{feff}'].into_iter().chain(str::from_utf8(IAM_DUMP).unwrap().chars()).collect::<String>();
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut graphs = Vec::new();
    for bytes in [IAM_DUMP, &utf16] {
        let site = Site::empty().await;
        let visit = site.visit(Role::Admin).await;
        visit.post(visit.upload(&[("iam.json", bytes)]).await.leads_to(), &[]).await;
        graphs.push(site.world.source_ids("").await);
    }
    assert!(!graphs[0].is_empty());
    assert_eq!(graphs[0], graphs[1]);
}

#[tokio::test]
async fn one_bad_file_is_named_and_stops_the_whole_upload() {
    let site = Site::empty().await;
    let visit = site.visit(Role::Admin).await;
    let dangling =
        site.world.scan_of(&Graph::of("c").node("workload", "job").edge("job", "RUNS_AS", "gone")).to_string();
    for (bad, why) in [(dangling.as_bytes(), "edges[0].targetNodeId"), (b"name,arn\n", "is not JSON")] {
        let answer = visit.upload(&[("iam.json", IAM_DUMP), ("bad.json", bad)]).await;
        assert_eq!(answer.status, StatusCode::BAD_REQUEST);
        answer.assert_says("bad.json");
        answer.assert_says(why);
    }
    assert!(site.world.items("/syncs").await.is_empty());
}

#[tokio::test]
async fn an_upload_that_is_discarded_old_or_another_tenants_cannot_be_applied() {
    let site = Site::empty().await;
    let visit = site.visit(Role::Admin).await;
    let neighbour = Site::of(site.world.neighbour().await).await.visit(Role::Admin).await;
    let (discarded, old) =
        (visit.upload(&[("iam.json", IAM_DUMP)]).await, visit.upload(&[("iam.json", IAM_DUMP)]).await);

    assert_eq!(neighbour.post(old.leads_to(), &[]).await.status, StatusCode::NOT_FOUND);
    visit.post(&format!("{}/discard", discarded.leads_to()), &[]).await;
    assert_eq!(visit.post(discarded.leads_to(), &[]).await.status, StatusCode::NOT_FOUND);
    site.world.clock.advance(HOUR);
    assert_eq!(visit.post(old.leads_to(), &[]).await.status, StatusCode::NOT_FOUND);
    assert!(site.world.items("/syncs").await.is_empty());
}
