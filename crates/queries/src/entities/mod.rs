//! Questions about entities.

pub mod detail;
pub mod events;
pub mod list;
mod search;
