//! An Entra tenant, through Microsoft Graph.

use selvage_domain::Time;
use serde_json::Value;

use super::api::Api;
use super::definitions;
use super::harvest::{Harvest, Replies};
use crate::entra;
use crate::guid::Guid;
use crate::import::{Format, Shape};

const SERVICE_PRINCIPALS: &str = "/v1.0/servicePrincipals?$select=id,appId,displayName,accountEnabled,\
    servicePrincipalType,appOwnerOrganizationId,alternativeNames,appRoles,oauth2PermissionScopes,\
    agentIdentityBlueprintId";
/// An application has at most 20 federated credentials, so here `$expand` leaves none out.
const APPLICATIONS: &str = "/v1.0/applications?$select=id,appId,displayName&$expand=federatedIdentityCredentials";
const USERS: &str = "/v1.0/users?$select=id,displayName,userPrincipalName,mail,accountEnabled,userType,identityParentId,\
    onPremisesSyncEnabled&$top=999";
const GROUPS: &str = "/v1.0/groups?$select=id,displayName,visibility,groupTypes,mailEnabled,securityEnabled,\
    isAssignableToRole,onPremisesSyncEnabled&$top=999";
const ROLES: &str = "/v1.0/roleManagement/directory";

/// Reading these takes a permission of its own. As a listing apart, their failure holds up no other group's removals.
/// A group is hidden from its creation on, so it never moves from one listing to the other.
static HIDDEN_MEMBERS: Format = Format { id: "hidden-members", command: "", shape: Shape::Assigned, ..entra::MEMBERS };
static UNIT_MEMBERS: Format = Format { id: "unit-members", command: "", shape: Shape::Assigned, ..entra::MEMBERS };

pub(super) async fn read(graph: &Api, tenant: &str, since: Time, harvest: &mut Harvest) {
    let principals = graph.list(SERVICE_PRINCIPALS).await;
    let applications = graph.list(APPLICATIONS).await;
    let groups = graph.list(GROUPS).await;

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
    let is_hidden =
        |row: &Value| row["visibility"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("HiddenMembership"));
    harvest.add(&entra::MEMBERS, tenant, children(graph, "groups", &groups, "members", &|row| !is_hidden(row)).await);
    let mut hidden = children(graph, "groups", &groups, "members", &is_hidden).await;
    if hidden.failures.len() > groups.failures.len() {
        hidden.warnings.push("reading a group with hidden membership takes the permission Member.Read.Hidden".into());
    }
    harvest.add(&HIDDEN_MEMBERS, tenant, hidden);
    harvest.add(&entra::APP_ROLE_ASSIGNMENTS, tenant, of_principals("appRoleAssignedTo", &|_| true).await);
    let credentials = of_principals("federatedIdentityCredentials", &is_user_assigned).await;
    harvest.add(&entra::FEDERATED_CREDENTIALS, tenant, credentials);
    harvest.add(&entra::SERVICE_PRINCIPALS, tenant, principals);
    harvest.add(&entra::APPLICATIONS, tenant, applications);
    harvest.add(&entra::ELIGIBLE_MEMBERS, tenant, eligible_members(graph, &groups).await);
    harvest.add(&entra::GROUPS, tenant, groups);
    harvest.add(&entra::USERS, tenant, graph.list(USERS).await);
    harvest.add(&entra::PERMISSION_GRANTS, tenant, graph.list("/v1.0/oauth2PermissionGrants").await);

    let assignments = graph.list(&format!("{ROLES}/roleAssignments")).await;
    let eligible = graph.list(&format!("{ROLES}/roleEligibilityScheduleInstances")).await.unless_unlicensed();
    let listed = graph.list(&format!("{ROLES}/roleDefinitions")).await;
    let by_id = |id: &str| format!("{ROLES}/roleDefinitions/{id}");
    let defined = definitions::complete(graph, listed, &[&assignments, &eligible], by_id).await;
    harvest.add(&entra::ROLE_DEFINITIONS, tenant, defined.after(&assignments));
    harvest.add(&entra::ROLE_ASSIGNMENTS, tenant, assignments);
    harvest.add(&entra::ELIGIBLE_ROLES, tenant, eligible);
    let units = graph.list("/v1.0/directory/administrativeUnits").await;
    let members = children(graph, "directory/administrativeUnits", &units, "members", &|_| true).await;
    harvest.add(&UNIT_MEMBERS, tenant, members);
    harvest.add(&entra::UNITS, tenant, units);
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
        let mut replies = graph.list_children(&format!("/{version}/{collection}/{id}/{relation}{select}")).await;
        for document in &mut replies.documents {
            // Graph calls owners and members just `directoryObjects`, and the importer must know whose they are.
            document.envelope.insert("@odata.context".into(), format!("#{collection}('{id}')/{relation}").into());
        }
        replies
    };
    let ids = parents.rows().filter(|row| wanted(row)).filter_map(|row| Guid::parse(row["id"].as_str()?));
    Replies::for_each(ids.collect(), call).await.after(parents)
}

/// Graph lists these for one group at a time. If the first call is refused, so would thousands of others be.
async fn eligible_members(graph: &Api, groups: &Replies) -> Replies {
    let call = |id: Guid| async move {
        let list = "/v1.0/identityGovernance/privilegedAccess/group/eligibilityScheduleInstances";
        graph.list_children(&format!("{list}?$filter=groupId eq '{id}'")).await
    };
    let mut ids = groups.rows().filter(|row| can_have_eligible(row)).filter_map(|row| Guid::parse(row["id"].as_str()?));
    let first = Replies::for_each(Vec::from_iter(ids.next()), call).await;
    let is_refused = first.failures.iter().any(|failure| failure.denied || failure.is_unlicensed());
    let rest: Vec<_> = if is_refused { Vec::new() } else { ids.collect() };
    first.unless_unlicensed().and(Replies::for_each(rest, call).await).after(groups)
}

/// Privileged Identity Management takes no group that is dynamic, synchronised or Exchange's.
fn can_have_eligible(group: &Value) -> bool {
    let has_type = |kind: &str| group["groupTypes"].as_array().is_some_and(|types| types.iter().any(|it| it == kind));
    !has_type("DynamicMembership")
        && group["onPremisesSyncEnabled"] != true
        && (has_type("Unified") || group["mailEnabled"] != true)
}

async fn sign_ins(graph: &Api, since: Time) -> Replies {
    let call = |kind| async move {
        let filter = format!("createdDateTime ge {since} and signInEventTypes/any(t: t eq '{kind}')");
        graph.list(&format!("/beta/auditLogs/signIns?$filter={filter}")).await
    };
    call("servicePrincipal").await.and(call("managedIdentity").await)
}
