//! Groups, administrative units, owners, agent users, and the link to Identity Center.

use selvage_connectors::{ImportOptions, import};
use serde_json::json;

use super::tenant::{
    NOBODY, OWNER, SUBSCRIPTION, TENANT, assignment, configured, directory, file, graph, guid, receipts, related,
};
use crate::harness::World;

on_both_stores!(
    each_kind_of_role_passes_through_a_group_by_its_own_rule,
    an_eligible_membership_or_directory_role_is_conditional,
    a_role_over_a_unit_is_no_role_over_the_tenant,
    an_identity_that_takes_no_secret_gives_its_owner_no_hop,
    only_a_managed_identity_of_the_issuing_tenant_is_a_federated_credential,
    a_blueprint_leads_through_its_agent_identity_to_the_agent_user,
    a_scim_external_id_makes_a_person_s_aws_access_configured,
);

const RESET: &str = "microsoft.directory/users/password/update";

fn tenant() -> String {
    format!("Entra directory {TENANT}")
}

/// `outer` has a role of each kind. `ann` and `bot` are in it, and `cy` and `ci` in `inner`.
fn groups() -> Vec<selvage_connectors::Input> {
    let mut files = directory(&[(10, "ann"), (11, "cy")], &[(20, "outer"), (21, "inner")], &[(30, "bot"), (31, "ci")]);
    let app_role =
        json!({"appRoleId": guid(51), "principalId": guid(20), "resourceId": guid(50), "resourceDisplayName": "HR"});
    files.extend([
        related("groups", 21, "members", &[("user", 11), ("servicePrincipal", 31)]),
        file("assignments", json!([assignment(20, OWNER, SUBSCRIPTION)])),
        file("roles", json!([{"principalId": guid(20), "roleDefinitionId": guid(70), "directoryScopeId": "/"}])),
        graph("appRoleAssignments", json!([app_role])),
    ]);
    files
}

async fn each_kind_of_role_passes_through_a_group_by_its_own_rule(world: World) {
    let members = related("groups", 20, "members", &[("user", 10), ("servicePrincipal", 30), ("group", 21)]);
    world.import_tenant(&[groups(), vec![members]].concat()).await;
    assert_eq!(
        world.who_directly(&[("resource", SUBSCRIPTION)]).await,
        configured(["ann", "bot", "ci", "cy", "inner", "outer"])
    );
    assert_eq!(world.who_directly(&[("resource", &tenant())]).await, configured(["ann", "bot", "outer"]));
    assert_eq!(world.who_directly(&[("resource", "HR (API)")]).await, configured(["ann", "outer"]));
    assert_eq!(world.reached("ci").await, configured([SUBSCRIPTION]));

    let people = [related("groups", 20, "members", &[("user", 10)])];
    assert!(receipts(&world.neighbour().await.import_tenant(&people).await).contains("leave those out"));
}

async fn an_eligible_membership_or_directory_role_is_conditional(world: World) {
    let member =
        |who| json!({"groupId": guid(20), "principalId": guid(who), "accessId": "member", "memberType": "direct"});
    let role = json!({"principalId": guid(10), "roleDefinitionId": guid(70), "directoryScopeId": "/"});
    let mut scheduled = role.clone();
    (scheduled["principalId"], scheduled["roleEligibilityScheduleId"]) = (guid(30).into(), "s".into());
    let more = vec![
        file("a", json!([member(21)])),
        file("b", json!([scheduled])),
        graph("roleManagement/directory/roleEligibilityScheduleInstances", json!([role])),
    ];
    world.import_tenant(&[groups(), more].concat()).await;
    assert_eq!(world.reached("cy").await, [SUBSCRIPTION, &tenant(), "HR (API)"].map(|it| format!("{it} conditional")));
    for who in ["ann", "bot"] {
        assert_eq!(world.reached(who).await, [format!("{} conditional", tenant())]);
    }
    scheduled["action"] = "adminRemove".into();
    assert!(import(&[file("requests", json!([scheduled]))], &ImportOptions::new(world.clock.now())).is_err());
}

