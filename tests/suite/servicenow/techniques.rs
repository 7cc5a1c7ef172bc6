//! Each way of gaining rights on an instance: where it works, and where a missing right or a limit stops it.

use std::collections::BTreeSet;

use itertools::Itertools as _;
use serde_json::{Value, json};

use super::instance::Instance;
use crate::authority::asking::{name, route};
use crate::harness::{Backend, World};

on_both_stores!(
    a_right_to_write_scripts_counts_unless_a_deny_unless_acl_stops_it,
    nobody_impersonates_an_administrator
);

const WRITER: &str = "snc_required_script_writer_permission";

/// The technique, what it gets to, the roles with which it works, and those with which it does not.
const CASES: [(&str, &str, &[&str], &[&str]); 6] = [
    ("run-script", "payroll", &["import_scheduler"], &["import_set_loader"]),
    ("edit-script", "payroll", &["business_rule_admin", WRITER], &["business_rule_admin"]),
    ("edit-acl", "payroll", &["security_admin"], &["itil"]),
    ("grant-role", "payroll", &["user_admin"], &["role_delegator"]),
    ("impersonate", "payroll", &["impersonator"], &["itil"]),
    ("use-connection", "entra", &["admin"], &["impersonator"]),
];

#[test]
fn every_technique_has_a_case() {
    let cases: BTreeSet<_> = CASES.iter().map(|case| format!("servicenow-{}", case.0)).collect();
    let system = selvage_systems::SYSTEMS.iter().find(|system| system.about().name == "ServiceNow").unwrap();
    assert_eq!(cases, system.techniques().iter().map(|technique| technique.id.to_owned()).collect());
    let manual = include_str!("../../../docs/sources/servicenow.md");
    assert!(cases.iter().all(|id| manual.contains(&format!("`{id}`"))));
}

#[tokio::test]
async fn each_technique_takes_its_own_roles() {
    let world = World::start(Backend::Embedded).await.unwrap();
    let client = json!({"name": "entra", "client_id": "c", "type": "oauth_provider"});
    let base = payroll().role("business_rule_admin").row("oauth_entity", client);
    for (technique, target, works, stopped) in CASES {
        let world = world.with_instance(&base.clone().user("works", works).user("stopped", stopped)).await;
        let items = world.items(&route("/who-can", &[("resource", target)])).await;
        let takes_it = |it: &&Value| it.to_string().contains(&format!("\"servicenow-{technique}\""));
        let found = items.iter().filter(takes_it).find(|it| name(it, "origin_id") == "works");
        assert_eq!(found.map(|it| &it["assurance"]), Some(&json!("configured")), "{technique}: {items:?}");
        assert!(!items.iter().map(|it| name(it, "origin_id")).contains("stopped"), "{technique} is not stopped");
        if target == "payroll" {
            assert!(world.items("/entities/works/reach").await.iter().any(|it| takes_it(&it)), "{technique} forwards");
        }
    }
}

/// Only `clerk` may read the table.
fn payroll() -> Instance {
    Instance::default().role("admin").table("payroll", "").acl("payroll", &["hr"], json!({})).user("clerk", &["hr"])
}

async fn a_right_to_write_scripts_counts_unless_a_deny_unless_acl_stops_it(world: World) {
    let write = json!({"operation": "write"});
    let instance = payroll().table("sys_script", "").acl("sys_script", &["dev"], write).user("bot", &["dev"]);
    // As on a stock instance, this one asks for its role in a script.
    let instance = instance.acl("sys_script", &[], json!({"operation": "create", "script": "x"}));
    world.import_tables(&instance.files(), true).await;
    assert_eq!(world.readers("payroll").await, ["bot configured", "clerk configured"]);
    assert_eq!(world.found("admin_access").await, ["bot high"]);

    let instance = instance.acl("sys_script", &["lead"], json!({"operation": "write", "decision_type": "deny"}));
    world.import_tables(&instance.files(), true).await;
    assert_eq!(world.readers("payroll").await, ["clerk configured"]);
    assert_eq!(world.found("admin_access").await, [""; 0]);
}

async fn nobody_impersonates_an_administrator(world: World) {
    let instance =
        payroll().table("secrets", "").user("root", &["admin"]).user("boss", &[]).user("desk", &["impersonator"]);
    let instance = instance
        .row("sys_user_group", json!({"sys_id": "admins", "name": "admins"}))
        .row("sys_user_grmember", json!({"user": "boss", "group": "admins"}))
        .row("sys_group_has_role", json!({"group": "admins", "role": "admin"}));
    world.import_tables(&instance.files(), true).await;
    assert!(world.readers("payroll").await.contains(&"desk configured".to_owned()));
    assert_eq!(world.readers("secrets").await, ["admins configured", "boss configured", "root configured"]);
}
