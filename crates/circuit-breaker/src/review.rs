//! The verdict on a scan, and what each verdict lets it change.

use selvage_diff_engine::{Keys, Plan};
use selvage_domain::scan::ScanMode;
use selvage_domain::{Absence, Claim, Edge, Removal, Time};

use crate::guards::Guards;
use crate::{HealthReport, History, Permitted, Reason, SafetySettings, health};

/// The second trusted scan in a row that lacks a claim removes it.
const ABSENCES_TO_REMOVE: u32 = 2;

/// Judges a scan by its connector's history and the tenant's settings.
pub fn review<'a>(plan: Plan<'a>, history: &'a History, settings: &SafetySettings, now: Time) -> Review<'a> {
    let health = health::assess(&plan, history, settings);
    let guards = Guards { plan: &plan, health: &health, history, settings, now };
    let (verdict, allowed) = if plan.scan.scan_scope.mode == ScanMode::Incremental {
        (Verdict::Trusted, Allowed::Everything)
    } else if let Some(reason) = guards.empty() {
        (Verdict::Held(vec![reason]), Allowed::StaleMarks)
    } else if let Some(reason) = guards.score_under(settings.reject_score) {
        (Verdict::Rejected(reason), Allowed::Nothing)
    } else if let Some(reason) = guards.growth() {
        (Verdict::Held(vec![reason]), Allowed::Nothing)
    } else {
        match guards.suspicions() {
            reasons if reasons.is_empty() => (Verdict::Trusted, Allowed::Everything),
            reasons => (Verdict::Held(reasons), Allowed::Additions),
        }
    };
    Review { verdict, health, allowed, plan, history, now }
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
