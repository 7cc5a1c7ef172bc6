//! The tenant's assertions, and what each protects. It is kept in step with the graph, and is empty without them.

mod assertion;
mod breaches;
mod matches;

use std::collections::BTreeSet;
use std::mem::take;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use selvage_authority::AgentKind;
use selvage_domain::{Entity, EntityId, EntityType};

use self::assertion::picks_target;
pub use self::assertion::{Assertion, Exception};
pub use self::matches::{AssertionMatches, SelectorMatches};
use crate::assets::Assets;
use crate::marks::{Mark, Marker, Spellings};
use crate::roster::Roster;
use crate::traits::Units;
use crate::{Selector, Traits};

#[derive(Debug, Clone, Default)]
pub(crate) struct Rulebook {
    pub(crate) guards: Vec<Guard>,
    known: HashMap<EntityId, Known>,
    /// The entities that stand for each resource. It forgets none.
    by_name: HashMap<String, BTreeSet<EntityId>>,
    units: Units,
    restaged: HashSet<EntityId>,
    have_units_changed: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Guard {
    pub(crate) assertion: Assertion,
    pub(crate) assets: Assets,
    /// The identities and workloads that it protects.
    actors: HashSet<EntityId>,
}

#[derive(Debug, Clone)]
struct Known {
    traits: Traits,
    /// How many of its types it has by itself. Tags may add more.
    own_types: usize,
    /// Set on a resource.
    mark: Option<Mark>,
    /// Its own, unless it is a resource that is not known to exist. Then it is the one whose policy names it.
    account: Option<String>,
    exists: bool,
}

impl Rulebook {
    pub(crate) fn new(assertions: &[Assertion], marker: &Marker) -> Self {
        let guard = |assertion: &Assertion| {
            let own = assertion.to.iter().filter_map(|selector| match selector {
                Selector::Address(text) => Mark::spelt_out(text, None),
                _ => None,
            });
            let unscanned = marker.spelt_out().into_iter().chain(own);
            let assets = Assets::new(unscanned.filter(|mark| picks_target(&assertion.to, &mark.traits())));
            Guard { assertion: assertion.clone(), assets, actors: HashSet::default() }
        };
        Self { guards: assertions.iter().map(guard).collect(), ..Self::default() }
    }

    pub(crate) fn stage(&mut self, entity: &Entity, marker: &Marker) {
        if self.guards.is_empty() || entity.entity_type == EntityType::Permission {
            return;
        }
        self.have_units_changed |= self.units.stage(entity);
        let known = Known::of(entity, marker);
        let before = self.known.remove(&entity.id);
        for mark in before.iter().chain(&known).flat_map(|it| &it.mark) {
            let alike = self.by_name.entry(mark.name.clone()).or_default();
            alike.insert(entity.id);
            self.restaged.extend(alike.iter());
        }
        self.restaged.extend((before.is_some() || known.is_some()).then_some(entity.id));
        self.known.extend(known.map(|known| (entity.id, known)));
    }

    /// `turned` have become agents or ceased to be. Gives the entities that selectors may now pick otherwise.
    pub(crate) fn settle(&mut self, roster: &Roster, turned: &[EntityId]) -> Vec<EntityId> {
        let mut ids = take(&mut self.restaged);
        ids.extend(turned.iter().filter(|id| self.known.contains_key(id)));
        if take(&mut self.have_units_changed) {
            ids.extend(self.known.keys());
        }
        for &id in &ids {
            let account = self.known.get(&id).and_then(|known| self.account_of(known));
            if let Some(Known { traits, own_types, .. }) = self.known.get_mut(&id) {
                (traits.accounts, traits.units) = (Vec::from_iter(account), Vec::new());
                let kind = |kind| if kind == AgentKind::Agent { "agent" } else { "mcp_server" };
                traits.types.truncate(*own_types);
                traits.types.extend(roster.agents().get(&id).map(|it| kind(it.marked.kind).to_owned()));
                self.units.place(traits);
            }
        }
        for &id in &ids {
            let known = self.known.get(&id);
            for Guard { assertion, assets, actors } in &mut self.guards {
                let picked = known.filter(|known| picks_target(&assertion.to, &known.traits));
                assets.stage(id, picked.and_then(|known| known.mark.clone()));
                let is_actor = picked.is_some_and(|known| known.mark.is_none()) && assertion.guards_identities();
                _ = if is_actor { actors.insert(id) } else { actors.remove(&id) };
            }
        }
        ids.into_iter().collect_vec()
    }

    pub(crate) fn guards_actor(&self, id: EntityId) -> bool {
        self.guards.iter().any(|guard| guard.actors.contains(&id))
    }

    /// A name in some policy is where the resource's own record says.
    fn account_of(&self, known: &Known) -> Option<String> {
        let mark = known.mark.as_ref().filter(|_| !known.exists);
        let alike = mark.and_then(|mark| self.by_name.get(&mark.name)).into_iter().flatten();
        let is_same = |other: &Known| other.mark.as_ref().map(|it| &it.name) == mark.map(|it| &it.name);
        alike.filter_map(|id| self.known.get(id)).find(|it| it.exists && is_same(it)).unwrap_or(known).account.clone()
    }
}

impl Known {
    /// `None` for what is neither reached nor reaches.
    fn of(entity: &Entity, marker: &Marker) -> Option<Self> {
        use EntityType::{HumanIdentity, Identity, Resource, Role, Workload};
        let is_assumed = entity.entity_type == Role && entity.properties.get("trust_policy").is_some();
        let counts = is_assumed || matches!(entity.entity_type, HumanIdentity | Identity | Resource | Workload);
        (counts && entity.is_live()).then_some(())?;
        let plain = |Spellings { name, target, .. }| Mark { name, sensitivity: None, is_tagged: false, target };
        let mark = marker.mark_of(entity).or_else(|| Spellings::of(entity).map(plain));
        let traits = Traits { sensitivity: mark.as_ref().and_then(|mark| mark.sensitivity), ..Traits::of(entity) };
        let (account, exists) = (traits.accounts.first().cloned(), entity.properties.flag("exists") == Some(true));
        Some(Self { own_types: traits.types.len(), traits, mark, account, exists })
    }
}

impl Mark {
    /// For a resource that no scan has.
    fn traits(&self) -> Traits {
        let addresses = self.target.iter().map(|target| target.address().text.clone()).chain([self.name.clone()]);
        Traits { addresses: addresses.collect(), sensitivity: self.sensitivity, ..Traits::default() }
    }
}
