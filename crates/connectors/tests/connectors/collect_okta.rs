use std::collections::BTreeMap;
use std::time::SystemTime;

use aws_lc_rs::encoding::AsDer as _;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use axum::response::Response;
use base64::Engine as _;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use selvage_connectors::Import;
use selvage_connectors::collect::{CollectError, OktaSource, okta};
use serde_json::{Value, json};

use crate::estate::{Estate, SECRET, now};
use crate::stand_in::{Call, StandIn, quick_retry, reply};

const GROUP: &str = "00g00000000000000001";
const APP: &str = "0oa00000000000000001";

fn user(number: u8) -> Value {
    json!({"id": format!("00u{number:017}"), "status": "ACTIVE", "profile": {"login": format!("u{number}@acme.example")}})
}

/// Three users on two pages and one who is deprovisioned. The first is a help desk for the one group.
fn answer(call: &Call) -> Response {
    let link = |relation| ("link", format!("<{}{}?after=2>; rel=\"{relation}\"", call.origin, call.path));
    let settings = json!({"app": {"secretKey": SECRET}});
    let body = match call.path.trim_start_matches("/api/v1/") {
        "users" if call.query.contains_key("filter") => json!([user(4)]),
        "users" if call.query.contains_key("after") => return reply(200, &[link("self")], json!([user(3)])),
        "users" => return reply(200, &[link("self"), link("next")], json!([user(1), user(2)])),
        "groups" => json!([{"id": GROUP, "type": "OKTA_GROUP", "profile": {"name": "hr"}}]),
        "apps" => {
            json!([{"id": APP, "name": "a", "label": "A", "settings": settings, "credentials": {"password": SECRET}}])
        }
        "iam/assignees/users" if call.query.contains_key("after") => json!({"value": [user(1)]}),
        "iam/assignees/users" => {
            json!({"value": [], "_links": {"next": {"href": format!("{}{}?after=0", call.origin, call.path)}}})
        }
        "users/00u00000000000000001/roles" => {
            json!([{"id": "A", "label": "Desk", "type": "HELP_DESK_ADMIN", "assignmentType": "USER"}])
        }
        "users/00u00000000000000001/roles/A/targets/groups" => json!([{ "id": GROUP }]),
        path if path == format!("groups/{GROUP}/users") => json!([user(2)]),
        path if path == format!("apps/{APP}/groups") => json!([{"id": GROUP, "priority": 0}]),
        _ => json!([]),
    };
    reply(200, &[], body)
}

async fn collect(mut source: OktaSource) -> Result<Import, CollectError> {
    (source.name, source.retry) = (Some("acme".into()), quick_retry());
    assert!(!format!("{source:?}").contains(SECRET));
    okta(&source, now()).await
}

async fn with_token(
    answer: impl Fn(&Call) -> Response + Send + Sync + 'static,
) -> (Result<Import, CollectError>, Vec<Call>) {
    let server = StandIn::start(answer).await;
    (collect(OktaSource::with_token(server.url.clone(), SECRET.to_owned().into())).await, server.calls())
}

#[tokio::test]
async fn every_page_is_read_and_no_secret_is_kept() {
    let (import, calls) = with_token(answer).await;
    let import = import.unwrap();
    let scans = json!(Vec::from_iter(import.scans.iter().map(|it| &it.scan))).to_string();
    assert!(
        !scans.contains(SECRET)
            && scans.contains(&format!("groups:{GROUP}:contained_resources"))
            && !scans.contains("incremental")
    );
    assert_eq!(Estate::from_imports([import]).scan("acme-users").receipt.taken["users"], 4);
    assert!(calls.iter().all(|call| call.method == "GET" && call.authorization == format!("SSWS {SECRET}")));
}

#[tokio::test]
async fn a_rate_limit_is_waited_out() {
    let seconds = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let reset = seconds() + 2;
    let limited = move |call: &Call| match call.path.ends_with("/apps") && seconds() < reset {
        true => {
            reply(429, &[("x-rate-limit-remaining", "0".into()), ("x-rate-limit-reset", reset.to_string())], json!({}))
        }
        false => answer(call),
    };
    assert_eq!(Estate::from_imports([with_token(limited).await.0.unwrap()]).mode("acme-apps"), "full");
}

#[tokio::test]
async fn a_forbidden_call_makes_only_what_rests_on_it_incremental_and_a_bad_token_stops_at_once() {
    let forbidding = |call: &Call| match call.path.ends_with("v1/apps") {
        true => reply(403, &[], json!({"errorCode": "E0000006"})),
        false => answer(call),
    };
    let estate = Estate::from_imports([with_token(forbidding).await.0.unwrap()]);
    let modes = ["acme-users", "group-users", "acme-apps", "app-groups"].map(|name| estate.mode(name));
    assert_eq!(modes, ["full", "full", "incremental", "incremental"]);
    let (refused, calls) = with_token(|_| reply(401, &[], json!({"errorCode": "E0000011"}))).await;
    assert!(matches!(refused, Err(CollectError::SignIn(_))) && calls.len() == 1);
}

#[tokio::test]
async fn a_service_application_signs_in_with_an_assertion_of_its_key() {
    let pair = KeyPair::generate(KeySize::Rsa2048).unwrap();
    let pem = format!(
        "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n",
        BASE64_STANDARD.encode(pair.as_der().unwrap().as_ref())
    );
    let token =
        |call: &Call| if call.method == "POST" { reply(200, &[], json!({"access_token": "t"})) } else { answer(call) };
    let server = StandIn::start(token).await;
    let source =
        |key: &str| OktaSource::with_key(server.url.clone(), "client".into(), &key.to_owned().into(), Some("k".into()));
    assert!(source("{\"kty\": \"RSA\"}").unwrap_err().to_string().contains("PEM"));
    collect(source(&pem).unwrap()).await.unwrap();

    let calls = server.calls();
    let form: BTreeMap<_, _> = url::form_urlencoded::parse(calls[0].body.as_bytes()).into_owned().collect();
    let (signed, signature) = form["client_assertion"].rsplit_once('.').unwrap();
    let decoded = |part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
    UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, pair.public_key())
        .verify(signed.as_bytes(), &decoded(signature))
        .unwrap();
    let claims: Value = serde_json::from_slice(&decoded(signed.split_once('.').unwrap().1)).unwrap();
    assert_eq!((&claims["sub"], &claims["aud"]), (&json!("client"), &json!(format!("{}/oauth2/v1/token", server.url))));
    assert!(form["scope"].split(' ').all(|scope| scope.ends_with(".read")));
    assert!(calls[1..].iter().all(|call| call.authorization == "Bearer t"));
}
