//! Exports give the same answers whether they come together or one by one, in any order.

use std::path::Path;

use selvage_storage_mongo::testing::TestDatabase;
use serde_json::{Value, json};

use crate::desk::Desk;

const EXPORTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/exports");
const TENANT: &str = "0b6c1f52-77aa-4c1e-9d35-5a1f0c9e2d41";
const ROLE: &str = "abcdef00-0000-4000-8000-000000000009";
const CLIENT: &str = "abcdef00-0000-4000-8000-000000000001";
const GROUP: &str = "/subscriptions/s/resourceGroups/hr";
const ASSIGNED_SET: &str =
    "arn:aws:sso:::permissionset/ssoins-72236a1b9c0d4e5f/ps-4b1d7e9a0c3f5862/accounts/444455556666";
const RESERVED_ROLE: &str = "AWSReservedSSO_CustomerData_3f9c1e7a52b8d604";

/// The pairs of files that the fixtures lack, in which one is of little use without the other.
fn halves() -> [(&'static str, Value); 8] {
    let id = format!("/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/{ROLE}");
    let typed = |kind, properties| json!({"id": id, "type": format!("Microsoft.Authorization/{kind}"), "properties": properties});
    let blocks = json!([{"actions": ["Microsoft.Web/sites/read"]}, {"actions": ["Microsoft.Web/sites/write"], "condition": "x"}]);
    let unit = "/administrativeUnits/u";
    let reset = json!([{"allowedResourceActions": ["microsoft.directory/users/password/update"]}]);
    [
        (
            "a-principal.json",
            json!([{"id": CLIENT, "appId": CLIENT, "servicePrincipalType": "Application", "displayName": "caller"}]),
        ),
        (
            "assigned.json",
            json!([typed("roleAssignments", json!({"principalId": CLIENT, "roleDefinitionId": id, "scope": GROUP}))]),
        ),
        ("defined.json", json!([typed("roleDefinitions", json!({"roleName": "Site keeper", "permissions": blocks}))])),
        ("unit-assigned.json", json!([{"principalId": CLIENT, "roleDefinitionId": ROLE, "directoryScopeId": unit}])),
        ("unit-defined.json", json!([{"id": ROLE, "displayName": "Password helper", "rolePermissions": reset}])),
        (
            "oauth_oidc_entity.json",
            json!([{"sys_id": "c", "name": "inbound", "client_id": CLIENT, "oidc_provider_configuration": "p"}]),
        ),
        ("oidc_provider_configuration.json", json!([{"sys_id": "p", "user_claim": "aud", "user_field": "user_name"}])),
        ("sys_user.json", json!([{"sys_id": "u", "user_name": CLIENT, "web_service_access_only": "true"}])),
    ]
}

/// The desk once it has imported each of the groups that `arrange` makes of the files.
fn imported(desk: Desk, arrange: fn(Vec<String>) -> Vec<Vec<String>>) -> Desk {
    let folders = ["aws", "azure", "entra", "servicenow"].map(|system| Path::new(EXPORTS).join(system));
    let fixtures = folders.iter().flat_map(|folder| folder.read_dir().unwrap());
    let mut files: Vec<_> = fixtures.map(|entry| entry.unwrap().path().display().to_string()).collect();
    for (name, content) in halves() {
        desk.write(name, content.to_string());
        files.push(name.to_owned());
    }
    files.sort();
    for group in arrange(files) {
        let instance = match &group[..] {
            [only] if only.contains("foundry-") => "nimbus-ai/helpdesk",
            [only] if only.contains("tags-data") => "444455556666",
            _ => "nimbus",
        };
        let options = ["ingest", "--entra-tenant", TENANT, "--instance", instance];
        desk.run(&[&options, &Vec::from_iter(group.iter().map(String::as_str))[..]].concat()).exits(0);
    }
    desk
}

fn answers(desk: &Desk) -> Vec<Vec<Value>> {
    let trail = ["route", "assurance", "actions", "not_actions", "via_roles", "hops"];
    let questions: [(&[&str], &[&str]); 7] = [
        (&["paths"], &trail),
        (&["reach", "caller"], &trail),
        (&["reach", "6ff16da1-2c86-4c50-a50b-426a0fc4bbae"], &trail),
        (&["who-can", GROUP, "--action", "Microsoft.Web/sites/write"], &trail),
        (&["who-can", "nimbus/sys_user/u"], &trail),
        (&["findings"], &["id", "severity", "path_ids"]),
        (&["evidence"], &["entity_id", "source_record_id"]),
    ];
    let ask = |(command, fields): (&[&str], &[&str])| {
        let pick = |item: &Value| fields.iter().map(|&field| (field, item[field].clone())).collect::<Value>();
        let mut items: Vec<_> = desk.items(command).iter().map(pick).collect();
        items.sort_by_key(Value::to_string);
        assert!(!items.is_empty(), "{command:?} finds nothing");
        items
    };
    questions.map(ask).into()
}

fn assert_apart_is_as_together(forwards: Desk, backwards: Desk) {
    let together = answers(&imported(Desk::new(), |files| vec![files]));
    let forwards = imported(forwards, |files| files.into_iter().map(|file| vec![file]).collect());
    let backwards = imported(backwards, |files| files.into_iter().rev().map(|file| vec![file]).collect());
    for desk in [forwards, backwards] {
        assert_eq!(answers(&desk), together);
        desk.run(&["reach", "caller"]).prints("Site keeper").prints("Password helper").prints("users/password/update");
        desk.run(&["who-can", GROUP, "--action", "Microsoft.Web/sites/write"]).prints("caller").prints("conditional");
        desk.run(&["who-can", "arn:aws:s3:::nimbus-customer-pii/x"]).prints("HR Admin");
        let explained = desk.run(&["explain", ASSIGNED_SET, RESERVED_ROLE, "--json"]).exits(0).json();
        let mut sides =
            explained["rules"].as_array().unwrap().iter().flat_map(|rule| rule["sides"].as_array().unwrap());
        let assignment = sides.find(|side| side["extractor_id"] == "assigned_permission_set").unwrap();
        assert_eq!(assignment["keys"], json!(["444455556666/customerdata"]));
    }
}

#[test]
fn exports_give_the_same_answers_together_and_one_by_one_in_either_order() {
    assert_apart_is_as_together(Desk::new(), Desk::new());
}

#[test]
fn exports_that_come_one_by_one_give_those_answers_on_mongodb_too() {
    let [Some(first), Some(second)] = [(); 2].map(|()| TestDatabase::fresh()) else { return };
    let on = |database: &TestDatabase| Desk::new().with("SELVAGE_STORE", database.uri());
    assert_apart_is_as_together(on(&first), on(&second));
}
