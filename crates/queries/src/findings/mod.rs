//! Questions about findings.

pub mod documents;
pub(crate) mod labels;
pub mod list;
pub mod news;
pub(crate) mod parts;
pub mod posture;
pub mod risks;
pub mod selection;
