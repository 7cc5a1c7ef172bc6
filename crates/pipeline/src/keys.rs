//! API keys. Only a key's hash is stored, so a copy of the store gives nobody access.

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, Digest, TenantId, Time};
use selvage_storage::{Expect, Order, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::caller::{AuthMethod, Caller, Principal, Role, Trace};
use crate::page::{Cursor, Limit, List};
use crate::tables::Stored;
use crate::{Error, Result, Service, records};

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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ApiKey {
    pub id: String,
    pub tenant_id: TenantId,
    pub role: Role,
    pub name: Option<String>,
    pub connector_id: Option<ConnectorId>,
    pub created_at: Time,
    pub created_by: String,
    pub expires_at: Option<Time>,
    pub revoked_at: Option<Time>,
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

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredKey {
    hash: Digest,
    details: ApiKey,
}

impl Stored for StoredKey {
    const TABLE: &Table = &Table { name: "api_keys", kind: TableKind::Records, indexes: &["hash", "tenant"] };

    fn key(&self) -> String {
        self.details.id.clone()
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.hash.to_string()), Some(self.details.tenant_id.to_string())]
    }
}

impl Service {
    pub async fn create_key(&self, caller: &Caller, request: KeyRequest) -> Result<NewApiKey> {
        let KeyRequest { role, name, connector_id, expires_at } = request;
        if name.as_ref().is_some_and(|name| name.len() > MAX_NAME_BYTES) {
            return Err(Error::BadRequest(format!("a key's name is at most {MAX_NAME_BYTES} bytes")));
        }
        if role == Role::Operator && !caller.is_local() {
            let advice =
                "an operator key is made with direct access to the store: `selvage keys create --role operator`";
            return Err(Error::Forbidden(advice.to_owned()));
        }
        if connector_id.is_some() && role != Role::Ingest {
            return Err(Error::BadRequest("only an ingest key can be bound to a connector".to_owned()));
        }
        if let Some(expiry) = expires_at.filter(|&expiry| expiry <= self.now()) {
            return Err(Error::BadRequest(format!("the expiry, {expiry}, has already passed")));
        }

        let key = format!("{PREFIX}{}", hex::encode(random::<32>()?));
        let details = ApiKey {
            id: hex::encode(random::<8>()?),
            tenant_id: caller.tenant.clone(),
            role,
            name,
            connector_id,
            created_at: self.now(),
            created_by: caller.principal.principal_id.clone(),
            expires_at,
            revoked_at: None,
        };
        // The secret is 256 random bits, so a slow password hash would add nothing.
        let stored = StoredKey { hash: Digest::of(&key), details: details.clone() };
        self.store.commit(&TenantId::deployment(), &[records::put(&stored, Expect::Absent)?]).await?;
        Ok(NewApiKey { key, details })
    }

    pub async fn keys(&self, caller: &Caller, query: KeyQuery) -> Result<List<ApiKey>> {
        let (select, page) =
            (Select::Index("tenant", vec![caller.tenant.to_string()]), (query.limit, query.cursor.as_ref()));
        let keep = |stored: &StoredKey| stored.is_managed_by(caller);
        let keys = self.list_records(&TenantId::deployment(), &select, Order::Ascending, page, keep).await?;
        Ok(keys.map(|stored: StoredKey| stored.details))
    }

    pub async fn revoke_key(&self, caller: &Caller, id: &str) -> Result<ApiKey> {
        let (deployment, now) = (TenantId::deployment(), self.now());
        let not_found = || Error::NotFound(format!("there is no key `{id}`"));
        let found: Option<StoredKey> = self.record(&deployment, id).await?;
        found.filter(|stored| stored.is_managed_by(caller)).ok_or_else(not_found)?;
        let revoke = |stored: &mut StoredKey| stored.details.revoked_at = stored.details.revoked_at.or(Some(now));
        Ok(self.update_record(&deployment, id, revoke).await?.ok_or_else(not_found)?.details)
    }

    /// `None` when the key is unknown, revoked or past its expiry.
    pub async fn authenticate_key(&self, key: &str) -> Result<Option<Caller>> {
        self.caller_of_key(Digest::of(key)).await
    }

    pub(crate) async fn caller_of_key(&self, hash: Digest) -> Result<Option<Caller>> {
        let found: Option<StoredKey> = self.record_by(&TenantId::deployment(), "hash", hash).await?;
        Ok(found.and_then(|stored| stored.into_caller(self.now())))
    }
}

impl StoredKey {
    pub(crate) fn into_tenant(self) -> TenantId {
        self.details.tenant_id
    }

    /// A tenant's admins can neither see nor revoke the deployment's operator keys.
    fn is_managed_by(&self, caller: &Caller) -> bool {
        self.details.tenant_id == caller.tenant && (self.details.role != Role::Operator || caller.is_operator())
    }

    fn into_caller(self, now: Time) -> Option<Caller> {
        let ApiKey { id, tenant_id, role, name, connector_id, expires_at, revoked_at, .. } = self.details;
        let principal = Principal {
            principal_id: format!("key:{id}"),
            name,
            auth_method: AuthMethod::ApiKey,
            credential_fingerprint: Some(hex::encode(&self.hash.as_bytes()[..8])),
        };
        let is_valid = revoked_at.is_none() && expires_at.is_none_or(|expiry| now < expiry);
        is_valid.then(|| Caller { tenant: tenant_id, role, principal, connector_id, trace: Trace::default() })
    }
}

pub(crate) fn random<const BYTES: usize>() -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| Error::internal("get random bytes", error))?;
    Ok(bytes)
}
