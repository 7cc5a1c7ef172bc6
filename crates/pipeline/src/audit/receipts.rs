//! A destination's word that it stored what Selvage gave it, which closes the chain of custody at the far end.

use std::future::ready;

use futures::TryStreamExt as _;
use schemars::JsonSchema;
use selvage_attestation::{Input, InputKind};
use selvage_domain::{Digest, Revision, TenantId, Time};
use selvage_storage::{JobId, Order, Select, Table, TableKind};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::StoredManifest;
use crate::changes::Changes;
use crate::stitch::stamp::Stamp;
use crate::tables::Stored;
use crate::task::Task;
use crate::{Action, AsOf, Caller, Cursor, Error, ExportQuery, Limit, List, Result, Service};

const MAX_DESTINATION_BYTES: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ReceiptRequest {
    /// Where it is stored, such as a lakehouse path. It has no query string, which could hold a token.
    pub destination: String,
    /// The run id that it carried.
    pub run_id: JobId,
    /// The manifest hash that it carried.
    pub manifest_sha256: Digest,
    /// The parameters of the export that was stored. Without them, it was the manifest's own file.
    #[serde(default)]
    pub export: Option<ExportQuery>,
    /// Of the bytes that the destination stored.
    pub sha256: Digest,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DestinationReceipt {
    /// The revision whose manifest records the receipt.
    pub revision: Revision,
    pub received_at: Time,
    pub received_from: String,
    pub receipt: ReceiptRequest,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ReceiptQuery {
    /// The receipts for what carried this run id.
    pub run_id: Option<JobId>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

impl Service {
    /// Newest first.
    pub async fn receipts(&self, tenant: &TenantId, query: ReceiptQuery) -> Result<List<DestinationReceipt>> {
        let snapshot = self.snapshot(tenant, None, query.cursor.as_ref()).await?;
        let select = query.run_id.map_or(Select::All, |id| Select::Index("run", vec![id.to_string()]));
        snapshot.list(&select, Order::Descending, (query.limit, query.cursor.as_ref()), |_| true).await
    }

    /// Makes the same bytes again, and records the receipt only if the hashes agree. A repeat returns the first.
    pub async fn post_receipt(&self, caller: &Caller, receipt: ReceiptRequest) -> Result<DestinationReceipt> {
        if let Some(connector_id) = &caller.connector_id {
            return Err(Error::Forbidden(format!("this credential can only send scans for `{connector_id}`")));
        }
        check_destination(&receipt.destination)?;
        let snapshot = self.latest(&caller.tenant).await?;
        let earlier: Vec<DestinationReceipt> = snapshot.by_index("run", [receipt.run_id]).await?;
        if let Some(first) = earlier.into_iter().find(|earlier| earlier.receipt == receipt) {
            return Ok(first);
        }

        let manifest = StoredManifest::of_run(&snapshot, receipt.run_id).await?;
        if manifest.sha256 != receipt.manifest_sha256 {
            return Err(Error::Conflict(format!(
                "manifest_sha256: that is not the manifest of run {}",
                receipt.run_id
            )));
        }
        let given = match receipt.export.clone() {
            Some(query) => self.export_sha256(&caller.tenant, query, manifest.revision).await?,
            None => Digest::of(manifest.envelope.to_bytes()?),
        };
        if given != receipt.sha256 {
            tracing::warn!(tenant = %caller.tenant, run_id = %receipt.run_id, "a destination stored other bytes");
            return Err(Error::Conflict("sha256: the destination did not store what Selvage gave".to_owned()));
        }
        let action = caller.acting(None);
        let entry =
            self.perform(caller, Task::Receipt { receipt: Box::new(receipt.clone()), action: action.clone() }).await?;
        Ok(DestinationReceipt::new(
            &Stamp { run_id: entry.run_id, revision: entry.revision, now: entry.now },
            receipt,
            &action,
        ))
    }

    async fn export_sha256(&self, tenant: &TenantId, mut query: ExportQuery, revision: Revision) -> Result<Digest> {
        query.as_of = Some(AsOf::Revision(revision));
        let chunks = self.export(tenant, query).await?.chunks;
        let hash = chunks.try_fold(Sha256::new(), |hash, chunk| ready(Ok(hash.chain_update(chunk)))).await?;
        Ok(<[u8; 32]>::from(hash.finalize()).into())
    }
}

pub(crate) fn record(stamp: &Stamp, receipt: &ReceiptRequest, action: &Action) -> Changes {
    let mut changes = Changes::default();
    let (uri, sha256) = (receipt.destination.clone(), receipt.sha256);
    changes.provenance.inputs.push(Input { kind: InputKind::Delivered, uri, sha256, records: None });
    changes.put(DestinationReceipt::new(stamp, receipt.clone(), action));
    changes
}

fn check_destination(destination: &str) -> Result<()> {
    let fault = match destination {
        _ if destination.trim().is_empty() || destination.len() > MAX_DESTINATION_BYTES => {
            format!("give from 1 to {MAX_DESTINATION_BYTES} bytes")
        }
        _ if destination.contains('?') => "leave out the query string, which could hold a token".to_owned(),
        _ => return Ok(()),
    };
    Err(Error::BadRequest(format!("destination: {fault}")))
}

impl DestinationReceipt {
    fn new(stamp: &Stamp, receipt: ReceiptRequest, action: &Action) -> Self {
        Self {
            revision: stamp.revision,
            received_at: stamp.now,
            received_from: action.by.principal_id.clone(),
            receipt,
        }
    }
}

impl Stored for DestinationReceipt {
    const TABLE: &Table = &Table { name: "destination_receipts", kind: TableKind::Revisioned, indexes: &["run"] };

    fn key(&self) -> String {
        self.revision.sort_key()
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.receipt.run_id.to_string())]
    }
}
