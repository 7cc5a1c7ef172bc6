//! The part of a finding that follows from the graph and the settings alone. It names entities by id, so a rename
//! changes no finding.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use schemars::JsonSchema;
use selvage_authority::{Exposure, Levels, Party};
use selvage_domain::{Assurance, ConnectorId, Digest, EntityId, Hasher, Time};
use selvage_path_materializer::PathId;
use serde::{Deserialize, Serialize};

use crate::{AccountState, Cause, Coverage, FindingType, Sensitivity, Severity};

/// How many paths, owners or actions a finding lists.
pub(crate) const LISTED: usize = 20;

selvage_domain::hex_id!(
    /// Follows from a finding's type, its entity and what it is about, so a finding that returns has its old id.
    FindingId,
    16
);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observation {
    pub entity_id: EntityId,
    pub severity: Severity,
    pub detail: Arc<Detail>,
    /// `None` for a finding about a trust, which needs no way there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// What all its ways together allow on a resource.
    #[serde(default, skip_serializing_if = "Levels::is_empty")]
    pub levels: Levels,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Coverage::is_empty")]
    pub coverage: Coverage,
    /// The surest first. Only a workload has paths.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub path_ids: Vec<PathId>,
    pub path_count: u64,
    /// Where all those paths end, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub destination_ids: Vec<EntityId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exposure: Exposure,
    /// The role or workload by which an outsider gets in. Each of those has findings of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entrance_id: Option<EntityId>,
    /// The strangers that its entity stands for, or lets in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub party: Option<Party>,
    /// How many people a group or permission set speaks for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub people: u64,
    /// Its entity is a person, or a user that may be one's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_person: bool,
    /// The resource's own policy, if that lets it in and no grant on any of its ways names the resource. From another
    /// account, the resource itself.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub admitted_by: Option<EntityId>,
    /// `None` on a finding that an earlier release stored.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Arc<Cause>>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vendor: Option<Box<Vendor>>,
    /// What a [`Detail::Many`] stands for. It is stored apart, under the detail's `list_id`.
    #[doc(hidden)]
    #[serde(skip)]
    pub parts: Parts,
}

/// Who set up what a finding is about, if that is as they leave it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vendor {
    pub name: String,
    /// Set when that holds only if the account that it trusts plays a part that nothing confirms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub presumption: Option<Presumption>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Presumption {
    pub part: String,
    pub account: String,
    pub is_scanned: bool,
}

/// One of the findings that a bundle stands for, without what would differ from one entity to the next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub detail: Arc<Detail>,
    #[serde(default, skip_serializing_if = "Levels::is_empty")]
    pub levels: Levels,
    #[serde(default, skip_serializing_if = "Coverage::is_empty")]
    pub coverage: Coverage,
}

/// All are equal, since a detail's `list_id` already says whether two lists are.
#[derive(Debug, Clone, Default, Eq)]
pub struct Parts(pub Option<Arc<[Part]>>);

