//! A company's own rules, and their breaches.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

use super::town::{ADMIN, READ_ONLY, Town, allow, reads_pii, role_arn, service, trusting};
use super::{list, text};
use crate::authority::asking::name;
use crate::authority::company::{DEV, PROD};
use crate::harness::{Backend, Graph, HOUR, World};

on_both_stores!(
    nothing_from_dev_may_read_restricted_data_by_any_way,
    no_agent_may_administer_anything,
    only_some_roles_may_read_a_resource_that_is_not_sensitive,
    an_exception_accepts_a_breach_until_its_date,
    a_selector_that_matches_nothing_is_warned_of,
);

const BREACHES: &str = "/findings?finding_type=assertion_violated";

impl World {
    async fn assert_that(&self, assertion: Value) {
        self.set("finding", json!({ "assertions": [assertion] })).await;
    }

    async fn in_breach(&self, status: &str) -> Vec<String> {
        let found = self.items(&format!("{BREACHES}&status={status}")).await;
        found.iter().map(|it| name(it, "entity_id")).sorted().collect()
    }
}

async fn nothing_from_dev_may_read_restricted_data_by_any_way(world: World) {
    let hop = allow("sts:AssumeRole", &role_arn(PROD, "reader"));
    let climb = allow("lambda:UpdateFunctionCode", &format!("arn:aws:lambda:*:{DEV}:function:hopper"));
    let town = Town::new().role(PROD, "reader", trusting(DEV), reads_pii()).function(PROD, "etl", reads_pii());
    let town = town.function(DEV, "hopper", hop).function(DEV, "calm", json!([])).user(DEV, "climber", &[], climb);
    world.import(&town.files()).await;
    let rule =
        |level| json!({"name": "no-dev", "from": ["account:dev"], "to": ["sensitivity:restricted"], "level": level});
    world.assert_that(rule("read")).await;

    assert_eq!(world.in_breach("open").await, ["climber", "hopper", "hopper-role"]);
    let found = world.items(&format!("{BREACHES}&entity=climber")).await.remove(0);
    assert!(
        text(&found["title"]).starts_with("climber can read customer-pii (restricted), against the assertion no-dev")
    );
    assert_eq!((&found["severity"], list(&found["escalations"]).count()), (&json!("high"), 1));
    world.try_every_fix().await;

    world.assert_that(rule("write")).await;
    assert_eq!(world.in_breach("open").await, [""; 0]);
    world
        .assert_that(json!({"name": "stay-out", "from": ["account:dev"], "to": ["account:prod", "type:iam_role"]}))
        .await;
    assert!(world.titles(BREACHES).await.iter().any(|it| it.starts_with("hopper can act through reader")));
    world.try_every_fix().await;
    world.replay_every_run().await;
}

async fn no_agent_may_administer_anything(world: World) {
    let graph = |tags: Value| {
        let graph = Graph::of("a").node("identity", "root").workload("job", "root").workload("bot", "root");
        let graph =
            graph.grant("root", "cluster").node_with("permission", "root:cluster:permission", json!({"admin": true}));
        graph.node_with("workload", "bot", json!({"subtype": "agent"})).node_with(
            "workload",
            "job",
            json!({ "tags": tags }),
        )
    };
    world.assert_that(json!({"name": "tame", "from": ["type:agent"], "to": ["admin"], "severity": "critical"})).await;
    world.send(&graph(json!({}))).await;
    assert_eq!(world.titles(BREACHES).await, ["bot can administer cluster, against the assertion tame"]);
    world.send(&graph(json!({"agent": "true"}))).await;
    assert_eq!(world.in_breach("open").await, ["bot", "job"]);
    world.replay_every_run().await;
}

async fn only_some_roles_may_read_a_resource_that_is_not_sensitive(world: World) {
    let reads = allow("s3:GetObject", "arn:aws:s3:::payroll/*");
    let town = (Town::new().function(PROD, "pay", reads.clone()).function(PROD, "wide", json!(READ_ONLY)))
        .role(PROD, "pay-audit", trusting(PROD), reads)
        .role(PROD, "lister", service(), allow("s3:ListAllMyBuckets", "*"))
        .role(DEV, "far", service(), json!(ADMIN))
        .user(PROD, "nosy", &[], allow("sts:AssumeRole", &role_arn(PROD, "pay-audit")))
        .policy("s3api-get-bucket-policy", "payroll", json!([]));
    world.import(&town.files()).await;
    for to in ["payroll", "arn:aws:s3:::payroll", "arn:aws:s3:::pay*/*"] {
        world.assert_that(json!({"name": "few", "from": ["*"], "to": [to], "allow": ["pay-role", "pay-audit"]})).await;
        assert_eq!(world.in_breach("open").await, ["nosy", "wide", "wide-role"], "{to}");
    }
    world.try_every_fix().await;
}

