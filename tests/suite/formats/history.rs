//! What a recording holds: a tenant with rows in every table, and work that is not finished.

use std::collections::BTreeMap;
use std::sync::Arc;

use selvage_domain::TenantId;
use selvage_pipeline::{Caller, KeyRequest, Role, StagedScan, Store, TABLES};
use selvage_storage::{Page, Select, TableKind};
use serde_json::{Value, json};

use super::{SIGNERS, Testimony, idle};
use crate::alerts::receiver::Receiver;
use crate::audit::{key, signing};
use crate::harness::{Graph, HOUR, World, lab2, unfinished_work};
use crate::risks::bundles::fleet;

/// Between them they use each kind of read: by key, by prefix, by index, and at an earlier revision.
const ROUTES: [&str; 31] = [
    "/admin/jobs",
    "/admin/tenants/default/correlation-settings",
    "/admin/tenants/default/finding-settings",
    "/admin/tenants/default/safety-settings",
    "/alerts?limit=1000",
    "/authority-paths?limit=1000",
    "/authority-paths?as_of=6",
    "/connector-keys",
    "/correlations",
    "/entities?status=all&limit=1000",
    "/entities?entity_type=workload",
    "/entities/mcp-server",
    "/entities/mcp-server/reach",
    "/entities/payroll/reachable-by",
    "/entities/resource-8/versions",
    "/events?limit=1000",
    "/evidence",
    "/evidence/dead-letters",
    "/evidence/rollups",
    "/findings?status=all",
    "/manifests?limit=1000",
    "/posture/history",
    "/receipts",
    "/review-queue",
    "/settings/webhook-deliveries",
    "/settings/webhooks",
    "/stitch-audit",
    "/stitch-runs",
    "/syncs",
    "/syncs/held",
    "/watermarks",
];

pub(super) async fn write(store: Arc<dyn Store>) -> Testimony {
    let keyless = World::open(store, "", "2026-05-01T00:00:00Z".parse().unwrap());
    let admin = Caller::local(keyless.tenant.clone(), "test");
    let api_key = keyless.service.create_key(&admin, KeyRequest::new(Role::Admin)).await.unwrap().key;
    let world = signing(&World::open(keyless.store, &api_key, keyless.clock.now()), SIGNERS);
    let receiver = Receiver::answering(&[]).await;
    let (world, _) = receiver.register(&world, json!({})).await;

    for scan in lab2::scans() {
        world.send_scan(scan).await;
    }
    world.send(&fleet(21, 21).field("connectorId", json!("fleet"))).await;
    findings(&world).await;
    administration(&world).await;
    world.prune(2, json!({})).await;
    world.service.open_session(&api_key).await.unwrap();
    unfinished_work(&world).await;

    assert_no_table_is_empty(&world).await;
    let mut answers = BTreeMap::new();
    for route in ROUTES {
        answers.insert(route.to_owned(), idle(&world).get(route).await);
    }
    Testimony { api_key, now: world.clock.now(), answers }
}

/// An accepted finding, evidence with a bad row, and an ambiguous match.
async fn findings(world: &World) {
    let now = world.clock.now();
    let seen = |of, at: Value| json!({"nodeId": "reader", "evidenceType": of, "sourceRecordId": "r", "occurredAt": at});
    let window = json!({"source": "role_last_used", "windowStart": now.minus(2400 * HOUR), "windowEnd": now});
    let graph = Graph::of("hr")
        .node_with("resource", "payroll", json!({"sensitivity": "confidential"}))
        .node_with("identity", "reader", json!({"usage_tracked": true}))
        .node_with("human_identity", "twin-1", json!({"email": "twin@example.com"}))
        .node_with("human_identity", "twin-2", json!({"email": "twin@example.com"}))
        .workload("agent", "reader")
        .grant("reader", "payroll")
        .field("run", json!({"windows": [window]}))
        .field(
            "evidence",
            json!([seen("role_last_used", json!(now.minus(HOUR))), seen("sign_in", json!("yesterday"))]),
        );
    world.send(&graph).await;
    let finding = world.items("/findings").await[0]["id"].as_str().unwrap().to_owned();
    world.post(&format!("/findings/{finding}/accept"), json!({"until": now.plus(24 * HOUR), "reason": "known"})).await;
}

async fn administration(world: &World) {
    let pair = json!({"entity_a": world.id("agent").await, "entity_b": world.id("reader").await});
    world.set("correlation", json!({"blocklist": [pair]})).await;
    world.set("finding", json!({"dormancy_days": 60})).await;
    world.set("safety", json!({})).await;
    world
        .post("/admin/connector-keys", json!({"connector_id": "signer", "public_key": key(7).public().to_pem()}))
        .await;
    world.call("PUT", "/admin/connectors/hr/schedule", r#"{"expected_interval_minutes": 60}"#).await.success();
    world.service.stage_upload(&world.tenant, vec![StagedScan::new(b"{}".to_vec(), Vec::new())]).await.unwrap();

    let manifest = world.get("/manifests?limit=1").await["items"][0].take();
    let export = world.call("GET", "/export?format=csv", ()).await.success();
    let receipt = json!({
        "destination": "lakehouse", "run_id": manifest["run_id"], "manifest_sha256": manifest["sha256"],
        "export": {"format": "csv"}, "sha256": selvage_domain::Digest::of(export.as_str().unwrap()),
    });
    world.post("/receipts", receipt).await;
}

async fn assert_no_table_is_empty(World { store, tenant, .. }: &World) {
    let (head, page, mut empty) = (store.head(tenant).await.unwrap(), Page::first(1), Vec::new());
    for table in TABLES {
        let count = match table.kind {
            TableKind::Revisioned => store.rows(tenant, table, head, &Select::All, &page).await.unwrap().len(),
            TableKind::Records => {
                let own = store.records(tenant, table, &Select::All, &page).await.unwrap();
                own.len() + store.records(&TenantId::deployment(), table, &Select::All, &page).await.unwrap().len()
            }
        };
        empty.extend((count == 0).then_some(table.name));
    }
    assert!(empty.is_empty(), "a recording must cover these tables too: {empty:?}");
}
