use std::sync::atomic::{AtomicUsize, Ordering};

use axum::response::Response;
use selvage_connectors::Import;
use selvage_connectors::collect::{AzureSource, CollectError, azure};
use serde_json::{Value, json};

use crate::estate::{Estate, SECRET, TENANT, fixture_json, fixtures, guid, now};
use crate::stand_in::{Call, StandIn, quick_retry, reply};

async fn collect(server: &StandIn) -> Result<Import, CollectError> {
    let mut source = AzureSource::new(TENANT.into(), guid(1), SECRET.to_owned().into());
    (source.login_url, source.graph_url, source.arm_url) = (server.url.clone(), server.url.clone(), server.url.clone());
    (source.foundry_url, source.retry) = (Some(server.url.clone()), quick_retry());
    azure(&source, now()).await
}

/// Collects from the fixtures' tenant, where `special` has no other answer.
async fn estate(special: impl Fn(&Call) -> Option<Response> + Send + Sync + 'static) -> (Estate, Vec<Call>) {
    let server = StandIn::start(move |call| special(call).unwrap_or_else(|| tenant(call))).await;
    (Estate::from_imports([collect(&server).await.unwrap()]), server.calls())
}

/// Gives one record to a page, and then an empty last page.
fn tenant(call: &Call) -> Response {
    if call.path.ends_with("/token") {
        return reply(200, &[], json!({"access_token": format!("{SECRET}-{}", call.repeat)}));
    }
    let skip: usize = call.query.get("skip").map_or(0, |skip| skip.parse().unwrap());
    let rows = listing(&call.path);
    let next = rows.get(skip).map(|_| format!("{}{}?skip={}", call.origin, call.path, skip + 1));
    let link = if call.path.starts_with("/subscriptions") { "nextLink" } else { "@odata.nextLink" };
    reply(200, &[], json!({"value": Vec::from_iter(rows.get(skip)), link: next}))
}

fn listing(path: &str) -> Vec<Value> {
    let saved = |name: &str| {
        let json = fixture_json(&format!("{name}.json"));
        json.get("value").or(json.get("data")).unwrap_or(&json).as_array().unwrap().clone()
    };
    let project = saved("azure/foundry-projects")[0]["id"].as_str().unwrap().to_owned();
    let of_parent =
        |prefix, id| fixtures(&["entra"]).into_iter().find(|it| it.name == format!("entra/{prefix}-{id}.json"));
    let children =
        |prefix, id| of_parent(prefix, id).map_or(Vec::new(), |it| serde_json::from_slice(&it.bytes).unwrap());
    let keep = |name, field: &str, value: &str| saved(name).into_iter().filter(|row| row[field] == value).collect();
    match path.split('/').collect::<Vec<_>>()[..] {
        [.., "servicePrincipals"] => saved("entra/service-principals"),
        [.., list @ ("applications" | "users" | "groups")] => saved(&format!("entra/{list}")),
        [.., "servicePrincipals", id, "owners"] => children("sp-owners", id),
        [.., id, "members"] => children("members", id),
        [.., id, "appRoleAssignedTo"] => keep("entra/app-role-assignments", "resourceId", id),
        [.., "directory", "roleDefinitions"] => saved("entra/role-definitions"),
        [.., "directory", "roleAssignments"] => saved("entra/role-assignments"),
        [.., "signIns"] => saved("entra/sign-ins"),
        [.., "subscriptions"] => vec![json!({"subscriptionId": project.split('/').nth(2)})],
        [.., "roleDefinitions"] => saved("azure/role-definitions"),
        [.., "roleAssignments"] => saved("azure/role-assignments"),
        [.., "workflows"] => saved("azure/logic-apps"),
        [.., "resources"] => saved("azure/resources"),
        [.., "accounts"] => {
            vec![json!({"id": project.split("/projects").next(), "properties": {"allowProjectManagement": true}})]
        }
        [.., "projects"] => saved("azure/foundry-projects"),
        [.., "projects", _, "connections"] => saved("azure/foundry-connections"),
        [.., "assistants"] => keep("azure/foundry-agents", "object", "assistant"),
        [.., "agents"] => keep("azure/foundry-agents", "object", "agent"),
        _ => Vec::new(),
    }
}

