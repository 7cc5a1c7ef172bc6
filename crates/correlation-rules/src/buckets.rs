//! One rule's entities, by match key.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use selvage_domain::{ConnectorId, EntityId};
use selvage_extractors::{Key, Record};

use crate::Rule;
use crate::blocklist::Blocklist;
use crate::collisions::{Contest, Entrant, Field};
use crate::ledger::{Ledger, Receipt};
use crate::linker::Matcher;
use crate::matched::Origin;
use crate::rule::Pairing;

#[derive(Debug)]
pub(crate) struct Buckets {
    origin: Origin,
    rule: &'static Rule,
    ignored_keys: BTreeSet<String>,
    members: HashMap<EntityId, Member>,
    buckets: HashMap<Arc<str>, Bucket>,
    staged: Vec<Arc<str>>,
    round: u64,
}

#[derive(Debug, PartialEq)]
struct Member {
    /// The keys on side A and on side B, each sorted.
    sides: [Box<[Key]>; 2],
    /// Kept only where they decide what is ambiguous.
    connectors: Box<[ConnectorId]>,
}

#[derive(Debug, Default)]
struct Bucket {
    /// Those that left are weeded out when it is next settled, so that leaving a large bucket is cheap.
    ids: Vec<EntityId>,
    /// The conclusions of its whole group, if it is the group's first bucket.
    receipts: Box<[Receipt]>,
    settled_in: u64,
}

impl Matcher for Buckets {
    fn stage(&mut self, id: EntityId, record: Option<&Record<'_>>) {
        let new = record.and_then(|record| self.read(record));
        if self.members.get(&id) == new.as_ref() {
            return;
        }
        self.staged.extend(self.members.remove(&id).iter().flat_map(Member::values).cloned());
        if let Some(member) = new {
            for value in member.values() {
                self.buckets.entry(Arc::clone(value)).or_default().ids.push(id);
                self.staged.push(Arc::clone(value));
            }
            self.members.insert(id, member);
        }
    }

    fn settle(&mut self, blocklist: &Blocklist, ledger: &mut Ledger) {
        self.round += 1;
        // A pair can move from one group to another, so all are retracted before any is recorded.
        let staged = std::mem::take(&mut self.staged).into_iter();
        let groups: Vec<_> = staged.map(|key| self.reopen_group(key, ledger)).filter(|keys| !keys.is_empty()).collect();
        let contest = Contest { origin: self.origin, rule: self.rule, blocklist };
        for keys in groups {
            let fields: Vec<_> = keys.iter().map(|key| self.field(key)).collect();
            let receipts = contest.decide(&fields).into_iter().map(|conclusion| ledger.record(conclusion)).collect();
            if let Some(first) = keys.first().and_then(|key| self.buckets.get_mut(key)) {
                first.receipts = receipts;
            }
        }
    }
}

impl Buckets {
    pub(crate) fn new(origin: Origin, rule: &'static Rule, ignored_keys: BTreeSet<String>) -> Self {
        let (members, buckets) = Default::default();
        Self { origin, rule, ignored_keys, members, buckets, staged: Vec::new(), round: 0 }
    }

    fn read(&self, record: &Record<'_>) -> Option<Member> {
        let are_peers = self.rule.pairing == Pairing::AcrossConnectors;
        let on_b = if are_peers { Vec::new() } else { self.rule.source_b.keys(record) };
        let sides = [self.rule.source_a.keys(record), on_b].map(|mut keys| {
            keys.retain(|key| !self.ignored_keys.contains(&*key.value));
            keys.into_boxed_slice()
        });
        let connectors = if are_peers { record.entity.connector_owners.as_slice() } else { &[] };
        sides.iter().any(|keys| !keys.is_empty()).then(|| Member { sides, connectors: connectors.into() })
    }

    /// An entity with several keys ties their buckets into a group, whose collisions are settled together. This
    /// retracts the conclusions of the group of `start`, and gives its keys that have more than one entity.
    fn reopen_group(&mut self, start: Arc<str>, ledger: &mut Ledger) -> Vec<Arc<str>> {
        let (mut pending, mut shared) = (vec![start], Vec::new());
        let mut followed = BTreeSet::new();
        while let Some(key) = pending.pop() {
            let Some(bucket) = self.buckets.get_mut(&key).filter(|bucket| bucket.settled_in < self.round) else {
                continue;
            };
            bucket.settled_in = self.round;
            std::mem::take(&mut bucket.receipts).into_iter().for_each(|receipt| ledger.retract(receipt));
            bucket.ids.sort_unstable();
            bucket.ids.dedup();
            bucket.ids.retain(|id| {
                let Some(member) = self.members.get(id).filter(|member| member.has(&key)) else { return false };
                if member.values().nth(1).is_some() && followed.insert(*id) {
                    pending.extend(member.values().cloned());
                }
                true
            });
            match bucket.ids.len() {
                0 => drop(self.buckets.remove(&key)),
                1 => {}
                _ => shared.push(key),
            }
        }
        shared
    }

    fn field<'a>(&'a self, key: &'a Arc<str>) -> Field<'a> {
        let ids = self.buckets.get(key).map_or(&[][..], |bucket| &bucket.ids);
        let mut sides = [Vec::new(), Vec::new()];
        for (&id, member) in ids.iter().filter_map(|id| self.members.get_key_value(id)) {
            for (side, keys) in sides.iter_mut().zip(&member.sides) {
                side.extend(with_value(keys, key).map(|key| Entrant { id, key, connectors: &member.connectors }));
            }
        }
        let [a, b] = sides;
        Field { key, a, b }
    }
}

impl Member {
    fn values(&self) -> impl Iterator<Item = &Arc<str>> {
        self.sides.iter().flatten().map(|key| &key.value)
    }

    fn has(&self, value: &str) -> bool {
        self.sides.iter().any(|keys| with_value(keys, value).next().is_some())
    }
}

fn with_value<'a>(keys: &'a [Key], value: &str) -> impl Iterator<Item = &'a Key> {
    keys[keys.partition_point(|key| *key.value < *value)..].iter().take_while(move |key| *key.value == *value)
}
