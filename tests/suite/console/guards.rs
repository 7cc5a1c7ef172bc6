//! Forged forms, the content security policy, roles and tenants.

use reqwest::{Method, StatusCode};
use selvage_pipeline::Role;

use super::site::{Answer, Site, Visit};
use crate::harness::lab2;

const ID: &str = "00000000000000000000000000000000";
const READ_PAGES: [&str; 22] = [
    "/agents",
    "/assertions",
    "/blast",
    "/can",
    "/connectors",
    "/people",
    "/risks",
    "/stitching",
    "/what-if",
    "/settings/findings",
    "/",
    "/findings",
    "/paths",
    "/entities",
    "/who-can",
    "/changes",
    "/syncs",
    "/syncs/s2",
    "/review",
    "/alerts",
    "/settings/rules",
    "/settings/safety",
];
const ADMIN_PAGES: [&str; 4] = ["/upload", "/syncs/s2/approve", "/syncs/s2/rollback", "/settings/webhooks"];
const ADMIN_FORMS: [&str; 24] = [
    "/connectors/retire",
    "/risks/ID/accept",
    "/stitching",
    "/alerts/ID/acknowledge",
    "/entities/ID/confirm-removal",
    "/findings/ID/accept",
    "/findings/ID/reopen",
    "/links/ID/disable",
    "/review/decide",
    "/settings/findings",
    "/settings/rules/switch",
    "/settings/rules/unblock",
    "/settings/rules/unlink",
    "/settings/safety",
    "/settings/webhooks",
    "/settings/webhooks/ID/delete",
    "/settings/webhooks/ID/test",
    "/syncs/s2/approve",
    "/syncs/s2/reject",
    "/syncs/s2/rescan",
    "/syncs/s2/rollback",
    "/upload",
    "/upload/ID",
    "/upload/ID/discard",
];

async fn assert_all_forms_refused(visit: &Visit, why: &str) {
    for path in ADMIN_FORMS {
        let answer = visit.post(&path.replace("ID", ID), &[]).await;
        assert_eq!(answer.status, StatusCode::FORBIDDEN, "{path}");
        answer.assert_says(why);
    }
}

async fn is_still_held(site: &Site) -> bool {
    site.world.get("/syncs/s2").await["review"]["state"] == "waiting"
}

#[tokio::test]
async fn a_form_needs_its_own_sessions_token() {
    let site = Site::with_held_scan().await;
    let (visit, other) = (site.visit(Role::Admin).await, site.visit(Role::Admin).await);
    for csrf in [String::new(), other.csrf] {
        let forged = Visit { csrf, ..visit.clone() };
        assert_all_forms_refused(&forged, "earlier session").await;
        assert_eq!(forged.upload(&[("a.json", b"{}")]).await.status, StatusCode::FORBIDDEN);
        assert_eq!(forged.post("/sign-out", &[]).await.status, StatusCode::FORBIDDEN);
    }
    assert!(is_still_held(&site).await);

    visit.post("/syncs/s2/approve", &[]).await;
    assert!(!is_still_held(&site).await);
}

#[tokio::test]
async fn a_form_from_another_site_is_refused_even_with_the_token() {
    let site = Site::with_held_scan().await;
    let (visit, key) = (site.visit(Role::Admin).await, site.key(Role::Admin).await.key);
    let marks = [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "http://elsewhere.invalid"),
        ("origin", "null"),
    ];
    for (header, value) in marks {
        for form in [visit.form("/syncs/s2/approve", &[]), site.stranger().form("/sign-in", &[("key", &key)])] {
            Answer::to(form.header(header, value)).await.assert_says("from another site");
        }
    }
    assert!(is_still_held(&site).await);
}

#[tokio::test]
async fn every_page_forbids_scripts_and_frames_and_needs_nothing_inline() {
    let site = Site::with_held_scan().await;
    let visit = site.visit(Role::Operator).await;
    for path in READ_PAGES.iter().chain(&ADMIN_PAGES).chain(&["/system", "/sign-in", "/syncs/none", "/nowhere"]) {
        let page = Answer::to(visit.request(Method::GET, path).header("accept", "text/html")).await;
        let policy = page.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'"), "{path}");
        assert!(!policy.contains("script-src") && !policy.contains("unsafe"), "{path}");
        assert_eq!(page.header("cache-control"), "no-store");
        page.assert_says("<!DOCTYPE html>");
        assert!(["<script", "<style", " style=", "href=\"http"].iter().all(|it| !page.html.contains(it)), "{path}");
    }
}

#[tokio::test]
async fn a_stranger_is_sent_to_sign_in_and_changes_nothing() {
    let site = Site::with_held_scan().await;
    for path in READ_PAGES.iter().chain(&ADMIN_PAGES).chain(&["/system"]) {
        assert!(site.stranger().get(path).await.leads_to().starts_with("/sign-in"), "{path}");
    }
    for path in ADMIN_FORMS {
        assert_eq!(site.stranger().post(&path.replace("ID", ID), &[]).await.leads_to(), "/sign-in");
    }
    assert!(is_still_held(&site).await);
}

#[tokio::test]
async fn a_reader_sees_every_answer_and_is_offered_and_allowed_no_action() {
    let site = Site::with_held_scan().await;
    let reader = site.visit(Role::Read).await;
    for path in READ_PAGES {
        let page = reader.page(path).await;
        let mut targets = page.values_after("href=\"").chain(page.values_after("action=\""));
        let is_action = |target: &String| {
            let ends = ["/acknowledge", "/switch", "/retire"];
            ADMIN_PAGES.contains(&target.as_str()) || ends.iter().any(|end| target.ends_with(end))
        };
        assert_eq!(targets.find(is_action), None, "{path}");
    }
    for path in ADMIN_PAGES {
        assert_eq!(reader.get(path).await.status, StatusCode::FORBIDDEN, "{path}");
    }
    assert_all_forms_refused(&reader, "needs the admin role").await;
    assert!(is_still_held(&site).await);
}

#[tokio::test]
async fn only_an_operator_sees_other_tenants() {
    let site = Site::with_lab2().await;
    let neighbour = Site::of(site.world.neighbour().await).await;
    let admin = neighbour.visit(Role::Admin).await;
    assert_eq!(admin.get("/system").await.status, StatusCode::FORBIDDEN);
    assert_eq!(
        admin.get(&format!("/entities/{}", site.world.id(lab2::ROLE).await)).await.status,
        StatusCode::NOT_FOUND
    );

    neighbour.visit(Role::Operator).await.page("/system").await.assert_says("<bdi>default</bdi>");
}

#[tokio::test]
async fn a_settings_form_that_someone_else_has_since_saved_is_not_saved_over() {
    let site = Site::empty().await;
    let admin = site.visit(Role::Admin).await;
    for (page, field) in [("/settings/safety", "minimum_count"), ("/settings/findings", "dormancy_days")] {
        let version = admin.page(page).await.values_after("name=\"version\" value=\"").next().unwrap();
        admin.post(page, &[("version", &version), (field, "17")]).await.leads_to();
        admin.post(page, &[("version", &version), (field, "18")]).await.assert_says("nothing was saved");
        admin.page(page).await.assert_says("value=\"17\"");
    }
}
