//! An Entra tenant, through Microsoft Graph.

use selvage_domain::Time;
use serde_json::Value;

use super::api::Api;
use super::harvest::{Harvest, Replies};
use crate::entra;
use crate::guid::Guid;

const SERVICE_PRINCIPALS: &str = "/v1.0/servicePrincipals?$select=id,appId,displayName,accountEnabled,\
    servicePrincipalType,appOwnerOrganizationId,alternativeNames,appRoles,oauth2PermissionScopes";
/// An application has at most 20 federated credentials, so here `$expand` leaves none out.
const APPLICATIONS: &str = "/v1.0/applications?$select=id,appId,displayName&$expand=federatedIdentityCredentials";
const USERS: &str = "/v1.0/users?$select=id,displayName,userPrincipalName,mail,accountEnabled,userType&$top=999";

pub(super) async fn read(graph: &Api, tenant: &str, since: Time, harvest: &mut Harvest) {
    let principals = graph.list(SERVICE_PRINCIPALS).await;
    let applications = graph.list(APPLICATIONS).await;
    let groups = graph.list("/v1.0/groups?$select=id,displayName&$top=999").await;

    let is_ours = |row: &Value| !row["appOwnerOrganizationId"].as_str().is_some_and(entra::is_microsoft);
    let is_managed = |row: &Value| row["servicePrincipalType"] == "ManagedIdentity";
    let is_user_assigned = |row: &Value| is_managed(row) && row["alternativeNames"][0] == "isExplicit=True";
    // Nobody owns a managed identity or one of Microsoft's applications, and that is no finding.
    let can_be_owned = |row: &Value| is_ours(row) && !is_managed(row);
    let of_principals = |relation, wanted| children(graph, "servicePrincipals", &principals, relation, wanted);
    let owners = (of_principals("owners", &can_be_owned).await)
        .and(children(graph, "applications", &applications, "owners", &|_| true).await)
        .and(children(graph, "groups", &groups, "owners", &|_| true).await);
    harvest.add(&entra::OWNERS, tenant, owners);
    harvest.add(&entra::MEMBERS, tenant, children(graph, "groups", &groups, "members", &|_| true).await);
    harvest.add(&entra::APP_ROLE_ASSIGNMENTS, tenant, of_principals("appRoleAssignedTo", &|_| true).await);
    let credentials = of_principals("federatedIdentityCredentials", &is_user_assigned).await;
    harvest.add(&entra::FEDERATED_CREDENTIALS, tenant, credentials);
    harvest.add(&entra::SERVICE_PRINCIPALS, tenant, principals);
    harvest.add(&entra::APPLICATIONS, tenant, applications);
    harvest.add(&entra::GROUPS, tenant, groups);
    harvest.add(&entra::USERS, tenant, graph.list(USERS).await);
    harvest.add(&entra::PERMISSION_GRANTS, tenant, graph.list("/v1.0/oauth2PermissionGrants").await);

    harvest.add(&entra::ROLE_DEFINITIONS, tenant, graph.list("/v1.0/roleManagement/directory/roleDefinitions").await);
    harvest.add(&entra::ROLE_ASSIGNMENTS, tenant, graph.list("/v1.0/roleManagement/directory/roleAssignments").await);
    harvest.add(&entra::SIGN_INS, tenant, sign_ins(graph, since).await);
}

/// One call for each parent, because `$expand` stops at 20 without saying so.
async fn children(
    graph: &Api,
    collection: &str,
    parents: &Replies,
    relation: &str,
    wanted: &(dyn Fn(&Value) -> bool + Sync),
) -> Replies {
    // Version 1.0 leaves service principals out of a group's members and owners.
    let version = if collection == "groups" { "beta" } else { "v1.0" };
    let select = if matches!(relation, "owners" | "members") { "?$select=id,displayName" } else { "" };
    let call = |id: Guid| async move {
        let mut replies = graph.list(&format!("/{version}/{collection}/{id}/{relation}{select}")).await;
        for document in &mut replies.documents {
            // Graph calls owners and members just `directoryObjects`, and the importer must know whose they are.
            document.envelope.insert("@odata.context".into(), format!("#{collection}('{id}')/{relation}").into());
        }
        replies
    };
    let ids = parents.rows().filter(|row| wanted(row)).filter_map(|row| Guid::parse(row["id"].as_str()?));
    Replies::for_each(ids.collect(), call).await.after(parents)
}

async fn sign_ins(graph: &Api, since: Time) -> Replies {
    let call = |kind| async move {
        let filter = format!("createdDateTime ge {since} and signInEventTypes/any(t: t eq '{kind}')");
        graph.list(&format!("/beta/auditLogs/signIns?$filter={filter}")).await
    };
    call("servicePrincipal").await.and(call("managedIdentity").await)
}
