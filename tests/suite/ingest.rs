//! Taking scans in: ownership, repeats, references, and text that must come back as it was sent.

use axum::http::StatusCode;
use futures::future::join_all;
use selvage_pipeline::Role;
use serde_json::{Value, json};

use crate::harness::{Graph, World, lab2};

const INGEST: &str = "/ingest/normalized-graph?wait=true";

on_both_stores!(
    two_accounts_with_one_role_name_stay_apart,
    rescans_that_disagree_write_no_version_or_event,
    a_reference_joins_in_either_order_and_never_owns,
    concurrent_posts_of_one_sync_id_make_one_sync,
    an_older_scan_changes_nothing,
    awkward_keys_and_values_come_back_unchanged,
    a_twenty_megabyte_scan_comes_back_unchanged,
    broken_json_is_refused_with_its_position,
    every_problem_is_listed_and_nothing_is_stored,
    a_file_saved_by_powershell_is_the_same_scan,
    tenants_never_see_or_link_each_other,
    an_ingest_key_cannot_read_or_roll_back,
    versions_and_events_tell_what_changed,
    every_page_size_lists_the_same_items,
    the_past_can_be_read_by_revision_or_time,
);

async fn two_accounts_with_one_role_name_stay_apart(world: World) {
    let account = |id: &str| {
        let (role, everything) = (format!("{id}:deploy"), format!("{id}:*"));
        let mut graph = Graph::of(&format!("aws-{id}"))
            .system("aws_iam")
            .node_with("identity", &role, json!({"arn": format!("arn:aws:iam::{id}:role/deploy")}))
            .node_with("resource", &everything, json!({"arn": "*", "account_id": id}))
            .grant(&role, &everything)
            .workload(&format!("{id}:ci"), &role);
        graph.nodes[0]["displayName"] = "deploy".into();
        graph
    };
    for id in ["111111111111", "222222222222"].repeat(3) {
        world.send(&account(id)).await;
    }

    assert_eq!(world.source_ids("q=deploy&entity_type=identity").await.len(), 2);
    assert_eq!(world.source_ids("status=stale").await, [""; 0]);
    let own = |id: &str| format!("{id}:ci > {id}:deploy > {id}:*");
    assert_eq!(world.routes("").await, [own("111111111111"), own("222222222222")]);
}

async fn rescans_that_disagree_write_no_version_or_event(world: World) {
    let view = |connector: &str, tags: Value| {
        Graph::of(connector)
            .node_with("identity", "shared", json!({"team": connector, "tags": tags}))
            .grant("shared", connector)
    };
    world.send(&view("a", json!(["x", "y"]))).await;
    world.send(&view("b", json!(["y", "z"]))).await;
    let history = || async { (world.items("/entities/shared/versions").await, world.items("/events").await) };
    let before = history().await;

    for (connector, tags) in [("a", json!(["y", "x"])), ("b", json!(["z", "y"])), ("a", json!(["x", "y"]))] {
        let mut shuffled = view(connector, tags);
        shuffled.nodes.reverse();
        shuffled.edges.reverse();
        assert_eq!(world.send(&shuffled).await["metrics"]["entities_updated"], 0);
    }

    assert_eq!(history().await, before);
    let shared = world.entity("shared").await;
    assert_eq!(shared["properties"]["team"], "b");
    assert_eq!(shared["property_provenance"]["team"]["connector_id"], "b");
    assert_eq!(shared["connector_owners"], json!(["a", "b"]));
    assert_eq!(shared["last_seen_sync_id"], "s5");
}

async fn a_reference_joins_in_either_order_and_never_owns(world: World) {
    let a = Graph::of("a").node("identity", "role").grant("role", "bucket");
    let b = Graph::of("b").reference("identity", "role").workload("job", "role");
    let other = world.neighbour().await;

    let early = world.send(&b).await;
    assert_eq!(early["metrics"]["unresolved_references"], 1);
    assert_eq!(early["unresolved"][0]["source_id"], "role");
    assert_eq!(world.source_ids("").await, ["job"]);
    world.send(&a).await;
    other.send(&a).await;
    assert_eq!(other.send(&b).await["metrics"]["unresolved_references"], 0);

    for tenant in [world, other] {
        assert_eq!(tenant.routes("").await, ["job > role > bucket"]);
        assert_eq!(tenant.entity("role").await["connector_owners"], json!(["a"]));
    }
}

