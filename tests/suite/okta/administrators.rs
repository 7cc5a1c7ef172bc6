//! What each administrator can gain, and what stops them.

use std::collections::BTreeSet;

use serde_json::json;

use super::org::{Org, id};
use crate::authority::asking::route;
use crate::harness::World;

on_both_stores!(each_role_gains_what_its_permissions_and_targets_allow, only_a_super_administrator_manages_one);

fn staffed(names: &[&str]) -> Org {
    let org = Org::default().group("grouphr", "OKTA_GROUP", "hr").group("groupsales", "OKTA_GROUP", "sales");
    names.iter().filter(|name| !name.starts_with("client")).fold(org, |org, name| org.user(name, "ACTIVE", &[]))
}

async fn each_role_gains_what_its_permissions_and_targets_allow(world: World) {
    let expected = [
        ("appadmin", "configured"),
        ("clientdesk", "configured"),
        ("desk", "configured"),
        ("lister", ""),
        ("joiner", "configured"),
        ("keyer", "conditional"),
        ("otherapp", ""),
        ("otherdesk", ""),
        ("clientreader", ""),
        ("password", "conditional"),
        ("resetter", "configured"),
        ("unscoped", "conditional"),
        ("viewer", ""),
    ];
    let hr_users = format!("groups:{}:contained_resources", id("00g", "grouphr"));
    let org = staffed(&expected.map(|it| it.0))
        .user("clerk", "ACTIVE", &["grouphr"])
        .user("gone", "SUSPENDED", &["grouphr"])
        .app("payroll", "workday", json!({}))
        .app("chat", "slack", json!({}))
        .assign("payroll", "grouphr", 0, &[])
        .admin("appadmin", "APP_ADMIN", Some(&["payroll"]))
        .admin("otherapp", "APP_ADMIN", Some(&["chat"]))
        .admin("keyer", "APP_ADMIN", Some(&["clientdesk"]))
        .admin("desk", "HELP_DESK_ADMIN", Some(&["grouphr"]))
        .admin("otherdesk", "HELP_DESK_ADMIN", Some(&["groupsales"]))
        .admin("unscoped", "HELP_DESK_ADMIN", None)
        .admin("joiner", "GROUP_MEMBERSHIP_ADMIN", Some(&[]))
        .admin("viewer", "READ_ONLY_ADMIN", None)
        .client("clientdesk", &["okta.users.manage"])
        .admin("clientdesk", "ORG_ADMIN", None)
        .client("clientreader", &["okta.users.read"])
        .admin("clientreader", "SUPER_ADMIN", None)
        .custom("password", "users.credentials.resetPassword", &["users"])
        .custom("resetter", "users.credentials.manage", &[&hr_users])
        .custom("lister", "users.manage groups.read", &["groups"]);
    world.import(&org.files()).await;
    let gaining = expected.iter().filter(|it| !it.1.is_empty()).map(|(name, assurance)| format!("{name} {assurance}"));
    let all: BTreeSet<_> =
        gaining.chain(["clerk configured", "gone conditional", "hr configured"].map(str::to_owned)).collect();
    assert_eq!(world.who(&[("resource", "payroll")]).await, Vec::from_iter(all));

    let ways = world.get(&route("/who-can", &[("resource", "payroll")])).await.to_string();
    let system = selvage_systems::SYSTEMS.iter().find(|system| system.about().name == "Okta").unwrap();
    let manual = include_str!("../../../docs/sources/okta.md");
    assert!(system.techniques().iter().all(|it| ways.contains(it.id) && manual.contains(&format!("`{}`", it.id))));
    assert_eq!(world.decision("resetter", "okta.users.credentials.resetFactors", "okta://acme").await, "allowed");
    assert_eq!(world.decision("clientreader", "okta.users.manage", "okta://acme").await, "denied");
    assert_eq!(world.found("admin_access").await, [""; 0]);
    world.replay_every_run().await;
}

async fn only_a_super_administrator_manages_one(world: World) {
    let org = staffed(&["org", "desk"])
        .group("grouproot", "OKTA_GROUP", "root")
        .user("boss", "ACTIVE", &["grouproot"])
        .admin("grouproot", "SUPER_ADMIN", None)
        .admin("org", "ORG_ADMIN", None)
        .admin("desk", "HELP_DESK_ADMIN", Some(&[]))
        .client("clientci", &["okta.roles.manage"])
        .admin("clientci", "SUPER_ADMIN", None);
    // In any order of files.
    for file in org.files().into_iter().rev() {
        world.import(&[file]).await;
    }
    assert_eq!(world.found("admin_access").await, ["clientci high", "root high"]);
    assert_eq!(world.who(&[("resource", "boss")]).await, ["clientci configured", "root configured"]);
    assert!(world.who(&[("resource", "org")]).await.contains(&"desk conditional".to_owned()));
}
