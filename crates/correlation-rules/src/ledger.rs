//! Everything that the rules have concluded, and the classes that follow from it.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use selvage_domain::{EntityId, TenantId};

use crate::blocklist::Blocklist;
use crate::changes::Tracked;
use crate::classes::Classes;
use crate::matched::{Match, MatchId, Origin};
use crate::{Cause, Change, LinkChanges, Setback, SetbackId};

#[derive(Debug)]
pub(crate) struct Ledger {
    tenant: TenantId,
    links: Tracked<MatchId, Arc<Match>>,
    canonical_ids: Tracked<EntityId, EntityId>,
    setbacks: Tracked<SetbackId, Setback>,
    /// Same-entity matches by each end, whether or not they were let into a class.
    proposals: HashMap<EntityId, Vec<Arc<Match>>>,
    refused: HashMap<MatchId, SetbackId>,
    /// The ends of the proposals that came or went since the last report.
    unsettled: Vec<EntityId>,
}

/// One thing that a rule concludes.
#[derive(Debug)]
pub(crate) enum Conclusion {
    Match(Match),
    Setback { origin: Origin, cause: Cause, entity_ids: Vec<EntityId>, key: Arc<str> },
}

/// What it takes to retract a conclusion.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Receipt {
    Match(MatchId),
    Setback(SetbackId),
}

impl Ledger {
    pub(crate) fn new(tenant: TenantId) -> Self {
        Self {
            tenant,
            links: Tracked::default(),
            canonical_ids: Tracked::default(),
            setbacks: Tracked::default(),
            proposals: HashMap::default(),
            refused: HashMap::default(),
            unsettled: Vec::new(),
        }
    }

    pub(crate) fn record(&mut self, conclusion: Conclusion) -> Receipt {
        let matched = match conclusion {
            Conclusion::Match(matched) => Arc::new(matched),
            Conclusion::Setback { origin, cause, entity_ids, key } => {
                return Receipt::Setback(self.record_setback(origin, cause, entity_ids, &key));
            }
        };
        let id = matched.id;
        if id.is_bridge {
            self.links.insert(id, matched);
        } else {
            for end in id.ends {
                self.proposals.entry(end).or_default().push(Arc::clone(&matched));
                self.unsettled.push(end);
            }
        }
        Receipt::Match(id)
    }

    pub(crate) fn retract(&mut self, receipt: Receipt) {
        let id = match receipt {
            Receipt::Setback(id) => return self.setbacks.remove(id),
            Receipt::Match(id) => id,
        };
        self.withdraw(id);
        for end in id.ends.into_iter().filter(|_| !id.is_bridge) {
            self.proposals.entry(end).or_default().retain(|proposal| proposal.id != id);
            self.unsettled.push(end);
        }
    }

    pub(crate) fn report(&mut self, blocklist: &Blocklist) -> LinkChanges {
        let mut visited = HashSet::default();
        for start in std::mem::take(&mut self.unsettled) {
            if visited.insert(start) {
                let (members, proposals) = self.component(start, &mut visited);
                self.form_classes(members, proposals, blocklist);
            }
        }
        let link = |matched: Option<Arc<Match>>| matched.map(|matched| matched.to_link(&self.tenant));
        let links = self.links.report().into_iter().filter_map(|change| {
            let (before, after) = (link(change.before), link(change.after));
            Some(Change { id: after.as_ref().or(before.as_ref())?.id, before, after })
        });
        let mut links: Vec<_> = links.collect();
        links.sort_by_cached_key(|change| change.id);
        LinkChanges { links, canonical_ids: self.canonical_ids.report(), setbacks: self.setbacks.report() }
    }

    /// All that proposals connect to `start`. Nothing outside can change which of them join.
    fn component(&self, start: EntityId, visited: &mut HashSet<EntityId>) -> (Vec<EntityId>, Vec<Arc<Match>>) {
        let (mut members, mut proposals) = (vec![start], Vec::new());
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            for proposal in self.proposals.get(&member).into_iter().flatten() {
                proposals.extend((proposal.id.ends[0] == member).then(|| Arc::clone(proposal)));
                members.extend(proposal.id.ends.into_iter().filter(|&end| end != member && visited.insert(end)));
            }
            next += 1;
        }
        (members, proposals)
    }

    fn form_classes(&mut self, members: Vec<EntityId>, mut proposals: Vec<Arc<Match>>, blocklist: &Blocklist) {
        let mut classes = Classes::new(members);
        proposals.sort_unstable_by_key(|proposal| proposal.id);
        for proposal in proposals {
            let id = proposal.id;
            self.withdraw(id);
            match classes.join(id.ends, blocklist) {
                Ok(()) => self.links.insert(id, proposal),
                Err(cause) => {
                    let setback = self.record_setback(id.origin, cause, id.ends.to_vec(), &proposal.key);
                    self.refused.insert(id, setback);
                }
            }
        }
        for (member, canonical_id) in classes.canonical_ids() {
            match canonical_id {
                Some(id) if self.canonical_ids.get(&member) == Some(&id) => {}
                Some(id) => self.canonical_ids.insert(member, id),
                None => self.forget(member),
            }
        }
    }

    fn forget(&mut self, member: EntityId) {
        self.canonical_ids.remove(member);
        if self.proposals.get(&member).is_some_and(Vec::is_empty) {
            self.proposals.remove(&member);
        }
    }

    /// Takes back the link that a match became, or the setback that it met.
    fn withdraw(&mut self, id: MatchId) {
        self.links.remove(id);
        if let Some(setback) = self.refused.remove(&id) {
            self.setbacks.remove(setback);
        }
    }

    fn record_setback(&mut self, origin: Origin, cause: Cause, entity_ids: Vec<EntityId>, key: &str) -> SetbackId {
        let setback = Setback::new(&self.tenant, origin, cause, entity_ids, key);
        let id = setback.id;
        self.setbacks.insert(id, setback);
        id
    }
}