fn incremental(estate: &Estate) -> Vec<&str> {
    let scans = estate.scans.iter().filter(|it| it.scan.scan_scope.mode.to_string() == "incremental");
    scans.map(|it| it.scan.connector_id.as_str().split_at("entra-".len() + TENANT.len() + 1).1).collect()
}

#[tokio::test]
async fn collecting_gives_the_edges_that_importing_gives_and_only_reads() {
    let (estate, calls) = estate(|_| None).await;
    assert_eq!(estate.edges, Estate::of(&fixtures(&["entra", "azure"])).edges);
    assert_eq!(incremental(&estate), ["sign-ins"]);
    assert_eq!(estate.entity("servicenow-openai-client (app registration)")["owners_reported"], true);
    let is_sign_in = |call: &Call| call.path.ends_with("/token") && call.body.contains("grant_type=client_credentials");
    assert!(calls.iter().all(|call| call.method == "GET" || is_sign_in(call)));
}

#[tokio::test]
async fn a_token_that_expires_in_a_listing_is_renewed() {
    let refusals = AtomicUsize::new(0);
    let (estate, calls) = estate(move |call| {
        let has_expired =
            call.authorization.ends_with("-0") && (call.repeat > 0 || refusals.load(Ordering::SeqCst) > 0);
        has_expired.then(|| refusals.fetch_add(1, Ordering::SeqCst)).map(|_| reply(401, &[], json!({})))
    })
    .await;
    assert_eq!(incremental(&estate), ["sign-ins"]);
    assert_eq!(estate.scan("service-principals").receipt.taken["service principals"], 4);
    assert_eq!(calls.iter().filter(|call| call.authorization.ends_with("-0")).count(), 2);
}

#[tokio::test]
async fn a_forbidden_listing_narrows_its_own_scan_and_those_that_rest_on_it() {
    let forbidden = || reply(403, &[], json!({"error": {"code": "Authorization_RequestDenied"}}));
    let (estate, _) = estate(move |call| call.path.ends_with("/groups").then(forbidden)).await;
    assert_eq!(incremental(&estate), ["eligible-members", "groups", "hidden-members", "members", "owners", "sign-ins"]);
    let errors = estate.scan("groups").scan.scan_scope.errors.clone().unwrap();
    assert!(
        errors.permission_denied.unwrap()[0].ends_with("was forbidden: 403 Forbidden (Authorization_RequestDenied)")
    );
}

#[tokio::test]
async fn a_next_link_to_another_server_or_back_to_itself_is_not_followed() {
    let other = StandIn::start(tenant).await;
    for link in [format!("{}/v1.0/users", other.url), "/v1.0/users".to_owned()] {
        let page = move || reply(200, &[], json!({"value": [], "@odata.nextLink": link}));
        let (estate, _) = estate(move |call| call.path.ends_with("/users").then(&page)).await;
        assert_eq!(incremental(&estate), ["users", "sign-ins"]);
    }
    assert_eq!(other.calls().len(), 0);
}

#[tokio::test]
async fn foundry_is_paged_by_its_cursor() {
    let (estate, _) = estate(|call| {
        let (id, has_more) =
            if call.query.get("after").is_some_and(|id| id == "asst_1") { (2, false) } else { (1, true) };
        let page =
            json!({"data": [{"id": format!("asst_{id}")}], "last_id": format!("asst_{id}"), "has_more": has_more});
        call.path.ends_with("/assistants").then(|| reply(200, &[], page))
    })
    .await;
    assert_eq!((estate.scan("agents").receipt.taken["Foundry agents"], estate.mode("agents")), (3, "full".into()));
}

