//! Random histories of small, dense graphs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use selvage_domain::{Assurance, Edge, Entity, EntityId, EntityStatus, EntityType, Link};
use selvage_path_materializer::{
    Access, Audience, Change, Estate, Grant, Inquiry, Materializer, Path, PathChanges, Route,
};
use serde_json::json;

use crate::naive::{NaivePath, Walk, World};
use crate::sketch::{edge, entity, id, link};

const ACTORS: &[&str] = &["w1", "w2", "a", "b", "c", "z", "r1"];
const ALL: &[&str] = &["w1", "w2", "a", "b", "c", "z", "r1", "r2", "r3", "p1", "p2", "d1", "d2"];

#[derive(Debug, Clone)]
enum Edit {
    Entity(Entity),
    Edge(Edge, bool),
    Link(Link, bool),
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn paths_and_searches_equal_a_naive_search(rounds in history(false)) {
        let mut world = World::default();
        rounds.iter().flatten().for_each(|edit| edit.record(&mut world));
        let (graph, _) = full_run(&world);
        let mut expected = world.paths();

        let reached = ALL.iter().flat_map(|name| graph.estate().reach(id(name)));
        let reached = reached.filter_map(|access| Some(simplify(&access.route, access.grant.as_ref()?)));
        prop_assert_eq!(&reached.collect::<BTreeMap<_, _>>(), &expected);

        let is_bundle = |holder| world.is_a(holder, EntityType::Role);
        let backward = ALL.iter().flat_map(|name| graph.estate().reachable_by(id(name)));
        let backward = backward.filter_map(|access| Some(simplify(&access.route, access.grant.as_ref()?)));
        let mut backward: BTreeMap<_, _> = backward.collect();
        backward.retain(|[origin, holder, _], _| !(origin == holder && is_bundle(*holder)));
        expected.retain(|[origin, holder, _], _| !(origin == holder && is_bundle(*holder)));
        prop_assert_eq!(&backward, &expected);

        expected.retain(|[origin, ..], _| world.is_a(*origin, EntityType::Workload));
        prop_assert_eq!(graph.live_paths(), expected.len() as u64);
        prop_assert_eq!(joined(&graph), expected);
    }

    #[test]
    fn an_audience_s_pages_and_total_are_the_whole_list(
        rounds in history(false),
        asked in select(&["d1", "d2", "a"][..]),
        unclaimed in select(ALL),
        limit in 1..6usize,
    ) {
        let mut world = World::default();
        rounds.iter().flatten().for_each(|edit| edit.record(&mut world));
        world.entities.remove(&id(unclaimed));
        let (graph, _) = full_run(&world);
        let (estate, inquiry) = (graph.estate(), Inquiry { actor: Some(id(asked)), ..Inquiry::default() });
        let grants = estate.grants_for(&inquiry, &["d1", "d2", asked].map(id));
        for wanted in [None, Some(Assurance::Configured), Some(Assurance::Conditional), Some(Assurance::Inferred)] {
            let mut expected = estate.access_for(&inquiry, grants.clone());
            expected.retain(|access| wanted.is_none_or(|wanted| access.assurance() == wanted));
            let audience = Audience::of(estate, &inquiry, grants.clone(), wanted);
            let first = audience.page(estate, None, limit);
            let next = |page: &Vec<(u8, Access)>| page.last().map(|(rank, last)| audience.page(estate, Some((*rank, last.key())), limit));
            let listed = std::iter::successors(Some(first), next).flatten().collect_vec();
            prop_assert!(listed.is_sorted_by_key(|(rank, access)| (*rank, access.key())));
            let best = audience.best_ways(estate, &audience.origins.iter().collect_vec());
            prop_assert!(best.iter().all(|it| expected.contains(it)));
            prop_assert_eq!(best.len(), expected.iter().unique_by(|it| it.route.origin_id).count());
            let listed = listed.into_iter().map(|(_, access)| access).sorted_by_key(Access::key).collect_vec();
            prop_assert_eq!((audience.total, listed), (expected.len(), expected));
        }
    }

