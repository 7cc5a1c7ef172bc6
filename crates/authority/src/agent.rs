//! What a system says about an AI agent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

impl Agent {
    pub const fn on(platform: &'static str) -> Self {
        Self { kind: AgentKind::Agent, platform: Some(platform) }
    }
}
