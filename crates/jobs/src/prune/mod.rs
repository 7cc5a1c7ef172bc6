//! The prune job. It publishes a checkpoint and deletes nothing: the sweep that follows it does. Start at [`run`].

mod ended;
pub mod horizon;
pub mod run;
