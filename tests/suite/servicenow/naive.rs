//! The answers about a made-up instance, against a plain reading of its tables for one request at a time.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;
use selvage_connectors::Input;
use selvage_estate::{ManagedPolicies, Options};
use serde_json::Value;

use crate::authority::asking::name;
use crate::harness::{Backend, World};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Answer {
    No,
    Perhaps,
    Yes,
}

struct Tables(BTreeMap<String, Vec<Value>>);

#[tokio::test]
async fn who_can_and_reach_agree_with_a_naive_evaluator() {
    let estate = selvage_estate::generate(&Options { roles: 0, ..Options::new(7, 1) }, &ManagedPolicies::stand_ins());
    let estate = estate.unwrap();
    let files = estate.files().filter_map(|(path, bytes)| Some(Input::new(path.strip_prefix("servicenow/")?, bytes)));
    let files = files.collect_vec();
    let rows =
        |file: &Input| serde_json::from_slice::<Value>(&file.bytes).unwrap()["result"].as_array().unwrap().clone();
    let tables = Tables(files.iter().map(|file| (file.name.replace(".json", ""), rows(file))).collect());
    let world = World::start(Backend::Embedded).await.unwrap();
    world.import_tables(&files, true).await;

    let mut reached = BTreeMap::new();
    for user in &tables.0["sys_user"] {
        let login = text(&user["user_name"]);
        reached.insert(login, world.items(&format!("/entities/{login}/reach?no_escalation=true")).await);
    }
    let mut seen = BTreeSet::new();
    for (table, operation) in tables.0["sys_db_object"].iter().cartesian_product(["read", "create"]) {
        let listed = world.who_directly(&[("resource", text(&table["name"])), ("action", operation)]).await;
        for user in &tables.0["sys_user"] {
            let (login, expected) = (text(&user["user_name"]), tables.answer(user, table, operation));
            let is_listed = |assurance| listed.contains(&format!("{login} {assurance}"));
            let on_table = reached[login].iter().filter(|it| name(it, "destination_id") == table["name"]);
            let by_reach = on_table.map(|item| in_reach(item, operation)).max().unwrap_or(Answer::No);
            let by_who_can = answer(is_listed("configured"), is_listed("conditional"));
            assert_eq!([by_who_can, by_reach], [expected; 2], "{login} {operation} {}", table["name"]);
            seen.insert(expected);
        }
    }
    assert_eq!(seen.len(), 3);
}

fn in_reach(item: &Value, operation: &str) -> Answer {
    let has = |list: &Value, wanted: &str| list.as_array().is_some_and(|list| list.iter().any(|it| it == wanted));
    let gives = |list: &Value| {
        has(&list["actions"], operation) || (has(&list["actions"], "*") && !has(&list["not_actions"], operation))
    };
    answer(item["assurance"] == "configured" && gives(&item["sure_actions"]), gives(item))
}

fn answer(is_sure: bool, is_possible: bool) -> Answer {
    match (is_sure, is_possible) {
        (true, _) => Answer::Yes,
        (_, true) => Answer::Perhaps,
        _ => Answer::No,
    }
}

fn text(field: &Value) -> &str {
    field.get("value").unwrap_or(field).as_str().unwrap()
}

impl Tables {
    fn answer(&self, user: &Value, table: &Value, operation: &str) -> Answer {
        // The instance has already written down what each user inherits.
        let roles = self.role_names("sys_user_has_role", "user", user, "role");
        let best = answer(user["active"] == "true", true);
        if roles.contains(&"admin") {
            return best;
        }
        let parent = |table: &&Value| self.row("sys_db_object", &table["super_class"]);
        let lineage = std::iter::successors(Some(table), parent).map(|table| text(&table["name"])).chain(["*"]);
        let (mut allowed, mut left, mut nearest) = (Answer::No, best, Answer::Yes);
        for name in lineage {
            let is_on = |acl: &&Value| acl["name"] == name && acl["operation"] == operation && acl["active"] == "true";
            let (denies, allows): (Vec<_>, Vec<_>) =
                self.0["sys_security_acl"].iter().filter(is_on).partition(|acl| acl["decision_type"] == "deny");
            let applies = |acl: &Value| answer(acl["applies_to"] == "", true);
            for acl in denies {
                left = left.min(self.passes(acl, &roles).max(answer(false, applies(acl) < Answer::Yes)));
            }
            for acl in &allows {
                allowed = allowed.max(self.passes(acl, &roles).min(applies(acl)).min(nearest));
            }
            nearest = nearest.min(answer(allows.is_empty(), allows.iter().all(|acl| applies(acl) < Answer::Yes)));
        }
        allowed.min(left)
    }

    fn passes(&self, acl: &Value, roles: &[&str]) -> Answer {
        let asked = self.role_names("sys_security_acl_role", "sys_security_acl", acl, "sys_user_role");
        let has_role = asked.is_empty() || asked.iter().any(|role| *role == "public" || roles.contains(role));
        answer(has_role && acl["script"] == "" && acl["condition"] == "", has_role)
    }

    fn role_names(&self, table: &str, owner_column: &str, owner: &Value, role_column: &str) -> Vec<&str> {
        let rows = self.0[table].iter().filter(|row| text(&row[owner_column]) == owner["sys_id"]);
        rows.map(|row| text(&self.row("sys_user_role", &row[role_column]).unwrap()["name"])).collect()
    }

    fn row(&self, table: &str, reference: &Value) -> Option<&Value> {
        self.0[table].iter().find(|row| row["sys_id"] == text(reference))
    }
}
