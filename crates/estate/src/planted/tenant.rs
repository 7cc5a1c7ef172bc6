//! Adds applications, resources and roles to the exports of the Entra tenant and one of its subscriptions.

use anyhow::Result;
use serde_json::{Value, json};

use crate::Estate;
use crate::dice::Dice;
use crate::microsoft::{Sites, roles};

pub(super) struct Tenant<'a> {
    pub(super) sites: &'a Sites,
    pub(super) dice: &'a mut Dice,
    pub(super) out: &'a mut Estate,
}

impl Tenant<'_> {
    /// An application that a GitHub subject may sign in as. Gives its service principal's id.
    pub(super) fn application(&mut self, name: &str, subject: Option<&str>) -> Result<String> {
        let (app_id, issuer) = (self.dice.uuid(), "https://token.actions.githubusercontent.com");
        self.federated(name, &app_id, subject.map(|subject| (issuer, subject)))
    }

    /// The same for any issuer and subject.
    pub(super) fn federated(&mut self, name: &str, app_id: &str, token: Option<(&str, &str)>) -> Result<String> {
        let credentials = token.map(|(issuer, subject)| {
            json!({"name": "federated", "issuer": issuer, "subject": subject, "audiences": ["api://AzureADTokenExchange"]})
        });
        let application = json!({
            "id": self.dice.uuid(), "appId": app_id, "displayName": name,
            "federatedIdentityCredentials": Vec::from_iter(credentials),
        });
        self.append("entra/applications", application)?;
        self.principal(name, "Application", app_id)
    }

    /// A function app. Gives its managed identity's id.
    pub(super) fn function(&mut self, name: &str) -> Result<String> {
        let app_id = self.dice.uuid();
        let id = self.principal(&format!("id-{name}"), "ManagedIdentity", &app_id)?;
        let identity = json!({"type": "SystemAssigned", "principalId": id, "tenantId": self.sites.tenant});
        self.resource("Web/sites", name, ("identity", identity))?;
        Ok(id)
    }

    /// Gives the user's id.
    pub(super) fn user(&mut self, name: &str, address: &str, is_enabled: bool) -> Result<String> {
        let id = self.dice.uuid();
        let user = json!({
            "id": id, "displayName": name, "userPrincipalName": address, "mail": address, "accountEnabled": is_enabled,
        });
        self.append("entra/users", user)?;
        Ok(id)
    }

    /// Gives its id.
    pub(super) fn agent_identity(&mut self, name: &str, owner: &str) -> Result<String> {
        let id = self.dice.uuid();
        let identity = json!({
            "id": id, "displayName": name, "servicePrincipalType": "ServiceIdentity", "accountEnabled": true,
            "agentIdentityBlueprintId": self.dice.uuid(), "owners": [{"@odata.type": "#microsoft.graph.user", "id": owner}],
        });
        self.append("entra/service-principals", identity)?;
        Ok(id)
    }

    /// A Foundry project. Gives its ARM id.
    pub(super) fn project(&mut self, name: &str, agents: Vec<Value>) -> Result<String> {
        let (subscription, kind) = (&self.sites.subscription, "Microsoft.CognitiveServices/accounts");
        let id =
            format!("/subscriptions/{subscription}/resourceGroups/{name}/providers/{kind}/{name}-ai/projects/{name}");
        let project = json!({"id": id, "name": format!("{name}-ai/{name}"), "type": format!("{kind}/projects")});
        self.append(&format!("{subscription}/foundry-projects"), project)?;
        let path = format!("microsoft/{}/{subscription}/foundry-agents", self.sites.tenant);
        self.out.add(&path, json!({"object": "list", "data": agents, "has_more": false}))?;
        Ok(id)
    }

    /// A role with one data action.
    pub(super) fn define(&mut self, role: &str, name: &str, action: &str) -> Result<()> {
        let subscription = &self.sites.subscription;
        let definition = json!({
            "id": roles::id(&format!("/subscriptions/{subscription}"), role), "type": "Microsoft.Authorization/roleDefinitions",
            "properties": {"roleName": name, "permissions": [{"dataActions": [action]}]},
        });
        self.append(&format!("{subscription}/role-definitions"), definition)
    }

    /// A restricted storage account. Gives its ARM id.
    pub(super) fn storage(&mut self, name: &str) -> Result<String> {
        self.resource("Storage/storageAccounts", name, ("tags", json!({"sensitivity": "restricted"})))
    }

    pub(super) fn assign(&mut self, holder: &str, role: &str, scope: &str) -> Result<()> {
        let (kind, subscription) = ("Microsoft.Authorization/roleAssignments", &self.sites.subscription);
        let role = roles::id(&format!("/subscriptions/{subscription}"), role);
        let assignment = json!({
            "id": format!("{scope}/providers/{kind}/{}", self.dice.uuid()), "type": kind,
            "properties": {"principalId": holder, "roleDefinitionId": role, "scope": scope},
        });
        self.append(&format!("{subscription}/role-assignments"), assignment)
    }

    pub(super) fn define_in_directory(&mut self, role: &str, name: &str, actions: &[&str]) -> Result<()> {
        let permissions = json!([{ "allowedResourceActions": actions }]);
        self.append("entra/role-definitions", json!({"id": role, "displayName": name, "rolePermissions": permissions}))
    }

    pub(super) fn assign_in_directory(&mut self, holder: &str, role: &str) -> Result<()> {
        let assignment = json!({"principalId": holder, "roleDefinitionId": role, "directoryScopeId": "/"});
        self.append("entra/role-assignments", assignment)
    }

    fn principal(&mut self, name: &str, kind: &str, app_id: &str) -> Result<String> {
        let id = self.dice.uuid();
        let principal = json!({
            "id": id, "appId": app_id, "displayName": name, "servicePrincipalType": kind, "accountEnabled": true,
        });
        self.append("entra/service-principals", principal)?;
        Ok(id)
    }

    /// In a resource group of its own.
    fn resource(&mut self, kind: &str, name: &str, (key, value): (&str, Value)) -> Result<String> {
        let (kind, subscription) = (format!("Microsoft.{kind}"), &self.sites.subscription);
        let id = format!("/subscriptions/{subscription}/resourceGroups/{name}/providers/{kind}/{name}");
        let resource = json!({"id": id, "name": name, "type": kind, "location": "westeurope", key: value});
        self.append(&format!("{subscription}/resources"), resource)?;
        Ok(id)
    }

    fn append(&mut self, file: &str, row: Value) -> Result<()> {
        self.out.append(&format!("microsoft/{}/{file}", self.sites.tenant), "value", [row])
    }
}
