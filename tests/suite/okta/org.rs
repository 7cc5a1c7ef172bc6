//! An organisation's replies, from few words.

use std::collections::BTreeMap;

use selvage_connectors::Input;
use serde_json::{Value, json};

/// Each file's name, with its rows.
#[derive(Clone, Default)]
pub(super) struct Org(BTreeMap<String, Value>);

/// An id of a kind, made of a name's letters.
pub(super) fn id(start: &str, name: &str) -> String {
    format!("{start}{name:0<17}")
}

fn link(path: &str, id: &str) -> Value {
    json!({"href": format!("https://acme-admin.okta.com/api/v1/{path}/{id}")})
}

/// `name` is a user's, or else starts with `group` or `client`.
fn holder(name: &str) -> (&'static str, &'static str, String) {
    match name {
        _ if name.starts_with("group") => ("GROUP", "groups", id("00g", name)),
        _ if name.starts_with("client") => ("CLIENT", "clients", id("0oa", name)),
        _ => ("USER", "users", id("00u", name)),
    }
}

impl Org {
    pub(super) fn user(mut self, name: &str, status: &str, groups: &[&str]) -> Self {
        let (own, profile) = (id("00u", name), json!({"login": format!("{name}@acme.example"), "firstName": name}));
        let user = json!({"id": own, "status": status, "profile": profile, "_links": {"self": link("users", &own)}});
        for group in groups {
            self = self.row(&format!("group-users-{}", id("00g", group)), user.clone());
        }
        self.row("users", user)
    }

    pub(super) fn group(self, name: &str, kind: &str, title: &str) -> Self {
        let own = id("00g", name);
        self.row(
            "groups",
            json!({"id": own, "type": kind, "profile": {"name": title}, "_links": {"users": link("groups", &own)}}),
        )
    }

    pub(super) fn app(self, label: &str, name: &str, settings: Value) -> Self {
        let own = id("0oa", label);
        self.row("apps", json!({"id": own, "label": label, "name": name, "settings": settings, "_links": {"users": link("apps", &own)}}))
    }

    pub(super) fn client(self, name: &str, scopes: &[&str]) -> Self {
        let grant =
            |scope| json!({"id": id("oag", "a"), "scopeId": scope, "_links": {"app": link("apps", &id("0oa", name))}});
        let org = self.app(name, "oidc_client", json!({"oauthClient": {"application_type": "service"}}));
        scopes.iter().fold(org, |org, scope| org.row("grants", grant(scope)))
    }

    pub(super) fn assign(self, app: &str, name: &str, priority: u8, roles: &[&str]) -> Self {
        let (kind, collection, own) = holder(name);
        let mut row =
            json!({"id": own, "profile": {"samlRoles": roles}, "_links": {"app": link("apps", &id("0oa", app))}});
        if kind == "GROUP" {
            row["priority"] = priority.into()
        } else {
            row["scope"] = "USER".into()
        }
        self.row(&format!("app-{collection}"), row)
    }

    /// With `None`, its targets were not asked for.
    pub(super) fn admin(self, name: &str, role: &str, targets: Option<&[&str]>) -> Self {
        let each = |start| Vec::from_iter(targets.unwrap_or_default().iter().map(|it| json!({"id": id(start, it)})));
        let embedded = targets.map(|_| json!({"targets": {"groups": each("00g"), "catalog": {"apps": each("0oa")}}}));
        self.role(name, json!({"type": role, "label": role, "_embedded": embedded}))
    }

    /// `permissions` lack `okta.`, and `resources` are the ends of ORNs.
    pub(super) fn custom(mut self, name: &str, permissions: &str, resources: &[&str]) -> Self {
        let (role, set) = (id("cr0", name), id("iam", name));
        let permission = |it| json!({"label": format!("okta.{it}"), "_links": {"role": link("iam/roles", &role)}});
        let resource = |it| json!({"id": id("ire", "a"), "orn": format!("orn:okta:directory:00o1:{it}")});
        self.0.insert(
            format!("permissions-{name}"),
            json!({"permissions": Vec::from_iter(permissions.split(' ').map(permission))}),
        );
        self.0.insert(format!("resources-{set}"), json!({"resources": Vec::from_iter(resources.iter().map(resource))}));
        self.role(name, json!({"type": "CUSTOM", "label": "Custom", "role": role, "resource-set": set}))
    }

    pub(super) fn files(&self) -> Vec<Input> {
        self.0.iter().map(|(name, content)| Input::new(format!("{name}.json"), content.to_string())).collect()
    }

    fn role(self, name: &str, mut row: Value) -> Self {
        let (kind, collection, own) = holder(name);
        (row["id"], row["assignmentType"]) = ("IFIFAX2BIRGUSTQ".into(), kind.into());
        row["_links"] = json!({"assignee": link(collection, &own)});
        self.row("roles", row)
    }

    fn row(mut self, file: &str, row: Value) -> Self {
        self.0.entry(file.to_owned()).or_insert(json!([])).as_array_mut().unwrap().push(row);
        self
    }
}
