//! Groups findings into risks, and puts the worst first.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use selvage_authority::Exposure;
use selvage_domain::{Assurance, EntityId};

use crate::incidental;
use crate::starts::MANY_PEOPLE;
use crate::{Cause, Detail, Edit, EditKind, FindingId, Observation, Presumption, RiskId, Sensitivity, Severity};

/// How many cuts one what-if takes.
const MOST_CUTS: usize = 100;

/// The findings that one change would close.
#[derive(Debug, Clone)]
pub struct Risk<'a> {
    pub id: RiskId,
    pub severity: Severity,
    pub exposure: Exposure,
    /// The one that it is told from comes first. Never empty.
    pub findings: Vec<(FindingId, &'a Observation)>,
    pub fold: Option<Fold<'a>>,
}

/// Why a risk is left off the first screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fold<'a> {
    /// It is as this vendor's service sets it up.
    Vendor(&'a str),
    /// It starts at a role that the route of a worse risk passes through, and reaches nothing more.
    Repeat,
    /// It takes only a way that is open to anyone, which is a risk of its own.
    Public,
}

/// The worst first. Also gives what was taken on trust in order to fold some.
pub fn group_into_risks<'a>(
    findings: impl IntoIterator<Item = (FindingId, &'a Observation)>,
) -> (Vec<Risk<'a>>, Vec<&'a Presumption>) {
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    findings.into_iter().for_each(|finding| by_id.entry(finding.1.risk_id()).or_default().push(finding));
    let presumed = presumed(by_id.values().flatten().map(|(_, observation)| *observation));

    let incidental = incidental::set_aside(&mut by_id);

    // Two holders of one policy have their own ids, and may have one fix.
    let mut by_fix = BTreeMap::<_, (RiskId, Vec<_>)>::new();
    for (id, findings) in by_id {
        let edits = findings.iter().flat_map(|(_, observation)| observation.cause().edits.clone()).collect_vec();
        // On paper these take away a whole role or policy, and in truth only one party's part of it.
        let is_own = edits.iter().any(|edit| matches!(edit.kind, EditKind::Restrict | EditKind::Exclude));
        let fix = (edits.iter().map(Edit::cut).collect::<BTreeSet<_>>(), is_own.then_some(id));
        by_fix.entry(fix).or_insert((id, Vec::new())).1.extend(findings);
    }
    let mut risks = by_fix.into_values().map(|(id, findings)| Risk::new(id, findings, &presumed)).collect_vec();
    for (id, findings) in incidental {
        let risk = Risk::new(id, findings, &presumed);
        risks.push(Risk { fold: risk.fold.or(Some(Fold::Public)), ..risk });
    }
    risks.sort_by_cached_key(|risk| (Reverse(risk.rank()), risk.id));
    fold_repeats(&mut risks);
    (risks, presumed)
}

/// An estate has one account for each part. Where nothing names it, it is the one that most of the vendor's roles trust.
fn presumed<'a>(observations: impl Iterator<Item = &'a Observation>) -> Vec<&'a Presumption> {
    let claim =
        |it: &'a Observation| Some((it.vendor.as_ref()?.presumption.as_ref()?, it.entrance_id.unwrap_or(it.entity_id)));
    let claims = observations.filter_map(claim).sorted().dedup().map(|(presumption, _)| presumption);
    let votes = claims.dedup_with_count().collect_vec();
    let winner = |votes: &[(usize, &'a Presumption)]| {
        let best = votes.iter().max_set_by_key(|(roles, presumption)| (*roles, presumption.is_scanned));
        let &(roles, presumption) = best.into_iter().exactly_one().ok()?;
        (roles > 1 || presumption.is_scanned).then_some(presumption)
    };
    votes.chunk_by(|a, b| a.1.part == b.1.part).filter_map(winner).collect()
}

