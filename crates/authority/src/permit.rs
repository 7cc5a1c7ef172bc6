//! What a permission says, or one block of a role definition.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use serde_json::{Map, Value};

use crate::rights::ActionList;

#[derive(Debug, Default)]
pub struct Permit {
    /// Empty when the connector does not say.
    pub actions: Arc<[String]>,
    pub not_actions: Vec<String>,
    /// Set when its source keeps the actions on data apart. Then `actions` give none of those.
    pub data: Option<ActionList>,
    /// It is a block of a role definition.
    pub is_block: bool,
    pub not_resources: Vec<String>,
    pub admin: bool,
    /// What a block rests on, in words.
    pub condition: Option<String>,
    /// A permission's conditions in its system's own form.
    pub conditions: Option<Value>,
    compiled: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Permit {
    pub fn allowing(actions: &[&str], data_actions: Option<&[&str]>) -> Self {
        let list = |actions: &[&str]| actions.iter().map(|&action| action.to_owned()).collect::<Arc<_>>();
        let data = data_actions.map(|actions| ActionList::new(list(actions), Vec::new()));
        Self { actions: list(actions), data, ..Self::default() }
    }

    pub fn read(map: &Map<String, Value>) -> Self {
        let [actions, not_actions, not_resources] =
            ["actions", "not_actions", "not_resources"].map(|key| texts(map.get(key)));
        let data =
            map.get("data_actions").map(|it| ActionList::new(texts(Some(it)), texts(map.get("not_data_actions"))));
        // Exclusions alone allow everything else.
        let only_excludes = actions.is_empty() && !not_actions.is_empty() && data.is_none();
        let actions = if only_excludes { vec!["*".to_owned()] } else { actions };
        Self {
            actions: actions.into(),
            not_actions,
            data,
            not_resources,
            admin: map.get("admin") == Some(&Value::Bool(true)),
            conditions: map.get("conditions").filter(|conditions| conditions.is_object()).cloned(),
            ..Self::default()
        }
    }

    /// The blocks of a role definition. One block's exclusions take nothing from another.
    pub fn of_blocks(blocks: &[Value]) -> Vec<Self> {
        let read = |block: &Map<_, _>| Self {
            condition: texts(block.get("condition")).pop(),
            is_block: true,
            ..Self::read(block)
        };
        let permits = blocks.iter().filter_map(Value::as_object).map(read).filter(|permit| !permit.is_unstated());
        permits
            .sorted_by_key(|it| {
                (Arc::clone(&it.actions), it.not_actions.clone(), it.condition.clone(), it.data.clone())
            })
            .collect()
    }

    pub fn is_unstated(&self) -> bool {
        self.actions.is_empty() && self.data.as_ref().is_none_or(|data| data.actions.is_empty())
    }

    /// A system's own form of it, made once however many holders have it.
    pub fn compiled<T: Any + Send + Sync>(&self, compile: impl FnOnce(&Self) -> T) -> Option<&T> {
        self.compiled.get_or_init(|| Box::new(compile(self))).downcast_ref()
    }
}

fn texts(value: Option<&Value>) -> Vec<String> {
    let values = value.map_or(&[][..], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    values.iter().filter_map(Value::as_str).sorted().dedup().map(str::to_owned).collect()
}
