//! Plans in the shape that Terraform prints, for the providers and the estates that no test can run against.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpListener;

use serde_json::{Value, json};

use super::{list, titled};
use crate::desk::Desk;

const TENANT: &str = "00000001-0000-4000-8000-000000000000";
const GROUP: &str = "/subscriptions/00000002-0000-4000-8000-000000000000/resourceGroups/hr";
const GRAPH: &str = "00000003-0000-4000-8000-000000000000";
const ACCOUNT: &str = "111122223333";

#[derive(Default)]
struct Plan(Vec<Value>, Vec<Value>);

impl Plan {
    /// A text that starts with `@` is a reference to something that is not known yet.
    fn change(mut self, address: &str, before: Value, mut after: Value) -> Self {
        let (kind, name) = address.split_once('.').unwrap();
        let (mut unknown, mut expressions) = (json!({"id": before.is_null()}), json!({}));
        for (attribute, value) in after.as_object_mut().into_iter().flatten() {
            if let Some(reference) = value.as_str().and_then(|it| it.strip_prefix('@')) {
                (unknown[attribute], expressions[attribute]) = (true.into(), json!({ "references": [reference] }));
                *value = Value::Null;
            }
        }
        let action = match (&before, &after) {
            (Value::Null, _) => "create",
            (_, Value::Null) => "delete",
            _ => "update",
        };
        let change = json!({"actions": [action], "before": before, "after": after, "after_unknown": unknown});
        self.0.push(json!({"address": address, "mode": "managed", "type": kind, "name": name, "change": change}));
        self.1.push(json!({"mode": "managed", "type": kind, "name": name, "expressions": expressions}));
        self
    }

    fn create(self, address: &str, values: Value) -> Self {
        self.change(address, Value::Null, values)
    }

    fn delete(self, address: &str, values: Value) -> Self {
        self.change(address, values, Value::Null)
    }

