//! The sync job: diff a scan against its connector's claims, judge it, and apply what the verdict permits.

use std::collections::{BTreeMap, HashMap};

use selvage_circuit_breaker::{History, SafetySettings, Verdict, review};
use selvage_diff_engine::{Holdings, Plan, Share, diff};
use selvage_domain::scan::{ScanMode, ValidScan};
use selvage_domain::{Entity, EntityId, Reference};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::stamp::Stamp;
use selvage_rows::connector::{Connector, HeldScan};
use selvage_rows::graph::{claim_key, edge_key};
use selvage_rows::stored::Snapshot;
use selvage_rows::submission::Submission;
use selvage_rows::syncs::{BreakerDetails, ReviewSubject, SyncReview, SyncRow, SyncStatus};
use selvage_rows::task::{FollowUp, Outcome};
use selvage_rows::{safety_settings, sync_alerts, syncs};

use crate::changes::Changes;
use crate::graph_update::GraphUpdate;
use crate::{evidence, watermarks};

const UNRESOLVED_SHOWN: usize = 20;

pub(crate) async fn run(snapshot: &Snapshot, stamp: &Stamp, submission: &Submission) -> Result<Changes> {
    let scan = submission.payload.scan(&*snapshot.store, &snapshot.tenant).await?;
    let Decided { sync, update, mut changes } = decide(snapshot, stamp, submission, &scan).await?;
    for reason in sync.review.iter().flat_map(|review| &review.reasons) {
        tracing::warn!(guard = ?reason.guard, reason.count, reason.out_of, reason.ratio, reason.limit, "guard tripped: {reason}");
    }
    changes.alerts = sync_alerts::raised_by(&sync, stamp.now);
    let is_trusted = !sync.superseded && !sync.is_untrusted();
    watermarks::note_scan(snapshot, stamp, (&scan, &submission.payload), is_trusted, &mut changes).await?;
    changes.put(sync);
    update.write_to(&mut changes);
    Ok(changes)
}

/// A sync that is worked out but not written, which is also what a preview shows.
pub struct Decided {
    pub sync: SyncRow,
    pub update: GraphUpdate,
    /// Everything else that the job does.
    pub changes: Changes,
}

#[boxed(?Send)]
pub async fn decide(snapshot: &Snapshot, stamp: &Stamp, submission: &Submission, scan: &ValidScan) -> Result<Decided> {
    let stored: Option<Connector> = snapshot.get(&scan.connector_id).await?;
    let mut sync = SyncRow {
        status: SyncStatus::Completed,
        revision: Some(stamp.revision),
        completed_at: Some(stamp.now),
        previous_sync_id: stored.as_ref().map(|connector| connector.latest.sync_id.clone()),
        superseded: stored.as_ref().is_some_and(|connector| scan.scanned_at < connector.latest.scanned_at),
        ..submission.pending(stamp.run_id)
    };
    if sync.superseded {
        return Ok(Decided { sync, update: GraphUpdate::default(), changes: Changes::default() });
    }

    let settings = safety_settings::load(snapshot).await?;
    let (history, under_review) =
        stored.map_or_else(|| (History::default(), Vec::new()), |it| (it.history, it.under_review));
    let plan = diff(&snapshot.tenant, holdings(snapshot, scan).await?, scan);
    let (latest, missing) = (plan.sighting(), plan.comparison.all_missing());
    note_unresolved(snapshot, &plan, &mut sync).await?;

    let review = review(plan, &history, &settings, stamp.now);
    sync.health = Some(review.health().clone());
    note_verdict(review.verdict(), missing, &settings, &mut sync);
    if let Some(held) = &mut sync.review {
        (held.minimum_count, held.bears_on) = (review.passing_minimum(&settings), review.bears_on());
    }
    let (permitted, history) = review.permitted();

    let mut changes = Changes { outcome: Outcome::Unattended { alters: permitted.alters() }, ..Changes::default() };
    changes.follow_ups.extend(permitted.next_expiry(&settings).map(FollowUp::Timer));
    if sync.status == SyncStatus::Completed {
        changes.follow_ups.push(FollowUp::Stitch { urgent: submission.urgent });
        evidence::record(snapshot, stamp, (scan, !sync.is_untrusted()), &mut sync.metrics, &mut changes).await?;
    }
    let under_review = overtake(snapshot, stamp, under_review, &sync, &mut changes).await?;
    changes.put(Connector { connector_id: scan.connector_id.clone(), latest, under_review, history });

    sync.metrics.edges_created = permitted.new_edges();
    let update = GraphUpdate::fold(snapshot, permitted).await?;
    update.count_into(&mut sync.metrics);
    Ok(Decided { sync, update, changes })
}

