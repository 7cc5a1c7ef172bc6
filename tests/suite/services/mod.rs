//! The three services as real processes on a real replica set.

pub(crate) mod deployment;
mod lifecycle;
mod listener;
mod monitoring;

use reqwest::Method;
use serde_json::{Value, json};

use self::deployment::{Deployment, INGEST, answer};
use crate::harness::{Graph, lab2};

#[tokio::test]
async fn the_three_services_give_exactly_the_lab_2_paths() {
    let Some(deployment) = Deployment::start().await else { return };
    let _workers = deployment.workers();

    for scan in lab2::scans() {
        assert_eq!(deployment.send(&scan).await["status"], "completed");
    }

    let entities = deployment.items("/entities?limit=1000").await;
    let name = |id: &Value| entities.iter().find(|entity| entity["id"] == *id).unwrap()["source_id"].as_str().unwrap();
    let route = |path: &Value| path["route"].as_array().unwrap().iter().map(name).collect::<Vec<_>>().join(" > ");
    let paths = deployment.items("/authority-paths").await;
    let mut routes: Vec<_> = paths.iter().map(|path| (route(path), path["assurance"].as_str().unwrap())).collect();
    routes.sort();
    assert_eq!(routes, lab2::expected_paths());
}

#[tokio::test]
async fn a_wipe_loses_no_path_and_a_real_decommissioning_takes_one_approval() {
    let Some(deployment) = Deployment::start().await else { return };
    let _workers = deployment.workers();
    let bare = Graph::of("servicenow").node("identity", "client").grant("client", "incidents").many("owner", 12);
    let whole = (0..5).fold(bare.clone(), |graph, index| graph.workload(&format!("workload-{index}"), "client"));
    let statuses = async || -> Vec<_> {
        deployment.items("/authority-paths?status=all").await.iter().map(|path| path["status"].clone()).collect()
    };
    deployment.send(&deployment.scan("whole", &whole)).await;

    let wipe = deployment.send(&deployment.scan("wipe", &bare.clone().node("resource", "new"))).await;
    assert_eq!([&wipe["metrics"]["quarantined"], &wipe["metrics"]["deletions_blocked"]], [&json!(true), &json!(5)]);
    assert_eq!(statuses().await, ["stale"; 5]);
    assert_eq!(deployment.get("/entities/new").await["status"], "active");

    deployment.send(&deployment.scan("repaired", &whole)).await;
    assert_eq!(statuses().await, ["active"; 5]);

    deployment.send(&deployment.scan("decommissioned", &bare)).await;
    assert_eq!(statuses().await, ["stale"; 5]);
    deployment.post("/admin/syncs/decommissioned/approve", &json!({"reason": "retired"})).await;
    assert_eq!(statuses().await, ["removed"; 5]);
}

#[tokio::test]
async fn a_request_s_ids_appear_in_the_json_logs_of_all_three_services_and_its_key_in_none() {
    let Some(deployment) = Deployment::start().await else { return };
    let [sync_worker, stitch_worker] = deployment.workers();
    let traceparent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
    let scan = deployment.scan("s", &Graph::of("a").node("resource", "r"));
    let request = deployment.request(Method::POST, &format!("{INGEST}?wait=true")).json(&scan);

    answer(request.header("x-request-id", "nightly-42").header("traceparent", traceparent)).await;

    let has_ids = |fields: &Value| fields["request_id"] == "nightly-42" && fields["traceparent"] == traceparent;
    deployment.api.logged("request answered", |line| has_ids(&line["span"]) && line["status"] == 200).await;
    sync_worker.logged("job published", |line| has_ids(&line["span"])).await;
    stitch_worker.logged("stitching a change", has_ids).await;
    for process in [deployment.api, sync_worker, stitch_worker] {
        process.signal("TERM").await;
        for line in process.ended().await.1 {
            assert!(line["level"].is_string() && !line.to_string().contains(&deployment.key), "{line}");
        }
    }
}
