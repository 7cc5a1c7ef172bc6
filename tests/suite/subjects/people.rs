//! A person's accounts, those that may be theirs, and who has left.

use std::time::Duration;

use serde_json::{Value, json};

use super::{NONE, each};
use crate::authority::company::{Company, PROD, document, statement};
use crate::harness::{Graph, World};

on_both_stores!(
    a_leaver_s_live_accounts_are_found_though_the_home_one_is_removed,
    an_iam_user_is_linked_by_its_tag_and_keeps_its_own_findings,
    look_alikes_are_suggested_until_they_are_linked_or_refused,
    an_address_that_nobody_has_had_is_no_clean_leaver,
);

const ANN: &str = "/person?who=Ann@acme.example";

fn disabled(name: &str) -> Value {
    json!({"email": format!("{name}@acme.example"), "enabled": false})
}

async fn a_leaver_s_live_accounts_are_found_though_the_home_one_is_removed(world: World) {
    let directory = Graph::of("directory").team("staff", 20).person("okta", "ann");
    let crm = Graph::of("crm").person("crm", "ann").grant("crm-ann", "leads");
    world.send(&directory).await;
    world.send(&crm).await;
    world.send(&Graph::of("wiki").account("wiki", "ann", json!({"email": "ann@acme.example"}))).await;
    assert_eq!(world.found("leaver_access").await, NONE);

    world.send(&directory.clone().account("okta", "ann", disabled("ann"))).await;
    assert_eq!(world.found("leaver_access").await, ["ann high", "ann medium"]);
    let risks = world.items("/risks").await;
    assert_eq!(each(&json!(risks), "title"), ["ann is still enabled in crm, though ann is disabled in Okta"]);
    assert_eq!(risks[0]["fix"]["title"], "Disable or remove ann in crm, and ann in wiki.");
    world.try_every_fix().await;

    for _ in 0..2 {
        world.send(&directory.without(["okta-ann"])).await;
        world.pass(Duration::from_hours(49)).await;
    }
    let ann = world.get(ANN).await;
    assert_eq!(each(&ann["accounts"], "state"), ["removed", "enabled", "unknown"]);
    assert_eq!(
        (each(&ann["accounts"][1]["access"], "name"), &ann["accounts"][2]["access"]),
        (vec!["leads"], &json!([]))
    );
    assert_eq!((&ann["access_remains"], each(&ann["findings"], "severity")), (&json!(true), vec!["high", "medium"]));
    let scanned = each(&ann["systems_checked"], "scanned_at");
    assert_eq!(each(&ann["systems_checked"], "source_system"), ["crm", "okta", "wiki"]);
    assert!(scanned[0] < scanned[2] && scanned[2] < scanned[1], "{scanned:?}");

    world.send(&crm.account("crm", "ann", disabled("ann"))).await;
    world.send(&Graph::of("wiki").account("wiki", "ann", disabled("ann"))).await;
    assert_eq!(
        (world.get(ANN).await["access_remains"].clone(), world.found("leaver_access").await.len()),
        (json!(false), 0)
    );
    world.replay_every_run().await;
}

async fn an_iam_user_is_linked_by_its_tag_and_keeps_its_own_findings(world: World) {
    let user = |name: &str, tags: Value| {
        let policy = json!({"PolicyName": "own", "PolicyDocument": document(&json!([statement("Allow", "*", "*")]))});
        json!({"Arn": format!("arn:aws:iam::{PROD}:user/{name}"), "UserName": name, "UserPolicyList": [policy], "Tags": tags})
    };
    let tag = json!([{"Key": "E-Mail", "Value": "ANN@acme.example"}]);
    let users = [user("laptop", tag.clone()), user("desk", tag), user("bob@acme.example", json!([]))];
    let dump = json!({"RoleDetailList": [], "UserDetailList": users, "GroupDetailList": []});
    world.import(&Company::new([]).file(&format!("{PROD}/iam.json"), dump).files()).await;
    world.send(&Graph::of("directory").account("okta", "ann", disabled("ann")).person("okta", "bob")).await;

    let mut accounts =
        each(&world.get(ANN).await["accounts"], "name").into_iter().map(str::to_owned).collect::<Vec<_>>();
    accounts.sort();
    assert_eq!(accounts, ["ann", "desk", "laptop"]);
    assert_eq!(world.get("/person?who=bob@acme.example").await["accounts"].as_array().unwrap().len(), 2);
    assert_eq!(world.found("leaver_access").await, ["desk high", "laptop high"]);
    assert_eq!(world.found("admin_access").await, ["bob@acme.example high", "desk high", "laptop high"]);
}

async fn look_alikes_are_suggested_until_they_are_linked_or_refused(world: World) {
    let at = |address: &str| json!({"email": address, "enabled": true});
    let directory = Graph::of("directory")
        .account("okta", "Zoë Müller", json!({"email": "zoe.muller@acme.example", "enabled": false}))
        .account("okta", "second", json!({"upn": "adm-zoe.muller@acme.example", "enabled": true}))
        .account("okta", "guest", json!({"upn": "zoe.muller_other.example#EXT#@acme.example", "enabled": false}))
        .account("okta", "Zoe Miller", at("zmuller@acme.example"))
        .account("okta", "Adam Muller", at("adam.muller@acme.example"));
    let crm = Graph::of("crm").account("crm", "Muller, Zoe", at("z123@partner.example")).account(
        "crm",
        "old login",
        json!({"user_name": "zmuller", "enabled": true}),
    );
    world.send(&directory).await;
    world.send(&crm).await;
    let suggested = async || {
        let found = world.get("/person?who=zoe.muller@acme.example").await;
        let mut names = each(&found["possible_accounts"], "name").into_iter().map(str::to_owned).collect::<Vec<_>>();
        names.sort();
        (names.join(" | "), found["accounts"].as_array().unwrap().len(), found["access_remains"] == true)
    };
    assert_eq!(suggested().await, ("Muller, Zoe | guest | old login | second".to_owned(), 1, true));
    assert_eq!(world.items("/correlations").await.len(), 0);

    let home = world.id("zoe.muller@acme.example").await;
    let mut blocklist = Vec::new();
    for other in ["z123@partner.example", "zmuller"] {
        blocklist.push(json!({"entity_a": home, "entity_b": world.id(other).await}));
    }
    let link = json!({"entity_ids": [home, world.id("second").await], "kind": "SAME_ENTITY"});
    world.set("correlation", json!({"blocklist": blocklist, "manual_links": [link]})).await;
    assert_eq!(suggested().await, ("guest".to_owned(), 2, true));
    assert_eq!(world.found("leaver_access").await, ["second medium"]);
}

async fn an_address_that_nobody_has_had_is_no_clean_leaver(world: World) {
    world.send(&Graph::of("crm").account("crm", "login", json!({"user_name": "ann"})).node("workload", "job")).await;
    assert_eq!(world.call("GET", "/person?who=nobody@acme.example", ()).await.status, 404);
    assert_eq!(world.call("GET", "/person?who=job", ()).await.status, 400);
    let ann = world.get(ANN).await;
    assert_eq!((each(&ann["possible_accounts"], "name"), &ann["access_remains"]), (vec!["login"], &json!(true)));
    assert!(ann["not_evaluated"][0].as_str().unwrap().contains("ServiceNow"), "{ann}");
}
