//! What Logic Apps Standard and Foundry's agents act as, and a whole made-up tenant.

use itertools::Itertools as _;
use selvage_connectors::Input;
use selvage_estate::{ManagedPolicies, Options};
use serde_json::json;

use super::tenant::{OWNER, SUBSCRIPTION, assignment, configured, file, guid, receipts, resource};
use crate::harness::World;

on_both_stores!(
    a_standard_app_reaches_what_its_enabled_workflows_call,
    only_an_agent_with_no_identity_of_its_own_has_the_shared_one,
    a_made_up_tenant_is_read_whole,
);

fn group(number: usize) -> String {
    format!("{SUBSCRIPTION}/resourcegroups/{number}")
}

async fn a_standard_app_reaches_what_its_enabled_workflows_call(world: World) {
    let sites = [(30, "std"), (31, "live"), (32, "paused")];
    let site = |(n, name)| {
        json!({
            "id": resource("Web/sites", name),
            "name": name,
            "location": "x",
            "identity": {"principalId": guid(n)},
        })
    };
    let workflow = |name: &str, state| {
        let call = json!({"type": "Function", "inputs": {"function": {"connectionName": "c"}}});
        let actions =
            json!({"Loop": {"type": "Foreach", "actions": {"Call": call}}, "Put": {"type": "ServiceProvider"}});
        let function = json!({"id": resource("Web/sites", &format!("{name}/functions/f"))});
        let connections =
            json!({"functionConnections": {"c": {"function": function, "authentication": {"value": "KEY-9"}}}});
        json!({
            "id": resource("Web/sites", &format!("std/workflows/{name}")),
            "type": "Microsoft.Web/sites/workflows",
            "location": "x",
            "properties": {
                "flowState": state,
                "files": {"workflow.json": {"definition": {"actions": actions}}, "connections.json": connections},
            },
        })
    };
    let bare = json!({"id": resource("Web/sites", "std/workflows/other"), "type": "Microsoft.Web/sites/workflows"});
    let files = [
        file("resources", sites.map(site).into()),
        file("assignments", sites.map(|(n, _)| assignment(n, OWNER, &group(n))).into()),
        file("workflows", json!([workflow("live", "Enabled"), workflow("paused", "Disabled"), bare])),
    ];
    let imported = world.import_tenant(&files).await;
    let expected = [(30, "configured"), (31, "configured"), (32, "conditional")];
    assert_eq!(world.reached("std").await, expected.map(|(n, assurance)| format!("{} {assurance}", group(n))));
    let receipts = receipts(&imported);
    assert!(receipts.contains(r#""ServiceProvider actions, which are not followed":2"#), "{receipts}");
    assert!(receipts.contains("listed without their files"), "{receipts}");
    assert!(imported.scans.iter().all(|it| !json!(it.scan).to_string().contains("KEY-9")));
}

async fn only_an_agent_with_no_identity_of_its_own_has_the_shared_one(world: World) {
    let project = json!({
        "id": resource("CognitiveServices/accounts", "a/projects/p"),
        "type": "Microsoft.CognitiveServices/accounts/projects",
        "properties": {"agentIdentity": {"agentIdentityId": guid(30)}},
    });
    let agent = |name| json!({"object": "agent", "id": name, "name": name, "versions": {"latest": {"definition": {}}}});
    let mut own = agent("own");
    own["instance_identity"] = json!({"principal_id": guid(31)});
    let classic = json!({"object": "assistant", "id": "asst_1", "name": "classic"});
    let files = [
        file("projects", json!([project])),
        file("agents", json!({"data": [agent("shared"), own, classic]})),
        file("assignments", json!([assignment(30, OWNER, &group(30))])),
    ];
    world.import_tenant(&files).await;
    let expected = configured([&guid(30), "p (shared agent identity)", "shared"]);
    assert_eq!(world.who_directly(&[("resource", &group(30))]).await, expected);
}

async fn a_made_up_tenant_is_read_whole(world: World) {
    let options = Options { roles: 0, subscriptions: 2, ..Options::new(1, 1) };
    let estate = selvage_estate::generate(&options, &ManagedPolicies::stand_ins()).unwrap();
    let files = estate.files().filter(|(path, _)| path.starts_with("microsoft/"));
    let imported = world.import_tenant(&files.map(|(path, bytes)| Input::new(path, bytes)).collect_vec()).await;
    assert_eq!(imported.warnings, Vec::<String>::new());
    assert_eq!(imported.scans.iter().flat_map(|it| it.receipt.skipped.keys()).collect_vec(), Vec::<&String>::new());
    let receipts = receipts(&imported);
    for kind in
        ["deny assignments", "access policies", "eligible roles", "eligible memberships", "app role assignments"]
    {
        assert!(receipts.contains(&format!("\"{kind}\"")), "no {kind}");
    }
    assert!(!world.found("reachable_sensitive_domain").await.is_empty());
}
