//! An Okta organisation, as its management API gives it.

use anyhow::Result;
use serde_json::{Value, json};

use crate::company::{Company, TEAMS};
use crate::dice::Dice;
use crate::files::Estate;

/// A person who has only an Okta account, and an AWS role that a group of theirs is assigned.
pub(crate) struct Operator<'a> {
    pub(crate) login: &'a str,
    pub(crate) provider: &'a str,
    pub(crate) role: &'a str,
}

pub(crate) fn export(dice: &mut Dice, company: &Company, operator: &Operator<'_>, out: &mut Estate) -> Result<()> {
    let link = |path: String| json!({"href": format!("https://{}.okta.com/api/v1/{path}", company.name)});
    let mut id = |start: &str| format!("{start}{}", dice.lower(17));
    let people =
        company.people.iter().map(|person| (person.login.as_str(), person.team)).chain([(operator.login, "on-call")]);
    let user = |(login, team): (&str, &'static str)| {
        let (id, email) = (id("00u"), format!("{login}@{}.example", company.name));
        let profile = json!({"login": email, "email": email, "firstName": login, "lastName": ""});
        (
            team,
            json!({"id": id, "status": "ACTIVE", "profile": profile, "_links": {"self": link(format!("users/{id}"))}}),
        )
    };
    let users = Vec::from_iter(people.map(user));
    let mut groups = Vec::new();
    for name in TEAMS.into_iter().chain(["on-call"]) {
        let id = id("00g");
        let members = users.iter().filter(|(team, _)| *team == name).map(|(_, user)| user.clone());
        out.add(&format!("okta/group-users-{id}"), members.collect())?;
        let links = json!({"users": link(format!("groups/{id}/users"))});
        groups.push(
            json!({"id": id, "type": "OKTA_GROUP", "profile": {"name": format!("okta-{name}")}, "_links": links}),
        );
    }
    let mut apps = Vec::new();
    let federation =
        ("amazon_aws", json!({"identityProviderArn": operator.provider}), json!({"samlRoles": [operator.role]}));
    let others = company.applications.iter().map(|application| (application.name, json!({}), json!({})));
    for (group, (name, settings, profile)) in groups.iter().rev().cycle().zip([federation].into_iter().chain(others)) {
        let id = id("0oa");
        let assignment = json!({"id": group["id"], "priority": 0, "profile": profile, "_links": {"app": link(format!("apps/{id}"))}});
        out.add(&format!("okta/app-groups-{id}"), json!([assignment]))?;
        apps.push(json!({
            "id": id, "name": name, "label": format!("{name} in Okta"), "status": "ACTIVE", "settings": {"app": settings},
            "_links": {"users": link(format!("apps/{id}/users"))},
        }));
    }
    let first = users.first().map_or(&Value::Null, |(_, user)| &user["_links"]["self"]);
    let role = json!({
        "id": id("ra1"), "label": "Super Administrator", "type": "SUPER_ADMIN", "status": "ACTIVE", "assignmentType": "USER",
        "_links": {"assignee": first},
    });
    out.add("okta/user-roles", json!([role]))?;
    out.add("okta/users", users.into_iter().map(|(_, user)| user).collect())?;
    out.add("okta/groups", groups.into())?;
    out.add("okta/apps", apps.into())
}