async fn concurrent_posts_of_one_sync_id_make_one_sync(world: World) {
    let mut scan = world.scan_of(&Graph::of("a").many("resource", 3));
    let replies = join_all((0..10).map(|_| world.call("POST", "/ingest/normalized-graph", scan.to_string()))).await;
    let runs: Vec<_> = replies.into_iter().map(|reply| reply.success()["run_id"].clone()).collect();
    assert!(runs.iter().all(|run| *run == runs[0]), "{runs:?}");
    assert_eq!(world.send_scan(scan.clone()).await["metrics"]["entities_created"], 3);

    scan["nodes"][0]["displayName"] = "other".into();
    assert_eq!(world.call("POST", INGEST, scan.to_string()).await.status, StatusCode::CONFLICT);
    assert_eq!(world.items("/syncs").await.len(), 1);
}

async fn an_older_scan_changes_nothing(world: World) {
    let older = world.scan_of(&Graph::of("a").node("resource", "old"));
    world.send(&Graph::of("a").node("resource", "new")).await;

    let late = world.send_scan(older).await;

    assert_eq!((&late["status"], &late["superseded"]), (&json!("completed"), &json!(true)));
    assert_eq!(world.source_ids("status=active").await, ["new"]);
    assert_eq!(world.source_ids("status=all").await, ["new"]);
}

async fn awkward_keys_and_values_come_back_unchanged(world: World) {
    let properties = json!({
        "a.b": 1, "$x": {"$oid": "0123456789abcdef01234567"}, "$date": "$status", "nul\u{0}key": "nul\u{0}value",
        "": null, "big": u64::MAX, "small": i64::MIN, "fraction": 0.1, "order": [3, 1, 2], "emoji": "🧵",
    });
    world.send(&Graph::of("a").node_with("resource", "odd", properties.clone())).await;
    assert_eq!(world.entity("odd").await["properties"], properties);
}

async fn a_twenty_megabyte_scan_comes_back_unchanged(world: World) {
    let filler = |index: usize| json!({"text": format!("{index:05}").repeat(160_000)});
    let graph =
        (0..26).fold(Graph::of("a"), |graph, index| graph.node_with("resource", &format!("r{index}"), filler(index)));

    let sync = world.send(&graph).await;

    assert!(sync["payload_bytes"].as_u64().unwrap() > 20_000_000);
    assert_eq!(sync["metrics"]["entities_created"], 26);
    assert!(world.entity("r25").await["properties"] == filler(25));
}

async fn broken_json_is_refused_with_its_position(world: World) {
    let text = world.scan_of(&Graph::of("a").many("resource", 2)).to_string();
    for broken in [text[..text.len() - 9].to_owned(), format!("{text} junk")] {
        let reply = world.call("POST", INGEST, broken).await;
        assert_eq!(reply.status, StatusCode::BAD_REQUEST);
        assert!(reply.body["errors"][0]["message"].as_str().unwrap().contains("at line 1 column"), "{}", reply.body);
    }
    assert_eq!((world.items("/syncs").await.len(), world.items("/entities").await.len()), (0, 0));
}

async fn every_problem_is_listed_and_nothing_is_stored(world: World) {
    let graph = Graph::of("a").node("resource", "good").node("bucket", "bad").edge("good", "USES", "nowhere");
    let scan = world.scan_of(&graph.field("scanscope", json!({"mode": "incremental"})));

    let reply = world.call("POST", INGEST, scan.to_string()).await;

    let paths: Vec<_> = reply.body["errors"].as_array().unwrap().iter().map(|problem| &problem["path"]).collect();
    assert_eq!(paths, ["nodes[1].nodeType", "scanscope", "edges[0].targetNodeId"]);
    assert_eq!(world.items("/entities").await.len(), 0);
}

