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
fn assignments_that_come_alone_name_the_export_that_completes_them() {
    let custom = json!([{"principalId": guid(1), "roleDefinitionId": guid(9), "scope": "/subscriptions/s"}]);
    assert!(
        warnings(&Estate::of(&[file("custom.json", custom)]), "role-assignments").contains("`az role definition list`")
    );
    for (assignments, definitions, command) in [
        ("aws/sso-assignments.json", "aws/sso-permission-set.json", "describe-permission-set"),
        ("entra/role-assignments.json", "entra/role-definitions.json", "/roleDefinitions"),
    ] {
        let inputs = [fixture(assignments), fixture(definitions)];
        assert!(warnings(&apart(&inputs), "assignments").contains(command));
        assert!(!warnings(&Estate::of(&inputs), "assignments").contains(command));
    }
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
    let user = json!([{"sys_id": "u", "user_name": guid(1).to_uppercase(), "web_service_access_only": "true"}]);
    let doubts = |more: &[Input]| {
        let estate = Estate::of(&[&[client.clone(), file("sys_user.json", user.clone())], more].concat()).linked();
        Vec::from_iter(estate.edges.iter().filter(|edge| edge.1 == "LINK").map(|edge| edge.3))
    };
    assert_eq!(doubts(&[provider("aud")]), [false]);
    assert_eq!(doubts(&[provider("azp")]), [true]);
    assert_eq!(doubts(&[provider("email")]), [false; 0]);
    assert_eq!(doubts(&[]), [true]);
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
