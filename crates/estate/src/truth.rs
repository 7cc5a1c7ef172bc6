//! What the generator knows to be true of the agents and the leavers that it makes up.

/// Each list is sorted.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlantedAgent {
    pub name: String,
    pub platform: &'static str,
    pub model: Option<&'static str>,
    /// Each with whether they are active, where a directory says.
    pub owners: Vec<(String, Option<bool>)>,
    /// Its tools, knowledge bases and the agents that it calls.
    pub calls: Vec<String>,
    /// The people who were given the right to call it. Administrators have it too.
    pub invokers: Vec<String>,
    /// What it reads, if that is sensitive and was planted.
    pub sensitive: Option<&'static str>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlantedLeaver {
    pub email: String,
    /// Each is a source system and a state. Sorted.
    pub accounts: Vec<(&'static str, &'static str)>,
    /// These two are names, sorted.
    pub possible_accounts: Vec<String>,
    pub owns: Vec<&'static str>,
}

/// A person who gets to a ServiceNow table through every other system.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlantedJourney {
    pub email: String,
    /// An AWS role, a cluster's group and an MCP server.
    pub through: [&'static str; 3],
    pub table: &'static str,
}

impl PlantedAgent {
    pub(crate) fn new(name: impl Into<String>, platform: &'static str) -> Self {
        Self { name: name.into(), platform, ..Self::default() }
    }
}
