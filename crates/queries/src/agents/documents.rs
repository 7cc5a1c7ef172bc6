//! An agent as the API gives it, and how a list of them is asked for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_authority::AgentKind;
use selvage_domain::{Assurance, EntityId, EntitySummary, Time};
use selvage_revisions::page::{AsOf, Cursor, Limit};
use serde::{Deserialize, Serialize};

use crate::blast::named::Reachable;
use crate::findings::documents::FindingBrief;
use crate::roster::Owner;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AgentQuery {
    /// Such as `bedrock`, in any letter case.
    pub platform: Option<String>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

/// Those with the worst open findings come first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AgentList {
    pub items: Vec<Agent>,
    pub next_cursor: Option<Cursor>,
    /// On all pages together.
    pub total: usize,
    /// What the list could not take into account, beside what each item says.
    pub not_evaluated: Vec<String>,
}

/// In a list of agents, each of its own lists has at most the first 100. `totals` counts all.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Agent {
    pub id: EntityId,
    pub name: String,
    pub kind: AgentKind,
    pub platform: String,
    pub model: Option<String>,
    /// Its AWS account, Foundry project, Entra tenant or ServiceNow instance.
    pub account: Option<String>,
    /// Its own, or else those of its identities.
    pub owners: Vec<Owner>,
    /// The latest sign that it ran, or else that one of its identities was used, and which that was.
    pub last_used_at: Option<Time>,
    pub last_used_by_id: Option<EntityId>,
    /// What it acts as, the nearest first.
    pub identity_ids: Vec<EntityId>,
    /// The other workloads that act as one of those.
    pub shares_identity_with: Vec<EntityId>,
    /// Who can call it without escalating. Outsiders come first, and what others only act through comes last.
    pub invokers: Vec<AgentCaller>,
    /// Who can change its instructions, tools or code. For an identity, who can act as it.
    pub changers: Vec<AgentCaller>,
    pub tools: Vec<AgentTool>,
    pub knowledge_bases: Vec<AgentTool>,
    /// The other agents that it calls.
    pub calls: Vec<AgentTool>,
    /// What it administers comes first, then what is sensitive. Wildcards come last.
    pub reads: Vec<Reachable>,
    pub writes: Vec<Reachable>,
    pub totals: AgentTotals,
    /// The open and accepted findings about it or about calling it, the worst first.
    pub findings: Vec<FindingBrief>,
    /// What this answer could not take into account, the most particular first.
    pub not_evaluated: Vec<String>,
    /// Every entity named above, by id.
    pub entities: BTreeMap<EntityId, EntitySummary>,
}

/// What is known of an agent without a search.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AgentBrief {
    pub id: EntityId,
    pub name: String,
    pub kind: AgentKind,
    pub platform: String,
    pub account: Option<String>,
    pub owners: Vec<Owner>,
    pub findings: Vec<FindingBrief>,
}

/// In the order of [`AgentList`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AgentBriefs {
    pub items: Vec<AgentBrief>,
    pub next_cursor: Option<Cursor>,
    pub total: usize,
    pub not_evaluated: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AgentTotals {
    pub invokers: CallerCounts,
    pub changers: CallerCounts,
    pub reads: usize,
    pub writes: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CallerCounts {
    pub outsiders: usize,
    pub people: usize,
    /// Workloads, and identities that nothing is known to act as.
    pub others: usize,
    /// The roles and groups that those act through.
    pub intermediate: usize,
    /// False when the rights that it takes are not read. There may then be more, and `not_evaluated` says why.
    pub is_known: bool,
}

/// A person with all their records, or one other entity.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AgentCaller {
    pub name: String,
    pub entity_id: EntityId,
    pub kind: CallerKind,
    pub assurance: Assurance,
    pub escalation: bool,
    /// The names on its way, after its own.
    pub through: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallerKind {
    Outsider,
    Person,
    Other,
    Intermediate,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AgentTool {
    pub name: String,
    pub entity_id: EntityId,
    pub assurance: Assurance,
    /// Its identity has the right to call this, and nothing shows that it is set up to.
    pub by_right: bool,
    /// The host of its endpoint.
    pub host: Option<String>,
    /// The names of the workloads and resources that a connection leads to.
    pub leads_to: Vec<String>,
}
