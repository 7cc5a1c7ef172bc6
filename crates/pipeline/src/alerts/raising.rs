//! Turns a new alert into effects for someone's transaction: the alert and its deliveries, or a note on the alert that
//! already stands for the same cause.

use selvage_domain::{Hasher, TenantId};
use selvage_storage::{Effect, Expect, Table, TableKind};
use serde::{Deserialize, Serialize};

use super::resolution::Situation;
use super::{Alert, AlertId, AlertStatus};
use crate::records::{self, Read};
use crate::tables::Stored;
use crate::webhooks::{NotificationKind, Outbox};
use crate::{Result, Service, keys};

const EARLIER_SYNCS_KEPT: usize = 20;

/// Points at the unresolved alert for one cause and connector. Two processes cannot both create it.
#[derive(Serialize, Deserialize)]
pub(crate) struct StandingCause {
    cause: String,
    alert_key: String,
}

impl Stored for StandingCause {
    const TABLE: &Table = &Table { name: "alert_causes", kind: TableKind::Records, indexes: &[] };

    fn key(&self) -> String {
        self.cause.clone()
    }
}

impl Service {
    /// Committing the effects is a conflict if one of these alerts changed meanwhile. Ask again then.
    pub(crate) async fn raising(&self, tenant: &TenantId, alerts: &[Alert]) -> Result<Vec<Effect>> {
        if alerts.is_empty() {
            return Ok(Vec::new());
        }
        let (outbox, situation) = (self.outbox(tenant).await?, self.situation(tenant).await?);
        let mut effects = Vec::new();
        for alert in one_for_each_cause(alerts) {
            effects.extend(self.raise_or_repeat(alert, &situation, &outbox).await?);
        }
        Ok(effects)
    }

    async fn raise_or_repeat(&self, alert: Alert, situation: &Situation, outbox: &Outbox) -> Result<Vec<Effect>> {
        let Some(Read { record: mut standing, unchanged }) = self.standing(&outbox.tenant, &alert).await? else {
            return opening(alert, Expect::Absent, outbox);
        };
        if self.still_stands(&standing, situation).await? {
            standing.absorb(alert);
            return Ok(vec![records::put(&standing, unchanged)?]);
        }
        // Nobody has noticed yet that the earlier cause is gone. Its acknowledgement must not silence the new one.
        standing.resolve(outbox.now);
        let mut effects = outbox.announce(&mut standing, NotificationKind::Resolved, unchanged)?;
        effects.extend(opening(alert, Expect::Anything, outbox)?);
        Ok(effects)
    }

    async fn standing(&self, tenant: &TenantId, alert: &Alert) -> Result<Option<Read<Alert>>> {
        let Some(cause) = self.record::<StandingCause>(tenant, &alert.cause_key()).await? else { return Ok(None) };
        let found = self.record_to_change::<Alert>(tenant, &cause.alert_key).await?;
        Ok(found.filter(|found| found.record.status != AlertStatus::Resolved))
    }
}

/// `claim` is what must be true of the cause's record.
pub(super) fn opening(mut alert: Alert, claim: Expect, outbox: &Outbox) -> Result<Vec<Effect>> {
    // A cause can end and recur within one tick of the clock, and tenants can share a PagerDuty service.
    alert.id = AlertId::from_hash(Hasher::new("alert").part(alert.id.as_bytes()).part(keys::random::<16>()?));
    let mut effects = outbox.announce(&mut alert, NotificationKind::Raised, Expect::Absent)?;
    if alert.status != AlertStatus::Resolved {
        effects.push(records::put(&StandingCause { cause: alert.cause_key(), alert_key: alert.key() }, claim)?);
    }
    Ok(effects)
}

fn one_for_each_cause(alerts: &[Alert]) -> Vec<Alert> {
    let mut distinct: Vec<Alert> = Vec::new();
    for alert in alerts.iter().cloned() {
        match distinct.iter_mut().find(|first| first.cause_key() == alert.cause_key()) {
            Some(first) => first.absorb(alert),
            None => distinct.push(alert),
        }
    }
    distinct
}

impl Alert {
    pub(super) fn cause_key(&self) -> String {
        format!("{}/{}", self.cause, self.connector_id.as_ref().map_or("", |id| id.as_str()))
    }

    /// Takes the newer occurrence's words, and keeps its own tier, acknowledgement and clocks.
    fn absorb(&mut self, newer: Self) {
        let earlier = std::mem::replace(&mut self.sync_id, newer.sync_id);
        self.earlier_sync_ids.extend(earlier.filter(|id| Some(id) != self.sync_id.as_ref()));
        self.earlier_sync_ids.drain(..self.earlier_sync_ids.len().saturating_sub(EARLIER_SYNCS_KEPT));
        (self.title, self.reasons, self.details) = (newer.title, newer.reasons, newer.details);
        self.recommended_action = newer.recommended_action;
        self.last_occurred_at = newer.last_occurred_at;
        self.occurrences += newer.occurrences;
    }
}
