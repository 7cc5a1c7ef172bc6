//! Entra, Azure and Foundry.

use selvage_connectors::Input;
use serde_json::{Value, json};

use crate::estate::{Estate, TENANT, file, fixture, fixtures, guid, options, refusal};

const OWNER: &str = "8e3af657-a8ff-443c-a75c-2fe8c4bcb635";

fn principals(count: u32) -> Input {
    let row = |n| json!({"id": guid(n), "displayName": format!("sp{n}"), "servicePrincipalType": "Application"});
    file("sp.json", (1..=count).map(row).collect())
}

fn assignment(principal: u32, definition: &str, scope: &str) -> Value {
    let definition = format!("/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/{definition}");
    json!({"principalId": guid(principal).to_uppercase(), "roleDefinitionId": definition, "scope": scope})
}

#[test]
fn holders_of_one_role_get_only_their_own_scope_and_condition() {
    let mut conditional = assignment(3, OWNER, "/subscriptions/s");
    conditional["condition"] = "@Resource[name] StringEquals 'x'".into();
    let rows = json!([assignment(1, OWNER, "/subscriptions/S"), assignment(2, OWNER, "/"), conditional]);
    let estate = Estate::of(&[principals(3), file("assignments.json", rows)]);
    assert_eq!(estate.reach("sp1"), ["/subscriptions/s"]);
    assert_eq!(estate.reach("sp2"), [format!("/tenants/{TENANT}")]);
    assert_eq!(estate.reach("sp3"), ["/subscriptions/s?"]);
}

#[test]
fn a_definition_keeps_its_blocks_apart_and_drops_one_that_only_excludes() {
    let blocks = json!([
        {"actions": ["a/*"], "notActions": ["a/delete"], "dataActions": ["a/blobs/read"]},
        {"actions": ["b/write"], "condition": "@Request[name] StringEquals 'x'"},
        {"notActions": ["c/*"]},
    ]);
    let id = format!("/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/{}", guid(9));
    let properties = json!({"roleName": "Custom", "permissions": blocks});
    let definition = json!({"id": id, "type": "Microsoft.Authorization/roleDefinitions", "properties": properties});
    let expected = json!([
        {"actions": ["a/*"], "not_actions": ["a/delete"], "data_actions": ["a/blobs/read"], "not_data_actions": []},
        {
            "actions": ["b/write"], "not_actions": [], "data_actions": [], "not_data_actions": [],
            "condition": "the role definition's condition",
        },
    ]);
    assert_eq!(Estate::of(&[file("f", json!({"value": [definition]}))]).entity("Custom")["permissions"], expected);
}

#[test]
fn only_a_role_over_the_whole_directory_makes_an_administrator() {
    let global_admin = "62e90394-69f5-4237-9190-012177145e10";
    let row = |n, scope| json!({"principalId": guid(n), "roleDefinitionId": global_admin, "directoryScopeId": scope});
    let estate =
        Estate::of(&[principals(2), file("roles.json", json!([row(1, "/"), row(2, "/administrativeUnits/u")]))]);
    assert_eq!(estate.reach("sp2"), ["Entra directory /administrativeunits/u"]);
    let admins = estate.entities.iter().filter(|(_, entity)| entity.contains_key("admin")).map(|(id, _)| id.as_str());
    assert_eq!(admins.collect::<Vec<_>>(), [format!("directories/{TENANT}/roles/{global_admin}/permission")]);
}

#[test]
fn an_assignee_of_an_aws_app_role_can_act_as_it() {
    let value = "arn:aws:iam::111122223333:role/ops,arn:aws:iam::111122223333:saml-provider/entra";
    let roles =
        json!([{"id": guid(7), "value": value, "displayName": "ops"}, {"id": guid(8), "value": "Reports.Read"}]);
    let api = json!([{"id": guid(5), "servicePrincipalType": "Application", "displayName": "AWS", "appRoles": roles}]);
    let row =
        |role| json!({"appRoleId": guid(role), "principalId": guid(1), "principalType": "User", "resourceId": guid(5)});
    let estate = Estate::of(&[file("sp.json", api), file("assigned.json", json!({"value": [row(7), row(8)]}))]);
    let sessions: Vec<_> = estate.edges.iter().filter(|edge| edge.1 == "AUTHENTICATES_AS").collect();
    assert_eq!(sessions.len(), 1);
    assert_eq!(estate.entities[&sessions[0].2]["value"], value);
    assert_eq!(estate.entities[&sessions[0].2]["subtype"], "app_role");
}

#[test]
fn a_delegated_grant_and_an_owners_reach_are_conditional() {
    let grant =
        json!([{"clientId": guid(1), "consentType": "AllPrincipals", "resourceId": guid(5), "scope": " Mail.Read"}]);
    let estate = Estate::of(&[principals(1), file("grants.json", grant)]);
    assert_eq!(estate.reach("sp1"), [format!("{}/api?", guid(5))]);

    let estate = Estate::of(&fixtures(&["entra"]));
    assert_eq!(estate.reach("servicenow-directory-sync"), ["Microsoft Graph (API)"]);
    assert_eq!(estate.reach("Integration Contractor"), ["Microsoft Graph (API)?"]);
    assert_eq!(estate.entity("Integration Contractor")["enabled"], false);
}

