//! One view for a preview and for a sync that has run: the verdict, what it changes, and the sync before it.

use schemars::JsonSchema;
use selvage_domain::scan::ValidScan;
use selvage_domain::{SyncId, TenantId};
use serde::{Deserialize, Serialize};

use super::apply::{Decided, decide};
use super::{ConnectorSync, Submission, find_many};
use crate::impact::Impact;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;
use crate::task::Outcome;
use crate::{Result, Service};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SyncImpact {
    pub dry_run: bool,
    #[serde(flatten)]
    pub sync: ConnectorSync,
    /// Its connector's scan before it.
    pub previous: Option<ConnectorSync>,
    #[serde(flatten)]
    pub impact: Impact,
    /// While the scan is held or rejected, and can still be approved: what approving it would change.
    pub if_approved: Option<Impact>,
}

impl Service {
    pub async fn sync_impact(&self, tenant: &TenantId, sync_id: &SyncId) -> Result<SyncImpact> {
        let sync = self.sync(tenant, sync_id).await?;
        let latest = self.latest(tenant).await?;
        let impact = match sync.superseded {
            true => Impact::default(),
            false => Impact::of_revisions(&latest, &sync.applied_revisions(), Some(sync_id)).await?,
        };
        let if_approved = self.impact_of_approval(&latest, &sync).await?;
        Ok(SyncImpact { if_approved, ..SyncImpact::new(&latest, sync, impact, false).await? })
    }

    /// Sending a scan again changes nothing.
    pub(super) async fn impact_of_repeat(&self, tenant: &TenantId, sync_id: &SyncId) -> Result<SyncImpact> {
        SyncImpact::new(&self.latest(tenant).await?, self.sync(tenant, sync_id).await?, Impact::default(), true).await
    }

    pub(super) async fn impact_on_paper(
        &self,
        tenant: &TenantId,
        submission: &Submission,
        scan: &ValidScan,
    ) -> Result<SyncImpact> {
        let latest = self.latest(tenant).await?;
        let stamp = Stamp::on_paper(&latest, self.now());
        let Decided { mut sync, update, changes } = decide(&latest, &stamp, submission, scan).await?;
        let alters = matches!(changes.outcome, Outcome::Unattended { alters: true });
        let impact = Impact::on_paper(&latest, &stamp, &update, self.config.stitcher_enabled, alters).await?;

        let paths = impact.access_changes.as_ref().map(|access| access.paths).unwrap_or_default();
        sync.metrics.authority_paths_created = paths.opened;
        if sync.metrics.quarantined || impact.path_breaker.is_some() {
            sync.metrics.authority_paths_removal_blocked = paths.closed;
            sync.metrics.circuit_breaker_triggered = true;
        } else {
            sync.metrics.authority_paths_removed = paths.closed;
        }
        SyncImpact::new(&latest, ConnectorSync { revision: None, completed_at: None, ..sync }, impact, true).await
    }
}

impl SyncImpact {
    async fn new(latest: &Snapshot, sync: ConnectorSync, impact: Impact, dry_run: bool) -> Result<Self> {
        let previous = find_many(latest, sync.previous_sync_id.as_ref()).await?.pop();
        Ok(Self { dry_run, sync, previous, impact, if_approved: None })
    }
}
