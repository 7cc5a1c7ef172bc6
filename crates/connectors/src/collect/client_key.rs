//! A client's private key, with which it signs in by an assertion of its own (RFC 7523).

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject as _;
use serde_json::{Value, json};
use url::Url;

const LIFETIME_SECONDS: u64 = 300;

#[derive(Clone)]
pub(super) struct ClientKey {
    client_id: String,
    key_id: Option<String>,
    pair: Arc<RsaKeyPair>,
}

impl ClientKey {
    pub(super) fn new(client_id: String, pem: &str, key_id: Option<String>) -> Result<Self, String> {
        let pair = match PrivateKeyDer::from_pem_slice(pem.as_bytes()) {
            Ok(PrivateKeyDer::Pkcs8(key)) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok(),
            Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
            _ => None,
        };
        Ok(Self { client_id, key_id, pair: Arc::new(pair.ok_or("the key is not an RSA private key in PEM form")?) })
    }

    /// A new one for each request, since a server takes each only once.
    pub(super) fn assertion(&self, token_url: &Url) -> String {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let mut header = json!({"alg": "RS256"});
        self.key_id.iter().for_each(|id| header["kid"] = id.as_str().into());
        let claims = json!({
            "iss": self.client_id, "sub": self.client_id, "aud": token_url.as_str(), "iat": now,
            "exp": now + LIFETIME_SECONDS, "jti": uuid::Uuid::new_v4().to_string(),
        });
        let signed = [header, claims].map(|part: Value| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.pair.public_modulus_len()];
        // If this fails, the server refuses the blank signature, and that is reported.
        _ = self.pair.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature);
        format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
    }
}

impl fmt::Debug for ClientKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ClientKey(…)")
    }
}
