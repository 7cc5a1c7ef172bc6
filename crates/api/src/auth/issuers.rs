//! Which JWT issuers are trusted, and what each of their subjects may do.

use std::collections::BTreeMap;
use std::io::Read;

use jsonwebtoken::{Algorithm, AlgorithmFamily};
use selvage_domain::{ConnectorId, TenantId};
use selvage_pipeline::Role;
use serde::Deserialize;
use serde_json::{Map, Value};
use url::{Host, Url};

/// The trusted issuers. The default trusts none.
#[derive(Debug, Clone, Default)]
pub struct JwtIssuers(pub(super) Vec<Issuer>);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidIssuers(String);

impl JwtIssuers {
    /// Reads and checks the JSON file that `SELVAGE_JWT_ISSUERS` names.
    pub fn read(file: impl Read) -> Result<Self, InvalidIssuers> {
        let mut parser = serde_json::Deserializer::from_reader(encoding_rs_io::DecodeReaderBytes::new(file));
        let File { issuers } =
            serde_path_to_error::deserialize(&mut parser).map_err(|error| InvalidIssuers(error.to_string()))?;
        parser.end().map_err(|error| InvalidIssuers(error.to_string()))?;
        for (index, issuer) in issuers.iter().enumerate() {
            let is_repeat = issuers[..index].iter().any(|earlier| earlier.issuer == issuer.issuer);
            let fault = if is_repeat { Some("issuer: it is listed twice".to_owned()) } else { issuer.fault() };
            if let Some(fault) = fault {
                return Err(InvalidIssuers(format!("issuers[{index}].{fault}")));
            }
        }
        Ok(Self(issuers))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    issuers: Vec<Issuer>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Issuer {
    pub(super) issuer: String,
    pub(super) audience: String,
    pub(super) jwks_uri: Url,
    #[serde(default = "default_algorithms")]
    pub(super) algorithms: Vec<Algorithm>,
    /// The first that matches decides.
    pub(super) mappings: Vec<Mapping>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Mapping {
    subject: Option<String>,
    #[serde(default)]
    claims: BTreeMap<String, String>,
    pub(super) tenant: TenantId,
    pub(super) role: Role,
    pub(super) connector_id: Option<ConnectorId>,
    pub(super) name: Option<String>,
}

impl Issuer {
    fn fault(&self) -> Option<String> {
        let is_loopback = match self.jwks_uri.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let is_shared_secret = |algorithm| AlgorithmFamily::Hmac.algorithms().contains(algorithm);
        if !(self.jwks_uri.scheme() == "https" || self.jwks_uri.scheme() == "http" && is_loopback) {
            Some("jwks_uri: it must be https, unless it is on this machine".to_owned())
        } else if self.algorithms.is_empty() || self.algorithms.iter().any(is_shared_secret) {
            Some("algorithms: list one or more public-key algorithms, such as RS256".to_owned())
        } else {
            let mut mappings = self.mappings.iter().enumerate();
            mappings.find_map(|(index, mapping)| Some(format!("mappings[{index}]: {}", mapping.fault()?)))
        }
    }
}

impl Mapping {
    /// A claim that is a list, such as `roles`, matches when it holds the value.
    pub(super) fn matches(&self, subject: &str, claims: &Map<String, Value>) -> bool {
        let holds = |(name, wanted): (&String, &String)| match claims.get(name) {
            Some(Value::Array(values)) => values.iter().any(|value| value == wanted),
            value => value.is_some_and(|value| value == wanted),
        };
        self.subject.as_ref().is_none_or(|wanted| wanted == subject) && self.claims.iter().all(holds)
    }

    fn fault(&self) -> Option<&'static str> {
        if self.subject.is_none() && self.claims.is_empty() {
            // An issuer such as GitHub's gives anyone a token for any audience.
            Some("give `subject` or `claims`, or every token of this issuer would match")
        } else if self.role == Role::Operator {
            Some("only an API key can have the `operator` role")
        } else if self.connector_id.is_some() && self.role != Role::Ingest {
            Some("only the `ingest` role can be bound to a connector")
        } else {
            None
        }
    }
}

fn default_algorithms() -> Vec<Algorithm> {
    vec![Algorithm::RS256, Algorithm::ES256]
}
