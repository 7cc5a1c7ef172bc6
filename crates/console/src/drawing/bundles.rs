//! Keeps a column of a graph short, however many entities it has, by drawing some of them as one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools as _;
use selvage_domain::EntityId;

use crate::view::entity::{self, Names};

pub(super) const MAX_BUNDLES: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Bundle {
    One(EntityId),
    /// All that are of one kind, such as "S3 bucket · AWS".
    Kind(String, Vec<EntityId>),
    /// Whatever did not fit.
    Rest(Vec<EntityId>),
}

impl Bundle {
    pub(super) fn members(&self) -> &[EntityId] {
        match self {
            Self::One(id) => std::slice::from_ref(id),
            Self::Kind(_, ids) | Self::Rest(ids) => ids,
        }
    }
}

/// What the entities of one bundle have in common.
pub(crate) fn kind_of(id: EntityId, names: &Names) -> String {
    names.get(&id).map_or_else(|| entity::UNKNOWN.to_owned(), entity::place)
}

/// Puts each entity in exactly one bundle. `paths` says how many paths each is on, and the busiest come first.
pub(super) fn bundle(paths: &BTreeMap<EntityId, usize>, names: &Names) -> Vec<Bundle> {
    let ranked = paths.keys().copied().sorted_by_key(|&id| (Reverse(paths[&id]), entity::name(id, names), id));
    let kinds = ranked.into_group_map_by(|&id| kind_of(id, names));
    let is_one_kind = kinds.len() == 1;

    // The rarest kinds are spelt out first: the odd one out is what a reader is looking for.
    let mut room = MAX_BUNDLES.saturating_sub(kinds.len());
    let mut bundles = Vec::new();
    for (kind, ids) in kinds.into_iter().sorted_by_key(|(kind, ids)| (ids.len(), kind.clone())) {
        if is_one_kind || ids.len() <= room + 1 {
            room = room.saturating_sub(ids.len() - 1);
            bundles.extend(ids.into_iter().map(Bundle::One));
        } else {
            bundles.push(Bundle::Kind(kind, ids));
        }
    }
    bundles.sort_by_key(|bundle| Reverse(bundle.members().iter().map(|id| paths[id]).sum::<usize>()));
    if bundles.len() > MAX_BUNDLES {
        let rest = bundles.split_off(MAX_BUNDLES - 1);
        bundles.push(Bundle::Rest(rest.iter().flat_map(Bundle::members).copied().collect()));
    }
    bundles
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// One entity for each unit of each count, with a subtype for each count.
    fn bundled(counts: &[usize]) -> (Vec<Bundle>, Names) {
        let kinds = counts.iter().enumerate().flat_map(|(kind, &count)| std::iter::repeat_n(kind, count));
        let summary = |(number, kind): (u128, usize)| {
            let id = EntityId::from(number.to_be_bytes());
            let fields = json!({
                "id": id, "display_name": number.to_string(), "entity_type": "resource", "subtype": format!("k{kind}"),
                "source_system": "test", "source_id": id, "status": "active",
            });
            (id, serde_json::from_value(fields).unwrap())
        };
        let names: Names = (0..).zip(kinds).map(summary).collect();
        (bundle(&names.keys().map(|&id| (id, 1)).collect(), &names), names)
    }

    #[test]
    fn a_column_is_short_and_loses_no_entity() {
        for counts in [&[1][..], &[10], &[11], &[900], &[300, 200, 1], &[4, 4, 4], &[2; 40], &[1; 11]] {
            let (bundles, names) = bundled(counts);
            assert!(bundles.len() <= MAX_BUNDLES, "{counts:?}");
            assert!(bundles.iter().flat_map(Bundle::members).sorted().eq(names.keys()), "{counts:?}");
        }
    }

    #[test]
    fn a_few_entities_are_all_named() {
        assert!(bundled(&[4, 3, 3]).0.iter().all(|bundle| matches!(bundle, Bundle::One(_))));
    }

    #[test]
    fn a_rare_kind_is_named_among_hundreds() {
        let sizes = bundled(&[300, 2, 200]).0.iter().map(|bundle| bundle.members().len()).collect_vec();
        assert_eq!(sizes, [300, 200, 1, 1]);
    }
}
