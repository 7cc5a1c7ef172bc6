//! Each connector's card.

use serde_json::{Value, json};

use super::{estate, shrunk};
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    a_card_has_the_last_ten_scans_and_the_last_day_s_counts,
    the_badge_follows_the_last_scan,
    cards_come_in_pages,
);

async fn card(world: &World) -> Value {
    world.items("/connectors/health").await.remove(0)
}

async fn a_card_has_the_last_ten_scans_and_the_last_day_s_counts(world: World) {
    let mut graph = Graph::of("aws").node("identity", "role").grant("role", "bucket");
    for index in 0..12 {
        graph = graph.workload(&format!("workload-{index}"), "role");
        world.clock.advance(3 * HOUR);
        world.send(&graph.clone().field("scanDurationMs", json!(if index == 11 { 1500 } else { 1000 }))).await;
    }
    let full = card(&world).await;
    assert_eq!(full["entityCountTrend"], json!([7, 8, 9, 10, 11, 12, 13, 14, 15, 16]));
    assert_eq!(full["authorityPathsTrend"], json!([3, 4, 5, 6, 7, 8, 9, 10, 11, 12]));
    let figures = ["entityDelta", "syncCount24h", "failureCount24h", "lastDurationMs", "medianDurationMs"];
    assert_eq!(figures.map(|name| &full[name]), [1, 8, 0, 1500, 1000]);
    assert_eq!([&full["connectorId"], &full["lastSyncStatus"], &full["status"]], ["aws", "completed", "healthy"]);
    assert_eq!(full["lastSyncAt"], json!(world.clock.now()));
    assert_eq!(full["lastSyncMetrics"]["authority_paths_created"], 1);

    world.send(&Graph::of("aws").node("identity", "role").incremental()).await;
    let after = card(&world).await;
    assert_eq!([&after["entityCountTrend"], &after["status"]], [&full["entityCountTrend"], &full["status"]]);
}

async fn the_badge_follows_the_last_scan(world: World) {
    let first = world.send(&estate()).await;
    assert_eq!(card(&world).await["status"], "healthy");

    world.send(&Graph::of("entra").node("owner", "stray")).await;
    let failed = card(&world).await;
    assert_eq!([&failed["status"], &failed["lastError"]], ["failed", "scan_rejected"]);
    assert_eq!([&failed["failureCount24h"], &failed["lastSuccessfulSyncAt"]], [&json!(1), &first["received_at"]]);

    let held = world.send(&shrunk()).await;
    let degraded = card(&world).await;
    assert_eq!([&degraded["status"], &degraded["waitingForReview"]], ["degraded", "s3"]);

    world.decide("approve", &held).await.success();
    assert_eq!(card(&world).await["status"], "healthy");

    world.clock.advance(25 * HOUR);
    world.send_scan(estate().scan("old", first["scanned_at"].as_str().unwrap().parse().unwrap())).await;
    assert_eq!(card(&world).await["status"], "stale");
}

async fn cards_come_in_pages(world: World) {
    for connector in ["c", "a", "b"] {
        world.send(&Graph::of(connector).node("resource", connector)).await;
    }
    let cards = world.items("/connectors/health?limit=2").await;
    assert_eq!(cards.iter().map(|card| &card["connectorId"]).collect::<Vec<_>>(), ["a", "b", "c"]);
}
