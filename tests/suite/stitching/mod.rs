//! Records link across systems whatever order they come in, and every link can be governed, explained and replayed.

mod accounts;
mod assumption;
mod audit;
mod estates;
mod explanations;
mod federation;
mod identities;
mod lab2;
mod laws;
mod naive;
mod purges;
mod recordings;
mod replay;
mod resuming;
mod runs;

use itertools::Itertools as _;
use selvage_pipeline::Role;
use serde_json::{Value, json};

use crate::harness::{Backend, Graph, World};

const OIDC: &str = "aws-oidc-federation-to-entra-sp";
const OAUTH: &str = "servicenow-oauth-to-entra-sp";
const TRUST: &str = "aws-cross-account-role-trust";
const EMAIL: &str = "human-identity-by-email";
const ENTRA_TENANT: &str = "0b6c1f52-77aa-4c1e-9d35-5a1f0c9e2d41";
const NONE: [&str; 0] = [];

/// Service principals whose object id is their name and whose app id is `{name}-app`, each with a `{name}-job`.
fn entra(names: &[&str]) -> Graph {
    names.iter().fold(Graph::of("entra").system("entra_id"), |graph, name| {
        let ids = json!({"principal_id": name, "app_id": format!("{name}-app"), "tenant_id": ENTRA_TENANT});
        graph.node_with("identity", name, ids).workload(&format!("{name}-job"), name)
    })
}

fn oauth_client(client_id: &str) -> Graph {
    Graph::of("servicenow").system("servicenow").node_with("identity", "client", json!({"client_id": client_id}))
}

/// People in a system that has a connector of its own.
fn people(system: &str, emails: &[(&str, &str)]) -> Graph {
    let add =
        |graph: Graph, (name, email): &(&str, &str)| graph.node_with("human_identity", name, json!({"email": email}));
    emails.iter().fold(Graph::of(system).system(system), add)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

/// One field of each item, sorted.
fn each<'a>(items: &'a [Value], field: &str) -> Vec<&'a str> {
    items.iter().map(|item| text(&item[field])).sorted().collect()
}

fn disabled(rule: &str) -> Value {
    json!({"rules": {rule: {"enabled": false}}})
}

async fn blocked(world: &World, a: &str, b: &str) -> Value {
    json!({"entity_a": world.id(a).await, "entity_b": world.id(b).await})
}

/// Sends a scan without waiting for it, so that no job runs.
async fn queue(world: &World, scan: Value) {
    world.post("/ingest/normalized-graph", scan).await;
}

async fn last_run(world: &World) -> Value {
    world.get("/stitch-runs?limit=1").await["items"][0].take()
}

async fn replay_of(world: &World, run: &Value) -> Value {
    world.post(&format!("/admin/stitch-runs/{}/replay", text(&run["id"])), json!({})).await
}

/// Each linked identity, as its members' names.
async fn classes(world: &World) -> Vec<String> {
    let entities = world.items("/entities").await;
    let members =
        entities.iter().filter_map(|it| Some((it["canonical_identity_id"].as_str()?, text(&it["display_name"]))));
    members.into_group_map().into_values().map(|names| names.iter().sorted().join(" ")).sorted().collect()
}

/// The holders through which a workload has a path, each with the path's assurance.
async fn holders(world: &World, workload: &str) -> Vec<String> {
    // The importer adds to the name of an instance profile.
    let workloads = world.items("/entities?entity_type=workload").await;
    let workload = workloads.iter().find(|it| text(&it["display_name"]).split(' ').next() == Some(workload)).unwrap();
    let paths = world.items(&format!("/authority-paths?workload={}", text(&workload["id"]))).await;
    let reads_bucket = |path: &&Value| path["actions"] != json!(["sts:AssumeRole"]);
    let holder = |path: &Value| {
        format!("{}: {}", text(&path["entities"][text(&path["identity_id"])]["display_name"]), text(&path["assurance"]))
    };
    paths.iter().filter(reads_bucket).map(holder).sorted().collect()
}

/// An empty store with a tenant of the same name, so that the same records have the same ids.
async fn twin(world: &World) -> World {
    let mut twin = World::start(Backend::InMemory).await.unwrap();
    twin.tenant = world.tenant.clone();
    twin.with_role(Role::Admin).await
}

/// All that stitching has concluded, less when and by which run.
async fn conclusions(world: &World) -> Vec<String> {
    let lists = [
        ("/entities", "id display_name status canonical_identity_id"),
        ("/correlations", "id rule_id kind entity_ids match_key_value hops"),
        ("/review-queue", "id cause entity_ids"),
        ("/authority-paths", "id route assurance status actions canonical_identity_id contributing_correlation_ids"),
    ];
    let mut lines = Vec::new();
    for (path, fields) in lists {
        let items = world.items(&format!("{path}?limit=1000")).await;
        lines.extend(items.iter().map(|item| format!("{path} {}", fields.split(' ').map(|it| &item[it]).join(" "))));
    }
    lines
}

/// The lines that only one of two sets of conclusions has.
fn disagreements(ours: &[String], theirs: &[String]) -> Vec<String> {
    let only = |sign, these: &[String], those: &[String]| {
        these.iter().filter(|line| !those.contains(line)).map(|line| format!("{sign} {line}")).collect_vec()
    };
    [only('-', ours, theirs), only('+', theirs, ours)].concat()
}
