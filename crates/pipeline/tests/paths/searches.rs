use itertools::Itertools;
use selvage_pipeline::AccessList;
use serde_json::json;

use crate::tenant::{Tenant, drawn, query};

fn lines(list: &AccessList) -> Vec<String> {
    list.items.iter().map(|access| format!("{}: {}", drawn(&access.trail), access.trail.assurance)).sorted().collect()
}

#[tokio::test]
async fn a_search_in_either_direction_finds_every_stored_path() {
    let tenant = Tenant::with_lab().await;
    let paths = tenant.paths(json!({})).await;
    assert_eq!(paths.len(), 10);
    for path in paths {
        let [from, to] = [path.workload_id, path.trail.destination_id].map(|id| id.to_string());
        let forward = tenant.service.reach(&tenant.id, &from, Default::default()).await.unwrap();
        let backward = tenant.service.reachable_by(&tenant.id, &to, Default::default()).await.unwrap();
        for list in [forward, backward] {
            assert!(list.items.iter().any(|access| access.trail == path.trail), "{}", drawn(&path.trail));
        }
    }
}

#[tokio::test]
async fn a_reference_that_nobody_claims_is_listed_as_unresolved() {
    let tenant = Tenant::new().await;
    tenant.scan("s", "x MEMBER_OF group GRANTS p APPLIES_TO d \n u MEMBER_OF group", json!({})).await;

    let list = tenant.service.reachable_by(&tenant.id, "d", Default::default()).await.unwrap();
    assert_eq!(lines(&list), ["? group d: configured", "group d: configured", "u group d: configured"]);
    let unresolved = list.items.iter().filter(|access| access.unresolved).map(|access| access.origin_id).collect_vec();
    assert_eq!((unresolved, list.unresolved[0].source_id.as_str()), (vec![list.unresolved[0].id], "x"));

    let first = tenant.service.reachable_by(&tenant.id, "d", query(json!({"limit": 2}))).await.unwrap();
    let rest = tenant.service.reachable_by(&tenant.id, "d", query(json!({"cursor": first.next_cursor}))).await.unwrap();
    assert_eq!([first.items, rest.items].concat(), list.items);
}

#[tokio::test]
async fn who_can_finds_the_wildcards_of_the_right_account_and_honours_a_deny() {
    let tenant = Tenant::new().await;
    let walks = "u1 MEMBER_OF group GRANTS p APPLIES_TO d-a \n u2 MEMBER_OF group \n other GRANTS p2 APPLIES_TO d-b";
    let deny = json!({"Statement": {"Effect": "Deny", "Action": "s3:*", "Resource": "arn:aws:s3:::secret"}});
    let properties = json!({
        "d-a": {"arn": "*", "account_id": "111122223333"},
        "d-b": {"arn": "arn:aws:s3:::*", "account_id": "444455556666"},
        "p": {"actions": ["s3:Get*"]}, "p2": {"actions": ["*"]}, "u2": {"deny_policy": deny},
    });
    tenant.scan("s", walks, properties).await;
    let who = async |fields| lines(&tenant.service.who_can(&tenant.id, query(fields)).await.unwrap()).join(", ");

    assert_eq!(
        who(json!({"resource": "arn:aws:s3:::open", "account": "111122223333"})).await,
        "group d-a: configured, u1 group d-a: configured, u2 d-a: configured"
    );
    assert_eq!(
        who(json!({"resource": "arn:aws:s3:::secret", "account": "111122223333"})).await,
        "group d-a: configured, u1 group d-a: configured"
    );
    assert_eq!(who(json!({"resource": "arn:aws:s3:::open", "action": "s3:PutObject"})).await, "other d-b: conditional");
    assert_eq!(who(json!({"resource": "group"})).await, "u1 group: configured");
}
