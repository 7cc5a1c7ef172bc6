//! Scans that their connector signs, sent over a socket.

use selvage_api::{ApiOptions, router};
use selvage_attestation::{SCAN_SIGNATURE_HEADER, ScanSignature};
use selvage_connector_kit::{Client, ScanBuilder};
use selvage_domain::Digest;
use selvage_pipeline::{Caller, KeyRequest, Role};
use serde_json::json;

use super::{Export, estate, key, signing, trusting};
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    the_kit_signs_and_the_signer_is_on_the_sync_and_in_the_record,
    a_connector_with_a_key_must_sign_the_exact_body_with_it,
    revoking_the_last_key_does_not_let_unsigned_scans_in,
);

const CONNECTOR_KEY: u8 = 7;

struct Sender {
    url: String,
    api_key: String,
}

impl Sender {
    /// Registers connector `a`'s key.
    async fn start(world: &World) -> Self {
        let public_key = key(CONNECTOR_KEY).public().to_pem();
        world.post("/admin/connector-keys", json!({"connector_id": "a", "public_key": public_key})).await;
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router(world.service.clone(), ApiOptions::default())).into_future());
        let admin = Caller::local(world.tenant.clone(), "test");
        Self { url, api_key: world.service.create_key(&admin, KeyRequest::new(Role::Ingest)).await.unwrap().key }
    }

    /// The status, and the body.
    async fn send(&self, body: &str, signature: Option<String>) -> String {
        let mut request = reqwest::Client::new().post(format!("{}/api/v1/ingest/normalized-graph", self.url));
        if let Some(signature) = signature {
            request = request.header(SCAN_SIGNATURE_HEADER, signature);
        }
        let reply = request.bearer_auth(&self.api_key).body(body.to_owned()).send().await.unwrap();
        format!("{} {}", reply.status().as_u16(), reply.text().await.unwrap())
    }
}

fn signed(seed: u8, body: &str) -> Option<String> {
    Some(ScanSignature::new(&key(seed), Digest::of(body)).to_string())
}

#[track_caller]
fn assert_reply(reply: String, status: &str, text: &str) {
    assert!(reply.starts_with(status) && reply.contains(text), "{reply}");
}

async fn the_kit_signs_and_the_signer_is_on_the_sync_and_in_the_record(world: World) {
    let world = signing(&world, &[1]);
    let sender = Sender::start(&world).await;
    let scan = ScanBuilder::default().build("s1".parse().unwrap(), "a".parse().unwrap(), world.clock.now());
    let client = Client::new(&sender.url, sender.api_key).unwrap().with_signing_key(key(CONNECTOR_KEY));
    client.submit(&scan).await.unwrap();
    world.pass(HOUR).await;

    assert_eq!(world.get("/syncs/s1").await["signer"]["key_id"], json!(key(CONNECTOR_KEY).public().id()));
    assert_eq!(Export::whole(&world).await.verified(&trusting(&[1])).await.signed_scans, 1);
}

async fn a_connector_with_a_key_must_sign_the_exact_body_with_it(world: World) {
    let sender = Sender::start(&world).await;
    let body = world.scan_of(&estate()).to_string();
    assert_reply(sender.send(&body, None).await, "403", "a must sign its scans");
    assert_reply(sender.send(&body, signed(8, &body)).await, "403", "is not registered for a");
    assert_reply(sender.send(&format!("{body} "), signed(CONNECTOR_KEY, &body)).await, "403", "not for this body");
    assert_reply(sender.send(&body, Some("nonsense".to_owned())).await, "400", "selvage-signature: expected");
    assert!(world.items("/syncs").await.is_empty());

    assert_reply(sender.send(&body, signed(CONNECTOR_KEY, &body)).await, "202", "s1");
    assert_reply(sender.send(&body, None).await, "403", "must sign");
    let other = world.scan_of(&Graph::of("b")).to_string();
    assert_reply(sender.send(&other, signed(CONNECTOR_KEY, &other)).await, "403", "is not registered for b");
    assert_reply(sender.send(&other, None).await, "202", r#""signer":null"#);
}

async fn revoking_the_last_key_does_not_let_unsigned_scans_in(world: World) {
    let (sender, public_key) = (Sender::start(&world).await, key(CONNECTOR_KEY).public());
    let revocation =
        |allow_unsigned| json!({"connector_id": "a", "key_id": public_key.id(), "allow_unsigned": allow_unsigned});
    let body = world.scan_of(&estate()).to_string();
    world.post("/admin/connector-keys/revoke", revocation(false)).await;
    assert_reply(sender.send(&body, signed(CONNECTOR_KEY, &body)).await, "403", "was revoked");
    assert_reply(sender.send(&body, None).await, "403", "must sign");
    let again = json!({"connector_id": "a", "public_key": public_key}).to_string();
    assert_eq!(world.call("POST", "/admin/connector-keys", again).await.status, 409);

    world.post("/admin/connector-keys/revoke", revocation(true)).await;
    assert_reply(sender.send(&body, None).await, "202", "s1");
    assert_eq!(world.items("/connector-keys").await[0]["signature_required"], false);
}
