//! Tells webhooks what each run did to findings, one event for each risk.
//!
//! These events are deliveries with no alert behind them: a finding has a status and an acceptance of its own. A mark
//! moves past a run in the transaction that writes the run's deliveries, so each is told once.

use selvage_domain::{Hasher, Revision, TenantId, Time};
use selvage_findings::Severity;
use selvage_revisions::boxed;
use selvage_revisions::database::Read;
use selvage_revisions::error::Result;
use selvage_rows::alerts::{Alert, AlertCause, AlertEvent, AlertId, AlertSeverity, shortened};
use selvage_rows::deliveries::{Delivery, Notification, NotificationKind};
use selvage_rows::risk_news::{FindingIds, RiskNews};
use selvage_rows::stored::{Database, put};
use selvage_rows::webhooks::{Webhook, WebhookFormat};
use selvage_storage::Expect;

use crate::monitor_state::monitor_state;
use crate::webhooks::registry;

/// For one webhook and one run. A first import can open thousands.
const MOST_RISKS: usize = 20;

/// A risk's news, with its words.
pub struct Story {
    pub news: RiskNews,
    pub title: String,
    pub route: String,
    pub fix: String,
    /// It is told only among the rest.
    pub is_folded: bool,
}

/// The webhooks of a tenant that want findings.
pub struct Subscribers {
    tenant: TenantId,
    webhooks: Vec<Webhook>,
    /// They have been told of every run up to this one.
    pub told_through: Revision,
}

/// `None` when there are none.
#[boxed]
pub async fn subscribers(db: &Database, tenant: &TenantId) -> Result<Option<Subscribers>> {
    let mut webhooks = registry::webhooks(db, tenant).await?.items;
    webhooks.retain(|webhook| webhook.disabled_at.is_none());
    let Some(earliest) = webhooks.iter().filter_map(|webhook| webhook.findings_after).min() else { return Ok(None) };
    let told_through = monitor_state(db, tenant).await?.record.told_through.map_or(earliest, |it| it.max(earliest));
    Ok(Some(Subscribers { tenant: tenant.clone(), webhooks, told_through }))
}

impl Subscribers {
    /// Does nothing if another process has told of this run. The worst risk comes first in `stories`.
    #[boxed]
    pub async fn tell(&self, db: &Database, (revision, at): (Revision, Time), stories: &[Story]) -> Result<()> {
        let mut effects = Vec::new();
        for webhook in self.webhooks.iter().filter(|it| it.findings_after.is_some_and(|after| after < revision)) {
            let mut wanted: Vec<_> = stories.iter().filter(|story| wants(webhook, &story.news)).collect();
            wanted.sort_by_key(|story| story.is_folded);
            let (told, rest) = wanted.split_at(wanted.partition_point(|story| !story.is_folded).min(MOST_RISKS));
            for story in told.iter().copied().chain(&summary(rest)) {
                effects.push(put(&Delivery::new(webhook.id, self.notification(story, at)), Expect::Absent)?);
            }
        }
        loop {
            let Read { record: mut state, unchanged } = monitor_state(db, &self.tenant).await?;
            if state.told_through.replace(revision) >= Some(revision) {
                return Ok(());
            }
            if db.commit_unless_beaten(&self.tenant, &[vec![put(&state, unchanged)?], effects.clone()].concat()).await?
            {
                return Ok(());
            }
        }
    }

    fn notification(&self, Story { news, title, route, fix, .. }: &Story, at: Time) -> Notification {
        let cause = kinds(news).next().map_or(AlertCause::FindingResolved, |(cause, _)| cause);
        let counts = kinds(news)
            .map(|(cause, ids)| format!("{}: {}", cause.to_string().replace("finding_", "findings "), ids.count));
        let lines = [format!("{} risk, exposure {}", news.severity, news.exposure), route.clone()];
        let fix = (!news.is_closed).then_some(fix).filter(|fix| !fix.is_empty());
        let lines =
            lines.into_iter().filter(|line| !line.is_empty()).chain(counts).chain(fix.map(|it| format!("Fix: {it}")));
        let advice = fix.map_or("None.", String::as_str).to_owned();
        let mut alert = Alert::new(cause, shortened(title.clone()), shortened(advice), at).because(lines);
        // One id for all of a risk's events keeps them in order, and makes them one incident.
        let subject = news.risk_id.map_or_else(|| news.revision.to_string(), |id| id.to_string());
        alert.id = AlertId::from_hash(Hasher::new("risk news").part(self.tenant.as_str()).part(subject));
        alert.notifications = u32::try_from(news.revision.0).unwrap_or(u32::MAX);
        (alert.severity, alert.details.risk) = (severity(news), Some(Box::new(news.clone())));
        let kind = if news.is_closed { NotificationKind::Resolved } else { NotificationKind::Raised };
        Notification { kind, tenant_id: self.tenant.clone(), at, alert }
    }
}

/// What happened to any of the findings. The first names the event.
fn kinds(news: &RiskNews) -> impl Iterator<Item = (AlertCause, &FindingIds)> {
    let causes = [AlertCause::FindingOpened, AlertCause::FindingReopened, AlertCause::FindingResolved];
    causes.into_iter().zip([&news.opened, &news.reopened, &news.resolved]).filter(|(_, ids)| ids.count > 0)
}

fn wants(webhook: &Webhook, news: &RiskNews) -> bool {
    let is_listed = |event: AlertEvent| webhook.events.is_empty() || webhook.events.contains(&event);
    let is_wanted = match (webhook.format, news.opened.count + news.reopened.count) {
        // A risk that only shrinks must not page anyone, and one that closes must end its incident.
        (WebhookFormat::PagerDuty, 0) => news.is_closed && webhook.send_resolved,
        _ => kinds(news).any(|(cause, _)| is_listed(cause.event())),
    };
    is_wanted && severity(news) >= webhook.min_severity
}

fn severity(news: &RiskNews) -> AlertSeverity {
    match news.severity {
        Severity::Critical => AlertSeverity::Critical,
        Severity::High => AlertSeverity::Alert,
        Severity::Medium => AlertSeverity::Warning,
        Severity::Low => AlertSeverity::Info,
    }
}

fn summary(rest: &[&Story]) -> Option<Story> {
    let (first, others) = rest.split_first()?;
    let mut news = first.news.clone();
    others.iter().for_each(|story| news.absorb(&story.news));
    (news.risk_id, news.is_closed) = (None, rest.iter().all(|story| story.news.is_closed));
    let title = format!("Other risks that changed in the same run: {}", rest.len());
    let route = format!("`selvage findings --status all --since {}` lists their findings", news.revision.previous());
    Some(Story { news, title, route, fix: String::new(), is_folded: false })
}
