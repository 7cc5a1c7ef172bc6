use itertools::Itertools as _;
use serde_json::{Value, json};

use super::{named, walks};
use crate::harness::World;

on_both_stores!(changes_name_what_opened_closed_and_changed_with_their_syncs);

async fn changes_name_what_opened_closed_and_changed_with_their_syncs(world: World) {
    let base = "w RUNS_AS a GRANTS p APPLIES_TO d1 \n group GRANTS p2 APPLIES_TO d2 \n u1 \n u2 \n d3 \n d4";
    let scan = |more: &str, action: &str| walks(&format!("{base} \n {more}"), &json!({"p": {"actions": [action]}}));
    world.send(&scan("u1 MEMBER_OF group \n p APPLIES_TO d3", "read")).await;
    let since = format!("/changes?since={}", world.service.head(&world.tenant).await.unwrap());
    world.send(&scan("u2 MEMBER_OF group \n p APPLIES_TO d4", "read")).await;
    world.send(&scan("u2 MEMBER_OF group \n p APPLIES_TO d4", "write")).await;

    let all = world.items(&since).await;
    let expected = [
        "changed grant a a d1 by s3",
        "changed path w a d1 by s3",
        "closed grant a a d3 by s2",
        "closed indirect u1 group d2 by s2",
        "closed path w a d3 by s2",
        "opened grant a a d4 by s2",
        "opened indirect u2 group d2 by s2",
        "opened path w a d4 by s2",
    ];
    assert_eq!(all.iter().map(line).sorted().collect_vec(), expected);
    assert_eq!(world.get(&since).await["paths"], json!({"opened": 1, "closed": 1, "held": 0, "changed": 1}));
    assert_eq!(world.items(&format!("{since}&sync_id=s3")).await.len(), 2);
    assert_eq!(world.items(&format!("{since}&limit=1")).await, all);
}

fn line(item: &Value) -> String {
    let [change, kind, sync_id] = ["change", "kind", "sync_id"].map(|field| item[field].as_str().unwrap());
    format!(
        "{change} {kind} {} by {sync_id}",
        named(item, ["origin_id", "identity_id", "destination_id"].map(|it| &item[it]))
    )
}
