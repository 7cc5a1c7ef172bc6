//! The verdict on a scan, and what each verdict lets it change.

use selvage_diff_engine::{Keys, Plan};
use selvage_domain::scan::ScanMode;
use selvage_domain::{Absence, Claim, Edge, EntityId, EntityType, Removal, Time};

use crate::guards::Guards;
use crate::{HealthReport, History, Permitted, Reason, SafetySettings, health};

/// The second trusted scan in a row that lacks a claim removes it.
const ABSENCES_TO_REMOVE: u32 = 2;
/// A larger `minimum_count` than this is no advice to give.
const SMALL_MINIMUM: u64 = 10;
const MOST_NAMED: usize = 100;

/// Judges a scan by its connector's history and the tenant's settings.
pub fn review<'a>(plan: Plan<'a>, history: &'a History, settings: &SafetySettings, now: Time) -> Review<'a> {
    let health = health::assess(&plan, history, settings);
    let settings = &SafetySettings { minimum_count: settings.minimum_count_for(plan.scan), ..settings.clone() };
    let (verdict, allowed) = judge(&Guards { plan: &plan, health: &health, history, settings, now });
    Review { verdict, health, allowed, plan, history, now }
}

fn judge(guards: &Guards<'_>) -> (Verdict, Allowed) {
    if guards.plan.scan.scan_scope.mode == ScanMode::Incremental {
        (Verdict::Trusted, Allowed::Everything)
    } else if let Some(reason) = guards.empty() {
        (Verdict::Held(vec![reason]), Allowed::StaleMarks)
    } else if let Some(reason) = guards.score_under(guards.settings.reject_score) {
        (Verdict::Rejected(reason), Allowed::Nothing)
    } else if let Some(reason) = guards.growth() {
        (Verdict::Held(vec![reason]), Allowed::Nothing)
    } else {
        match guards.suspicions() {
            reasons if reasons.is_empty() => (Verdict::Trusted, Allowed::Everything),
            reasons => (Verdict::Held(reasons), Allowed::Additions),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    Trusted,
    /// It removes nothing until an operator approves it.
    Held(Vec<Reason>),
    /// It changes nothing unless an operator approves it.
    Rejected(Reason),
}

/// A scan that has been judged and not yet applied.
pub struct Review<'a> {
    verdict: Verdict,
    health: HealthReport,
    allowed: Allowed,
    plan: Plan<'a>,
    history: &'a History,
    now: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Allowed {
    Nothing,
    StaleMarks,
    /// New claims and edges, changed values and stale marks.
    Additions,
    Everything,
}

/// How far a scan that is applied is believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Trust {
    Held,
    Trusted,
    Approved,
}

impl Review<'_> {
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    pub fn health(&self) -> &HealthReport {
        &self.health
    }

    /// The least `minimum_count` with which a scan that is not trusted would be, if that is a small one.
    pub fn passing_minimum(&self, settings: &SafetySettings) -> Option<u64> {
        let Self { plan, health, history, now, .. } = self;
        (1..=SMALL_MINIMUM).filter(|_| self.verdict != Verdict::Trusted).find(|&minimum_count| {
            let settings = &SafetySettings { minimum_count, ..settings.clone() };
            judge(&Guards { plan, health, history, settings, now: *now }).0 == Verdict::Trusted
        })
    }

    /// The entities that the scan lacks, if holding it changes no answer but those that name one of them. A permission
    /// or a role may be a limit on others, and a dropped edge leaves no mark on its ends.
    pub fn bears_on(&self) -> Option<Vec<EntityId>> {
        let Plan { lacking, dropped_edges, .. } = &self.plan;
        let is_own = |claim: &Claim| !matches!(claim.entity_type, EntityType::Permission | EntityType::Role);
        let is_narrow = lacking.len() <= MOST_NAMED && dropped_edges.is_empty() && lacking.iter().all(is_own);
        (is_narrow && self.allowed != Allowed::Nothing).then(|| lacking.iter().map(|claim| claim.entity_id).collect())
    }

    /// The changes that the verdict allows, and the connector's history after them.
    pub fn permitted(mut self) -> (Permitted, History) {
        match self.allowed {
            Allowed::Nothing => (Permitted::default(), self.history.clone()),
            Allowed::StaleMarks => {
                self.plan.reported.clear();
                self.plan.reported_edges.clear();
                self.apply(Trust::Held)
            }
            Allowed::Additions => self.apply(Trust::Held),
            Allowed::Everything => self.apply(Trust::Trusted),
        }
    }

    /// The changes when an operator vouches for the scan, whatever the verdict: what it lacks goes at once.
    pub fn approved(self) -> (Permitted, History) {
        self.apply(Trust::Approved)
    }

    fn apply(mut self, trust: Trust) -> (Permitted, History) {
        let mut history = self.history.clone();
        if trust != Trust::Held {
            history.record(&self.plan, self.now, trust == Trust::Approved);
        }
        let lacking = std::mem::take(&mut self.plan.lacking);
        let absent: Vec<_> = lacking.into_iter().filter_map(|claim| self.mark_absent(claim, trust)).collect();

        let (seen, removal, is_trusted) = (self.plan.sighting(), self.removal(), trust != Trust::Held);
        let Plan { scan, reported, reported_edges, dropped_edges, other_edges, .. } = self.plan;
        let keys = if is_trusted && scan.scan_scope.mode != ScanMode::Incremental { Keys::Replace } else { Keys::Keep };
        let mut permitted = Permitted { claims: absent, ..Permitted::default() };
        for reported in reported {
            let existed = reported.stored.is_some();
            let (claim, changed) = reported.revised(&scan.connector_id, &seen, keys);
            permitted.changes_values |= existed && changed;
            if changed || claim.absence.is_some() || (is_trusted && !claim.known) {
                permitted.claims.push(Claim {
                    known: claim.known || is_trusted,
                    absence: None,
                    observed: seen.clone(),
                    ..claim
                });
            }
        }
        for reported in reported_edges {
            let existed = reported.stored.is_some();
            let (edge, changed) = reported.revised(&scan.connector_id, keys);
            permitted.changes_values |= existed && changed;
            permitted.new_edges += u64::from(!existed);
            if changed || (is_trusted && !edge.known) {
                permitted.edges.push(Edge { known: edge.known || is_trusted, ..edge });
            }
        }
        if is_trusted {
            permitted
                .edges
                .extend(dropped_edges.into_iter().map(|edge| Edge { removal: Some(removal.clone()), ..edge }));
            permitted.remove_edges_of_removed_claims(other_edges);
        }
        (permitted, history)
    }

    /// A held scan leaves a mark that starts no clock, and only once, so sending it again gains nothing.
    fn mark_absent(&self, claim: Claim, trust: Trust) -> Option<Claim> {
        let begun = |counted| Absence {
            sync_id: self.plan.scan.sync_id.clone(),
            since: self.now,
            counted,
            last_seen: self.history.last_seen(&claim),
        };
        let absence = match (&claim.absence, trust) {
            (Some(_), Trust::Held) => return None,
            (None, Trust::Held) => begun(0),
            (Some(absence), _) if absence.counted > 0 => Absence { counted: absence.counted + 1, ..absence.clone() },
            _ => begun(1),
        };
        let removal = (trust == Trust::Approved || absence.counted >= ABSENCES_TO_REMOVE).then(|| self.removal());
        Some(Claim { absence: Some(absence), removal, ..claim })
    }

    fn removal(&self) -> Removal {
        Removal { sync_id: self.plan.scan.sync_id.clone(), at: self.now, undone: false }
    }
}
