//! Finding entities by some words, and listing them with the likeliest first.

use itertools::Itertools as _;
use selvage_authority::linking::Record;
use selvage_domain::{Entity, EntityType};
use selvage_rows::graph::address;

use crate::spelling::{folded, words};

/// What people ask about comes before what only joins things up.
const TYPES: [EntityType; 4] =
    [EntityType::HumanIdentity, EntityType::Workload, EntityType::Identity, EntityType::Resource];

/// With no words it finds everything.
pub(super) struct Sought {
    parts: Vec<String>,
    /// Sorted.
    words: Vec<String>,
}

impl Sought {
    pub(super) fn new(text: &str) -> Self {
        let parts = folded(text).split_whitespace().map(|part| part.trim_end_matches(',').to_owned()).collect();
        Self { parts, words: words(text).into_iter().sorted().collect() }
    }

    pub(super) fn is_in(&self, entity: &Entity) -> bool {
        self.parts.is_empty() || {
            let text = folded(&names(entity).join("\n"));
            self.parts.iter().all(|part| text.contains(part))
        }
    }

    /// A whole name first, then a display name that has every word, then the rest.
    pub(super) fn rank(&self, entity: &Entity) -> u8 {
        let is_named = |name: String| words(&name).iter().sorted().eq(&self.words);
        let closeness = match () {
            () if self.parts.is_empty() || names(entity).any(is_named) => 0,
            () if self.parts.iter().all(|part| folded(&entity.display_name).contains(part)) => 1,
            () => 2,
        };
        let kind = TYPES.iter().position(|&it| it == entity.entity_type).unwrap_or(TYPES.len());
        (closeness * (TYPES.len() + 1) + kind) as u8
    }
}

fn names(entity: &Entity) -> impl Iterator<Item = String> {
    let handles = selvage_systems::handles(&Record::new(entity)).into_iter().flatten();
    [entity.display_name.clone(), entity.source_id.clone()].into_iter().chain(address(entity)).chain(handles)
}
