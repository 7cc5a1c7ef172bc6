//! A connector's own facts about a node or edge.

use std::borrow::Cow;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

/// Any JSON object, kept as compact text with sorted keys.
///
/// Text is several times smaller than a tree of values and is cheap to clone and compare. To read several keys, call
/// [`Properties::to_map`] once.
#[derive(Debug, Clone, Default)]
pub struct Properties(Option<Arc<RawValue>>);

impl Properties {
    pub fn as_json(&self) -> &str {
        self.0.as_deref().map_or("{}", RawValue::get)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn to_map(&self) -> Map<String, Value> {
        // The text was written from a map, so it reads back as one.
        serde_json::from_str(self.as_json()).unwrap_or_default()
    }

    /// The value of one top-level key. Most entities lack most keys, and then nothing is parsed.
    pub fn get(&self, key: &str) -> Option<Value> {
        self.as_json().contains(&Value::from(key).to_string()).then(|| self.to_map().remove(key))?
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.as_str().map(str::to_owned)
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.as_bool()
    }

    /// Whether two values say the same thing. Source systems return one list in many orders, so order is no change.
    pub fn same_value(a: &Value, b: &Value) -> bool {
        a == b || with_sorted_arrays(a) == with_sorted_arrays(b)
    }
}

fn with_sorted_arrays(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let mut items: Vec<_> = items.iter().map(with_sorted_arrays).collect();
            items.sort_by_cached_key(Value::to_string);
            items.into()
        }
        Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), with_sorted_arrays(value))).collect(),
        scalar => scalar.clone(),
    }
}

impl From<Map<String, Value>> for Properties {
    fn from(map: Map<String, Value>) -> Self {
        if map.is_empty() {
            return Self(None);
        }
        let mut object = Value::Object(map);
        object.sort_all_objects();
        Self(to_raw_value(&object).ok().map(Arc::from))
    }
}

impl<K: Into<String>> FromIterator<(K, Value)> for Properties {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        entries.into_iter().map(|(key, value)| (key.into(), value)).collect::<Map<_, _>>().into()
    }
}

impl PartialEq for Properties {
    fn eq(&self, other: &Self) -> bool {
        self.as_json() == other.as_json()
    }
}

impl Eq for Properties {}

impl Serialize for Properties {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Some(text) => text.serialize(serializer),
            None => Map::new().serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Properties {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Map::deserialize(deserializer).map(Self::from)
    }
}

impl JsonSchema for Properties {
    fn schema_name() -> Cow<'static, str> {
        "Properties".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "additionalProperties": true })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn properties(json: &str) -> Properties {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn keys_are_sorted_and_values_kept_exactly() {
        let text = r#"{"b": {"z": 18446744073709551615, "a": [2, 1]}, "$x": "$status"}"#;
        assert_eq!(properties(text).as_json(), r#"{"$x":"$status","b":{"a":[2,1],"z":18446744073709551615}}"#);
    }

    #[test]
    fn a_reordered_array_is_no_change_but_another_member_is() {
        let first = json!([{"x": [1, 2]}, {"x": [3]}]);
        assert!(Properties::same_value(&first, &json!([{"x": [3]}, {"x": [2, 1]}])));
        assert!(!Properties::same_value(&first, &json!([{"x": [2]}, {"x": [3, 1]}])));
    }

    #[test]
    fn a_nested_key_is_not_a_top_level_key() {
        assert_eq!(properties(r#"{"outer": {"enabled": false}}"#).flag("enabled"), None);
    }
}