async fn a_role_over_a_unit_is_no_role_over_the_tenant(world: World) {
    let actions = ["users/allProperties/allTasks", "applications/create", "groups.security/members/update"];
    let blocks = json!([
        {"allowedResourceActions": actions.map(|action| format!("microsoft.directory/{action}"))},
        {"allowedResourceActions": ["microsoft.directory/devices/delete"], "condition": "$ResourceIsSelf"},
    ]);
    let role =
        |who, scope: &str| json!({"principalId": guid(who), "roleDefinitionId": guid(70), "directoryScopeId": scope});
    let scope = |unit| format!("/administrativeUnits/{}", guid(unit));
    let mut files = directory(&[(10, "ann"), (11, "cy")], &[], &[]);
    files.extend([
        graph("roleDefinitions", json!([{"id": guid(70), "displayName": "Helpdesk", "rolePermissions": blocks}])),
        file("roles", json!([role(10, "/"), role(11, &scope(60)), role(11, &scope(61))])),
        graph("directory/administrativeUnits", json!([{"id": guid(61), "isMemberManagementRestricted": true}])),
    ]);
    world.import_tenant(&files).await;
    let [sales, board] = [60, 61].map(|unit| format!("Entra directory {}", scope(unit).to_lowercase()));
    assert_eq!(world.who_may(RESET, &tenant()).await, configured(["ann"]));
    assert_eq!(world.who_may(RESET, &sales).await, configured(["ann", "cy"]));
    assert_eq!(world.who_may(RESET, &board).await, configured(["cy"]));
    assert_eq!(world.who_may("microsoft.directory/users/standard/read", &board).await, configured(["ann", "cy"]));
    assert_eq!(world.who_may("microsoft.directory/applications/create", &sales).await, NOBODY);
    for action in ["microsoft.directory/groups/members/update", "microsoft.directory/devices/delete"] {
        assert_eq!(world.who_may(action, &tenant()).await, ["ann conditional"]);
    }
    assert!(world.notes(&[("resource", &tenant())]).await.contains("administrative unit"));
}

async fn an_identity_that_takes_no_secret_gives_its_owner_no_hop(world: World) {
    let kinds = [(30, "Application"), (31, "ManagedIdentity"), (32, "ServiceIdentity")];
    let principals = kinds.map(|(n, kind)| json!({"id": guid(n), "displayName": kind, "servicePrincipalType": kind}));
    let scope = |n| format!("{SUBSCRIPTION}/resourcegroups/{n}");
    let mut files = directory(&[(10, "ann")], &[], &[]);
    files.extend(kinds.map(|(n, _)| related("servicePrincipals", n, "owners", &[("user", 10)])));
    files.push(file("assignments", kinds.map(|(n, _)| assignment(n, OWNER, &scope(n))).into()));
    world.import_tenant(&files).await;
    world.import_tenant(&[graph("servicePrincipals", principals.into())]).await;
    assert_eq!(world.reached("ann").await, [format!("{} conditional", scope(30))]);
    assert_eq!(world.who_directly(&[("resource", &scope(31))]).await, configured(["ManagedIdentity"]));
}

async fn only_a_managed_identity_of_the_issuing_tenant_is_a_federated_credential(world: World) {
    let trust = |subject, tenant: &str, audience: &str| {
        let issuer = format!("https://login.microsoftonline.com/{tenant}/v2.0");
        json!({"issuer": issuer, "subject": guid(subject), "audiences": [audience]})
    };
    let usual = "api://AzureADTokenExchange";
    let credentials =
        [trust(31, TENANT, usual), trust(32, &guid(9), usual), trust(33, TENANT, "x"), trust(34, TENANT, usual)];
    let principal = |n, name, kind| {
        json!({
            "id": guid(n),
            "appId": guid(n + 500),
            "displayName": name,
            "servicePrincipalType": kind,
        })
    };
    let managed = [(31, "ours"), (32, "foreign"), (33, "odd")].map(|(n, name)| principal(n, name, "ManagedIdentity"));
    let apps = [(30, "deployer"), (34, "app")].map(|(n, name)| principal(n, name, "Application"));
    let files = [
        graph("servicePrincipals", managed.into_iter().chain(apps).collect()),
        graph(
            "applications",
            json!([{"appId": guid(530), "displayName": "d", "federatedIdentityCredentials": credentials}]),
        ),
        file("assignments", json!([assignment(30, OWNER, SUBSCRIPTION)])),
    ];
    world.import_tenant(&files).await;
    let expected = ["d (app registration) configured", "deployer configured", "odd conditional", "ours configured"];
    assert_eq!(world.who_directly(&[("resource", SUBSCRIPTION)]).await, expected);
}

