//! What limits an escalation in Entra and Azure, and how the stitcher keeps up with those limits.

use serde_json::{Value, json};

use super::tenant::{
    NOBODY, READ_BLOB, SUBSCRIPTION, assignment, configured, denial, directory, directory_role, file, graph, guid,
    payroll, prize, prizes, related, resource,
};
use crate::authority::asking::name;
use crate::harness::World;

on_both_stores!(
    a_deny_assignment_below_a_grant_takes_away_only_its_own_targets,
    a_role_over_a_management_group_leads_only_into_its_subscriptions,
    an_eligible_role_escalates_only_conditionally,
    a_vault_that_uses_roles_and_an_account_without_keys_stop_a_contributor,
    a_restricted_unit_and_a_new_role_guard_a_user,
    a_role_assignable_group_casts_doubt_until_its_members_are_read,
    a_role_over_one_application_leads_to_no_other,
    an_api_that_only_calls_itself_graph_gives_nothing,
    contributors_over_a_crowd_of_sites_store_no_route_to_each,
);

const CONTRIBUTOR: &str = "b24988ac-6180-42a0-ab88-20f7382dd24c";
const HELPDESK: &str = "729827e3-9c14-49f7-bb1b-9608f156bbb8";

/// Its managed identity has this number.
fn site(id: &str, identity: usize) -> Value {
    let name = id.rsplit('/').next();
    json!({"id": id, "name": name, "location": "x", "identity": {"principalId": guid(identity)}})
}

impl World {
    /// Who gets to a prize only by escalating.
    async fn winners(&self, holder: usize) -> Vec<String> {
        let query = [("resource", &*prize(holder))];
        let (mut all, direct) = (self.who(&query).await, self.who_directly(&query).await);
        all.retain(|it| !direct.contains(it) && !it.starts_with("0000") && !it.contains("(app registration)"));
        all
    }

    /// How many stored paths take an escalation to a prize.
    async fn stored_to(&self, holder: usize) -> usize {
        let is_to_prize = |path: &&Value| path["escalation"] == true && name(path, "destination_id") == prize(holder);
        self.paths().await.iter().filter(is_to_prize).count()
    }
}

async fn a_deny_assignment_below_a_grant_takes_away_only_its_own_targets(world: World) {
    let [ci, open, locked] = ["ci", "open", "locked"].map(|name| resource("Web/sites", name));
    let files = [
        file("resources", json!([site(&ci, 30), site(&open, 31), site(&locked, 32)])),
        file("assignments", json!([assignment(30, CONTRIBUTOR, SUBSCRIPTION)])),
        prizes([31, 32]),
    ];
    world.import_tenant(&files).await;
    assert_eq!((world.winners(32).await, world.stored_to(32).await), (configured(["ci"]).into(), 1));

    world
        .import_tenant(&[file("denials", json!([denial("lock", &locked, json!({"actions": ["*"]}), json!({}))]))])
        .await;
    assert_eq!((world.winners(31).await, world.stored_to(31).await), (configured(["ci"]).into(), 1));
    assert_eq!((world.winners(32).await.len(), world.stored_to(32).await), (0, 0));
}

async fn contributors_over_a_crowd_of_sites_store_no_route_to_each(world: World) {
    let numbers = || 100..130;
    let sites = numbers().map(|number| site(&resource("Web/sites", &format!("s{number}")), number));
    let assignments = numbers().map(|number| assignment(number, CONTRIBUTOR, SUBSCRIPTION));
    let files = [file("resources", sites.collect()), file("assignments", assignments.collect()), prizes([100])];
    world.import_tenant(&files).await;
    assert_eq!((world.winners(100).await.len(), world.stored_to(100).await), (29, 0));
}

async fn a_role_over_a_management_group_leads_only_into_its_subscriptions(world: World) {
    let group = |name| format!("/providers/Microsoft.Management/managementGroups/{name}");
    let (elsewhere, top) = (format!("/subscriptions/{}", guid(4)), group(super::tenant::TENANT));
    let far = format!("{elsewhere}/resourceGroups/rg/providers/Microsoft.Web/sites/far");
    let mut files = directory(&[(10, "ann"), (11, "cy")], &[], &[]);
    files.extend([
        file("resources", json!([site(&resource("Web/sites", "near"), 31), site(&far, 32)])),
        file("assignments", json!([assignment(10, CONTRIBUTOR, &group("apps")), assignment(11, CONTRIBUTOR, &top)])),
    ]);
    world.import_tenant(&files).await;
    assert_eq!(world.who(&[("resource", &guid(32))]).await, ["ann conditional", "cy configured", "far configured"]);

    let child = |id: &str, parent: &str| json!({"id": id, "properties": {"parent": {"id": parent}}});
    let tree = [child(SUBSCRIPTION, &group("apps")), child(&group("apps"), &top), child(&elsewhere, &top)];
    world.import_tenant(&[file("tree", tree.into())]).await;
    assert_eq!(world.who(&[("resource", &guid(31))]).await, configured(["ann", "cy", "near"]));
    assert_eq!(world.who(&[("resource", &guid(32))]).await, configured(["cy", "far"]));
}

