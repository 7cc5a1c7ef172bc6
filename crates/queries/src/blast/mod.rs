//! What a compromise reaches, worst first.

mod beyond;
pub mod documents;
pub mod list;
mod origins;
