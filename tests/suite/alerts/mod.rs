//! Whoever runs Selvage hears of each fault once, until they answer or it is gone.

mod formats;
mod health;
mod lifecycle;
mod monitor;
mod observability;
pub(crate) mod receiver;
mod webhooks;

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Graph, World};

const MINUTE: Duration = Duration::from_secs(60);

/// Ten identities, and enough else that losing four leaves a fair health score.
fn estate() -> Graph {
    Graph::of("entra").many("identity", 10).many("resource", 30)
}

/// After [`estate`], it is held.
fn shrunk() -> Graph {
    estate().without((0..4).map(|index| format!("identity-{index}")))
}

/// Gives the held sync.
async fn hold_a_scan(world: &World) -> Value {
    world.send(&estate()).await;
    world.send(&shrunk()).await
}

/// Moves the clock, runs the monitor and sends what is due. It runs no job.
async fn watch(world: &World, time: Duration) {
    world.clock.advance(time);
    world.post("/admin/monitor", json!({})).await;
}

/// The one alert that matches a query string.
async fn only_alert(world: &World, query: &str) -> Value {
    let mut alerts = world.items(&format!("/alerts?{query}")).await;
    assert_eq!(alerts.len(), 1, "{query}: {alerts:#?}");
    alerts.remove(0)
}

async fn open_causes(world: &World) -> Vec<Value> {
    world.items("/alerts?status=open").await.iter().map(|alert| alert["cause"].clone()).collect()
}

async fn acknowledge(world: &World, alert: &Value) -> Value {
    world.post(&format!("/alerts/{}/acknowledge", alert["id"].as_str().unwrap()), json!({})).await
}

const NONE: [&str; 0] = [];
