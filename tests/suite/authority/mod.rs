//! AWS's own rules, from native exports to every kind of answer.

pub(crate) mod asking;
mod blast;
mod cases;
mod changes;
pub(crate) mod company;
mod escalation;
mod laws;
mod layers;
pub(crate) mod microsoft;
mod naive;