async fn an_eligible_role_escalates_only_conditionally(world: World) {
    let mut eligible = assignment(10, CONTRIBUTOR, SUBSCRIPTION);
    eligible["type"] = "Microsoft.Authorization/roleEligibilityScheduleInstances".into();
    let mut files = directory(&[(10, "ann"), (11, "cy")], &[], &[]);
    files.extend([
        file("resources", json!([site(&resource("Web/sites", "fn"), 31)])),
        file("schedules", json!([eligible])),
        graph(
            "roleEligibilityScheduleInstances",
            json!([directory_role(11, "62e90394-69f5-4237-9190-012177145e10", "/")]),
        ),
        prizes([31]),
    ]);
    world.import_tenant(&files).await;
    assert_eq!(world.winners(31).await, ["ann conditional", "cy conditional"]);
}

async fn a_vault_that_uses_roles_and_an_account_without_keys_stop_a_contributor(world: World) {
    let (vault, lister) = (resource("KeyVault/vaults", "kv"), guid(70));
    let settings = json!({"enableRbacAuthorization": true});
    let resources = json!([
        {"id": vault, "name": "kv", "type": "Microsoft.KeyVault/vaults", "location": "x", "properties": settings},
        {"id": payroll(), "name": "payroll", "location": "x", "properties": {"allowSharedKeyAccess": false}},
    ]);
    let mut files = directory(&[(10, "ann"), (11, "cy")], &[], &[]);
    files.extend([
        file("resources", resources),
        file("roles", json!([super::tenant::definition(&lister, json!([{"actions": ["*/listKeys/action"]}]))])),
        file("assignments", json!([assignment(10, CONTRIBUTOR, SUBSCRIPTION), assignment(11, &lister, SUBSCRIPTION)])),
    ]);
    world.import_tenant(&files).await;
    assert_eq!(world.who(&[("resource", &vault), ("action", super::tenant::GET_SECRET)]).await, NOBODY);
    assert_eq!(world.who(&[("resource", &payroll()), ("action", READ_BLOB)]).await, configured(["ann"]));
}

async fn a_restricted_unit_and_a_new_role_guard_a_user(world: World) {
    let unit = format!("/administrativeUnits/{}", guid(60));
    let roles = vec![directory_role(30, HELPDESK, "/"), directory_role(12, HELPDESK, &unit)];
    let mut files = directory(&[(10, "ann"), (11, "chief"), (12, "aide")], &[], &[]);
    files.extend([
        file("resources", json!([site(&resource("Web/sites", "desk"), 30)])),
        graph("roleAssignments", roles.clone().into()),
        graph("administrativeUnits", json!([{"id": guid(60), "isMemberManagementRestricted": true}])),
        prizes([10, 11]),
    ]);
    world.import_tenant(&files).await;
    assert_eq!(world.winners(10).await, ["aide conditional", "desk conditional"]);

    world.import_tenant(&[related("directory/administrativeUnits", 60, "members", &[("user", 11)])]).await;
    assert_eq!((world.winners(10).await, world.stored_to(10).await), (configured(["desk"]).into(), 1));
    assert_eq!(world.winners(11).await, configured(["aide"]));

    let roles = [roles, vec![directory_role(10, &guid(70), "/")]].concat();
    world.import_tenant(&[graph("roleAssignments", roles.into())]).await;
    assert_eq!((world.winners(10).await.len(), world.stored_to(10).await), (0, 0));
}

async fn a_role_assignable_group_casts_doubt_until_its_members_are_read(world: World) {
    let mut files = directory(&[(10, "ann"), (11, "cy"), (12, "desk")], &[(20, "readers")], &[]);
    let roles = json!([directory_role(12, HELPDESK, "/"), directory_role(20, &guid(70), "/")]);
    files.extend([graph("roleAssignments", roles), prizes([10, 11])]);
    world.import_tenant(&files).await;
    assert_eq!(world.winners(11).await, ["desk conditional"]);

    world.import_tenant(&[related("groups", 20, "members", &[("user", 11)])]).await;
    assert_eq!(world.winners(10).await, configured(["desk"]));
    assert_eq!(world.winners(11).await, NOBODY);
}

async fn a_role_over_one_application_leads_to_no_other(world: World) {
    let principal = |n: usize| json!({"id": guid(n), "appId": guid(n + 500), "servicePrincipalType": "Application"});
    let application = |n: usize| json!({"id": guid(n + 700), "appId": guid(n + 500), "displayName": "app"});
    let role = directory_role(10, "9b895d92-2cd3-44c7-9d02-a6ac2d5ea5c3", &format!("/{}", guid(730)));
    let files = [
        graph("users", json!([{"id": guid(10), "displayName": "ann"}])),
        graph("servicePrincipals", [30, 31].map(principal).into()),
        graph("applications", [30, 31].map(application).into()),
        graph("roleAssignments", json!([role])),
        prizes([30, 31]),
    ];
    world.import_tenant(&files).await;
    assert_eq!(world.winners(30).await, configured(["ann"]));
    assert_eq!(world.winners(31).await, NOBODY);
}

async fn an_api_that_only_calls_itself_graph_gives_nothing(world: World) {
    let (mut api, assigned) = super::tenant::graph_permission(&[(30, "Application.ReadWrite.All")]);
    let apps = [(30, "bot"), (31, "app")].map(|(n, name)| json!({"id": guid(n), "displayName": name}));
    let listing = |api: &Value| graph("servicePrincipals", apps.iter().chain([api]).cloned().collect());
    world.import_tenant(&[listing(&api), assigned, prizes([31])]).await;
    assert_eq!(world.winners(31).await, configured(["bot"]));

    api["appId"] = guid(550).into();
    world.import_tenant(&[listing(&api)]).await;
    assert_eq!(world.winners(31).await, NOBODY);
}
