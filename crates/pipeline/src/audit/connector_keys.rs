//! The public keys with which connectors sign their scans. They are part of the tenant's history, so an auditor can
//! see who registered the key behind a signature.

use schemars::JsonSchema;
use selvage_attestation::{KeyId, PublicKey, ScanSignature, ScanSigner};
use selvage_domain::{ConnectorId, Digest, TenantId, Time};
use selvage_storage::{Order, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::changes::Changes;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;
use crate::tables::Stored;
use crate::task::Task;
use crate::{Action, Caller, Error, KeyQuery, List, Result, Service, review};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ConnectorKeys {
    pub connector_id: ConnectorId,
    /// Whether its unsigned scans are refused.
    pub signature_required: bool,
    /// Oldest first, the revoked ones too.
    pub keys: Vec<ConnectorKey>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ConnectorKey {
    pub key_id: KeyId,
    pub public_key: PublicKey,
    pub registered_at: Time,
    pub registered_by: String,
    pub revoked_at: Option<Time>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ConnectorKeyRequest {
    pub connector_id: ConnectorId,
    pub public_key: PublicKey,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ConnectorKeyRevocation {
    pub connector_id: ConnectorId,
    pub key_id: KeyId,
    /// Accept the connector's unsigned scans again. Without it, revoking its last key stops all its scans.
    #[serde(default)]
    pub allow_unsigned: bool,
    pub reason: Option<String>,
}

impl Service {
    pub async fn connector_keys(&self, tenant: &TenantId, query: KeyQuery) -> Result<List<ConnectorKeys>> {
        let snapshot = self.snapshot(tenant, None, query.cursor.as_ref()).await?;
        snapshot.list(&Select::All, Order::Ascending, (query.limit, query.cursor.as_ref()), |_| true).await
    }

    /// From now on the connector's scans must be signed.
    pub async fn register_connector_key(&self, caller: &Caller, request: ConnectorKeyRequest) -> Result<ConnectorKeys> {
        let ConnectorKeyRequest { connector_id, public_key, reason } = request;
        let action = review::acting(caller, reason)?;
        self.perform(caller, Task::RegisterConnectorKey { connector_id: connector_id.clone(), public_key, action })
            .await?;
        load(&self.latest(&caller.tenant).await?, &connector_id).await
    }

    pub async fn revoke_connector_key(
        &self,
        caller: &Caller,
        request: ConnectorKeyRevocation,
    ) -> Result<ConnectorKeys> {
        let ConnectorKeyRevocation { connector_id, key_id, allow_unsigned, reason } = request;
        let action = review::acting(caller, reason)?;
        load(&self.latest(&caller.tenant).await?, &connector_id).await?.key_mut(key_id)?;
        let task = Task::RevokeConnectorKey { connector_id: connector_id.clone(), key_id, allow_unsigned, action };
        self.perform(caller, task).await?;
        load(&self.latest(&caller.tenant).await?, &connector_id).await
    }
}

/// Who signed the scan. `body_sha256` is called only if there is a signature to check.
pub(crate) async fn check_signature(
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

pub(crate) async fn register(
    snapshot: &Snapshot,
    stamp: &Stamp,
    connector_id: &ConnectorId,
    public_key: PublicKey,
    action: &Action,
) -> Result<Changes> {
    let (mut registered, key_id) = (load(snapshot, connector_id).await?, public_key.id());
    match registered.key_mut(key_id) {
        Ok(ConnectorKey { revoked_at: Some(_), .. }) => {
            return Err(Error::Conflict(format!("key {key_id} was revoked; make a new one")));
        }
        Ok(_) => {}
        Err(_) => {
            let (registered_at, registered_by) = (stamp.now, action.by.principal_id.clone());
            registered.keys.push(ConnectorKey { key_id, public_key, registered_at, registered_by, revoked_at: None });
        }
    }
    Ok(ConnectorKeys { signature_required: true, ..registered }.into_changes())
}

pub(crate) async fn revoke(
    snapshot: &Snapshot,
    stamp: &Stamp,
    connector_id: &ConnectorId,
    key_id: KeyId,
    allow_unsigned: bool,
) -> Result<Changes> {
    let mut registered = load(snapshot, connector_id).await?;
    registered.key_mut(key_id)?.revoked_at.get_or_insert(stamp.now);
    if let Some(live) = registered.keys.iter().find(|key| key.revoked_at.is_none() && allow_unsigned) {
        return Err(Error::Conflict(format!("{connector_id} still has key {}; revoke that first", live.key_id)));
    }
    registered.signature_required &= !allow_unsigned;
    Ok(registered.into_changes())
}

pub(super) async fn load(snapshot: &Snapshot, connector_id: &ConnectorId) -> Result<ConnectorKeys> {
    let none = || ConnectorKeys { connector_id: connector_id.clone(), signature_required: false, keys: Vec::new() };
    Ok(snapshot.get(connector_id).await?.unwrap_or_else(none))
}

impl ConnectorKeys {
    fn key_mut(&mut self, key_id: KeyId) -> Result<&mut ConnectorKey> {
        let missing = || Error::NotFound(format!("{} has no key {key_id}", self.connector_id));
        self.keys.iter_mut().find(|key| key.key_id == key_id).ok_or_else(missing)
    }

    fn into_changes(self) -> Changes {
        let mut changes = Changes::default();
        changes.provenance.connector_id = Some(self.connector_id.clone());
        changes.put(self);
        changes
    }
}

impl Stored for ConnectorKeys {
    const TABLE: &Table = &Table { name: "connector_keys", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        self.connector_id.to_string()
    }
}
