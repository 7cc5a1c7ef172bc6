//! Manifests as they are stored and read.

use schemars::JsonSchema;
use selvage_attestation::{Attested, Envelope, Head, Manifest, PublicKey, SigningKey};
use selvage_domain::{Digest, Revision, SyncId, TenantId};
use selvage_storage::{JobId, Order, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::snapshot::Snapshot;
use crate::tables::Stored;
use crate::{Cursor, Error, Limit, List, Result, Service};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SignedManifest")]
#[non_exhaustive]
pub struct ManifestDocument {
    pub revision: Revision,
    pub run_id: JobId,
    pub kind: String,
    /// The manifest hash: the SHA-256 of the envelope's payload.
    pub sha256: Digest,
    pub signed: bool,
    /// What the envelope holds, for reading.
    pub manifest: Manifest,
    pub envelope: Envelope,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ManifestQuery {
    /// Such as `sync`, `stitch`, `timer` or `review`.
    pub kind: Option<String>,
    /// The sync's own manifest, and those of the decisions on it.
    pub sync_id: Option<SyncId>,
    /// List the manifests after this revision, oldest first. Otherwise the newest come first.
    pub after: Option<Revision>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditStatus {
    pub tenant_id: TenantId,
    /// Keep it somewhere else, and a later export can be checked against it. Null before the first job.
    pub head: Option<Head>,
    /// False when the worker that wrote the newest manifest had no key, or the process that answers has none.
    pub signed: bool,
    /// The keys that signed the newest manifest.
    pub head_signers: Vec<PublicKey>,
    /// The keys of the process that answers. They sign an export's index.
    pub service_keys: Vec<PublicKey>,
}

/// What an export carries, so that wherever it is stored it leads back to the record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RunTag {
    /// The run that published the revision that was exported.
    pub run_id: JobId,
    pub manifest_sha256: Digest,
}

impl RunTag {
    /// `None` for a tenant that has no run yet.
    pub(crate) async fn of(snapshot: &Snapshot) -> Result<Option<Self>> {
        let manifest: Option<StoredManifest> = snapshot.get(snapshot.revision.sort_key()).await?;
        Ok(manifest.map(|manifest| Self { run_id: manifest.run_id, manifest_sha256: manifest.sha256 }))
    }
}

impl Service {
    pub async fn manifests(&self, tenant: &TenantId, query: ManifestQuery) -> Result<List<ManifestDocument>> {
        let ManifestQuery { kind, sync_id, after, limit, cursor } = query;
        let snapshot = self.snapshot(tenant, None, cursor.as_ref()).await?;
        let select = match (&sync_id, &kind) {
            (Some(sync_id), _) => Select::Index("sync_id", vec![sync_id.to_string()]),
            (None, Some(kind)) => Select::Index("kind", vec![kind.clone()]),
            (None, None) => Select::All,
        };
        let order = if after.is_some() { Order::Ascending } else { Order::Descending };
        let start =
            |after: Revision| Cursor { revision: snapshot.revision, position: after.min(snapshot.revision).sort_key() };
        let cursor = cursor.or(after.map(start));
        let keep = |row: &StoredManifest| kind.as_ref().is_none_or(|kind| *kind == row.kind);
        let List { items, next_cursor } = snapshot.list(&select, order, (limit, cursor.as_ref()), keep).await?;
        Ok(List { items: items.into_iter().map(StoredManifest::into_document).collect::<Result<_>>()?, next_cursor })
    }

    /// `id` is a run id or a revision.
    pub async fn manifest(&self, tenant: &TenantId, id: &str) -> Result<ManifestDocument> {
        let snapshot = self.latest(tenant).await?;
        match (id.parse(), id.parse()) {
            (Ok(run_id), _) => StoredManifest::of_run(&snapshot, run_id).await?,
            (_, Ok(revision)) => StoredManifest::at(&snapshot, Revision(revision)).await?,
            _ => return Err(Error::NotFound(format!("`{id}` is neither a run id nor a revision"))),
        }
        .into_document()
    }

    pub async fn audit_status(&self, tenant: &TenantId) -> Result<AuditStatus> {
        let snapshot = self.latest(tenant).await?;
        let newest: Option<StoredManifest> = snapshot.get(snapshot.revision.sort_key()).await?;
        let newest = newest.map(StoredManifest::into_document).transpose()?;
        let service_keys: Vec<_> = self.config.signing_keys.iter().map(SigningKey::public).collect();
        Ok(AuditStatus {
            tenant_id: tenant.clone(),
            head: newest.as_ref().map(|it| Head { revision: it.revision, sha256: it.sha256 }),
            signed: !service_keys.is_empty() && newest.as_ref().is_none_or(|it| it.signed),
            head_signers: newest.map(|it| it.manifest.recorder.signers).unwrap_or_default(),
            service_keys,
        })
    }

    /// The tenants that have a record, sorted.
    pub async fn recorded_tenants(&self) -> Result<Vec<TenantId>> {
        Ok(self.store.tenants().await?)
    }
}

/// Everything but the envelope is a copy of what it holds, for finding it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredManifest {
    pub(crate) revision: Revision,
    pub(crate) run_id: JobId,
    kind: String,
    sync_id: Option<SyncId>,
    pub(crate) sha256: Digest,
    pub(super) envelope: Envelope,
}

impl StoredManifest {
    pub(crate) async fn at(snapshot: &Snapshot, revision: Revision) -> Result<Self> {
        let missing = || Error::NotFound(format!("there is no manifest for revision {revision}"));
        snapshot.get(revision.sort_key()).await?.ok_or_else(missing)
    }

    pub(super) async fn of_run(snapshot: &Snapshot, run_id: JobId) -> Result<Self> {
        let missing = || Error::NotFound(format!("there is no manifest for run {run_id}"));
        snapshot.by_index("run", [run_id]).await?.pop().ok_or_else(missing)
    }

    pub(super) fn of(attested: &Attested<Manifest>) -> Result<Self> {
        let header = &attested.predicate.header;
        Ok(Self {
            revision: header.revision,
            run_id: header.run_id.parse().map_err(|error| Error::internal("read a manifest's run id", error))?,
            kind: header.kind.clone(),
            sync_id: header.sync_id.clone(),
            sha256: attested.sha256,
            envelope: attested.envelope.clone(),
        })
    }

    fn into_document(self) -> Result<ManifestDocument> {
        let Self { revision, run_id, kind, .. } = self;
        let Attested::<Manifest> { predicate: manifest, sha256, envelope, .. } = Attested::open(self.envelope)
            .map_err(|flaw| {
                Error::Internal(format!("the manifest of revision {revision} was tampered with: {flaw}"))
            })?;
        let signed = !manifest.recorder.signers.is_empty();
        Ok(ManifestDocument { revision, run_id, kind, sha256, signed, manifest, envelope })
    }
}

impl Stored for StoredManifest {
    const TABLE: &Table =
        &Table { name: "manifests", kind: TableKind::Revisioned, indexes: &["run", "kind", "sync_id"] };

    fn key(&self) -> String {
        self.revision.sort_key()
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.run_id.to_string()), Some(self.kind.clone()), self.sync_id.as_ref().map(ToString::to_string)]
    }
}
