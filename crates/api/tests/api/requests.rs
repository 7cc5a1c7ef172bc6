//! Problem documents, paging, names in paths, small bodies and request ids.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::body::Body;
use axum::http::Request;
use serde_json::json;

use crate::harness::{Api, INGEST, scan};

const TRACEPARENT: &str = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

#[tokio::test]
async fn every_kind_of_mistake_gets_a_problem_that_names_it() {
    let api = Api::start().await;
    let huge = " ".repeat(5 << 20);
    let cases = [
        ("GET", "/nowhere", "", 404, "no route"),
        ("DELETE", "/entities", "", 405, "DELETE"),
        ("GET", "/entities?limit=0", "", 400, "limit"),
        ("GET", "/entities?limit=1001", "", 400, "1000"),
        ("GET", "/entities?cursor=nonsense", "", 400, "next_cursor"),
        ("GET", "/entities?status=gone", "", 400, "gone"),
        ("GET", "/entities?as_of=99", "", 400, "revision 99"),
        ("GET", "/entities/%FF", "", 400, "UTF-8"),
        ("GET", "/explain?a=x", "", 400, "`b`"),
        ("GET", "/stitch-runs/xyz", "", 404, "xyz"),
        ("POST", "/admin/keys", "", 400, "needs a JSON body"),
        ("POST", "/admin/keys", "{", 400, "line 1"),
        ("POST", "/admin/keys", r#"{"role": "root"}"#, 400, r#""path":"role""#),
        ("POST", "/admin/keys", r#"{"role": "read"} junk"#, 400, "trailing"),
        ("POST", "/admin/stitch-runs", r#"{"forse": true}"#, 400, "forse"),
        ("POST", "/admin/stitch-runs", &huge, 413, "4 MiB"),
    ];
    for (method, path, body, status, clue) in cases {
        let problem = api.call(method, &format!("/api/v1{path}"), body.to_owned()).await.problem(status);
        assert!(json!(problem).to_string().contains(clue), "{method} {path}: {problem:?}");
    }
    assert_eq!(api.call("DELETE", "/api/v1/entities", ()).await.headers["allow"], "GET,HEAD");
}

#[tokio::test]
async fn a_panic_is_a_problem_that_keeps_its_message_to_itself() {
    let body = futures::stream::poll_fn(|_| -> std::task::Poll<Option<std::io::Result<Vec<u8>>>> { panic!("private") });
    let problem = Api::start().await.call("POST", "/api/v1/admin/keys", Body::from_stream(body)).await.problem(500);
    assert!(!problem.detail.contains("private"));
}

#[tokio::test]
async fn an_invalid_scan_lists_each_problem_with_its_path() {
    let mut scan = scan("s", &["a"]);
    scan["edges"] = json!([{"edgeType": "USES", "sourceNodeId": "x", "targetNodeId": "y"}]);

    let problem = Api::start().await.call("POST", INGEST, scan.to_string()).await.problem(400);

    let paths: Vec<_> = problem.errors.iter().map(|error| error.path.as_str()).collect();
    assert_eq!(
        (problem.code.as_str(), paths),
        ("invalid_scan", vec!["edges[0].sourceNodeId", "edges[0].targetNodeId"])
    );
}

#[tokio::test]
async fn an_entity_is_found_by_its_encoded_arn_and_an_ambiguous_name_lists_the_candidates() {
    let api = Api::start().await;
    let mut scan = scan("s", &["arn:aws:iam::111122223333:role/team/app", "other"]);
    (0..2).for_each(|index| scan["nodes"][index]["displayName"] = "shared name".into());
    api.ingest(&scan).await;

    let entity = api.get("/entities/arn%3Aaws%3Aiam%3A%3A111122223333%3Arole%2Fteam%2Fapp").await.expect(200);

    assert_eq!(entity["source_id"], scan["nodes"][0]["sourceId"]);
    assert_eq!(api.get("/entities/shared%20name/reach").await.problem(400).candidates.len(), 2);
}

#[tokio::test]
async fn the_pages_of_a_listing_show_one_state_and_each_item_once() {
    let api = Api::start().await;
    api.ingest(&scan("first", &["a", "b", "c", "d", "e"])).await;
    let mut pages = vec![api.get("/entities?limit=2").await.expect(200)];
    api.ingest(&scan("second", &["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"])).await;

    while let Some(cursor) = pages.last().unwrap()["next_cursor"].as_str() {
        pages.push(api.get(&format!("/entities?limit=2&cursor={cursor}")).await.expect(200));
    }

    let items = pages.iter().flat_map(|page| page["items"].as_array().unwrap());
    let mut ids: Vec<_> = items.map(|item| item["source_id"].as_str().unwrap()).collect();
    ids.sort();
    assert_eq!((pages.len(), ids), (3, vec!["a", "b", "c", "d", "e"]));
}

#[tokio::test]
async fn an_admin_body_may_be_absent_or_sent_as_curl_and_windows_send_it() {
    let api = Api::start().await;
    api.call("POST", "/api/v1/admin/stitch-runs", ()).await.expect(200);

    let text = "\u{feff}{\"role\": \"read\"}\r\n";
    for body in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let request = Request::post("/api/v1/admin/keys").header("content-type", "application/x-www-form-urlencoded");
        assert_eq!(api.send(request, body).await.expect(201)["role"], "read");
    }
}

#[tokio::test]
async fn waiting_with_no_worker_is_a_504_and_the_scan_stays_queued() {
    let api = Api::configured(|config, _| (config.runs_own_jobs, config.patience) = (false, Duration::ZERO)).await;

    let problem = api.call("POST", &format!("{INGEST}?wait=true"), scan("s", &["a"]).to_string()).await.problem(504);

    assert_eq!(problem.code, "still_queued");
    assert_eq!(api.get("/syncs/s").await.expect(200)["status"], "pending");
}

#[tokio::test]
async fn a_request_s_ids_are_returned_and_stored_on_its_sync() {
    let request = Request::post(INGEST).header("x-request-id", "nightly-42").header("traceparent", TRACEPARENT);

    let reply = Api::start().await.send(request, scan("s", &["a"]).to_string()).await;

    assert_eq!([&reply.headers["x-request-id"], &reply.headers["traceparent"]], ["nightly-42", TRACEPARENT]);
    let sync = reply.expect(202);
    assert_eq!([&sync["request_id"], &sync["traceparent"]], ["nightly-42", TRACEPARENT]);
}

#[tokio::test]
async fn ids_that_are_not_valid_are_replaced_with_ones_that_are() {
    let api = Api::start().await;
    let echo = async |id: &str, parent: &str| {
        let reply =
            api.send(Request::get("/health").header("x-request-id", id).header("traceparent", parent), ()).await;
        ["x-request-id", "traceparent"].map(|name| reply.headers[name].to_str().unwrap().to_owned())
    };
    let zeros = format!("00-{}-00f067aa0ba902b7-01", "0".repeat(32));
    for (id, parent) in [("<b> hi", "nonsense"), (&"x".repeat(201), &zeros), ("", &TRACEPARENT.to_uppercase())] {
        let made = echo(id, parent).await;
        assert!(made[0] != id && made[1] != parent);
        assert_eq!(echo(&made[0], &made[1]).await, made);
    }
}

#[tokio::test]
async fn the_openapi_document_names_each_operation_once_and_has_every_schema_that_it_refers_to() {
    let document = Api::start().await.get("/openapi.json").await.expect(200);

    let mut names = BTreeSet::new();
    for operation in document["paths"].as_object().unwrap().values().flat_map(|item| item.as_object().unwrap().values())
    {
        assert!(names.insert(operation["operationId"].as_str().unwrap()), "{operation:#}");
        assert!(
            operation["responses"].as_object().unwrap().keys().any(|status| status.starts_with('2')),
            "{operation:#}"
        );
    }
    let text = document.to_string();
    let targets: Vec<_> = text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(targets.contains(&"/components/schemas/Scan"));
    assert_eq!(targets.iter().find(|target| document.pointer(target).is_none()), None);
}
