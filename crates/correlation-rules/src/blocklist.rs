//! The pairs that must stay apart, indexed by either end.

use std::collections::BTreeSet;

use selvage_domain::EntityId;

use crate::CorrelationSettings;

#[derive(Debug, Default)]
pub(crate) struct Blocklist(BTreeSet<(EntityId, EntityId)>);

impl Blocklist {
    pub(crate) fn new(settings: &CorrelationSettings) -> Self {
        let pairs = settings.blocklist.iter().map(|pair| (pair.entity_a, pair.entity_b));
        Self(pairs.flat_map(|(a, b)| [(a, b), (b, a)]).collect())
    }

    pub(crate) fn blocks(&self, a: EntityId, b: EntityId) -> bool {
        self.0.contains(&(a, b))
    }

    pub(crate) fn blocked_from(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        self.0.range((id, EntityId::from([0; 16]))..).take_while(move |(ours, _)| *ours == id).map(|&(_, other)| other)
    }
}
