//! One issuer's signing keys, fetched when they are first needed and again as they rotate.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jsonwebtoken::DecodingKey;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use selvage_domain::Time;
use serde::Deserialize;
use url::Url;

use crate::problem::Failure;

/// Anyone can send a token with a made-up key id, and must not be able to flood the issuer through us.
const LEAST_BETWEEN_FETCHES: Duration = Duration::from_secs(30);
/// How long a key that the issuer has withdrawn still works.
const FRESH_FOR: Duration = Duration::from_secs(10 * 60);
/// How long the keys outlast an outage of the issuer.
const USABLE_FOR: Duration = Duration::from_secs(24 * 3600);
const FETCH_LIMIT: Duration = Duration::from_secs(10);
const MAX_BYTES: usize = 1 << 20;

pub(super) struct Jwks {
    uri: Url,
    fetched: Mutex<Option<Fetched>>,
    /// Held for the whole of a fetch, so that requests which need it share one.
    last_attempt: tokio::sync::Mutex<Option<Time>>,
}

struct Fetched {
    at: Time,
    keys: BTreeMap<String, DecodingKey>,
}

impl Jwks {
    pub(super) fn new(uri: Url) -> Arc<Self> {
        Arc::new(Self { uri, fetched: Mutex::default(), last_attempt: Default::default() })
    }

    pub(super) async fn key(self: &Arc<Self>, id: &str, now: Time) -> Result<DecodingKey, Failure> {
        if let Ok(key) = self.known(id, now, FRESH_FOR) {
            return Ok(key);
        }
        // Spawned, so that a client that hangs up cannot use up an attempt without finishing it.
        tokio::spawn(self.clone().refresh(now)).await.map_err(Failure::internal)?;
        self.known(id, now, USABLE_FOR)
    }

    fn known(&self, id: &str, now: Time, max_age: Duration) -> Result<DecodingKey, Failure> {
        let fetched = self.fetched();
        let usable = fetched.as_ref().filter(|fetched| now < fetched.at.plus(max_age));
        let keys = &usable.ok_or_else(|| Failure::unavailable("the issuer's keys could not be fetched"))?.keys;
        keys.get(id).cloned().ok_or_else(|| Failure::unauthorized("the JWT's key is not one of its issuer's"))
    }

    async fn refresh(self: Arc<Self>, now: Time) {
        let mut last_attempt = self.last_attempt.lock().await;
        if last_attempt.is_some_and(|last| now < last.plus(LEAST_BETWEEN_FETCHES)) {
            return;
        }
        *last_attempt = Some(now);
        match fetch(&self.uri).await {
            Ok(keys) => *self.fetched() = Some(Fetched { at: now, keys }),
            Err(error) => {
                let (host, cause) = (self.uri.host_str(), error.source().map(ToString::to_string));
                tracing::warn!(%error, cause, host, "could not fetch an issuer's keys");
            }
        }
    }

    fn fetched(&self) -> MutexGuard<'_, Option<Fetched>> {
        self.fetched.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Each key is parsed by itself, so that one of a kind that we cannot use does not spoil the rest.
#[derive(Deserialize)]
struct KeySet {
    keys: Vec<serde_json::Value>,
}

async fn fetch(uri: &Url) -> Result<BTreeMap<String, DecodingKey>, Box<dyn Error + Send + Sync>> {
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(FETCH_LIMIT).build()?;
    let response = client.get(uri.clone()).send().await.map_err(reqwest::Error::without_url)?;
    if !response.status().is_success() {
        return Err(format!("the issuer answered {}", response.status()).into());
    }
    let body = axum::body::to_bytes(axum::body::Body::new(reqwest::Body::from(response)), MAX_BYTES).await?;
    let KeySet { keys } = serde_json::from_slice(&body)?;
    Ok(keys.into_iter().filter_map(|key| signing_key(serde_json::from_value(key).ok()?)).collect())
}

fn signing_key(jwk: Jwk) -> Option<(String, DecodingKey)> {
    let key = DecodingKey::from_jwk(&jwk).ok()?;
    let is_for_signing = jwk.common.public_key_use.is_none_or(|purpose| purpose == PublicKeyUse::Signature);
    is_for_signing.then(|| (jwk.common.key_id.unwrap_or_default(), key))
}
