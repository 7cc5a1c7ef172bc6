//! Taking a scan in: check it, keep its bytes, and queue its job.

use std::fs::File;
use std::io;
use std::io::{BufWriter, Read, Seek as _, Write as _};

use selvage_attestation::{ScanSignature, ScanSigner};
use selvage_credentials::caller::Caller;
use selvage_domain::scan::ValidScan;
use selvage_domain::{ConnectorId, Digest, SyncId, TenantId};
use selvage_queries::impact::SyncImpact;
use selvage_queries::syncs::ConnectorSync;
use selvage_revisions::blocking::on_own_thread;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::payload::Payload;
use selvage_revisions::random::random;
use selvage_rows::actor::Role;
use selvage_rows::checkpoint::horizon;
use selvage_rows::connector_keys::{ConnectorKey, load};
use selvage_rows::stored::{Snapshot, put};
use selvage_rows::submission::{Receipt, Submission};
use selvage_rows::sweeps::SweepMark;
use selvage_rows::task::Task;
use selvage_simulation::preview;
use selvage_storage::{Effect, Expect, JobId, StoreError};

use crate::service::Service;

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct IngestOptions {
    /// Return only once the scan has been applied and stitched, with no debounce.
    pub wait: bool,
    /// The connector's signature on the body.
    pub signature: Option<ScanSignature>,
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
        let place = self.simulations.join(&caller.tenant)?;
        let (scan, bytes) = self.receive(caller, Box::new(body)).await?;
        let (service, caller) = (self.clone(), caller.clone());
        self.simulate(place, None, async move |premise| {
            if service.is_repeat(&caller, &scan.sync_id, scan.content_hash()).await? {
                return service.impact_of_repeat(&caller.tenant, &scan.sync_id).await;
            }
            preview::scan(&premise, &service.submission(&caller, &scan, Payload::unkept(bytes)?, false), &scan).await
        })
        .await
    }

    /// Reads on a thread that drives no future, because the body may itself wait on the runtime.
    #[boxed]
    async fn receive(&self, caller: &Caller, mut body: Box<dyn Read + Send>) -> Result<(ValidScan, File)> {
        caller.require(Role::Ingest)?;
        let (service, caller) = (self.clone(), caller.clone());
        let admitted = tokio::task::spawn_blocking(move || service.admit(&caller, &mut body)).await;
        admitted.map_err(|error| Error::internal("read the scan", error))?
    }

    #[boxed(?Send)]
    async fn accept(
        &self,
        caller: &Caller,
        scan: ValidScan,
        mut bytes: File,
        options: IngestOptions,
    ) -> Result<SyncId> {
        let (latest, hash) = (self.latest(&caller.tenant).await?, || Ok(Payload::unkept(&bytes)?.sha256));
        let signer = check_signature(&latest, &scan.connector_id, options.signature, hash).await?;

        let receipt = Receipt { sync_id: scan.sync_id.clone(), content_hash: scan.content_hash() };
        if self.is_repeat(caller, &receipt.sync_id, receipt.content_hash).await? {
            return Ok(receipt.sync_id);
        }

        self.before_queueing(&caller.tenant).await?;
        let job_id = JobId::from(random()?);
        loop {
            let next_sweep = SweepMark::after(self.await_sweep(&caller.tenant).await?, job_id);
            bytes.rewind().map_err(|error| Error::internal("read the scan back", error))?;
            let payload = Payload::keep(&*self.db.store, &caller.tenant, &bytes).await?;
            let submission =
                Submission { signer: signer.clone(), ..self.submission(caller, &scan, payload, options.wait) };
            let job = Task::Sync(Box::new(submission)).job(job_id, self.now())?;
            let effects = [[put(&receipt, Expect::Absent)?, Effect::Enqueue(job)], next_sweep.expect_absent()?];
            if self.db.commit_unless_beaten(&caller.tenant, effects.as_flattened()).await?
                || self.is_repeat(caller, &receipt.sync_id, receipt.content_hash).await?
            {
                break;
            }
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

    #[boxed]
    async fn is_repeat(&self, caller: &Caller, sync_id: &SyncId, content_hash: Digest) -> Result<bool> {
        match self.db.record::<Receipt>(&caller.tenant, sync_id.as_str()).await? {
            Some(first) if first.content_hash != content_hash => Err(Error::Conflict(format!(
                "sync `{sync_id}` was already sent with other content; give each scan a new syncId"
            ))),
            first => Ok(first.is_some()),
        }
    }

    pub(crate) fn submission(&self, caller: &Caller, scan: &ValidScan, payload: Payload, urgent: bool) -> Submission {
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

    /// Waits until the sync has run and, if it changed anything, a stitch run has seen it.
    pub(crate) async fn stitched_sync(&self, tenant: &TenantId, sync_id: &SyncId) -> Result<ConnectorSync> {
        let (sync, horizon) = (self.sync(tenant, sync_id).await?, horizon(&self.latest(tenant).await?).await?);
        if sync.revision.is_some_and(|revision| revision <= horizon) {
            return Ok(sync);
        }
        match self.await_run(tenant, sync.run_id).await {
            Ok(entry) => self.await_stitch(tenant, &entry).await?,
            Err(Error::JobFailed { .. }) => {}
            Err(other) => return Err(other),
        }
        self.sync(tenant, sync_id).await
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

/// Who signed the scan. `body_sha256` is called only if there is a signature to check.
async fn check_signature(
    snapshot: &Snapshot,
    connector_id: &ConnectorId,
    signature: Option<ScanSignature>,
    body_sha256: impl FnOnce() -> Result<Digest>,
) -> Result<Option<ScanSigner>> {
    let registered = load(snapshot, connector_id).await?;
    let Some(signature) = signature else {
        let refusal = Error::Forbidden(format!("{connector_id} must sign its scans, and this one is not signed"));
        return if registered.signature_required { Err(refusal) } else { Ok(None) };
    };
    let key_id = signature.key_id();
    let refusal = match registered.keys.iter().find(|key| key.key_id == key_id) {
        None => format!("the scan is signed by key {key_id}, which is not registered for {connector_id}"),
        Some(ConnectorKey { revoked_at: Some(at), .. }) => format!("the scan's key, {key_id}, was revoked at {at}"),
        Some(key) => match signature.verify(key.public_key, body_sha256()?) {
            Some(signer) => return Ok(Some(signer)),
            None => "the signature is not for this body; sign the exact bytes, before compression".to_owned(),
        },
    };
    Err(Error::Forbidden(refusal))
}
