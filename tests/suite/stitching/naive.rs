//! Paths straight from their definition, over the entities, edges and links that a tenant has now.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;
use selvage_pipeline::TABLES;
use selvage_storage::{Page, Select};
use serde_json::Value;

use super::{list, text};
use crate::harness::World;

const ROUTE_EDGES: [&str; 10] = [
    "RUNS_AS",
    "CALLS",
    "INVOKES",
    "USES",
    "MEMBER_OF",
    "AUTHENTICATES_AS",
    "AUTHENTICATES_VIA",
    "AUTHENTICATES_TO",
    "CONNECTS_TO",
    "TRUSTED_BY",
];
/// Best first. A step's doubt is its place here.
const ASSURANCES: [&str; 3] = ["configured", "conditional", "inferred"];

struct Step {
    from: String,
    to: String,
    /// `None` for a link.
    edge_type: Option<String>,
    doubt: usize,
}

/// Each path as its route and assurance, sorted.
pub(super) async fn paths(world: &World) -> Vec<String> {
    let entities = world.items("/entities?limit=1000").await;
    let steps = steps(world, &entities).await;
    let mut paths = Vec::new();
    for workload in entities.iter().filter(|entity| entity["entity_type"] == "workload") {
        for (holder, (doubt, route)) in routes(&steps, text(&workload["id"])) {
            for (destination, grant_doubt) in grants(&steps, holder) {
                paths.push(format!("{} {destination} {}", route.join(" "), ASSURANCES[doubt.max(grant_doubt)]));
            }
        }
    }
    paths.into_iter().sorted().collect()
}

/// The same of the stored paths that can be derived now.
pub(super) async fn stored_paths(world: &World) -> Vec<String> {
    let paths = world.items("/authority-paths?limit=1000").await;
    let line =
        |path: &Value| format!("{} {}", list(&path["route"]).iter().map(text).join(" "), text(&path["assurance"]));
    paths.iter().filter(|path| path["status"] != "removal_held").map(line).sorted().collect()
}

async fn steps(world: &World, entities: &[Value]) -> Vec<Step> {
    let table = TABLES.iter().find(|table| table.name == "edges").unwrap();
    let head = world.store.head(&world.tenant).await.unwrap();
    let rows = world.store.rows(&world.tenant, table, head, &Select::All, &Page::first(10_000)).await.unwrap();
    let edges = rows.iter().map(|row| serde_json::from_str::<selvage_domain::Edge>(&row.body).unwrap());
    let edges = edges.filter(|edge| edge.is_live()).map(|edge| Step {
        from: edge.from_id.to_string(),
        to: edge.to_id.to_string(),
        edge_type: Some(edge.edge_type.to_string()),
        doubt: 0,
    });
    let links = world.items("/correlations?limit=1000").await;
    let hops = links.iter().flat_map(|link| list(&link["hops"])).map(|hop| {
        let doubt = ASSURANCES.iter().position(|&name| hop["assurance"] == name).unwrap();
        Step { from: text(&hop["from_id"]).to_owned(), to: text(&hop["to_id"]).to_owned(), edge_type: None, doubt }
    });
    let live: BTreeMap<_, _> = entities.iter().map(|entity| (text(&entity["id"]), entity)).collect();
    let weigh = |step: Step| {
        let is_disabled = live.get(&*step.from)?["properties"]["enabled"] == false;
        live.contains_key(&*step.to).then(|| Step { doubt: step.doubt.max(is_disabled.into()), ..step })
    };
    edges.chain(hops).filter_map(weigh).collect()
}

/// The best route to each entity: the least doubt, then the fewest hops, then the lowest ids.
fn routes<'a>(steps: &'a [Step], start: &'a str) -> BTreeMap<&'a str, (usize, Vec<&'a str>)> {
    let mut best = BTreeMap::new();
    for doubt in 0..ASSURANCES.len() {
        let is_open =
            |step: &&Step| step.doubt <= doubt && step.edge_type.as_deref().is_none_or(|it| ROUTE_EDGES.contains(&it));
        let (mut seen, mut walks) = (BTreeSet::from([start]), vec![vec![start]]);
        while !walks.is_empty() {
            let mut longer = Vec::new();
            for walk in walks {
                let end = walk[walk.len() - 1];
                longer.extend(
                    steps.iter().filter(is_open).filter(|it| it.from == end).map(|it| [&walk[..], &[&*it.to]].concat()),
                );
                best.entry(end).or_insert((doubt, walk));
            }
            walks = longer.into_iter().sorted().filter(|walk| seen.insert(walk[walk.len() - 1])).collect();
        }
    }
    best
}

/// Generated estates give every grant through exactly one role.
fn grants<'a>(steps: &'a [Step], holder: &'a str) -> BTreeMap<&'a str, usize> {
    let mut ends = vec![(holder, 0)];
    for edge_type in ["HAS_ROLE", "GRANTS", "APPLIES_TO"] {
        let onward =
            ends.into_iter().cartesian_product(steps.iter().filter(|it| it.edge_type.as_deref() == Some(edge_type)));
        ends = onward
            .filter(|((end, _), it)| it.from == *end)
            .map(|((_, doubt), it)| (&*it.to, it.doubt.max(doubt)))
            .collect();
    }
    ends.into_iter().into_grouping_map().min().into_iter().collect()
}
