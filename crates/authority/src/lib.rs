//! What every system says about access: addresses, questions, and the rights that answer them.
//!
//! A [`System`] reads entities and gives an [`Evaluator`] for each holder. Every answer about access comes from one.
//!
//! This crate must not know any one system, a graph's shape or a store.

mod about;
mod address;
mod agent;
mod award;
mod escalation;
mod explanation;
mod level;
pub mod linking;
mod permit;
mod plain;
mod profile;
mod rights;
mod system;

pub use about::{About, SourceSystem};
pub use address::{InvalidAddress, Relation};
pub use agent::{Agent, AgentKind};
pub use award::{Award, Passage, Via};
pub use escalation::{CROWD, Escalation, Targets, Technique};
pub use explanation::{Explanation, LayerDecision, LayerOutcome, StatementRef};
pub use level::{Level, Levels};
pub use permit::Permit;
pub use plain::{Plain, Share};
pub use profile::{
    Editing, Exposure, Manager, Openness, Outsider, Party, People, Profile, Setup, SetupRights, Trust, site,
};
pub use rights::{ActionList, ConditionalActions, Limit, Rights, Terms};
pub use system::{
    Address, Controls, Entrance, Evaluator, Holder, Known, Offer, Question, Reading, Scope, Surroundings, System, shelf,
};
