//! Joins entities into classes, under the blocklist and the size limit.

use selvage_domain::EntityId;

use crate::Cause;
use crate::blocklist::Blocklist;

/// The most records that one identity can have. A bad key then spoils one class and not a tenant.
pub const MAX_CLASS_SIZE: usize = 25;

/// Entities are known by their place in `members`, which is sorted, and a class by its lowest member.
pub(crate) struct Classes {
    members: Vec<EntityId>,
    class_of: Vec<usize>,
    /// Each class's members but for the lowest.
    others: Vec<Vec<usize>>,
}

impl Classes {
    pub(crate) fn new(members: Vec<EntityId>) -> Self {
        Self { class_of: (0..members.len()).collect(), others: vec![Vec::new(); members.len()], members }
    }

    pub(crate) fn join(&mut self, ends: [EntityId; 2], blocklist: &Blocklist) -> Result<(), Cause> {
        let [a, b] = ends.map(|end| self.class_of[self.members.partition_point(|&member| member < end)]);
        let (low, high) = (a.min(b), a.max(b));
        if low == high {
            return Ok(());
        }
        if self.ids(low).any(|ours| self.ids(high).any(|theirs| blocklist.blocks(ours, theirs))) {
            return Err(Cause::BlockedClass);
        }
        if self.ids(low).chain(self.ids(high)).count() > MAX_CLASS_SIZE {
            return Err(Cause::ClassTooLarge);
        }
        for member in std::mem::take(&mut self.others[high]).into_iter().chain([high]) {
            self.class_of[member] = low;
            self.others[low].push(member);
        }
        Ok(())
    }

    /// Each member, with the lowest id in its class unless it is alone.
    pub(crate) fn canonical_ids(&self) -> impl Iterator<Item = (EntityId, Option<EntityId>)> {
        let lowest = |class: usize| (!self.others[class].is_empty()).then(|| self.members[class]);
        self.members.iter().zip(&self.class_of).map(move |(&member, &class)| (member, lowest(class)))
    }

    fn ids(&self, class: usize) -> impl Iterator<Item = EntityId> {
        self.others[class].iter().copied().chain([class]).map(|member| self.members[member])
    }
}
