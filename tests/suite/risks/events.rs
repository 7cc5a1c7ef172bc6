//! What happens to findings is told once for each risk, and can be asked for by time.

use serde_json::{Value, json};

use super::acceptance::terms;
use super::bundles::fleet;
use super::text;
use crate::alerts::receiver::Receiver;
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    a_risk_is_one_event_when_it_opens_closes_and_returns,
    an_acceptance_that_ends_reopens,
    moving_into_a_bundle_is_no_event,
    a_run_sends_only_so_many_events,
    a_webhook_gets_only_the_events_that_it_asked_for,
    pagerduty_has_one_incident_for_a_risk_and_chat_has_its_words,
    since_lists_what_has_changed,
);

/// Beside enough other paths that no change to it trips a breaker.
fn estate(workloads: usize) -> Graph {
    (0..20).fold(fleet(workloads, 1).node("identity", "other").workload("busy", "other"), |graph, index| {
        graph.grant("other", &format!("plain-{index}"))
    })
}

fn fixed(workloads: usize) -> Graph {
    estate(workloads).without_edge("reader", "reader:table-0:role")
}

async fn listen(world: &World, settings: Value) -> (World, Receiver) {
    let receiver = Receiver::answering(&[]).await;
    (receiver.register(world, settings).await.0, receiver)
}

/// Each event about findings so far, with how many opened, reopened and were resolved.
async fn heard(world: &World, receiver: &Receiver) -> Vec<String> {
    world.post("/admin/monitor", json!({})).await;
    let bodies = receiver.requests().into_iter().map(|request| request.json());
    let line = |body: Value| {
        let [opened, again, resolved] =
            ["opened", "reopened", "resolved"].map(|it| &body["details"]["risk"][it]["count"]);
        format!("{} {opened} {again} {resolved}", text(&body["event"]))
    };
    bodies.map(line).filter(|line| line.starts_with("finding")).collect()
}

async fn a_risk_is_one_event_when_it_opens_closes_and_returns(world: World) {
    let (world, receiver) = listen(&world, json!({})).await;
    world.send(&estate(3)).await;
    let risk = world.items("/risks").await.remove(0);
    for graph in [estate(3), fixed(3), estate(4)] {
        world.send(&graph).await;
    }
    assert_eq!(
        heard(&world, &receiver).await,
        ["finding_opened 3 0 0", "finding_resolved 0 0 3", "finding_opened 1 3 0"]
    );
    let [first, second] = [0, 1].map(|index| receiver.requests()[index].json());
    assert_eq!((&first["title"], &first["details"]["risk"]["opened"]["ids"]), (&risk["title"], &risk["finding_ids"]));
    let told = |body: &Value| json!([body["details"]["risk"]["riskId"], body["severity"], body["notification"]]);
    assert_eq!(told(&first), json!([risk["id"], "critical", "raised"]));
    assert_eq!(told(&second), json!([risk["id"], "critical", "resolved"]));

    world.pass(HOUR * 5).await;
    assert_eq!((heard(&world, &receiver).await.len(), world.items("/alerts?status=open").await.len()), (3, 0));
}

async fn an_acceptance_that_ends_reopens(world: World) {
    world.send(&estate(2)).await;
    let (world, receiver) = listen(&world, json!({})).await;
    let until = world.clock.now().plus(HOUR);
    world.post("/findings/accept", json!({"selectors": ["table-0"], "until": until, "reason": "soon"})).await;
    assert_eq!(heard(&world, &receiver).await, [""; 0]);
    world.pass(HOUR).await;
    assert_eq!(heard(&world, &receiver).await, ["finding_reopened 0 2 0"]);
}

async fn moving_into_a_bundle_is_no_event(world: World) {
    world.send(&fleet(20, 22)).await;
    let (world, receiver) = listen(&world, json!({})).await;
    world.send(&fleet(21, 22)).await;
    world.send(&fleet(21, 22).without_edge("reader", "reader:table-1:role")).await;
    assert_eq!(heard(&world, &receiver).await, ["finding_opened 22 0 0", "finding_resolved 0 0 21"]);
}

