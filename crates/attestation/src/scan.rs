//! A connector's signature on a scan.
//!
//! What is signed is the hash of the exact uncompressed body, so that neither side has to hold a whole scan in memory.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use selvage_domain::Digest;
use serde::{Deserialize, Serialize};

use crate::{KeyId, PublicKey, Signature, SigningKey};

/// The HTTP header that carries a [`ScanSignature`].
pub const SCAN_SIGNATURE_HEADER: &str = "selvage-signature";

/// A signature that is not checked yet, written as `{key id}:{signature in base64}`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ScanSignature {
    key_id: KeyId,
    signature: Signature,
}

/// The registered key that signed a scan, with all that it takes to check the signature again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ScanSigner {
    pub key_id: KeyId,
    pub public_key: PublicKey,
    pub signature: Signature,
}

impl ScanSignature {
    pub fn new(key: &SigningKey, body_sha256: Digest) -> Self {
        Self { key_id: key.public().id(), signature: key.sign(&message(body_sha256)) }
    }

    pub fn key_id(&self) -> KeyId {
        self.key_id
    }

    /// `None` unless this key signed this body.
    pub fn verify(&self, public_key: PublicKey, body_sha256: Digest) -> Option<ScanSigner> {
        let signer = ScanSigner { key_id: self.key_id, public_key, signature: self.signature };
        signer.has_signed(body_sha256).then_some(signer)
    }
}

impl ScanSigner {
    pub(crate) fn has_signed(&self, body_sha256: Digest) -> bool {
        self.key_id == self.public_key.id() && self.public_key.has_signed(&message(body_sha256), &self.signature)
    }
}

/// The prefix keeps a signature on a scan from standing for anything else.
fn message(body_sha256: Digest) -> Vec<u8> {
    format!("selvage-scan-v1:{body_sha256}").into_bytes()
}

impl fmt::Display for ScanSignature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.key_id, self.signature)
    }
}

impl FromStr for ScanSignature {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(id, signature): (&str, &str)| Some(Self { key_id: id.parse().ok()?, signature: signature.parse().ok()? });
        text.split_once(':').and_then(parse).ok_or("expected a key id, a colon and an Ed25519 signature in base64")
    }
}
