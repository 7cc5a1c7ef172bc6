//! An entity whose properties are parsed at most once, however many extractors read them.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use selvage_aws_policy::Policy;
use selvage_domain::Entity;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

#[derive(Debug)]
pub struct Record<'a> {
    pub entity: &'a Entity,
    /// The entity that an extractor's [`Lookup`](crate::Lookup) points at, if that is live.
    pub(crate) looked_up: Option<&'a Entity>,
    properties: OnceCell<BTreeMap<String, &'a RawValue>>,
    trust_policy: OnceCell<Option<Policy>>,
}

impl<'a> Record<'a> {
    pub fn new(entity: &'a Entity) -> Self {
        Self::beside(entity, None)
    }

    /// With the entity that it looks up.
    pub fn beside(entity: &'a Entity, looked_up: Option<&'a Entity>) -> Self {
        Self { entity, looked_up, properties: OnceCell::new(), trust_policy: OnceCell::new() }
    }

    /// A property, if it is there and has the shape asked for.
    pub(crate) fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.raw(name)?.get()).ok()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.raw(name).is_some_and(|value| value.get() != "null")
    }

    /// A text property that is not blank.
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        self.get::<String>(name).filter(|text| !text.trim().is_empty())
    }

    pub(crate) fn trust_policy(&self) -> Option<&Policy> {
        self.trust_policy.get_or_init(|| self.get("trust_policy")).as_ref()
    }

    fn raw(&self, name: &str) -> Option<&'a RawValue> {
        let json = self.entity.properties.as_json();
        // Most entities lack most properties, and a search is far cheaper than a parse.
        if self.properties.get().is_none() && !json.contains(name) {
            return None;
        }
        self.properties.get_or_init(|| serde_json::from_str(json).unwrap_or_default()).get(name).copied()
    }
}
