//! What a compromise reaches, worst first.

mod beyond;
pub mod documents;
pub mod list;
pub mod named;
mod origins;
pub(crate) mod ways;