/// An incremental scan can miss nothing, so only the rows that it names are read.
pub(crate) async fn holdings(snapshot: &Snapshot, scan: &ValidScan) -> Result<Holdings> {
    let connector = &scan.connector_id;
    if scan.scan_scope.mode != ScanMode::Incremental {
        let (claims, edges) =
            (snapshot.by_index("connector", [connector]), snapshot.by_index("connector", [connector]));
        let (claims, edges) = futures::try_join!(claims, edges)?;
        return Ok(Holdings { claims, edges });
    }
    let ids: HashMap<&str, EntityId> = (scan.nodes.iter())
        .map(|node| (node.node_id.as_str(), EntityId::new(&snapshot.tenant, &node.source_system, &node.source_id)))
        .collect();
    let edge_keys = scan.edges.iter().filter_map(|edge| {
        let (from, to) = (ids.get(edge.source_node_id.as_str())?, ids.get(edge.target_node_id.as_str())?);
        Some(edge_key(*from, &edge.edge_type, *to, connector))
    });
    Ok(Holdings {
        claims: snapshot.get_many(ids.values().map(|&id| claim_key(id, connector))).await?,
        edges: snapshot.get_many(edge_keys).await?,
    })
}

async fn note_unresolved(snapshot: &Snapshot, plan: &Plan<'_>, sync: &mut SyncRow) -> Result<()> {
    let mut unresolved: BTreeMap<EntityId, Reference> =
        plan.reported_edges.iter().flat_map(|edge| edge.references()).map(|it| (it.id, it)).collect();
    for entity in snapshot.get_many::<Entity>(unresolved.keys()).await?.into_iter().filter(Entity::is_live) {
        unresolved.remove(&entity.id);
    }
    sync.metrics.unresolved_references = unresolved.len() as u64;
    sync.unresolved = unresolved.into_values().take(UNRESOLVED_SHOWN).collect();
    Ok(())
}

fn note_verdict(verdict: &Verdict, missing: Share, settings: &SafetySettings, sync: &mut SyncRow) {
    sync.metrics.entities_missing = missing.part;
    let reasons = match verdict {
        Verdict::Trusted => return,
        Verdict::Held(reasons) => {
            sync.metrics.quarantined = true;
            sync.metrics.circuit_breaker_triggered = true;
            sync.metrics.deletions_blocked = missing.part;
            let details = sync.metrics.circuit_breaker_details.insert(BreakerDetails::under(settings));
            details.entity_deletion_ratio = missing.ratio();
            reasons.clone()
        }
        Verdict::Rejected(reason) => {
            sync.status = SyncStatus::Failed;
            sync.error = Some("scan_rejected".to_owned());
            vec![reason.clone()]
        }
    };
    sync.review = Some(SyncReview::waiting(ReviewSubject::Scan, reasons));
}

/// A scan ends the review of each earlier one whose scope it covers, and gives the scans that wait after it.
async fn overtake(
    snapshot: &Snapshot,
    stamp: &Stamp,
    under_review: Vec<HeldScan>,
    sync: &SyncRow,
    changes: &mut Changes,
) -> Result<Vec<HeldScan>> {
    let (overtaken, mut waiting): (Vec<_>, Vec<_>) =
        under_review.into_iter().partition(|held| sync.scan_scope.includes(&held.scope));
    for mut earlier in syncs::find_many(snapshot, overtaken.iter().map(|held| &held.sync_id)).await? {
        earlier.overtake();
        changes.put(earlier);
    }
    if sync.is_waiting_for_review() {
        waiting.push(HeldScan { sync_id: sync.sync_id.clone(), scope: sync.scan_scope.clone() });
    } else if !overtaken.is_empty() {
        changes.follow_ups.push(FollowUp::Timer(stamp.now));
    }
    Ok(waiting)
}
