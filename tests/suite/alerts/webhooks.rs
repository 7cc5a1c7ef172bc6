//! Delivery: at least once, signed, to permitted addresses, with no secret left lying about.

use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use selvage_pipeline::TABLES;
use selvage_storage::{Page, Select, TableKind};
use serde_json::{Value, json};

use super::receiver::{Received, Receiver, TOKEN};
use super::{MINUTE, hold_a_scan, watch};
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    a_webhook_that_answers_500_once_gets_the_same_delivery_id_again,
    a_receiver_that_stays_down_is_given_up_on_and_later_forgotten,
    a_receiver_that_asks_for_an_hour_gets_nothing_of_any_alert_until_then,
    a_receiver_that_asks_for_ever_gets_a_day_at_a_time_and_is_given_up_on,
    a_receiver_that_is_gone_gets_nothing_until_a_test_arrives,
    a_redirect_is_not_followed,
    loopback_is_refused_unless_the_deployment_allows_it,
    no_secret_is_stored_or_shown_again,
    a_process_without_the_key_sends_nothing_and_says_why,
    a_removed_webhook_gets_nothing_more,
    a_tenant_hears_only_of_its_own_alerts,
);

const SECOND: Duration = Duration::from_secs(1);

async fn deliveries(world: &World) -> Vec<Value> {
    world.items("/settings/webhook-deliveries").await
}

async fn send_test(world: &World, webhook: &Value) -> Value {
    world.post(&format!("/settings/webhooks/{}/test", webhook["id"].as_str().unwrap()), json!({})).await
}

fn is_signed_with(secret: &Value, request: &Received) -> bool {
    let decode = |text: &str, prefix| BASE64_STANDARD.decode(text.strip_prefix(prefix).unwrap()).unwrap();
    let key = hmac::Key::new(hmac::HMAC_SHA256, &decode(secret.as_str().unwrap(), "whsec_"));
    let signed = [request.header("webhook-id"), request.header("webhook-timestamp"), &request.body].join(".");
    hmac::verify(&key, signed.as_bytes(), &decode(request.header("webhook-signature"), "v1,")).is_ok()
}

async fn a_webhook_that_answers_500_once_gets_the_same_delivery_id_again(world: World) {
    let receiver = Receiver::answering(&[500]).await;
    let (world, webhook) = receiver.register(&world, json!({})).await;
    hold_a_scan(&world).await;

    watch(&world, Duration::ZERO).await;
    watch(&world, 4 * SECOND).await;
    assert_eq!(receiver.requests().len(), 1);
    watch(&world.restarted(|_| ()), SECOND).await;
    let retried_at = world.clock.now().millis() / 1000;
    watch(&world, HOUR).await;

    let [first, second] = &receiver.requests()[..] else { panic!("{:#?}", receiver.requests()) };
    assert_eq!((first.header("webhook-id"), &first.body), (second.header("webhook-id"), &second.body));
    assert_eq!(second.header("webhook-timestamp"), retried_at.to_string());
    assert!(is_signed_with(&webhook["secret"], first) && is_signed_with(&webhook["secret"], second));
    let delivery = &deliveries(&world).await[0];
    assert_eq!([&delivery["id"], &delivery["status"]], [first.header("webhook-id"), "delivered"]);
    assert_eq!([&delivery["attempts"][0]["status_code"], &delivery["attempts"][1]["status_code"]], [500, 200]);
}

async fn a_receiver_that_stays_down_is_given_up_on_and_later_forgotten(world: World) {
    let receiver = Receiver::answering(&[503; 20]).await;
    let (world, _) = receiver.register(&world, json!({})).await;
    let sync = hold_a_scan(&world).await;
    world.decide("reject", &sync).await.success();

    for _ in 0..12 {
        world.clock.advance(15 * HOUR);
        world.service.deliver_webhooks(&world.tenant).await.unwrap();
    }
    let failed = world.items("/settings/webhook-deliveries?status=failed").await;
    assert_eq!((receiver.requests().len(), failed.len()), (9, 1));

    watch(&world, 30 * 24 * HOUR).await;
    assert!(deliveries(&world).await.iter().all(|delivery| delivery["id"] != failed[0]["id"]));
}

/// Raises an alert of its own for each connector.
async fn deny(world: &World, connector: &str) {
    let scope = json!({"mode": "full", "errors": {"permissionDenied": ["users"]}});
    world.send(&Graph::of(connector).many("identity", 1).field("scanScope", scope)).await;
}

async fn a_receiver_that_asks_for_an_hour_gets_nothing_of_any_alert_until_then(world: World) {
    let receiver = Receiver::answering(&[503]).await;
    let (world, _) = receiver.register(&world, json!({"events": ["permission_denied"]})).await;
    deny(&world, "first").await;
    watch(&world, SECOND).await;
    deny(&world, "second").await;

    watch(&world.restarted(|_| ()), 59 * MINUTE).await;
    assert_eq!(receiver.seen("connectorId"), ["first"]);
    watch(&world, MINUTE).await;
    assert_eq!(receiver.seen("connectorId"), ["first", "first", "second"]);
}

async fn a_receiver_that_asks_for_ever_gets_a_day_at_a_time_and_is_given_up_on(world: World) {
    let receiver = Receiver::answering(&[429; 20]).await;
    let (world, _) = receiver.register(&world, json!({"events": ["permission_denied"]})).await;
    deny(&world, "first").await;
    watch(&world, SECOND).await;

    for attempts in 1..9 {
        for (wait, made) in [(23 * HOUR, attempts), (HOUR, attempts + 1)] {
            world.clock.advance(wait);
            world.service.deliver_webhooks(&world.tenant).await.unwrap();
            assert_eq!(receiver.requests().len(), made);
        }
    }
    assert_eq!(deliveries(&world).await[0]["status"], "failed");
}

