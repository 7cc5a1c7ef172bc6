//! API keys and browser sessions.

use selvage_credentials::caller::Caller;
use selvage_credentials::keys::{KeyQuery, KeyRequest, NewApiKey};
use selvage_credentials::{keys, sessions};
use selvage_domain::TenantId;
use selvage_revisions::error::Result;
use selvage_revisions::page::List;
use selvage_rows::credentials::ApiKey;

use crate::service::Service;

impl Service {
    pub async fn create_key(&self, caller: &Caller, request: KeyRequest) -> Result<NewApiKey> {
        keys::create_key(&self.db, caller, request).await
    }

    pub async fn keys(&self, caller: &Caller, query: KeyQuery) -> Result<List<ApiKey>> {
        keys::keys(&self.db, caller, query).await
    }

    /// What the tenant's keys are called, by the principal ids that its records are signed with.
    #[doc(hidden)]
    pub async fn key_names(
        &self,
        tenant: &selvage_domain::TenantId,
    ) -> Result<std::collections::BTreeMap<String, String>> {
        keys::key_names(&self.db, tenant).await
    }

    pub async fn revoke_key(&self, caller: &Caller, id: &str) -> Result<ApiKey> {
        keys::revoke_key(&self.db, caller, id).await
    }

    /// `None` when the key is unknown, revoked or past its expiry.
    pub async fn authenticate_key(&self, key: &str) -> Result<Option<Caller>> {
        keys::authenticate_key(&self.db, key).await
    }

    /// Trades an API key for a session's token. `None` when the key is not valid.
    pub async fn open_session(&self, key: &str) -> Result<Option<String>> {
        sessions::open_session(&self.db, key).await
    }

    /// `None` when the session is unknown or over, or its key has been revoked or has expired.
    pub async fn session_caller(&self, token: &str) -> Result<Option<Caller>> {
        sessions::session_caller(&self.db, token).await
    }

    pub async fn close_session(&self, token: &str) -> Result<()> {
        sessions::close_session(&self.db, token).await
    }

    /// A token that can be traded once, within an hour, for a session as the tenant's admin. Give it only to someone
    /// who can open the store.
    pub async fn create_sign_in_link(&self, tenant: &TenantId) -> Result<String> {
        sessions::create_sign_in_link(&self.db, tenant).await
    }

    /// The session's token. `None` when the link is unknown, used or too old.
    pub async fn use_sign_in_link(&self, link: &str) -> Result<Option<String>> {
        sessions::use_sign_in_link(&self.db, link).await
    }
}
