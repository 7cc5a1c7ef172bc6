//! What holds for every importer: order, encodings, pages and errors.

use selvage_connectors::{Input, import};
use selvage_domain::Digest;
use serde_json::json;

use crate::estate::{Estate, SECRET, file, fixture, fixtures, guid, options, refusal};

const SYSTEMS: [&str; 4] = ["aws", "entra", "azure", "servicenow"];

fn scans(inputs: &[Input]) -> Vec<selvage_domain::scan::Scan> {
    Estate::of(inputs).scans.into_iter().map(|imported| imported.scan).collect()
}

#[test]
fn the_order_of_the_files_changes_nothing() {
    let mut inputs = fixtures(&SYSTEMS);
    let forwards = scans(&inputs);
    inputs.reverse();
    assert_eq!(scans(&inputs), forwards);
}

#[test]
fn files_that_come_apart_make_the_same_edges() {
    let inputs = fixtures(&SYSTEMS);
    let alone = |input: &Input| {
        let mut options = options();
        options.instance = [("servicenow/", "nimbus"), ("foundry-runs", "nimbus-ai/helpdesk")]
            .into_iter()
            .find_map(|(part, instance)| input.name.contains(part).then(|| instance.to_owned()));
        import(std::slice::from_ref(input), &options).unwrap()
    };
    let (together, apart) = (Estate::of(&inputs), Estate::from_imports(inputs.iter().map(alone)));
    assert_eq!(apart.edges, together.edges);
    assert!(apart.entities.keys().eq(together.entities.keys()));
}

