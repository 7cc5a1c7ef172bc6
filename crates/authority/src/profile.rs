//! What a system says about an entity for the sake of findings.

use schemars::JsonSchema;
use selvage_domain::ConnectorId;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::Agent;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Profile {
    /// The accounts, tenants and [sites](site) that it shows to be part of the estate.
    pub places: Vec<String>,
    /// The connectors whose logs would show that it was used. `None` leaves it to `usage_tracked`.
    pub watchers: Option<Vec<ConnectorId>>,
    pub trusts: Vec<Trust>,
    /// Who can make it act, where that is more than itself.
    pub exposure: Exposure,
    pub people: Option<People>,
    pub agent: Option<Agent>,
    /// A workload that only stands for whatever a service may run as an identity.
    pub is_stand_in: bool,
    pub outsider: Option<Outsider>,
    pub setup: Option<Setup>,
    /// Only on a policy or role that is a bundle of permissions.
    pub editing: Editing,
}

/// Where a risk starts, from the least to the most exposed.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Exposure {
    /// One workload, identity or person.
    #[default]
    Single,
    /// An AI agent, which follows what it reads.
    Agent,
    /// Many people, a whole other account, or any branch or pull request.
    Broad,
    /// An account, tenant or guest outside the estate.
    External,
    /// Anyone.
    Public,
}

/// How an identity stands for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum People {
    /// It may be a person's, or a program's.
    User,
    Group,
    /// People and groups sign in to it, and it leads on to one role.
    PermissionSet,
    /// All the users of a system, whom nothing lists.
    Everyone,
}

/// An entity that stands for callers whom no scan lists.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outsider {
    /// What a trust in it names.
    pub party: Option<Party>,
    /// It is the tenant's own once this place is part of the estate.
    pub own_place: Option<String>,
    /// It is also taken to be while this place is not, since nothing then tells the two apart.
    pub telling_place: Option<String>,
}

/// An identity whose name and trust are those that a vendor gives it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setup {
    /// Such as `Control Tower`.
    pub name: &'static str,
    pub rights: SetupRights,
    /// The account that it trusts, if the vendor's own would trust one.
    pub manager: Option<Manager>,
}

/// What a vendor's identity is meant to have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetupRights {
    /// Whatever it has. Nobody else can make or change it.
    Sealed,
    Administrator,
    /// The vendor's own policies, short of an administrator's.
    Limited,
    /// What the customer chose for it, elsewhere.
    Chosen,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Manager {
    /// The part that the account plays, such as `management`. An estate has one account for each.
    pub part: &'static str,
    pub account: String,
    /// The places that show that the account is scanned, that it plays the part, and that some account is known to.
    pub scanned_place: String,
    pub confirming_place: String,
    pub telling_place: String,
}

/// Whether the customer can change what a policy or role allows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Editing {
    #[default]
    Own,
    /// Yes, and it is made to have many holders.
    Shared,
    /// No. It can only be taken from a holder.
    Fixed,
}

/// Somebody that an entity lets in, beyond the callers that can be seen.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trust {
    pub party: Party,
    pub openness: Openness,
    /// The keys of the conditions that really keep callers out.
    pub guards: Vec<String>,
    /// The party is no stranger once any of these places is part of the estate.
    pub places: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Openness {
    /// Nobody can use it any longer.
    Dead,
    /// One account or tenant.
    Named,
    /// All the subjects of a private issuer.
    Wide,
    /// Anyone who signs up.
    Public,
}

/// Whom a role trusts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[schemars(rename = "TrustedParty")]
#[non_exhaustive]
pub enum Party {
    Anyone,
    Subjects { provider: String, pattern: String },
    DeletedPrincipal { id: String },
    AwsAccount { id: String },
    EntraTenant { id: String },
}

/// The place that a host, or a part of one, stands for.
pub fn site(host: &str) -> String {
    format!("site/{}", host.to_lowercase())
}

impl Party {
    /// What tells it from the role's other parties.
    pub fn key(&self) -> Vec<&str> {
        match self {
            Self::Anyone => Vec::new(),
            Self::Subjects { provider, pattern } => vec![provider, pattern],
            Self::DeletedPrincipal { id } | Self::AwsAccount { id } | Self::EntraTenant { id } => vec![id],
        }
    }

    pub fn is_broad(&self) -> bool {
        matches!(self, Self::Anyone | Self::Subjects { .. })
    }

    /// Ends the sentence "The role trusts …".
    pub fn name(&self) -> String {
        match self {
            Self::Anyone => "every AWS principal".to_owned(),
            Self::Subjects { provider, pattern } if pattern == "*" => format!("every subject of {provider}"),
            Self::Subjects { provider, pattern } => format!("every subject of {provider} that fits {pattern}"),
            Self::DeletedPrincipal { id } => format!("the deleted principal {id}"),
            Self::AwsAccount { id } => format!("account {id}, which is not scanned"),
            Self::EntraTenant { id } => format!("Entra tenant {id}, which is not scanned"),
        }
    }

    /// Starts the sentence "… can read the data".
    pub fn any_member(&self) -> String {
        match self {
            Self::Anyone => "any AWS principal".to_owned(),
            Self::Subjects { provider, pattern } => {
                let member = match provider.as_str() {
                    "token.actions.githubusercontent.com" => "GitHub repository".to_owned(),
                    "gitlab.com" => "GitLab project".to_owned(),
                    _ => format!("subject of {provider}"),
                };
                match pattern.as_str() {
                    "*" | "repo:*" => format!("any {member}"),
                    _ => format!("any {member} that fits {pattern}"),
                }
            }
            Self::DeletedPrincipal { .. } => self.name(),
            Self::AwsAccount { id } => format!("account {id}"),
            Self::EntraTenant { id } => format!("Entra tenant {id}"),
        }
    }

    /// Ends the sentence "In its trust policy, …".
    pub fn remedy(&self) -> String {
        match self {
            Self::Anyone => "replace the principal `*` with the roles that need it".to_owned(),
            Self::Subjects { provider, .. } => {
                let subjects = if provider.contains("github") { "repositories" } else { "subjects" };
                format!("name the {subjects} that need it in a condition on `{provider}:sub`")
            }
            Self::DeletedPrincipal { id } => format!("remove the principal {id}"),
            Self::AwsAccount { id } => format!("remove account {id}, or scan that account if it is yours"),
            Self::EntraTenant { id } => format!("remove tenant {id}, or scan that tenant if it is yours"),
        }
    }
}
