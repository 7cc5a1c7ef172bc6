//! Records a tenant's syncs, and replays them into a scratch store. It is what `cargo xtask replay` runs.
//!
//! This crate must not write to the store that it records, and knows only the pipeline's public interface.

mod outcome;
mod player;
mod recording;
mod shuffle;

pub use outcome::Outcome;
pub use recording::Recording;