async fn a_blueprint_leads_through_its_agent_identity_to_the_agent_user(world: World) {
    let agent = json!({"id": guid(30), "displayName": "agent", "agentIdentityBlueprintId": guid(530)});
    let files = [
        graph("applications", json!([{"appId": guid(530), "displayName": "plan"}])),
        graph("servicePrincipals", json!([agent])),
        graph("users", json!([{"id": guid(10), "displayName": "worker", "identityParentId": guid(30)}])),
        file("assignments", json!([assignment(10, OWNER, SUBSCRIPTION)])),
    ];
    world.import_tenant(&files).await;
    assert_eq!(
        world.who_directly(&[("resource", SUBSCRIPTION)]).await,
        configured(["agent", "plan (app registration)", "worker"])
    );
    assert_eq!(world.found("admin_access").await, ["agent high", "worker high"]);
}

async fn a_scim_external_id_makes_a_person_s_aws_access_configured(world: World) {
    let (set, account) = ("arn:aws:sso:::permissionSet/ssoins-1/ps-1", "111111111111");
    let user = |n, mail: &str, external: &str| {
        let external = json!([{"Issuer": "https://scim.aws.com/x", "Id": external}]);
        json!({
            "UserId": guid(n),
            "IdentityStoreId": "d-1",
            "DisplayName": "sso",
            "UserName": mail,
            "ExternalIds": external,
        })
    };
    let group = json!({"GroupId": guid(82), "IdentityStoreId": "d-1", "ExternalIds": [{"Id": guid(20)}]});
    let holds = |(n, kind)| {
        json!({
            "AccountId": account,
            "PermissionSetArn": set,
            "PrincipalType": kind,
            "PrincipalId": guid(n),
        })
    };
    let statement = json!({"Effect": "Allow", "Action": "s3:*", "Resource": "*"});
    let role = json!({
        "RoleName": "AWSReservedSSO_Data_1",
        "Arn": format!("arn:aws:iam::{account}:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Data_1"),
        "AssumeRolePolicyDocument": {"Statement": []},
        "RolePolicyList": [{"PolicyName": "p", "PolicyDocument": {"Statement": statement}}],
    });
    let person = |(n, name)| json!({"id": guid(n), "displayName": name, "mail": format!("{name}@x.test")});
    let files = [
        graph("users", [(10, "ann"), (11, "cy"), (12, "di")].map(person).into()),
        graph("groups", json!([{"id": guid(20), "displayName": "data"}])),
        related("groups", 20, "members", &[("user", 12)]),
        file(
            "sso-users",
            json!({"Users": [user(80, "ann@x.test", &guid(10).to_uppercase()), user(81, "cy@x.test", "cy")]}),
        ),
        file("sso-groups", json!({"Groups": [group]})),
        file(
            "sso-assignments",
            json!({"AccountAssignments": ([(80, "USER"), (81, "USER"), (82, "GROUP")].map(holds))}),
        ),
        file("sso-set", json!({"PermissionSet": {"PermissionSetArn": set, "Name": "Data"}})),
        file("iam", json!({"RoleDetailList": [role], "UserDetailList": [], "GroupDetailList": [], "Policies": []})),
    ];
    world.import_tenant(&files).await;
    for (who, assurance) in [("ann", "configured"), ("cy", "inferred"), ("di", "conditional")] {
        assert_eq!(world.items(&format!("/entities/{who}/reach")).await[0]["assurance"], assurance, "{who}");
    }
}
