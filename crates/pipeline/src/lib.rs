//! The jobs, the worker loop and the queries. A job loads from a snapshot, decides with the pure crates, and hands
//! the worker a value to commit.
//!
//! This crate must not know which database holds its rows, nor anything of HTTP.

mod alerts;
mod audit;
mod blocking;
mod caller;
mod changes;
mod clock;
mod connector;
mod copy;
mod entities;
mod error;
mod evidence;
mod export;
mod findings;
mod graph;
mod health;
mod impact;
mod journal;
mod keys;
mod linking;
mod observer;
mod page;
mod paths;
mod payload;
mod recording;
mod records;
mod replay;
mod review;
mod safety;
mod service;
mod sessions;
mod snapshot;
mod staging;
mod status;
mod stitch;
mod syncs;
mod tables;
mod task;
mod timer;
mod webhooks;
mod what_if;
mod worker;

pub use alerts::{
    Alert, AlertCause, AlertDetails, AlertEvent, AlertId, AlertQuery, AlertSeverity, AlertStatus, AlertSummary,
    AlertTier,
};
pub use audit::{
    AuditStatus, BundleQuery, ConnectorKey, ConnectorKeyRequest, ConnectorKeyRevocation, ConnectorKeys,
    DestinationReceipt, ManifestDocument, ManifestQuery, ReceiptQuery, ReceiptRequest, Replayer, Restored, RunTag,
    Watermark, WatermarkQuery, WatermarkRewind,
};
pub use caller::{Action, AuthMethod, Caller, Principal, Role, Trace};
pub use clock::Clock;
pub use copy::{CopiedTenant, copy_store};
pub use entities::{
    ChangeKind, EntityDetail, EntityDocument, EntityQuery, EntitySummary, EntityVersion, Event, EventQuery, EventType,
    MomentQuery, Relationship, RelationshipDirection, StatusFilter, VersionQuery,
};
pub use error::{Error, Result};
pub use evidence::{
    DeadLetter, DeadLetterQuery, DeadLetterReason, EvidenceDocument, EvidenceId, EvidenceQuery, EvidenceType,
    ExecutionEvidence, PathUsage, Proof, Usage, UsageDocument,
};
pub use export::{Export, ExportFormat, ExportQuery, ExportSubject};
pub use findings::{
    AcceptRequest, Acceptance, EvidencePack, Finding, FindingCounts, FindingQuery, FindingStatus, FindingStatusFilter,
    FindingTally, PackContent, PackRecord, Posture, PostureQuery, TenantFindingSettings,
};
pub use health::{
    ConnectorCounts, ConnectorHealth, ConnectorQuery, ConnectorSchedule, ConnectorStatus, Diagnostics, QueueDepth,
    SystemOverview, TenantOverview, WebhookDiagnostics,
};
pub use impact::{ChangedEntity, Impact};
pub use keys::{ApiKey, KeyQuery, KeyRequest, NewApiKey};
pub use linking::{
    Correlation, CorrelationEvent, CorrelationHistory, CorrelationHistoryQuery, CorrelationQuery, CorrelationRule,
    CorrelationSource, CorrelationStatus, CorrelationStatusFilter, Lineage, LinkCounts, LinkExplanation, ReviewItem,
    ReviewQuery, RuleFiring, RuleSide, SourceRecord, StitchAuditEntry, StitchAuditQuery, StitchDecision,
};
pub use observer::{JobObserver, JobOutcome};
pub use page::{AsOf, Cursor, Limit, List};
pub use paths::{
    Access, AccessChange, AccessChangeKind, AccessChanges, AccessKind, AccessList, AccessTotals, AuthorityPath,
    ChangesQuery, Hop, PathCounts, PathGroup, PathQuery, PathStatusFilter, ReachQuery, SyncPathCounts, Trail,
    WhoCanQuery,
};
pub use recording::{RecordedJob, RecordedStep};
pub use replay::{Replay, ReplayResult, RowDifference};
pub use review::{ActionReport, ActionRequest, ActionResult, PurgeReport, PurgeRequest};
pub use safety::TenantSafetySettings;
pub use selvage_circuit_breaker::{Guard, HealthReport, HealthStatus, Reason, RollbackCounts, SafetySettings};
pub use selvage_correlation_rules::CorrelationSettings;
pub use selvage_findings::{
    Detail as FindingDetail, FindingId, FindingSettings, FindingType, Party as TrustedParty, Sensitivity, Severity,
    Witness,
};
pub use selvage_path_materializer::{CorrelationEvidence, Evidence, PathId, PathStatus};
pub use selvage_storage::{JobId, Queue, Store, StoreError};
pub use service::{Config, Service};
pub use staging::{StagedScan, UploadId};
pub use status::TenantStatus;
pub use stitch::{StitchMetrics, StitchMode, StitchRequest, StitchRun, StitchRunQuery, StitchStatus, StitchTrigger};
pub use syncs::{
    BreakerDetails, ConnectorSync, Decision, DecisionKind, IngestOptions, ReviewState, ReviewSubject, SyncImpact,
    SyncMetrics, SyncQuery, SyncReview, SyncStatus,
};
pub use tables::TABLES;
pub use webhooks::{
    Courier, Delivery, DeliveryAttempt, DeliveryId, DeliveryQuery, DeliveryStatus, NewWebhook, Notification,
    NotificationKind, Parcel, ParcelReceipt, SealedTarget, Webhook, WebhookFormat, WebhookId, WebhookRequest,
};
pub use what_if::{Counted, Cut, Fix, FixList, FixQuery, PaperPath, WhatIf, WhatIfRequest};
pub use worker::{JobStatus, QueuedJob};
