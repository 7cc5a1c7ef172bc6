//! Who is asking, and what they may do.

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, TenantId};
use serde::{Deserialize, Serialize};

/// Someone whose credential has been checked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Caller {
    pub tenant: TenantId,
    pub role: Role,
    pub principal: Principal,
    /// When set, the credential can send scans for this connector only.
    pub connector_id: Option<ConnectorId>,
    pub trace: Trace,
}

impl Caller {
    /// Whoever can open the store directly is its tenants' admin.
    pub fn local(tenant: TenantId, user: &str) -> Self {
        let principal = Principal {
            principal_id: format!("local:{user}"),
            name: None,
            auth_method: AuthMethod::Local,
            credential_fingerprint: None,
        };
        Self { tenant, role: Role::Admin, principal, connector_id: None, trace: Trace::default() }
    }

    pub fn may(&self, needed: Role) -> bool {
        if needed == Role::Operator { self.is_operator() } else { self.role.includes(needed) }
    }

    /// Whether it may see across tenants. No identity provider can grant that.
    pub(crate) fn is_operator(&self) -> bool {
        self.is_local() || (self.role == Role::Operator && self.principal.auth_method == AuthMethod::ApiKey)
    }

    pub(crate) fn is_local(&self) -> bool {
        self.principal.auth_method == AuthMethod::Local
    }

    pub(crate) fn acting(&self, reason: Option<String>) -> Action {
        Action { by: self.principal.clone(), reason, trace: self.trace.clone() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Sends scans and receipts, and reads nothing but the answer.
    Ingest,
    /// Reads everything in its tenant.
    Read,
    /// Does everything in its tenant.
    Admin,
    /// Runs the deployment: an admin of its tenant who also sees how every tenant is doing. Only direct access to the
    /// store can make such a key.
    Operator,
}

impl Role {
    pub fn includes(self, needed: Self) -> bool {
        self == needed || self == Self::Operator || (self == Self::Admin && needed != Self::Operator)
    }
}

/// A verified identity, as it is recorded on what it did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Principal {
    /// Each credential has its own.
    pub principal_id: String,
    pub name: Option<String>,
    pub auth_method: AuthMethod,
    /// Identifies the credential without revealing it.
    pub credential_fingerprint: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AuthMethod {
    ApiKey,
    /// A token from a trusted issuer.
    Jwt,
    /// Direct access to the store, with no server.
    Local,
}

/// Ties a job and its log lines to the request that caused it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    pub request_id: Option<String>,
    /// The W3C trace context.
    pub traceparent: Option<String>,
}

/// Who did something by hand, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    pub by: Principal,
    pub reason: Option<String>,
    #[serde(flatten)]
    pub trace: Trace,
}
