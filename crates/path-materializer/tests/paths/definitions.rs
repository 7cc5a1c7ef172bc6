//! Permissions that have their actions from a role definition.

use itertools::Itertools;
use selvage_path_materializer::{Cover, Materializer, Probe};
use serde_json::{Value, json};

use crate::sketch::{entity, id, name, sketch};

const TWO_SCOPES: &str = "a HAS_ROLE r1 GRANTS p1 APPLIES_TO d1 \n p1 DEFINED_BY r \n
                          b HAS_ROLE r2 GRANTS p2 APPLIES_TO d2 \n p2 DEFINED_BY r";

fn granted(graph: &mut Materializer, holder: &str) -> String {
    graph.settle();
    let grants = graph.grants_of(id(holder));
    let mut lines = grants.iter().map(|it| {
        format!(
            "{}: {} -[{}] {}",
            name(it.destination_id),
            it.actions.join(","),
            it.not_actions.join(","),
            it.assurance
        )
    });
    lines.join("; ")
}

fn blocks(blocks: Value) -> Value {
    json!({"permissions": blocks})
}

#[test]
fn a_definition_gives_its_actions_at_each_scope_whenever_it_comes_and_joins_no_scopes() {
    let mut graph = sketch(TWO_SCOPES, &[]);
    assert_eq!(granted(&mut graph, "a"), "d1:  -[] configured");

    graph.estate_mut().stage_entity(&entity("r", blocks(json!([{"actions": ["x/*"], "not_actions": ["x/drop"]}]))));
    assert_eq!(granted(&mut graph, "a"), "d1: x/* -[x/drop] configured");
    assert_eq!(granted(&mut graph, "b"), "d2: x/* -[x/drop] configured");

    graph.estate_mut().withdraw_entity(id("r"));
    assert_eq!(granted(&mut graph, "a"), "d1:  -[] configured");
}

#[test]
fn each_block_has_its_own_exclusions_and_condition() {
    let wide = json!({"actions": ["x/*"], "not_actions": ["x/drop", "x/assign"]});
    let definition = blocks(json!([wide, {"actions": ["x/assign"], "condition": "the role being Reader"}]));
    let mut graph = sketch(TWO_SCOPES, &[("r", definition)]);
    assert_eq!(granted(&mut graph, "a"), "d1: x/*,x/assign -[x/drop] configured");

    let who_can = |action| {
        let found =
            graph.estate().who_can(None, None, &[Cover { resource_id: id("d1"), condition: None }], Some(action));
        found.iter().map(|access| format!("{}: {}", name(access.route.origin_id), access.assurance())).join("; ")
    };
    assert_eq!(["x/read", "x/assign", "x/drop"].map(who_can), ["a: configured", "a: conditional", ""]);
}

#[test]
fn stated_actions_win_over_a_definition_and_a_definition_over_its_defaults() {
    let defaults = json!([{"actions": ["default"]}]);
    let both = json!({"default_permissions": defaults, "permissions": [{"actions": ["listed"]}]});
    let mut graph = sketch(TWO_SCOPES, &[("r", both), ("p2", json!({"actions": ["own"]}))]);
    assert_eq!(granted(&mut graph, "a"), "d1: listed -[] configured");
    assert_eq!(granted(&mut graph, "b"), "d2: own -[] configured");

    let mut graph = sketch(TWO_SCOPES, &[("r", json!({"default_permissions": defaults}))]);
    assert_eq!(granted(&mut graph, "a"), "d1: default -[] configured");
}

#[test]
fn a_permission_keeps_its_own_admin_mark() {
    let properties = [("r", blocks(json!([{"actions": ["x"], "admin": true}]))), ("p1", json!({"admin": true}))];
    let graph = sketch(TWO_SCOPES, &properties);
    assert_eq!(["a", "b"].map(|holder| graph.estate().probe(id(holder), Probe::Admin).len()), [1, 0]);
}
