//! People's accounts: which belong together, which of them is the home one, and whether that is still active.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use schemars::JsonSchema;
use selvage_authority::linking::Record;
use selvage_authority::{Exposure, People, Profile};
use selvage_domain::{CorrelationId, CorrelationKind, EntityId, EntityType, Link};
use selvage_systems::SYSTEMS;
use serde::{Deserialize, Serialize};

/// From the most to the least usable.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AccountState {
    Enabled,
    /// Its export does not say whether it is enabled.
    Unknown,
    Disabled,
    Removed,
}

#[derive(Debug, Clone, Default)]
pub struct Accounts {
    /// The source systems that people come from and leave by, the first preferred.
    directories: Vec<String>,
    known: HashMap<EntityId, Account>,
    /// By address, user name or name, in lower case.
    by_handle: HashMap<String, BTreeSet<EntityId>>,
    links: HashMap<EntityId, BTreeSet<(EntityId, CorrelationId)>>,
    /// The directories' accounts that are disabled or removed.
    closed: HashSet<EntityId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Account {
    /// A place in `directories`. A guest's home is elsewhere.
    directory: Option<usize>,
    state: AccountState,
    /// A person's second account for administration seldom has one.
    has_mailbox: bool,
    handles: Vec<String>,
}

impl AccountState {
    pub fn is_live(self) -> bool {
        self < Self::Disabled
    }
}

impl Accounts {
    /// `preferred` come before the systems' own directories.
    pub(super) fn new(preferred: &[String]) -> Self {
        let own = SYSTEMS.iter().filter_map(|system| system.about().directory).sorted().map(|it| it.1.to_owned());
        Self { directories: preferred.iter().cloned().chain(own).collect(), ..Self::default() }
    }

    /// Returns whether anything changed.
    pub(super) fn stage(&mut self, record: &Record<'_>, said: &Profile) -> bool {
        let (id, account) = (record.entity.id, self.account(record, said));
        if self.known.get(&id) == account.as_ref() {
            return false;
        }
        for handle in self.known.remove(&id).into_iter().flat_map(|old| old.handles) {
            self.by_handle.entry(handle).or_default().remove(&id);
        }
        self.closed.remove(&id);
        if let Some(account) = account {
            account.handles.iter().for_each(|it| _ = self.by_handle.entry(it.clone()).or_default().insert(id));
            self.closed.extend((account.directory.is_some() && !account.state.is_live()).then_some(id));
            self.known.insert(id, account);
        }
        true
    }

    /// Returns whether anything changed.
    pub(super) fn stage_link(&mut self, link: &Link, is_live: bool) -> bool {
        let ([a, b], joins) = (link.entity_ids, is_live && link.kind == CorrelationKind::SameEntity);
        let mut set = |from, to| match joins {
            true => self.links.entry(from).or_default().insert((to, link.id)),
            false => self.links.get_mut(&from).is_some_and(|links| links.remove(&(to, link.id))),
        };
        set(a, b) | set(b, a)
    }

    /// `None` for what is no account.
    pub fn state(&self, id: EntityId) -> Option<AccountState> {
        self.known.get(&id).map(|account| account.state)
    }

    /// The accounts of one identity, by id. It is among them itself.
    pub fn linked(&self, id: EntityId) -> BTreeSet<EntityId> {
        let (mut found, mut waiting) = (BTreeSet::from([id]), vec![id]);
        while let Some(from) = waiting.pop() {
            waiting.extend(self.links.get(&from).into_iter().flatten().map(|it| it.0).filter(|&it| found.insert(it)));
        }
        found.retain(|&it| it == id || self.known.contains_key(&it));
        found
    }

    /// The account in the best directory. One that was removed has lost its links, and is known by its address.
    pub fn home(&self, id: EntityId) -> Option<EntityId> {
        let linked = self.linked(id);
        let alike = linked.iter().flat_map(|&it| self.with_its_address(it)).map(|it| (it, &self.known[&it]));
        let (removed, listed): (Vec<_>, Vec<_>) = alike.partition(|(_, it)| it.state == AccountState::Removed);
        let is_replaced = |old: &Account| listed.iter().any(|(_, new)| new.directory == old.directory);
        let removed = removed.into_iter().filter(|(_, it)| !is_replaced(it)).map(|(id, _)| id);
        let homes = linked.iter().copied().chain(removed).filter_map(|id| Some((id, self.known.get(&id)?)));
        let ranked = homes.filter_map(|(id, it)| {
            Some((it.directory?, it.state == AccountState::Removed, !it.has_mailbox, it.state, id))
        });
        ranked.min().map(|(.., id)| id)
    }

    /// The account that speaks for the person with one of these: the home one, or else the most usable.
    pub fn foremost(&self, ids: impl IntoIterator<Item = EntityId>) -> Option<EntityId> {
        let homes = ids.into_iter().map(|id| self.home(id).unwrap_or(id));
        let ranked =
            homes.filter_map(|id| self.known.get(&id).map(|it| (it.directory.unwrap_or(usize::MAX), it.state, id)));
        ranked.min().map(|(.., id)| id)
    }

    /// `handle` is in lower case.
    pub(super) fn named(&self, handle: &str) -> impl Iterator<Item = EntityId> + use<'_> {
        self.by_handle.get(handle).into_iter().flatten().copied()
    }

    /// Each live account whose home is not, with that home.
    pub(super) fn left_behind(&self) -> BTreeMap<EntityId, EntityId> {
        let near = self.closed.iter().flat_map(|&home| self.with_its_address(home).chain([home]));
        let live = near.flat_map(|id| self.linked(id)).filter(|&id| self.state(id).is_some_and(AccountState::is_live));
        live.filter_map(|id| Some((id, self.home(id).filter(|home| self.closed.contains(home))?))).collect()
    }

    fn with_its_address(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        let handles = self.known.get(&id).into_iter().flat_map(|account| &account.handles);
        handles.filter(|handle| handle.contains('@')).flat_map(|handle| self.named(handle))
    }

    fn account(&self, record: &Record<'_>, said: &Profile) -> Option<Account> {
        let entity = record.entity;
        let is_person = entity.entity_type == EntityType::HumanIdentity;
        (is_person || said.people == Some(People::User)).then_some(())?;
        let state = match record.flag("enabled") {
            _ if !entity.is_live() => AccountState::Removed,
            Some(false) => AccountState::Disabled,
            None if is_person => AccountState::Unknown,
            _ => AccountState::Enabled,
        };
        let directory = self.directories.iter().position(|directory| *directory == entity.source_system);
        let handles = selvage_systems::handles(record).into_iter().flatten();
        Some(Account {
            directory: directory.filter(|_| is_person && said.exposure < Exposure::External),
            state,
            has_mailbox: record.has("email"),
            handles: handles.chain([entity.display_name.to_lowercase()]).unique().collect(),
        })
    }
}
