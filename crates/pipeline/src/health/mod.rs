//! How connectors, a tenant and the whole deployment are doing. Everything here is read, and none of it is stored
//! but a connector's schedule.

mod connectors;
mod diagnostics;
mod overview;
mod pulse;
mod schedule;

pub use connectors::{ConnectorHealth, ConnectorQuery};
pub use diagnostics::{Diagnostics, WebhookDiagnostics};
pub use overview::{ConnectorCounts, QueueDepth, SystemOverview, TenantOverview};
pub use pulse::ConnectorStatus;
pub(crate) use pulse::Pulse;
pub use schedule::ConnectorSchedule;
pub(crate) use schedule::StoredSchedule;
