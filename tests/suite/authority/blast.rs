//! What a compromise reaches.

use itertools::Itertools as _;
use serde_json::{Value, json};

use super::asking::{name, route};
use super::company::{Company, DEV, PROD, Role, statement, when};
use crate::harness::{Graph, World};

on_both_stores!(
    a_repository_gets_every_trust_that_one_of_its_tokens_fits,
    the_worst_comes_first_and_each_destination_once,
    an_email_stands_for_all_of_a_person_s_records,
    a_sensitive_resource_under_a_scope_is_named,
    calling_a_function_administers_nothing,
    escalation_is_marked_and_can_be_left_out,
);

const GITHUB: &str = "token.actions.githubusercontent.com";

fn for_github(account: &'static str, name: &str, subject: &str, policy: Value) -> Role {
    let provider = format!("arn:aws:iam::{account}:oidc-provider/{GITHUB}");
    let trust =
        json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": {"Federated": provider}});
    let trust = when(trust, json!({"StringLike": {format!("{GITHUB}:sub"): subject}}));
    Role { trust: json!([trust]), ..Role::new(account, name, policy) }
}

async fn blast(world: &World, query: &[(&str, &str)]) -> Vec<String> {
    let line = |item: &Value| {
        let what = item["resource"].as_str().map_or_else(|| name(item, "destination_id"), str::to_owned);
        format!("{} {what} {}", item["effect"].as_str().unwrap(), item["effect_assurance"].as_str().unwrap())
    };
    world.items(&route("/blast", query)).await.iter().map(line).collect()
}

async fn a_repository_gets_every_trust_that_one_of_its_tokens_fits(world: World) {
    let subjects = [
        ("repo:Acme/web:ref:refs/heads/main", true),
        ("repo:acme/web:environment:prod", true),
        ("repo:acme@12/web@34:pull_request", true),
        ("repo:acme/*", true),
        ("repo:*:ref:refs/heads/main", true),
        ("*", true),
        ("repository_owner:acme", true),
        ("repo:acme/web-old:*", false),
        ("repo:*/api:*", false),
        ("repo:other/*", false),
        ("repository_owner:acme:repo:acme/api", false),
    ];
    let role = |(index, (subject, _)): (usize, &(&str, bool))| {
        let policy = json!([statement("Allow", "s3:GetObject", &format!("arn:aws:s3:::b{index}/*"))]);
        for_github(PROD, &format!("r{index}"), subject, policy)
    };
    world.import(&Company::new(subjects.iter().enumerate().map(role)).files()).await;

    let holders = async |who| {
        let items = world.items(&route("/blast", &[("who", who)])).await;
        items.iter().map(|item| name(item, "identity_id")).sorted().collect_vec()
    };
    let expected = subjects.iter().positions(|(_, fits)| *fits).map(|index| format!("r{index}")).collect_vec();
    assert_eq!(holders("github:acme/WEB").await, expected);
    assert_eq!(holders("github:stranger/anything").await, ["r4", "r5"]);
    assert_eq!(world.call("GET", "/blast?who=github:acme", ()).await.status, 400);
}

async fn the_worst_comes_first_and_each_destination_once(world: World) {
    let allow = |action, resource: &str| statement("Allow", action, &format!("arn:aws:s3:::{resource}"));
    let with_mfa = |it| when(it, json!({"Bool": {"aws:MultiFactorAuthPresent": "true"}}));
    let data = json!([
        allow("s3:GetObject", "pii/*"),
        allow("s3:PutObject", "plans/*"),
        allow("s3:PutObject", "site/*"),
        allow("s3:GetObject", "logs/*"),
        with_mfa(allow("s3:PutObject", "logs/*")),
        allow("s3:GetObject", "docs/*"),
        allow("s3:GetBucketLocation", "vault"),
    ]);
    let roles = [
        for_github(PROD, "data", "repo:acme/web:*", data),
        for_github(PROD, "docs", "repo:acme/*", json!([allow("s3:GetObject", "docs/*")])),
    ];
    world.import(&Company::new(roles.clone()).files()).await;
    world.set("finding", json!({"restricted_patterns": ["*pii*", "*vault"], "sensitive_patterns": ["*plans*"]})).await;
    let (who, before) = (("who", "github:acme/web"), world.get("/status").await["revision"].to_string());
    let expected = [
        "sensitive arn:aws:s3:::pii/* configured",
        "sensitive arn:aws:s3:::plans/* configured",
        "changes arn:aws:s3:::site/* configured",
        "changes arn:aws:s3:::logs/* conditional",
        "reads arn:aws:s3:::docs/* configured",
        "lists arn:aws:s3:::vault configured",
    ];
    assert_eq!(blast(&world, &[who, ("limit", "2")]).await, expected);

    let admin = for_github(DEV, "deploy", "repo:acme/web:*", json!([statement("Allow", "iam:*", "*")]));
    world.import(&Company::new(roles.into_iter().chain([admin])).files()).await;
    let first = world.get(&route("/blast", &[who, ("limit", "1")])).await;
    assert_eq!(
        (&first["items"][0]["effect"], name(&first["items"][0], "identity_id")),
        (&json!("administers"), "deploy".into())
    );
    assert_eq!((&first["counts"]["administers"], &first["counts"]["sensitive"]), (&json!(1), &json!(2)));
    assert!(first["not_evaluated"][0].as_str().unwrap().contains("github.com"));
    assert_eq!(blast(&world, &[who, ("as_of", &before)]).await, expected);
}