fn fold_repeats(risks: &mut [Risk<'_>]) {
    // For each entity in the middle of a shown route, what the risks with such a route reach.
    let mut passed = BTreeMap::<EntityId, BTreeSet<&Detail>>::new();
    for risk in risks.iter_mut().filter(|risk| risk.fold.is_none()) {
        let is_told = |(_, it): &(FindingId, &Observation)| {
            it.people == 0
                && !it.is_person
                && it.party.is_none()
                && it.path_count == 0
                && it.witness.is_some()
                && passed.get(&it.entity_id).is_some_and(|reached| reached.contains(it.detail.first()))
        };
        if risk.findings.iter().all(is_told) {
            risk.fold = Some(Fold::Repeat);
            continue;
        }
        let lead = risk.findings[0].1;
        let reached = risk.findings.iter().map(|(_, it)| it.detail.first()).filter(|it| weight(it, false) > 1);
        let reached: BTreeSet<_> = reached.collect();
        let own = usize::from(lead.party.is_none());
        for &id in lead.witness.iter().flat_map(|witness| witness.route.iter().skip(own)) {
            passed.entry(id).or_default().extend(&reached);
        }
    }
}

impl<'a> Risk<'a> {
    fn new(id: RiskId, mut findings: Vec<(FindingId, &'a Observation)>, presumed: &[&Presumption]) -> Self {
        let vendor = |observation: &'a Observation| {
            let vendor = observation.vendor.as_ref()?;
            vendor.presumption.as_ref().is_none_or(|it| presumed.contains(&it)).then_some(vendor.name.as_str())
        };
        findings.sort_by_cached_key(|&(id, it)| {
            let is_grave = it.risk_severity() >= Severity::High;
            let length = it.witness.as_ref().map(|witness| Reverse(witness.route.len()));
            let how = (it.assurance(), it.people, it.is_person, it.path_count > 0, length);
            (vendor(it).is_some(), Reverse((is_grave, it.exposure, it.weight(), how)), id)
        });
        let severity = findings.iter().map(|(_, it)| it.risk_severity()).max().unwrap_or(Severity::Low);
        let lead = findings[0].1;
        let people = findings.iter().filter(|(_, it)| it.is_person).map(|(_, it)| it.entity_id).unique().count();
        let exposure = lead.exposure.max(if people as u64 >= MANY_PEOPLE { Exposure::Broad } else { lead.exposure });
        Self { id, severity, exposure, fold: vendor(lead).map(Fold::Vendor), findings }
    }

    /// The finding that it is told from.
    pub fn lead(&self) -> &'a Observation {
        self.findings[0].1
    }

    pub fn assurance(&self) -> Assurance {
        self.lead().assurance()
    }

    /// From where it starts to what it reaches.
    pub fn route(&self) -> Vec<EntityId> {
        self.lead().route()
    }

    /// All that closes its findings, the lead's first.
    pub fn edits(&self) -> Vec<Edit> {
        self.findings
            .iter()
            .flat_map(|(_, observation)| observation.cause().edits.clone())
            .unique_by(Edit::cut)
            .collect()
    }

    /// The same as a what-if can take them: a long list gives way to the entities that all the ways pass through.
    pub fn cuts(&self) -> Vec<Edit> {
        let pivots = self.findings.iter().map(|(_, observation)| observation.cause().pivot_id).unique();
        let (edits, pivots) = (self.edits(), pivots.map(|id| Edit::new(EditKind::Remove, id, id)).collect_vec());
        if edits.len() > MOST_CUTS && pivots.len() < edits.len() { pivots } else { edits }
    }

    /// What is at least `high` goes by exposure first. The rest follows, by severity first.
    fn rank(&self) -> impl Ord + use<> {
        let lead = self.lead();
        let own = || self.findings.iter().map(|(_, it)| *it).filter(|it| it.entity_id == lead.entity_id);
        let reached: BTreeSet<_> = own().map(Observation::weight).filter(|&weight| weight >= GRAVEST - 1).collect();
        let hops = lead.cause().edits.iter().any(|edit| matches!(edit.kind, EditKind::Distrust | EditKind::Stop));
        let is_named = lead.witness.as_ref().and_then(|it| it.destination_id()) == lead.detail.first().target_id();
        // A workload whose own policy names the resource is the likeliest to be meant.
        let surprise = (hops, lead.path_count == 0, !is_named, lead.levels.highest());
        let escalates = !lead.escalations().is_empty() && lead.exposure < Exposure::External;
        // Some people must be administrators. A workload that is one has the graver finding, and comes before them.
        let what = (self.severity, lead.weight(), lead.assurance(), escalates, lead.severity, reached.len());
        (self.severity.min(Severity::High), self.exposure, what, surprise, lead.people, self.findings.len())
    }
}

const GRAVEST: u8 = 5;

/// To a stranger, the worst thing to reach is restricted data. Inside the estate, reading it is often someone's job.
fn weight(detail: &Detail, is_stranger: bool) -> u8 {
    match detail {
        Detail::Sensitive { sensitivity: Sensitivity::Restricted, .. } => GRAVEST - u8::from(!is_stranger),
        Detail::Admin { .. } => GRAVEST - u8::from(is_stranger),
        Detail::Sensitive { .. } => 3,
        Detail::WayOut { first, .. } => weight(first, is_stranger),
        // The finding about the access itself leads the risk that this is part of.
        Detail::Shared { .. } | Detail::Borrowed { .. } | Detail::Breach { .. } => 2,
        Detail::Egress { .. } | Detail::Trust { .. } | Detail::Resource { .. } => 1,
        _ => 0,
    }
}

#[doc(hidden)]
impl Observation {
    /// The risk that it is part of, unless [`group_into_risks`] finds another with the very same fix.
    pub fn risk_id(&self) -> RiskId {
        self.cause().risk_id
    }

    /// From where it starts to what it reaches.
    pub fn route(&self) -> Vec<EntityId> {
        let Some(witness) = &self.witness else {
            let callers = self.cause().edits.first().map(|edit| edit.from_id);
            return callers.into_iter().chain([self.entity_id]).dedup().collect();
        };
        let detail = self.detail.reached();
        let end = detail.target_id().or(witness.destination_id().filter(|_| weight(detail, false) > 0));
        witness.route.iter().copied().chain(end).dedup().collect()
    }

    pub(crate) fn cause(&self) -> Cow<'_, Cause> {
        self.cause.as_deref().map_or_else(|| Cow::Owned(Cause::removing(self.entity_id)), Cow::Borrowed)
    }

    fn weight(&self) -> u8 {
        weight(self.detail.first(), self.exposure >= Exposure::External)
    }

    /// Being an administrator is as grave for an identity or a person as for a workload.
    fn risk_severity(&self) -> Severity {
        match self.detail.first() {
            Detail::Admin { .. } => Severity::Critical.given(self.assurance()),
            _ => self.severity,
        }
    }
}