#[tokio::test]
async fn a_refused_secret_is_an_error_that_does_not_repeat_it() {
    let refuse = |call: &Call| reply(401, &[], json!({"error": "invalid_client", "error_description": call.body}));
    let message = collect(&StandIn::start(refuse).await).await.unwrap_err().to_string();
    assert!(message.contains("invalid_client") && !message.contains(SECRET), "{message}");
}

fn error(status: u16, code: &str) -> Response {
    reply(status, &[], json!({"error": {"code": code}}))
}

/// The fixtures' tenant with one more group, whose members and owners get `answer`.
async fn with_group(visibility: &'static str, answer: fn(&Call) -> Option<Response>) -> Estate {
    let special = move |call: &Call| match call.path.ends_with("/groups") {
        true => {
            assert!(call.query["$select"].contains("visibility"));
            let groups = [listing(&call.path), vec![json!({"id": guid(9), "visibility": visibility})]].concat();
            Some(reply(200, &[], json!({"value": groups})))
        }
        false => call.path.contains(&guid(9)).then(|| answer(call)).flatten(),
    };
    estate(special).await.0
}

#[tokio::test]
async fn a_group_with_hidden_membership_holds_up_only_its_like() {
    let forbidden = |call: &Call| call.path.ends_with("/members").then(|| error(403, "Authorization_RequestDenied"));
    let estate = with_group("HiddenMembership", forbidden).await;
    assert_eq!(incremental(&estate), ["hidden-members", "sign-ins"]);
    assert!(estate.warnings("hidden-members").contains("Member.Read.Hidden"));
    assert_eq!(incremental(&with_group("Private", forbidden).await), ["members", "sign-ins"]);

    let member =
        |call: &Call| call.path.ends_with("/members").then(|| reply(200, &[], json!({"value": [{"id": guid(8)}]})));
    assert_eq!(with_group("HiddenMembership", member).await.targets(&guid(8), "MEMBER_OF"), [guid(9)]);
}

#[tokio::test]
async fn an_object_deleted_during_the_run_holds_up_nothing() {
    let estate = with_group("Private", |_| Some(error(404, "Request_ResourceNotFound"))).await;
    assert_eq!(incremental(&estate), ["sign-ins"]);
    assert!(estate.warnings("owners").contains("deleted while they were read"));
    let wrong_address = with_group("Private", |_| Some(reply(404, &[], json!({})))).await;
    assert_eq!(incremental(&wrong_address), ["members", "owners", "sign-ins"]);
}

#[tokio::test]
async fn a_role_that_the_listing_leaves_out_is_fetched_by_its_id() {
    let (whole, _) = estate(|_| None).await;
    let (fetched, calls) = estate(|call| {
        let (list, id) = call.path.split_once("/roleDefinitions")?;
        let all = listing(&format!("{list}/roleDefinitions"));
        let one = all.into_iter().find(|row| row["id"].as_str().unwrap().ends_with(id.trim_start_matches('/')));
        Some(reply(200, &[], if id.is_empty() { json!({"value": []}) } else { one.unwrap() }))
    })
    .await;
    let by_id = Vec::from_iter(calls.iter().filter(|call| call.path.contains("/roleDefinitions/")));
    assert_eq!(by_id.len(), 3);
    for call in by_id {
        let id = call.path.rsplit('/').next().unwrap();
        let definition = |estate: &Estate| {
            let mut all = estate.entities.iter();
            all.find(|(key, entity)| key.ends_with(id) && entity.contains_key("permissions")).unwrap().1.clone()
        };
        assert_eq!(definition(&fetched), definition(&whole));
    }
}

#[tokio::test]
async fn foundry_in_a_national_cloud_gets_that_clouds_token() {
    let (_, calls) = estate(|call| {
        let mut projects = call.path.ends_with("/projects").then(|| listing(&call.path))?;
        projects[0]["properties"]["endpoints"] =
            json!({"AI Foundry API": "https://a.services.ai.azure.us/api/projects/p"});
        Some(reply(200, &[], json!({"value": projects})))
    })
    .await;
    assert!(calls.iter().any(|call| call.body.contains("ai.azure.us")));
    assert!(!calls.iter().any(|call| call.body.contains("ai.azure.com")));
}

