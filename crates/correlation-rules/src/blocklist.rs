//! The pairs that must stay apart, and those that an operator has chosen, indexed by either end.

use std::collections::BTreeSet;

use itertools::Itertools as _;
use selvage_domain::EntityId;

use crate::CorrelationSettings;

#[derive(Debug, Default)]
pub(crate) struct Blocklist {
    blocked: Pairs,
    chosen: Pairs,
}

type Pairs = BTreeSet<(EntityId, EntityId)>;

impl Blocklist {
    pub(crate) fn new(settings: &CorrelationSettings) -> Self {
        let blocked = settings.blocklist.iter().map(|pair| [pair.entity_a, pair.entity_b]);
        let chosen = settings.manual_links.iter().flat_map(|link| link.entity_ids.iter().copied().array_combinations());
        let both_ways = |[a, b]: [EntityId; 2]| [(a, b), (b, a)];
        Self { blocked: blocked.flat_map(both_ways).collect(), chosen: chosen.flat_map(both_ways).collect() }
    }

    pub(crate) fn blocks(&self, a: EntityId, b: EntityId) -> bool {
        self.blocked.contains(&(a, b))
    }

    pub(crate) fn blocked_from(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        others(&self.blocked, id)
    }

    /// Those that it is linked with by hand.
    pub(crate) fn chosen_for(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        others(&self.chosen, id)
    }
}

fn others(pairs: &Pairs, id: EntityId) -> impl Iterator<Item = EntityId> {
    pairs.range((id, EntityId::from([0; 16]))..).take_while(move |(ours, _)| *ours == id).map(|&(_, other)| other)
}
