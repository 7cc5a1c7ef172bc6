//! An alert, and what follows from its cause.

use schemars::JsonSchema;
use selvage_circuit_breaker::Deviations;
use selvage_domain::{ConnectorId, Hasher, SyncId, Time};
use selvage_storage::{Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::risk_news::RiskNews;
use crate::stored::Stored;
use crate::syncs::SyncRow;

/// A connector can report any number of errors, of any length, and a chat message cannot hold them.
const MAX_REASONS: usize = 20;
const MAX_REASON_CHARS: usize = 300;
const EARLIER_SYNCS_KEPT: usize = 20;

selvage_domain::hex_id!(
    /// Names one alert.
    AlertId,
    16
);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Alert {
    pub id: AlertId,
    pub event: AlertEvent,
    /// A connector has at most one unresolved alert for each cause.
    pub cause: AlertCause,
    pub severity: AlertSeverity,
    pub tier: AlertTier,
    pub status: AlertStatus,
    pub connector_id: Option<ConnectorId>,
    /// The latest sync that it is about.
    pub sync_id: Option<SyncId>,
    /// The last 20 syncs before that one which had the same cause, oldest first.
    pub earlier_sync_ids: Vec<SyncId>,
    pub title: String,
    /// What happened, in plain words.
    pub reasons: Vec<String>,
    pub recommended_action: String,
    pub details: AlertDetails,
    /// How often the cause has occurred since the alert was raised.
    pub occurrences: u64,
    pub created_at: Time,
    pub last_occurred_at: Time,
    pub last_notified_at: Time,
    pub escalated_at: Option<Time>,
    pub acknowledged_at: Option<Time>,
    pub acknowledged_by: Option<String>,
    pub resolved_at: Option<Time>,
    /// How many notifications it has made: its raising, escalation, reminders, acknowledgement and resolution.
    pub notifications: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AlertDetails {
    pub health_score: Option<f64>,
    pub deviations: Option<Deviations>,
    /// What Selvage did about the cause.
    pub action_taken: String,
    /// Set on an event about findings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub risk: Option<Box<RiskNews>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AlertEvent {
    /// A scan was rejected.
    ScanFailed,
    /// A scan applied, with a poor health score, far fewer entities or errors of its own.
    ScanDegraded,
    /// A connector has gone silent.
    ScanStale,
    /// A connector reports that it was denied access to part of its source.
    PermissionDenied,
    /// A scan, the removal of paths or a stitch run was held.
    CircuitBreakerTriggered,
    /// An operator rejected a scan and wants another.
    RescanRequested,
    /// A job failed every attempt.
    JobDeadLettered,
    /// A job has been running for too long.
    JobStalled,
    /// A job has waited too long for a worker.
    QueueBacklog,
    /// The day's syncs and new types of finding.
    DailyDigest,
    /// Someone tried a webhook out.
    Test,
    /// A risk has new findings.
    FindingOpened,
    /// Findings of a risk that were resolved or accepted are open again.
    FindingReopened,
    /// Findings of a risk are no longer true.
    FindingResolved,
}

/// Finer than the event, which is the same for all three breakers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AlertCause {
    ScanRejected,
    ScanHeld,
    PathsHeld,
    StitchHalted,
    ScanIncomplete,
    AccessDenied,
    RescanRequested,
    ConnectorSilent,
    JobDead,
    JobStalled,
    Backlog,
    Digest,
    Test,
    FindingOpened,
    FindingReopened,
    FindingResolved,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertSeverity {
    Info,
    Warning,
    Alert,
    Critical,
}

/// How an alert is followed up while nobody acknowledges it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[non_exhaustive]
pub enum AlertTier {
    /// Sent again every 30 minutes.
    P1,
    /// Becomes P1 after four hours.
    P2,
    /// Needs no answer.
    P3,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AlertStatus {
    Open,
    /// Someone has seen it, and its cause still stands.
    Acknowledged,
    /// Its cause is gone.
    Resolved,
}

impl Alert {
    #[doc(hidden)]
    pub fn new(cause: AlertCause, title: impl Into<String>, advice: impl Into<String>, now: Time) -> Self {
        let (event, severity, action_taken) = cause.consequences();
        let (title, is_news_only) = (title.into(), severity == AlertSeverity::Info);
        Self {
            id: AlertId::from_hash(Hasher::new("alert").part(cause.to_string()).part(&title).part(now.to_string())),
            event,
            cause,
            severity,
            tier: severity.tier(),
            status: if is_news_only { AlertStatus::Resolved } else { AlertStatus::Open },
            connector_id: None,
            sync_id: None,
            earlier_sync_ids: Vec::new(),
            title,
            reasons: Vec::new(),
            recommended_action: advice.into(),
            details: AlertDetails { action_taken: action_taken.to_owned(), ..AlertDetails::default() },
            occurrences: 1,
            created_at: now,
            last_occurred_at: now,
            last_notified_at: now,
            escalated_at: None,
            acknowledged_at: None,
            acknowledged_by: None,
            resolved_at: is_news_only.then_some(now),
            notifications: 0,
        }
    }

    #[doc(hidden)]
    pub fn about(mut self, sync: &SyncRow) -> Self {
        self.details.health_score = sync.health.as_ref().map(|health| health.health_score);
        self.details.deviations = sync.health.as_ref().map(|health| health.deviations.clone());
        Self { connector_id: Some(sync.connector_id.clone()), sync_id: Some(sync.sync_id.clone()), ..self }
    }

    #[doc(hidden)]
    pub fn because(self, reasons: impl IntoIterator<Item: ToString>) -> Self {
        let mut all = reasons.into_iter();
        let mut reasons: Vec<_> = all.by_ref().take(MAX_REASONS).map(|it| shortened(it.to_string())).collect();
        let left_out = all.count();
        reasons.extend((left_out > 0).then(|| format!("and {left_out} more")));
        Self { reasons, ..self }
    }

    #[doc(hidden)]
    pub fn make_critical(&mut self) {
        (self.severity, self.tier) = (AlertSeverity::Critical, AlertTier::P1);
    }
}

pub fn shortened(text: String) -> String {
    match text.char_indices().nth(MAX_REASON_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl AlertEvent {
    #[doc(hidden)]
    pub fn is_about_findings(self) -> bool {
        matches!(self, Self::FindingOpened | Self::FindingReopened | Self::FindingResolved)
    }
}

impl AlertCause {
    #[doc(hidden)]
    pub fn event(self) -> AlertEvent {
        self.consequences().0
    }

    /// That of its alerts until they are made critical.
    #[doc(hidden)]
    pub fn first_severity(self) -> AlertSeverity {
        self.consequences().1
    }

    fn consequences(self) -> (AlertEvent, AlertSeverity, &'static str) {
        use AlertEvent as Event;
        use AlertSeverity as Severity;
        let breaker = |action_taken| (Event::CircuitBreakerTriggered, Severity::Alert, action_taken);
        match self {
            Self::ScanRejected => (Event::ScanFailed, Severity::Critical, "Nothing in the scan was applied."),
            Self::ScanHeld => breaker("Nothing was removed. The scan waits for review."),
            Self::PathsHeld => breaker("The paths were kept, marked as held."),
            Self::StitchHalted => breaker("Links and paths stay as they were."),
            Self::ScanIncomplete => (Event::ScanDegraded, Severity::Warning, "The scan was judged like any other."),
            Self::AccessDenied => (Event::PermissionDenied, Severity::Alert, "The scan was judged like any other."),
            Self::RescanRequested => (Event::RescanRequested, Severity::Warning, "The scan was rejected."),
            Self::ConnectorSilent => (Event::ScanStale, Severity::Warning, "What it last reported is kept."),
            Self::JobDead => (Event::JobDeadLettered, Severity::Critical, "The job was set aside, with no effect."),
            Self::JobStalled => (Event::JobStalled, Severity::Critical, "The tenant's other jobs wait for it."),
            Self::Backlog => (Event::QueueBacklog, Severity::Warning, "The jobs stay queued."),
            Self::Digest => (Event::DailyDigest, Severity::Info, "None."),
            Self::Test => (Event::Test, Severity::Info, "None."),
            Self::FindingOpened => (Event::FindingOpened, Severity::Info, "None."),
            Self::FindingReopened => (Event::FindingReopened, Severity::Info, "None."),
            Self::FindingResolved => (Event::FindingResolved, Severity::Info, "None."),
        }
    }
}

impl AlertSeverity {
    fn tier(self) -> AlertTier {
        match self {
            Self::Critical => AlertTier::P1,
            Self::Alert | Self::Warning => AlertTier::P2,
            Self::Info => AlertTier::P3,
        }
    }
}

impl Stored for Alert {
    const TABLE: &Table = &Table { name: "alerts", kind: TableKind::Records, indexes: &["id", "status"] };

    fn key(&self) -> String {
        format!("{}/{}", self.created_at.sort_key(), self.id)
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.id.to_string()), Some(self.status.to_string())]
    }
}

/// Points at the unresolved alert for one cause and connector. Two processes cannot both create it.
#[derive(Serialize, Deserialize)]
pub struct StandingCause {
    pub cause: String,
    pub alert_key: String,
}

impl Stored for StandingCause {
    const TABLE: &Table = &Table { name: "alert_causes", kind: TableKind::Records, indexes: &[] };

    fn key(&self) -> String {
        self.cause.clone()
    }
}

impl Alert {
    #[doc(hidden)]
    pub fn cause_key(&self) -> String {
        format!("{}/{}", self.cause, self.connector_id.as_ref().map_or("", |id| id.as_str()))
    }

    /// Takes the newer occurrence's words, and keeps its own tier, acknowledgement and clocks.
    pub fn absorb(&mut self, newer: Self) {
        let earlier = std::mem::replace(&mut self.sync_id, newer.sync_id);
        self.earlier_sync_ids.extend(earlier.filter(|id| Some(id) != self.sync_id.as_ref()));
        self.earlier_sync_ids.drain(..self.earlier_sync_ids.len().saturating_sub(EARLIER_SYNCS_KEPT));
        (self.title, self.reasons, self.details) = (newer.title, newer.reasons, newer.details);
        self.recommended_action = newer.recommended_action;
        self.last_occurred_at = newer.last_occurred_at;
        self.occurrences += newer.occurrences;
    }
}

impl Alert {
    #[doc(hidden)]
    pub fn resolve(&mut self, now: Time) {
        (self.status, self.resolved_at) = (AlertStatus::Resolved, Some(now));
    }
}
