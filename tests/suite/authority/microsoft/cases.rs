//! Small tenants that are easy to get wrong, each with its right answer.

use std::path::Path;

use itertools::Itertools as _;
use selvage_connectors::Input;
use serde_json::json;

use super::tenant::{
    GET_SECRET, NOBODY, READ_BLOB, SUBSCRIPTION, TENANT, configured, graph, guid, payroll, receipts, resource,
};
use crate::authority::asking::{name, route};
use crate::harness::World;

on_both_stores!(
    a_wildcard_among_actions_gives_no_data,
    an_owner_gets_to_data_only_by_escalation,
    whoever_may_add_a_credential_can_become_an_administrator_s_application,
    an_app_role_passes_to_neither_a_service_principal_nor_a_nested_group,
    all_properties_and_all_tasks_are_wildcards,
    an_agent_and_its_blueprint_lead_to_the_agent_identity,
    a_managed_identity_can_be_an_application_s_credential,
    azurehound_s_rewritten_scopes_and_missing_flags_are_read_as_meant,
    a_logic_app_reaches_what_its_function_does,
    an_application_whose_only_owner_is_disabled_is_orphaned,
);

/// Gives the receipts.
pub(crate) async fn import(world: &World, case: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/microsoft-cases").join(case);
    let input = |it: std::fs::DirEntry| Input::new(it.file_name().to_str().unwrap(), std::fs::read(it.path()).unwrap());
    receipts(&world.import_tenant(&folder.read_dir().unwrap().map(Result::unwrap).map(input).collect_vec()).await)
}

async fn a_wildcard_among_actions_gives_no_data(world: World) {
    import(&world, "data-plane").await;
    let (payroll, vault) = (payroll(), resource("KeyVault/vaults", "kv"));
    assert_eq!(world.who_may(READ_BLOB, &payroll).await, configured([&guid(12), "blob-app"]));
    assert_eq!(world.who_may(GET_SECRET, &vault).await, configured([&guid(13), "secret-app"]));
    let settings = world.who_may("Microsoft.KeyVault/vaults/read", &vault).await;
    assert_eq!(settings, configured([&guid(10), &guid(11), "owner-app", "reader-app"]));
    assert_eq!(world.decision("owner-app", GET_SECRET, &vault).await, "denied");
    assert!(world.notes(&[("resource", &vault), ("action", GET_SECRET)]).await.contains("settings have not been read"));

    let items = world.items(&route("/who-can", &[("resource", &payroll), ("no_escalation", "true")])).await;
    let levels = |app| items.iter().find(|it| name(it, "origin_id") == app).unwrap()["levels"].clone();
    let expected = [json!(["list"]), json!(["list", "read"]), json!(["list", "write", "manage"])];
    assert_eq!(["reader-app", "blob-app", "owner-app"].map(levels), expected);
    assert_eq!(
        world.who_directly(&[("resource", &payroll), ("level", "manage")]).await,
        configured([&guid(11), "owner-app"])
    );
}

async fn an_owner_gets_to_data_only_by_escalation(world: World) {
    import(&world, "data-plane").await;
    let vault = resource("KeyVault/vaults", "kv");
    for (action, resource, holder) in [(READ_BLOB, &payroll(), "blob-app"), (GET_SECRET, &vault, "secret-app")] {
        let items = world.items(&route("/who-can", &[("resource", resource), ("action", action)])).await;
        let apps = items.iter().filter(|it| it["assurance"] == "configured" && name(it, "origin_id").ends_with("-app"));
        let ways = apps.map(|it| (name(it, "origin_id"), it["escalation"] == true)).sorted().dedup().collect_vec();
        let expected = [(holder.to_owned(), false), ("owner-app".to_owned(), true)];
        assert_eq!(ways, expected.into_iter().sorted().collect_vec());
    }
}

