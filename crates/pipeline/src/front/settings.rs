//! Reading and replacing a tenant's settings. No write replaces a version that its writer has not seen.

use std::collections::BTreeSet;

use selvage_circuit_breaker::SafetySettings;
use selvage_correlation_rules::CorrelationSettings;
use selvage_credentials::caller::{Caller, acting};
use selvage_domain::{Revision, TenantId, Time};
use selvage_findings::FindingSettings;
use selvage_queries::names::summaries;
use selvage_queries::settings::{TenantFindingSettings, TenantSafetySettings};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::AsOf;
use selvage_rows::actor::Action;
use selvage_rows::journal::snapshot_for;
use selvage_rows::settings_row::{self, SettingsRow, SettingsSection, changed_meanwhile, check_version};
use selvage_rows::stored::Snapshot;
use selvage_rows::task::Task;
use selvage_rows::{finding_settings, link_settings, safety_settings};

use crate::service::Service;
use crate::unseen::Document;

/// Each failed attempt means that another admin's went through, so this many can act at one moment.
const ATTEMPTS: usize = 16;

/// What the writer of some settings has seen. If others are in force, the write fails with `Error::Conflict`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Seen {
    /// As [`Service::settings_version`] gave it, before the settings were read.
    Version(Revision),
    /// The `updated_at` of the document that was read. The writer has seen its own later changes too.
    UpdatedAt(Time),
    /// Not said. The write fails if it would undo another's change that the writer is not known to have seen.
    Unknown,
    /// Whatever is in force when the call starts.
    Present,
}

impl Service {
    /// It changes with each write to the section. Read it before the settings.
    pub async fn settings_version(&self, tenant: &TenantId, section: SettingsSection) -> Result<Revision> {
        settings_row::version(&self.latest(tenant).await?, section).await
    }

    /// [`Service::settings_version`] for a caller who is about to be shown the settings, and so may then replace them
    /// with [`Seen::Unknown`].
    pub async fn show_settings(&self, caller: &Caller, section: SettingsSection) -> Result<Revision> {
        let version = self.settings_version(&caller.tenant, section).await?;
        self.shown.note(caller, section, version);
        Ok(version)
    }

    pub async fn safety_settings(&self, tenant: &TenantId) -> Result<TenantSafetySettings> {
        Ok(safety_settings::row(&self.latest(tenant).await?).await?.into())
    }

    /// [`Service::replace_safety_settings`], whatever they are now.
    pub async fn put_safety_settings(&self, caller: &Caller, settings: SafetySettings) -> Result<TenantSafetySettings> {
        self.replace_safety_settings(caller, settings, Seen::Present).await
    }

    /// They apply to the scans that follow, and to grace periods already running.
    pub async fn replace_safety_settings(
        &self,
        caller: &Caller,
        settings: SafetySettings,
        seen: Seen,
    ) -> Result<TenantSafetySettings> {
        let (action, latest) = (acting(caller, None)?, self.latest(&caller.tenant).await?);
        settings.validate().map_err(|problems| Error::BadRequest(problems.to_string()))?;
        check_author(&safety_settings::row(&latest).await?, SettingsSection::Safety, seen, &action)?;
        let replaces = self.replaced(&latest, caller, SettingsSection::Safety, seen, Document::of(&settings)?).await?;
        let saved = self.save(caller, Task::SetSafetySettings { settings, action, replaces }).await?;
        Ok(safety_settings::row(&saved).await?.into())
    }

    pub async fn finding_settings(&self, tenant: &TenantId) -> Result<TenantFindingSettings> {
        Ok(finding_settings::load(&self.latest(tenant).await?).await?.into())
    }

    /// [`Service::replace_finding_settings`], whatever they are now.
    pub async fn put_finding_settings(
        &self,
        caller: &Caller,
        settings: FindingSettings,
    ) -> Result<TenantFindingSettings> {
        self.replace_finding_settings(caller, settings, Seen::Present).await
    }

    /// Returns once a full rescan has applied them.
    pub async fn replace_finding_settings(
        &self,
        caller: &Caller,
        settings: FindingSettings,
        seen: Seen,
    ) -> Result<TenantFindingSettings> {
        let (action, latest) = (acting(caller, None)?, self.latest(&caller.tenant).await?);
        refuse(&settings.problems())?;
        check_author(&finding_settings::load(&latest).await?, SettingsSection::Finding, seen, &action)?;
        let replaces = self.replaced(&latest, caller, SettingsSection::Finding, seen, Document::of(&settings)?).await?;
        let saved = self.save(caller, Task::SetFindingSettings { settings, action, replaces }).await?;
        Ok(finding_settings::load(&saved).await?.into())
    }

    pub async fn correlation_settings(&self, tenant: &TenantId, as_of: Option<AsOf>) -> Result<CorrelationSettings> {
        link_settings::load(&snapshot_for(&self.latest(tenant).await?, as_of, None).await?).await
    }