async fn a_receiver_that_is_gone_gets_nothing_until_a_test_arrives(world: World) {
    let receiver = Receiver::answering(&[410]).await;
    let (world, webhook) = receiver.register(&world, json!({"events": ["permission_denied"]})).await;
    for connector in ["first", "waiting"] {
        deny(&world, connector).await;
    }
    watch(&world, MINUTE).await;
    deny(&world, "later").await;
    watch(&world, HOUR).await;

    assert_eq!(receiver.seen("connectorId"), ["first"]);
    assert_eq!(Vec::from_iter(deliveries(&world).await.iter().map(|it| it["status"].clone())), ["failed"; 2]);
    assert!(world.items("/settings/webhooks").await[0]["disabled_at"].is_string());

    assert_eq!(send_test(&world, &webhook).await["status"], "delivered");
    deny(&world, "again").await;
    watch(&world, MINUTE).await;
    assert_eq!(receiver.seen("connectorId").last().unwrap(), "again");
}

async fn a_redirect_is_not_followed(world: World) {
    let receiver = Receiver::answering(&[307]).await;
    let (world, webhook) = receiver.register(&world, json!({})).await;

    let delivery = send_test(&world, &webhook).await;

    assert_eq!([&delivery["status"], &delivery["attempts"][0]["status_code"]], [&json!("failed"), &json!(307)]);
    assert_eq!(receiver.seen("event"), ["test"]);
}

async fn loopback_is_refused_unless_the_deployment_allows_it(world: World) {
    let receiver = Receiver::answering(&[]).await;
    let (_, webhook) = receiver.register(&world, json!({})).await;
    let strict = receiver.process(&world, "key", &[]);

    let refused = strict.call("POST", "/settings/webhooks", json!({"url": receiver.url}).to_string()).await;
    let delivery = send_test(&strict, &webhook).await;

    assert_eq!(refused.status, 400);
    for answer in [refused.body, delivery].map(|answer| answer.to_string()) {
        assert!(answer.contains("SELVAGE_WEBHOOK_ALLOW") && !answer.contains(TOKEN), "{answer}");
    }
    assert!(receiver.requests().is_empty());
}

async fn no_secret_is_stored_or_shown_again(world: World) {
    let (receiver, routing_key) = (Receiver::answering(&[500]).await, "R".repeat(32));
    let settings = json!({"format": "pagerduty", "routing_key": routing_key, "min_severity": "info"});
    let (world, webhook) = receiver.register(&world, settings).await;
    hold_a_scan(&world).await;
    watch(&world, MINUTE).await;
    assert_eq!(receiver.seen("routing_key"), [routing_key.as_str()]);

    let mut kept = format!("{:?}{:?}", world.items("/settings/webhooks").await, deliveries(&world).await);
    for table in TABLES.iter().filter(|table| table.kind == TableKind::Records) {
        let records = world.store.records(&world.tenant, table, &Select::All, &Page::first(1000)).await.unwrap();
        kept.extend(records.into_iter().map(|record| record.body));
    }

    assert!(kept.contains("ciphertext"));
    for secret in [TOKEN, &routing_key, &webhook["secret"].as_str().unwrap()["whsec_".len()..]] {
        assert!(!kept.contains(secret), "{secret}");
    }
}

async fn a_process_without_the_key_sends_nothing_and_says_why(keyless: World) {
    let receiver = Receiver::answering(&[]).await;
    let refused = keyless.call("POST", "/settings/webhooks", json!({"url": receiver.url}).to_string()).await;
    assert_eq!(refused.status, 409);
    assert!(refused.body["detail"].as_str().unwrap().contains("SELVAGE_SECRETS_KEY_FILE"));
    let (world, _) = receiver.register(&keyless, json!({})).await;

    hold_a_scan(&keyless).await;
    watch(&keyless, MINUTE).await;
    watch(&receiver.process(&keyless, "another", &["127.0.0.1"]), MINUTE).await;
    assert!(receiver.requests().is_empty());
    assert!(deliveries(&world).await[0]["attempts"][0]["error"].as_str().unwrap().contains("key file"));

    watch(&world, MINUTE).await;
    assert_eq!(receiver.seen("event"), ["circuit_breaker_triggered"]);
}

async fn a_removed_webhook_gets_nothing_more(world: World) {
    let receiver = Receiver::answering(&[]).await;
    let (world, webhook) = receiver.register(&world, json!({})).await;
    hold_a_scan(&world).await;

    world.call("DELETE", &format!("/settings/webhooks/{}", webhook["id"].as_str().unwrap()), ()).await.success();
    watch(&world, MINUTE).await;

    assert!(receiver.requests().is_empty());
    assert_eq!(deliveries(&world).await[0]["status"], "failed");
}

async fn a_tenant_hears_only_of_its_own_alerts(world: World) {
    let receiver = Receiver::answering(&[]).await;
    let (world, _) = receiver.register(&world, json!({})).await;
    for tenant in [&world.neighbour().await, &world] {
        hold_a_scan(tenant).await;
        watch(tenant, MINUTE).await;
    }
    assert_eq!(receiver.seen("tenantId"), [world.tenant.as_str()]);
}
