//! The permissions that have to go for some of an entity's hops to go.

use std::collections::{BTreeMap, BTreeSet};

use selvage_domain::EntityId;
use selvage_path_materializer::{Estate, Step};

use crate::memo::Memo;

/// For this many rounds one permission is tried for each hop, since an escalation ends with any one of its rights.
const SPARING_ROUNDS: usize = 4;

#[derive(Default)]
pub(crate) struct Grounds {
    /// Each with the ends of the hops that it was chosen for. The limits that bear on a hop may be among them.
    pub permissions: BTreeMap<EntityId, BTreeSet<EntityId>>,
    /// The hops that need none of the entity's own permissions, by their ends, with what they then rest on.
    pub surviving: BTreeMap<EntityId, Vec<EntityId>>,
}

/// Where each of an entity's steps leads, and what it rests on.
type Steps = Vec<(EntityId, Vec<EntityId>)>;

/// The steps that entities keep without some permissions.
pub(crate) type Remaining = Memo<(EntityId, BTreeSet<EntityId>), Steps>;

impl Grounds {
    /// `taken` are permissions that go in any case. Taking some away may bring to light others that give the same hop,
    /// and lesser escalations that a greater one made pointless. Those go too.
    pub(crate) fn of(
        (estate, remaining): (&Estate, &Remaining),
        seat: EntityId,
        hops: &[&Step],
        taken: BTreeSet<EntityId>,
    ) -> Self {
        let ends: BTreeSet<_> = hops.iter().map(|step| step.to_id).collect();
        let mut grounds = Self::default();
        grounds.permissions.extend(taken.into_iter().map(|id| (id, ends.clone())));
        if ends.is_empty() && grounds.permissions.is_empty() {
            return grounds;
        }
        let spared: BTreeSet<_> = estate.next_after(&[seat]).into_iter().filter(|end| !ends.contains(end)).collect();
        let mut left: Vec<_> = hops.iter().map(|step| (step.to_id, step.rests_on().collect::<Vec<_>>())).collect();
        for round in 0.. {
            let gone: BTreeSet<_> = grounds.permissions.keys().copied().collect();
            // The first round's hops were judged with all the permissions, so one that is taken may have ended them.
            for (end, rests_on) in left.iter().filter(|_| round > 0 || gone.is_empty()) {
                let most = if round < SPARING_ROUNDS { 1 } else { usize::MAX };
                for &id in rests_on.iter().filter(|id| !gone.contains(id)).take(most) {
                    grounds.permissions.entry(id).or_default().insert(*end);
                }
            }
            if grounds.permissions.len() == gone.len() && (round > 0 || gone.is_empty()) {
                break;
            }
            let gone: BTreeSet<_> = grounds.permissions.keys().copied().collect();
            let kept = remaining.get((seat, gone.clone()), || estate.steps_without(seat, &gone));
            left = kept.iter().filter(|(end, _)| !spared.contains(end)).cloned().collect();
        }
        left.into_iter().for_each(|(end, rests_on)| grounds.surviving.entry(end).or_default().extend(rests_on));
        grounds
    }
}
