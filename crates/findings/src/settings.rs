//! What a tenant says about its own estate.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Host;

use crate::{Assertion, Sensitivity};

const MAX_ENTRIES: usize = 1000;
const MAX_PATTERN_BYTES: usize = 2048;
const MAX_DORMANCY_DAYS: u32 = 3650;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FindingSettings {
    /// A resource whose ARN, ARM id, source id or name fits one of these is confidential. `*` and `?` are wildcards,
    /// and letter case is ignored. `tag:KEY=VALUE` fits a resource that has such a tag, and `tag:KEY` any value.
    pub sensitive_patterns: Vec<String>,
    /// The same, for restricted resources.
    pub restricted_patterns: Vec<String>,
    /// Calls to these domains, and to any host under them, stay inside the estate.
    pub own_domains: Vec<String>,
    /// The keys of the tags that name an owner, by address, user name or name. They may hold wildcards.
    pub owner_tags: Vec<String>,
    /// A workload with one of these tags is an agent. Each is `KEY=VALUE`, or `KEY` for any value but `false`.
    pub agent_tags: Vec<String>,
    /// The same for MCP servers.
    pub mcp_server_tags: Vec<String>,
    /// How long access may go unused.
    #[schemars(range(min = 1, max = 3650))]
    pub dormancy_days: u32,
    /// The company's own rules. A breach is a finding of the type `assertion_violated`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assertions: Vec<Assertion>,
}

impl Default for FindingSettings {
    fn default() -> Self {
        let (sensitive_patterns, restricted_patterns, own_domains) = Default::default();
        let list = |words: &str| words.split(' ').map(str::to_owned).collect();
        Self {
            sensitive_patterns,
            restricted_patterns,
            own_domains,
            owner_tags: list("*owner owners owner*email"),
            agent_tags: list("agent=true agent=yes ai?agent *=ai?agent *type=agent *kind=agent"),
            mcp_server_tags: list("mcp mcp?server *=mcp?server *type=mcp *kind=mcp"),
            dormancy_days: 90,
            assertions: Vec::new(),
        }
    }
}

impl FindingSettings {
    /// Everything that is wrong with them, each with its JSON path.
    pub fn problems(&self) -> Vec<String> {
        let is_pattern: fn(&str) -> bool = |text| !text.trim().is_empty() && text.len() <= MAX_PATTERN_BYTES;
        let pattern = "a pattern of 1 to 2048 bytes";
        let lists = [
            ("sensitive_patterns", &self.sensitive_patterns, is_pattern, pattern),
            ("restricted_patterns", &self.restricted_patterns, is_pattern, pattern),
            ("owner_tags", &self.owner_tags, is_pattern, pattern),
            ("agent_tags", &self.agent_tags, is_pattern, pattern),
            ("mcp_server_tags", &self.mcp_server_tags, is_pattern, pattern),
            ("own_domains", &self.own_domains, |text| domain(text).is_some(), "a domain, such as example.com"),
        ];
        let mut problems = Assertion::problems(&self.assertions);
        for (name, entries, is_valid, expected) in lists {
            problems.extend((entries.len() > MAX_ENTRIES).then(|| format!("{name}: give at most {MAX_ENTRIES}")));
            let invalid = entries.iter().take(MAX_ENTRIES).enumerate().filter(|(_, entry)| !is_valid(entry));
            problems.extend(invalid.map(|(index, _)| format!("{name}[{index}]: expected {expected}")));
        }
        if !(1..=MAX_DORMANCY_DAYS).contains(&self.dormancy_days) {
            problems.push(format!("dormancy_days: expected 1 to {MAX_DORMANCY_DAYS}"));
        }
        problems
    }

    pub(crate) fn dormancy(&self) -> Duration {
        Duration::from_hours(u64::from(self.dormancy_days) * 24)
    }

    pub(crate) fn patterns(&self) -> impl Iterator<Item = (&str, Sensitivity)> {
        let confidential = self.sensitive_patterns.iter().map(|text| (text.trim(), Sensitivity::Confidential));
        confidential.chain(self.restricted_patterns.iter().map(|text| (text.trim(), Sensitivity::Restricted)))
    }

    pub(crate) fn domains(&self) -> Vec<String> {
        self.own_domains.iter().filter_map(|text| domain(text)).collect()
    }
}

/// As a URL would spell it. `*.example.com` means what `example.com` does.
fn domain(text: &str) -> Option<String> {
    let bare = text.trim().trim_start_matches("*.").trim_matches('.');
    Host::parse(bare).ok().filter(|_| !bare.contains('*')).map(|host| host.to_string())
}
