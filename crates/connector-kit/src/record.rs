//! The name of a record across scans and connectors.

use selvage_domain::EntityType;
use url::Url;

/// One record of a source system. Connectors that use the same system and source id describe the same entity.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Record {
    pub(crate) system: String,
    pub(crate) source_id: String,
    pub(crate) entity_type: EntityType,
}

impl Record {
    pub fn new(entity_type: EntityType, source_system: impl Into<String>, source_id: impl Into<String>) -> Self {
        Self { system: source_system.into(), source_id: source_id.into(), entity_type }
    }

    /// A record that exists only as a part of this one, such as a statement of a policy.
    #[must_use]
    pub fn part(&self, entity_type: EntityType, name: &str) -> Self {
        Self::new(entity_type, &self.system, format!("{}/{name}", self.source_id))
    }

    pub fn source_id(&self) -> &str {
        &self.source_id
    }

    pub(crate) fn node_id(&self) -> String {
        format!("{}:{}", self.system.replace('%', "%25").replace(':', "%3A"), self.source_id)
    }
}

/// An HTTP URL without the parts that carry secrets: its user info, query and fragment.
pub fn endpoint_uri(text: &str) -> Option<Url> {
    let mut url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_username("").and(url.set_password(None)).ok()?;
    url.set_query(None);
    url.set_fragment(None);
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_loses_its_user_info_query_and_fragment() {
        let url = endpoint_uri("https://svc:hunter2@API.example.com:443/v1/run?sig=SECRET#token").unwrap();
        assert_eq!(url.as_str(), "https://api.example.com/v1/run");
        assert_eq!(endpoint_uri("Server=db;Password=hunter2"), None);
    }
}
