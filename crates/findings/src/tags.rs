//! An entity's tags, and what the tenant's settings make of them.

use itertools::Itertools;
use selvage_authority::AgentKind;
use selvage_authority::linking::Record;
use selvage_wildcards::glob_matches;
use serde_json::Value;

use crate::FindingSettings;

/// A key and a value, with no space around them.
pub(crate) type Tag = (String, String);

/// The settings' patterns, in lower case.
#[derive(Debug, Clone, Default)]
pub(crate) struct TagRules {
    owner_keys: Vec<String>,
    marks: Vec<(String, AgentKind)>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Tagged {
    pub kind: Option<AgentKind>,
    /// As they are written.
    pub owners: Vec<String>,
}

impl TagRules {
    pub(crate) fn new(settings: &FindingSettings) -> Self {
        let lower = |patterns: &[String]| patterns.iter().map(|it| it.trim().to_lowercase()).collect_vec();
        let marks = [(&settings.agent_tags, AgentKind::Agent), (&settings.mcp_server_tags, AgentKind::McpServer)];
        let marks =
            marks.into_iter().flat_map(|(patterns, kind)| lower(patterns).into_iter().map(move |it| (it, kind)));
        Self { owner_keys: lower(&settings.owner_tags), marks: marks.collect() }
    }

    pub(crate) fn read(&self, record: &Record<'_>) -> Tagged {
        let tags = tags_of(record);
        let lower = tags.iter().map(in_lower_case).collect_vec();
        let affirming = || lower.iter().filter(|(_, value)| !["false", "no", "0"].contains(&value.as_str()));
        let mark = self.marks.iter().find(|(pattern, _)| affirming().any(|tag| fits(pattern, tag)));
        let is_owners = |(key, _): &Tag| self.owner_keys.iter().any(|pattern| glob_matches(pattern, key));
        let values = tags.iter().zip(&lower).filter(|(_, tag)| is_owners(tag)).map(|((_, value), _)| value);
        // AWS allows no comma in a tag, so people part addresses by a space too.
        let owners = values.flat_map(|value| {
            let are_addresses = value.matches('@').count() > 1;
            value.split(move |letter| letter == ';' || (are_addresses && matches!(letter, ',' | ' ')))
        });
        let owners = owners.map(str::trim).filter(|owner| !owner.is_empty()).map(str::to_owned);
        Tagged { kind: mark.map(|(_, kind)| *kind), owners: owners.unique().collect() }
    }
}

/// They are an object, or a list of texts that are each a key, with or without `=VALUE`.
pub(crate) fn tags_of(record: &Record<'_>) -> Vec<Tag> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let tag = |(key, value): (&str, &str)| (key.trim().to_owned(), value.trim().to_owned());
    match record.get("tags") {
        Some(Value::Object(tags)) => tags.iter().map(|(key, value)| tag((key, &text(value)))).collect(),
        Some(Value::Array(tags)) => {
            tags.iter().filter_map(Value::as_str).map(|it| tag(it.split_once('=').unwrap_or((it, "")))).collect()
        }
        _ => Vec::new(),
    }
}

pub(crate) fn in_lower_case((key, value): &Tag) -> Tag {
    (key.to_lowercase(), value.to_lowercase())
}

/// `pattern` is `KEY=VALUE`, or `KEY` for any value. Both are in lower case.
pub(crate) fn fits(pattern: &str, tag: &Tag) -> bool {
    let (key, value) = pattern.split_once('=').unwrap_or((pattern, "*"));
    glob_matches(key.trim(), &tag.0) && glob_matches(value.trim(), &tag.1)
}
