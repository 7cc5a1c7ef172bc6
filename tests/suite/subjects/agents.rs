//! The inventory, and the findings that only an agent has.

use serde_json::{Value, json};

use super::{NONE, each};
use crate::authority::company::{Company, DEV, PROD, REGION, Role, document, statement, to};
use crate::harness::{Graph, World};

on_both_stores!(
    borrowed_access_counts_only_those_who_lack_it_themselves,
    a_way_out_needs_data_a_host_and_many_callers,
    an_agent_needs_an_owner_who_is_still_there,
    an_agent_that_shares_its_identity_is_told_of,
    a_tag_makes_a_function_an_agent_that_an_outsider_borrows_from,
);

const BORROWED: &str = "/findings?finding_type=borrowed_access";

/// `staff` can call `bot`, which reads `pii`.
fn office(people: usize) -> Graph {
    let graph = Graph::of("office").restricted("pii").agent("bot", json!({"owner": "platform"})).grant("bot-id", "pii");
    graph.team("staff", people).edge("staff", "INVOKES", "bot")
}

async fn borrowed_access_counts_only_those_who_lack_it_themselves(world: World) {
    world.send(&office(6)).await;
    assert_eq!(
        world.titles(BORROWED).await,
        ["6 people in staff can read pii (restricted) only through the agent bot"]
    );
    assert_eq!(world.titles("/risks").await[0], "6 people in staff can read pii (restricted), through the agent bot");
    world.try_every_fix().await;

    let readers = |count| (0..count).fold(office(6), |graph, it| graph.grant(&format!("okta-staff{it}"), "pii"));
    world.send(&readers(4)).await;
    let few = world.items(BORROWED).await;
    assert_eq!((&few[0]["people"], &few[0]["exposure"]), (&json!(2), &json!("single")));
    // The last two have it by their accounts in another system.
    let elsewhere = Graph::of("hr").person("hr", "staff4").person("hr", "staff5").reference("resource", "pii");
    world.send(&elsewhere.grant("hr-staff4", "pii").grant("hr-staff5", "pii")).await;
    assert_eq!(world.titles(BORROWED).await, NONE);
    world.replay_every_run().await;
}

async fn a_way_out_needs_data_a_host_and_many_callers(world: World) {
    let found = async || world.titles("/findings?finding_type=agent_way_out").await;
    world.send(&office(4).endpoint("bot", "paste.example.net")).await;
    assert_eq!(found().await, NONE);
    world.send(&office(5).endpoint("bot", "paste.example.net")).await;
    let title = "bot can read pii (restricted) and call paste.example.net, and takes requests from 5 people";
    assert_eq!(found().await, [title]);
    let risks = world.items("/risks?exposure=broad").await;
    assert!(risks.iter().any(|risk| risk["title"] == title && risk["severity"] == "critical"), "{risks:#?}");
    world.try_every_fix().await;

    let bot = world.get("/agents/bot").await;
    assert_eq!((each(&bot["tools"], "host"), each(&bot["reads"], "name")), (vec!["paste.example.net"], vec!["pii"]));
    assert_eq!(
        bot["totals"]["invokers"],
        json!({"outsiders": 0, "people": 5, "others": 0, "intermediate": 1, "is_known": false})
    );
    assert!(["agent_way_out", "borrowed_access"].iter().all(|it| each(&bot["findings"], "finding_type").contains(it)));

    world.set("finding", json!({"own_domains": ["example.net"]})).await;
    assert_eq!(found().await, NONE);
    world.replay_every_run().await;
}

