//! API keys. Only a key's hash is stored, so a copy of the store gives nobody access.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, Digest, TenantId, Time};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{Cursor, Limit, List};
use selvage_revisions::random::random;
use selvage_rows::actor::{AuthMethod, Principal, Role, Trace};
use selvage_rows::credentials::{ApiKey, StoredKey};
use selvage_rows::stored::{Database, put};
use selvage_storage::{Expect, Order, Page, Select};
use serde::{Deserialize, Serialize};

use crate::caller::Caller;

/// Lets secret scanners and people recognise a key.
const PREFIX: &str = "slv_";
const MAX_NAME_BYTES: usize = 200;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct KeyRequest {
    pub role: Role,
    /// What the key is for.
    pub name: Option<String>,
    /// Lets the key send scans for this connector only.
    pub connector_id: Option<ConnectorId>,
    pub expires_at: Option<Time>,
}

impl KeyRequest {
    pub fn new(role: Role) -> Self {
        Self { role, name: None, connector_id: None, expires_at: None }
    }
}

/// The only place where the secret ever appears. It has no `Debug`, so it cannot be logged by mistake.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NewApiKey {
    pub key: String,
    #[serde(flatten)]
    pub details: ApiKey,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct KeyQuery {
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

#[boxed]
pub async fn create_key(db: &Database, caller: &Caller, request: KeyRequest) -> Result<NewApiKey> {
    caller.require(Role::Admin)?;
    let KeyRequest { role, name, connector_id, expires_at } = request;
    if name.as_ref().is_some_and(|name| name.len() > MAX_NAME_BYTES) {
        return Err(Error::BadRequest(format!("a key's name is at most {MAX_NAME_BYTES} bytes")));
    }
    if role == Role::Operator && !caller.is_local() {
        let advice = "an operator key is made with direct access to the store: `selvage keys create --role operator`";
        return Err(Error::Forbidden(advice.to_owned()));
    }
    if connector_id.is_some() && role != Role::Ingest {
        return Err(Error::BadRequest("only an ingest key can be bound to a connector".to_owned()));
    }
    if let Some(expiry) = expires_at.filter(|&expiry| expiry <= db.now()) {
        return Err(Error::BadRequest(format!("the expiry, {expiry}, has already passed")));
    }

    let key = format!("{PREFIX}{}", hex::encode(random::<32>()?));
    let (id, creator) = (hex::encode(random::<8>()?), caller.principal.principal_id.clone());
    let mut details = ApiKey::new(id, caller.tenant.clone(), role, db.now(), creator);
    (details.name, details.connector_id, details.expires_at) = (name, connector_id, expires_at);
    // The secret is 256 random bits, so a slow password hash would add nothing.
    let stored = StoredKey { hash: Digest::of(&key), details: details.clone() };
    db.store.commit(&TenantId::deployment(), &[put(&stored, Expect::Absent)?]).await?;
    Ok(NewApiKey { key, details })
}

#[boxed]
pub async fn keys(db: &Database, caller: &Caller, query: KeyQuery) -> Result<List<ApiKey>> {
    caller.require(Role::Admin)?;
    let (select, page) =
        (Select::Index("tenant", vec![caller.tenant.to_string()]), (query.limit, query.cursor.as_ref()));
    let keep = |stored: &StoredKey| is_managed_by(stored, caller);
    let keys = db.list_records(&TenantId::deployment(), &select, Order::Ascending, page, keep).await?;
    Ok(keys.map(|stored: StoredKey| stored.details))
}

/// By the id of the principal that each key stands for.
#[boxed]
pub async fn key_names(db: &Database, tenant: &TenantId) -> Result<BTreeMap<String, String>> {
    let (own, page) = (Select::Index("tenant", vec![tenant.to_string()]), Page::first(Select::MAX_VALUES));
    let keys: Vec<StoredKey> = db.read_records(&TenantId::deployment(), &own, &page).await?;
    Ok(keys.into_iter().filter_map(|key| Some((format!("key:{}", key.details.id), key.details.name?))).collect())
}

#[boxed]
pub async fn revoke_key(db: &Database, caller: &Caller, id: &str) -> Result<ApiKey> {
    caller.require(Role::Admin)?;
    let (deployment, now) = (TenantId::deployment(), db.now());
    let not_found = || Error::NotFound(format!("there is no key `{id}`"));
    let found: Option<StoredKey> = db.record(&deployment, id).await?;
    found.filter(|stored| is_managed_by(stored, caller)).ok_or_else(not_found)?;
    let revoke = |stored: &mut StoredKey| stored.details.revoked_at = stored.details.revoked_at.or(Some(now));
    Ok(db.update_record(&deployment, id, revoke).await?.ok_or_else(not_found)?.details)
}

#[boxed]
pub async fn authenticate_key(db: &Database, key: &str) -> Result<Option<Caller>> {
    caller_of_key(db, Digest::of(key)).await
}

pub(crate) async fn caller_of_key(db: &Database, hash: Digest) -> Result<Option<Caller>> {
    let found: Option<StoredKey> = db.record_by(&TenantId::deployment(), "hash", hash).await?;
    Ok(found.and_then(|stored| caller_of(stored, db.now())))
}

/// A tenant's admins can neither see nor revoke the deployment's operator keys.
fn is_managed_by(key: &StoredKey, caller: &Caller) -> bool {
    key.details.tenant_id == caller.tenant && (key.details.role != Role::Operator || caller.is_operator())
}

fn caller_of(key: StoredKey, now: Time) -> Option<Caller> {
    let ApiKey { id, tenant_id, role, name, connector_id, expires_at, revoked_at, .. } = key.details;
    let principal = Principal {
        principal_id: format!("key:{id}"),
        name,
        auth_method: AuthMethod::ApiKey,
        credential_fingerprint: Some(hex::encode(&key.hash.as_bytes()[..8])),
    };
    let is_valid = revoked_at.is_none() && expires_at.is_none_or(|expiry| now < expiry);
    is_valid.then(|| Caller { tenant: tenant_id, role, principal, connector_id, trace: Trace::default() })
}