    #[test]
    fn incremental_runs_equal_a_full_run(rounds in history(true), restarts: [bool; 8]) {
        let (mut world, mut warm) = (World::default(), Materializer::default());
        let (mut routes, mut grants) = (BTreeMap::new(), BTreeMap::new());
        for (round, restarts) in rounds.into_iter().zip(restarts) {
            let before: BTreeSet<_> = joined(&warm).into_keys().collect();
            if restarts {
                let indexes = serde_json::from_value(json!(warm.indexes())).unwrap();
                warm = staged(Materializer::awaiting(&indexes), &world).resume(indexes).unwrap();
                prop_assert_eq!(&joined(&warm.clone()).into_keys().collect::<BTreeSet<_>>(), &before);
            }
            for edit in round {
                edit.record(&mut world);
                edit.stage(warm.estate_mut());
            }
            let changes = warm.settle();
            apply(&mut routes, &changes.routes);
            apply(&mut grants, &changes.grants);

            let (cold, all) = full_run(&world);
            prop_assert!(routes.values().eq(all.routes.iter().flat_map(|change| &change.after)));
            prop_assert!(grants.values().eq(all.grants.iter().flat_map(|change| &change.after)));
            let after: BTreeSet<_> = joined(&cold).into_keys().collect();
            let moved = (after.difference(&before).count() as u64, before.difference(&after).count() as u64);
            prop_assert_eq!((changes.opened_and_closed(), changes.live_paths), (moved, after.len() as u64));
            prop_assert!(warm.settle().is_empty());
            for name in ACTORS {
                prop_assert_eq!(warm.estate().reach(id(name)), cold.estate().reach(id(name)));
            }
        }
    }
}

/// The naive search knows neither Deny statements nor role definitions, so those come only with `beyond_naive`.
fn history(beyond_naive: bool) -> impl Strategy<Value = Vec<Vec<Edit>>> {
    let everyone = ALL.iter().map(|name| Edit::Entity(entity(name, json!({"actions": name})))).collect_vec();
    let first =
        prop::collection::vec(edit(beyond_naive), 40..70).prop_map(move |edits| [everyone.clone(), edits].concat());
    let later = prop::collection::vec(prop::collection::vec(edit(beyond_naive), 1..5), 0..8);
    (first, later).prop_map(|(first, later)| [vec![first], later].concat())
}

fn edit(beyond_naive: bool) -> impl Strategy<Value = Edit> {
    let edges = |from: &'static [&str], types: &'static [&str], to: &'static [&str]| {
        (select(from), select(types), select(to), select(&["x", "y"][..]), prop::bool::weighted(0.7))
            .prop_map(|(from, edge_type, to, connector, live)| Edit::Edge(edge(from, edge_type, to, connector), live))
    };
    let assurance = select(&[Assurance::Configured, Assurance::Conditional, Assurance::Inferred][..]);
    let links = (prop::sample::subsequence(ACTORS, 2).prop_shuffle(), assurance, prop::bool::weighted(0.6));
    let status = select(&[EntityStatus::Active, EntityStatus::Active, EntityStatus::Stale, EntityStatus::Removed][..]);
    let entities = (select(ALL), status, prop::bool::weighted(0.8), any::<bool>());
    prop_oneof![
        6 => edges(ACTORS, &["CALLS", "CALLS?", "MEMBER_OF", "MEMBER_OF?", "OWNED_BY"], ACTORS),
        4 => edges(&["w1", "a", "b", "z", "r1", "r2", "r3"], &["HAS_ROLE", "HAS_ROLE?"], &["r1", "r2", "r3"]),
        3 => edges(&["c", "r1", "r2", "r3"], &["GRANTS", "GRANTS?"], &["p1", "p2"]),
        3 => edges(&["p1", "p2"], &["APPLIES_TO", "APPLIES_TO?"], &["d1", "d2", "a"]),
        1 => edges(&["p2"], if beyond_naive { &["DEFINED_BY", "DEFINED_BY?"] } else { &["OWNED_BY"] }, &["r2", "r3"]),
        1 => links.prop_map(|(ends, assurance, live)| Edit::Link(link(ends[0], ends[1], assurance), live)),
        2 => entities.prop_map(move |(name, status, enabled, denied)| {
            let deny = (beyond_naive && denied).then(|| json!({"Statement": {"Effect": "Deny", "Action": "p1"}}));
            let (actions, blocks) = ((!beyond_naive || name != "p2").then_some(name), denied.then(|| json!([{"actions": name}])));
            let properties = json!({"actions": actions, "permissions": blocks, "enabled": enabled, "deny_policy": deny});
            Edit::Entity(Entity { status, ..entity(name, properties) })
        }),
    ]
}

