//! Which parts of a change bear on some entities.

use std::collections::BTreeSet;

use itertools::Itertools as _;
use selvage_domain::EntityId;

const MOST_NAMED: usize = 20;

/// One part of a change, with the entities and edges that differ because of it.
pub(super) struct Cause {
    pub(super) name: String,
    pub(super) entities: BTreeSet<EntityId>,
    pub(super) edges: Vec<[EntityId; 2]>,
}

/// Those that change the entities or an edge between them. Failing that, those next to them, and then the limits, such
/// as an SCP, which have no edges.
pub(super) fn bearing_on(causes: &[Cause], ids: &BTreeSet<EntityId>) -> Vec<String> {
    let tests: [&dyn Fn(&Cause) -> bool; 4] = [
        &|it| !it.entities.is_disjoint(ids) || it.edges.iter().any(|ends| ends.iter().all(|id| ids.contains(id))),
        &|it| it.edges.iter().flatten().any(|id| ids.contains(id)),
        &|it| it.edges.is_empty(),
        &|_| true,
    ];
    let named =
        |test: &dyn Fn(&Cause) -> bool| causes.iter().filter(|it| test(it)).map(|it| it.name.clone()).collect_vec();
    let found = tests.into_iter().map(named).find(|names| !names.is_empty()).unwrap_or_default();
    found.into_iter().sorted().dedup().take(MOST_NAMED).collect()
}
