//! The worker loop, accepting a scan, and [`Service`], through which everything is asked and done. It re-exports
//! every type that its methods name, so that a program needs none of the internal crates behind it.
//!
//! This crate must not know which database holds its rows, nor anything of HTTP.

mod accept;
mod copy;
mod front;
mod news;
mod observer;
mod replayer;
mod service;
mod staging;
mod turns;
mod unseen;
mod worker;

pub use selvage_alerts::health::{ConnectorHealth, ConnectorQuery};
pub use selvage_alerts::inbox::{AlertQuery, AlertSummary};
pub use selvage_alerts::overview::{ConnectorCounts, QueueDepth, SystemOverview, TenantOverview};
pub use selvage_alerts::pulse::ConnectorStatus;
pub use selvage_alerts::webhooks::courier::{Courier, Parcel, ParcelReceipt, SealedTarget, WebhookRequest};
pub use selvage_alerts::webhooks::log::DeliveryQuery;
pub use selvage_alerts::webhooks::registry::NewWebhook;
pub use selvage_authority::{
    ActionList, AgentKind, ConditionalActions, LayerDecision, LayerOutcome, Level, Levels, Limit as AccessLimit,
    StatementRef,
};
pub use selvage_circuit_breaker::{Guard, HealthReport, HealthStatus, Reason, RollbackCounts, SafetySettings};
pub use selvage_correlation_rules::CorrelationSettings;
pub use selvage_credentials::caller::Caller;
pub use selvage_credentials::keys::{KeyQuery, KeyRequest, NewApiKey};
pub use selvage_domain::EntitySummary;
#[doc(hidden)]
pub use selvage_domain::proposal::{NotChecked, Proposal, Surroundings, Wanted};
pub use selvage_exports::bundle::BundleQuery;
pub use selvage_exports::check::{check_as_markdown, check_as_sarif};
pub use selvage_exports::csv::CsvPage;
pub use selvage_exports::pack::{EvidencePack, PackContent, PackRecord};
pub use selvage_exports::stream::Export;
pub use selvage_findings::{
    AccountState, Assertion, AssertionMatches, Detail as FindingDetail, Escalation as WitnessEscalation,
    Exception as AssertionException, Excuse, Exposure, FindingId, FindingSettings, FindingType, Party as TrustedParty,
    RiskId, Selector, SelectorMatches, Sensitivity, Severity, Witness,
};
pub use selvage_jobs::epoch::KnownEpoch;
pub use selvage_path_materializer::{CorrelationEvidence, Evidence, PathId, PathStatus};
pub use selvage_queries::agents::documents::{
    Agent, AgentCaller, AgentList, AgentQuery, AgentTool, AgentTotals, CallerCounts, CallerKind,
};
#[doc(hidden)]
pub use selvage_queries::agents::documents::{AgentBrief, AgentBriefs};
pub use selvage_queries::assertions::{AssertionList, AssertionStatus};
pub use selvage_queries::blast::documents::{Blast, BlastEffect, BlastItem, BlastQuery};
pub use selvage_queries::blast::named::Reachable;
pub use selvage_queries::changes::documents::{
    AccessChange, AccessChangeKind, AccessChanges, AccessKind, AccessTotals, ChangesQuery,
};
pub use selvage_queries::check::{CheckReport, CheckedAccess, CheckedFinding, FindingChange};
pub use selvage_queries::custody::{ConnectorKeys, DestinationReceipt, ReceiptQuery, Watermark, WatermarkQuery};
pub use selvage_queries::entities::detail::{
    EntityDetail, EntityVersion, MomentQuery, Relationship, RelationshipDirection, VersionQuery,
};
pub use selvage_queries::entities::events::{Event, EventQuery, EventType};
pub use selvage_queries::entities::list::{EntityDocument, EntityList, EntityQuery, StatusFilter};
pub use selvage_queries::evidence::{
    DeadLetter, DeadLetterQuery, EvidenceDocument, EvidenceQuery, ExecutionEvidence, Usage, UsageDocument,
};
pub use selvage_queries::findings::documents::{Finding, FindingBrief, FindingQuery, FindingStatusFilter};
pub use selvage_queries::findings::posture::{Posture, PostureQuery};
pub use selvage_queries::findings::risks::{FoldedRisks, Reached, Risk, RiskCut, RiskFix, RiskList, RiskQuery};
pub use selvage_queries::impact::{ActionResult, ChangedEntity, Impact, SyncImpact};
pub use selvage_queries::jobs::{JobStatus, QueuedJob};
pub use selvage_queries::links::audit::{ReviewItem, ReviewQuery, StitchAuditEntry, StitchAuditQuery};
pub use selvage_queries::links::correlations::{
    Correlation, CorrelationQuery, CorrelationSource, CorrelationStatus, CorrelationStatusFilter,
};
pub use selvage_queries::links::explain::LinkExplanation;
pub use selvage_queries::links::identities::{
    CorrelationEvent, CorrelationHistory, CorrelationHistoryQuery, Lineage, RuleFiring, SourceRecord,
};
pub use selvage_queries::links::rules::{CorrelationRule, RuleSide};
pub use selvage_queries::manifests::{AuditStatus, ManifestDocument, ManifestQuery, RunTag};
pub use selvage_queries::paths::access_documents::{Access, AccessList, DestinationKind, ReachQuery, WhoCanQuery};
pub use selvage_queries::paths::decision::{AccessDecision, CanQuery, RequestDecision};
pub use selvage_queries::paths::documents::{AuthorityPath, PathGroup, PathList, PathQuery, PathStatusFilter};
pub use selvage_queries::paths::summary::{AccessSummary, SummaryRow};
pub use selvage_queries::paths::trail::{Escalation, Hop, Trail};
pub use selvage_queries::people::documents::{
    Account as PersonAccount, CheckedSystem, Owned, Person, PersonQuery, PossibleAccount,
};
pub use selvage_queries::proof::{PathUsage, Proof};
pub use selvage_queries::recording::{RecordedJob, RecordedStep};
pub use selvage_queries::roster::Owner;
pub use selvage_queries::sensitive::{SensitivityQuery, SensitivitySuggestion, SensitivitySuggestions};
pub use selvage_queries::settings::{TenantFindingSettings, TenantSafetySettings};
pub use selvage_queries::status::TenantStatus;
pub use selvage_queries::stitch_runs::{StitchRun, StitchRunQuery};
pub use selvage_queries::syncs::{ConnectorSync, SyncQuery};
pub use selvage_revisions::clock::Clock;
pub use selvage_revisions::error::{Error, Result};
pub use selvage_revisions::page::{AsOf, Cursor, Limit, List, ListFormat, ListOrder};
pub use selvage_rows::actor::{Action, AuthMethod, Principal, Role, Trace};
pub use selvage_rows::alerts::{
    Alert, AlertCause, AlertDetails, AlertEvent, AlertId, AlertSeverity, AlertStatus, AlertTier,
};
pub use selvage_rows::catalogue::TABLES;
pub use selvage_rows::connector_keys::ConnectorKey;
pub use selvage_rows::credentials::ApiKey;
pub use selvage_rows::deliveries::{
    Delivery, DeliveryAttempt, DeliveryId, DeliveryStatus, Notification, NotificationKind,
};
pub use selvage_rows::entity_change::ChangeKind;
pub use selvage_rows::evidence::{DeadLetterReason, EvidenceId, EvidenceType};
pub use selvage_rows::export_query::{ExportFormat, ExportQuery, ExportSubject};
pub use selvage_rows::findings::{Acceptance, FindingCounts, FindingStatus};
pub use selvage_rows::links::LinkCounts;
pub use selvage_rows::paths::{PathCounts, SyncPathCounts};
pub use selvage_rows::posture::FindingTally;
pub use selvage_rows::receipts::ReceiptRequest;
pub use selvage_rows::risk_news::{FindingIds, RiskNews};
pub use selvage_rows::schedule::ConnectorSchedule;
pub use selvage_rows::settings_row::SettingsSection;
pub use selvage_rows::stitch_audit::StitchDecision;
pub use selvage_rows::stitch_runs::{StitchMetrics, StitchMode, StitchStatus, StitchTrigger};
pub use selvage_rows::syncs::{
    BreakerDetails, Decision, DecisionKind, ReviewState, ReviewSubject, SyncMetrics, SyncReview, SyncStatus,
};
pub use selvage_rows::task::{ActionReport, PurgeReport};
pub use selvage_rows::uploads::UploadId;
pub use selvage_rows::webhooks::{Webhook, WebhookFormat, WebhookId};
pub use selvage_simulation::replay::{Replay, ReplayResult, RowDifference};
pub use selvage_simulation::what_if::documents::{
    Counted, Cut, Fix, FixList, FixQuery, PaperPath, WhatIf, WhatIfRequest,
};
pub use selvage_storage::{JobId, Queue, Store, StoreError, Upgrade};

pub use crate::accept::IngestOptions;
pub use crate::copy::{CopiedTenant, copy_store};
pub use crate::front::acceptance::{AcceptRequest, AcceptanceReport, SelectionRequest};
pub use crate::front::custody::{ConnectorKeyRequest, ConnectorKeyRevocation, KeyLoss, WatermarkRewind};
pub use crate::front::operations::{Diagnostics, StitchRequest, WebhookDiagnostics};
pub use crate::front::prune::{PruneReport, PruneRequest};
pub use crate::front::review::{ActionRequest, PurgeRequest};
pub use crate::front::settings::Seen;
pub use crate::observer::{JobObserver, JobOutcome};
pub use crate::replayer::{Replayer, Restored, Resumed};
pub use crate::service::{Config, Service};
pub use crate::staging::StagedScan;
pub use crate::worker::upgrade::upgrade_store;
