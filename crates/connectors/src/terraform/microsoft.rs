//! The facts of the `azurerm` and `azuread` providers' resources.

use serde_json::{Map, Value, json};

use super::facts::{Known, last_part, placeholder, unknown};
use super::plan::View;
use super::reading::{Reader, Reading};
use crate::azure::built_in_id;
use crate::guid::Guid;

/// Each type without `azurerm_`, and its type in Resource Manager.
const RESOURCES: [(&str, &str); 14] = [
    ("storage_account", "Microsoft.Storage/storageAccounts"),
    ("key_vault", "Microsoft.KeyVault/vaults"),
    ("user_assigned_identity", "Microsoft.ManagedIdentity/userAssignedIdentities"),
    ("linux_function_app", "Microsoft.Web/sites"),
    ("windows_function_app", "Microsoft.Web/sites"),
    ("function_app_flex_consumption", "Microsoft.Web/sites"),
    ("linux_web_app", "Microsoft.Web/sites"),
    ("windows_web_app", "Microsoft.Web/sites"),
    ("linux_virtual_machine", "Microsoft.Compute/virtualMachines"),
    ("windows_virtual_machine", "Microsoft.Compute/virtualMachines"),
    ("container_app", "Microsoft.App/containerApps"),
    ("logic_app_workflow", "Microsoft.Logic/workflows"),
    ("cognitive_account", "Microsoft.CognitiveServices/accounts"),
    ("search_service", "Microsoft.Search/searchServices"),
];
const IDENTITY: &str = "azurerm_user_assigned_identity";
const GRAPH_APP_ID: &str = "00000003-0000-0000-c000-000000000000";

pub(super) fn reader(kind: &str) -> Option<Reader> {
    Some(match kind {
        _ if arm_type(kind).is_some() => resource,
        "azurerm_role_assignment" => role_assignment,
        "azurerm_role_definition" => role_definition,
        "azurerm_federated_identity_credential" => identity_credential,
        "azuread_application" | "azuread_application_registration" => application,
        "azuread_service_principal" => service_principal,
        "azuread_application_federated_identity_credential" => application_credential,
        "azuread_app_role_assignment" => app_role_assignment,
        "azuread_directory_role_assignment" => directory_role_assignment,
        "azuread_group_member" => group_member,
        _ => return None,
    })
}

fn resource(it: &mut Reading<'_>) -> Known<()> {
    let (view, id) = (it.view, arm_id(it, it.view)?);
    let mut row = json!({"id": id, "name": last_part(&id), "location": view.text("location").unwrap_or("unknown"), "tags": it.tags()});
    if view.resource.kind == IDENTITY {
        row["principalId"] = object_id(view).into();
    }
    let kinds = view.text("identity/0/type").unwrap_or_default();
    if kinds.contains("SystemAssigned") {
        row["identity"]["principalId"] = object_id(view).into();
    }
    if kinds.contains("UserAssigned") {
        row["identity"]["userAssignedIdentities"] = assigned_identities(it)?.into();
    }
    it.export(&id, "resources.json".to_owned(), json!([row]));
    Ok(())
}

fn assigned_identities(it: &mut Reading<'_>) -> Known<Map<String, Value>> {
    let (path, mut all) = ("identity/0/identity_ids", Map::new());
    for source in it.view.sources("identity/*/identity_ids").into_iter().filter(|it| it.resource.kind == IDENTITY) {
        all.insert(arm_id(it, source)?.to_lowercase(), json!({"principalId": object_id(source)}));
    }
    if it.view.is_unknown(path) && all.is_empty() {
        return Err(unknown(path));
    }
    let known = Vec::from_iter(it.view.list(path).iter().filter_map(Value::as_str).map(str::to_lowercase));
    // A reference may be to what the attribute will be, and this side may be the earlier one.
    all.retain(|id, _| it.view.is_unknown(path) || known.contains(id));
    for id in known {
        let mut planned =
            it.setting.plan.views().filter(|it| it.text("id").is_some_and(|own| own.eq_ignore_ascii_case(&id)));
        let mut live = it
            .setting
            .live
            .entities
            .iter()
            .filter(|it| it.properties.text("identity_resource_id").as_ref() == Some(&id));
        match planned.next().map(object_id).or_else(|| Some(live.next()?.source_id.clone())) {
            Some(principal) => _ = all.insert(id, json!({ "principalId": principal })),
            None => it.doubts.push(format!("the identity {} is in neither the plan nor the scans", last_part(&id))),
        }
    }
    Ok(all)
}

