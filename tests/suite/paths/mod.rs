//! The stored paths, and the questions about them.

mod changes;
mod holds;
mod lists;
mod searches;
mod tables;

use itertools::Itertools as _;
use serde_json::Value;

use crate::harness::{Graph, World, lab2};

/// Each line is a walk such as `w RUNS_AS a GRANTS p APPLIES_TO d`. A name's first letter gives its type, and `x` makes
/// it a reference. `properties` are by name.
fn walks(lines: &str, properties: &Value) -> Graph {
    let walks = lines.lines().map(|walk| walk.split_whitespace().collect_vec()).collect_vec();
    let types = [('w', "workload"), ('p', "permission"), ('d', "resource"), ('u', "human_identity")];
    let graph = walks.iter().flat_map(|walk| walk.iter().step_by(2)).unique().fold(Graph::of("c"), |graph, name| {
        let node_type = types.iter().find(|(letter, _)| name.starts_with(*letter)).map_or("identity", |it| it.1);
        match name.starts_with('x') {
            true => graph.reference(node_type, name),
            false => graph.node_with(node_type, name, properties[name].clone()),
        }
    });
    walks
        .iter()
        .flat_map(|walk| walk.windows(3).step_by(2))
        .fold(graph, |graph, hop| graph.edge(hop[0], hop[1], hop[2]))
}

async fn load_lab(world: &World) {
    for scan in lab2::scans() {
        world.send_scan(scan).await;
    }
}

/// The source ids of some of the entities that an item describes.
fn named<'a>(item: &Value, ids: impl IntoIterator<Item = &'a Value>) -> String {
    ids.into_iter().map(|id| item["entities"][id.as_str().unwrap()]["source_id"].as_str().unwrap_or("?")).join(" ")
}

/// Each item's route and one of its fields, sorted.
fn drawn(items: &[Value], field: &str) -> Vec<String> {
    let line =
        |item: &Value| format!("{}: {}", named(item, item["route"].as_array().unwrap()), item[field].as_str().unwrap());
    items.iter().map(line).sorted().collect()
}
