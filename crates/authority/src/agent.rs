//! What a system says about an AI agent, and about who has a say in what a workload does.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Address;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Agent {
    pub kind: AgentKind,
    /// `None` leaves it to the name of its source.
    pub platform: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AgentKind {
    Agent,
    /// It offers tools to agents.
    McpServer,
}

/// The rights by which a workload is called or changed.
#[derive(Debug, Clone, Default)]
pub struct Controls {
    /// What they are rights on.
    pub address: Option<Address>,
    /// Any one action of a list is enough.
    pub calling: Vec<&'static str>,
    pub changing: Vec<&'static str>,
    /// Whole sentences about callers or editors that no scan shows.
    pub unseen: Vec<&'static str>,
}

impl Agent {
    pub const fn on(platform: &'static str) -> Self {
        Self { kind: AgentKind::Agent, platform: Some(platform) }
    }
}
