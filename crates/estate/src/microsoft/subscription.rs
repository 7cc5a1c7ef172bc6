//! One subscription: for each of its applications a function, a storage account and a vault, and who may use them.

use serde_json::{Value, json};

use super::directory::Directory;
use super::roles::{self, BLOB_KEEPER, BLOB_READER, CONTRIBUTOR, OWNER, READER, SECRETS_USER};
use crate::company::{Application, Company};
use crate::dice::Dice;

#[derive(Default)]
struct Subscription {
    scope: String,
    resources: Vec<Value>,
    vaults: Vec<Value>,
    assignments: Vec<Value>,
    eligible: Vec<Value>,
    denials: Vec<Value>,
}

/// Each reply with its file's name. `top` is the management group above it.
pub(super) fn make(
    dice: &mut Dice,
    company: &Company,
    directory: &mut Directory,
    id: &str,
    top: &str,
) -> [(&'static str, Value); 6] {
    let mut made = Subscription { scope: format!("/subscriptions/{id}"), ..Subscription::default() };
    let scope = made.scope.clone();
    made.assignments.push(made.role(dice, "roleAssignments", directory.team("security"), READER, top));
    made.assignments.push(made.role(dice, "roleAssignments", &directory.deployer, CONTRIBUTOR, &scope));
    made.eligible.push(made.role(
        dice,
        "roleEligibilityScheduleInstances",
        directory.administrators("platform"),
        OWNER,
        &scope,
    ));
    for (position, application) in dice.some(&company.applications, 12).into_iter().enumerate() {
        made.add(dice, directory, application, position);
    }
    let Subscription { resources, vaults, assignments, eligible, denials, .. } = made;
    let files = [
        ("resources", resources),
        ("key-vaults", vaults),
        ("role-definitions", roles::definitions(&scope)),
        ("role-assignments", assignments),
        ("eligible-roles", eligible),
        ("deny-assignments", denials),
    ];
    files.map(|(name, rows)| (name, json!({"value": rows})))
}

impl Subscription {
    /// The first application has one of everything, so that no listing is empty.
    fn add(&mut self, dice: &mut Dice, directory: &mut Directory, application: Application, position: usize) {
        let (name, is_first) = (format!("{}{}", application.name, dice.lower(5)), position == 0);
        let group = format!("{}/resourceGroups/{}", self.scope, application.name);
        let id = |kind: &str| format!("{group}/providers/Microsoft.{kind}/{name}");
        let resource = |kind: &str, prefix: &str| {
            let (name, kind) = (format!("{prefix}{name}"), format!("Microsoft.{kind}"));
            json!({
                "id": format!("{group}/providers/{kind}/{name}"),
                "name": name,
                "type": kind,
                "location": "westeurope",
            })
        };
        let (mut site, mut storage) = (resource("Web/sites", "fn-"), resource("Storage/storageAccounts", ""));
        let (identity, account) = (directory.add_managed_identity(dice, &name), id("Storage/storageAccounts"));
        site["identity"] = json!({"type": "SystemAssigned", "principalId": identity, "tenantId": directory.tenant});
        let sensitivity = if is_first { "restricted" } else { dice.word(&["confidential", "internal", "public"]) };
        storage["tags"] = json!({"sensitivity": sensitivity});

        let (team, role) = (directory.team(application.team), dice.word(&[BLOB_READER, BLOB_KEEPER]));
        self.assignments.push(self.role(dice, "roleAssignments", &identity, role, &account));
        self.assignments.push(self.role(dice, "roleAssignments", &identity, SECRETS_USER, &group));
        let role = dice.word(&[READER, CONTRIBUTOR, BLOB_READER]);
        let role =
            if directory.is_careful && ["restricted", "confidential"].contains(&sensitivity) { READER } else { role };
        self.assignments.push(self.role(dice, "roleAssignments", team, role, &group));

        let mut vault = resource("KeyVault/vaults", "kv-");
        self.resources.extend([site, storage, vault.clone()]);
        let policy =
            |holder: &str, secrets: Vec<&str>| json!({"objectId": holder, "permissions": {"secrets": secrets}});
        let policies = [policy(&identity, vec!["get"]), policy(team, dice.some(&["get", "list", "set", "delete"], 3))];
        vault["properties"] =
            json!({"enableRbacAuthorization": !is_first && dice.percent(60), "accessPolicies": policies});
        self.vaults.push(vault);
        if is_first || dice.percent(20) {
            let properties = json!({
                "denyAssignmentName": format!("Stack {name}"),
                "scope": account,
                "permissions": [{"actions": ["*/delete"]}],
                "principals": [{"id": "00000000-0000-0000-0000-000000000000", "type": "SystemDefined"}],
                "excludePrincipals": [{"id": directory.deployer, "type": "ServicePrincipal"}],
            });
            self.denials.push(record(dice, "denyAssignments", &account, properties));
        }
    }

    fn role(&self, dice: &mut Dice, kind: &str, holder: &str, role: &str, scope: &str) -> Value {
        let properties =
            json!({"principalId": holder, "roleDefinitionId": roles::id(&self.scope, role), "scope": scope});
        record(dice, kind, scope, properties)
    }
}

fn record(dice: &mut Dice, kind: &str, scope: &str, properties: Value) -> Value {
    let kind = format!("Microsoft.Authorization/{kind}");
    json!({"id": format!("{scope}/providers/{kind}/{}", dice.uuid()), "type": kind, "properties": properties})
}
