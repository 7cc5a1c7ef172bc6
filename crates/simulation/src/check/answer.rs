//! Derives the tenant in memory, stages a proposal on it, and reports the difference.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools as _;
use selvage_domain::proposal::{self, NotChecked};
use selvage_domain::scan::ValidScan;
use selvage_domain::{Edge, Entity, EntityId};
use selvage_findings::{Change, Observation};
use selvage_jobs::apply::decide;
use selvage_jobs::graph_update::GraphUpdate;
use selvage_jobs::stitch::engine::{Depth, Derived, Engine};
use selvage_path_materializer::Materializer;
use selvage_queries::changes::documents::AccessChange;
use selvage_queries::check::{CheckReport, CheckedAccess, FindingChange, blind_spots, describe};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::findings::{FindingRow, FindingStatus};
use selvage_rows::submission::Submission;

use crate::check::causes::{Cause, bearing_on};
use crate::check::overlay::{Rows, State};
use crate::fates::finding_fates;
use crate::premise::Premise;
use crate::preview::access_changes;

const MOST_FINDINGS: usize = 200;
const NOTHING_SENSITIVE: &str = "No resource is marked as sensitive, so access to data opens no finding.";

/// A proposal whose scans have passed every check.
pub struct Checked {
    /// Each with its name.
    pub scans: Vec<(String, Submission, ValidScan)>,
    /// Before and after.
    pub plans: Vec<([ValidScan; 2], Vec<proposal::Cause>)>,
    pub not_checked: Vec<NotChecked>,
    pub assumptions: Vec<String>,
}

#[boxed(?Send)]
pub async fn check(premise: &Premise, proposal: &Checked) -> Result<CheckReport> {
    let (snapshot, mut rows, mut causes) = (&premise.snapshot, Rows::default(), Vec::new());
    let mut report = CheckReport { revision: snapshot.revision, ..CheckReport::default() };
    (report.not_checked, report.not_evaluated) = (proposal.not_checked.clone(), proposal.assumptions.clone());
    let update = lay_scans(premise, proposal, &mut causes, &mut report).await?;

    let mut plans = Vec::new();
    for (scans, own) in &proposal.plans {
        let states = scans.each_ref().map(|scan| State::of(&snapshot.tenant, scan));
        rows.load(snapshot, &states).await?;
        rows.fill(&states[0]);
        causes.extend(own.iter().map(|cause| states[0].cause(&states[1], cause)));
        plans.push(states);
    }
    let mut engine = Engine::settled(snapshot, premise.rules_enabled, Depth::Findings).await?;
    settle(&mut engine, &mut rows);
    update.entities().iter().for_each(|change| rows.put(change.after.clone()));
    update.edges().iter().for_each(|edge| rows.put_edge(edge.clone()));
    plans.iter().for_each(|states| rows.change(states));
    let derived = settle(&mut engine, &mut rows);

    let found = fates(premise, derived.findings.changes).await?;
    let new =
        found.iter().filter(|(change, row)| *change != FindingChange::Closed && row.status == FindingStatus::Open);
    report.worst_new_severity = new.map(|(_, row)| row.observation.severity).max();
    found.iter().for_each(|(change, _)| *report.counts.entry(*change).or_default() += 1);
    let explain = |(change, row): (_, FindingRow)| {
        let named = bearing_on(&causes, &behind_finding(&engine.materializer, &row.observation));
        (change, row, named)
    };
    report.items =
        describe(snapshot, found.into_iter().take(MOST_FINDINGS).map(explain).collect(), &rows.entities).await?;

    let names = rows.entities.iter().map(|(&id, entity)| (id, entity.into())).collect::<BTreeMap<_, _>>();
    let access = access_changes(premise, &engine.materializer, &derived.paths, names).await?;
    let explain =
        |access| CheckedAccess { causes: bearing_on(&causes, &behind_access(&engine.materializer, &access)), access };
    report.access = access.items.into_iter().sorted_by_key(AccessChange::importance).map(explain).collect();
    (report.paths, report.grants) = (access.paths, access.grants);

    report.not_evaluated.extend(blind_spots(snapshot).await?);
    report.not_evaluated.extend((!engine.assessor.has_sensitive_resources()).then(|| NOTHING_SENSITIVE.to_owned()));
    report.not_evaluated.extend(engine.assessor.assertion_matches().into_iter().flat_map(|it| it.warnings));
    let is_touched = |source: &str| rows.entities.values().any(|entity| entity.source_system == source);
    let systems = selvage_systems::SYSTEMS.iter().map(|system| system.about());
    let touched = systems.filter(|about| about.source_systems.iter().any(|source| is_touched(source.id)));
    report.not_evaluated.extend(touched.map(|it| it.never_evaluated.to_owned()).filter(|it| !it.is_empty()));
    Ok(report)
}

