//! Users and groups, and the roles that they have.

use serde_json::{Value, json};

use super::acls::Roles;
use super::instance::Instance;
use crate::company::{Application, Company, TEAMS};

pub(super) struct Account {
    pub(super) user: Value,
    pub(super) is_ai: bool,
}

/// Returns an account for each application: an AI user for every fourth, and otherwise an integration's.
pub(super) fn add(instance: &mut Instance, company: &Company, roles: &Roles) -> Vec<Account> {
    let operations = group(instance, "Operations", &json!(""));
    instance.insert("sys_group_has_role", json!({"group": operations, "role": roles.itil, "inherits": "true"}));
    for team in TEAMS {
        let parent = Some(&operations).filter(|_| ["platform", "support"].contains(&team));
        let group = group(instance, team, parent.unwrap_or(&json!("")));
        let owned = company.applications.iter().zip(&roles.of_applications).filter(|(it, _)| it.team == team);
        for (_, pair) in owned {
            let (role, inherits) = (instance.dice.pick(pair), instance.flag(85));
            instance.insert("sys_group_has_role", json!({"group": group, "role": role, "inherits": inherits}));
        }
        for person in company.people.iter().filter(|person| person.team == team) {
            let user = user(instance, &person.login, &person.email, "human");
            instance.insert("sys_user_grmember", json!({"user": user, "group": group}));
            let is_first = person.login == company.people[0].login;
            let own = [
                (&roles.admin, if company.is_careful { 100 * usize::from(is_first) } else { 5 }),
                (&roles.cleared, 30),
            ]
            .into_iter();
            let own = own.filter(|(_, chance)| instance.dice.percent(*chance)).map(|(role, _)| role).collect();
            give(instance, &user, own, &[Some(&group), parent]);
        }
    }
    let account = |(index, (application, pair)): (usize, (&Application, &[Value; 2]))| {
        let is_ai = index % 4 == 0;
        let (prefix, kind) = if is_ai { ("ai", "ai_agent") } else { ("svc", "machine") };
        let user = user(instance, &format!("{prefix}.{}", application.name), "", kind);
        let role =
            if instance.dice.percent(8) && !company.is_careful { &roles.admin } else { instance.dice.pick(pair) };
        give(instance, &user, vec![role], &[]);
        Account { user, is_ai }
    };
    company.applications.iter().zip(&roles.of_applications).enumerate().map(account).collect()
}

/// As ServiceNow does, it also writes a row for each role that the user inherits.
fn give(instance: &mut Instance, user: &Value, own: Vec<&Value>, groups: &[Option<&Value>]) {
    let of_group = |group: &&Value| instance.find("sys_group_has_role", "group", group, "role");
    let mut inherited: Vec<_> = groups.iter().flatten().flat_map(of_group).collect();
    let contained = |role| instance.find("sys_user_role_contains", "role", role, "contains");
    let contained: Vec<_> = own.iter().copied().chain(&inherited).flat_map(contained).collect();
    inherited.extend(contained);
    for (role, is_inherited) in own.into_iter().map(|it| (it, "false")).chain(inherited.iter().map(|it| (it, "true"))) {
        let row = json!({"user": user, "role": role, "state": "active", "inherited": is_inherited});
        instance.insert("sys_user_has_role", row);
    }
}

fn user(instance: &mut Instance, login: &str, email: &str, kind: &str) -> Value {
    let row = json!({
        "user_name": login, "name": login, "email": email, "identity_type": kind, "active": instance.flag(95),
        "locked_out": "false", "web_service_access_only": (kind == "machine").to_string(),
        "internal_integration_user": "false",
    });
    instance.insert("sys_user", row)
}

fn group(instance: &mut Instance, name: &str, parent: &Value) -> Value {
    instance.insert("sys_user_group", json!({"name": name, "parent": parent, "active": "true"}))
}