async fn an_email_stands_for_all_of_a_person_s_records(world: World) {
    let person = |graph: Graph, id: &str, properties| {
        graph.node_with("human_identity", id, properties).grant(id, &format!("of-{id}"))
    };
    let graph = person(Graph::of("a"), "one", json!({"email": "Ada@example.com"}));
    let graph = person(graph, "two", json!({"email": "lovelace@example.com", "upn": "ada@example.com"}));
    let graph = person(graph, "other", json!({"email": "bob@example.com"}));
    world.send(&graph.node("identity", "ada@example.com").grant("ada@example.com", "of-user")).await;

    let found = blast(&world, &[("who", "ADA@example.com")]).await.into_iter().sorted().collect_vec();
    assert_eq!(found, ["reads of-one configured", "reads of-two configured", "reads of-user configured"]);
    assert_eq!(blast(&world, &[("who", "other")]).await, ["reads of-other configured"]);
    assert_eq!(world.call("GET", "/blast?who=nobody@example.com", ()).await.status, 404);
}

async fn a_sensitive_resource_under_a_scope_is_named(world: World) {
    let [group, other] = ["hr", "web"].map(|it| format!("/subscriptions/s/resourceGroups/{it}"));
    let store = |group: &str, name| format!("{group}/providers/Microsoft.Storage/storageAccounts/{name}");
    let blobs = "Microsoft.Storage/storageAccounts/blobServices/containers/blobs/read";
    let graph = Graph::of("a").node("identity", "app").node_with("resource", "group", json!({"arm_id": group}));
    let graph = graph
        .node_with("resource", "payroll", json!({"arm_id": store(&group, "payroll"), "sensitivity": "restricted"}))
        .node_with("resource", "apart", json!({"arm_id": store(&other, "apart"), "sensitivity": "restricted"}))
        .grant("app", "group")
        .node_with("permission", "app:group:permission", json!({"actions": [blobs]}));
    world.send(&graph).await;
    world.set("finding", json!({"sensitive_patterns": [store(&group, "unscanned")]})).await;

    let unscanned = format!("sensitive {} configured", store(&group, "unscanned").to_lowercase());
    assert_eq!(
        blast(&world, &[("who", "app")]).await,
        ["sensitive payroll configured", &unscanned, "reads group configured"]
    );
}

async fn escalation_is_marked_and_can_be_left_out(world: World) {
    let reader = Role::new(PROD, "reader", json!([statement("Allow", "s3:GetObject", "arn:aws:s3:::pii/*")]));
    let rights = json!([
        statement("Allow", "iam:PassRole", &reader.arn()),
        statement("Allow", "lambda:CreateFunction", "*"),
        statement("Allow", "lambda:InvokeFunction", "*"),
    ]);
    world.import(&Company::new([reader, for_github(PROD, "ci", "repo:acme/web:*", rights)]).files()).await;
    world.set("finding", json!({"restricted_patterns": ["*pii*"]})).await;

    let worst = &world.get("/blast?who=github:acme/web").await["items"][0];
    assert_eq!((&worst["effect"], &worst["escalation"]), (&json!("sensitive"), &json!(true)));
    let plain = world.items("/blast?who=github:acme/web&no_escalation=true").await;
    assert!(plain[0]["effect"] == "changes" && plain.iter().all(|item| item["escalation"] == false));
    let csv = world.get("/who-can?resource=arn:aws:s3:::pii&format=csv").await;
    let line = |origin| csv.as_str().unwrap().lines().find(|line| line.starts_with(origin)).unwrap_or_default();
    assert!(line("repo:acme/web").contains(",true,repo:acme/web:* > ci > "), "{csv}");
    assert!(line("reader").contains(",configured,read,false,"), "{csv}");
}

async fn calling_a_function_administers_nothing(world: World) {
    world.import_case("invoke").await;
    let admins = world.found("admin_access").await;
    for who in ["named", "star", "editor"] {
        let found = blast(&world, &[("who", who)]).await;
        let is_admin = admins.iter().any(|it| it.starts_with(&format!("{who} ")));
        assert_eq!(found[0].starts_with("administers"), is_admin, "{who}: {found:?}");
        assert!(!is_admin || who == "editor");
    }
}
