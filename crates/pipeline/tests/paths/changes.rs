use itertools::Itertools;
use selvage_pipeline::AccessChange;
use serde_json::json;

use crate::tenant::{Tenant, named, query};

fn line(item: &AccessChange) -> String {
    let names = named(&[item.origin_id, item.identity_id, item.destination_id], &item.entities);
    format!("{} {} {names} by {}", item.change, item.kind, item.sync_id.iter().join(""))
}

#[tokio::test]
async fn changes_name_what_opened_closed_and_changed_for_workloads_and_people_with_their_syncs() {
    let tenant = Tenant::new().await;
    let base = "w RUNS_AS a GRANTS p APPLIES_TO d1 \n group GRANTS p2 APPLIES_TO d2 \n u1 \n u2 \n d3 \n d4";
    let actions = |action| json!({"p": {"actions": [action]}});
    let start = tenant.scan("s1", &format!("{base} \n u1 MEMBER_OF group \n p APPLIES_TO d3"), actions("read")).await;
    tenant.scan("s2", &format!("{base} \n u2 MEMBER_OF group \n p APPLIES_TO d4"), actions("read")).await;
    tenant.scan("s3", &format!("{base} \n u2 MEMBER_OF group \n p APPLIES_TO d4"), actions("write")).await;
    let changes = async |fields| tenant.service.changes(&tenant.id, query(fields)).await.unwrap();

    let all = changes(json!({"since": start.to_string()})).await;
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
    assert_eq!(all.items.iter().map(line).sorted().collect_vec(), expected);
    assert_eq!(json!(all.paths), json!({"opened": 1, "closed": 1, "held": 0, "changed": 1}));
    assert_eq!(changes(json!({"since": start.to_string(), "sync_id": "s3"})).await.items.len(), 2);

    let mut cursor = None;
    for item in &all.items {
        let page = changes(json!({"since": start.to_string(), "limit": 1, "cursor": cursor})).await;
        assert_eq!(page.items, std::slice::from_ref(item));
        cursor = page.next_cursor;
    }
    assert_eq!(cursor, None);
}
