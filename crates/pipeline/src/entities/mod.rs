//! Questions about entities.

mod change;
mod detail;
mod events;
mod list;
mod names;

pub use change::ChangeKind;
pub(crate) use change::{changed_fields, with_previous};
pub use detail::{EntityDetail, EntityVersion, MomentQuery, Relationship, RelationshipDirection, VersionQuery};
pub use events::{Event, EventQuery, EventType};
pub use list::{EntityDocument, EntityQuery, StatusFilter};
pub use names::EntitySummary;
pub(crate) use names::{resolve, resolve_id, summaries};
