//! The people and the agents of an estate: who is an agent, what it acts as, who owns what, and who has left.
//!
//! The stitcher stages a whole tenant on it, and a query only what bears on its answer.

mod accounts;
mod cards;
mod ownership;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use selvage_authority::linking::Record;
use selvage_authority::{Agent, Profile};
use selvage_domain::{Edge, EdgeType, Entity, EntityId, Link};

pub use self::accounts::{AccountState, Accounts};
use self::cards::Cards;
use self::ownership::Ownership;
use crate::FindingSettings;
use crate::joins::Joins;
use crate::observation::LISTED;
use crate::tags::TagRules;

/// The edges by which something is, for every purpose, an identity.
pub const ACTING: [EdgeType; 2] = [EdgeType::RUNS_AS, EdgeType::AUTHENTICATES_AS];

#[derive(Debug, Clone)]
pub struct Roster {
    pub accounts: Accounts,
    cards: Cards,
    ownership: Ownership,
    acting: Joins,
    /// The two below are as of the last settling.
    agents: BTreeMap<EntityId, KnownAgent>,
    leavers: BTreeMap<EntityId, Leaver>,
    has_changed: bool,
    have_people_changed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KnownAgent {
    pub marked: Agent,
    pub is_workload: bool,
    /// Set when it has no owner that may be active.
    pub(crate) lost_owners: Option<Vec<EntityId>>,
    /// Each identity that it runs as and that others act as too, with all the workloads that do.
    pub(crate) shared: Vec<(EntityId, Arc<[EntityId]>)>,
}

/// A live account of a person whose home account is not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Leaver {
    pub home_id: EntityId,
    pub home_state: AccountState,
    pub state: AccountState,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Owner {
    /// `None` for a tag that names no account.
    pub entity_id: Option<EntityId>,
    pub tag: Option<String>,
    pub is_active: Option<bool>,
}

impl Roster {
    /// `directories` are the source systems that the tenant prefers as people's homes.
    pub fn new(settings: &FindingSettings, directories: &[String]) -> Self {
        Self {
            accounts: Accounts::new(directories),
            cards: Cards::new(TagRules::new(settings)),
            ownership: Ownership::default(),
            acting: Joins::default(),
            agents: BTreeMap::new(),
            leavers: BTreeMap::new(),
            has_changed: false,
            have_people_changed: false,
        }
    }

    pub fn stage_entity(&mut self, entity: &Entity) {
        let record = Record::new(entity);
        self.stage(&record, &selvage_systems::profile(&record));
    }

    pub(crate) fn stage(&mut self, record: &Record<'_>, said: &Profile) {
        self.ownership.stage_entity(record.entity);
        self.have_people_changed |= self.accounts.stage(record, said);
        self.has_changed |= self.cards.stage(record, said);
    }

    pub fn stage_edge(&mut self, edge: &Edge) {
        if edge.edge_type == EdgeType::OWNED_BY {
            self.ownership.stage_edge(edge);
        }
        self.has_changed |= ACTING.contains(&edge.edge_type) && self.acting.stage(edge);
    }

    pub fn stage_link(&mut self, link: &Link, is_live: bool) {
        self.have_people_changed |= self.accounts.stage_link(link, is_live);
    }

    /// Gives the entities about which it now says something else, and then those that have become agents or ceased to be.
    pub fn settle(&mut self) -> [Vec<EntityId>; 2] {
        let (mut affected, mut turned) = (self.ownership.take_affected().into_iter().collect_vec(), Vec::new());
        let have_people_changed = take(&mut self.have_people_changed);
        if take(&mut self.has_changed) || have_people_changed || !affected.is_empty() {
            let agents = self.find_agents();
            let (old, new) = (std::mem::replace(&mut self.agents, agents), &self.agents);
            affected.extend(differing(&old, new));
            turned.extend(
                differing(&old, new).filter(|id| old.get(id).map(|it| it.marked) != new.get(id).map(|it| it.marked)),
            );
        }
        if have_people_changed {
            let state = |id| self.accounts.state(id);
            let leaver = |(id, home_id)| Some((id, Leaver { home_id, home_state: state(home_id)?, state: state(id)? }));
            let leavers = self.accounts.left_behind().into_iter().filter_map(leaver).collect();
            affected.extend(differing(&std::mem::replace(&mut self.leavers, leavers), &self.leavers));
        }
        [affected, turned]
    }

    /// All that is marked as one. An identity among them is no agent of its own if another agent acts as it.
    pub fn marked(&self) -> Vec<EntityId> {
        self.cards.agents().into_keys().collect()
    }

    pub fn agents(&self) -> &BTreeMap<EntityId, KnownAgent> {
        &self.agents
    }

