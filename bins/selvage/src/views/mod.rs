//! How the API's documents read to a person. Views are pure: documents in, lines out.

pub(crate) mod access;
pub(crate) mod agents;
pub(crate) mod blast;
pub(crate) mod changes;
pub(crate) mod check;
pub(crate) mod entity;
pub(crate) mod findings;
pub(crate) mod impact;
pub(crate) mod links;
pub(crate) mod owners;
pub(crate) mod person;
pub(crate) mod profile;
pub(crate) mod reachable;
pub(crate) mod receipt;
pub(crate) mod risks;
pub(crate) mod status;
pub(crate) mod sync;
pub(crate) mod trail;
pub(crate) mod words;
