//! What each job decides, and the manifest that seals it. A job is a function from a snapshot, a stamp and a task to
//! changes. Start at [`dispatch::decide`].
//!
//! This crate must not know the queue, the clock or the `Service`. It is internal: use it through `selvage-pipeline`.

pub mod apply;
pub mod causes;
pub mod changes;
mod connector_keys;
pub mod dispatch;
pub mod epoch;
mod evidence;
pub mod findings;
pub mod graph_update;
mod links;
pub mod paths;
mod provenance;
pub mod prune;
pub mod purge;
mod receipts;
pub mod review;
pub mod seal;
mod settings;
pub mod stitch;
mod timer;
pub mod watermarks;
