//! The methods of `Service`, by subject.

pub(crate) mod acceptance;
mod alerts;
mod check;
mod credentials;
pub(crate) mod custody;
mod exports;
pub(crate) mod operations;
pub(crate) mod prune;
mod queries;
pub(crate) mod review;
pub(crate) mod settings;
mod simulation;
mod subjects;
