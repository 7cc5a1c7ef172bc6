//! The changes that would close a finding, and the risk that it is part of.

use selvage_domain::{EntityId, Hasher};
use serde::{Deserialize, Serialize};

selvage_domain::hex_id!(
    /// Follows from the object that a risk's fix changes, so it stays as the risk's findings come and go.
    RiskId,
    16
);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cause {
    pub risk_id: RiskId,
    /// Together they leave no way, the witness's first. Never empty.
    pub edits: Vec<Edit>,
    /// An entity that every way passes through, and that the risk's other findings are likely to share.
    pub pivot_id: EntityId,
    /// The vendor's service that would undo an edit made anywhere but there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provisioner: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub kind: EditKind,
    pub from_id: EntityId,
    pub to_id: EntityId,
    /// Whose permission it changes, unless that is in a policy that is made to be shared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner_id: Option<EntityId>,
}

/// Each says what an edit's two entities are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EditKind {
    /// A permission, and a destination to take out of it.
    Narrow,
    /// A policy, and a permission to take out of it.
    Revoke,
    /// A holder, and a policy or role to take from it.
    Detach,
    /// A person or group, and a permission set to take from it.
    Unassign,
    /// A caller, and a role that is to stop trusting it.
    Distrust,
    /// A caller, and where it is to have no step to.
    Stop,
    /// A caller, and a resource's own policy that is to stop admitting it.
    Exclude,
    /// One entity twice, which is to go.
    Remove,
    /// One role twice, whose trust is to be narrowed. No edge stands for that trust.
    Restrict,
}

impl RiskId {
    /// `aspect` keeps apart the risks that are fixed in one object.
    pub(crate) fn of(object: EntityId, aspect: &str) -> Self {
        Self::from_hash(Hasher::new("risk").part(object.as_bytes()).part(aspect))
    }
}

impl Cause {
    pub(crate) fn of(risk_id: RiskId, edits: Vec<Edit>, pivot_id: EntityId) -> Self {
        Self { risk_id, edits, pivot_id, provisioner: None }
    }

    pub(crate) fn removing(id: EntityId) -> Self {
        Self::of(RiskId::of(id, "itself"), vec![Edit::new(EditKind::Remove, id, id)], id)
    }
}

impl Edit {
    pub(crate) fn new(kind: EditKind, from_id: EntityId, to_id: EntityId) -> Self {
        Self { kind, from_id, to_id, owner_id: None }
    }

    /// What it takes away on paper.
    pub(crate) fn cut(&self) -> (Option<EntityId>, EntityId) {
        ((!self.removes_entity()).then_some(self.from_id), self.to_id)
    }

    /// On paper, such an edit takes away the entity `to_id`. Any other takes away the step between its two entities.
    pub fn removes_entity(&self) -> bool {
        matches!(self.kind, EditKind::Exclude | EditKind::Remove | EditKind::Restrict)
    }

    /// The entity that has to be changed.
    pub(crate) fn object_id(&self) -> EntityId {
        match self.kind {
            EditKind::Narrow | EditKind::Detach | EditKind::Stop => self.from_id,
            _ => self.to_id,
        }
    }
}
