//! Every route against every role and against another tenant. The routes come from the router's own table.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use axum::body::Body;
use selvage_api::{health_router, local_router};
use selvage_pipeline::{Caller, Config, Queue, Role, Service, WebhookRequest};
use selvage_storage::ClaimRequest;
use selvage_webhooks::{HttpCourier, TargetPolicy, Vault};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Api, INGEST, scan};

const OPEN: [&str; 3] = ["/health", "/ready", "/api/v1/openapi.json"];

/// The policy, stated apart from the table that it checks.
fn role_needed(method: &str, path: &str) -> Role {
    match (method, path) {
        ("POST", INGEST | "/api/v1/receipts") => Role::Ingest,
        ("POST", "/api/v1/what-if" | "/api/v1/check" | "/api/v1/check/surroundings") => Role::Read,
        (_, "/api/v1/system") => Role::Operator,
        _ if path.starts_with("/api/v1/settings/") => Role::Admin,
        ("GET", _) if path.starts_with("/api/v1/") && !path.starts_with("/api/v1/admin/") => Role::Read,
        _ => Role::Admin,
    }
}

#[tokio::test]
async fn every_route_admits_exactly_the_roles_that_it_should() {
    let admin = Api::start().await;
    for (method, path) in guarded_routes() {
        let url = path.replace(['{', '}'], "");
        for credential in [None, Some("slv_0000"), Some("a.b.c")] {
            let reply = admin.with_credential(credential).call(&method, &url, ()).await;
            assert_eq!(reply.status, 401, "{method} {path}");
            assert_eq!(reply.headers["www-authenticate"], "Bearer");
        }
        for role in [Role::Ingest, Role::Read, Role::Admin, Role::Operator] {
            let status = admin.with_key("acme", role).await.call(&method, &url, ()).await.status;
            let needed = role_needed(&method, &path);
            let is_allowed =
                role == needed || role == Role::Operator || (role == Role::Admin && needed != Role::Operator);
            assert_eq!(status != 403, is_allowed, "{method} {path} as {role}");
            assert!(status != 401 && status < 500, "{method} {path} as {role}: {status}");
        }
    }
    for path in OPEN {
        admin.with_credential(None).call("GET", path, ()).await.expect(200);
    }
}

#[tokio::test]
async fn every_route_refuses_an_unknown_query_parameter() {
    let admin = Api::start().await.with_key("acme", Role::Operator).await;
    for (method, path) in guarded_routes() {
        let problem =
            admin.call(&method, &format!("{}?dryrun=true", path.replace(['{', '}'], "")), ()).await.problem(400);
        assert!(problem.detail.contains("dryrun"), "{method} {path}: {}", problem.detail);
    }
}

#[tokio::test]
async fn another_tenant_finds_nothing_on_any_route() {
    let owner = Api::start().await;
    let ids = furnish(&owner).await;
    let stranger = owner.with_key("globex", Role::Admin).await;
    let body = |method: &str, url: &str| match method {
        "PUT" => "{}".to_owned(),
        _ if url.ends_with("/accept") => {
            json!({"until": owner.service.now().plus(Duration::from_secs(3600)), "reason": "known"}).to_string()
        }
        _ => String::new(),
    };

    let mut by_id = Vec::new();
    for (method, path) in guarded_routes() {
        if let Some((before, after)) = path.split_once("/{") {
            let collection = before.rsplit('/').next().unwrap();
            let id = ids[collection].as_str().unwrap_or_else(|| panic!("`furnish` makes no {collection} for {path}"));
            let url = format!("{before}/{id}{}", after.split_once('}').unwrap().1);
            assert_eq!(stranger.call(&method, &url, body(&method, &url)).await.status, 404, "{method} {path}");
            by_id.push((method, url));
        } else {
            let answer = stranger.call(&method, &path, body(&method, &path)).await.body.to_string();
            let leaked = ids.as_object().unwrap().values().find(|id| answer.contains(id.as_str().unwrap()));
            assert_eq!(leaked, None, "{method} {path}");
        }
    }
    // The same requests find something for the owner, so it was the tenant that made them miss.
    by_id.sort_by_key(|(method, _)| (method != "GET", method == "DELETE"));
    for (method, url) in by_id {
        let reply = owner.call(&method, &url, body(&method, &url)).await;
        assert!(matches!(reply.status, 200 | 409), "{method} {url}: {}", reply.body);
    }
}

#[tokio::test]
async fn a_refused_caller_s_body_is_never_read() {
    let admin = Api::start().await;
    let reader = admin.with_key("acme", Role::Read).await;
    for (api, status) in [(admin.with_credential(None), 401), (reader, 403), (admin, 400)] {
        let was_read = Arc::new(AtomicBool::new(false));
        let flag = was_read.clone();
        let body = futures::stream::poll_fn(move |_| {
            flag.store(true, Ordering::SeqCst);
            Poll::Ready(None::<std::io::Result<Vec<u8>>>)
        });
        api.call("POST", INGEST, Body::from_stream(body)).await.problem(status);
        assert_eq!(was_read.load(Ordering::SeqCst), status == 400);
    }
}

