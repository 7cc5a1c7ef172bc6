use itertools::Itertools;
use selvage_pipeline::{AuthorityPath, Error, PathId};
use serde_json::json;

use crate::tenant::{Tenant, drawn, query};

#[tokio::test]
async fn each_filter_keeps_just_the_paths_that_it_names() {
    let tenant = Tenant::with_lab().await;
    for (filters, count) in [
        (json!({}), 10),
        (json!({"workload": "bedrock-hr-agent"}), 3),
        (json!({"destination": "s3-mcp-cache"}), 4),
        (json!({"identity": "sn-oauth-servicenow-openai-client"}), 8),
        (json!({"identity": "sn-oauth-servicenow-openai-client", "destination": "sn-table-hr-profile"}), 4),
        (json!({"assurance": "inferred"}), 3),
        (json!({"stitched": true}), 7),
        (json!({"status": "removed"}), 0),
        (json!({"as_of": "0"}), 0),
    ] {
        assert_eq!(tenant.paths(filters.clone()).await.len(), count, "{filters}");
    }
}

#[tokio::test]
async fn a_path_carries_all_that_is_needed_to_draw_it() {
    let tenant = Tenant::with_lab().await;
    let path = tenant.paths(json!({"workload": "mcp-server", "assurance": "inferred"})).await.remove(0);

    let hops = path.trail.hops.iter().map(|hop| hop.rule_id.as_deref().unwrap_or(&hop.reason)).collect_vec();
    assert_eq!(hops[1..3], ["aws-oidc-federation-to-entra-sp", "servicenow-oauth-to-entra-sp"]);
    assert!(hops[0].starts_with("reported by aws") && hops[3].starts_with("granted through"), "{hops:?}");
    assert_eq!(path.trail.source_systems_traversed, ["aws_iam", "entra_id", "servicenow"]);
    assert!(path.trail.canonical_identity_id.is_some() && !drawn(&path.trail).contains('?'));
    assert_eq!(query::<AuthorityPath>(json!(path)), path);

    assert_eq!(tenant.service.authority_path(&tenant.id, path.id, None).await.unwrap(), path);
    let unknown = PathId { destination_id: path.workload_id, ..path.id };
    assert!(matches!(tenant.service.authority_path(&tenant.id, unknown, None).await, Err(Error::NotFound(_))));
}

#[tokio::test]
async fn pages_and_groups_of_any_size_add_up_to_the_whole() {
    let tenant = Tenant::new().await;
    let walks = (0..101).map(|n| format!("w{} RUNS_AS a GRANTS p APPLIES_TO d{n}", n % 20)).join("\n");
    tenant.scan("s", &walks, json!({})).await;

    let ids = tenant.paths(json!({"limit": 333})).await.into_iter().map(|path| path.id).collect_vec();
    assert!(ids.len() == 2020 && ids.is_sorted_by(|a, b| a < b));
    assert_eq!(tenant.paths(json!({"destination": "d7", "limit": 3})).await.len(), 20);

    let first = tenant.service.grouped_paths(&tenant.id, query(json!({"limit": 1}))).await.unwrap();
    let second = query(json!({"limit": 1, "cursor": first.next_cursor}));
    let group = tenant.service.grouped_paths(&tenant.id, second).await.unwrap().items.remove(0);
    let rest = tenant.paths(json!({"workload": group.workload_id, "cursor": group.more_paths_cursor})).await;
    assert_eq!(group.path_count, 101);
    assert_eq!(group.paths.iter().chain(&rest).map(|path| path.id).collect_vec(), ids[101..202]);
}
