//! What each kind of receiver gets.

use serde_json::{Value, json};

use super::receiver::Receiver;
use super::{MINUTE, acknowledge, estate, hold_a_scan, only_alert, watch};
use crate::harness::{Backend, Graph, HOUR, World};

on_both_stores!(
    the_generic_payload_says_what_happened_and_what_to_do,
    a_connector_s_markup_stays_text_in_chat,
    pagerduty_gets_one_incident_from_escalation_to_resolution_in_order,
    pagerduty_is_triggered_once_however_long_an_alert_stays_open,
    only_pagerduty_s_400_is_not_tried_again,
);

const MARKUP: &str = "<!channel> <https://example.com|here> [here](https://example.com) & *so*";

async fn the_generic_payload_says_what_happened_and_what_to_do(world: World) {
    let receiver = Receiver::answering(&[]).await;
    let (world, _) = receiver.register(&world, json!({})).await;
    let sync = hold_a_scan(&world).await;
    watch(&world, MINUTE).await;

    let expected = json!({
        "event": "circuit_breaker_triggered",
        "severity": "alert",
        "connectorId": "entra",
        "syncId": "s2",
        "tenantId": world.tenant,
        "timestamp": sync["completed_at"],
        "title": "A scan from entra was held",
        "alertId": only_alert(&world, "").await["id"],
        "tier": "P2",
        "notification": "raised",
        "details": {
            "healthScore": sync["health"]["healthScore"],
            "deviations": sync["health"]["deviations"],
            "actionTaken": "Nothing was removed. The scan waits for review.",
            "recommendedAction": "Approve the sync if the change is real. Otherwise fix the connector and scan again. \
                Little is at stake: a `minimum_count` of 5 would have let it through. The safety setting \
                `minimum_counts` sets one for entra, or for its kind.",
            "reasons": [sync["review"]["reasons"][0]["message"]],
            "occurrences": 1,
        },
    });
    assert_eq!(receiver.requests()[0].json(), expected);
}

async fn a_connector_s_markup_stays_text_in_chat(world: World) {
    let receiver = Receiver::answering(&[]).await;
    receiver.register(&world, json!({"format": "slack"})).await;
    let (world, _) = receiver.register(&world, json!({"format": "teams"})).await;
    world.send(&estate().field("scanScope", json!({"mode": "full", "errors": {"permissionDenied": [MARKUP]}}))).await;
    watch(&world, MINUTE).await;

    let mut bodies: Vec<_> = receiver.requests().iter().map(|request| request.json()).collect();
    bodies.sort_by_key(|body| body.get("blocks").is_none());
    let [slack, teams] = &bodies[..] else { panic!("{bodies:#?}") };
    assert_eq!(holders(slack, "!channel"), ["plain_text"]);
    assert!(!slack.to_string().contains('<'), "{slack}");
    assert_eq!(holders(teams, MARKUP), ["TextRun"]);
}

/// Slack takes 50 blocks of 3,000 characters, Teams 28 KB, and PagerDuty a summary of 1,024 in 512 KB.
#[tokio::test]
async fn the_longest_alert_fits_what_each_receiver_takes() {
    let (receiver, world) = (Receiver::answering(&[]).await, World::start(Backend::InMemory).await.unwrap());
    for format in [json!({"format": "slack"}), json!({"format": "teams"}), pagerduty("info")] {
        receiver.register(&world, format).await;
    }
    let world = receiver.register(&world, json!({})).await.0;
    let denied: Vec<_> = (0..100).map(|number| format!("{number}{}", "&<\"😀".repeat(250))).collect();
    let scope = json!({"mode": "full", "errors": {"permissionDenied": denied}});
    world.send(&Graph::of(&"&".repeat(200)).many("identity", 3).field("scanScope", scope)).await;
    watch(&world, MINUTE).await;

    let bodies: Vec<_> = receiver.requests().iter().map(|request| request.json()).collect();
    let [slack, teams, pagerduty] =
        ["blocks", "attachments", "routing_key"].map(|key| bodies.iter().find(|it| it.get(key).is_some()).unwrap());
    let (blocks, length) =
        (slack["blocks"].as_array().unwrap(), |it: &Value| it.as_str().map_or(0, |it| it.chars().count()));
    assert!((10..=50).contains(&blocks.len()), "{}", blocks.len());
    for block in blocks {
        let most = if block["type"] == "header" { 150 } else { 3000 };
        assert!(length(&block["text"]["text"]) <= most && length(&block["elements"][0]["text"]) <= most, "{block}");
    }
    assert!(length(&slack["text"]) <= 4000);
    assert!(teams.to_string().len() <= 28_000 && teams.to_string().contains("more lines did not fit"), "{teams}");
    assert!(length(&pagerduty["payload"]["summary"]) <= 1024 && length(&pagerduty["dedup_key"]) <= 255);
    assert!(pagerduty.to_string().len() <= 512_000);
}

/// The `type` of each object whose `text` has these words.
fn holders(value: &Value, words: &str) -> Vec<Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| holders(item, words)).collect(),
        _ if value["text"].as_str().is_some_and(|text| text.contains(words)) => vec![value["type"].clone()],
        Value::Object(fields) => fields.values().flat_map(|field| holders(field, words)).collect(),
        _ => Vec::new(),
    }
}

async fn pagerduty_gets_one_incident_from_escalation_to_resolution_in_order(world: World) {
    let receiver = Receiver::answering(&[500]).await;
    let (world, _) = receiver.register(&world, json!({"format": "pagerduty", "routing_key": "k".repeat(32)})).await;
    let sync = hold_a_scan(&world).await;
    watch(&world, HOUR).await;
    assert!(receiver.requests().is_empty());

    watch(&world, 3 * HOUR).await;
    let alert = acknowledge(&world, &only_alert(&world, "").await).await;
    world.decide("approve", &sync).await.success();
    watch(&world, MINUTE / 60).await;
    watch(&world, MINUTE).await;

    assert_eq!(receiver.seen("event_action"), ["trigger", "trigger", "acknowledge", "resolve"]);
    assert_eq!(receiver.seen("dedup_key"), [alert["id"].as_str().unwrap(); 4]);
    assert_eq!(receiver.seen("payload")[0]["severity"], "critical");
}

fn pagerduty(min_severity: &str) -> Value {
    json!({"format": "pagerduty", "routing_key": "k".repeat(32), "min_severity": min_severity})
}

async fn pagerduty_is_triggered_once_however_long_an_alert_stays_open(world: World) {
    let receiver = Receiver::answering(&[]).await;
    receiver.register(&world, pagerduty("warning")).await;
    let (world, _) = receiver.register(&world, pagerduty("critical")).await;
    hold_a_scan(&world).await;
    for time in [MINUTE, 4 * HOUR, HOUR] {
        watch(&world, time).await;
    }
    world.clock.advance(MINUTE);
    receiver.register(&world, pagerduty("critical")).await;
    for _ in 0..3 {
        watch(&world, HOUR).await;
    }

    let news = receiver.seen("payload").into_iter().map(|payload| payload["custom_details"]["notification"].clone());
    assert_eq!(Vec::from_iter(news), ["raised", "escalated", "reminder"]);
}

async fn only_pagerduty_s_400_is_not_tried_again(world: World) {
    for (settings, attempts) in [(pagerduty("warning"), 1), (json!({}), 2)] {
        let receiver = Receiver::answering(&[400]).await;
        let (world, _) = receiver.register(&world.neighbour().await, settings).await;
        hold_a_scan(&world).await;
        for _ in 0..3 {
            watch(&world, MINUTE).await;
        }
        assert_eq!(receiver.requests().len(), attempts);
    }
}
