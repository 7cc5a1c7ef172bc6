//! Signing in, and everything that ends a session.

use reqwest::StatusCode;
use reqwest::header::SET_COOKIE;
use selvage_domain::TenantId;
use selvage_pipeline::{KeyRequest, Role, TABLES};
use selvage_storage::{Page, Select, TableKind};

use super::site::{Answer, Site, Visit};
use crate::harness::{HOUR, World};

on_both_stores!(a_session_works_on_every_process_until_it_is_signed_out, a_sign_in_link_works_once_even_in_a_race);

async fn a_session_works_on_every_process_until_it_is_signed_out(world: World) {
    let (second, first) = (Site::of(world.restarted(|_| {})).await, Site::of(world).await);
    let here = first.visit(Role::Read).await;
    let there = Visit { origin: second.origin, ..here.clone() };
    assert!(there.is_signed_in().await);

    assert_eq!(there.post("/sign-out", &[]).await.leads_to(), "/sign-in");
    assert!(!here.is_signed_in().await, "a copy of the cookie must be worthless");
}

async fn a_sign_in_link_works_once_even_in_a_race(world: World) {
    let site = Site::of(world).await;
    let token = site.world.service.create_sign_in_link(&site.world.tenant).await.unwrap();
    let stranger = site.stranger();
    stranger.page(&selvage_console::sign_in_link("", &token)).await;
    let as_cookie = Visit { cookie: format!("selvage_session={token}"), ..site.stranger() };
    assert!(!as_cookie.is_signed_in().await);

    let fields = [("token", token.as_str())];
    let answers = futures::future::join_all((0..8).map(|_| stranger.post("/sign-in/link", &fields))).await;
    let winners: Vec<_> = answers.iter().filter(|answer| answer.headers.contains_key(SET_COOKIE)).collect();
    assert_eq!(winners.len(), 1);
    site.enter(winners[0]).await.page("/upload").await;
}

#[tokio::test]
async fn a_sign_in_link_lasts_an_hour() {
    let site = Site::empty().await;
    let token = site.world.service.create_sign_in_link(&site.world.tenant).await.unwrap();
    site.world.clock.advance(HOUR);
    assert_eq!(site.stranger().post("/sign-in/link", &[("token", &token)]).await.status, StatusCode::FORBIDDEN);
}

#[tokio::test]
async fn a_session_ends_with_its_key_or_after_twelve_hours() {
    let site = Site::empty().await;
    let (service, clock) = (&site.world.service, &site.world.clock);
    let mut request = KeyRequest::new(Role::Read);
    request.expires_at = Some(clock.now().plus(HOUR));
    let (expiring, revoked) = (service.create_key(&site.owner(), request).await.unwrap(), site.key(Role::Read).await);
    let visits =
        [site.visit_with(&revoked.key).await, site.visit_with(&expiring.key).await, site.visit(Role::Read).await];
    let signed_in = async || futures::future::join_all(visits.iter().map(Visit::is_signed_in)).await;

    service.revoke_key(&site.owner(), &revoked.details.id).await.unwrap();
    assert_eq!(signed_in().await, [false, true, true]);
    clock.advance(HOUR);
    assert_eq!(signed_in().await, [false, false, true]);
    clock.advance(11 * HOUR);
    assert_eq!(signed_in().await, [false, false, false]);
}

#[tokio::test]
async fn the_store_holds_neither_key_nor_token_and_forgets_old_sessions() {
    let site = Site::empty().await;
    site.visit(Role::Read).await;
    site.world.clock.advance(13 * HOUR);
    let key = site.key(Role::Admin).await.key;
    let cookie = site.visit_with(&key).await.cookie;
    let (secret, token) = (key.trim_start_matches("slv_"), cookie.split_once('=').unwrap().1);
    assert!(!cookie.contains(secret));

    let mut sessions = 0;
    for table in TABLES.iter().filter(|table| table.kind == TableKind::Records) {
        let records =
            site.world.store.records(&TenantId::deployment(), table, &Select::All, &Page::first(100)).await.unwrap();
        assert!(records.iter().all(|record| !record.body.contains(secret) && !record.body.contains(token)));
        sessions += if table.name == "console_sessions" { records.len() } else { 0 };
    }
    assert_eq!(sessions, 1);
}

#[tokio::test]
async fn the_cookie_is_hidden_from_scripts_and_kept_to_https_where_there_is_https() {
    let site = Site::empty().await;
    let key = site.key(Role::Read).await.key;
    for scheme in ["http", "https"] {
        let form = site.stranger().form("/sign-in", &[("key", &key)]);
        let answer = Answer::to(form.header("origin", site.origin.replace("http", scheme))).await;
        let cookie = answer.header(SET_COOKIE);
        assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax"), "{cookie}");
        assert_eq!(cookie.contains("Secure"), scheme == "https");
    }
}

#[tokio::test]
async fn a_wrong_key_or_an_ingest_key_opens_no_session() {
    let site = Site::empty().await;
    for (key, why) in [("slv_wrong".to_owned(), "unknown"), (site.key(Role::Ingest).await.key, "only send scans")] {
        let answer = site.stranger().post("/sign-in", &[("key", &key)]).await;
        answer.assert_says(why);
        assert!(!answer.headers.contains_key(SET_COOKIE) && !answer.html.contains(&key));
    }
}

#[tokio::test]
async fn signing_in_leads_back_to_the_page_that_was_wanted_and_never_off_the_site() {
    let site = Site::empty().await;
    let (stranger, key) = (site.stranger(), site.key(Role::Read).await.key);
    let form = stranger.page(stranger.get("/paths?assurance=inferred").await.leads_to()).await;
    let wanted = form.values_after("name=\"next\" value=\"").next().unwrap();
    assert_eq!(
        stranger.post("/sign-in", &[("key", &key), ("next", &wanted)]).await.leads_to(),
        "/paths?assurance=inferred"
    );

    for next in ["https://elsewhere.invalid", "//elsewhere.invalid", "/\\elsewhere.invalid", "/\t/elsewhere.invalid"] {
        assert_eq!(stranger.post("/sign-in", &[("key", &key), ("next", next)]).await.leads_to(), "/");
    }
}

#[tokio::test]
async fn a_session_is_no_credential_for_the_api() {
    let visit = Site::empty().await.visit(Role::Admin).await;
    assert_eq!(visit.get("/api/v1/syncs").await.status, StatusCode::UNAUTHORIZED);
}
