//! A small tenant, written as Graph's and Resource Manager's own replies.

use std::time::Duration;

use itertools::Itertools as _;
use selvage_connectors::{Import, ImportOptions, Input, import};
use serde_json::{Value, json};

use crate::authority::asking::{name, route};
use crate::harness::World;

pub(super) const TENANT: &str = "00000001-0000-4000-8000-000000000000";
pub(super) const SUBSCRIPTION: &str = "/subscriptions/00000002-0000-4000-8000-000000000000";
pub(super) const OWNER: &str = "8e3af657-a8ff-443c-a75c-2fe8c4bcb635";
pub(super) const READ_BLOB: &str = "Microsoft.Storage/storageAccounts/blobServices/containers/blobs/read";
pub(super) const GET_SECRET: &str = "Microsoft.KeyVault/vaults/secrets/getSecret/action";
pub(super) const NOBODY: [&str; 0] = [];

pub(super) fn guid(number: usize) -> String {
    format!("{number:08}-0000-4000-8000-000000000000")
}

pub(super) fn resource(kind: &str, name: &str) -> String {
    format!("{SUBSCRIPTION}/resourceGroups/rg/providers/Microsoft.{kind}/{name}")
}

pub(super) fn payroll() -> String {
    resource("Storage/storageAccounts", "payroll")
}

pub(super) fn file(name: &str, content: Value) -> Input {
    Input::new(format!("{name}.json"), content.to_string())
}

pub(super) fn graph(collection: &str, rows: Value) -> Input {
    let context = format!("https://graph.microsoft.com/v1.0/$metadata#{collection}");
    file(&collection.replace('/', "-"), json!({"@odata.context": context, "value": rows}))
}

/// Each of these is `(number, name)`.
pub(super) fn directory(users: &[(usize, &str)], groups: &[(usize, &str)], apps: &[(usize, &str)]) -> Vec<Input> {
    let rows =
        |all: &[(usize, &str)]| all.iter().map(|(n, name)| json!({"id": guid(*n), "displayName": name})).collect();
    vec![graph("users", rows(users)), graph("groups", rows(groups)), graph("servicePrincipals", rows(apps))]
}

/// The members or owners of an object.
pub(super) fn related(collection: &str, of: usize, relation: &str, objects: &[(&str, usize)]) -> Input {
    let row = |(kind, n): &(&str, usize)| json!({"@odata.type": format!("#microsoft.graph.{kind}"), "id": guid(*n)});
    graph(&format!("{collection}('{}')/{relation}", guid(of)), objects.iter().map(row).collect())
}

/// A record of `Microsoft.Authorization`.
pub(super) fn authorization(kind: &str, scope: &str, name: &str, properties: Value) -> Value {
    let kind = format!("Microsoft.Authorization/{kind}");
    json!({"id": format!("{scope}/providers/{kind}/{name}"), "type": kind, "properties": properties})
}

pub(super) fn definition(id: &str, blocks: Value) -> Value {
    authorization("roleDefinitions", SUBSCRIPTION, id, json!({"roleName": id, "permissions": blocks}))
}

pub(super) fn assignment(principal: usize, role: &str, scope: &str) -> Value {
    let role = format!("{SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/{role}");
    let properties = json!({"principalId": guid(principal), "roleDefinitionId": role, "scope": scope});
    authorization("roleAssignments", scope, &guid(principal), properties)
}

/// It is about everyone, unless `properties` say otherwise.
pub(super) fn denial(name: &str, scope: &str, block: Value, properties: Value) -> Value {
    let everyone = json!([{"id": "00000000-0000-0000-0000-000000000000", "type": "SystemDefined"}]);
    let mut all = json!({"denyAssignmentName": name, "scope": scope, "permissions": [block], "principals": everyone});
    all.as_object_mut().unwrap().extend(properties.as_object().unwrap().clone());
    authorization("denyAssignments", scope, name, all)
}

/// What only this principal has a role on, in another subscription than the rest.
pub(super) fn prize(holder: usize) -> String {
    format!("/subscriptions/{}/resourcegroups/prize{holder}", guid(3))
}

pub(super) fn prizes(holders: impl IntoIterator<Item = usize>) -> Input {
    let give = |holder| {
        let role = "acdd72a7-3385-48ef-bd42-f606fba81ae7";
        let properties = json!({"principalId": guid(holder), "roleDefinitionId": role, "scope": prize(holder)});
        authorization("roleAssignments", &prize(holder), &guid(holder), properties)
    };
    file("prizes", holders.into_iter().map(give).collect())
}

pub(super) fn directory_role(principal: usize, role: &str, scope: &str) -> Value {
    json!({"principalId": guid(principal), "roleDefinitionId": role, "directoryScopeId": scope})
}

/// Microsoft Graph's service principal, and the assignments that give each holder a permission by its name.
pub(super) fn graph_permission(held: &[(usize, &str)]) -> (Value, Input) {
    let roles = held.iter().map(|(holder, name)| json!({"id": guid(holder + 5000), "value": name})).collect_vec();
    let api = json!({
        "id": guid(50),
        "appId": "00000003-0000-0000-c000-000000000000",
        "displayName": "Microsoft Graph",
        "appOwnerOrganizationId": "f8cdef31-a31e-4b4a-93e4-5f571e91255a",
        "appRoles": roles,
    });
    let give =
        |&(n, _): &(usize, _)| json!({"appRoleId": guid(n + 5000), "principalId": guid(n), "resourceId": guid(50)});
    (api, graph("appRoleAssignments", held.iter().map(give).collect()))
}

pub(super) fn configured<const N: usize>(names: [&str; N]) -> [String; N] {
    names.map(|name| format!("{name} configured"))
}

impl World {
    /// Gives what was sent.
    pub(super) async fn import_tenant(&self, files: &[Input]) -> Import {
        self.clock.advance(Duration::from_secs(1));
        let mut options = ImportOptions::new(self.clock.now());
        (options.complete, options.entra_tenant) = (true, Some(TENANT.to_owned()));
        let imported = import(files, &options).unwrap();
        for (position, sent) in imported.scans.iter().enumerate() {
            let wait = position + 1 == imported.scans.len();
            self.post(&format!("/ingest/normalized-graph?wait={wait}"), json!(sent.scan)).await;
        }
        imported
    }

    /// With no escalation, as are the next two.
    pub(crate) async fn who_directly(&self, query: &[(&str, &str)]) -> Vec<String> {
        self.who(&[query, &[("no_escalation", "true")]].concat()).await
    }

    pub(super) async fn who_may(&self, action: &str, resource: &str) -> Vec<String> {
        self.who_directly(&[("resource", resource), ("action", action)]).await
    }

    /// Each destination by name, with the assurance of each way to it.
    pub(super) async fn reached(&self, who: &str) -> Vec<String> {
        let items = self.items(&format!("/entities/{}/reach?no_escalation=true", who.replace(' ', "%20"))).await;
        let line = |it: &Value| format!("{} {}", name(it, "destination_id"), it["assurance"].as_str().unwrap());
        items.iter().map(line).sorted().dedup().collect()
    }

    pub(super) async fn notes(&self, query: &[(&str, &str)]) -> String {
        self.get(&route("/who-can", query)).await["not_evaluated"].to_string()
    }
}

/// All the receipts, as text.
pub(super) fn receipts(imported: &Import) -> String {
    imported.scans.iter().map(|it| json!(it.receipt)).join("\n")
}
