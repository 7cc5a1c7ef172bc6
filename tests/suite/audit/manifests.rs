//! What a manifest says of its run, and the watermarks that it follows.

use selvage_domain::Digest;
use serde_json::{Value, json};

use super::{Export, estate, eventful_history, signing, trusting};
use crate::harness::{Graph, World};

on_both_stores!(
    every_run_has_a_manifest_that_follows_the_last,
    a_sync_s_manifest_says_who_sent_what_and_why,
    a_watermark_moves_back_only_in_an_admin_s_replay,
);

async fn every_run_has_a_manifest_that_follows_the_last(world: World) {
    eventful_history(&world).await;
    let manifests = world.items("/manifests?after=0&limit=3").await;
    assert_eq!(manifests.len() as u64, world.service.head(&world.tenant).await.unwrap().0);
    for pair in manifests.windows(2) {
        assert_eq!(pair[1]["manifest"]["header"]["previous_sha256"], pair[0]["sha256"]);
        let invariants = pair[1]["manifest"]["invariants"].as_array().unwrap();
        assert_eq!(invariants.iter().filter(|check| check["holds"] == true).count(), 5, "{invariants:?}");
    }
    assert_eq!(world.get("/audit/status").await["head"]["sha256"], manifests.last().unwrap()["sha256"]);

    let about_held = world.items("/manifests?sync_id=s2").await;
    let [rollback, approval, held] = about_held.as_slice() else { panic!("{about_held:?}") };
    assert_eq!(held["manifest"]["stages"][1]["status"], "held");
    assert_eq!(approval["manifest"]["header"]["parent_run_id"], held["run_id"]);
    assert_eq!(rollback["manifest"]["header"]["trigger"]["trigger_type"], "rollback");

    let by_run = format!("/manifests/{}", held["run_id"].as_str().unwrap());
    assert_eq!(world.get(&by_run).await, world.get(&format!("/manifests/{}", held["revision"])).await);
    assert_eq!(world.neighbour().await.call("GET", &by_run, ()).await.status, 404);
}

async fn a_sync_s_manifest_says_who_sent_what_and_why(world: World) {
    let original = json!({"uri": "iam.json", "sha256": Digest::of("iam"), "records": 7});
    let run = json!({
        "runId": "r-2", "parentRunId": "r-1", "triggerType": "schedule", "triggerSourceId": "nightly",
        "triggeredAt": "2026-04-30T00:00:00Z", "triggerPrincipal": "cron", "inputs": [original],
    });
    let sign_in =
        |node| json!({"nodeId": node, "evidenceType": "sign_in", "sourceRecordId": "1", "occurredAt": day(1)});
    let estate_in_use = estate().field("evidence", json!([sign_in("identity-0"), sign_in("nobody")]));
    let scan = world.scan_of(&estate_in_use.field("run", run).field("connectorVersion", json!("1.4.0")));
    let sync = world.send_scan(scan.clone()).await;
    let manifest = world.get("/manifests/1").await["manifest"].take();
    let header = &manifest["header"];

    let names = ["run_id", "parent_run_id", "connector_run_id", "connector_id", "connector_version", "tenant_id"];
    assert_eq!(
        json!(names.map(|name| &header[name])),
        json!([sync["run_id"], "r-1", "r-2", "a", "1.4.0", world.tenant])
    );
    let trigger = json!({
        "trigger_type": "schedule", "trigger_source_id": "nightly", "triggered_at": "2026-04-30T00:00:00Z",
        "trigger_principal": "cron",
    });
    assert_eq!(header["trigger"], trigger);
    assert_eq!(header["submitter"]["principal_id"], sync["submitter"]["principal_id"]);
    assert_eq!(
        (&header["submitter"]["auth_method"], &header["submitter"]["request_id"]),
        (&json!("api_key"), &sync["request_id"])
    );
    let sent = Digest::of(scan.to_string());
    let inputs = json!([
        {"kind": "scan", "uri": format!("payloads/{sent}.json"), "sha256": sent, "records": 20},
        {"kind": "original", "uri": "iam.json", "sha256": Digest::of("iam"), "records": 7},
    ]);
    assert_eq!(header["inputs"], inputs);
    assert_eq!((&manifest["totals"]["entities"], &manifest["totals"]["evidence"]), (&json!(14), &json!(1)));
    Export::whole(&world).await.verified(&trusting(&[])).await;
    assert_eq!(manifest["equations"][1], json!({"name": "entities_changed", "decided": 14, "written": 14}));
    assert_eq!(world.get("/manifests/2").await["manifest"]["totals"]["paths"], 1);

    let windows = vec![json!({"source": "logs", "windowStart": day(1), "windowEnd": day(2)}); 1001];
    let too_many = world.scan_of(&estate().field("run", json!({"windows": windows}))).to_string();
    assert_eq!(world.call("POST", "/ingest/normalized-graph", too_many).await.body["errors"][0]["path"], "run.windows");
}

fn day(day: u8) -> Value {
    json!(format!("2026-04-{day:02}T00:00:00Z"))
}

async fn a_watermark_moves_back_only_in_an_admin_s_replay(world: World) {
    let world = signing(&world, &[1]);
    let read = async |graph: Graph, start, end| {
        let window = json!({"source": "logs", "windowStart": day(start), "windowEnd": day(end)});
        world.send(&graph.field("run", json!({"windows": [window]}))).await
    };
    let watermark = async || world.items("/watermarks?connector_id=a").await[0]["watermark"].clone();
    read(estate(), 1, 5).await;
    read(estate(), 2, 3).await;
    assert_eq!(watermark().await, day(5));

    let held = read(estate().without((5..10).map(|index| format!("identity-{index}"))), 5, 8).await;
    assert_eq!(watermark().await, day(5));
    world.decide("approve", &held).await.success();
    assert_eq!(watermark().await, day(8));

    let rewind = |to| json!({"connector_id": "a", "source": "logs", "to": day(to), "reason": "the logs came late"});
    assert_eq!(world.call("POST", "/admin/watermarks/rewind", rewind(9).to_string()).await.status, 409);
    let revision = world.post("/admin/watermarks/rewind", rewind(2)).await["revision"].take();
    assert_eq!(watermark().await, day(2));
    let header = world.get(&format!("/manifests/{revision}")).await["manifest"]["header"].take();
    assert_eq!((&header["replay_mode"], &header["windows"][0]["watermark_before"]), (&json!(true), &day(8)));
    Export::whole(&world).await.verified(&trusting(&[1])).await;
}