fn role_assignment(it: &mut Reading<'_>) -> Known<()> {
    let (scope, principal, definition) = (scope(it, "scope")?, principal(it, "principal_id")?, role(it)?);
    let (name, condition) = (it.view.text("role_definition_name"), it.view.text("condition").unwrap_or_default());
    if it.view.is_unknown("condition") {
        return Err(unknown("condition"));
    }
    let row = json!({
        "type": "Microsoft.Authorization/roleAssignments",
        "principalId": principal,
        "roleDefinitionId": definition,
        "roleDefinitionName": name.unwrap_or_default(),
        "scope": scope,
        "condition": condition,
    });
    it.export(&format!("{scope} {principal} {definition}"), "role-assignments.json".to_owned(), json!([row]));
    Ok(())
}

/// The id of an assignment's definition.
fn role(it: &mut Reading<'_>) -> Known<String> {
    let is_definition = |kind: &str| kind == "azurerm_role_definition";
    let name = it.view.text("role_definition_name");
    let mut planned = it
        .setting
        .plan
        .views()
        .filter(|own| is_definition(&own.resource.kind) && name.is_some() && own.text("name") == name);
    let is_named = |text: &str| name.is_some_and(|name| name.eq_ignore_ascii_case(text));
    let mut live = it
        .setting
        .live
        .entities
        .iter()
        .filter(|it| it.source_id.contains("/roledefinitions/") && is_named(&it.display_name));
    (it.view.text("role_definition_id").and_then(Guid::last_in).map(|id| id.to_string()))
        .or_else(|| {
            Some(definition_id(it.view.source("role_definition_id", is_definition).or_else(|| planned.next())?))
        })
        .or_else(|| Some(last_part(&live.next()?.source_id).to_owned()))
        .or_else(|| built_in_id(name?).map(str::to_owned))
        .ok_or_else(|| match name {
            Some(name) => format!("the role {name} is not known: import `az role definition list`"),
            None => unknown("role_definition_id"),
        })
}

fn definition_id(definition: View<'_>) -> String {
    let known =
        ["role_definition_id", "id"].into_iter().find_map(|it| Guid::last_in(definition.text(it)?.split('|').next()?));
    known.map_or_else(|| guid(definition, "role_definition_id"), |id| id.to_string())
}

fn role_definition(it: &mut Reading<'_>) -> Known<()> {
    if it.view.is_unknown("permissions") {
        return Err(unknown("permissions"));
    }
    let block = |own: &Value| {
        let fields = [
            ("actions", "actions"),
            ("not_actions", "notActions"),
            ("data_actions", "dataActions"),
            ("not_data_actions", "notDataActions"),
        ];
        Value::from_iter(fields.map(|(name, field)| (field, own[name].as_array().cloned().unwrap_or_default())))
    };
    let (id, blocks) = (definition_id(it.view), Value::from_iter(it.view.list("permissions").iter().map(block)));
    let kind = "Microsoft.Authorization/roleDefinitions";
    let row = json!({"id": format!("/providers/{kind}/{id}"), "type": kind, "roleName": it.text("name")?, "permissions": blocks});
    it.export(&id, "role-definitions.json".to_owned(), json!([row]));
    Ok(())
}