async fn an_exception_accepts_a_breach_until_its_date(world: World) {
    let until = world.clock.now().plus(48 * HOUR);
    let graph = |tables: &[&str]| {
        let graph = Graph::of("a").node("identity", "etl").workload("nightly", "etl").many("resource", 9);
        tables.iter().fold(graph, |graph, table| graph.grant("etl", table))
    };
    let exception = json!({"from": ["etl"], "to": ["hr-a"], "reason": "moving in May", "until": until});
    world.assert_that(json!({"name": "no-hr", "from": ["*"], "to": ["hr-*"], "exceptions": [exception]})).await;
    world.send(&graph(&["hr-a"])).await;
    assert_eq!(world.in_breach("accepted").await, ["etl", "nightly"]);
    assert_eq!(world.items(BREACHES).await[0]["acceptance"]["reason"], "moving in May");

    world.send(&graph(&["hr-a", "hr-b"])).await;
    assert_eq!(world.in_breach("open").await, ["etl", "nightly"]);
    assert!(world.titles(BREACHES).await.iter().all(|title| title.contains("hr-b, against")));
    world.send(&graph(&["hr-a"]).node("resource", "hr-b")).await;
    world.send(&graph(&["hr-a"]).node("resource", "hr-b")).await;
    world.pass(47 * HOUR).await;
    world.assert_that(json!({"name": "no-hr", "from": ["*"], "to": ["hr-a"], "exceptions": [exception]})).await;
    assert_eq!(world.in_breach("accepted").await, ["etl", "nightly"]);
    world.pass(2 * HOUR).await;
    assert_eq!(world.in_breach("open").await, ["etl", "nightly"]);
    world.replay_every_run().await;
}

async fn a_selector_that_matches_nothing_is_warned_of(world: World) {
    world.import(&Town::new().function(DEV, "job", json!([])).files()).await;
    let matches = async |from: Value| {
        world.assert_that(json!({"name": "rule", "from": from, "to": ["sensitivity:restricted"]})).await;
        world.items("/assertions").await.remove(0)["matches"].take()
    };
    let found = matches(json!(["account:dev", "type:lambda"])).await;
    assert_eq!(
        (&found["from"], &found["selectors"][1]["entities"], &found["warnings"]),
        (&json!(1), &json!(1), &json!([]))
    );
    let typo = matches(json!(["account:dve", "account:prod"])).await;
    assert_eq!(typo["warnings"], json!(["In the assertion `rule`, `account:dve` matches nothing."]));
    assert_eq!(list(&matches(json!(["account:prod", "type:lambda"])).await["warnings"]).count(), 1);

    let misplaced = json!({"assertions": [{"name": "rule", "from": ["admin"], "to": []}]}).to_string();
    let refusal = world.call("PUT", &format!("/admin/tenants/{}/finding-settings", world.tenant), misplaced).await;
    assert_eq!(refusal.status, 400);
}

#[tokio::test]
async fn breaches_follow_every_change_as_a_cold_engine_would() {
    let (mut world, rng) = (World::start(Backend::Embedded).await.unwrap(), &mut Rng::with_seed(18));
    let rule = json!({"name": "apart", "from": ["tag:zone=dev"], "to": ["tag:zone=prod", "type:resource"], "allow": ["tag:gate"]});
    world.assert_that(rule).await;
    let (mut flags, mut sizes) = ([false; 15], BTreeSet::new());
    for round in 0..25 {
        world.restart_now_and_then(round);
        (0..4).for_each(|_| flags[rng.usize(..15)] = rng.usize(..3) > 0);
        let zone = |is_so: bool, zone| json!({"tags": {"zone": if is_so { zone } else { "other" }}});
        let (mut graph, mut expected) = (Graph::of("a").many("resource", 40), Vec::new());
        for (index, own) in flags.chunks(5).enumerate() {
            let &[is_dev, is_prod, is_granted, is_gate, runs] = own else { unreachable!() };
            let [job, role, table] = ["job", "role", "table"].map(|it| format!("{it}{index}"));
            graph =
                graph.node_with("identity", &role, json!({"tags": {if is_gate { "gate" } else { "plain" }: "yes"}}));
            graph = if is_granted { graph.grant(&role, &table) } else { graph };
            graph = graph.node_with("resource", &table, zone(is_prod, "prod")).node_with(
                "workload",
                &job,
                zone(is_dev, "dev"),
            );
            graph = if runs { graph.edge(&job, "RUNS_AS", &role) } else { graph };
            expected.extend((is_dev && is_prod && is_granted && runs && !is_gate).then_some(job));
        }
        for _ in 0..2 {
            let sync = world.send(&graph).await;
            world.decide("approve", &sync).await;
        }
        assert_eq!(world.in_breach("open").await, expected, "round {round}");
        sizes.insert(expected.len());
    }
    assert!(sizes.len() > 1);
    world.replay_every_run().await;
}
