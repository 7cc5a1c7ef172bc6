//! Submits scans to a Selvage server.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE};
use selvage_attestation::{SCAN_SIGNATURE_HEADER, ScanSignature, SigningKey};
use selvage_domain::scan::{Scan, ScanError};
use selvage_domain::{Digest, SyncId};
use serde::Deserialize;
use url::Url;

use crate::Retry;

/// It has no `Debug`, because it holds the API key.
pub struct Client {
    http: reqwest::Client,
    url: Url,
    api_key: String,
    retry: Retry,
    signing_key: Option<SigningKey>,
}

/// The sync that a scan became.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Submitted {
    pub sync_id: SyncId,
    /// `pending`, `running`, `completed` or `failed`.
    pub status: String,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SubmitError {
    #[error("the server's address must be an http or https URL")]
    Address,
    #[error(transparent)]
    Invalid(#[from] ScanError),
    #[error("could not encode the scan: {0}")]
    Encoding(#[from] std::io::Error),
    #[error("could not talk to the server: {0}")]
    Network(#[from] reqwest::Error),
    /// `problem` is the server's RFC 9457 problem document.
    #[error("the server answered {status}: {problem}")]
    Refused { status: u16, problem: String },
}

impl Client {
    /// `server` is the address without `/api/v1`. The key needs the `ingest` role.
    pub fn new(server: &str, api_key: impl Into<String>) -> Result<Self, SubmitError> {
        let url = format!("{}/api/v1/ingest/normalized-graph", server.trim_end_matches('/'));
        let url = crate::endpoint_uri(&url).ok_or(SubmitError::Address)?;
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(30))
            .timeout(Duration::from_secs(30 * 60))
            .build()?;
        Ok(Self { http, url, api_key: api_key.into(), retry: Retry::default(), signing_key: None })
    }

    #[must_use]
    pub fn with_retry(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// Signs each scan. An admin must first register the key's public half for the connector.
    #[must_use]
    pub fn with_signing_key(self, key: SigningKey) -> Self {
        Self { signing_key: Some(key), ..self }
    }

    /// Checks the scan, then sends it compressed. Its sync id makes a repeat harmless.
    pub async fn submit(&self, scan: &Scan) -> Result<Submitted, SubmitError> {
        let scan = crate::validate(scan, SystemTime::now().into())?;
        let mut encoder = zstd::Encoder::new(Vec::new(), 0)?;
        serde_json::to_writer(&mut encoder, &*scan).map_err(std::io::Error::from)?;
        let body = Bytes::from(encoder.finish()?);
        let sign = |key| Digest::of_reader(zstd::Decoder::new(&*body)?).map(|hash| ScanSignature::new(key, hash));
        let signature = self.signing_key.as_ref().map(sign).transpose()?;
        let request = || {
            let mut request = self.http.post(self.url.clone()).bearer_auth(&self.api_key);
            if let Some(signature) = signature {
                request = request.header(SCAN_SIGNATURE_HEADER, signature.to_string());
            }
            request.header(CONTENT_TYPE, "application/json").header(CONTENT_ENCODING, "zstd").body(body.clone())
        };
        let reply = self.retry.send(request).await?;
        if reply.status().is_success() {
            Ok(reply.json().await?)
        } else {
            Err(SubmitError::Refused { status: reply.status().as_u16(), problem: reply.text().await? })
        }
    }
}
