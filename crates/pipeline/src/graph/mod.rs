//! The tables that connectors fill: claims, edges, and the entities folded from claims.

pub(crate) mod rows;
mod update;

pub(crate) use update::GraphUpdate;
