//! Selvage's vocabulary: ids, the scan and its validation, claims, entities, correlations and paths.
//!
//! This crate must not know about a store, a network, the clock or any one source system.

mod assurance;
mod claim;
mod edge;
mod entity;
mod id;
mod link;
mod name;
mod properties;
#[doc(hidden)]
pub mod proposal;
pub mod scan;
mod summary;
mod time;

pub use assurance::Assurance;
pub use claim::{Absence, Claim, Field, Removal, Sighting};
pub use edge::{Edge, EdgeType, Reference};
pub use entity::{Entity, EntityStatus, EntityType, Provenance};
pub use id::{CorrelationId, Digest, EntityId, Hasher, InvalidId, Revision};
pub use link::{Confidence, CorrelationKind, Link, LinkHop};
pub use name::{ConnectorId, InvalidName, SyncId, TenantId};
pub use properties::Properties;
pub use summary::EntitySummary;
pub use time::{InvalidTime, Time};

#[doc(hidden)]
pub mod macro_support {
    pub use hex;
    pub use schemars;
    pub use serde;
}
