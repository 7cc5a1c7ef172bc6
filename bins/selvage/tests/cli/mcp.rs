//! `selvage mcp`, asked by the official Python client.

use serde_json::{Value, json};

use crate::desk::{Desk, Run, selvage, tools};

const CLIENT: &str = "
import asyncio, json, os, sys
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

async def main():
    server = StdioServerParameters(command=sys.argv[1], args=['mcp'], env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        replies = [await session.list_tools()] + [await session.call_tool(*call) for call in json.loads(sys.argv[2])]
        print(json.dumps([reply.model_dump(mode='json', by_alias=True) for reply in replies]))

asyncio.run(main())
";

#[test]
fn a_real_client_is_answered_on_a_store_and_through_a_server() {
    let Some(python) = tools("SELVAGE_TEST_MCP_CLIENT").map(|folder| folder.join("python3")) else { return };
    let ask = |desk: &Desk, calls: Value| {
        let output = desk.program(&python).args(["-c", CLIENT, &selvage(), &calls.to_string()]).output().unwrap();
        Run::from(output).exits(0).json().as_array().unwrap().clone()
    };
    let desk = Desk::new();
    desk.run(&["demo"]).exits(0);
    let head = desk.run(&["status", "--json"]).json();
    let calls = json!([
        ["who_can", {"resource": "payroll", "level": "read"}],
        ["reach", {"who": "bedrock-hr-agent", "limit": 1}],
        ["can", {"who": "bedrock-hr-agent", "action": "s3:GetObject", "resource": "arn:aws:s3:::nimbus-customer-pii/a"}],
        ["risks", {"min_severity": "critical"}],
        ["blast", {"who": "hr.admin@example.com"}],
        ["agents", {}],
        ["person", {"who": "hr.admin@example.com"}],
        ["search", {"q": "payroll"}],
        ["who_can", {"resource": "no such thing"}],
        ["reach", {"who": "../admin/keys", "level": 3}],
    ]);
    let replies = ask(&desk, calls.clone());
    let listed = replies[0]["tools"].as_array().unwrap();
    assert!(listed.len() == 8 && listed.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    let answers = Vec::from_iter(replies[1..].iter().map(|reply| &reply["structuredContent"]));
    let errors = Vec::from_iter(replies[1..].iter().map(|reply| reply["isError"] == true));
    assert_eq!(errors, [[false; 8].as_slice(), &[true; 2]].concat(), "{answers:#?}");

    let readers = desk.items(&["who-can", "payroll", "--level", "read", "--summary"]);
    let told = |rows: &[Value]| Vec::from_iter(rows.iter().map(|it| json!([it["name"], it["assurance"], it["route"]])));
    assert_eq!(told(answers[0]["items"].as_array().unwrap()), told(&readers));
    assert!(!readers.is_empty() && answers[0]["not_evaluated"][0].is_string());
    assert_eq!(answers[0]["console_url"], "http://127.0.0.1:8080/who-can?resource=payroll");
    assert_eq!((&answers[1]["items"][0]["sensitivity"], &answers[1]["has_more"]), (&json!("restricted"), &json!(true)));
    assert_eq!(answers[2]["decision"], "allowed");
    assert_eq!(answers[3]["items"][0]["title"], desk.items(&["risks"])[0]["title"]);
    assert_eq!((&answers[4]["items"][0]["effect"], &answers[5]["total"]), (&json!("sensitive"), &json!(3)));
    assert!(answers.iter().all(|answer| answer.to_string().len() < 8000));
    assert_eq!(desk.run(&["status", "--json"]).json(), head);

    let server = desk.serve();
    let remote = ask(&desk.client_of(&server, "read"), json!([calls[0]])).remove(1)["structuredContent"].take();
    assert_eq!(remote["items"], answers[0]["items"]);
    assert!(remote["console_url"].as_str().unwrap().starts_with(&server.url));
}
