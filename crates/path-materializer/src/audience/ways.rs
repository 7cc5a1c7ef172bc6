//! The ways from an origin to some holders' grants that are worth listing, worked out once for origins that go alike.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools as _;
use roaring::RoaringBitmap;
use selvage_authority::Level;
use selvage_domain::{Assurance, EntityId};

use crate::graph::Node;
use crate::surplus::{Way, worth_listing};
use crate::upstream::Upstream;
use crate::{Estate, Grant, Inquiry, Step};

/// The weakest assurance of a step, and whether it may escalate, in the order in which a search prefers routes.
const KINDS: [(Assurance, bool); 6] = [
    (Assurance::Configured, false),
    (Assurance::Configured, true),
    (Assurance::Conditional, false),
    (Assurance::Conditional, true),
    (Assurance::Inferred, false),
    (Assurance::Inferred, true),
];

pub(super) struct Holder {
    pub(super) id: EntityId,
    pub(super) node: Node,
    /// By destination. `None` stands for acting as the holder.
    pub(super) grants: Vec<Option<Arc<Grant>>>,
}

/// The places of a holder and of one of its grants.
pub(super) type Row = (usize, usize);

/// For each kind of route, the set of the holders that an origin gets to: by any steps, and by those that call no code.
pub(super) type Reach = [[usize; KINDS.len()]; 2];

pub(super) struct Ways<'a> {
    holders: &'a [Holder],
    wanted: Option<Assurance>,
    sets: Vec<RoaringBitmap>,
    /// By an origin's place in the upstream.
    pub(super) reaches: Vec<Reach>,
}

/// An origin's most important way, and what its others add.
#[derive(Clone, Copy)]
pub(super) struct Best {
    pub(super) row: Row,
    /// Lower is more important.
    pub(super) rank: u8,
    pub(super) sure_level: Option<Level>,
}

impl<'a> Ways<'a> {
    pub(super) fn of(upstream: &Upstream, holders: &'a [Holder], wanted: Option<Assurance>) -> Self {
        let (mut sets, escalates) = (vec![RoaringBitmap::new()], upstream.has_escalation());
        let mut reaches = vec![Reach::default(); upstream.nodes.len()];
        for (side, (kind, (floor, may_escalate))) in (0..2).cartesian_product(KINDS.into_iter().enumerate()) {
            let takes = |step: &Step| {
                step.assurance() >= floor
                    && (may_escalate || step.escalation().is_none())
                    && (side == 0 || !step.is_by_code())
            };
            // With no escalation, only the plain kinds of the first side tell anything apart.
            let own = (escalates || (side == 0 && !may_escalate)).then(|| upstream.sets(&takes, &mut sets));
            for (place, reach) in reaches.iter_mut().enumerate() {
                reach[side][kind] = own.as_ref().map_or(reach[0][kind - kind % 2], |own| own[place]);
            }
        }
        Self { holders, wanted, sets, reaches }
    }

    pub(super) fn gains_by_escalation(&self, reach: &Reach) -> bool {
        reach.as_flattened().chunks(2).any(|pair| self.sets[pair[0]] != self.sets[pair[1]])
    }

    /// In the order of their rows.
    pub(super) fn listed(&self, [any, without_code]: &Reach) -> Vec<(Row, Way<'a>)> {
        let mut all = Vec::new();
        for holder in &self.sets[any[KINDS.len() - 1]] {
            let best = |among: &[usize]| Some(KINDS[among.iter().position(|&set| self.sets[set].contains(holder))?]);
            let Some(any) = best(any) else { continue };
            let own = best(without_code).filter(|own| own.0 == any.0);
            let ((floor, escalates), is_by_code) = (own.unwrap_or(any), own.is_none());
            all.extend(self.holders[holder as usize].grants.iter().enumerate().map(|(place, grant)| {
                let assurance = floor.min(assurance_of(grant));
                ((holder as usize, place), Way { grant: grant.as_deref(), assurance, escalates, is_by_code })
            }));
        }
        let (rows, ways): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        let listed = worth_listing(&ways).filter(|&way| self.wanted.is_none_or(|it| ways[way].assurance == it));
        listed.map(|way| (rows[way], ways[way])).collect()
    }
}

impl Best {
    pub(super) fn among<'w>(ways: impl Iterator<Item = &'w (Row, Way<'w>)> + Clone) -> Option<Self> {
        let rank = |way: &Way<'_>| {
            // Acting as a thing is having all of it, and actions that are not stated may at least read.
            let level = way.grant.map_or(Level::Manage, |it| it.terms.levels.highest().unwrap_or(Level::Read));
            let is_sure = way.grant.is_none_or(|it| it.terms.sure_levels.highest() == it.terms.levels.highest());
            let assurance = if is_sure { way.assurance } else { way.assurance.min(Assurance::Conditional) };
            let doubt = KINDS.iter().position(|&kind| kind == (assurance, way.escalates)).unwrap_or_default();
            (Level::Manage as u8 - level as u8) * KINDS.len() as u8 + doubt as u8
        };
        let sure = ways.clone().filter(|(_, way)| way.assurance == Assurance::Configured);
        let sure_level = sure.filter_map(|(_, way)| way.grant?.terms.sure_levels.highest()).max();
        let (rank, row) = ways.map(|(row, way)| (rank(way), *row)).min()?;
        Some(Self { row, rank, sure_level })
    }
}

impl Holder {
    /// By id.
    pub(super) fn all(estate: &Estate, inquiry: &Inquiry<'_>, grants: Vec<Grant>) -> Vec<Self> {
        let actor = inquiry.entered().filter(|&id| estate.live_node(id).is_some()).map(|id| (id, None));
        let held = grants.into_iter().map(|grant| (grant.holder_id, Some(Arc::new(grant)))).chain(actor);
        let holder = |(id, mut grants): (EntityId, Vec<Option<_>>)| {
            // A grant of the actor's on itself stands for acting as it too.
            grants.sort_by_key(|grant| (destination_of(grant, id), grant.is_none(), Reverse(assurance_of(grant))));
            grants.dedup_by_key(|grant| destination_of(grant, id));
            Some(Self { id, node: estate.graph.find(id)?, grants })
        };
        held.into_group_map().into_iter().filter_map(holder).sorted_unstable_by_key(|holder| holder.id).collect()
    }
}

pub(super) fn assurance_of(grant: &Option<Arc<Grant>>) -> Assurance {
    grant.as_ref().map_or(Assurance::Configured, |grant| grant.assurance)
}

pub(super) fn destination_of(grant: &Option<Arc<Grant>>, holder: EntityId) -> EntityId {
    grant.as_ref().map_or(holder, |grant| grant.destination_id)
}
