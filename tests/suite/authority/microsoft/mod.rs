//! Entra's and Azure's own rules.

mod azure;
pub(crate) mod cases;
mod entra;
mod escalation;
mod foundry;
mod naive;
mod techniques;
mod tenant;
mod workloads;