#[tokio::test]
async fn a_preview_shows_an_ingest_key_no_names() {
    let admin = Api::start().await;
    admin.ingest(&scan("first", &["payroll-bucket"])).await;
    let preview = async |api: &Api| {
        api.call("POST", &format!("{INGEST}?dry_run=true"), scan("second", &[]).to_string()).await.expect(200)
    };

    let (whole, bare) = (preview(&admin).await, preview(&admin.with_key("acme", Role::Ingest).await).await);

    assert!(whole.to_string().contains("payroll-bucket"));
    assert!(!bare.to_string().contains("payroll-bucket"), "{bare:#}");
    assert_eq!((&bare["access_changes"], &bare["metrics"]["quarantined"]), (&Value::Null, &json!(true)));
    assert_eq!(bare["entity_change_counts"], whole["entity_change_counts"]);
}

#[tokio::test]
async fn a_revoked_key_stops_working() {
    let admin = Api::start().await;
    let key = admin.call("POST", "/api/v1/admin/keys", r#"{"role": "read"}"#).await.expect(201);
    let reader = admin.with_credential(key["key"].as_str());
    reader.get("/status").await.expect(200);

    admin.call("DELETE", &format!("/api/v1/admin/keys/{}", key["id"].as_str().unwrap()), ()).await.expect(200);

    reader.get("/status").await.problem(401);
}

#[tokio::test]
async fn a_credential_over_its_rate_is_told_when_to_return_and_slows_no_other() {
    let busy = Api::configured(|_, options| options.requests_per_minute = NonZeroU32::new(1)).await;
    busy.get("/status").await.expect(200);

    let refused = busy.get("/status").await;

    let wait: u64 = refused.headers["retry-after"].to_str().unwrap().parse().unwrap();
    assert!((1..=60).contains(&wait));
    assert_eq!(refused.problem(429).code, "rate_limited");
    busy.with_key("acme", Role::Read).await.get("/status").await.expect(200);
}

#[tokio::test]
async fn the_local_router_acts_as_its_caller_with_no_credential() {
    let mut api = Api::start().await.with_credential(None);
    api.router = local_router(api.service.clone(), Caller::local("acme".parse().unwrap(), "operator"));
    assert_eq!(api.ingest(&scan("s", &["a"])).await["submitter"]["principal_id"], "local:operator");
}

#[tokio::test]
async fn a_worker_s_port_serves_no_api() {
    let mut api = Api::start().await;
    api.router = health_router(api.service.clone(), Default::default());
    api.call("GET", "/ready", ()).await.expect(200);
    api.get("/entities").await.problem(404);
}

fn guarded_routes() -> Vec<(String, String)> {
    let document = serde_json::to_value(selvage_api::openapi()).unwrap();
    let paths = document["paths"].as_object().unwrap().iter().filter(|(path, _)| !OPEN.contains(&path.as_str()));
    let routes: Vec<_> = paths
        .flat_map(|(path, item)| item.as_object().unwrap().keys().map(|method| (method.to_uppercase(), path.clone())))
        .collect();
    assert!(routes.contains(&("POST".to_owned(), INGEST.to_owned())));
    routes
}

/// Gives the tenant one of everything that a route can name, and returns the ids by collection.
async fn furnish(api: &Api) -> Value {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/lab2")).unwrap() {
        api.call("POST", &format!("{INGEST}?wait=true"), std::fs::read(file.unwrap().path()).unwrap())
            .await
            .expect(200);
    }
    api.ingest(&scan("sound-scan", &["a"])).await;
    api.ingest(&scan("held-scan", &[])).await;
    let first = async |path: &str| api.get(path).await.expect(200)["items"][0]["id"].clone();
    json!({
        "agents": first("/agents").await,
        "alerts": first("/alerts").await,
        "authority-paths": first("/authority-paths").await,
        "connectors": api.get("/connectors/health").await.expect(200)["items"][0]["connectorId"],
        "correlations": first("/correlations").await,
        "entities": first("/entities").await,
        "findings": first("/findings").await,
        "identities": first("/entities?source_id=sn-oauth-servicenow-openai-client").await,
        "manifests": api.get("/manifests").await.expect(200)["items"][0]["run_id"],
        "risks": first("/risks").await,
        "stitch-runs": first("/stitch-runs").await,
        "keys": api.call("POST", "/api/v1/admin/keys", r#"{"role": "read"}"#).await.expect(201)["id"],
        "jobs": dead_job(api).await,
        "syncs": "held-scan",
        "tenants": "acme",
        "webhooks": webhook(api).await,
    })
}

/// Registered by another process. The one under test has no courier, so it sends nothing.
async fn webhook(api: &Api) -> String {
    let (folder, mut config, mut request) = (TempDir::new().unwrap(), Config::default(), WebhookRequest::default());
    let vault = Vault::with_own_key_file(folder.path().join("key"));
    config.courier = Some(Arc::new(HttpCourier::new(vault, TargetPolicy::default())));
    request.url = Some("https://receiver.invalid/".to_owned());
    let admin = Caller::local("acme".parse().unwrap(), "test");
    Service::new(api.store.clone(), config).create_webhook(&admin, request).await.unwrap().details.id.to_string()
}

async fn dead_job(api: &Api) -> String {
    let mut scan = scan("doomed", &["b"]);
    scan["connectorId"] = "other".into();
    api.call("POST", INGEST, scan.to_string()).await.expect(202);
    let request = ClaimRequest {
        queues: vec![Queue::Sync],
        tenant: None,
        now: api.service.now(),
        lease: Duration::from_secs(60),
    };
    let lease = api.store.claim(&request).await.unwrap().unwrap();
    api.store.fail(&lease, "the disk was full", None, &[]).await.unwrap();
    lease.job.id.to_string()
}
