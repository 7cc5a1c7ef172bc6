//! What a change would do: previews, what-if and replays. They run a job's code and commit nothing.
//!
//! This crate must not know the queue or the `Service`. It is internal: use it through `selvage-pipeline`.

pub mod check;
mod fates;
pub mod premise;
pub mod preview;
pub mod replay;
pub mod what_if;
