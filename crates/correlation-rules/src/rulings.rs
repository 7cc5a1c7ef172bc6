//! What an operator says of a pair of entities, as a change to the settings. Saying it twice changes nothing more.

use selvage_authority::linking::{Effect, Pairing, Record};
use selvage_domain::{CorrelationKind, Entity, EntityId};

use crate::matched::sorted;
use crate::{BlockedPair, CorrelationSettings, ManualLink, RULES, Setback};

#[doc(hidden)]
impl CorrelationSettings {
    pub fn link(&mut self, pair: [EntityId; 2], kind: CorrelationKind, reason: Option<String>) {
        self.take_back(pair);
        self.unblock(pair);
        self.manual_links.push(ManualLink::new(pair.into(), kind, reason));
    }

    pub fn block(&mut self, pair @ [a, b]: [EntityId; 2], reason: Option<String>) {
        self.take_back(pair);
        self.unblock(pair);
        self.blocklist.push(BlockedPair::new(a, b, reason));
    }

    /// A link among more than two keeps its other members.
    pub fn take_back(&mut self, pair: [EntityId; 2]) {
        for link in self.manual_links.iter_mut().filter(|link| pair.iter().all(|id| link.entity_ids.contains(id))) {
            link.entity_ids.retain(|&id| id != pair[1]);
        }
        self.manual_links.retain(|link| link.entity_ids.len() > 1);
    }

    pub fn unblock(&mut self, pair: [EntityId; 2]) {
        self.blocklist.retain(|blocked| sorted([blocked.entity_a, blocked.entity_b]) != sorted(pair));
    }

    pub fn is_linked_by_hand(&self, pair: [EntityId; 2]) -> bool {
        self.manual_links.iter().any(|link| pair.iter().all(|id| link.entity_ids.contains(id)))
    }
}

#[doc(hidden)]
impl Setback {
    /// The link that its rule would make of two of its entities, with a bridge's ends in order. `None` if both are on
    /// one side of the rule.
    pub fn link_of(&self, [one, other]: [&Entity; 2]) -> Option<([EntityId; 2], CorrelationKind)> {
        let rule = RULES.iter().find(|rule| rule.id == self.rule_id)?;
        let fits = |[a, b]: &[&Entity; 2]| {
            matches!(rule.pairing, Pairing::AcrossConnectors)
                || !(rule.source_a.keys(&Record::new(a)).is_empty() || rule.source_b.keys(&Record::new(b)).is_empty())
        };
        let [a, b] = [[one, other], [other, one]].into_iter().find(fits)?.map(|entity| entity.id);
        Some(match rule.effect {
            Effect::SameEntity { .. } => ([a, b], CorrelationKind::SameEntity),
            Effect::BridgeFromA(..) => ([a, b], CorrelationKind::BridgesTo),
            Effect::BridgeFromB(..) => ([b, a], CorrelationKind::BridgesTo),
        })
    }
}