    /// [`Service::replace_correlation_settings`], whatever they are now.
    pub async fn put_correlation_settings(
        &self,
        caller: &Caller,
        settings: CorrelationSettings,
    ) -> Result<CorrelationSettings> {
        self.replace_correlation_settings(caller, settings, Seen::Present).await
    }

    /// Returns once a full rescan has applied them.
    pub async fn replace_correlation_settings(
        &self,
        caller: &Caller,
        settings: CorrelationSettings,
        seen: Seen,
    ) -> Result<CorrelationSettings> {
        self.replace_correlation_settings_because(caller, settings, seen, None).await
    }

    /// The same, with a reason for the record. An entry that is taken out has no other place for one.
    pub async fn replace_correlation_settings_because(
        &self,
        caller: &Caller,
        settings: CorrelationSettings,
        seen: Seen,
        reason: Option<String>,
    ) -> Result<CorrelationSettings> {
        let (action, latest) = (acting(caller, reason)?, self.latest(&caller.tenant).await?);
        refuse(&problems(&latest, &settings).await?)?;
        let replaces =
            self.replaced(&latest, caller, SettingsSection::Correlation, seen, Document::of(&settings)?).await?;
        link_settings::load(&self.save(caller, Task::SetCorrelationSettings { settings, action, replaces }).await?)
            .await
    }

    /// Makes one change and keeps the rest, starting again if someone else saves first.
    pub async fn change_correlation_settings(
        &self,
        caller: &Caller,
        change: impl Fn(&mut CorrelationSettings),
    ) -> Result<CorrelationSettings> {
        self.change_correlation_settings_because(caller, change, None).await
    }

    /// The same, with a reason for the record.
    pub async fn change_correlation_settings_because(
        &self,
        caller: &Caller,
        change: impl Fn(&mut CorrelationSettings),
        reason: Option<String>,
    ) -> Result<CorrelationSettings> {
        for _ in 0..ATTEMPTS {
            let seen = Seen::Version(self.settings_version(&caller.tenant, SettingsSection::Correlation).await?);
            let mut settings = self.correlation_settings(&caller.tenant, None).await?;
            change(&mut settings);
            match self.replace_correlation_settings_because(caller, settings, seen, reason.clone()).await {
                Err(Error::Conflict(_)) => {}
                ended => return ended,
            }
        }
        Err(changed_meanwhile(SettingsSection::Correlation))
    }

    /// The tenant as the task left it.
    #[boxed]
    async fn save(&self, caller: &Caller, task: Task) -> Result<Snapshot> {
        let revision = self.perform(caller, task).await?.revision;
        Ok(self.latest(&caller.tenant).await?.at(revision))
    }

    /// The job checks it again, under the tenant's lease. Checking here spares the record a run that is refused.
    #[boxed]
    async fn replaced(
        &self,
        latest: &Snapshot,
        caller: &Caller,
        section: SettingsSection,
        seen: Seen,
        proposed: Document,
    ) -> Result<Option<Revision>> {
        match seen {
            Seen::Version(version) => check_version(latest, section, Some(version)).await?,
            Seen::Unknown => self.shown.check(latest, caller, section, proposed).await?,
            Seen::UpdatedAt(_) | Seen::Present => {}
        }
        settings_row::version(latest, section).await.map(Some)
    }
}

fn check_author<T>(in_force: &SettingsRow<T>, section: SettingsSection, seen: Seen, action: &Action) -> Result<()> {
    let is_another_s = in_force.updated_by.as_ref().is_some_and(|author| *author != action.by.principal_id);
    match seen {
        Seen::UpdatedAt(time) if is_another_s && in_force.updated_at != Some(time) => Err(changed_meanwhile(section)),
        _ => Ok(()),
    }
}

fn refuse(problems: &[String]) -> Result<()> {
    if problems.is_empty() { Ok(()) } else { Err(Error::BadRequest(problems.join("\n"))) }
}

#[boxed]
async fn problems(snapshot: &Snapshot, settings: &CorrelationSettings) -> Result<Vec<String>> {
    let named: Vec<_> = settings.named_entities().collect();
    let existing = summaries(snapshot, named.iter().map(|&(_, id)| id).collect::<Vec<_>>()).await?;
    // An entity may have been purged since it was named, and that must not stop other changes.
    let named_before: BTreeSet<_> = link_settings::load(snapshot).await?.named_entities().map(|(_, id)| id).collect();
    let unknown = named.iter().filter(|(_, id)| !existing.contains_key(id) && !named_before.contains(id));

    let mut problems = settings.problems();
    problems.extend(unknown.map(|(path, id)| format!("{path}: there is no entity {id}")));
    if let Some(other) = settings.tenant_id.as_ref().filter(|&tenant| *tenant != snapshot.tenant) {
        problems.push(format!("tenant_id: these are the settings of `{other}`, not of `{}`", snapshot.tenant));
    }
    Ok(problems)
}
