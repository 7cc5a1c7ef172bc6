//! What is shown across tenants, and to whom.

use selvage_pipeline::{Queue, Role};
use serde_json::json;

use super::{MINUTE, estate, hold_a_scan};
use crate::harness::{Backend, World, lab2};

on_both_stores!(only_an_operator_sees_across_tenants, a_tenant_s_admin_cannot_make_see_or_revoke_an_operator_key);

async fn only_an_operator_sees_across_tenants(world: World) {
    let neighbour = world.neighbour().await;
    hold_a_scan(&neighbour).await;
    assert_eq!(world.call("GET", "/system", ()).await.status, 403);

    let system = world.with_role(Role::Operator).await.get("/system").await;

    let tenants = system["tenants"].as_array().unwrap();
    let theirs = tenants.iter().find(|tenant| tenant["tenant_id"] == neighbour.tenant.as_str()).unwrap();
    let figures = [&theirs["entities"], &theirs["open_alerts"], &theirs["waiting_for_review"]];
    assert_eq!((figures, &theirs["connectors"]["degraded"]), ([&json!(40), &json!(1), &json!(1)], &json!(1)));
}

async fn a_tenant_s_admin_cannot_make_see_or_revoke_an_operator_key(admin: World) {
    let operator = admin.with_role(Role::Operator).await;
    let keys = operator.items("/admin/keys").await;
    let id = keys.iter().find(|key| key["role"] == "operator").unwrap()["id"].as_str().unwrap();

    for caller in [&admin, &operator] {
        assert_eq!(caller.call("POST", "/admin/keys", r#"{"role": "operator"}"#).await.status, 403);
    }
    assert!(admin.items("/admin/keys").await.iter().all(|key| key["id"] != id));
    assert_eq!(admin.call("DELETE", &format!("/admin/keys/{id}"), ()).await.status, 404);
    operator.get("/system").await;
}

/// The gauges cover a whole store, so this needs one of its own.
#[tokio::test]
async fn gauges_show_a_change_that_waits_for_the_stitcher() {
    let world = World::start(Backend::Embedded).await.unwrap().restarted(|config| config.runs_own_jobs = false);
    let metrics = async || selvage_metrics::Metrics::default().render(&world.service).await.unwrap();
    let has = |text: &str, lines: &[&str]| {
        lines.iter().for_each(|line| assert!(text.lines().any(|it| it == *line), "{line}"))
    };
    world.post("/ingest/normalized-graph", world.scan_of(&estate())).await;
    world.service.run_one_job(&world.tenant, &[Queue::Sync]).await.unwrap();
    world.clock.advance(2 * MINUTE);

    let due = r#"selvage_queue_depth{queue="stitch",state="due"} 1"#;
    has(
        &metrics().await,
        &[due, "selvage_stitch_lag_seconds 120", "selvage_sync_age_seconds 120", "selvage_entities 0"],
    );

    world.pass(MINUTE).await;
    has(&metrics().await, &["selvage_stitch_lag_seconds 0", "selvage_sync_age_seconds 180", "selvage_entities 40"]);
}

#[tokio::test]
async fn findings_are_summed_over_tenants() {
    let world = World::start(Backend::Embedded).await.unwrap();
    for tenant in [&world, &world.neighbour().await] {
        for scan in lab2::scans() {
            tenant.send_scan(scan).await;
        }
    }
    let findings = world.items("/findings").await;
    let severity = &findings[0]["severity"];
    let each = findings.iter().filter(|finding| finding["severity"] == *severity).count();

    let text = selvage_metrics::Metrics::default().render(&world.service).await.unwrap();

    assert!(text.contains(&format!("selvage_findings_open{{severity={severity}}} {}\n", 2 * each)), "{text}");
}