#[tokio::test]
async fn eligibilities_denials_vaults_and_standard_workflows_are_collected() {
    let (estate, _) = estate(|call| {
        let subscription = call.path.split("/providers").next().unwrap().trim_end_matches("/resources");
        let group = format!("{}/resourceGroups/rg", subscription.split("/resourceGroups").next().unwrap());
        let app = format!("{group}/providers/Microsoft.Web/sites/app");
        let row = match call.path.rsplit('/').next().unwrap() {
            "roleEligibilityScheduleInstances" => json!({"principalId": guid(1), "scope": group, "directoryScopeId": "/",
                "roleDefinitionId":
                    listing(&call.path.replace("roleEligibilityScheduleInstances", "roleDefinitions"))[0]["id"]}),
            "eligibilityScheduleInstances" => {
                json!({"groupId": call.query["$filter"].split('\'').nth(1), "principalId": guid(1), "accessId": "member"})
            }
            "administrativeUnits" => json!({"id": guid(3), "isMemberManagementRestricted": true}),
            "denyAssignments" => json!({"id": format!("{}/d", call.path),
                "properties": {"permissions": [{"actions": ["*"]}], "principals": [{"id": guid(1)}]}}),
            "vaults" => json!({"id": format!("{group}/providers/Microsoft.KeyVault/vaults/v"), "name": "v",
                "properties": {"accessPolicies": [{"objectId": guid(2), "permissions": {"secrets": ["get"]}}]}}),
            "resources" => json!({"id": app, "type": "Microsoft.Web/sites", "kind": "functionapp,workflowapp"}),
            "workflows" if call.path.starts_with(&app) => json!({"id": format!("{app}/workflows/w")}),
            "w" => {
                let action = json!({"type": "Http", "inputs": {"uri": "https://api.example.com/orders"}});
                let files = json!({"workflow.json": {"definition": {"actions": {"call": action}}}});
                return Some(reply(200, &[], json!({"id": call.path, "properties": {"files": files}})));
            }
            _ => return None,
        };
        Some(reply(200, &[], json!({"value": [row]})))
    })
    .await;
    assert_eq!(incremental(&estate), ["sign-ins"]);
    let eligible = Vec::from_iter(estate.edges.iter().filter(|edge| edge.0 == guid(1)));
    assert!(eligible.iter().all(|edge| edge.3));
    assert_eq!((estate.targets(&guid(1), "HAS_ROLE").len(), estate.targets(&guid(1), "MEMBER_OF").len()), (2, 2));
    assert_eq!(estate.reach(&guid(2)), ["v"]);
    assert_eq!(estate.entity("d")["subtype"], "deny_assignment");
    assert_eq!(estate.scan("administrative-units").receipt.taken["administrative units"], 1);
    assert!(serde_json::to_string(&estate.scan("standard-workflows").scan).unwrap().contains("api.example.com/orders"));
}

#[tokio::test]
async fn a_tenant_with_no_licence_has_nobody_eligible_and_one_that_forbids_it_is_unknown() {
    let of_eligibility = |call: &Call| call.path.ends_with("ligibilityScheduleInstances");
    let (unlicensed, _) =
        estate(move |call| of_eligibility(call).then(|| error(400, "AadPremiumLicenseRequired"))).await;
    assert_eq!(incremental(&unlicensed), ["sign-ins"]);
    assert!(unlicensed.warnings("eligible-members").contains("no licence"));
    let (forbidden, _) = estate(move |call| of_eligibility(call).then(|| error(403, "Forbidden"))).await;
    assert_eq!(incremental(&forbidden), ["eligible-roles", "eligible-members", "eligible-roles", "sign-ins"]);
}
