//! Everything that the rules have concluded, and the classes that follow from it.

use std::mem::{replace, take};
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use itertools::{EitherOrBoth, Itertools};
use selvage_domain::{CorrelationId, EntityId, Link, TenantId};
use slab::Slab;
use smallvec::SmallVec;

use crate::blocklist::Blocklist;
use crate::changes::Tracked;
use crate::classes::Classes;
use crate::matched::{Match, Origin};
use crate::{Cause, Change, LinkChanges, Setback, SetbackId};

/// A place in [`Ledger::matches`].
type Slot = u32;
/// A place in [`Ledger::ends`].
type Place = u32;

#[derive(Debug)]
pub(crate) struct Ledger {
    tenant: TenantId,
    matches: Slab<Entry>,
    /// Every entity that has had a same-entity match.
    ends: IndexMap<EntityId, End, RandomState>,
    setbacks: Tracked<SetbackId, Setback>,
    /// The ends of the same-entity matches that came or went since the last report.
    unsettled: Vec<Place>,
    new_bridges: Vec<Slot>,
    /// The links of the last report that have been taken back. One that is concluded again is no change.
    lost: Vec<Link>,
}

#[derive(Debug)]
struct Entry {
    matched: Match,
    standing: Standing,
    /// A bridge joins no class, and has none.
    ends: Option<[Place; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Standing {
    New,
    Linked,
    Refused(SetbackId),
}

#[derive(Debug, Default)]
struct End {
    /// Its same-entity matches, whether or not they were let into a class.
    proposals: SmallVec<[Slot; 4]>,
    canonical_id: Option<EntityId>,
    is_settled: bool,
}

/// One thing that a rule concludes.
#[derive(Debug)]
pub(crate) enum Conclusion {
    Match(Match),
    Setback { origin: Origin, cause: Cause, entity_ids: Vec<EntityId>, key: Arc<str> },
}

/// What it takes to retract a conclusion.
#[derive(Debug)]
pub(crate) enum Receipt {
    Match(Slot),
    Setback(SetbackId),
}

/// What one report has found so far.
#[derive(Default)]
struct News {
    links: Vec<(CorrelationId, Slot)>,
    canonical_ids: Vec<Change<EntityId, EntityId>>,
}

impl Ledger {
    pub(crate) fn new(tenant: TenantId) -> Self {
        let (matches, ends, setbacks, unsettled, new_bridges, lost) = Default::default();
        Self { tenant, matches, ends, setbacks, unsettled, new_bridges, lost }
    }

    /// A match must be retracted before it is recorded again.
    pub(crate) fn record(&mut self, conclusion: Conclusion) -> Receipt {
        let matched = match conclusion {
            Conclusion::Match(matched) => matched,
            Conclusion::Setback { origin, cause, entity_ids, key } => {
                return Receipt::Setback(self.record_setback(origin, cause, entity_ids, &key));
            }
        };
        let slot = self.matches.vacant_key() as Slot;
        let ends = (!matched.id.is_bridge).then(|| matched.id.ends.map(|end| self.propose(end, slot)));
        self.new_bridges.extend(ends.is_none().then_some(slot));
        self.matches.insert(Entry { matched, standing: Standing::New, ends });
        Receipt::Match(slot)
    }

    pub(crate) fn retract(&mut self, receipt: Receipt) {
        let slot = match receipt {
            Receipt::Setback(id) => return self.setbacks.remove(id),
            Receipt::Match(slot) => slot,
        };
        self.withdraw(slot);
        for place in self.matches.remove(slot as usize).ends.into_iter().flatten() {
            self.unsettle(place).proposals.retain(|proposal| *proposal != slot);
        }
    }

    pub(crate) fn report(&mut self, blocklist: &Blocklist) -> LinkChanges {
        let mut news = News::default();
        // A bridge that was retracted at once has left its slot empty, or to another match.
        for slot in take(&mut self.new_bridges) {
            if self.matches.get(slot as usize).is_some_and(|entry| entry.ends.is_none()) {
                self.admit(slot, &mut news);
            }
        }
        let unsettled = take(&mut self.unsettled);
        let mut visited = foldhash::HashSet::default();
        for start in unsettled {
            if !self.ends[start as usize].is_settled {
                let (members, proposals) = self.component(start, &mut visited);
                self.form_classes(&members, proposals, blocklist, &mut news);
            }
        }
        news.canonical_ids.sort_unstable_by_key(|change| change.id);
        let links = self.link_changes(news.links);
        LinkChanges { links, canonical_ids: news.canonical_ids, setbacks: self.setbacks.report() }
    }

    fn propose(&mut self, id: EntityId, slot: Slot) -> Place {
        let entry = self.ends.entry(id);
        let place = entry.index() as Place;
        entry.or_default();
        self.unsettle(place).proposals.push(slot);
        place
    }

    fn unsettle(&mut self, place: Place) -> &mut End {
        self.unsettled.push(place);
        let end = &mut self.ends[place as usize];
        end.is_settled = false;
        end
    }

    /// All that proposals connect to `start`. Nothing outside can change which of them join.
    fn component(&self, start: Place, visited: &mut foldhash::HashSet<Place>) -> (Vec<Place>, Vec<Slot>) {
        let (mut members, mut proposals) = (vec![start], Vec::new());
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            for &slot in &self.ends[member as usize].proposals {
                let Some([first, second]) = self.matches[slot as usize].ends else { continue };
                proposals.extend((first == member).then_some(slot));
                members.extend([first, second].into_iter().filter(|&end| end != start && visited.insert(end)));
            }
            next += 1;
        }
        members.iter().for_each(|member| _ = visited.remove(member));
        (members, proposals)
    }

    fn form_classes(&mut self, members: &[Place], mut proposals: Vec<Slot>, blocklist: &Blocklist, news: &mut News) {
        let ids = members.iter().filter_map(|&place| Some((*self.ends.get_index(place as usize)?.0, place)));
        let (ids, places): (Vec<_>, Vec<_>) = ids.sorted_unstable().unzip();
        let mut classes = Classes::new(ids);
        proposals.sort_unstable_by_key(|&slot| self.matches[slot as usize].matched.id);
        for slot in proposals {
            match classes.join(self.matches[slot as usize].matched.id.ends, blocklist) {
                Ok(()) => self.admit(slot, news),
                Err(cause) => self.refuse(slot, cause),
            }
        }
        for ((id, after), place) in classes.canonical_ids().zip(places) {
            let end = &mut self.ends[place as usize];
            end.is_settled = true;
            let before = replace(&mut end.canonical_id, after);
            news.canonical_ids.extend((before != after).then_some(Change { id, before, after }));
        }
    }

    fn admit(&mut self, slot: Slot, news: &mut News) {
        if self.matches[slot as usize].standing != Standing::Linked {
            self.withdraw(slot);
            let entry = &mut self.matches[slot as usize];
            entry.standing = Standing::Linked;
            news.links.push((entry.matched.id.correlation_id(&self.tenant), slot));
        }
    }

    fn refuse(&mut self, slot: Slot, cause: Cause) {
        self.withdraw(slot);
        let Match { id, key, .. } = self.matches[slot as usize].matched.clone();
        let setback = self.record_setback(id.origin, cause, id.ends.to_vec(), &key);
        self.matches[slot as usize].standing = Standing::Refused(setback);
    }

    /// Takes back the link that a match became, or the setback that it met.
    fn withdraw(&mut self, slot: Slot) {
        let Entry { matched, standing, .. } = &mut self.matches[slot as usize];
        match replace(standing, Standing::New) {
            Standing::New => {}
            Standing::Linked => self.lost.push(matched.to_link(matched.id.correlation_id(&self.tenant))),
            Standing::Refused(setback) => self.setbacks.remove(setback),
        }
    }

    fn link_changes(&mut self, mut gained: Vec<(CorrelationId, Slot)>) -> Vec<Change<CorrelationId, Link>> {
        gained.sort_unstable();
        let mut changes = Vec::with_capacity(gained.len());
        let lost = take(&mut self.lost).into_iter().sorted_unstable_by_key(|link| link.id);
        let gained = gained.into_iter().map(|(id, slot)| self.matches[slot as usize].matched.to_link(id));
        changes.extend(lost.merge_join_by(gained, |a, b| a.id.cmp(&b.id)).filter_map(|pair| {
            let (EitherOrBoth::Both(link, _) | EitherOrBoth::Left(link) | EitherOrBoth::Right(link)) = &pair;
            let (id, (before, after)) = (link.id, pair.left_and_right());
            (before != after).then_some(Change { id, before, after })
        }));
        changes
    }

    fn record_setback(&mut self, origin: Origin, cause: Cause, entity_ids: Vec<EntityId>, key: &str) -> SetbackId {
        let setback = Setback::new(&self.tenant, origin, cause, entity_ids, key);
        let id = setback.id;
        self.setbacks.insert(id, setback);
        id
    }
}