async fn whoever_may_add_a_credential_can_become_an_administrator_s_application(world: World) {
    import(&world, "takeover").await;
    let takers = ["appadmin-fn", "appadmin-mi", "arw-fn", "arw-mi"];
    let items = world.items(&route("/who-can", &[("resource", "ga-app")])).await;
    let sure = items.iter().filter(|it| it["escalation"] == true && it["assurance"] == "configured");
    assert_eq!(sure.map(|it| name(it, "origin_id")).sorted().collect_vec(), takers);
    let expected = ["appadmin-fn critical", "appadmin-mi high", "arw-fn critical", "arw-mi high", "ga-app high"];
    assert_eq!(world.found("admin_access").await, expected);
}

async fn an_app_role_passes_to_neither_a_service_principal_nor_a_nested_group(world: World) {
    import(&world, "group-app-role").await;
    assert_eq!(world.who_directly(&[("resource", "HR API (API)")]).await, configured(["outer"]));
    for who in ["fn", "Nested Nina", "inner"] {
        assert_eq!(world.reached(who).await, NOBODY, "{who}");
    }
    assert_eq!(world.paths().await.len(), 0);
}

async fn all_properties_and_all_tasks_are_wildcards(world: World) {
    import(&world, "takeover").await;
    let registration = json!([{"appId": guid(512), "displayName": "ga-app"}]);
    world.import_tenant(&[graph("applications", registration)]).await;
    let administrators = ["ga-app (app registration)", "ga-app"];
    let directory = format!("Entra directory {TENANT}");
    let may = async |action| world.who_may(&format!("microsoft.directory/{action}"), &directory).await;
    for action in ["applications/credentials/update", "applications.myOrganization/credentials/update"] {
        assert_eq!(may(action).await, configured(["appadmin-fn", "appadmin-mi", administrators[0], administrators[1]]));
    }
    assert_eq!(may("applications/delete").await, configured(administrators));
    assert_eq!(may("users/delete").await, NOBODY);
}

async fn an_agent_and_its_blueprint_lead_to_the_agent_identity(world: World) {
    import(&world, "agent-identity").await;
    let subject = "repo:acme/bot:ref:refs/heads/main";
    assert_eq!(world.found("reachable_sensitive_domain").await, ["hr-bot critical", &format!("{subject} critical")]);
    assert_eq!(world.decision("hr-bot", READ_BLOB, &payroll()).await, "allowed");
}

async fn a_managed_identity_can_be_an_application_s_credential(world: World) {
    import(&world, "federated-identity").await;
    assert_eq!(world.reached("fn").await, configured([SUBSCRIPTION]));
    assert_eq!(world.found("admin_access").await, ["deployer high", "fn critical", "fn-mi high"]);
}

async fn azurehound_s_rewritten_scopes_and_missing_flags_are_read_as_meant(world: World) {
    assert!(import(&world, "azurehound").await.contains("keeps only a few Azure roles"));
    let unit = format!("Entra directory /administrativeunits/{}", guid(60));
    assert_eq!(world.reached("AU-HELPDESK").await, configured([&unit]));
    assert_eq!(world.reached("DISABLED-SP").await, [format!("{SUBSCRIPTION} conditional")]);
    assert_eq!(world.found("admin_access").await, ["DISABLED-SP medium"]);
    assert_eq!(world.found("orphaned_ownership").await, ["AU-HELPDESK medium"]);
    assert!(world.notes(&[("resource", &payroll())]).await.contains("AzureHound"));
}

async fn a_logic_app_reaches_what_its_function_does(world: World) {
    let receipts = import(&world, "logic-apps").await;
    assert_eq!(world.reached("flow").await, world.reached("fn").await);
    assert_eq!(world.reached("flow").await, configured([SUBSCRIPTION]));
    assert_eq!(world.found("admin_access").await, [format!("{} high", guid(10)), "fn critical".to_owned()]);
    // As the subscription's Owner, the function can change the workflow.
    assert_eq!(world.found("external_egress").await, ["flow medium", "fn medium"]);
    assert!(receipts.contains("back ends of API Management") && receipts.contains("Logic Apps Standard"), "{receipts}");
}

async fn an_application_whose_only_owner_is_disabled_is_orphaned(world: World) {
    import(&world, "orphaned-application").await;
    assert_eq!(world.found("orphaned_ownership").await, ["mail-bot (app registration) medium"]);
}
