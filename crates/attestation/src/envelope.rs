//! The Dead Simple Signing Envelope. It signs exact bytes, so nothing has to be canonicalised.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Flaw, KeyId, PublicKey, Signature, SigningKey};

const IN_TOTO: &str = "application/vnd.in-toto+json";

/// A DSSE envelope around an in-toto statement. It has no signatures if its writer had no key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Envelope {
    payload_type: String,
    /// The statement, in base64.
    payload: String,
    signatures: Vec<EnvelopeSignature>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EnvelopeSignature {
    pub keyid: KeyId,
    pub sig: Signature,
}

impl Envelope {
    /// The file that an export or an archive holds.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Flaw> {
        serde_json::to_vec(self).map_err(Flaw::new)
    }

    /// Takes only what [`Envelope::to_bytes`] writes, so that no byte of a file can change unnoticed.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Flaw> {
        let envelope: Self =
            serde_json::from_slice(bytes).map_err(|error| Flaw::new(format!("it is not a DSSE envelope: {error}")))?;
        Flaw::unless(envelope.to_bytes()? == bytes, || "it was reformatted after it was written".to_owned())?;
        Ok(envelope)
    }

    pub(crate) fn seal(statement: &[u8], keys: &[SigningKey]) -> Self {
        let message = pre_authentication_encoding(statement);
        let sign = |key: &SigningKey| EnvelopeSignature { keyid: key.public().id(), sig: key.sign(&message) };
        let signatures = keys.iter().map(sign).collect();
        Self { payload_type: IN_TOTO.to_owned(), payload: BASE64_STANDARD.encode(statement), signatures }
    }

    pub(crate) fn statement(&self) -> Result<Vec<u8>, Flaw> {
        Flaw::unless(self.payload_type == IN_TOTO, || format!("its payloadType is not {IN_TOTO}"))?;
        BASE64_STANDARD.decode(&self.payload).map_err(|error| Flaw::new(format!("its payload is not base64: {error}")))
    }

    /// The statement names its signers, so a signature can be neither stripped off nor added afterwards.
    pub(crate) fn check_signed_by(&self, statement: &[u8], signers: &[PublicKey]) -> Result<(), Flaw> {
        let (found, named) = (self.signatures.len(), signers.len());
        Flaw::unless(found == named, || format!("it has {found} signatures, and its statement names {named} signers"))?;
        let message = pre_authentication_encoding(statement);
        signers.iter().zip(&self.signatures).try_for_each(|(key, EnvelopeSignature { keyid, sig })| {
            let is_valid = *keyid == key.id() && key.has_signed(&message, sig);
            Flaw::unless(is_valid, || format!("the signature of key {} does not match its content", key.id()))
        })
    }
}

fn pre_authentication_encoding(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {IN_TOTO} {} ", IN_TOTO.len(), payload.len()).as_bytes(), payload].concat()
}
