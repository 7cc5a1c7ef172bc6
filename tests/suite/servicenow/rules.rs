//! One rule of ServiceNow's at a time.

use serde_json::json;

use super::instance::Instance;
use crate::harness::World;

on_both_stores!(
    the_nearest_table_with_an_acl_decides,
    a_deny_unless_acl_stops_whoever_lacks_its_role,
    a_role_gets_a_user_past_a_deny_unless_acl_to_an_open_table,
    an_administrator_passes_all_but_nobody_and_what_it_does_not_override,
    a_hidden_column_is_unknown_and_not_empty,
    an_incremental_import_ends_what_a_row_no_longer_gives,
    an_agent_has_the_rights_of_its_ai_user,
    a_sensitive_table_opens_a_finding_through_its_parent_s_acl,
);

fn desk() -> Instance {
    let users = Instance::default().user("al", &["itil"]).user("bo", &["itil", "hr"]).user("cy", &["other"]);
    users.table("task", "").table("case", "task").acl("task", &["itil"], json!({}))
}

async fn the_nearest_table_with_an_acl_decides(world: World) {
    let instance = desk().table("loose", "").acl("*", &["other"], json!({}));
    let inheriting = world.with_instance(&instance).await;
    assert_eq!(inheriting.readers("case").await, ["al configured", "bo configured"]);
    assert_eq!(inheriting.readers("loose").await, ["cy configured"]);
    assert_eq!(inheriting.tables_of("al").await, ["case read configured", "task read configured"]);

    let own = world.with_instance(&instance.clone().acl("case", &["hr"], json!({}))).await;
    assert_eq!(own.readers("case").await, ["bo configured"]);
    assert_eq!(own.decision("al", "read", "case").await, "denied");
    let filtered = world.with_instance(&instance.acl("case", &["hr"], json!({"applies_to": "secret=true"}))).await;
    assert_eq!(filtered.readers("case").await, ["al conditional", "bo conditional"]);
}

async fn a_deny_unless_acl_stops_whoever_lacks_its_role(world: World) {
    let world = world.with_instance(&desk().acl("case", &["hr"], json!({"decision_type": "deny"}))).await;

    assert_eq!(world.readers("case").await, ["bo configured"]);
    assert_eq!(world.tables_of("al").await, ["task read configured"]);
    let refusal = world.can("al", "read", "case").await;
    assert_eq!([&refusal["decision"], &refusal["layers"][0]["layer"]], ["denied", "deny_unless_acl"]);
}

async fn a_role_gets_a_user_past_a_deny_unless_acl_to_an_open_table(world: World) {
    let instance = desk().acl("case", &["public"], json!({})).acl("case", &["hr"], json!({"decision_type": "deny"}));
    let world = world.with_instance(&instance).await;

    assert_eq!(world.readers("case").await, ["bo configured"]);
    assert_eq!(world.tables_of("bo").await, ["case read configured", "task read configured"]);
}

async fn an_administrator_passes_all_but_nobody_and_what_it_does_not_override(world: World) {
    let instance = desk().user("root", &["admin"]).acl("sealed", &["nobody"], json!({}));
    let instance = instance.acl("guarded", &["hr"], json!({"script": "check()", "admin_overrides": "false"}));
    let world = world.with_instance(&instance.acl("case", &["hr"], json!({"decision_type": "deny"}))).await;

    for (table, decision) in [("case", "allowed"), ("guarded", "conditional"), ("sealed", "denied")] {
        assert_eq!(world.decision("root", "read", table).await, decision, "{table}");
    }
}

async fn a_hidden_column_is_unknown_and_not_empty(world: World) {
    for column in ["script", "condition", "active", "applies_to", "decision_type"] {
        let world = world.with_instance(&desk().acl("pay", &["hr"], json!({column: null}))).await;
        let answer = world.can("bo", "read", "pay").await;
        assert_eq!(answer["decision"], "conditional", "{column}");
        assert!(answer.to_string().contains("which the export hides"), "{answer}");
    }
    let may_deny = world.with_instance(&desk().acl("task", &["hr"], json!({"decision_type": null}))).await;
    assert_eq!(may_deny.readers("task").await, ["al conditional", "bo configured"]);
}

async fn an_incremental_import_ends_what_a_row_no_longer_gives(world: World) {
    let with = |terms| desk().table("pay", "").acl("pay", &["hr"], terms);
    let world = world.with_instance(&with(json!({"script": "check()"}))).await;
    for (terms, expected) in [(json!({}), vec!["bo configured"]), (json!({"active": "false"}), vec![])] {
        world.import_tables(&with(terms).files(), false).await;
        assert_eq!(world.readers("pay").await, expected);
    }
    let requested = json!({"user": "al", "role": "itil", "state": "pending_approval"});
    world.import_tables(&Instance::default().row("sys_user_has_role", requested).files(), false).await;
    assert_eq!(world.readers("task").await, ["bo configured"]);
}

async fn an_agent_has_the_rights_of_its_ai_user(world: World) {
    let agent = |instance: Instance, name: &str, user: &str, active: &str| {
        let instance = instance.row("sn_aia_agent", json!({"sys_id": name, "name": name}));
        instance.row("sn_aia_agent_config", json!({"agent": name, "run_as_user": user, "active": active}))
    };
    let instance = agent(agent(agent(desk(), "triage", "al", "true"), "paused", "al", "false"), "dynamic", "", "true");
    let world = world.with_instance(&instance).await;

    let expected = ["al configured", "bo configured", "paused conditional", "triage configured"];
    assert_eq!(world.readers("task").await, expected);
}

async fn a_sensitive_table_opens_a_finding_through_its_parent_s_acl(world: World) {
    let instance = desk().row("sysauto_script", json!({"name": "nightly", "script": "", "run_as": "al"}));
    let world = world.with_instance(&instance).await;
    world.set("finding", json!({"restricted_patterns": ["case"]})).await;
    assert_eq!(world.found("reachable_sensitive_domain").await, ["bo critical", "nightly critical"]);

    world.import_tables(&instance.acl("case", &["hr"], json!({"decision_type": "deny"})).files(), true).await;
    assert_eq!(world.found("reachable_sensitive_domain").await, ["bo critical"]);
}
