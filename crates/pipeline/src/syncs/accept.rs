//! Taking a scan in: check it, keep its bytes, and queue its job.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek as _, Write as _};

use selvage_attestation::{ScanSignature, ScanSigner};
use selvage_domain::scan::{ScanScope, ValidScan};
use selvage_domain::{ConnectorId, Digest, SyncId, Time};
use selvage_storage::{Effect, Expect, JobId, StoreError, Table, TableKind};
use serde::{Deserialize, Serialize};

use super::{ConnectorSync, SyncImpact, SyncMetrics, SyncStatus};
use crate::audit::connector_keys;
use crate::blocking::on_own_thread;
use crate::payload::Payload;
use crate::tables::Stored;
use crate::task::Task;
use crate::{Caller, Error, Principal, Result, Service, Trace, keys, records};

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct IngestOptions {
    /// Return only once the scan has been applied and stitched, with no debounce.
    pub wait: bool,
    /// The connector's signature on the body.
    pub signature: Option<ScanSignature>,
}

/// All that the sync job needs to know of a scan before it reads the payload.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Submission {
    pub(crate) sync_id: SyncId,
    pub(crate) connector_id: ConnectorId,
    pub(crate) connector_type: Option<String>,
    pub(crate) connector_version: Option<String>,
    pub(crate) scan_scope: ScanScope,
    pub(crate) scanned_at: Time,
    pub(crate) received_at: Time,
    pub(crate) submitter: Principal,
    #[serde(default)]
    pub(crate) signer: Option<ScanSigner>,
    pub(crate) trace: Trace,
    pub(crate) payload: Payload,
    /// Someone is waiting, so the stitch run that follows skips the debounce.
    pub(crate) urgent: bool,
}

/// Written with the job, and only if the sync id is new. That is what makes sending a scan again safe.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(crate) sync_id: SyncId,
    pub(crate) content_hash: Digest,
}

impl Stored for Receipt {
    const TABLE: &Table = &Table { name: "sync_receipts", kind: TableKind::Records, indexes: &[] };

    fn key(&self) -> String {
        self.sync_id.to_string()
    }
}

impl Service {
    /// Once this returns, the scan is safe in the store and will be applied exactly once. `body` may block.
    pub async fn ingest(
        &self,
        caller: &Caller,
        body: impl Read + Send + 'static,
        options: IngestOptions,
    ) -> Result<ConnectorSync> {
        let (service, submitter, wait) = (self.clone(), caller.clone(), options.wait);
        let (scan, bytes) = self.receive(caller, Box::new(body)).await?;
        let sync_id = on_own_thread(async move || service.accept(&submitter, scan, bytes, options).await).await?;
        match wait {
            true => self.stitched_sync(&caller.tenant, &sync_id).await,
            false => self.sync(&caller.tenant, &sync_id).await,
        }
    }

    /// What the scan would do if it were sent now. Nothing is written.
    pub async fn preview(&self, caller: &Caller, body: impl Read + Send + 'static) -> Result<SyncImpact> {
        let (scan, bytes) = self.receive(caller, Box::new(body)).await?;
        let (service, caller) = (self.clone(), caller.clone());
        on_own_thread(async move || {
            if service.is_repeat(&caller, &scan.sync_id, scan.content_hash()).await? {
                return service.impact_of_repeat(&caller.tenant, &scan.sync_id).await;
            }
            let submission = service.submission(&caller, &scan, Payload::unkept(bytes)?, false);
            service.impact_on_paper(&caller.tenant, &submission, &scan).await
        })
        .await
    }

    /// Reads on a thread that drives no future, because the body may itself wait on the runtime.
    async fn receive(&self, caller: &Caller, mut body: Box<dyn Read + Send>) -> Result<(ValidScan, File)> {
        let (service, caller) = (self.clone(), caller.clone());
        let admitted = tokio::task::spawn_blocking(move || service.admit(&caller, &mut body)).await;
        admitted.map_err(|error| Error::internal("read the scan", error))?
    }

