//! A file that cannot be imported is told the real cause.

use selvage_connectors::Input;
use serde_json::json;

use crate::estate::{Estate, SECRET, file, fixture, guid, options, refusal};

#[test]
fn text_that_is_not_json_is_named_for_what_it_is() {
    let cases: [(&[u8], &str); 12] = [
        (b"WARNING: This command is in preview, and new.\n[\n  {}\n]", "line of text comes before the JSON"),
        (b"note: retrying\r\n{\"value\": []}", "line of text comes before the JSON"),
        (b"WARNING: Resulting JSON is truncated as serialization has exceeded the set depth of 2.\n[\n]", "-Depth 20"),
        (b"\n<!DOCTYPE html>\n<html><body>Sign in</body></html>", "it is a web page"),
        (b"ERROR: Please run 'az login' to setup account.", "the error that the tool printed"),
        (b"HTTP/2 200\r\n\r\n{}", "HTTP headers"),
        (b"PK\x03\x04\x14\0", "Excel workbook"),
        (b"[\0]\0", "UTF-16 with no byte-order mark"),
        (b"[]\n\xFF\xFE[\0]\0", "another encoding was appended after line 2"),
        (b"[]\nWARNING: done", "follows the JSON after line 2"),
        (b"[]\n[]\n{\"value\": [{}, {\"a\": tru}]}", "at line 3 column 27, in value[1]"),
        (b"[{\"a\": \"\xEB\"}]", "neither UTF-8 nor UTF-16"),
    ];
    for (bytes, cause) in cases {
        let message = refusal(&[Input::new("saved.json", bytes)]);
        assert!(message.starts_with("saved.json is not JSON: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn an_unknown_file_is_told_the_one_nearest_export() {
    let cases = [
        ("out.json", json!([{"appId": guid(1), "displayName": "a"}]), "az ad sp list --all"),
        ("out.json", json!([{"roleDefinitionName": "Owner", "scope": "/subscriptions/s"}]), "az role assignment list"),
        ("out.json", json!({"FunctionNames": ["a"]}), "aws lambda list-functions"),
        ("groups.json", json!([{"id": guid(1), "displayName": "a"}]), "az ad group list"),
        ("vpcs.json", json!({"Vpcs": [{"VpcId": "v"}]}), "docs/sources"),
    ];
    for (name, content, nearest) in cases {
        let message = refusal(&[file(name, content)]);
        assert!(message.contains("is neither a scan nor an export") && message.contains(nearest), "{message}");
        assert!(message.lines().count() <= 2, "{message}");
    }
}

#[test]
fn a_value_below_powershells_depth_limit_is_named_as_that() {
    let roles = json!(["@{id=1; value=Files.Read}"]);
    let message = refusal(&[file("sp.json", json!([{"id": guid(1), "servicePrincipalType": "x", "appRoles": roles}]))]);
    assert!(message.contains("$[0].appRoles[0]") && message.contains("ConvertTo-Json -Depth 20"), "{message}");
}

#[test]
fn a_bad_record_is_named_by_its_own_id_and_nothing_else() {
    let user = json!([{"id": guid(7), "userPrincipalName": "a", "accountEnabled": SECRET}]);
    let message = refusal(&[file("users.json", user)]);
    assert!(message.ends_with(&format!("(in {})", guid(7))) && !message.contains(SECRET), "{message}");
}

#[test]
fn a_null_in_a_policy_never_widens_it() {
    let statement = json!({"Effect": "Allow", "NotAction": [null], "Resource": "*"});
    let policy = json!({"PolicyName": "p", "PolicyDocument": {"Statement": [statement]}});
    let user = json!({"UserName": "al", "Arn": "arn:aws:iam::111122223333:user/al", "UserPolicyList": [policy]});
    let message = refusal(&[file("iam.json", json!({"UserDetailList": [user], "RoleDetailList": []}))]);
    assert!(message.contains("not an IAM policy") && message.ends_with(":user/al)"), "{message}");
}

#[test]
fn a_file_past_a_limit_is_refused_with_the_record_that_passed_it() {
    let with = |extra: String| format!(r#"{{"value": [{{}}, {{"id": "{}", "extra": [{extra}0]}}]}}"#, guid(1));
    let cases = [
        (with("[".repeat(70)), "64 levels of nesting"),
        (with("0,".repeat(600_000)), "1 MiB for a record"),
        (with(format!(r#"{{"a": "{}"}},"#, "a".repeat(1 << 20))), "1 MiB for a record"),
        (with(format!(r#"{{"script": [{}0]}},"#, "0,".repeat(2_000_000))), "2000000 values for a record with all"),
        (with(r#"{"a":0},"#.repeat(200_000)), "one object for every 24 bytes"),
    ];
    for (text, limit) in cases {
        let message = refusal(&[Input::new("big.json", text)]);
        assert!(
            message.starts_with(&format!("big.json: value[1] ({}): over the limit of {limit}", guid(1))),
            "{message}"
        );
    }
}

#[test]
fn members_scripts_and_indentation_do_not_count_towards_a_records_limit() {
    let members = Vec::from_iter((2..2_000).map(|id| json!({"id": guid(id), "aboutMe": "a".repeat(600)})));
    let group = json!([{"id": guid(1), "securityEnabled": true, "members": members}]);
    assert_eq!(Estate::of(&[file("groups.json", group)]).scan("groups").receipt.taken["group memberships"], 1_998);

    let (id, long) = ("a".repeat(32), "a".repeat(1_100_000));
    let saved = |column: &str| {
        let xml = format!("<xml><sys_script><sys_id>{id}</sys_id><{column}>{long}</{column}></sys_script></xml>");
        [
            file("sys_script.json", json!({"result": [{"sys_id": id, column: long}]})),
            Input::new("sys_script.xml", xml),
            Input::new("sys_script.csv", format!("sys_id,{column}\n{id},{long}\n")),
        ]
    };
    let indented = format!("[{{\n{}\"sys_id\": \"{id}\"}}]", " ".repeat(1_100_000));
    let mut options = options();
    options.instance = Some("acme".to_owned());
    for input in saved("script").into_iter().chain([Input::new("sys_script.json", indented)]) {
        assert_eq!(Estate::with(&[input], &options).scan("sys_script").scan.nodes.len(), 1);
    }
    for input in saved("description") {
        assert!(refusal(&[input]).ends_with("over the limit of 1 MiB for a record"));
    }
}

#[test]
fn a_huge_file_is_refused_without_being_read() {
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, r#"{"RoleDetailList": ["#).unwrap();
    for (gibibytes, cause) in [(1, "at line 1 column 21"), (3, "over the limit of 2 GiB for a file")] {
        saved.as_file().set_len(gibibytes << 30).unwrap();
        let message = refusal(&[fixture("entra/users.json"), Input::on_disk("huge.json", saved.path())]);
        assert!(message.starts_with("huge.json") && message.contains(cause), "{message}");
    }
}
