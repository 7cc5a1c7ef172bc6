//! What each workload and identity is marked as, by its system, its own tags or those of the resource that it is.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use selvage_authority::linking::Record;
use selvage_authority::{Agent, Profile};
use selvage_domain::{EntityId, EntityType};

use crate::tags::{TagRules, Tagged};

/// Of live entities only. A listing of functions has no tags, and a listing of tags makes resources.
#[derive(Debug, Clone, Default)]
pub(super) struct Cards {
    rules: TagRules,
    known: HashMap<EntityId, Card>,
    /// The workloads, and the resources that have a card, by their addresses.
    at: HashMap<String, BTreeSet<EntityId>>,
    /// Those that say themselves that they are agents.
    marked: HashSet<EntityId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Card {
    entity_type: EntityType,
    is_stand_in: bool,
    /// In lower case.
    address: Option<String>,
    declared: Option<Agent>,
    tagged: Tagged,
}

impl Cards {
    pub(super) fn new(rules: TagRules) -> Self {
        Self { rules, ..Self::default() }
    }

    /// Returns whether anything changed.
    pub(super) fn stage(&mut self, record: &Record<'_>, said: &Profile) -> bool {
        let (id, card) = (record.entity.id, self.card(record, said));
        if self.known.get(&id) == card.as_ref() {
            return false;
        }
        if let Some(address) = self.known.remove(&id).and_then(|old| old.address) {
            self.at.entry(address).or_default().remove(&id);
        }
        self.marked.remove(&id);
        if let Some(card) = card {
            card.address.iter().for_each(|address| _ = self.at.entry(address.clone()).or_default().insert(id));
            self.marked.extend((card.declared.is_some() || card.tagged.kind.is_some()).then_some(id));
            self.known.insert(id, card);
        }
        true
    }

    /// Each workload that is marked, and each identity that its system calls an agent's.
    pub(super) fn agents(&self) -> BTreeMap<EntityId, Agent> {
        let agent = |id| {
            let card = self.known.get(&id).filter(|card| !card.is_stand_in)?;
            let tagged = || self.tagged(id).find_map(|it| it.kind).map(|kind| Agent { kind, platform: None });
            Some((id, card.declared.or_else(|| tagged().filter(|_| card.entity_type == EntityType::Workload))?))
        };
        self.marked.iter().flat_map(|&id| self.with_twins(id)).filter_map(agent).collect()
    }

    pub(super) fn owner_tags(&self, id: EntityId) -> impl Iterator<Item = &String> {
        self.tagged(id).flat_map(|tagged| &tagged.owners)
    }

    /// One that really runs, and does not just stand for what might.
    pub(super) fn is_workload(&self, id: EntityId) -> bool {
        self.known.get(&id).is_some_and(|card| card.entity_type == EntityType::Workload && !card.is_stand_in)
    }

    fn tagged(&self, id: EntityId) -> impl Iterator<Item = &Tagged> {
        self.with_twins(id).filter_map(|id| self.known.get(&id)).map(|card| &card.tagged)
    }

    fn with_twins(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        let twins = self.known.get(&id).and_then(|card| self.at.get(card.address.as_ref()?));
        [id].into_iter().chain(twins.into_iter().flatten().copied().filter(move |&twin| twin != id))
    }

    fn card(&self, record: &Record<'_>, said: &Profile) -> Option<Card> {
        let entity = Some(record.entity).filter(|entity| entity.is_live())?;
        let declared = said.agent.filter(|_| entity.entity_type != EntityType::Resource);
        let (entity_type, tagged) = (entity.entity_type, self.rules.read(record));
        (entity_type == EntityType::Workload || declared.is_some() || tagged != Tagged::default()).then_some(())?;
        let has_twins = matches!(entity_type, EntityType::Workload | EntityType::Resource);
        let address = has_twins.then(|| selvage_systems::spelling(entity)).flatten().map(|it| it.to_lowercase());
        Some(Card { entity_type, is_stand_in: said.is_stand_in, address, declared, tagged })
    }
}