impl Edit {
    fn record(&self, world: &mut World) {
        match self {
            Self::Entity(entity) => world.entities.extend([(entity.id, entity.clone())]),
            Self::Edge(edge, live) => {
                let key = |edge: &Edge| (edge.ends(), edge.edge_type.clone(), edge.connector_id.clone());
                world.edges.retain(|old| key(old) != key(edge));
                world.edges.extend(live.then(|| edge.clone()));
            }
            Self::Link(link, live) => {
                world.links.retain(|old| old.id != link.id);
                world.links.extend(live.then(|| link.clone()));
            }
        }
    }

    fn stage(&self, estate: &mut Estate) {
        match self {
            Self::Entity(entity) => estate.stage_entity(entity),
            Self::Edge(edge, true) => estate.stage_edge(edge),
            Self::Edge(edge, false) => estate.withdraw_edge(edge),
            Self::Link(link, true) => estate.stage_link(link),
            Self::Link(link, false) => estate.withdraw_link(link),
        }
    }
}

fn full_run(world: &World) -> (Materializer, PathChanges) {
    let mut graph = staged(Materializer::default(), world);
    let changes = graph.settle();
    (graph, changes)
}

/// In another order than the history's: backwards, and entities last.
fn staged(mut graph: Materializer, world: &World) -> Materializer {
    world.links.iter().rev().for_each(|link| graph.estate_mut().stage_link(link));
    world.edges.iter().rev().for_each(|edge| graph.estate_mut().stage_edge(edge));
    world.entities.values().rev().for_each(|entity| graph.estate_mut().stage_entity(entity));
    graph
}

fn apply<T: PartialEq + std::fmt::Debug>(halves: &mut BTreeMap<(EntityId, EntityId), Arc<T>>, changes: &[Change<T>]) {
    for change in changes {
        assert_ne!(change.before, change.after);
        assert_eq!(halves.remove(&change.key), change.before);
        halves.extend(change.after.clone().map(|after| (change.key, after)));
    }
}

fn joined(graph: &Materializer) -> BTreeMap<[EntityId; 3], NaivePath> {
    let holders = ALL.iter().map(|name| id(name));
    let pairs =
        holders.flat_map(|holder| graph.routes_to(holder).into_iter().cartesian_product(graph.grants_of(holder)));
    pairs.map(|(route, grant)| simplify(&route, &grant)).collect()
}

fn simplify(route: &Route, grant: &Grant) -> ([EntityId; 3], NaivePath) {
    let chain = [grant.holder_id].into_iter().chain(grant.chain.iter().map(|step| step.to_id)).collect();
    let path = NaivePath {
        route: Walk { assurance: route.assurance, ids: route.entity_ids().collect() },
        chain: Walk { assurance: grant.assurance, ids: chain },
        actions: grant.actions.iter().cloned().collect(),
        stale: Path { route, grant }.is_stale(),
    };
    ([route.origin_id, route.holder_id, grant.destination_id], path)
}