#[test]
fn an_empty_list_of_owners_is_still_a_report() {
    let estate = Estate::of(&[principals(2), file(&format!("sp-owners-{}.json", guid(1)), json!([]))]);
    assert_eq!(estate.entity("sp1")["owners_reported"], true);
    assert!(!estate.entity("sp2").contains_key("owners_reported"));
}

#[test]
fn a_listing_that_names_no_parent_is_refused_with_the_fix() {
    let members = json!([{"@odata.type": "#microsoft.graph.user", "id": guid(1), "userPrincipalName": "a"}]);
    for name in ["people.json".to_owned(), format!("memberOf-{}.json", guid(2))] {
        assert!(refusal(&[file(&name, members.clone())]).contains("Name the file members-GROUP_ID.json"));
    }
    let credentials = json!([{"issuer": "https://issuer.example", "subject": "s", "audiences": []}]);
    assert!(refusal(&[file("fic.json", credentials)]).contains("federated-credentials-APP_ID.json"));
}

#[test]
fn a_list_that_stops_at_a_silent_limit_is_never_full() {
    let mut options = options();
    options.complete = true;
    let mode = |input, connector| Estate::with(&[input], &options).mode(connector);
    assert_eq!(mode(principals(99), "service-principals"), "full");
    assert_eq!(mode(principals(100), "service-principals"), "incremental");
    let group = |count| {
        let members: Value = (0..count).map(|n| json!({"id": guid(n)})).collect();
        file("groups.json", json!({"value": [{"id": guid(99), "securityEnabled": true, "members": members}]}))
    };
    assert_eq!(mode(group(19), "groups"), "full");
    assert_eq!(mode(group(20), "groups"), "incremental");
}

#[test]
fn azurehound_gives_the_same_ids_and_edges_as_graph_and_arm() {
    let (hound, native) = (Estate::of(&[fixture("azurehound.json")]), Estate::of(&fixtures(&["entra", "azure"])));
    assert_eq!(hound.edges.difference(&native.edges).count(), 0);
    assert_eq!(hound.entities.keys().filter(|id| !native.entities.contains_key(*id)).count(), 0);
    assert_eq!(hound.reach("HR Admin"), [format!("Entra directory {TENANT}")]);
    let registration = "servicenow-openai-client (app registration)";
    assert_eq!(
        hound.entity(registration)["federated_credentials"],
        native.entity(registration)["federated_credentials"]
    );
    let receipt = &hound.scan("azurehound").receipt;
    assert_eq!((receipt.taken["role assignments"], receipt.taken["Logic Apps"], receipt.skipped.len()), (1, 1, 2));
}

#[test]
fn an_agent_has_its_projects_identity_and_a_logic_app_its_servicenow_login() {
    let estate = Estate::of(&fixtures(&["entra", "azure", "servicenow"]));
    assert_eq!(estate.reach("foundry-helpdesk-agent"), ["nimbuskb"]);
    assert_eq!(estate.reach("create-incident (endpoint)"), ["incident"]);
    assert_eq!(estate.entity("translation")["endpoint_uri"], "https://mcp.translate.example.net/sse");
}

#[test]
fn evidence_keeps_the_sources_time_and_claims_a_window_only_when_whole() {
    let inputs = [fixture("entra/sign-ins.json"), fixture("azure/foundry-runs.json")];
    let estate = Estate::of(&inputs);
    let times =
        |connector| Vec::from_iter(estate.scan(connector).scan.evidence.iter().flat_map(|row| &row.occurred_at));
    assert_eq!(times("runs"), ["2026-04-20T15:02:00Z"]);
    assert_eq!(times("sign-ins").len(), 2);
    assert_eq!(estate.scan("sign-ins").receipt.skipped["sign-ins that failed"], 1);

    let windows = |estate: &Estate| json!(estate.scan("sign-ins").scan.run.as_ref().unwrap().windows);
    assert_eq!(windows(&estate), Value::Null);
    let mut options = options();
    options.complete = true;
    let covered =
        json!([{"source": "sign_in", "windowStart": "2026-04-19T02:00:02Z", "windowEnd": "2026-04-20T16:41:14Z"}]);
    assert_eq!(windows(&Estate::with(&inputs, &options)), covered);
}

#[test]
fn a_run_dated_in_milliseconds_is_skipped_not_given_a_wrong_time() {
    let run =
        json!([{"object": "thread.run", "id": "run_1", "assistant_id": "asst_1", "created_at": 1_776_697_320_000_u64}]);
    let estate = Estate::of(&[file("runs.json", run)]);
    assert_eq!((estate.scan("runs").scan.evidence.len(), estate.scan("runs").receipt.skipped.len()), (0, 1));
}
