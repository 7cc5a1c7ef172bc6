//! Generated estates. Every key comes from a tiny pool, so collisions, shared entities and cycles are the rule.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::ENTRA_TENANT;
use super::accounts::{AWAY, HOME, arn, entra_subjects, principal, statement, with};
use crate::harness::Graph;

pub(super) const CONNECTORS: usize = 5;
pub(super) const THROWS: usize = 28;

/// Each connector's throws of the dice, which decide what it sees.
#[derive(Debug, Clone)]
pub(super) struct Estate(pub(super) [[u8; THROWS]; CONNECTORS]);

/// Entities that a tenant's settings name, as picks among those that can be linked.
#[derive(Debug, Clone)]
pub(super) struct Wishes {
    pub(super) blocked: Vec<[usize; 2]>,
    pub(super) joined: Vec<([usize; 2], &'static str)>,
    pub(super) flipped_rule: Option<&'static str>,
}

pub(super) fn estates() -> impl Strategy<Value = Estate> {
    any::<[[u8; THROWS]; CONNECTORS]>().prop_map(Estate)
}

pub(super) fn wishes() -> impl Strategy<Value = Wishes> {
    let pair = || [0..100_usize, 0..100_usize];
    let kinds = prop::sample::select(&["SAME_ENTITY", "SAME_ENTITY", "AUTHENTICATES_TO"][..]);
    let rules = prop::sample::select(&[super::OIDC, super::OAUTH, super::TRUST, "mcp-server-to-entra-sp"][..]);
    (prop::collection::vec(pair(), 0..12), prop::collection::vec((pair(), kinds), 0..5), prop::option::of(rules))
        .prop_map(|(blocked, joined, flipped_rule)| Wishes { blocked, joined, flipped_rule })
}

impl Wishes {
    pub(super) fn settings(&self, ids: &[&str]) -> Value {
        let pick = |pair: &[usize; 2]| Some(pair.map(|at| ids[at % ids.len()])).filter(|[a, b]| a != b);
        let blocked: Vec<_> = self.blocked.iter().filter_map(pick).collect();
        let joined = self.joined.iter().filter_map(|(pair, kind)| Some((pick(pair)?, kind)));
        let joined = joined.filter(|&([a, b], _)| !blocked.contains(&[a, b]) && !blocked.contains(&[b, a]));
        let switch = |rule: &str| json!({rule: {"enabled": rule.starts_with("mcp")}});
        json!({
            "rules": self.flipped_rule.map_or(json!({}), switch),
            "blocklist": Vec::from_iter(blocked.iter().map(|[a, b]| json!({"entity_a": a, "entity_b": b}))),
            "manual_links": Vec::from_iter(joined.map(|(pair, kind)| json!({"entity_ids": pair, "kind": kind}))),
        })
    }
}

impl Estate {
    pub(super) fn view(&self, connector: usize) -> Graph {
        let dice = &mut Dice(self.0[connector].iter().cycle());
        let graph = match connector {
            0 => aws(HOME, dice),
            1 => aws(AWAY, dice),
            2 => directory("entra", dice),
            3 => directory("foundry", dice),
            _ => servicenow(dice),
        };
        let people = [0, 1].map(|at| format!("person-{connector}-{at}"));
        let graph = people.iter().fold(graph, |graph, id| {
            graph.node_with("human_identity", id, json!({"email": format!("{}@example.com", dice.under(6))}))
        });
        let lost = dice.under(2 * graph.nodes.len());
        graph.without(graph.nodes.get(lost).and_then(|node| node["nodeId"].as_str()))
    }
}

struct Dice<'a>(std::iter::Cycle<std::slice::Iter<'a, u8>>);

impl Dice<'_> {
    fn under(&mut self, limit: usize) -> usize {
        usize::from(*self.0.next().unwrap()) % limit
    }

    fn role(&mut self) -> String {
        let account = [HOME, AWAY][self.under(2)];
        arn(account, &format!("role-{account}-{}", self.under(3)))
    }
}

fn aws(account: &str, dice: &mut Dice<'_>) -> Graph {
    (0..3).fold(Graph::of(account).system("aws_iam"), |graph, at| {
        let name = format!("role-{account}-{at}");
        let callers = match dice.under(4) {
            0 => principal(HOME),
            1 => with(principal(dice.role()), "Condition", json!({"Bool": {"aws:MultiFactorAuthPresent": "true"}})),
            _ => principal(dice.role()),
        };
        let subjects = [0, 1].map(|_| format!("sp-{}", dice.under(6)));
        let properties = json!({
            "arn": arn(account, &name),
            "trust_policy": {"Statement": [callers, entra_subjects(&[&subjects[0], &subjects[1]])]},
            "sts_policy": (dice.under(2) == 0).then(|| json!({"Statement": statement("Allow", "sts:AssumeRole", "*")})),
        });
        let graph =
            graph.node_with("identity", &name, properties).grant(&name, &format!("bucket-{account}-{}", dice.under(2)));
        if at == 0 { graph.workload(&format!("job-{account}"), &name) } else { graph }
    })
}

/// Two connectors claim these service principals, and disagree about them.
fn directory(connector: &str, dice: &mut Dice<'_>) -> Graph {
    let graph = (0..3).fold(Graph::of(connector).system("entra_id"), |graph, at| {
        let name = format!("sp-{at}");
        let properties = json!({
            "principal_id": name, "tenant_id": ENTRA_TENANT, "app_id": format!("app-{}", dice.under(3)),
            "enabled": dice.under(6) > 0,
            "federated_credentials": [{"issuer": "https://a.tokens.sts.global.api.aws", "subject": dice.role()}],
        });
        graph.node_with("identity", &name, properties)
    });
    let (agent, connection) = (format!("agent-{connector}"), format!("connection-{connector}"));
    graph
        .grant(&format!("sp-{}", dice.under(3)), "mail")
        .node_with("workload", &agent, json!({"environment": {"ENTRA_CLIENT_ID": format!("app-{}", dice.under(3))}}))
        .node_with("connection", &connection, endpoint(dice))
        .edge(&agent, "RUNS_AS", &format!("sp-{}", dice.under(3)))
        .edge(&agent, "USES", &connection)
        .system("aws_iam")
        .reference("workload", &format!("job-{HOME}"))
        .edge(&agent, ["INVOKES", "OWNED_BY"][dice.under(2)], &format!("job-{HOME}"))
}

fn servicenow(dice: &mut Dice<'_>) -> Graph {
    (0..3).fold(Graph::of("servicenow").system("servicenow"), |graph, at| {
        let (client, api) = (format!("client-{at}"), format!("api-{at}"));
        let direction = [None, Some("inbound"), Some("outbound")][dice.under(3)];
        graph
            .node_with(
                "identity",
                &client,
                json!({"client_id": format!("APP-{}", dice.under(3)), "direction": direction}),
            )
            .grant(&client, &format!("table-{}", dice.under(2)))
            .node_with("resource", &api, endpoint(dice))
            .edge(&api, "AUTHENTICATES_AS", &client)
    })
}

fn endpoint(dice: &mut Dice<'_>) -> Value {
    json!({"endpoint_uri": format!("https://api.example.com/{}", dice.under(3))})
}