#[test]
fn every_edge_of_the_whole_estate_resolves() {
    let estate = Estate::of(&fixtures(&SYSTEMS));
    let ends = estate.edges.iter().flat_map(|(from, _, to, _)| [from, to]);
    assert_eq!(ends.filter(|end| !estate.entities.contains_key(*end)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_file_saved_by_powershell_reads_as_a_clean_one() {
    let clean = fixture("aws/iam-workloads.json");
    let text = format!("\u{feff}{}", String::from_utf8(clean.bytes.clone()).unwrap().replace('\n', "\r\n"));
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, text.into_bytes()] {
        let saved = &scans(&[Input::new("saved.json", bytes.clone())])[0];
        assert_eq!(saved.nodes, scans(std::slice::from_ref(&clean))[0].nodes);
        let input = &saved.run.as_ref().unwrap().inputs.as_ref().unwrap()[0];
        assert_eq!((input.uri.as_str(), input.sha256, input.records), ("saved.json", Digest::of(bytes), Some(5)));
    }
}

#[test]
fn a_saved_listing_is_full_only_when_said_to_be_and_its_last_page_is_there() {
    let first = json!({"value": [{"id": guid(1), "userPrincipalName": "a@example.com"}], "@odata.nextLink": "next"});
    let last = json!({"@odata.context": "https://graph.microsoft.com/v1.0/$metadata#users", "value": []});
    let appended = Input::new("users.json", format!("{first}\n{last}"));
    let (first, last) = (file("1.json", first), file("2.json", last));
    let mode = |inputs: &[Input], complete| {
        let mut options = options();
        options.complete = complete;
        let estate = Estate::with(inputs, &options);
        assert_eq!((estate.scans.len(), estate.entities.len()), (1, 1));
        estate.mode("users")
    };
    assert_eq!(mode(&[first.clone(), last.clone()], false), "incremental");
    assert_eq!(mode(&[last, first.clone()], true), "full");
    assert_eq!(mode(&[appended], true), "full");
    assert_eq!(mode(&[first], true), "incremental");
    assert_eq!(mode(&[file("one.json", json!({"id": guid(1), "userPrincipalName": "a"}))], true), "incremental");
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let error = json!({"result": [], "error": {"message": "Transaction cancelled"}});
    let arn = "arn:aws:lambda:us-east-1:111122223333:function:f";
    let set = "arn:aws:sso:::permissionSet/ssoins-1/ps-1";
    let assignment = json!({"AccountId": "1", "PermissionSetArn": set, "PrincipalId": "p", "PrincipalType": "TEAM"});
    let cases = [
        (Input::new("cut.json", "{\"Functions\": [\n{"), "at line 2 column 1"),
        (Input::new("blank.json", " "), "the file is empty"),
        (file("sys_user.json", error), "an error reply (Transaction cancelled)"),
        (file("none.json", json!([])), "no records in none.json"),
        (
            file("f.json", json!({"Functions": [{"FunctionArn": arn, "Role": 7}]})),
            "f.json: Functions[0].Role: invalid type",
        ),
        (file("f.json", json!({"Functions": []})), "no records in f.json"),
        (file("t.json", json!([{"ResourceARN": "arn:aws:s3:::b"}])), "which AWS account it is from"),
        (file("a.json", json!({"AccountAssignments": [assignment]})), "expected `USER` or `GROUP`"),
    ];
    for (input, cause) in cases {
        let message = refusal(&[input]);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn an_empty_listing_of_no_known_account_is_a_warning_beside_other_files() {
    let inputs = [fixture("aws/iam-data.json"), fixture("aws/lambda.json"), file("eu.json", json!({"Functions": []}))];
    let import = import(&inputs, &options()).unwrap();
    let connectors = Vec::from_iter(import.scans.iter().map(|it| it.scan.connector_id.as_str()));
    assert_eq!(connectors, ["aws-111122223333-us-east-1-lambda", "aws-444455556666-iam", "aws-444455556666-outsiders"]);
    assert_eq!(import.warnings, ["eu.json lists no records, so it changes nothing"]);
}

#[test]
fn a_log_comes_after_the_records_that_it_is_about() {
    let scans = scans(&fixtures(&["servicenow"]));
    assert_eq!(scans.last().unwrap().connector_id.as_str(), "servicenow-nimbus-sys_outbound_http_log");
}

#[test]
fn a_refusal_does_not_quote_the_file() {
    let function = json!({"FunctionArn": "a", "Environment": {"Variables": format!("KEY=\"{SECRET}\", expected")}});
    assert_eq!(
        refusal(&[fixture("aws/iam-data.json"), file("f.json", json!({"Functions": [function]}))]),
        "f.json: Functions[0].Environment.Variables: invalid type: string, expected a map"
    );
}

#[test]
fn a_blank_id_that_may_be_absent_is_absent() {
    let principal = json!([{"id": guid(1), "appId": "", "displayName": "idp", "servicePrincipalType": "SocialIdp"}]);
    assert!(!Estate::of(&[file("sp.json", principal)]).entity("idp").contains_key("app_id"));
}

#[test]
fn appended_replies_may_each_have_a_byte_order_mark() {
    let page = |number| format!("\u{feff}{}\r\n", json!([{"id": guid(number), "userPrincipalName": "a\u{feff}b"}]));
    let text = page(1) + &page(2) + &page(3);
    for bytes in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()] {
        let estate = Estate::of(&[Input::new("users.json", bytes)]);
        assert_eq!(estate.scan("users").receipt.taken["users"], 3);
        assert_eq!(estate.entity(&guid(3))["upn"], "a\u{feff}b");
    }
}

#[test]
fn a_null_record_or_member_is_skipped_and_counted() {
    let group =
        json!({"id": guid(1), "securityEnabled": true, "displayName": null, "members": [null, {"id": guid(2)}]});
    let estate = Estate::of(&[file("groups.json", json!({"value": [null, group, null]}))]);
    assert_eq!(estate.targets(&guid(2), "MEMBER_OF"), [guid(1)]);
    assert_eq!(estate.scan("groups").receipt.skipped["nulls in place of a record or a member"], 3);
    assert_eq!(estate.scan("groups").receipt.skipped["null fields"], 1);
}

#[test]
fn null_fields_are_one_count_however_the_file_was_saved() {
    let vm = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/vm";
    let columns = json!([{"name": "id"}, {"name": "identity"}, {"name": "tags"}]);
    let function = "arn:aws:lambda:us-east-1:111122223333:function:f";
    let role = "arn:aws:iam::111122223333:role/r";
    let saved = [
        json!([{"id": guid(1), "userPrincipalName": "a", "mail": null, "accountEnabled": null}]),
        json!([{"Id": guid(1), "UserPrincipalName": "a", "Mail": null, "Manager": {"Id": null}}]),
        json!({"totalRecords": 1, "data": {"columns": columns, "rows": [[vm, null, {"team": null}]]}}),
        json!({"Functions": [{"FunctionArn": function, "FunctionName": "f", "Role": role, "Layers": null, "Environment": null}]}),
    ];
    for content in saved {
        let estate = Estate::of(&[file("saved.json", content.clone())]);
        let skipped = Vec::from_iter(&estate.scans[0].receipt.skipped);
        assert_eq!(skipped, [(&"null fields".to_owned(), &2)], "{content}");
    }
}

#[test]
fn a_file_on_disk_reads_as_one_in_memory() {
    let (clean, folder) = (fixture("aws/iam-workloads.json"), tempfile::tempdir().unwrap());
    let path = folder.path().join("iam.json");
    std::fs::write(&path, &clean.bytes).unwrap();
    assert_eq!(scans(&[Input::on_disk(&clean.name, path)]), scans(&[clean]));
}

#[test]
fn an_incidental_file_that_is_no_export_is_left_out_with_a_warning() {
    let mut notes = Input::new("notes.csv", "name,owner\npayroll,al\n");
    notes.is_incidental = true;
    let beside = import(&[fixture("entra/users.json"), notes.clone()], &options()).unwrap();
    assert!(beside.warnings[0].starts_with("left out: notes.csv is a table with no column of ids"));
    assert!(refusal(&[notes]).starts_with("notes.csv is a table with no column of ids"));
}
