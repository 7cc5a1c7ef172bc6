//! One resource that is asked about, and the patterns and parent scopes that bear on it.

use itertools::Itertools;
pub use selvage_authority::InvalidAddress as InvalidTarget;
use selvage_authority::linking::Record;
use selvage_authority::{Address, Relation, Surroundings, shelf};
use selvage_domain::{Entity, EntityId, EntityType};
use selvage_wildcards::globs_overlap;

use crate::Estate;

/// One resource of any system, in the graph or not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target(pub(crate) Address);

/// A resource in the graph whose grants extend to the target, or to a part of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cover {
    pub resource_id: EntityId,
    /// What it rests on, when we cannot tell for sure.
    pub condition: Option<String>,
}

impl Target {
    /// `account` says where a resource is when its address does not, as a bucket's does not.
    pub fn parse(text: &str, account: Option<&str>) -> Result<Self, InvalidTarget> {
        selvage_systems::parse(text, account).map(Self)
    }

    /// The resource that an entity stands for. `None` for a pattern, and for what no other resource can cover.
    pub fn of(entity: &Entity) -> Option<Self> {
        selvage_systems::read(&Record::new(entity)).filter(|reading| reading.is_one)?.address.map(Self)
    }

    /// All that an entity stands for, a pattern too. The account whose policy names a resource need not be its own.
    #[doc(hidden)]
    pub fn named_by(entity: &Entity) -> Option<Self> {
        let address = selvage_systems::read(&Record::new(entity))?.address?;
        let placed = (!address.system.is_wide(&address)).then(|| address.system.parse(&address.text, None)?.ok());
        Some(Self(placed.flatten().unwrap_or(address)))
    }

    #[doc(hidden)]
    pub fn address(&self) -> &Address {
        &self.0
    }

    /// The [`Target::index_key`] of every resource that may cover it.
    pub fn index_keys(&self) -> Vec<String> {
        let keys = self.0.system.entrance(&self.0, &Estate::default().around()).destinations;
        keys.iter().map(|key| shelf(key).to_owned()).collect()
    }

    /// Where to file a resource so that [`Target::index_keys`] finds it.
    pub fn index_key(entity: &Entity) -> Option<String> {
        let reading =
            selvage_systems::read(&Record::new(entity)).filter(|it| it.entity_type == EntityType::Resource)?;
        reading.address.and(reading.keys.first()).map(|key| shelf(key).to_owned())
    }

    /// Takes the account from the one account whose policies name the resource, if it is not known otherwise. Returns
    /// the account so assumed.
    pub fn assume_account(&mut self, candidates: &[Entity]) -> Option<&str> {
        self.0.realm = Some(holding(candidates).assumed_account(self)?);
        self.0.realm.as_deref()
    }

    /// Those of `candidates` that cover it. They must include all the live ones under its index keys.
    pub fn covers(&self, candidates: &[Entity]) -> Vec<Cover> {
        let (estate, around) = (holding(candidates), |estate| Estate::around(estate));
        let around = around(&estate);
        let relate = |entity: &Entity| cover(entity.id, estate.relation(entity.id, self, &around));
        // What has no address but its entity's id is not a cover of itself.
        candidates.iter().filter(|entity| entity.id.to_string() != self.0.text).filter_map(relate).collect()
    }

    /// Whether an action, which may hold wildcards, can be about this resource's service.
    pub fn fits(&self, action: &str) -> bool {
        let patterns = self.0.system.fitting(&self.0);
        let fits = |pattern: &String| globs_overlap(&pattern.to_lowercase(), &action.to_lowercase());
        patterns.is_empty() || !action.contains([':', '/', '*']) || patterns.iter().any(fits)
    }
}

#[doc(hidden)]
impl Estate {
    /// The destinations that bear on a target, by id, and the keys that the answer rests on.
    pub fn bearing_on(&self, target: &Target) -> (Vec<(EntityId, Relation)>, Vec<Box<str>>) {
        let around = self.around();
        let keys = target.0.system.entrance(&target.0, &around).destinations;
        let found = keys.iter().flat_map(|key| around.under(key)).map(|known| known.id).sorted().dedup();
        let related = found.map(|id| (id, self.relation(id, target, &around))).filter(|(_, it)| *it != Relation::Apart);
        (related.collect(), around.take_keys().collect())
    }

    pub fn assumed_account(&self, target: &Target) -> Option<String> {
        target.0.system.assumed_realm(&target.0, &self.around())
    }

    /// Whether a destination is the target or a part of it.
    pub fn is_inside(&self, destination: &Target, target: &Target) -> bool {
        let (granted, asked) = (&destination.0, &target.0);
        granted.system == asked.system && asked.system.relate(granted, asked, &self.around()) == Relation::Inside
    }

    fn relation(&self, id: EntityId, target: &Target, around: &dyn Surroundings) -> Relation {
        let facts = self.graph.find(id).and_then(|node| self.graph.facts(node));
        let granted = facts.filter(|facts| facts.entity_type == EntityType::Resource).and_then(|facts| facts.address());
        let granted = granted.filter(|granted| granted.system == target.0.system);
        granted.map_or(Relation::Apart, |granted| granted.system.relate(granted, &target.0, around))
    }
}

fn cover(resource_id: EntityId, relation: Relation) -> Option<Cover> {
    (relation != Relation::Apart).then(|| Cover { resource_id, condition: relation.doubt().map(str::to_owned) })
}

fn holding(entities: &[Entity]) -> Estate {
    let mut estate = Estate::default();
    entities.iter().for_each(|entity| estate.stage_entity(entity));
    estate
}
