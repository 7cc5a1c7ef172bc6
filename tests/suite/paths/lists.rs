use axum::http::StatusCode;
use itertools::Itertools as _;
use serde_json::Value;

use super::{drawn, load_lab, walks};
use crate::harness::World;

on_both_stores!(
    each_filter_keeps_just_the_paths_that_it_names,
    a_path_carries_all_that_is_needed_to_draw_it,
    pages_and_groups_of_any_size_add_up_to_the_whole,
);

async fn each_filter_keeps_just_the_paths_that_it_names(world: World) {
    load_lab(&world).await;
    for (filters, count) in [
        ("workload=bedrock-hr-agent", 3),
        ("destination=s3-mcp-cache", 4),
        ("identity=sn-oauth-servicenow-openai-client", 8),
        ("identity=sn-oauth-servicenow-openai-client&destination=sn-table-hr-profile", 4),
        ("assurance=inferred", 3),
        ("stitched=true", 7),
        ("status=removed", 0),
        ("as_of=0", 0),
    ] {
        assert_eq!(world.routes(filters).await.len(), count, "{filters}");
    }
}

async fn a_path_carries_all_that_is_needed_to_draw_it(world: World) {
    load_lab(&world).await;
    let paths = world.items("/authority-paths?workload=mcp-server&assurance=inferred").await;
    let field = |name: &str| paths[0][name].as_str().unwrap();

    let hops = paths[0]["hops"].as_array().unwrap().iter();
    let hops = hops.map(|hop| hop["rule_id"].as_str().or(hop["reason"].as_str()).unwrap()).collect_vec();
    assert_eq!(hops[1..3], ["aws-oidc-federation-to-entra-sp", "servicenow-oauth-to-entra-sp"]);
    assert!(hops[0].starts_with("reported by aws") && hops[3].starts_with("granted through"), "{hops:?}");
    assert!(!drawn(&paths, "status")[0].contains('?'));

    assert_eq!(world.get(&format!("/authority-paths/{}", field("id"))).await, paths[0]);
    let unknown = field("id").replace(field("destination_id"), field("workload_id"));
    assert_eq!(world.call("GET", &format!("/authority-paths/{unknown}"), ()).await.status, StatusCode::NOT_FOUND);
}

async fn pages_and_groups_of_any_size_add_up_to_the_whole(world: World) {
    let lines = (0..101).map(|n| format!("w{} RUNS_AS a GRANTS p APPLIES_TO d{n}", n % 4)).join("\n");
    world.send(&walks(&lines, &Value::Null)).await;

    let paths = world.items("/authority-paths?limit=150").await;
    assert!(paths.len() == 404 && paths.is_sorted_by(|a, b| a["id"].as_str() < b["id"].as_str()));
    assert_eq!(world.items("/authority-paths?destination=d7&limit=3").await.len(), 4);

    let group = world.items("/authority-paths/grouped?limit=1").await.remove(1);
    let [workload, cursor] = ["workload_id", "more_paths_cursor"].map(|field| group[field].as_str().unwrap());
    let rest = world.items(&format!("/authority-paths?workload={workload}&cursor={cursor}")).await;
    assert_eq!(group["path_count"], 101);
    assert_eq!([group["paths"].as_array().unwrap().clone(), rest].concat(), paths[101..202]);
}
