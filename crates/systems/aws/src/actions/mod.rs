//! AWS's actions: which there are, what they act on, and sets of them.

mod catalogue;
mod levels;
mod sets;
mod spelling;

pub(crate) use catalogue::{CATALOGUE, Set, meet};
pub(crate) use sets::{Actions, Pattern, Universe};
pub(crate) use spelling::Speller;