/// What the scans would write, as their verdicts permit.
async fn lay_scans(
    premise: &Premise,
    proposal: &Checked,
    causes: &mut Vec<Cause>,
    report: &mut CheckReport,
) -> Result<GraphUpdate> {
    if let Some(connector) = proposal.scans.iter().map(|(.., scan)| &scan.connector_id).duplicates().next() {
        return Err(Error::BadRequest(format!("scans: two are of the connector `{connector}`; give only its newest")));
    }
    let mut updates = Vec::new();
    for (name, submission, scan) in &proposal.scans {
        let decided = decide(&premise.snapshot, &premise.stamp(), submission, scan).await?;
        let reason = match &decided.sync {
            sync if sync.superseded => Some("it is older than its connector's newest scan, and would change nothing"),
            sync if sync.error.is_some() => Some("it would be rejected, and change nothing"),
            sync => sync.is_untrusted().then_some("it would be held for review, so what it lacks was not taken away"),
        };
        report.not_checked.extend(reason.map(|reason| NotChecked { address: name.clone(), reason: reason.to_owned() }));
        // One more connector that names a record is no cause of anything.
        let differs = |old: &Entity, new: &Entity| (old.status, &old.properties) != (new.status, &new.properties);
        let changes = decided.update.entities().iter();
        let changes = changes.filter(|it| it.before.as_ref().is_none_or(|old| differs(old, &it.after)));
        let entities: BTreeSet<_> = changes.map(|change| change.after.id).collect();
        let edges = decided.update.edges().iter().map(Edge::ends).collect_vec();
        causes.extend((!entities.is_empty() || !edges.is_empty()).then(|| Cause {
            name: name.clone(),
            entities,
            edges,
        }));
        updates.push(decided.update);
    }
    GraphUpdate::together(&premise.snapshot, updates).await
}

fn settle(engine: &mut Engine, rows: &mut Rows) -> Derived {
    let (entities, edges) = rows.take_changed();
    engine.stage_entities(&entities);
    engine.stage_edges(&edges);
    engine.settle()
}

/// The new ones, the worst first, and then those that close.
async fn fates(premise: &Premise, changes: Vec<Change>) -> Result<Vec<(FindingChange, FindingRow)>> {
    let earlier: HashMap<_, _> = changes.iter().filter_map(|it| Some((it.id, it.before.clone()?))).collect();
    // When a function goes, its role has a finding of its own for the access that it always had.
    let on_routes =
        earlier.values().flat_map(|it| it.witness.iter().flat_map(|way| &way.route).map(move |&id| (id, it)));
    let on_routes = on_routes.into_group_map();
    let was_told = |new: &Observation| {
        let mut told = on_routes.get(&new.entity_id).into_iter().flatten();

        new.party.is_none() && new.entrance_id.is_none() && told.any(|old| is_same_access(old, new))
    };
    let [closed, mut surviving, mut opened] = finding_fates(&premise.snapshot, changes, premise.now).await?;
    opened.retain(|row| !was_told(&row.observation));
    surviving.retain(|row| earlier.get(&row.id).is_some_and(|old| row.observation.is_wider_than(old)));
    let all = [(FindingChange::Opened, opened), (FindingChange::Widened, surviving), (FindingChange::Closed, closed)];
    let mut all =
        all.into_iter().flat_map(|(change, rows)| rows.into_iter().map(move |row| (change, row))).collect_vec();
    all.sort_by_key(|(change, row)| {
        let it = &row.observation;
        let is_settled = (*change == FindingChange::Closed, row.status != FindingStatus::Open);
        let hops = it.witness.as_ref().map(|witness| witness.route.len());
        (is_settled, Reverse((it.severity, it.exposure, it.path_count > 0)), it.finding_type(), hops, row.id)
    });
    Ok(all)
}

fn is_same_access(old: &Observation, new: &Observation) -> bool {
    let is_wider = new.levels.exceeds(old.levels) || new.coverage.exceeds(&old.coverage) || new.severity > old.severity;
    old.detail == new.detail && new.people == 0 && !is_wider
}

/// All that it names, and the permissions that the steps of its route rest on.
fn behind_finding(paths: &Materializer, observation: &Observation) -> BTreeSet<EntityId> {
    let route = observation.witness.iter().flat_map(|witness| witness.route.iter().copied());
    observation.worded_ids().chain(grounds(paths, route)).collect()
}

fn behind_access(paths: &Materializer, access: &AccessChange) -> BTreeSet<EntityId> {
    let route = paths.estate().routes_from(access.origin_id, |id| id == access.identity_id).pop();
    let route = route.iter().flat_map(|route| route.entity_ids()).collect_vec();
    let grants =
        paths.grants_of(access.identity_id).into_iter().filter(|it| it.destination_id == access.destination_id);
    let chain = grants.flat_map(|grant| grant.chain.iter().map(|step| step.to_id).collect_vec());
    let ends = [access.origin_id, access.identity_id, access.destination_id];
    ends.into_iter().chain(chain).chain(grounds(paths, route.iter().copied())).chain(route.iter().copied()).collect()
}

fn grounds(paths: &Materializer, route: impl Iterator<Item = EntityId>) -> Vec<EntityId> {
    let steps = |(from, to)| paths.estate().steps_from(from).into_iter().filter(move |step| step.to_id == to);
    route.tuple_windows().flat_map(steps).flat_map(|step| step.rests_on().collect_vec()).collect()
}
