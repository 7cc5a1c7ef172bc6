//! The text of policies, varied by the dice.

mod conditions;
pub(super) mod guardrails;
pub(super) mod identity;
pub(super) mod resource;
pub(crate) mod syntax;
pub(crate) mod trust;
