//! Who can call and change a Foundry agent.

use serde_json::{Value, json};

use super::tenant::{SUBSCRIPTION, assignment, definition, denial, directory, file, guid, prize, prizes, resource};
use crate::harness::World;

on_both_stores!(a_data_action_at_or_above_an_agent_calls_it);

async fn a_data_action_at_or_above_an_agent_calls_it(world: World) {
    let project = resource("CognitiveServices/accounts", "ai/projects/desk");
    let (consumer, user, contributor) = (guid(70), guid(71), guid(72));
    let definitions = json!([
        definition(
            &consumer,
            json!([{"dataActions": ["Microsoft.CognitiveServices/accounts/AIServices/endpoints/*"]}])
        ),
        definition(&user, json!([{"dataActions": ["Microsoft.CognitiveServices/*"]}])),
        definition(&contributor, json!([{"actions": ["Microsoft.CognitiveServices/*"]}])),
    ]);
    let assignments = json!([
        assignment(10, &consumer, &format!("{project}/agents/first")),
        assignment(11, &user, SUBSCRIPTION),
        assignment(12, &contributor, &project),
        assignment(13, &user, &resource("CognitiveServices/accounts", "other")),
    ]);
    let agent = |name: &str, identity| {
        let versions = json!({"latest": {"definition": {"model": "m"}}});
        json!({"object": "agent", "id": name, "name": name, "instance_identity": {"principal_id": guid(identity)}, "versions": versions})
    };
    let mut files =
        directory(&[(10, "one"), (11, "all"), (12, "control"), (13, "elsewhere")], &[], &[(30, "a"), (31, "b")]);
    files.extend([
        file("projects", json!({"value": [{"id": project, "type": "Microsoft.CognitiveServices/accounts/projects"}]})),
        file("agents", json!({"object": "list", "data": [agent("first", 30), agent("second", 31)], "has_more": false})),
        file("definitions", definitions),
        file("assignments", assignments),
        prizes([30, 31]),
    ]);
    world.import_tenant(&files).await;
    let names = |list: &Value| Value::from_iter(list.as_array().unwrap().iter().map(|it| it["name"].clone()));
    let (first, second) = (world.get("/agents/first").await, world.get("/agents/second").await);
    let found = [&first["invokers"], &second["invokers"], &first["changers"]].map(names);
    assert_eq!(found, [json!(["all", "one"]), json!(["all"]), json!(["all"])]);
    let reaching = async |holder| world.who_directly(&[("resource", &prize(holder))]).await;
    assert_eq!(reaching(31).await, ["all configured", "b configured", "second configured"]);

    let lock = denial("lock", &project, json!({"dataActions": ["*"]}), json!({}));
    world.import_tenant(&[file("denials", json!([lock]))]).await;
    assert_eq!(reaching(30).await, ["a configured", "first configured"]);
    assert_eq!(world.get("/agents/first").await["invokers"], json!([]));
}
