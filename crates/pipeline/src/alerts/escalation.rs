//! What happens to an alert that nobody answers.

use std::time::Duration;

use selvage_domain::{TenantId, Time};

use super::{Alert, AlertStatus, AlertTier};
use crate::records::Read;
use crate::webhooks::NotificationKind;
use crate::{Result, Service};

const ESCALATE_AFTER: Duration = Duration::from_hours(4);
const REMIND_AFTER: Duration = Duration::from_mins(30);

impl Service {
    pub(super) async fn escalate_alerts(&self, tenant: &TenantId) -> Result<()> {
        let outbox = self.outbox(tenant).await?;
        for Read { record: mut alert, unchanged } in self.unresolved_alerts(tenant).await? {
            if let Some(kind) = follow_up(&mut alert, outbox.now) {
                self.commit_unless_beaten(tenant, &outbox.announce(&mut alert, kind, unchanged)?).await?;
            }
        }
        Ok(())
    }
}

fn follow_up(alert: &mut Alert, now: Time) -> Option<NotificationKind> {
    match (alert.status, alert.tier) {
        (AlertStatus::Open, AlertTier::P2) if now.since(alert.created_at) >= ESCALATE_AFTER => {
            alert.make_critical();
            alert.escalated_at = Some(now);
            Some(NotificationKind::Escalated)
        }
        (AlertStatus::Open, AlertTier::P1) if now.since(alert.last_notified_at) >= REMIND_AFTER => {
            Some(NotificationKind::Reminder)
        }
        _ => None,
    }
}