    /// All that it acts as, the nearest first.
    pub fn identities(&self, id: EntityId) -> Vec<EntityId> {
        let mut found = vec![id];
        for next in 0.. {
            let Some(&from) = found.get(next) else { break };
            let new = self.acting.targets(from).filter(|to| !found.contains(to)).sorted().dedup();
            found.extend(new);
        }
        found.split_off(1)
    }

    /// Its own, or else those of the identities that it acts as.
    pub fn owners(&self, id: EntityId) -> Vec<Owner> {
        let own = self.own_owners(id).collect_vec();
        let all = match own.is_empty() {
            true => self.identities(id).into_iter().flat_map(|it| self.own_owners(it)).collect(),
            false => own,
        };
        all.into_iter().unique_by(|it| it.entity_id.ok_or_else(|| it.tag.clone())).collect()
    }

    /// The names in its own owner tags, in lower case.
    pub fn owner_handles(&self, id: EntityId) -> impl Iterator<Item = String> {
        self.cards.owner_tags(id).map(|tag| tag.to_lowercase())
    }

    /// The owners that an orphan has lost, sorted. `None` if it is not known to be an orphan.
    pub(crate) fn lost_owners(&self, id: EntityId, owners_reported: bool) -> Option<Vec<EntityId>> {
        match self.agents.get(&id) {
            Some(agent) => agent.lost_owners.clone(),
            None => self.ownership.lost_owners(id, owners_reported),
        }
    }

    pub(crate) fn leaver(&self, account: EntityId) -> Option<Leaver> {
        self.leavers.get(&account).copied()
    }

    /// Whether it is an agent that can be called, which an identity cannot.
    pub(crate) fn is_callable(&self, id: EntityId) -> bool {
        self.agents.get(&id).is_some_and(|agent| agent.is_workload)
    }

    fn own_owners(&self, id: EntityId) -> impl Iterator<Item = Owner> {
        let is_active = |home: EntityId| self.accounts.state(home).map(AccountState::is_live);
        let named = self.ownership.owners(id).map(move |(owner, is_there)| {
            let is_active = self.accounts.foremost([owner]).and_then(is_active).unwrap_or(is_there);
            Owner { entity_id: Some(owner), tag: None, is_active: Some(is_active) }
        });
        named.chain(self.cards.owner_tags(id).map(move |tag| {
            let home = self.accounts.foremost(self.accounts.named(&tag.to_lowercase()));
            Owner { entity_id: home, tag: Some(tag.clone()), is_active: home.and_then(is_active) }
        }))
    }

    fn find_agents(&self) -> BTreeMap<EntityId, KnownAgent> {
        let (mut marked, mut users) = (self.cards.agents(), HashMap::default());
        let acted_as: BTreeSet<_> = marked.keys().flat_map(|&id| self.identities(id)).collect();
        marked.retain(|&id, _| self.cards.is_workload(id) || !acted_as.contains(&id));
        let known = |(id, marked)| {
            let (owners, is_workload) = (self.owners(id), self.cards.is_workload(id));
            let are_gone = owners.iter().all(|owner| owner.is_active == Some(false));
            let lost_owners =
                are_gone.then(|| owners.iter().filter_map(|it| it.entity_id).sorted().take(LISTED).collect());
            let own = self.acting.targets(id).filter(|_| is_workload).sorted().dedup();
            let used = own.map(|it| (it, Arc::clone(users.entry(it).or_insert_with(|| self.workloads_as(it)))));
            let shared = used.filter(|(_, users): &(_, Arc<[_]>)| users.len() > 1).collect();
            (id, KnownAgent { marked, is_workload, lost_owners, shared })
        };
        marked.into_iter().map(known).collect()
    }

    /// Those that act as an identity, or as one that it acts as. Sorted.
    fn workloads_as(&self, identity: EntityId) -> Arc<[EntityId]> {
        let mut waiting = [vec![identity], self.identities(identity)].concat();
        let mut seen: BTreeSet<_> = waiting.iter().copied().collect();
        while let Some(id) = waiting.pop() {
            waiting.extend(self.acting.sources(id).filter(|&it| seen.insert(it) && !self.cards.is_workload(it)));
        }
        seen.into_iter().filter(|&id| self.cards.is_workload(id)).collect()
    }
}

impl KnownAgent {
    /// The workloads that act as any of its identities, itself among them.
    pub fn sharers(&self) -> impl Iterator<Item = EntityId> {
        self.shared.iter().map(|(_, users)| users.iter().copied()).kmerge().dedup()
    }
}

fn differing<'a, T: PartialEq>(
    old: &'a BTreeMap<EntityId, T>,
    new: &'a BTreeMap<EntityId, T>,
) -> impl Iterator<Item = EntityId> {
    old.keys().merge(new.keys()).dedup().filter(|id| old.get(id) != new.get(id)).copied()
}
