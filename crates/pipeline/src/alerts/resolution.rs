//! Closes the alerts whose cause has been dealt with.

use selvage_domain::{TenantId, Time};
use selvage_storage::{Effect, Job, JobState, Page, Select};

use super::{Alert, AlertCause, AlertStatus, StandingCause, symptoms};
use crate::connector::Connector;
use crate::paths::rows::{GrantRow, HELD, RouteRow};
use crate::records::Read;
use crate::snapshot::Snapshot;
use crate::stitch::last_run;
use crate::tables::Stored;
use crate::task::Task;
use crate::webhooks::NotificationKind;
use crate::{ConnectorSync, DecisionKind, Result, ReviewSubject, Service, StitchStatus, SyncStatus, syncs};

/// What causes are checked against.
pub(super) struct Situation {
    pub(super) snapshot: Snapshot,
    pub(super) jobs: Vec<Job>,
    pub(super) now: Time,
}

impl Service {
    pub(crate) async fn resolve_alerts(&self, tenant: &TenantId) -> Result<()> {
        // The alerts are read first, so that none is judged by a state from before its cause.
        let unresolved = self.unresolved_alerts(tenant).await?;
        if unresolved.is_empty() {
            return Ok(());
        }
        let (situation, outbox) = (self.situation(tenant).await?, self.outbox(tenant).await?);
        for Read { record: mut alert, unchanged } in unresolved {
            if !self.still_stands(&alert, &situation).await? {
                alert.resolve(situation.now);
                let mut effects = outbox.announce(&mut alert, NotificationKind::Resolved, unchanged)?;
                effects.push(Effect::Delete(StandingCause::TABLE, alert.cause_key()));
                self.commit_unless_beaten(tenant, &effects).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn unresolved_alerts(&self, tenant: &TenantId) -> Result<Vec<Read<Alert>>> {
        let statuses = [AlertStatus::Open, AlertStatus::Acknowledged].map(|status| status.to_string());
        self.records_to_change(tenant, &Select::Index("status", statuses.into())).await
    }

    pub(super) async fn situation(&self, tenant: &TenantId) -> Result<Situation> {
        // The queue is read first, so a job that finishes meanwhile is found twice rather than not at all.
        let jobs = self.store.jobs(Some(tenant)).await?;
        Ok(Situation { jobs, snapshot: self.latest(tenant).await?, now: self.now() })
    }

    pub(super) async fn still_stands(&self, alert: &Alert, situation: &Situation) -> Result<bool> {
        let Situation { snapshot, jobs, now } = situation;
        Ok(match alert.cause {
            AlertCause::PathsHeld if alert.connector_id.is_none() => has_held_paths(snapshot).await?,
            AlertCause::ScanRejected | AlertCause::ScanHeld | AlertCause::PathsHeld => {
                syncs::waiting(snapshot).await?.iter().any(|sync| keeps_open(sync, alert))
            }
            AlertCause::StitchHalted => last_run(snapshot).await?.is_some_and(|run| run.status == StitchStatus::Halted),
            AlertCause::ScanIncomplete | AlertCause::AccessDenied | AlertCause::RescanRequested => {
                !has_better_scan(snapshot, alert).await?
            }
            AlertCause::ConnectorSilent => match &alert.connector_id {
                Some(connector) => self.pulse(snapshot, connector, jobs).await?.is_overdue(*now),
                None => false,
            },
            AlertCause::JobDead => jobs.iter().any(|job| is_dead_job_of(alert, job)),
            AlertCause::JobStalled => self.monitor_state(&snapshot.tenant).await?.record.stalled(jobs, *now).is_some(),
            AlertCause::Backlog => symptoms::backlog(jobs, *now).is_some(),
            AlertCause::Digest | AlertCause::Test => false,
        })
    }
}

impl Alert {
    pub(super) fn resolve(&mut self, now: Time) {
        (self.status, self.resolved_at) = (AlertStatus::Resolved, Some(now));
    }
}

fn keeps_open(waiting: &ConnectorSync, alert: &Alert) -> bool {
    let is_scan = waiting.review.as_ref().is_some_and(|review| review.subject == ReviewSubject::Scan);
    alert.connector_id.as_ref() == Some(&waiting.connector_id)
        && match alert.cause {
            AlertCause::ScanRejected => is_scan && waiting.status == SyncStatus::Failed,
            AlertCause::ScanHeld => waiting.metrics.quarantined,
            _ => waiting.metrics.authority_paths_removal_blocked > 0,
        }
}

async fn has_held_paths(snapshot: &Snapshot) -> Result<bool> {
    let (held, one) = (Select::Index("held", vec![HELD.to_owned()]), Page::first(1));
    let routes = snapshot.read::<RouteRow>(&held, &one).await?;
    Ok(!routes.is_empty() || !snapshot.read::<GrantRow>(&held, &one).await?.is_empty())
}

/// Whether the connector has since scanned the same ground without the fault.
async fn has_better_scan(snapshot: &Snapshot, alert: &Alert) -> Result<bool> {
    let Some(faulty) = syncs::find_many(snapshot, &alert.sync_id).await?.pop() else { return Ok(false) };
    let Some(connector) = snapshot.get::<Connector>(&faulty.connector_id).await? else { return Ok(false) };
    let latest = syncs::find(snapshot, &connector.latest.sync_id).await?;
    if alert.cause == AlertCause::RescanRequested {
        let asked = faulty.decisions.iter().rfind(|decision| decision.kind == DecisionKind::Rescan);
        return Ok(latest.revision > asked.map(|decision| decision.revision));
    }
    let (scope, faulty_scope) = (&latest.scan_scope, &faulty.scan_scope);
    let has_fault = syncs::alerts::raised_by(&latest, alert.created_at).iter().any(|it| it.cause == alert.cause);
    Ok(!has_fault && !latest.is_untrusted() && (scope.includes(faulty_scope) || scope.same_extent(faulty_scope)))
}

fn is_dead_job_of(alert: &Alert, job: &Job) -> bool {
    let connector = match Task::of(job) {
        Ok(Task::Sync(submission)) => Some(submission.connector_id),
        _ => None,
    };
    job.state == JobState::Dead && connector == alert.connector_id
}
