//! The types of finding, and how serious one is.

use schemars::JsonSchema;
use selvage_domain::Assurance;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum FindingType {
    ReachableSensitiveDomain,
    AdminAccess,
    ExternalEgress,
    OrphanedOwnership,
    DormantAuthority,
    BroadTrust,
    UnresolvedTrust,
    PublicAccess,
    ExternalAccess,
    BorrowedAccess,
    AgentWayOut,
    SharedAgentIdentity,
    LeaverAccess,
    AssertionViolated,
}

/// From the least to the most serious.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, Display, EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Sensitivity {
    Confidential,
    Restricted,
}

impl FindingType {
    /// What every finding of this type says, in one sentence.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::ReachableSensitiveDomain => {
                "A workload, identity, person or outsider can reach a sensitive resource."
            }
            Self::AdminAccess => "A workload, identity, person or outsider is, or can become, an administrator.",
            Self::ExternalEgress => "A workload can call a host outside the estate.",
            Self::OrphanedOwnership => "An agent, or a workload or identity with access, has no active owner.",
            Self::DormantAuthority => "A workload or identity has access that it has not used.",
            Self::BroadTrust => "A role trusts callers that it does not name.",
            Self::UnresolvedTrust => "A role trusts a deleted principal, or an account or tenant that is not scanned.",
            Self::PublicAccess => "Anyone can use a resource.",
            Self::ExternalAccess => "An account or organisation outside the estate can use a resource.",
            Self::BorrowedAccess => "People or outsiders reach sensitive data through an agent, and not without it.",
            Self::AgentWayOut => "An agent that many or outsiders can call reads sensitive data and can call out.",
            Self::SharedAgentIdentity => "An agent acts as an identity that other workloads act as too.",
            Self::LeaverAccess => "A person is disabled in their home directory, and has a live account elsewhere.",
            Self::AssertionViolated => "Something has access that one of the company's own rules forbids.",
        }
    }
}

impl Severity {
    /// One step lower for each step by which the way there is less than `configured`.
    pub(crate) fn given(self, assurance: Assurance) -> Self {
        match assurance {
            Assurance::Configured => self,
            Assurance::Conditional => self.lower(),
            Assurance::Inferred => self.lower().lower(),
        }
    }

    pub(crate) fn lower(self) -> Self {
        match self {
            Self::Critical => Self::High,
            Self::High => Self::Medium,
            Self::Medium | Self::Low => Self::Low,
        }
    }
}
