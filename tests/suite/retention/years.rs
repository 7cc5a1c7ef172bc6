//! A tenant that is left alone, with an import every day.

use serde_json::json;
use tempfile::TempDir;

use super::estate;
use crate::audit::Export;
use crate::harness::{Backend, Graph, HOUR, Watched, World};

#[tokio::test]
async fn a_year_with_ninety_days_of_retention_levels_off() {
    let home = TempDir::new().unwrap();
    let store = selvage_service::open_store(home.path().to_str().unwrap()).await.unwrap();
    let world = World::start(Backend::InMemory).await.unwrap().on_store(store);
    let (world, watched) = Watched::of(&world.with_role(selvage_pipeline::Role::Admin).await);
    world.set("safety", json!({"retention_days": 90})).await;
    let database = rusqlite::Connection::open(home.path().join("selvage.db")).unwrap();

    let (mut pages, mut reads) = (Vec::new(), Vec::new());
    for day in 0..365 {
        world.clock.advance(24 * HOUR);
        assert_eq!(world.send(&estate(day)).await["status"], "completed");
        pages.push(database.pragma_query_value(None, "page_count", |row| row.get::<_, u32>(0)).unwrap());
        reads.push(watched.rows_read());
    }
    for day in [30, 90, 180, 270, 364] {
        println!("day {day}: {} KiB, {} rows read", pages[day] * 4, reads[day]);
    }
    // What is forgotten on one day is deleted ninety days later.
    assert!(pages[364] * 100 <= pages[200] * 105 && pages[90] * 100 > pages[45] * 130, "{pages:?}");
    assert!(reads[364] * 100 <= reads[200] * 102, "{reads:?}");
    assert_eq!((world.paths().await.len(), world.source_ids("status=removed").await.len()), (12, 90));
    assert_eq!(Export::of(&world, json!({})).await.verified(&Default::default()).await.replayed["sync"], 90);
}

#[tokio::test]
async fn what_was_removed_costs_a_later_scan_nothing() {
    let (world, watched) = Watched::of(&World::start(Backend::InMemory).await.unwrap());
    let kept = Graph::of("a").many("resource", 5);
    let cost = async || {
        watched.rows_read();
        world.send(&kept).await;
        watched.rows_read()
    };
    world.set("safety", json!({"growth_limit": 100})).await;
    world.send(&kept).await;
    let before = cost().await;
    world.send(&kept.clone().many("identity", 100)).await;
    world.decide("approve", &world.send(&kept).await).await.success();
    assert_eq!((world.source_ids("status=removed").await.len(), cost().await), (100, before));
}
