//! A tenant's correlation settings, as they are stored and changed.

use std::collections::BTreeSet;
use std::time::Duration;

use selvage_correlation_rules::CorrelationSettings;
use selvage_domain::TenantId;
use selvage_storage::{Table, TableKind};

use crate::changes::Changes;
use crate::entities::summaries;
use crate::page::AsOf;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;
use crate::tables::Stored;
use crate::task::{FollowUp, Task};
use crate::{Action, Caller, Error, Result, Service};

const KEY: &str = "settings";

impl Stored for CorrelationSettings {
    const TABLE: &Table = &Table { name: "tenant_correlation_settings", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        KEY.to_owned()
    }
}

impl Service {
    pub async fn correlation_settings(&self, tenant: &TenantId, as_of: Option<AsOf>) -> Result<CorrelationSettings> {
        load(&self.snapshot(tenant, as_of, None).await?).await
    }

    /// Replaces the settings, and queues a full rescan that applies them.
    pub async fn put_correlation_settings(
        &self,
        caller: &Caller,
        settings: CorrelationSettings,
    ) -> Result<CorrelationSettings> {
        let problems = problems(&self.latest(&caller.tenant).await?, &settings).await?;
        if !problems.is_empty() {
            return Err(Error::BadRequest(problems.join("\n")));
        }
        let entry =
            self.perform(caller, Task::SetCorrelationSettings { settings, action: caller.acting(None) }).await?;
        load(&self.latest(&caller.tenant).await?.at(entry.revision)).await
    }

    /// A process that runs its own jobs has no worker to come back later, so a tenant cannot make it wait.
    pub(crate) async fn debounce(&self, snapshot: &Snapshot) -> Result<Duration> {
        let own = if self.config.runs_own_jobs { None } else { load(snapshot).await?.debounce_ms };
        Ok(own.map_or(self.config.debounce, Duration::from_millis))
    }
}

pub(crate) async fn load(snapshot: &Snapshot) -> Result<CorrelationSettings> {
    Ok(owned_by(&snapshot.tenant, snapshot.get(KEY).await?.unwrap_or_default()))
}

pub(crate) async fn replace(
    snapshot: &Snapshot,
    stamp: &Stamp,
    settings: &CorrelationSettings,
    action: &Action,
) -> Result<Changes> {
    let signed = settings.clone().signed(&load(snapshot).await?, &action.by.principal_id, stamp.now);
    let mut changes = Changes { follow_ups: vec![FollowUp::FullRescan], ..Changes::default() };
    changes.put(owned_by(&snapshot.tenant, signed));
    Ok(changes)
}

fn owned_by(tenant: &TenantId, mut settings: CorrelationSettings) -> CorrelationSettings {
    (settings.id, settings.tenant_id) = (Some(tenant.clone()), Some(tenant.clone()));
    settings
}

async fn problems(snapshot: &Snapshot, settings: &CorrelationSettings) -> Result<Vec<String>> {
    let named: Vec<_> = settings.named_entities().collect();
    let existing = summaries(snapshot, named.iter().map(|&(_, id)| id).collect::<Vec<_>>()).await?;
    // An entity may have been purged since it was named, and that must not stop other changes.
    let named_before: BTreeSet<_> = load(snapshot).await?.named_entities().map(|(_, id)| id).collect();
    let unknown = named.iter().filter(|(_, id)| !existing.contains_key(id) && !named_before.contains(id));

    let mut problems = settings.problems();
    problems.extend(unknown.map(|(path, id)| format!("{path}: there is no entity {id}")));
    if let Some(other) = settings.tenant_id.as_ref().filter(|&tenant| *tenant != snapshot.tenant) {
        problems.push(format!("tenant_id: these are the settings of `{other}`, not of `{}`", snapshot.tenant));
    }
    Ok(problems)
}