async fn a_run_sends_only_so_many_events(world: World) {
    let (world, receiver) = listen(&world, json!({})).await;
    let graph = (0..25).fold(fleet(60, 1), |graph, index| {
        let (job, identity) = (format!("own-{index}"), format!("identity-{index}"));
        graph.node("identity", &identity).workload(&job, &identity).grant(&identity, "table-0")
    });
    world.send(&graph).await;
    assert_eq!((world.items("/risks").await.len(), heard(&world, &receiver).await.len()), (26, 21));
    let opened = Vec::from_iter(receiver.seen("details").into_iter().map(|it| it["risk"]["opened"].clone()));
    assert_eq!(opened.iter().map(|it| it["count"].as_u64().unwrap()).sum::<u64>(), 85);
    assert_eq!(opened.iter().map(|it| it["ids"].as_array().unwrap().len()).max(), Some(50));
}

async fn a_webhook_gets_only_the_events_that_it_asked_for(world: World) {
    for (settings, expected) in [
        (json!({"events": ["scan_failed"]}), 0),
        (json!({"format": "pagerduty", "routing_key": "k".repeat(32)}), 0),
        (json!({"events": ["finding_resolved"]}), 1),
        (json!({"min_severity": "critical"}), 2),
    ] {
        let (world, receiver) = listen(&world.neighbour().await, settings.clone()).await;
        world.send(&estate(1)).await;
        world.send(&fixed(1)).await;
        world.post("/admin/monitor", json!({})).await;
        assert_eq!(receiver.requests().len(), expected, "{settings}");
    }
}

async fn pagerduty_has_one_incident_for_a_risk_and_chat_has_its_words(world: World) {
    let settings = json!({"format": "pagerduty", "routing_key": "k".repeat(32), "events": ["finding_opened"]});
    let (world, pager) = listen(&world, settings).await;
    let chat = Receiver::answering(&[]).await;
    for format in ["slack", "teams"] {
        world.post("/settings/webhooks", json!({"url": chat.url, "format": format})).await;
    }
    world.send(&estate(2)).await;
    let risk = world.items("/risks").await.remove(0);
    world.send(&estate(2).without_edge("job-1", "reader")).await;
    world.send(&fixed(2)).await;
    world.post("/admin/monitor", json!({})).await;
    assert_eq!(pager.seen("event_action"), ["trigger", "resolve"]);
    assert_eq!(pager.seen("dedup_key")[0], pager.seen("dedup_key")[1]);
    let words =
        ["Selvage critical: finding opened", text(&risk["title"]), text(&risk["fix"]["title"]), text(&risk["id"])];
    assert_eq!(chat.requests().iter().filter(|it| words.iter().all(|words| it.body.contains(words))).count(), 2);
}

async fn since_lists_what_has_changed(world: World) {
    world.send(&estate(3)).await;
    let (revision, time) = (world.service.head(&world.tenant).await.unwrap(), world.clock.now());
    world.pass(HOUR).await;
    world.send(&estate(4).without_edge("job-0", "reader")).await;
    world.post("/findings/accept", terms(json!({"from": ["job-1"]}))).await;
    let listed = async |query: &str| {
        let findings = world.items(&format!("/findings?limit=1&{query}")).await;
        let mut statuses = Vec::from_iter(findings.iter().map(|finding| text(&finding["status"]).to_owned()));
        statuses.sort();
        statuses.join(" ")
    };
    assert_eq!(listed(&format!("since={revision}")).await, "accepted open");
    assert_eq!(listed(&format!("since={time}&status=all")).await, "accepted open resolved");
    assert_eq!(listed(&format!("since={time}&entity=job-2")).await, "");
    assert_eq!(listed(&format!("since={time}&entity=job-3")).await, "open");
    assert_eq!(listed("since=2000-01-01T00:00:00Z").await, "accepted open open");
}
