//! Reads live systems, and gives their replies to the importers.

mod failure;

pub(crate) use failure::Failure;