    async fn accept(
        &self,
        caller: &Caller,
        scan: ValidScan,
        mut bytes: File,
        options: IngestOptions,
    ) -> Result<SyncId> {
        let (latest, hash) = (self.latest(&caller.tenant).await?, || Ok(Payload::unkept(&bytes)?.sha256));
        let signer = connector_keys::check_signature(&latest, &scan.connector_id, options.signature, hash).await?;
        bytes.rewind().map_err(|error| Error::internal("read the scan back", error))?;

        let receipt = Receipt { sync_id: scan.sync_id.clone(), content_hash: scan.content_hash() };
        if self.is_repeat(caller, &receipt.sync_id, receipt.content_hash).await? {
            return Ok(receipt.sync_id);
        }

        let payload = Payload::keep(&*self.store, &caller.tenant, bytes).await?;
        let task = Task::Sync(Box::new(Submission { signer, ..self.submission(caller, &scan, payload, options.wait) }));
        let job = task.job(JobId::from(keys::random()?), self.now())?;
        match self.store.commit(&caller.tenant, &[records::put(&receipt, Expect::Absent)?, Effect::Enqueue(job)]).await
        {
            Err(StoreError::Conflict { .. }) => {
                _ = self.is_repeat(caller, &receipt.sync_id, receipt.content_hash).await?
            }
            other => other?,
        }
        self.queue_moved.notify_waiters();
        tracing::info!(tenant = %caller.tenant, sync_id = %scan.sync_id, connector_id = %scan.connector_id, "scan accepted");
        Ok(receipt.sync_id)
    }

    /// Parses while it copies, so that a bad or oversized body is refused where it goes wrong.
    fn admit(&self, caller: &Caller, body: &mut dyn Read) -> Result<(ValidScan, File)> {
        let spool_failed =
            |error: io::Error| StoreError::Unavailable(format!("could not spool the scan to disk: {error}"));
        let mut copying =
            Copying { body, copy: BufWriter::new(tempfile::tempfile().map_err(spool_failed)?), failure: None };
        let scan = ValidScan::read(&mut copying, self.config.limits, self.now());
        if let Some(error) = copying.failure {
            return Err(spool_failed(error).into());
        }
        let scan = scan?;
        let mut bytes = copying.copy.into_inner().map_err(|error| spool_failed(error.into_error()))?;
        bytes.rewind().map_err(spool_failed)?;

        if let Some(named) = scan.tenant_id.as_ref().filter(|&named| *named != caller.tenant) {
            return Err(Error::Forbidden(format!(
                "tenantId: `{named}` is not this credential's tenant, `{}`",
                caller.tenant
            )));
        }
        if let Some(bound) = caller.connector_id.as_ref().filter(|&bound| *bound != scan.connector_id) {
            return Err(Error::Forbidden(format!("connectorId: this credential can send scans for `{bound}` only")));
        }
        Ok((scan, bytes))
    }

    async fn is_repeat(&self, caller: &Caller, sync_id: &SyncId, content_hash: Digest) -> Result<bool> {
        match self.record::<Receipt>(&caller.tenant, sync_id.as_str()).await? {
            Some(first) if first.content_hash != content_hash => Err(Error::Conflict(format!(
                "sync `{sync_id}` was already sent with other content; give each scan a new syncId"
            ))),
            first => Ok(first.is_some()),
        }
    }

    fn submission(&self, caller: &Caller, scan: &ValidScan, payload: Payload, urgent: bool) -> Submission {
        Submission {
            sync_id: scan.sync_id.clone(),
            connector_id: scan.connector_id.clone(),
            connector_type: scan.connector_type.clone(),
            connector_version: scan.connector_version.clone(),
            scan_scope: scan.scan_scope.clone(),
            scanned_at: scan.scanned_at,
            received_at: self.now(),
            submitter: caller.principal.clone(),
            signer: None,
            trace: caller.trace.clone(),
            payload,
            urgent,
        }
    }
}

impl Submission {
    pub(crate) fn pending(&self, run_id: JobId) -> ConnectorSync {
        let Self { sync_id, connector_id, connector_type, connector_version, scan_scope, submitter, trace, .. } =
            self.clone();
        ConnectorSync {
            sync_id,
            connector_id,
            connector_type,
            connector_version,
            sync_mode: scan_scope.mode,
            scan_scope,
            status: SyncStatus::Pending,
            error: None,
            superseded: false,
            revision: None,
            run_id,
            previous_sync_id: None,
            scanned_at: self.scanned_at,
            received_at: self.received_at,
            completed_at: None,
            request_id: trace.request_id,
            traceparent: trace.traceparent,
            submitter,
            signer: self.signer.clone(),
            payload_sha256: self.payload.sha256,
            payload_bytes: self.payload.bytes,
            health: None,
            metrics: SyncMetrics::default(),
            unresolved: Vec::new(),
            review: None,
            decisions: Vec::new(),
        }
    }
}

/// Keeps a failure to write apart from a failure to read, since only the second is the sender's fault.
struct Copying<'a> {
    body: &'a mut dyn Read,
    copy: BufWriter<File>,
    failure: Option<io::Error>,
}

impl Read for Copying<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.body.read(buffer)?;
        if let Err(error) = self.copy.write_all(&buffer[..count]) {
            return Err(self.failure.insert(error).kind().into());
        }
        Ok(count)
    }
}
