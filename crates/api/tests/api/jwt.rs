//! JWTs, against an issuer that serves its keys on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use selvage_api::JwtIssuers;
use selvage_pipeline::Clock;
use serde_json::{Value, json};

use crate::harness::{Api, INGEST, Reply, scan};

const ISSUER: &str = "https://issuer.example";
const MINUTE: Duration = Duration::from_secs(60);

#[tokio::test]
async fn a_jwt_acts_as_the_tenant_role_and_connector_that_it_maps_to() {
    let (issuer, key) = Issuer::start().await;
    let connector = issuer.api.with_credential(Some(&key.sign(json!({"sub": "connector"}))));

    let submitter = connector.ingest(&scan("s", &["a"])).await["submitter"].clone();

    assert_eq!(
        [&submitter["auth_method"], &submitter["principal_id"]],
        ["jwt", "jwt:https://issuer.example#connector"]
    );
    assert_eq!(issuer.read(&key.sign(json!({}))).await.expect(200)["items"][0]["sync_id"], "s");
    connector.get("/syncs").await.problem(403);
    let mut foreign = scan("t", &["a"]);
    foreign["connectorId"] = "other".into();
    connector.call("POST", INGEST, foreign.to_string()).await.problem(403);
    for roles in [json!(["Other"]), Value::Null] {
        assert!(issuer.read(&key.sign(json!({"roles": roles}))).await.problem(403).detail.contains("no mapping"));
    }
}

#[tokio::test]
async fn a_jwt_that_fails_any_check_is_a_401() {
    let (issuer, key) = Issuer::start().await;
    let now = get_current_timestamp();
    let encode = |part: Value| BASE64_URL_SAFE_NO_PAD.encode(part.to_string());
    let unsigned = format!("{}.{}.", encode(json!({"alg": "none", "kid": key.id})), encode(claims(json!({}))));
    let cases = [
        (Key::new(key.id, Algorithm::ES256).sign(json!({})), "signature"),
        (Key::new(key.id, Algorithm::HS256).sign(json!({})), "algorithm"),
        (unsigned, "unsigned"),
        (key.sign(json!({"aud": "another-service"})), "audience"),
        (key.sign(json!({"iss": "https://issuer.example.net"})), "issuer"),
        (key.sign(json!({"exp": now - 60})), "expiry"),
        (key.sign(json!({"nbf": now + 600})), "not valid yet"),
        (key.sign(json!({"exp": null})), "`exp`"),
        (key.sign(json!({"aud": null})), "`aud`"),
        (key.sign(json!({"sub": null})), "`sub`"),
    ];
    for (token, reason) in cases {
        let detail = issuer.read(&token).await.problem(401).detail;
        assert!(detail.contains(reason), "{reason}: {detail}");
    }
    issuer.read(&key.sign(json!({}))).await.expect(200);
}

#[tokio::test]
async fn a_new_key_is_fetched_but_unknown_keys_cannot_flood_the_issuer() {
    let (issuer, old) = Issuer::start().await;
    let new = Key::new("new", Algorithm::RS256);
    for _ in 0..5 {
        issuer.read(&new.sign(json!({}))).await.problem(401);
    }
    assert_eq!(issuer.served.lock().unwrap().fetches, 1);

    issuer.publish(Some(&[&old, &new]));
    issuer.clock.advance(MINUTE);

    issuer.read(&new.sign(json!({}))).await.expect(200);
    issuer.read(&old.sign(json!({}))).await.expect(200);
    assert_eq!(issuer.served.lock().unwrap().fetches, 2);
}

#[tokio::test]
async fn a_withdrawn_key_stops_working() {
    let (issuer, key) = Issuer::start().await;
    issuer.read(&key.sign(json!({}))).await.expect(200);

    issuer.publish(Some(&[]));
    issuer.clock.advance(10 * MINUTE);

    issuer.read(&key.sign(json!({}))).await.problem(401);
}

#[tokio::test]
async fn known_keys_outlast_an_outage_of_the_issuer_for_a_day() {
    let (issuer, key) = Issuer::start().await;
    issuer.read(&key.sign(json!({}))).await.expect(200);
    issuer.publish(None);

    issuer.clock.advance(23 * 60 * MINUTE);
    issuer.read(&key.sign(json!({}))).await.expect(200);

    issuer.clock.advance(60 * MINUTE);
    let reply = issuer.read(&key.sign(json!({}))).await;
    assert!(reply.headers.contains_key("retry-after"));
    reply.problem(503);
}

