//! Ed25519 keys, in the PEM forms that OpenSSL reads and writes.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair as _, UnparsedPublicKey};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use rustls_pki_types::pem::PemObject as _;
use rustls_pki_types::{PrivatePkcs8KeyDer, SubjectPublicKeyInfoDer};
use selvage_domain::{Digest, hex_id, serde_as_text};

/// What precedes the 32 bytes of an Ed25519 key in its SubjectPublicKeyInfo (RFC 8410).
const PUBLIC_KEY_PREFIX: [u8; 12] = [0x30, 0x2a, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x03, 0x21, 0x00];

hex_id!(
    /// The first half of the SHA-256 of a public key's DER form.
    KeyId,
    16
);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidKey {
    #[error("expected an unencrypted Ed25519 private key in PEM, as `openssl genpkey -algorithm ed25519` writes it")]
    Private,
    #[error("expected an Ed25519 public key: PEM as `openssl pkey -pubout` writes it, or its 32 bytes in base64")]
    Public,
    #[error("expected the 64 bytes of an Ed25519 signature in base64")]
    Signature,
}

/// A private key. Its `Debug` shows only its id.
#[derive(Clone)]
pub struct SigningKey {
    pair: Arc<Ed25519KeyPair>,
    public: PublicKey,
}

impl SigningKey {
    /// `seed` must be secret and random.
    pub fn from_seed(seed: &[u8; 32]) -> Result<Self, InvalidKey> {
        Self::of(Ed25519KeyPair::from_seed_unchecked(seed).map_err(|_| InvalidKey::Private)?)
    }

    /// Every key in the text, in order. There is at least one.
    pub fn all_from_pem(text: &str) -> Result<Vec<Self>, InvalidKey> {
        let read =
            |der: PrivatePkcs8KeyDer<'_>| Ed25519KeyPair::from_pkcs8_maybe_unchecked(der.secret_pkcs8_der()).ok();
        let keys: Vec<_> = PrivatePkcs8KeyDer::pem_slice_iter(text.as_bytes())
            .map(|der| der.ok().and_then(read).ok_or(InvalidKey::Private).and_then(Self::of))
            .collect::<Result<_, _>>()?;
        if keys.is_empty() { Err(InvalidKey::Private) } else { Ok(keys) }
    }

    /// The secret itself.
    pub fn to_pem(&self) -> Result<String, InvalidKey> {
        Ok(pem("PRIVATE KEY", self.pair.to_pkcs8v1().map_err(|_| InvalidKey::Private)?.as_ref()))
    }

    pub fn public(&self) -> PublicKey {
        self.public
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Signature {
        let signature = self.pair.sign(message);
        Signature(std::array::from_fn(|index| signature.as_ref()[index]))
    }

    fn of(pair: Ed25519KeyPair) -> Result<Self, InvalidKey> {
        let public = PublicKey(pair.public_key().as_ref().try_into().map_err(|_| InvalidKey::Private)?);
        Ok(Self { pair: Arc::new(pair), public })
    }
}

impl FromStr for SigningKey {
    type Err = InvalidKey;

    /// The first key in some PEM text.
    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        Self::all_from_pem(text)?.into_iter().next().ok_or(InvalidKey::Private)
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SigningKey({})", self.public.id())
    }
}

/// Written as its 32 bytes in base64, and read from that or from PEM.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PublicKey([u8; 32]);

impl PublicKey {
    pub fn id(&self) -> KeyId {
        let hash = Digest::of(self.der());
        KeyId(std::array::from_fn(|index| hash.as_bytes()[index]))
    }

    pub fn to_pem(&self) -> String {
        pem("PUBLIC KEY", &self.der())
    }

    pub(crate) fn has_signed(&self, message: &[u8], signature: &Signature) -> bool {
        UnparsedPublicKey::new(&ED25519, self.0).verify(message, &signature.0).is_ok()
    }

    fn der(&self) -> Vec<u8> {
        [PUBLIC_KEY_PREFIX.as_slice(), &self.0].concat()
    }
}

impl FromStr for PublicKey {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        let bytes = match SubjectPublicKeyInfoDer::from_pem_slice(text.as_bytes()) {
            Ok(der) => der.strip_prefix(&PUBLIC_KEY_PREFIX).map(<[u8]>::to_vec),
            Err(_) => BASE64_STANDARD.decode(text.trim()).ok(),
        };
        bytes.and_then(|bytes| bytes.try_into().ok()).map(Self).ok_or(InvalidKey::Public)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64_STANDARD.encode(self.0))
    }
}

serde_as_text!(PublicKey, { "type": "string", "description": "An Ed25519 key: 32 bytes in base64. PEM is accepted." });

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Signature([u8; 64]);

impl FromStr for Signature {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        let bytes = BASE64_STANDARD.decode(text).ok();
        bytes.and_then(|bytes| bytes.try_into().ok()).map(Self).ok_or(InvalidKey::Signature)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64_STANDARD.encode(self.0))
    }
}

serde_as_text!(Signature, { "type": "string", "description": "An Ed25519 signature in base64." });

/// Either kind of key is at most 48 bytes, which fit on one line.
fn pem(label: &str, der: &[u8]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64_STANDARD.encode(der))
}