impl PartialEq for Parts {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Parts {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The surest way that shows a finding to be true.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Witness {
    /// From the finding's entity to the holder, or to the connection. Both ends are included.
    pub route: Vec<EntityId>,
    /// The holder's roles, then a permission, then its destination. Empty when the route ends at a connection.
    pub chain: Vec<EntityId>,
    /// The first 20 of the actions that matter to the finding.
    pub actions: Arc<[String]>,
    pub assurance: Assurance,
    /// The steps of the route that gain rights by using them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub escalations: Vec<Escalation>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "WitnessEscalation")]
#[non_exhaustive]
pub struct Escalation {
    pub from_id: EntityId,
    pub to_id: EntityId,
    pub technique: String,
    /// The actions or roles that it takes.
    pub rights: Vec<String>,
}

/// What a finding is about.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[schemars(rename = "FindingDetail")]
#[non_exhaustive]
pub enum Detail {
    Sensitive {
        /// Its ARN or ARM id, or else its entity's id.
        resource: String,
        /// Null when only the tenant's settings name it.
        resource_id: Option<EntityId>,
        sensitivity: Sensitivity,
    },
    Admin {
        /// The destination that stands for the account, subscription or directory.
        scope_id: EntityId,
        aws_account_id: Option<String>,
    },
    Egress {
        host: String,
    },
    Orphaned {
        /// The first 20 owners that are gone or disabled. Empty when it has none.
        owner_ids: Vec<EntityId>,
    },
    Dormant {
        /// The connectors whose logs would show a use.
        watchers: Vec<ConnectorId>,
        created_at: Option<Time>,
        /// Null when no use is known.
        last_used_at: Option<Time>,
    },
    Trust {
        party: Party,
        /// The keys of the conditions that keep some of the party out, on the least guarded statement.
        condition_keys: Vec<String>,
    },
    /// An outsider's own access to a resource.
    Shared {
        resource_id: EntityId,
        is_public: bool,
    },
    /// Sensitive access that the entity has only by calling an agent.
    Borrowed {
        agent_id: EntityId,
        /// The worst of the resources, which the witness shows.
        first: Arc<Detail>,
        count: u64,
    },
    /// An agent that reads `first`, and can call `host`.
    WayOut {
        first: Arc<Detail>,
        host: String,
        /// The outsider, or the identity that is open to many, that can call it. Null when `people` says who can.
        caller_id: Option<EntityId>,
        people: u64,
    },
    SharedIdentity {
        identity_ids: Vec<EntityId>,
        /// The first 20 of the other workloads.
        workload_ids: Vec<EntityId>,
        count: u64,
    },
    /// A live account, whose person's home account is disabled or removed.
    Leaver {
        home_id: EntityId,
        home_state: AccountState,
        state: AccountState,
    },
    /// Access that an assertion forbids.
    Breach {
        assertion: String,
        /// The worst of what it reaches, which the witness shows.
        first: Arc<Detail>,
        count: u64,
        /// The first 20, by address or else by entity id.
        targets: Vec<String>,
        /// Set when exceptions cover all of it: the one that ends first.
        exception: Option<Excuse>,
    },
    /// A resource or an identity that is not sensitive. It is only ever the `first` of a breach.
    Resource {
        resource: String,
        resource_id: Option<EntityId>,
    },
    /// A bundle: it stands for an entity's findings of one type and severity about targets that many others reach too.
    Many {
        /// That of the part that the witness shows.
        first: Arc<Detail>,
        count: u64,
        /// The same for all bundles of the same targets.
        list_id: Digest,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Excuse {
    pub reason: String,
    pub until: Time,
}

impl Detail {
    /// Whether it is a breach that has a target which the earlier one lacked.
    #[doc(hidden)]
    pub fn gains_on(&self, earlier: &Self) -> bool {
        let (Self::Breach { count, targets, .. }, Self::Breach { count: had, targets: known, .. }) = (self, earlier)
        else {
            return false;
        };
        count > had || (*had == known.len() as u64 && targets.iter().any(|target| !known.contains(target)))
    }

    pub(crate) fn target_name(&self) -> String {
        match self {
            Self::Sensitive { resource, .. } | Self::Resource { resource, .. } => resource.clone(),
            _ => self.target_id().map(|id| id.to_string()).unwrap_or_default(),
        }
    }

    /// Itself, or the first part of a bundle.
    #[doc(hidden)]
    pub fn first(&self) -> &Self {
        if let Self::Many { first, .. } = self { first } else { self }
    }

    /// The resource that an agent lends or could send out, or that is reached against an assertion.
    pub(crate) fn lent(&self) -> Option<&Self> {
        match self {
            Self::Borrowed { first, .. } | Self::WayOut { first, .. } | Self::Breach { first, .. } => Some(first),
            _ => None,
        }
    }

    /// What its witness leads to.
    #[doc(hidden)]
    pub fn reached(&self) -> &Self {
        self.lent().unwrap_or(self.first())
    }

    /// The entities that it names beside its target.
    fn other_ids(&self) -> Vec<EntityId> {
        match self {
            Self::Orphaned { owner_ids } => owner_ids.clone(),
            Self::Borrowed { agent_id, .. } => vec![*agent_id],
            Self::WayOut { caller_id, .. } => Vec::from_iter(*caller_id),
            Self::SharedIdentity { identity_ids, workload_ids, .. } => [identity_ids.as_slice(), workload_ids].concat(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn count(&self) -> u64 {
        if let Self::Many { count, .. } = self { *count } else { 1 }
    }

    /// The entity that it names as its target.
    #[doc(hidden)]
    pub fn target_id(&self) -> Option<EntityId> {
        match *self {
            Self::Sensitive { resource_id, .. } | Self::Resource { resource_id, .. } => resource_id,
            Self::Admin { scope_id: id, .. } | Self::Shared { resource_id: id, .. } => Some(id),
            Self::Leaver { home_id, .. } => Some(home_id),
            _ => self.lent()?.target_id(),
        }
    }

    pub(crate) fn finding_type(&self) -> FindingType {
        match self {
            Self::Sensitive { .. } => FindingType::ReachableSensitiveDomain,
            Self::Admin { .. } => FindingType::AdminAccess,
            Self::Egress { .. } => FindingType::ExternalEgress,
            Self::Orphaned { .. } => FindingType::OrphanedOwnership,
            Self::Dormant { .. } => FindingType::DormantAuthority,
            Self::Trust { party, .. } if party.is_broad() => FindingType::BroadTrust,
            Self::Trust { .. } => FindingType::UnresolvedTrust,
            Self::Shared { is_public: true, .. } => FindingType::PublicAccess,
            Self::Shared { .. } => FindingType::ExternalAccess,
            Self::Borrowed { .. } => FindingType::BorrowedAccess,
            Self::WayOut { .. } => FindingType::AgentWayOut,
            Self::SharedIdentity { .. } => FindingType::SharedAgentIdentity,
            Self::Leaver { .. } => FindingType::LeaverAccess,
            Self::Breach { .. } | Self::Resource { .. } => FindingType::AssertionViolated,
            Self::Many { first, .. } => first.finding_type(),
        }
    }
}

impl Observation {
    pub(crate) fn new(entity_id: EntityId, severity: Severity, detail: impl Into<Arc<Detail>>) -> Self {
        let (path_ids, destination_ids) = (Vec::new(), Vec::new());
        Self {
            entity_id,
            severity,
            detail: detail.into(),
            witness: None,
            levels: Levels::default(),
            coverage: Coverage::default(),
            path_ids,
            path_count: 0,
            destination_ids,
            exposure: Exposure::default(),
            entrance_id: None,
            party: None,
            people: 0,
            is_person: false,
            admitted_by: None,
            cause: None,
            vendor: None,
            parts: Parts::default(),
        }
    }

    pub fn id(&self) -> FindingId {
        self.id_about(&self.detail)
    }

    /// The id of the finding that starts where this one does, and is about something else.
    #[doc(hidden)]
    pub fn id_about(&self, detail: &Detail) -> FindingId {
        let hasher = Self::hasher(detail.finding_type(), self.entity_id);
        let hasher = match detail {
            Detail::Sensitive { resource: key, .. }
            | Detail::Resource { resource: key, .. }
            | Detail::Breach { assertion: key, .. }
            | Detail::Egress { host: key } => hasher.part(key),
            Detail::Admin { scope_id: id, .. } | Detail::Shared { resource_id: id, .. } => hasher.part(id.as_bytes()),
            Detail::Borrowed { agent_id, .. } => hasher.part(agent_id.as_bytes()),
            Detail::Orphaned { .. }
            | Detail::Dormant { .. }
            | Detail::WayOut { .. }
            | Detail::SharedIdentity { .. }
            | Detail::Leaver { .. } => hasher,
            Detail::Trust { party, .. } => party.key().into_iter().fold(hasher, Hasher::part),
            Detail::Many { .. } => hasher.part("many").part(self.severity.to_string()),
        };
        let hasher = self.entrance_id.iter().map(EntityId::as_bytes).fold(hasher, Hasher::part);
        let party = self.party.iter().flat_map(|party| ["party"].into_iter().chain(party.key()));
        FindingId::from_hash(party.fold(hasher, Hasher::part))
    }

    /// Whether it tells of access that the same finding did not tell of before.
    #[doc(hidden)]
    pub fn is_wider_than(&self, earlier: &Self) -> bool {
        let lent = |it: &Self| if let Detail::Borrowed { count, .. } = *it.detail { count } else { 0 };
        let known: BTreeSet<_> = earlier.fact_ids().collect();
        self.severity > earlier.severity
            || self.people > earlier.people
            || self.levels.exceeds(earlier.levels)
            || (self.coverage != earlier.coverage && self.coverage.exceeds(&earlier.coverage))
            || lent(self) > lent(earlier)
            || self.detail.gains_on(&earlier.detail)
            || self.fact_ids().any(|id| !known.contains(&id))
    }

    /// The id that an entity's `dormant_authority` finding has, or would have.
    pub fn dormancy_id(entity_id: EntityId) -> FindingId {
        FindingId::from_hash(Self::hasher(FindingType::DormantAuthority, entity_id))
    }

    fn hasher(finding_type: FindingType, entity_id: EntityId) -> Hasher {
        Hasher::new("finding").part(finding_type.to_string()).part(entity_id.as_bytes())
    }

    pub fn finding_type(&self) -> FindingType {
        self.detail.finding_type()
    }

    /// The resource, the scope that is administered, or the connection that leads outside. A bundle has none.
    pub fn target_id(&self) -> Option<EntityId> {
        self.detail.target_id().or_else(|| match *self.detail {
            Detail::Sensitive { .. } => self.witness.as_ref()?.destination_id(),
            Detail::Egress { .. } => self.witness.as_ref()?.holder_id(),
            _ => None,
        })
    }

    /// Every entity that it names, with repeats.
    pub fn entity_ids(&self) -> impl Iterator<Item = EntityId> {
        let way = self.witness.iter().flat_map(Witness::entity_ids);
        let target = self.target_id().or(self.detail.first().target_id());
        [self.entity_id].into_iter().chain(target).chain(way).chain(self.detail.other_ids())
    }

    /// Those, and the ones that its remediation names.
    #[doc(hidden)]
    pub fn worded_ids(&self) -> impl Iterator<Item = EntityId> {
        let edits = self.cause.iter().flat_map(|cause| &cause.edits);
        self.entity_ids().chain(edits.flat_map(|edit| [edit.from_id, edit.to_id].into_iter().chain(edit.owner_id)))
    }

    /// Whether it is about an entity's upkeep. Its witness then shows only that the entity has some access.
    pub(crate) fn is_neglect(&self) -> bool {
        matches!(
            *self.detail,
            Detail::Orphaned { .. } | Detail::Dormant { .. } | Detail::SharedIdentity { .. } | Detail::Leaver { .. }
        )
    }

    pub(crate) fn escalations(&self) -> &[Escalation] {
        self.witness.as_ref().filter(|_| !self.is_neglect()).map_or(&[], |witness| &witness.escalations)
    }

    /// That of its witness. A trust needs none.
    pub(crate) fn assurance(&self) -> Assurance {
        self.witness.as_ref().map_or(Assurance::Configured, |witness| witness.assurance)
    }
}

impl Witness {
    /// The route and then the chain.
    pub fn entity_ids(&self) -> impl Iterator<Item = EntityId> {
        self.route.iter().chain(&self.chain).copied()
    }

    /// The last entity of the route.
    pub fn holder_id(&self) -> Option<EntityId> {
        self.route.last().copied()
    }

    pub fn destination_id(&self) -> Option<EntityId> {
        self.chain.last().copied()
    }
}