async fn an_agent_needs_an_owner_who_is_still_there(world: World) {
    let agents = Graph::of("agents")
        .agent("by-address", json!({"Owner": "Ann@acme.example"}))
        .agent("by-two", json!({"owners": "ann@acme.example bob@acme.example"}))
        .agent("by-team", json!({"team:owner": "platform"}))
        .agent("by-other-key", json!({"steward": "ann"}))
        .agent("by-identity", json!({}))
        .node_with("identity", "by-identity-id", json!({"tags": {"owner": "ann"}}));
    world.send(&agents).await;
    world.send(&Graph::of("crm").person("crm", "ann")).await;
    let directory = Graph::of("directory").person("okta", "ann").person("okta", "bob");
    world.send(&directory).await;
    assert_eq!(world.found("orphaned_ownership").await, ["by-other-key medium"]);

    // Her account in the other system stays enabled.
    world.send(&directory.account("okta", "ann", json!({"email": "ann@acme.example", "enabled": false}))).await;
    let orphans = ["by-address medium", "by-identity medium", "by-other-key medium"];
    assert_eq!(world.found("orphaned_ownership").await, orphans);
    let activity = async |agent: &str| {
        let owners = world.get(&format!("/agents/{agent}")).await["owners"].clone();
        Value::from_iter(owners.as_array().unwrap().iter().map(|owner| owner["active"].clone()))
    };
    assert_eq!([activity("by-two").await, activity("by-team").await], [json!([false, true]), json!([null])]);

    world.set("finding", json!({"owner_tags": ["steward"]})).await;
    assert_eq!([activity("by-other-key").await, activity("by-two").await], [json!([false]), json!([])]);
    world.replay_every_run().await;
}

async fn an_agent_that_shares_its_identity_is_told_of(world: World) {
    let alone =
        office(0).node_with("workload", "any-task", json!({"stand_in": true})).edge("any-task", "RUNS_AS", "bot-id");
    world.send(&alone).await;
    assert_eq!(world.found("shared_agent_identity").await, NONE);
    world.send(&alone.workload("nightly", "bot-id")).await;
    let found = world.items("/findings?finding_type=shared_agent_identity").await;
    assert_eq!(each(&json!(found), "title"), ["bot shares the identity bot-id with nightly"]);
    assert_eq!(world.get("/agents/bot").await["shares_identity_with"], json!([world.id("nightly").await]));
    world.try_every_fix().await;
    world.replay_every_run().await;
}

async fn a_tag_makes_a_function_an_agent_that_an_outsider_borrows_from(world: World) {
    let (arn, pii) = (format!("arn:aws:lambda:{REGION}:{PROD}:function:helper"), "arn:aws:s3:::pii");
    let rights = json!([
        statement("Allow", "s3:GetObject", &format!("{pii}/*")),
        statement("Allow", "s3:PutObject", "arn:aws:s3:::notes/*"),
        statement("Allow", "lambda:InvokeFunction", &format!("{arn}-tool")),
    ]);
    let role = Role::new(PROD, "helper", rights);
    let function = json!({"FunctionName": "helper", "FunctionArn": arn, "Role": role.arn()});
    let editor = Role::new(PROD, "editor", json!([statement("Allow", "lambda:UpdateFunctionCode", "*")]));
    let stranger = Role::new(DEV, "stranger", json!([statement("Allow", "lambda:UpdateFunctionCode", "*")]));
    let open = document(&json!([to("999999999999", statement("Allow", "lambda:InvokeFunction", &arn))]));
    let company = |key: &str, value: &str| {
        let tagged = |arn: &str, key, value| json!({"ResourceARN": arn, "Tags": [{"Key": key, "Value": value}]});
        let tags = [tagged(&arn, key, value), tagged(pii, "sensitivity", "restricted")];
        Company::new([role.clone(), editor.clone(), stranger.clone()])
            .file(&format!("{PROD}/{REGION}/f.json"), json!({"Functions": [function]}))
            .file(&format!("{PROD}/{REGION}/lambda-get-policy/helper.json"), json!({"Policy": open.to_string()}))
            .file(&format!("{PROD}/{REGION}/tags.json"), json!({ "ResourceTagMappingList": tags }))
    };
    world.import(&company("ai-agent", "false").files()).await;
    assert_eq!((world.items("/agents").await.len(), world.items(BORROWED).await.len()), (0, 0));
    assert_eq!(world.call("GET", "/agents/helper", ()).await.status, 404);

    world.import(&company("Workload-Type", "Agent").files()).await;
    let helper = world.get("/agents/helper").await;
    assert_eq!((&helper["kind"], &helper["platform"]), (&json!("agent"), &json!("AWS")));
    assert_eq!(
        (each(&helper["invokers"], "kind"), each(&helper["changers"], "name")),
        (vec!["outsider"], vec!["editor"])
    );
    assert_eq!([each(&helper["reads"], "name"), each(&helper["writes"], "name")], [["pii"], ["notes"]]);
    assert_eq!(each(&json!(world.items(BORROWED).await), "exposure"), ["external"]);
    world.try_every_fix().await;
    world.replay_every_run().await;
}
