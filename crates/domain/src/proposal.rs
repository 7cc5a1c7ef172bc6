//! A change that has not been made yet, as it is sent to be checked against the live graph.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{ConnectorId, EdgeType, Entity, EntityId};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Proposal {
    /// Each is taken as if it were sent now. They must be of different connectors.
    pub scans: Vec<ProposedScan>,
    pub plans: Vec<Overlay>,
    /// What the sender could not work out. It is passed on to the report.
    pub not_checked: Vec<NotChecked>,
    /// What the sender took for granted. The same holds.
    pub assumptions: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposedScan {
    /// What the report calls it.
    pub name: String,
    pub scan: Box<RawValue>,
}

/// The records that a plan is about, as two scans. Only their nodes and edges count.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Overlay {
    /// Whatever the live graph lacks of this is added before the comparison, and so is not new.
    pub before: Box<RawValue>,
    /// What differs from `before` is changed in the live graph. In a property that is a list, only the items that differ.
    pub after: Box<RawValue>,
    pub causes: Vec<Cause>,
}

/// One part of a plan, and what differs because of it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PlannedCause")]
pub struct Cause {
    /// Such as a Terraform address.
    pub name: String,
    pub node_ids: BTreeSet<String>,
    /// By the node ids of their ends.
    pub edges: BTreeSet<[String; 2]>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NotChecked {
    /// A Terraform address, or a file.
    pub address: String,
    pub reason: String,
}

/// The part of the live graph that is needed to make an overlay.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Wanted {
    /// The entities with these names or source ids, with their groups, roles, permissions and destinations.
    pub names: BTreeSet<String>,
    /// The same, and also for their holders and members.
    pub changing: BTreeSet<String>,
    /// The same for the identities and credentials that have one of these texts in a property.
    pub mentions: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Surroundings {
    pub entities: Vec<Entity>,
    pub edges: Vec<(EntityId, EdgeType, EntityId)>,
    /// All of the tenant's.
    pub connector_ids: Vec<ConnectorId>,
}
