//! From a JWT to a caller.

use std::sync::Arc;

use jsonwebtoken::errors::{Error, ErrorKind};
use jsonwebtoken::{TokenData, Validation, dangerous};
use selvage_domain::{Digest, Time};
use selvage_pipeline::{AuthMethod, Caller, Principal, Trace};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::issuers::{Issuer, JwtIssuers};
use super::jwks::Jwks;
use crate::problem::Failure;

const CLOCK_SKEW_SECONDS: u64 = 30;

pub(super) struct Verifier {
    issuers: Vec<(Issuer, Arc<Jwks>)>,
}

impl Verifier {
    pub(super) fn new(issuers: JwtIssuers) -> Self {
        Self { issuers: issuers.0.into_iter().map(|issuer| (issuer.clone(), Jwks::new(issuer.jwks_uri))).collect() }
    }

    pub(super) async fn identify(&self, token: &str, now: Time) -> Result<Caller, Failure> {
        // What the token says of itself only picks among the issuers, algorithms and keys that are trusted already.
        let TokenData { header, claims: Unverified { iss } } = dangerous::insecure_decode(token).map_err(refused)?;
        let trusted = self.issuers.iter().find(|(issuer, _)| issuer.issuer == iss);
        let (issuer, jwks) = trusted.ok_or_else(|| refused(ErrorKind::InvalidIssuer.into()))?;
        if !issuer.algorithms.contains(&header.alg) {
            return Err(refused(ErrorKind::InvalidAlgorithm.into()));
        }
        let key = jwks.key(header.kid.as_deref().unwrap_or_default(), now).await?;

        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&issuer.issuer]);
        validation.set_audience(&[&issuer.audience]);
        validation.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
        validation.validate_nbf = true;
        validation.leeway = CLOCK_SKEW_SECONDS;
        let claims = jsonwebtoken::decode(token, &key, &validation).map_err(refused)?.claims;
        caller(issuer, &claims, token)
    }
}

#[derive(Deserialize)]
struct Unverified {
    iss: String,
}

fn caller(issuer: &Issuer, claims: &Map<String, Value>, token: &str) -> Result<Caller, Failure> {
    let subject = claims.get("sub").and_then(Value::as_str).unwrap_or_default();
    let mapping = issuer.mappings.iter().find(|mapping| mapping.matches(subject, claims)).cloned();
    let mapping = mapping.ok_or_else(|| {
        Failure::forbidden(format!("the JWT is valid, but no mapping gives its subject, `{subject}`, a tenant"))
    })?;
    let principal = Principal {
        principal_id: format!("jwt:{}#{subject}", issuer.issuer),
        name: mapping.name,
        auth_method: AuthMethod::Jwt,
        credential_fingerprint: Some(Digest::of(token).to_string().chars().take(16).collect()),
    };
    let (tenant, role, connector_id) = (mapping.tenant, mapping.role, mapping.connector_id);
    Ok(Caller { tenant, role, principal, connector_id, trace: Trace::default() })
}

fn refused(error: Error) -> Failure {
    let reason = match error.kind() {
        ErrorKind::ExpiredSignature => "it is past its expiry",
        ErrorKind::ImmatureSignature => "it is not valid yet",
        ErrorKind::InvalidIssuer => "its issuer is not trusted",
        ErrorKind::InvalidAudience => "it is for another audience",
        ErrorKind::InvalidAlgorithm => "its algorithm is not allowed",
        ErrorKind::InvalidSignature => "its signature does not verify",
        ErrorKind::MissingRequiredClaim(claim) => &format!("it has no `{claim}`"),
        _ => "it is malformed or unsigned",
    };
    Failure::unauthorized(format!("the JWT is refused: {reason}"))
}
