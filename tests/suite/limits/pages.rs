//! A page of a long list costs what it shows, and the pages together are the whole list.

use itertools::Itertools as _;
use serde_json::Value;

use crate::harness::{Graph, Watched, World};

on_both_stores!(
    a_later_page_reads_only_its_own_rows,
    a_filter_that_passes_little_gets_short_pages_and_misses_nothing,
    a_page_costs_origins_plus_grants_and_never_more_than_the_limit,
);

async fn a_page_costs_origins_plus_grants_and_never_more_than_the_limit(world: World) {
    const SIDE: usize = 230;
    let mut graph = Graph::of("a").node("identity", "gate").node("identity", "hoarder").many("identity", SIDE);
    for index in 0..SIDE {
        let holder = format!("identity-{index}");
        graph = graph.grant(&holder, "bucket").edge("gate", "CALLS", &holder).grant("hoarder", &format!("r{index}"));
        graph = graph.node("identity", &format!("p{index}")).edge(&format!("p{index}"), "MEMBER_OF", "gate");
        graph = graph.workload(&format!("job{index}"), "hoarder");
    }
    world.send(&graph).await;
    let (world, store) = Watched::of(&world);

    let page = world.get("/who-can?resource=bucket").await;
    assert_eq!((&page["total"], page["items"].as_array().unwrap().len()), (&(SIDE * (SIDE + 2)).into(), 100));
    assert!(store.rows_read() < 30 * SIDE);

    // No pair passes the filter, so a page ends when it has compared its share of them.
    let mut next = "/changes?sync_id=none".to_owned();
    let mut pages = 1;
    loop {
        let page = world.get(&next).await;
        assert_eq!((&page["paths"]["opened"], &page["items"]), (&(SIDE * SIDE).into(), &Value::Array(Vec::new())));
        assert!(store.rows_read() < 40 * SIDE);
        let Some(cursor) = page["next_cursor"].as_str() else { break };
        (next, pages) = (format!("/changes?sync_id=none&cursor={cursor}"), pages + 1);
    }
    assert_eq!(pages, 3);

    let strict = world.restarted(|config| config.search_rows = SIDE);
    for (list, advice) in [("/who-can?resource=bucket", "`action`"), ("/changes", "`since`")] {
        let refused = strict.call("GET", list, ()).await;
        assert_eq!((refused.status.as_u16(), refused.body["code"].as_str()), (400, Some("too_broad")), "{list}");
        assert!(refused.body["detail"].as_str().unwrap().contains(advice) && store.rows_read() < 3 * SIDE, "{list}");
    }
}

async fn a_later_page_reads_only_its_own_rows(world: World) {
    let readers = (0..100).map(|index| format!("identity-{index}"));
    let graph = Graph::of("a").many("identity", 100);
    world.send(&readers.fold(graph, |graph, id| graph.grant(&id, "bucket").workload(&format!("job-{id}"), &id))).await;
    let (world, store) = Watched::of(&world);
    for list in ["/who-can?resource=bucket", "/entities/bucket/reachable-by?as_of=2", "/changes?since=0"] {
        let first = world.get(&format!("{list}&limit=5")).await;
        let second = format!("{list}&limit=5&cursor={}", first["next_cursor"].as_str().unwrap());
        assert!(store.rows_read() >= 200, "{list}");
        let page = world.get(&second).await;
        assert!(store.rows_read() <= 30, "{list}");

        assert_eq!(world.restarted(|_| {}).get(&second).await, page, "{list}");
        let whole = world.items(&format!("{list}&limit=1000")).await;
        assert_eq!((whole.len(), &world.items(&format!("{list}&limit=7")).await), (200, &whole), "{list}");
    }
}

async fn a_filter_that_passes_little_gets_short_pages_and_misses_nothing(world: World) {
    let members = (0..1100).map(|index| format!("identity-{index}"));
    let crowd = Graph::of("a").many("identity", 1100).node("identity", "idle-group");
    let mut crowd = members.fold(crowd, |graph, id| graph.edge(&id, "MEMBER_OF", "idle-group"));
    let filler =
        |index| serde_json::json!({"nodeId": index, "nodeType": "resource", "sourceSystem": "t", "sourceId": index});
    crowd.nodes.extend((0..6000).map(|index| filler(format!("r{index}"))));
    world.send(&crowd).await;
    let late = Graph::of("b").node("identity", "late").node("identity", "team").grant("team", "bucket");
    world.send(&late.edge("late", "MEMBER_OF", "team")).await;
    let (world, store) = Watched::of(&world);

    let events = format!("/events?entity_id={}", world.id("late").await);
    store.rows_read();
    let first = world.get(&events).await;
    assert!(store.rows_read() < 7000 && first["next_cursor"].is_string());
    let kinds = world.items(&events).await.iter().map(|event| event["event_type"].clone()).collect_vec();
    assert_eq!(kinds, ["entity_created", "relationship_added"]);

    assert!(world.get("/changes").await["next_cursor"].is_string());
    let kinds: Vec<Value> = world.items("/changes").await.iter().map(|change| change["kind"].clone()).collect();
    assert_eq!(kinds, ["grant", "indirect"]);
}