#[test]
fn an_unsafe_issuers_file_is_refused_with_the_place_of_its_fault() {
    let cases = [
        ("/jwks_uri", json!("http://issuer.example/keys"), "issuers[0].jwks_uri"),
        ("/algorithms", json!(["RS256", "HS256"]), "issuers[0].algorithms"),
        ("/algorithms", json!(["none"]), "issuers[0].algorithms[0]"),
        ("/mappings/1/claims", json!({}), "issuers[0].mappings[1]: give `subject` or `claims`"),
        ("/mappings/0/role", json!("admin"), "issuers[0].mappings[0]: only the `ingest` role"),
    ];
    for (pointer, value, expected) in cases {
        let mut file = issuers_file("https://issuer.example/keys");
        *file["issuers"][0].pointer_mut(pointer).unwrap() = value;
        let error = JwtIssuers::read(file.to_string().as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

fn issuers_file(jwks_uri: &str) -> Value {
    let mappings = json!([
        {"subject": "connector", "tenant": "acme", "role": "ingest", "connector_id": "c"},
        {"claims": {"roles": "Reader"}, "tenant": "acme", "role": "read"},
    ]);
    json!({"issuers": [{
        "issuer": ISSUER, "audience": "selvage", "jwks_uri": jwks_uri, "algorithms": ["ES256", "RS256"], "mappings": mappings,
    }]})
}

/// A reader's claims, with these changed. Null leaves one out.
fn claims(changes: Value) -> Value {
    let expiry = get_current_timestamp() + 600;
    let mut claims = json!({"iss": ISSUER, "aud": "selvage", "sub": "dashboard", "roles": ["Reader"], "exp": expiry});
    let fields = claims.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    claims
}

struct Issuer {
    api: Api,
    clock: Clock,
    served: Arc<Mutex<Served>>,
}

#[derive(Default)]
struct Served {
    /// `None` while the issuer is down.
    keys: Option<Value>,
    fetches: usize,
}

impl Issuer {
    async fn start() -> (Self, Key) {
        let served = Arc::<Mutex<Served>>::default();
        let state = served.clone();
        let keys = get(async move || {
            let mut served = state.lock().unwrap();
            served.fetches += 1;
            served.keys.clone().map(Json).ok_or(StatusCode::BAD_GATEWAY)
        });
        let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let file = issuers_file(&format!("http://{}/keys", socket.local_addr().unwrap())).to_string();
        tokio::spawn(axum::serve(socket, Router::new().route("/keys", keys)).into_future());

        let clock = Clock::manual("2026-05-01T00:00:00Z".parse().unwrap());
        let api = Api::configured(|config, options| {
            config.clock = clock.clone();
            options.jwt_issuers = JwtIssuers::read(file.as_bytes()).unwrap();
        });
        let (issuer, key) = (Self { api: api.await, clock, served }, Key::new("first", Algorithm::ES256));
        issuer.publish(Some(&[&key]));
        (issuer, key)
    }

    fn publish(&self, keys: Option<&[&Key]>) {
        let set = |keys: &[&Key]| {
            let unusable = json!({"kty": "future", "kid": "unusable"});
            json!({"keys": keys.iter().map(|key| key.public()).chain([unusable]).collect::<Vec<_>>()})
        };
        self.served.lock().unwrap().keys = keys.map(set);
    }

    async fn read(&self, token: &str) -> Reply {
        self.api.with_credential(Some(token)).get("/syncs").await
    }
}

struct Key {
    id: &'static str,
    algorithm: Algorithm,
    private: EncodingKey,
}

impl Key {
    fn new(id: &'static str, algorithm: Algorithm) -> Self {
        let pem = |kind| rcgen::KeyPair::generate_for(kind).unwrap().serialize_pem();
        let private = match algorithm {
            Algorithm::ES256 => EncodingKey::from_ec_pem(pem(&rcgen::PKCS_ECDSA_P256_SHA256).as_bytes()),
            Algorithm::RS256 => EncodingKey::from_rsa_pem(pem(&rcgen::PKCS_RSA_SHA256).as_bytes()),
            _ => EncodingKey::from_secret(&[7; 64]),
        };
        Self { id, algorithm, private: private.unwrap() }
    }

    fn sign(&self, changes: Value) -> String {
        let mut header = Header::new(self.algorithm);
        header.kid = Some(self.id.to_owned());
        jsonwebtoken::encode(&header, &claims(changes), &self.private).unwrap()
    }

    fn public(&self) -> Value {
        let mut jwk = json!(Jwk::from_encoding_key(&self.private, self.algorithm).unwrap());
        jwk["kid"] = self.id.into();
        jwk
    }
}