fn identity_credential(it: &mut Reading<'_>) -> Known<()> {
    let is_used = |name: &&str| it.view.text(name).is_some() || !it.view.sources(name).is_empty();
    let identity = scope(it, ["user_assigned_identity_id"].into_iter().find(is_used).unwrap_or("parent_id"))?;
    let mut row = credential(it, "name", "audience")?;
    let id = format!("{identity}/federatedIdentityCredentials/{}", it.text("name")?);
    row["id"] = id.as_str().into();
    it.export(&id, "identity-credentials.json".to_owned(), json!([row]));
    let mut live = it
        .setting
        .live
        .entities
        .iter()
        .filter(|it| it.properties.text("identity_resource_id") == Some(identity.to_lowercase()));
    if let Some(principal) = live.next() {
        let row = json!({"id": identity, "name": last_part(&identity), "location": "unknown", "principalId": principal.source_id});
        it.export(&id, "resources.json".to_owned(), json!([row]));
    }
    Ok(())
}

fn credential(it: &Reading<'_>, name: &str, audiences: &str) -> Known<Value> {
    let audiences = it.view.list(audiences).iter().filter(|it| it.is_string());
    Ok(
        json!({"name": it.text(name)?, "issuer": it.text("issuer")?, "subject": it.text("subject")?, "audiences": Value::from_iter(audiences.cloned())}),
    )
}

fn application(it: &mut Reading<'_>) -> Known<()> {
    it.export(&object_id(it.view), "applications.json".to_owned(), json!([application_row(it.view)]));
    Ok(())
}

fn application_row(application: View<'_>) -> Value {
    let name = application.text("display_name").unwrap_or_default();
    json!({"id": object_id(application), "appId": client_id(application), "displayName": name, "identifierUris": []})
}

fn service_principal(it: &mut Reading<'_>) -> Known<()> {
    let (id, application) = (object_id(it.view), it.view.source("client_id", is_application));
    let client = it
        .view
        .text("client_id")
        .map(str::to_owned)
        .or(application.map(client_id))
        .ok_or_else(|| unknown("client_id"))?;
    // Microsoft's own is only looked up, and must not take the place of the scanned one.
    if client != GRAPH_APP_ID {
        let name =
            it.view.text("display_name").or(application.and_then(|it| it.text("display_name"))).unwrap_or_default();
        let enabled = *it.view.value("account_enabled") != false;
        let row = json!({"id": id, "appId": client, "displayName": name, "servicePrincipalType": "Application", "accountEnabled": enabled});
        it.export(&id, "service-principals.json".to_owned(), json!([row]));
    }
    Ok(())
}

fn application_credential(it: &mut Reading<'_>) -> Known<()> {
    let (row, planned) =
        (credential(it, "display_name", "audiences")?, it.view.source("application_id", is_application));
    let known =
        ["application_id", "application_object_id"].into_iter().find_map(|name| Guid::last_in(it.view.text(name)?));
    let id = known.map(|id| id.to_string()).or(planned.map(object_id)).ok_or_else(|| unknown("application_id"))?;
    let subject = format!("{id} {}", row["name"]);
    it.export(&subject, format!("federated-credentials-{id}.json"), json!([row]));
    // With its application beside it, the credential is that application's own.
    let mut live =
        it.setting.live.entities.iter().filter(|it| it.properties.text("application_object_id").as_ref() == Some(&id));
    let live = live.next().map(|it| json!({"id": id, "appId": it.properties.text("app_id"), "identifierUris": []}));
    let application = planned.filter(|it| object_id(*it) == id).map(application_row).or(live);
    application.into_iter().for_each(|row| it.export(&subject, "applications.json".to_owned(), json!([row])));
    Ok(())
}

fn app_role_assignment(it: &mut Reading<'_>) -> Known<()> {
    let (holder, api, role) =
        (principal(it, "principal_object_id")?, principal(it, "resource_object_id")?, it.text("app_role_id")?);
    let is_graph = it.setting.plan.views().any(|it| it.text("client_id") == Some(GRAPH_APP_ID) && object_id(it) == api);
    let name = if is_graph { "Microsoft Graph" } else { it.view.text("resource_display_name").unwrap_or_default() };
    let row = json!({"appRoleId": role, "principalId": holder, "resourceId": api, "resourceDisplayName": name});
    it.export(&format!("{holder} {api} {role}"), "app-role-assignments.json".to_owned(), json!([row]));
    Ok(())
}

