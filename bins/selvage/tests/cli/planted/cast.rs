//! The inventory and the leavers' reports are what the generator planted, wherever they are asked for.

use std::collections::BTreeSet;

use selvage_estate::{Estate, ManagedPolicies, Options, finding_settings, generate};
use selvage_storage_mongo::testing::TestDatabase;
use serde_json::{Value, json};

use super::exports::{Exports, list, text};
use crate::desk::Desk;

#[test]
fn on_the_embedded_store_and_through_a_server() {
    let (desk, estate) = imported(Desk::new());
    check(&desk, &estate);
    let server = desk.serve();
    check(&desk.client_of(&server, "read"), &estate);
    drop(server);

    // The suggested commands settle a look-alike either way.
    let (untidy, count) = (&estate.leavers[0].email, |it: &Value| list(it).count());
    for (command, counts) in [("unlink", (4, 1)), (" link", (5, 0))] {
        desk.paste(&desk.run(&["person", untidy]).exits(0).suggestion(command)).exits(0);
        let found = desk.run(&["person", untidy, "--json"]).json();
        assert_eq!((count(&found["accounts"]), count(&found["possible_accounts"])), counts);
    }
    desk.paste(&desk.run(&["agents"]).exits(0).suggestion("agents show")).exits(0).prints("Can be called by");
}

#[test]
fn on_mongodb() {
    let Some(database) = TestDatabase::fresh() else { return };
    let (desk, estate) = imported(Desk::new().with("SELVAGE_STORE", database.uri()));
    check(&desk, &estate);
}

fn imported(desk: Desk) -> (Desk, Estate) {
    let options = Options { planted: true, roles: 0, subscriptions: 1, ..Options::new(2, 3) };
    let estate = generate(&options, &ManagedPolicies::stand_ins()).unwrap();
    desk.run(&[&["settings", "set", "finding"][..], &finding_settings()].concat()).exits(0);
    Exports::of(&estate).import(&desk, None);
    (desk, estate)
}

pub(super) fn check(desk: &Desk, estate: &Estate) {
    let (found, mut planted) = (desk.items(&["agents"]), estate.agents.clone());
    let names = |items: &[&Value]| {
        let set_up = items.iter().flat_map(|it| list(it)).filter(|it| it["by_right"] != true);
        let mut names = Vec::from_iter(set_up.map(|it| text(&it["name"]).to_owned()));
        names.sort();
        names
    };
    for agent in &found {
        let owners = Value::from_iter(list(&agent["owners"]).map(|it| json!([it["name"], it["active"]])));
        let calls = names(&[&agent["tools"], &agent["knowledge_bases"], &agent["calls"]]);
        let told = json!([agent["name"], agent["platform"], agent["model"], owners, calls]);
        let place = planted.iter().position(|it| json!([it.name, it.platform, it.model, it.owners, it.calls]) == told);
        assert!(place.is_some(), "{told} is not among {planted:#?}");
        let own = planted.swap_remove(place.unwrap());

        // The first two people are the administrators.
        let people = list(&agent["invokers"]).filter(|it| it["kind"] == "person").map(|it| text(&it["name"]));
        let people: BTreeSet<_> = people.filter(|name| !is_administrator(name)).collect();
        assert!(own.invokers.is_empty() || people.iter().eq(&own.invokers), "{}: {people:?}", own.name);
        let mut leading = list(&agent["reads"]).take_while(|it| !it["sensitivity"].is_null());
        assert!(
            own.sensitive.is_none_or(|name| leading.any(|it| text(&it["name"]).contains(name))),
            "{}",
            agent["reads"]
        );
    }
    assert_eq!(planted, []);

    for leaver in &estate.leavers {
        let remains = leaver.accounts.iter().any(|(_, state)| *state == "enabled");
        let found = desk
            .run(&["person", &leaver.email, "--expect-no-access", "--json"])
            .exits(if remains { 3 } else { 0 })
            .json();
        let accounts: BTreeSet<_> =
            list(&found["accounts"]).map(|it| (text(&it["source_system"]), text(&it["state"]))).collect();
        assert_eq!(Vec::from_iter(accounts), leaver.accounts);
        assert_eq!(names(&[&found["possible_accounts"]]), leaver.possible_accounts);
        assert_eq!(names(&[&found["owns"]]), leaver.owns);
        assert_eq!(list(&found["systems_checked"]).count(), 5);
    }
}

fn is_administrator(name: &str) -> bool {
    !name.starts_with("leaver") && !name.starts_with("keeper") && (name.ends_with("001") || name.ends_with("002"))
}