    fn text(&self) -> String {
        let rest =
            json!({"resource_changes": self.0, "configuration": {"root_module": {"resources": self.1}}}).to_string();
        format!(r#"{{"format_version":"1.2","terraform_version":"1.13.0",{}"#, &rest[1..])
    }

    #[track_caller]
    fn check(&self, desk: &Desk, code: i32) -> Value {
        desk.pipe(self.text(), &["check", "-", "--json"]).exits(code).json()
    }
}

fn policy(statements: Value) -> String {
    json!({"Version": "2012-10-17", "Statement": statements}).to_string()
}

fn statement(effect: &str, action: &str, resource: &str) -> Value {
    json!({"Effect": effect, "Action": action, "Resource": resource})
}

/// `app` reads restricted data but for a Deny in a policy that it shares, and has a boundary that allows all.
fn guarded_account() -> (Desk, [Value; 2]) {
    let (desk, arn) = (Desk::new(), |rest: &str| format!("arn:aws:iam::{ACCOUNT}:{rest}"));
    let shared = [("guard", statement("Deny", "s3:*", "arn:aws:s3:::hr/*")), ("edge", statement("Allow", "*", "*"))];
    let shared = shared.map(
        |(name, own)| json!({"arn": arn(&format!("policy/{name}")), "name": name, "policy": policy(json!([own]))}),
    );
    let listed = shared.each_ref().map(|it| {
        json!({"Arn": it["arn"], "PolicyName": it["name"], "PolicyVersionList": [{"IsDefaultVersion": true, "Document": it["policy"]}]})
    });
    let role = json!({
        "Arn": arn("role/app"),
        "RoleName": "app",
        "RolePolicyList": [{"PolicyName": "own", "PolicyDocument": policy(json!([statement("Allow", "s3:GetObject", "arn:aws:s3:::hr/*")]))}],
        "AttachedManagedPolicies": [{"PolicyArn": shared[0]["arn"]}],
        "PermissionsBoundary": {"PermissionsBoundaryArn": shared[1]["arn"]},
    });
    desk.write(&format!("in/{ACCOUNT}/iam.json"), json!({"RoleDetailList": [role], "Policies": listed}).to_string());
    let tagged = json!({"ResourceARN": "arn:aws:s3:::hr", "Tags": [{"Key": "sensitivity", "Value": "restricted"}]});
    desk.write(&format!("in/{ACCOUNT}/us-east-1/tags.json"), json!({ "ResourceTagMappingList": [tagged] }).to_string());
    desk.run(&["ingest", "in"]).exits(0);
    (desk, shared)
}

#[test]
fn a_limit_that_goes_opens_what_terraform_does_not_manage() {
    let (desk, [guard, edge]) = guarded_account();
    let attachment = json!({"role": "app", "policy_arn": guard["arn"]});
    let detach = || Plan::default().delete("aws_iam_role_policy_attachment.guard", attachment.clone());
    let report = detach().check(&desk, 3);
    assert_eq!(titled(&report, "app can reach")["causes"], json!(["aws_iam_role_policy_attachment.guard"]));

    let with =
        |known: &Value, own: Value| json!({"arn": known["arn"], "name": known["name"], "policy": policy(json!([own]))});
    let loosen =
        Plan::default().change("aws_iam_policy.guard", guard.clone(), with(&guard, statement("Deny", "s3:Put*", "*")));
    assert_eq!(titled(&loosen.check(&desk, 3), "app can reach")["causes"], json!(["aws_iam_policy.guard"]));
    detach().change("aws_iam_policy.edge", edge.clone(), with(&edge, statement("Allow", "sqs:*", "*"))).check(&desk, 0);

    let attach = |arn: &str| {
        Plan::default().create("aws_iam_role_policy_attachment.more", json!({"role": "app", "policy_arn": arn}))
    };
    titled(&attach("arn:aws:iam::aws:policy/AdministratorAccess").check(&desk, 3), "app can administer");
    let unknown = attach("arn:aws:iam::aws:policy/SecurityAudit").check(&desk, 0);
    assert_eq!(unknown["not_checked"][0]["reason"], "what arn:aws:iam::aws:policy/SecurityAudit allows is not known");
}

#[test]
fn an_organisations_policy_counts_from_when_it_is_attached_until_it_is_detached() {
    let (desk, [guard, _]) = guarded_account();
    let tree = [
        ("describe-organization", json!({"Organization": {"Id": "o-aaaaaaaaaa", "MasterAccountId": "999999999999"}})),
        ("list-roots", json!({"Roots": [{"Id": "r-aaaa", "PolicyTypes": [{"Type": "SERVICE_CONTROL_POLICY"}]}]})),
        ("list-accounts", json!({"Accounts": [{"Id": ACCOUNT, "Name": "prod"}]})),
        ("list-parents/111122223333", json!({"Parents": [{"Id": "r-aaaa"}]})),
        ("list-targets-for-policy/p-full", json!({"Targets": [{"TargetId": "r-aaaa"}, {"TargetId": ACCOUNT}]})),
        ("list-targets-for-policy/p-deny", json!({"Targets": [{"TargetId": "r-aaaa"}, {"TargetId": ACCOUNT}]})),
    ];
    tree.iter().for_each(|(call, reply)| desk.write(&format!("org/organizations/{call}.json"), reply.to_string()));
    for (id, effect, action) in [("p-full", "Allow", "*"), ("p-deny", "Deny", "s3:*")] {
        let summary = json!({"Id": id, "Name": id, "Type": "SERVICE_CONTROL_POLICY"});
        let reply =
            json!({"Policy": {"PolicySummary": summary, "Content": policy(json!([statement(effect, action, "*")]))}});
        desk.write(&format!("org/organizations/describe-policy/{id}.json"), reply.to_string());
    }
    desk.run(&["ingest", "org"]).exits(0);
    let unguarded = || {
        Plan::default()
            .delete("aws_iam_role_policy_attachment.guard", json!({"role": "app", "policy_arn": guard["arn"]}))
    };
    let detach = |plan: Plan, name, target| {
        plan.delete(
            &format!("aws_organizations_policy_attachment.{name}"),
            json!({"policy_id": "p-deny", "target_id": target}),
        )
    };
    let freed = || detach(detach(unguarded(), "root", "r-aaaa"), "own", ACCOUNT);
    detach(unguarded(), "root", "r-aaaa").check(&desk, 0);
    freed().check(&desk, 3);
    let again = json!({"name": "again", "content": policy(json!([statement("Deny", "s3:*", "*")]))});
    let attached = json!({"policy_id": "@aws_organizations_policy.again.id", "target_id": ACCOUNT});
    freed()
        .create("aws_organizations_policy.again", again)
        .create("aws_organizations_policy_attachment.again", attached)
        .check(&desk, 0);
}

#[test]
fn azure_and_entra_grants_reach_principals_that_do_not_exist_yet() {
    let (desk, storage) = (Desk::new(), format!("{GROUP}/providers/Microsoft.Storage/storageAccounts/payroll"));
    desk.write(
        "r.json",
        json!([{"id": storage, "name": "payroll", "location": "x", "tags": {"sensitivity": "restricted"}}]).to_string(),
    );
    let graph = json!({"id": GRAPH, "appId": "00000003-0000-0000-c000-000000000000", "displayName": "Microsoft Graph", "servicePrincipalType": "Application"});
    desk.write("sp.json", json!([graph]).to_string());
    desk.run(&["ingest", "r.json", "sp.json", "--entra-tenant", TENANT]).exits(0);
    let named = |name: &str| json!({"name": name, "resource_group_name": "hr", "location": "x"});
    let github = |repository: &str| {
        let (issuer, subject) =
            ("https://token.actions.githubusercontent.com", format!("repo:acme/{repository}:ref:refs/heads/main"));
        json!({"name": "ci", "display_name": "ci", "issuer": issuer, "subject": subject, "audience": ["api://AzureADTokenExchange"], "audiences": ["api://AzureADTokenExchange"]})
    };
    let with = |mut values: Value, name: &str, value: Value| {
        values[name] = value;
        values
    };
    let blobs = json!([{"data_actions": ["Microsoft.Storage/storageAccounts/blobServices/containers/blobs/read"]}]);
    let app_role = json!({"app_role_id": "9e3f62cf-ca93-4989-b6ce-bf83c28f9fe8", "principal_object_id": "@azuread_service_principal.ci.object_id", "resource_object_id": GRAPH, "resource_display_name": "Microsoft Graph"});
    let plan = Plan::default()
        .create("azurerm_linux_function_app.fn", with(named("fn"), "identity", json!([{"type": "SystemAssigned"}])))
        .create("azurerm_role_definition.blobs", json!({"name": "Blobs", "permissions": blobs}))
        .create("azurerm_role_assignment.fn", json!({"scope": storage, "role_definition_id": "@azurerm_role_definition.blobs.role_definition_resource_id", "principal_id": "@azurerm_linux_function_app.fn.identity[0].principal_id"}))
        .create("azurerm_user_assigned_identity.web", named("web"))
        .create("azurerm_federated_identity_credential.web", with(github("web"), "parent_id", "@azurerm_user_assigned_identity.web.id".into()))
        .create("azurerm_role_assignment.web", json!({"scope": &GROUP[..51], "role_definition_name": "Owner", "principal_id": "@azurerm_user_assigned_identity.web.principal_id"}))
        .create("azurerm_role_assignment.odd", json!({"scope": GROUP, "role_definition_name": "Unheard Of", "principal_id": GRAPH}))
        .create("azuread_application.ci", json!({"display_name": "ci"}))
        .create("azuread_service_principal.ci", json!({"client_id": "@azuread_application.ci.client_id"}))
        .create("azuread_application_federated_identity_credential.ci", with(github("infra"), "application_id", "@azuread_application.ci.id".into()))
        .create("azuread_app_role_assignment.ci", app_role)
        .create("azuread_directory_role_assignment.fn", json!({"role_id": "62e90394-69f5-4237-9190-012177145e10", "principal_object_id": GRAPH}))
        .create("azuread_group_member.web", json!({"group_object_id": TENANT, "member_object_id": "@azurerm_user_assigned_identity.web.principal_id"}));
    let report = plan.check(&desk, 3);
    let has_cause = |start, cause: &str| {
        assert!(list(&titled(&report, start)["causes"]).any(|it| it == cause), "{start}: {report:#}")
    };
    has_cause("fn can reach payroll", "azurerm_role_assignment.fn");
    has_cause("repo:acme/web:ref:refs/heads/main can administer", "azurerm_federated_identity_credential.web");
    has_cause("repo:acme/infra:ref:refs/heads/main can administer", "azuread_app_role_assignment.ci");
    has_cause("Microsoft Graph can administer", "azuread_directory_role_assignment.fn");
    assert_eq!(
        Value::from_iter(list(&report["not_checked"]).map(|it| it["address"].clone())),
        json!(["azurerm_role_assignment.odd"])
    );
}

#[test]
fn deleting_one_assignment_leaves_the_role_to_its_other_holders() {
    let (desk, scope, owner) = (Desk::new(), &GROUP[..51], "8e3af657-a8ff-443c-a75c-2fe8c4bcb635");
    let rows = [TENANT, GRAPH].map(|id| json!({"principalId": id, "roleDefinitionId": owner, "scope": scope}));
    desk.write("roles.json", json!(rows).to_string());
    let principals = [(TENANT, "one"), (GRAPH, "two")]
        .map(|(id, name)| json!({"id": id, "displayName": name, "servicePrincipalType": "Application"}));
    desk.write("sp.json", json!(principals).to_string());
    desk.run(&["ingest", "roles.json", "sp.json", "--entra-tenant", TENANT]).exits(0);
    let plan = Plan::default().delete(
        "azurerm_role_assignment.one",
        json!({"scope": scope, "role_definition_id": owner, "principal_id": TENANT}),
    );
    let report = plan.check(&desk, 0);
    assert_eq!(
        (&report["counts"], &titled(&report, "one can administer")["change"]),
        (&json!({"closed": 1}), &json!("closed"))
    );
}

#[test]
fn a_plan_reads_the_same_however_it_was_saved_and_other_files_say_what_they_are() {
    let (desk, [guard, _]) = guarded_account();
    let plan = Plan::default()
        .delete("aws_iam_role_policy_attachment.guard", json!({"role": "app", "policy_arn": guard["arn"]}));
    let utf16 = Vec::from_iter(format!("\u{feff}{}\r\n", plan.text()).encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(desk.pipe(utf16, &["check", "-", "--json"]).exits(3).json()["counts"], plan.check(&desk, 3)["counts"]);
    let refused = |content: &str, reason| desk.pipe(content, &["check", "-"]).exits(2).complains(reason).stderr;
    refused(r#"{"format_version":"1.0","terraform_version":"1.13.0","values":{}}"#, "a state, and not a plan");
    refused(r#"{"@level":"info","@message":"Terraform 1.13.0","@module":"terraform.ui"}"#, "a plan's log");
    refused(r#"{"format_version":"2.0","terraform_version":"2.0.0","resource_changes":[]}"#, "is not 1.x");
    assert!(
        !refused(r#"{"terraform_version":"1.13.0","variables":{"password":"hunter2""#, "is not JSON")
            .contains("hunter2")
    );
    desk.run(&["check", "in", "--store", "elsewhere"]).exits(2).complains("there is no store");
}

/// The bodies that a command sends to a server that has an empty graph, up to its `POST /check`.
pub(super) fn sent_by(desk: &Desk, args: &[&str]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let mut command = desk.command(&[args, &["--server", &url, "--api-key", "dummy"]].concat()).spawn().unwrap();
    let (mut sent, empty) = (Vec::new(), r#"{"entities":[],"edges":[],"connector_ids":[]}"#);
    for connection in listener.incoming() {
        let mut connection = BufReader::new(connection.unwrap());
        let head = Vec::from_iter(connection.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()));
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse::<u64>().ok());
        let Some(length) = length.filter(|_| head[0].contains("surroundings")) else {
            sent.extend(zstd::decode_all(chunked(&mut connection).as_slice()).unwrap());
            break;
        };
        connection.by_ref().take(length).read_to_end(&mut sent).unwrap();
        write!(
            connection.get_mut(),
            "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{empty}",
            empty.len()
        )
        .unwrap();
    }
    command.wait().unwrap();
    String::from_utf8(sent).unwrap()
}

fn chunked(connection: &mut impl std::io::BufRead) -> Vec<u8> {
    let mut body = Vec::new();
    loop {
        let size = connection.by_ref().lines().map(Result::unwrap).find(|line| !line.is_empty()).unwrap();
        if connection.by_ref().take(u64::from_str_radix(&size, 16).unwrap()).read_to_end(&mut body).unwrap() == 0 {
            return body;
        }
    }
}
