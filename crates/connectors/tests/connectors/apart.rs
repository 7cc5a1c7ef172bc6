//! Files that need each other, and what each gives or says when it comes alone.

use selvage_connectors::{Input, import};
use serde_json::{Value, json};

use crate::estate::{Estate, file, fixture, fixtures, guid, options};

fn apart(inputs: &[Input]) -> Estate {
    Estate::from_imports(inputs.iter().map(|input| import(std::slice::from_ref(input), &options()).unwrap()))
}

fn warnings(estate: &Estate, connector_suffix: &str) -> String {
    estate.scan(connector_suffix).receipt.warnings.join("\n")
}

#[test]
fn a_custom_role_is_described_where_it_is_assignable_and_both_files_warn_of_the_rest() {
    let id = format!("/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/{}", guid(9));
    let (group, other) = ("/subscriptions/s/resourceGroups/HR", "/subscriptions/s/resourceGroups/it");
    let definition = json!({"id": id, "type": "Microsoft.Authorization/roleDefinitions", "roleName": "Custom",
                            "assignableScopes": [group], "permissions": [{"actions": ["a/read"]}]});
    let assignment = |scope| json!({"principalId": guid(1), "roleDefinitionId": id, "scope": scope});
    let estate = apart(&[file("a", json!([assignment(group), assignment(other)])), file("d", json!([definition]))]);

    let granted = estate.edges.iter().filter(|edge| edge.1 == "GRANTS");
    let actions: Vec<_> = granted.map(|edge| estate.entities[&edge.2].get("actions")).collect();
    assert_eq!(actions, [Some(&json!(["a/read"])), None]);
    assert!(warnings(&estate, "role-assignments").contains("`az role definition list` in the same import"));
    assert!(warnings(&estate, "role-definitions").contains("`az role assignment list` in the same import"));
}

#[test]
fn a_directory_role_on_part_of_the_tenant_asks_for_its_definition() {
    let row =
        json!({"principalId": guid(1), "roleDefinitionId": guid(9), "directoryScopeId": "/administrativeUnits/u"});
    let estate = apart(&[file("roles.json", json!([row]))]);
    assert!(warnings(&estate, "role-assignments").contains("roleDefinitions in the same import"));
}

#[test]
fn a_permission_set_and_its_assignments_each_ask_for_the_other() {
    let inputs = [fixture("aws/sso-assignments.json"), fixture("aws/sso-permission-set.json")];
    assert!(warnings(&apart(&inputs), "assignments").contains("describe-permission-set"));
    assert!(warnings(&apart(&inputs), "permission-sets").contains("list-account-assignments"));
    assert!(!warnings(&Estate::of(&inputs), "permission-sets").contains("list-account-assignments"));
}

#[test]
fn credentials_under_an_object_id_are_kept_for_the_rule_that_finds_their_application() {
    let (object_id, app_id) = (guid(1), guid(2));
    let credentials = json!({
        "@odata.context": format!("#applications('{object_id}')/federatedIdentityCredentials"),
        "value": [{"issuer": "https://issuer.example", "subject": "job"}],
    });
    let applications = json!([{"id": object_id, "appId": app_id, "identifierUris": []}]);
    let inputs = [file("credentials.json", credentials), file("apps.json", applications)];
    let holder = |estate: &Estate| estate.edges.first().unwrap().2.clone();
    assert_eq!(holder(&Estate::of(&inputs)), format!("applications/{app_id}"));

    let estate = apart(&inputs);
    assert_eq!(estate.entities[&holder(&estate)]["listed_under_id"], object_id);
    assert_eq!(estate.entities[&format!("applications/{app_id}")]["application_object_id"], object_id);
}

#[test]
fn an_oidc_client_without_its_provider_leads_to_its_user_on_condition() {
    let provider = json!({"link": "https://acme.service-now.com/api/now/table/x/p", "value": "p"});
    let client = json!([{"sys_id": "c", "client_id": guid(1), "oidc_provider_configuration": provider}]);
    let client = file("oauth_oidc_entity.json", client);
    let provider = |claim| {
        let row = json!({"sys_id": "p", "user_claim": claim, "user_field": "user_name"});
        file("oidc_provider_configuration.json", json!([row]))
    };
    let doubts = |inputs: &[Input]| Vec::from_iter(Estate::of(inputs).edges.iter().map(|edge| edge.3));
    assert_eq!(doubts(&[client.clone(), provider("aud")]), [false]);
    assert_eq!(doubts(&[client.clone(), provider("email")]), [false; 0]);
    assert_eq!(doubts(&[client]), [true]);
}

#[test]
fn an_instance_meant_for_one_system_leaves_the_others_as_they_are() {
    let inputs = fixtures(&["azure", "servicenow"]);
    let connectors = |instance: Option<&str>| {
        let mut options = options();
        options.instance = instance.map(str::to_owned);
        Vec::from_iter(Estate::with(&inputs, &options).scans.into_iter().map(|it| it.scan.connector_id))
    };
    for instance in ["nimbus-ai/helpdesk", "https://nimbus.service-now.com", "111122223333"] {
        assert_eq!(connectors(Some(instance)), connectors(None), "{instance}");
    }

    let mut options = options();
    options.instance = Some("nimbus".into());
    let tags = file("tags.json", json!([{"ResourceARN": "arn:aws:s3:::b"}]));
    let refusal = import(&[tags], &options).unwrap_err().to_string();
    assert!(refusal.contains("no AWS account, and neither does --instance nimbus"), "{refusal}");
}

#[test]
fn one_groups_last_page_does_not_end_anothers_members() {
    let members = |group, next: Value| {
        file(&format!("members-{}.json", guid(group)), json!({"value": [{"id": guid(9)}], "@odata.nextLink": next}))
    };
    let mut options = options();
    options.complete = true;
    let mode = |next| Estate::with(&[members(1, next), members(2, Value::Null)], &options).mode("members");
    assert_eq!([mode(Value::Null), mode("next".into())], ["full", "incremental"]);
}
