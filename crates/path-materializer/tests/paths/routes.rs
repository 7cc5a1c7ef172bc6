use itertools::Itertools;
use selvage_domain::{Assurance, Entity, EntityStatus};
use serde_json::json;

use crate::sketch::{edge, entity, id, link, name, paths, sketch};

#[test]
fn a_sure_route_beats_a_shorter_conditional_one() {
    let mut graph = sketch("w CALLS? h GRANTS p APPLIES_TO d \n w CALLS b CALLS h \n w CALLS a CALLS h", &[]);
    graph.settle();
    assert_eq!(paths(&graph, "w"), ["w a h d: configured"]);
}

#[test]
fn a_weak_last_hop_makes_a_weak_and_shorter_prefix_the_best() {
    let mut graph = sketch("w CALLS a CALLS m CALLS? h GRANTS p APPLIES_TO d \n w CALLS? m", &[]);
    graph.settle();
    assert_eq!(paths(&graph, "w"), ["w m h d: conditional"]);
}

#[test]
fn leaving_a_disabled_entity_is_conditional() {
    let mut graph = sketch("w RUNS_AS h GRANTS p APPLIES_TO d", &[("h", json!({"enabled": false}))]);
    graph.settle();
    assert_eq!(paths(&graph, "w"), ["w h d: conditional"]);
}

#[test]
fn a_relationship_lasts_while_any_connector_reports_it() {
    let mut graph = sketch("w RUNS_AS? h GRANTS p APPLIES_TO d", &[]);
    let (first, second) = (edge("w", "RUNS_AS?", "h", "c"), edge("w", "RUNS_AS", "h", "other"));
    let mut seen = Vec::new();
    graph.estate_mut().stage_edge(&second);
    for going in [&second, &first, &first] {
        graph.settle();
        seen.push(paths(&graph, "w").concat());
        graph.estate_mut().withdraw_edge(going);
    }
    assert_eq!(seen, ["w h d: configured", "w h d: conditional", ""]);
}

#[test]
fn a_link_beside_an_edge_still_counts_as_contributing() {
    let mut graph = sketch("w RUNS_AS a CALLS h GRANTS p APPLIES_TO d", &[]);
    let link = link("h", "a", Assurance::Configured);
    graph.estate_mut().stage_link(&link);
    graph.settle();
    let route = &graph.routes_of(id("w"))[0];
    assert_eq!(route.assurance, Assurance::Configured);
    assert_eq!(route.steps[1].correlation_ids().collect_vec(), [link.id]);
}

#[test]
fn a_grant_is_stale_only_when_every_chain_is() {
    let mut graph = sketch("h HAS_ROLE r1 GRANTS p1 APPLIES_TO d \n h HAS_ROLE r2 GRANTS p2 APPLIES_TO d", &[]);
    let mut stale_after = |name| {
        graph.estate_mut().stage_entity(&Entity { status: EntityStatus::Stale, ..entity(name, json!({})) });
        graph.settle();
        graph.grants_of(id("h"))[0].stale
    };
    assert_eq!([stale_after("r1"), stale_after("p2")], [false, true]);
}

#[test]
fn a_policy_is_no_holder_but_a_role_that_can_be_assumed_is() {
    let walks = "h HAS_ROLE r1 GRANTS p APPLIES_TO d \n w RUNS_AS r2 GRANTS p \n r3 GRANTS p";
    let mut graph = sketch(walks, &[("r3", json!({"trust_policy": {}}))]);
    graph.settle();
    assert_eq!(graph.grants_on(id("d")).iter().map(|grant| name(grant.holder_id)).collect_vec(), ["h", "r2", "r3"]);
}

#[test]
fn thirty_roles_that_all_trust_each_other_give_one_path_each() {
    let trusts =
        (0..30).cartesian_product(0..30).map(|(a, b)| format!("i{a} TRUSTED_BY i{b} GRANTS p{b} APPLIES_TO d"));
    let mut graph = sketch(&format!("w RUNS_AS i0 \n{}", trusts.format("\n")), &[]);
    assert_eq!(graph.settle().live_paths, 30);
    assert!(graph.routes_of(id("w")).iter().all(|route| route.steps.len() <= 2));
}

#[test]
fn a_shared_role_costs_the_sum_of_its_halves_and_a_change_to_it_only_that_half() {
    let walks = (0..1000).map(|n| format!("w{n} RUNS_AS h HAS_ROLE r GRANTS p APPLIES_TO d{n}")).join("\n");
    let mut graph = sketch(&walks, &[]);
    let all = graph.settle();
    assert_eq!((all.routes.len(), all.grants.len(), all.live_paths), (1000, 1000, 1_000_000));

    graph.estate_mut().withdraw_entity(id("d7"));
    let few = graph.settle();
    assert_eq!((few.routes.len(), few.grants.len(), few.opened_and_closed()), (0, 1, (0, 1000)));
}

#[test]
fn a_very_deep_graph_does_not_overflow_the_stack() {
    let calls = (0..20_000).map(|n| format!("i{n} CALLS")).join(" ");
    let roles = (0..20_000).map(|n| format!("HAS_ROLE r{n}")).join(" ");
    let mut graph = sketch(&format!("w CALLS {calls} h {roles} GRANTS p APPLIES_TO d"), &[]);
    let changes = graph.settle();
    assert_eq!((changes.live_paths, graph.grants_of(id("h"))[0].via_roles.len()), (1, 20_000));
}

#[test]
fn an_unclaimed_reference_is_an_unresolved_holder_and_nothing_passes_through_it() {
    let mut graph = sketch("h GRANTS p APPLIES_TO d \n w", &[]);
    for (from, edge_type, to) in
        [("x", "MEMBER_OF", "h"), ("y", "GRANTS", "p"), ("w", "RUNS_AS", "x"), ("w", "USES", "y")]
    {
        graph.estate_mut().stage_edge(&edge(from, edge_type, to, "c"));
    }
    let found = graph.estate().reachable_by(id("d"));
    let found = found.iter().map(|access| (name(access.route.origin_id), access.unresolved)).collect_vec();
    assert_eq!(found, [("h".into(), false), ("x".into(), true), ("y".into(), true)]);
    assert_eq!(graph.settle().live_paths, 0);
}
