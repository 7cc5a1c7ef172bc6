//! Findings, and trying their fixes.

use selvage_pipeline::Role;
use serde_json::json;

use super::site::{Site, Visit};
use crate::harness::Graph;

/// One workload that reaches `payroll`, which the console's settings then make restricted. Gives the finding's page.
async fn payroll_finding() -> (Site, Visit, String) {
    let site = Site::empty().await;
    site.world.send(&Graph::of("c").node("identity", "role").workload("job", "role").grant("role", "payroll")).await;
    let visit = site.visit(Role::Admin).await;
    visit.post("/settings/findings", &[("restricted_patterns", "other\r\n\r\npay*\r\n")]).await;
    site.world.post("/admin/stitch-runs", json!({})).await;
    let finding = visit.page("/").await.values_after("href=\"").find(|link| link.starts_with("/findings/")).unwrap();
    (site, visit, finding)
}

#[tokio::test]
async fn a_findings_fix_is_tried_on_paper_and_its_evidence_downloads() {
    let (site, visit, finding) = payroll_finding().await;
    let page = visit.page(&finding).await;
    for link in page.values_after("href=\"").filter(|link| link.starts_with("/what-if?")) {
        visit.page(&link).await.assert_says("Findings that would close");
    }
    visit.page("/what-if?entity=role").await.assert_says("Paths that would close");
    assert_eq!(site.world.paths().await.len(), 1);

    let pack = visit.page(&format!("{finding}/evidence-pack")).await;
    assert!(pack.header("content-disposition").starts_with("attachment"));
    pack.assert_says("payroll");
}

#[tokio::test]
async fn a_risk_is_accepted_and_opened_again() {
    let (site, visit, finding) = payroll_finding().await;
    visit.post(&format!("{finding}/accept"), &[("days", "7"), ("reason", "Until the migration")]).await;
    visit.page(&finding).await.assert_says("Accepted until <time datetime=\"2026-05-08");

    visit.post(&format!("{finding}/reopen"), &[]).await;
    assert_eq!(site.world.get(&finding).await["status"], "open");
}
