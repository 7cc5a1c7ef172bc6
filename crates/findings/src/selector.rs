//! Picks out entities by a short text, such as `account:prod` or `arn:aws:s3:::logs-*`.

use std::fmt;
use std::str::FromStr;

use selvage_wildcards::glob_matches;

use crate::{Exposure, Sensitivity};

const FORMS: &str = "account:ID-OR-NAME, ou:ID, system:NAME, type:KIND, tag:KEY=VALUE, exposure:LEVEL, \
                     sensitivity:LEVEL, admin, or an address with wildcards";

/// Every text in one is a pattern, and case is ignored.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selector {
    Account(String),
    /// Everything at any depth below it.
    Unit(String),
    System(String),
    Type(String),
    /// A key, and a value. Without `=`, the value is `*`.
    Tag(String, String),
    Exposure(Exposure),
    Sensitivity(Sensitivity),
    Admin,
    Address(String),
}

/// What a selector can ask of an entity. Each list has every name that it goes by.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Traits {
    pub accounts: Vec<String>,
    pub units: Vec<String>,
    pub systems: Vec<String>,
    pub types: Vec<String>,
    pub tags: Vec<(String, String)>,
    pub exposure: Option<Exposure>,
    pub sensitivity: Option<Sensitivity>,
    /// It stands for administering a scope.
    pub is_admin: bool,
    pub addresses: Vec<String>,
}

impl Selector {
    pub fn matches(&self, traits: &Traits) -> bool {
        let fits = |pattern: &str, text: &str| glob_matches(&pattern.to_lowercase(), &text.to_lowercase());
        let among = |pattern: &str, texts: &[String]| texts.iter().any(|text| fits(pattern, text));
        match self {
            Self::Account(name) => among(name, &traits.accounts),
            Self::Unit(name) => among(name, &traits.units),
            Self::System(name) => among(name, &traits.systems),
            Self::Type(name) => among(name, &traits.types),
            Self::Tag(key, value) => traits.tags.iter().any(|tag| fits(key, &tag.0) && fits(value, &tag.1)),
            Self::Exposure(exposure) => traits.exposure == Some(*exposure),
            Self::Sensitivity(sensitivity) => traits.sensitivity == Some(*sensitivity),
            Self::Admin => traits.is_admin,
            Self::Address(pattern) => among(pattern, &traits.addresses),
        }
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (kind, value) = text.split_once(':').unwrap_or(("", text));
        let expected = |what: &str| format!("`{text}` is no selector: expected {what}");
        Ok(match (kind, value.to_owned()) {
            (_, value) if value.is_empty() => return Err(expected(FORMS)),
            ("account", name) => Self::Account(name),
            ("ou", name) => Self::Unit(name),
            ("system", name) => Self::System(name),
            ("type", name) => Self::Type(name),
            ("tag", _) => match value.split_once('=').unwrap_or((value, "*")) {
                ("", _) => return Err(expected("tag:KEY=VALUE")),
                (key, value) => Self::Tag(key.to_owned(), value.to_owned()),
            },
            ("exposure", level) => Self::Exposure(
                level.to_lowercase().parse().map_err(|_| expected("public, external, broad, agent or single"))?,
            ),
            ("sensitivity", level) => {
                Self::Sensitivity(level.parse().map_err(|_| expected("confidential or restricted"))?)
            }
            _ if text == "admin" => Self::Admin,
            // A misspelt kind must not pass for an address that matches nothing.
            _ if kind.is_empty() || kind == "arn" || text.contains('/') => Self::Address(text.to_owned()),
            _ => return Err(expected(FORMS)),
        })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account(name) => write!(f, "account:{name}"),
            Self::Unit(name) => write!(f, "ou:{name}"),
            Self::System(name) => write!(f, "system:{name}"),
            Self::Type(name) => write!(f, "type:{name}"),
            Self::Tag(key, value) => write!(f, "tag:{key}={value}"),
            Self::Exposure(exposure) => write!(f, "exposure:{exposure}"),
            Self::Sensitivity(sensitivity) => write!(f, "sensitivity:{sensitivity}"),
            Self::Admin => f.write_str("admin"),
            Self::Address(pattern) => f.write_str(pattern),
        }
    }
}

selvage_domain::serde_as_text!(Selector, { "type": "string" });

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_reads_back_and_matches_only_its_own_trait() {
        let texts = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
        let traits = Traits {
            accounts: texts(&["111122223333", "Data-Prod"]),
            units: texts(&["ou-a", "r-a"]),
            systems: texts(&["aws"]),
            types: texts(&["workload", "agent"]),
            tags: vec![("app:team".into(), "a=b".into())],
            exposure: Some(Exposure::Agent),
            sensitivity: Some(Sensitivity::Restricted),
            is_admin: true,
            addresses: texts(&["arn:aws:s3:::logs-1"]),
        };
        let matching = "account:*-prod ou:r-a system:AWS type:agent tag:app:team=a=b tag:app:team=* exposure:agent \
                        sensitivity:restricted admin arn:aws:s3:::logs-*";
        for text in matching.split(' ') {
            let selector: Selector = text.parse().unwrap();
            assert_eq!(selector.to_string(), text);
            assert!(selector.matches(&traits) && !selector.matches(&Traits::default()), "{text}");
        }
        for text in "account:prod ou:aws tag:app:team=a exposure:public sensitivity:confidential logs-1".split(' ') {
            assert!(!text.parse::<Selector>().unwrap().matches(&traits), "{text}");
        }
    }

    #[test]
    fn a_mistake_is_refused() {
        for text in ["", "account:", "acount:prod", "tag:=x", "exposure:wide", "sensitivity:secret"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }
}
