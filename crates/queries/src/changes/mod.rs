//! The access that opened and closed.

pub(crate) mod comparison;
pub mod documents;
pub(crate) mod indirect;
pub mod list;
pub(crate) mod page;
mod period;
pub(crate) mod stored;
