//! Microsoft's ids, whose letter case changes from one call or tool to the next.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// In lower case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Guid(String);

impl Guid {
    const LENGTH: usize = 36;

    pub(crate) fn parse(text: &str) -> Option<Self> {
        uuid::Uuid::try_parse(text.trim()).ok().map(|id| Self(id.to_string()))
    }

    /// For a field that some tools leave blank where Graph has null.
    pub(crate) fn unless_blank<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Self>, D::Error> {
        let text = Some(String::deserialize(deserializer)?).filter(|text| !text.is_empty());
        text.map(Self::try_from).transpose().map_err(D::Error::custom)
    }

    /// The last one in a file name, ARM id or URL.
    pub(crate) fn last_in(text: &str) -> Option<Self> {
        (0..text.len()).rev().find_map(|start| Self::parse(text.get(start..start + Self::LENGTH)?))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Guid {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("expected a GUID")
    }
}

impl std::fmt::Display for Guid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
