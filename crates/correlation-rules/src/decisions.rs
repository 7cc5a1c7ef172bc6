//! A rule whose pairs a system decides one by one. Two joins keep it from comparing every entity with every other.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use itertools::Itertools;
use selvage_authority::linking::Record;
use selvage_authority::linking::{Admitted, Candidate, Decider};
use selvage_domain::EntityId;

use crate::blocklist::Blocklist;
use crate::ledger::{Conclusion, Ledger, Receipt};
use crate::linker::Matcher;
use crate::matched::{Match, Origin, Step};
use crate::meshes::Meshes;
use crate::prefix_join::PrefixJoin;
use crate::{Cause, Rule};
use selvage_authority::linking::{Effect, Hop};

#[derive(Debug)]
pub(crate) struct Decisions {
    origin: Origin,
    rule: &'static Rule,
    decider: &'static Decider,
    principals: HashMap<EntityId, Box<dyn Candidate>>,
    invitations: PrefixJoin,
    requests: PrefixJoin,
    meshes: Meshes,
    staged: BTreeSet<EntityId>,
    /// By `[caller, role]`.
    receipts: BTreeMap<[EntityId; 2], Receipt>,
    /// The same pairs, as `[role, caller]`.
    by_role: BTreeSet<[EntityId; 2]>,
}

impl Matcher for Decisions {
    fn stage(&mut self, id: EntityId, record: Option<&Record<'_>>) {
        let new = record.and_then(|record| self.read(record));
        let old = self.principals.get(&id);
        if old.zip(new.as_ref()).map_or(old.is_none() && new.is_none(), |(old, new)| old.is_same(&**new)) {
            return;
        }
        if let Some(old) = self.principals.remove(&id) {
            let [invitations, requests] = old.terms();
            self.invitations.remove(id, invitations);
            self.requests.remove(id, requests);
            self.meshes.leave(id, &*old);
        }
        new.iter().for_each(|new| self.meshes.join(id, &**new));
        self.principals.extend(new.map(|new| (id, new)));
        self.staged.insert(id);
    }

    fn settle(&mut self, blocklist: &Blocklist, ledger: &mut Ledger) {
        let mut staged = std::mem::take(&mut self.staged);
        staged.extend(self.meshes.settle());
        staged.iter().for_each(|&id| self.retract(id, ledger));
        for id in staged {
            let Some([invitations, requests]) = self.principals.get(&id).map(|principal| principal.terms()) else {
                continue;
            };
            let invited = self.invitations.add(id, invitations).into_iter().map(|[role, caller]| [caller, role]);
            for [caller, role] in invited.chain(self.requests.add(id, requests)).sorted_unstable().dedup() {
                if let Some(conclusion) = self.decide(caller, role, blocklist) {
                    self.receipts.insert([caller, role], ledger.record(conclusion));
                    self.by_role.insert([role, caller]);
                }
            }
        }
    }
}

impl Decisions {
    pub(crate) fn new(origin: Origin, rule: &'static Rule, decider: &'static Decider) -> Self {
        let (principals, invitations, requests, meshes, staged, receipts, by_role) = Default::default();
        Self { origin, rule, decider, principals, invitations, requests, meshes, staged, receipts, by_role }
    }

    fn read(&self, record: &Record<'_>) -> Option<Box<dyn Candidate>> {
        let fits = [&self.rule.source_a, &self.rule.source_b].iter().any(|side| side.admits(record.entity));
        fits.then(|| (self.decider.read)(record))?
    }

    fn retract(&mut self, id: EntityId, ledger: &mut Ledger) {
        let starting_here = || [id, EntityId::from([0; 16])]..=[id, EntityId::from([u8::MAX; 16])];
        let as_role = self.by_role.range(starting_here()).map(|&[role, caller]| [caller, role]);
        let pairs: Vec<_> = self.receipts.range(starting_here()).map(|(&pair, _)| pair).chain(as_role).collect();
        for [caller, role] in pairs {
            self.by_role.remove(&[role, caller]);
            self.receipts.remove(&[caller, role]).into_iter().for_each(|receipt| ledger.retract(receipt));
        }
    }

    fn decide(&self, caller_id: EntityId, role_id: EntityId, blocklist: &Blocklist) -> Option<Conclusion> {
        let (caller, role) = (&**self.principals.get(&caller_id)?, &**self.principals.get(&role_id)?);
        let Admitted { key, how, doubt } = (!self.meshes.is_crowded(caller, role)).then(|| caller.enter(role))?.ok()?;
        let Effect::BridgeFromB(edge_type, Hop(assurance, lead)) = self.rule.effect else { return None };
        let (origin, key) = (self.origin, key.into());
        let step = Step { assurance, reason: format!("{lead} {how}").into() }.resting_on(doubt.as_deref());
        Some(if blocklist.blocks(caller_id, role_id) {
            Conclusion::Setback { origin, cause: Cause::Blocked, entity_ids: vec![caller_id, role_id], key }
        } else {
            Conclusion::Match(Match::bridge(origin, [caller_id, role_id], key, edge_type.clone(), step))
        })
    }
}
