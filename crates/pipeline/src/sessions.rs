//! Browser sessions, and the one-time link that starts one. They are kept in the store, so any process can serve
//! them. Only a token's hash is stored, and a session lasts no longer than the key that opened it.

use std::time::Duration;

use selvage_domain::{Digest, TenantId, Time};
use selvage_storage::{Effect, Expect, Page, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::keys::random;
use crate::tables::Stored;
use crate::{Caller, Result, Service, records};

const SESSION_LIFETIME: Duration = Duration::from_secs(12 * 3600);
const LINK_LIFETIME: Duration = Duration::from_secs(3600);
const SWEPT_AT_ONCE: usize = 100;

impl Service {
    /// Trades an API key for a session's token. `None` when the key is not valid.
    pub async fn open_session(&self, key: &str) -> Result<Option<String>> {
        match self.authenticate_key(key).await? {
            Some(_) => self.issue(Warrant::Key(Digest::of(key)), SESSION_LIFETIME).await.map(Some),
            None => Ok(None),
        }
    }

    /// `None` when the session is unknown or over, or its key has been revoked or has expired.
    pub async fn session_caller(&self, token: &str) -> Result<Option<Caller>> {
        match self.live_session(token).await?.map(|session| session.warrant) {
            Some(Warrant::Key(hash)) => self.caller_of_key(hash).await,
            Some(Warrant::UsedLink(tenant)) => Ok(Some(Caller::local(tenant, "console"))),
            Some(Warrant::UnusedLink(_)) | None => Ok(None),
        }
    }

    pub async fn close_session(&self, token: &str) -> Result<()> {
        let Some(session) = self.live_session(token).await? else { return Ok(()) };
        Ok(self.store.commit(&TenantId::deployment(), &[Effect::Delete(Session::TABLE, session.id)]).await?)
    }

    /// A token that can be traded once, within an hour, for a session as the tenant's admin. Give it only to someone
    /// who can open the store.
    pub async fn create_sign_in_link(&self, tenant: &TenantId) -> Result<String> {
        self.issue(Warrant::UnusedLink(tenant.clone()), LINK_LIFETIME).await
    }

    /// The session's token. `None` when the link is unknown, used or too old.
    pub async fn use_sign_in_link(&self, link: &str) -> Result<Option<String>> {
        let Some(found) = self.live_session(link).await? else { return Ok(None) };
        let (token, expires_at) = (hex::encode(random::<32>()?), self.now().plus(SESSION_LIFETIME));
        let hash = Digest::of(&token);
        // The link's record becomes the session's, so of two who race for it only one ends up with a token.
        let claim = |session: &mut Session| {
            if let Warrant::UnusedLink(tenant) = &session.warrant {
                (session.warrant, session.hash, session.expires_at) =
                    (Warrant::UsedLink(tenant.clone()), hash, expires_at);
            }
        };
        let claimed = self.update_record(&TenantId::deployment(), &found.id, claim).await?;
        Ok(claimed.is_some_and(|session| session.hash == hash).then_some(token))
    }

    async fn live_session(&self, token: &str) -> Result<Option<Session>> {
        let found: Option<Session> = self.record_by(&TenantId::deployment(), "hash", Digest::of(token)).await?;
        Ok(found.filter(|session| self.now() < session.expires_at))
    }

    /// Each new session clears away old ones, so the table needs no timer.
    async fn issue(&self, warrant: Warrant, lifetime: Duration) -> Result<String> {
        let (deployment, now, token) = (TenantId::deployment(), self.now(), hex::encode(random::<32>()?));
        let id = format!("{}-{}", now.sort_key(), hex::encode(random::<8>()?));
        let session = Session { id, hash: Digest::of(&token), warrant, expires_at: now.plus(lifetime) };
        let oldest: Vec<Session> = self.read_records(&deployment, &Select::All, &Page::first(SWEPT_AT_ONCE)).await?;
        let over = oldest.into_iter().filter(|old| old.expires_at <= now);
        let mut effects: Vec<_> = over.map(|old| Effect::Delete(Session::TABLE, old.id)).collect();
        effects.push(records::put(&session, Expect::Absent)?);
        self.store.commit(&deployment, &effects).await?;
        Ok(token)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Session {
    /// Sorts by age.
    id: String,
    hash: Digest,
    warrant: Warrant,
    expires_at: Time,
}

/// What the session's access rests on.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Warrant {
    /// The hash under which the key is stored.
    Key(Digest),
    UnusedLink(TenantId),
    UsedLink(TenantId),
}

impl Stored for Session {
    const TABLE: &Table = &Table { name: "console_sessions", kind: TableKind::Records, indexes: &["hash"] };

    fn key(&self) -> String {
        self.id.clone()
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.hash.to_string())]
    }
}
