//! Questions about paths and access.

pub mod access;
pub mod access_documents;
pub(crate) mod closure;
pub mod decision;
pub mod documents;
pub(crate) mod gaps;
mod gravity;
pub(crate) mod join;
pub mod list;
pub mod lookup;
pub(crate) mod parties;
pub(crate) mod reach;
pub(crate) mod sensitivity;
pub(crate) mod subject;
pub mod summary;
pub mod trail;
pub(crate) mod upstream;