async fn a_file_saved_by_powershell_is_the_same_scan(world: World) {
    let scan = world.scan_of(&Graph::of("a").node_with("resource", "r", json!({"name": "Zoë 🧵"})));
    let text = format!("\u{feff}{scan:#}\n").replace('\n', "\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();

    let first = world.call("POST", INGEST, utf16).await.success();

    assert_eq!(world.entity("r").await["properties"]["name"], "Zoë 🧵");
    assert_eq!(world.call("POST", INGEST, text).await.success(), first);
    assert_eq!(world.send_scan(scan).await, first);
}

async fn tenants_never_see_or_link_each_other(world: World) {
    let other = world.neighbour().await;
    let scans = lab2::scans();
    world.send_scan(scans[0].clone()).await;
    other.send_scan(scans[2].clone()).await;
    assert_eq!((world.items("/correlations").await.len(), other.items("/correlations").await.len()), (0, 0));

    other.send_scan(scans[0].clone()).await;

    assert_ne!(world.id(lab2::ROLE).await, other.id(lab2::ROLE).await);
    assert_eq!(world.items("/correlations").await.len(), 0);
    assert_eq!(other.items("/correlations").await.len(), 2);
    for path in [format!("/entities/{}", other.id(lab2::ROLE).await), "/syncs/entra-nimbus-3".to_owned()] {
        assert_eq!(world.call("GET", &path, ()).await.status, StatusCode::NOT_FOUND);
    }
    let foreign = world.scan_of(&Graph::of("a").field("tenantId", other.tenant.as_str().into()));
    assert_eq!(world.call("POST", INGEST, foreign.to_string()).await.status, StatusCode::FORBIDDEN);
}

async fn an_ingest_key_cannot_read_or_roll_back(world: World) {
    let connector = world.with_role(Role::Ingest).await;
    let sync = connector.send(&Graph::of("a").node("resource", "r")).await;

    assert_eq!(connector.call("GET", "/entities", ()).await.status, StatusCode::FORBIDDEN);
    assert_eq!(connector.decide("rollback", &sync).await.status, StatusCode::FORBIDDEN);
    let by_admin = world.send(&Graph::of("b").node("resource", "r")).await;
    assert_ne!(sync["submitter"]["principal_id"], by_admin["submitter"]["principal_id"]);
}

async fn versions_and_events_tell_what_changed(world: World) {
    let graph = Graph::of("a").many("resource", 4).edge("resource-0", "USES", "resource-1").edge(
        "resource-1",
        "USES",
        "resource-2",
    );
    let graph = graph.edge("resource-2", "USES", "resource-3");
    world.send(&graph).await;
    let changed = graph.node_with("resource", "resource-0", json!({"tier": 1}));
    world.send(&changed).await;
    world.send(&changed.without(["resource-0"])).await;
    world.send(&changed.without(["resource-0"])).await;

    let versions = world.items("/entities/resource-0/versions?limit=3").await;
    let told: Vec<_> = versions.iter().map(|it| json!([it["change"], it["sync_id"], it["changed_fields"]])).collect();
    let expected = json!([
        ["created", "s1", []],
        ["updated", "s2", ["properties.tier"]],
        ["stale", "s3", []],
        ["removed", "s4", []]
    ]);
    assert_eq!(json!(told), expected);

    let events = world.items(&format!("/events?entity_id={}", world.id("resource-0").await)).await;
    assert_eq!(
        events.iter().map(|event| &event["event_type"]).collect::<Vec<_>>(),
        [
            "entity_created",
            "relationship_added",
            "entity_updated",
            "entity_stale",
            "entity_removed",
            "relationship_removed"
        ]
    );
}

async fn every_page_size_lists_the_same_items(world: World) {
    for scan in lab2::scans() {
        world.send_scan(scan).await;
    }
    world.call("POST", "/ingest/normalized-graph", world.scan_of(&Graph::of("queued")).to_string()).await.success();

    for list in ["/syncs?", "/events?", "/entities?", "/entities?canonical=true&", "/authority-paths?", "/stitch-runs?"]
    {
        let whole = world.items(&format!("{list}limit=1000")).await;
        assert!(whole.len() > 4, "{list} has {} items", whole.len());
        assert_eq!(world.items(&format!("{list}limit=4")).await, whole, "{list}");
    }
    assert_eq!(world.items("/syncs?limit=1").await[0]["status"], "pending");
}

async fn the_past_can_be_read_by_revision_or_time(world: World) {
    let first = world.send(&Graph::of("a").node_with("resource", "r", json!({"tier": 1}))).await;
    let then = world.clock.now();
    world.send(&Graph::of("a").node_with("resource", "r", json!({"tier": 2}))).await;

    for as_of in [first["revision"].to_string(), then.to_string()] {
        assert_eq!(world.entity(&format!("r?as_of={as_of}")).await["properties"]["tier"], 1);
    }
    assert_eq!(world.source_ids("as_of=2020-01-01T00:00:00Z").await, [""; 0]);
    assert_eq!(world.call("GET", "/entities?as_of=999", ()).await.status, StatusCode::BAD_REQUEST);
}
