//! Gaining rights by using them. Each right is a request to the evaluator, so every limit bears on it.

mod accounts;
mod administering;
mod asking;
mod filing;
mod finding;
mod mesh;
mod table;
mod takeovers;

pub(crate) use asking::ACTIONS;
pub(crate) use filing::{control, file};
pub(crate) use finding::escalators;
pub(crate) use mesh::entrants;
use selvage_authority::{Escalation, Technique};

use self::asking::Asker;
use crate::principal::Principal;

pub(crate) fn techniques() -> Vec<&'static Technique> {
    table::TABLE.iter().map(|entry| &entry.technique).chain([&table::TRUSTED_ACCOUNT]).collect()
}

impl Principal<'_> {
    pub(crate) fn escalations(&self) -> Vec<Escalation> {
        let Some(asker) = Asker::of(self).filter(Asker::may_escalate) else { return Vec::new() };
        if self.holder.is_controlled() {
            return [asker.past_administering(), asker.trusting_roles(), asker.across_the_organization()].concat();
        }
        let (mut found, takeovers) = asker.administering();
        if found.iter().all(|escalation| escalation.doubt.is_some()) {
            let is_surer = |takeover: &Escalation| found.is_empty() || takeover.doubt.is_none();
            let surer: Vec<_> = takeovers.unwrap_or_else(|| asker.takeovers()).into_iter().filter(is_surer).collect();
            found.extend(surer);
        }
        if asker.has_everything() && found.first().is_some_and(|it| asker.is_administering(it)) {
            // It has the account's `*` already, so it goes on from where it is.
            found.splice(..1, asker.past_administering());
        }
        [found, asker.admitted_takeovers(), asker.across_the_organization()].concat()
    }
}