fn directory_role_assignment(it: &mut Reading<'_>) -> Known<()> {
    let activated =
        it.view.source("role_id", |kind| kind == "azuread_directory_role").and_then(|role| role.text("template_id"));
    let (holder, role) = (principal(it, "principal_object_id")?, activated.map_or_else(|| it.text("role_id"), Ok)?);
    if it.view.is_unknown("directory_scope_id") && it.view.manages("directory_scope_id") {
        return Err(unknown("directory_scope_id"));
    }
    let scope = it.view.text("directory_scope_id").unwrap_or("/");
    let row = json!({"principalId": holder, "roleDefinitionId": role, "directoryScopeId": scope});
    it.export(&format!("{holder} {role} {scope}"), "directory-role-assignments.json".to_owned(), json!([row]));
    Ok(())
}

fn group_member(it: &mut Reading<'_>) -> Known<()> {
    let (group, member) = (it.text("group_object_id")?, principal(it, "member_object_id")?);
    let subject = format!("{group} {member}");
    it.export(&subject, format!("members-{group}.json"), json!([{ "id": member }]));
    // A group that is not known to be otherwise would have its whole list of members replaced by this one.
    it.export(&subject, "groups.json".to_owned(), json!([{"id": group, "groupTypes": []}]));
    Ok(())
}

fn is_application(kind: &str) -> bool {
    kind == "azuread_application" || kind == "azuread_application_registration"
}

fn arm_type(kind: &str) -> Option<&'static str> {
    RESOURCES.into_iter().find(|(own, _)| kind.strip_prefix("azurerm_") == Some(own)).map(|(_, kind)| kind)
}

/// The scope that an attribute names, or will once that exists.
fn scope(it: &Reading<'_>, attribute: &str) -> Known<String> {
    let is_scope = |kind: &str| arm_type(kind).is_some() || kind == "azurerm_resource_group";
    let planned = || arm_id(it, it.view.source(attribute, is_scope).ok_or_else(|| unknown(attribute))?);
    it.view.text(attribute).map_or_else(planned, |scope| Ok(scope.to_owned()))
}

fn arm_id(it: &Reading<'_>, resource: View<'_>) -> Known<String> {
    if let Some(id) = resource.text("id") {
        return Ok(id.to_owned());
    }
    let unnamed = || "the plan does not say which subscription it is for: pass --instance SUBSCRIPTION".to_owned();
    let own = resource.provider_setting("subscription_id").as_str();
    let subscription = own.or(it.setting.subscription.as_deref()).ok_or_else(unnamed)?;
    let text = |attribute| resource.text(attribute).ok_or_else(|| unknown(attribute));
    Ok(match arm_type(&resource.resource.kind) {
        Some(kind) => format!(
            "/subscriptions/{subscription}/resourceGroups/{}/providers/{kind}/{}",
            text("resource_group_name")?,
            text("name")?
        ),
        None => format!("/subscriptions/{subscription}/resourceGroups/{}", text("name")?),
    })
}

/// The object id that an attribute has, or will have once that principal exists.
fn principal(it: &Reading<'_>, attribute: &str) -> Known<String> {
    let is_principal = |kind: &str| arm_type(kind).is_some() || kind == "azuread_service_principal";
    let known = it.view.text(attribute).and_then(Guid::last_in).map(|id| id.to_string());
    known.or_else(|| it.view.source(attribute, is_principal).map(object_id)).ok_or_else(|| unknown(attribute))
}

fn object_id(resource: View<'_>) -> String {
    let known = ["object_id", "principal_id", "identity/0/principal_id"].into_iter().find_map(|it| resource.text(it));
    known.map_or_else(|| guid(resource, "object_id"), str::to_lowercase)
}

fn client_id(application: View<'_>) -> String {
    application.text("client_id").map_or_else(|| guid(application, "client_id"), str::to_owned)
}

fn guid(resource: View<'_>, attribute: &str) -> String {
    let digits = placeholder(&resource.resource.address, attribute);
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &digits[range]).join("-")
}
