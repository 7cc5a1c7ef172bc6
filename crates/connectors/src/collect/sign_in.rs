//! Credentials, and the OAuth tokens that they are exchanged for.

use std::fmt;

use reqwest::RequestBuilder;
use selvage_connector_kit::Retry;
use serde::Deserialize;
use tokio::sync::Mutex;
use url::Url;

use super::Failure;
use super::client_key::ClientKey;

const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

/// A password, client secret or token. It never prints.
#[derive(Clone, PartialEq, Eq, Deserialize)]
pub struct Secret(String);

#[derive(Debug, Clone)]
pub(super) enum Credential {
    Password {
        user: String,
        password: Secret,
    },
    Client {
        id: String,
        secret: Secret,
    },
    Key(ClientKey),
    /// Sent as it is, after its scheme.
    Token {
        scheme: &'static str,
        token: Secret,
    },
}

/// A credential in use at one API.
pub(super) struct Session {
    credential: Credential,
    token_url: Url,
    scope: Option<String>,
    token: Mutex<Option<Secret>>,
}

#[derive(Default, Deserialize)]
struct TokenReply {
    access_token: Option<Secret>,
    /// A fixed code. The description beside it can quote the request.
    error: Option<String>,
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl Secret {
    pub(super) fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
    }
}

impl Session {
    pub(super) fn new(credential: Credential, token_url: Url, scope: Option<String>) -> Self {
        Self { credential, token_url, scope, token: Mutex::default() }
    }

    /// The current token, or a new one if the current one is `refused`. A password needs none.
    pub(super) async fn token(
        &self,
        http: &reqwest::Client,
        retry: Retry,
        refused: Option<&Secret>,
    ) -> Result<Option<Secret>, Failure> {
        if matches!(self.credential, Credential::Password { .. } | Credential::Token { .. }) {
            return Ok(None);
        }
        let mut token = self.token.lock().await;
        if token.is_none() || token.as_ref() == refused {
            let call = format!("POST {}", self.token_url);
            let reply = retry.send(|| http.post(self.token_url.clone()).form(&self.token_request())).await;
            let reply = reply.map_err(|error| Failure::of_network(&call, error))?;
            let status = reply.status();
            let TokenReply { access_token, error } = reply.json().await.unwrap_or_default();
            let refusal = || Failure::new(call, format!("{status} ({})", error.as_deref().unwrap_or("no token")));
            *token = Some(access_token.ok_or_else(refusal)?);
        }
        Ok(token.clone())
    }

    fn token_request(&self) -> Vec<(&'static str, String)> {
        let mut form = vec![("grant_type", "client_credentials".to_owned())];
        match &self.credential {
            Credential::Client { id, secret } => {
                form.extend([("client_id", id.clone()), ("client_secret", secret.0.clone())])
            }
            Credential::Key(key) => {
                form.extend([
                    ("client_assertion_type", JWT_BEARER.to_owned()),
                    ("client_assertion", key.assertion(&self.token_url)),
                ]);
            }
            Credential::Password { .. } | Credential::Token { .. } => {}
        }
        form.extend(self.scope.clone().map(|scope| ("scope", scope)));
        form
    }

    pub(super) fn sign(&self, request: RequestBuilder, token: Option<&Secret>) -> RequestBuilder {
        match (&self.credential, token) {
            (Credential::Password { user, password }, _) => request.basic_auth(user, Some(&password.0)),
            (Credential::Token { scheme, token }, _) => {
                request.header("authorization", format!("{scheme} {}", token.0))
            }
            (_, Some(token)) => request.bearer_auth(&token.0),
            (_, None) => request,
        }
    }
}
