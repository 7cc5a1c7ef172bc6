//! What a claim or edge becomes when a scan reports it.

use selvage_domain::scan::Node;
use selvage_domain::{Claim, ConnectorId, Edge, Field, Properties, Sighting};

use crate::{Reported, ReportedEdge};

/// What becomes of the property keys, name and match keys that a scan no longer gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keys {
    Keep,
    Replace,
}

impl Reported<'_> {
    /// The claim with the node's values, and whether any of them is new. Its absence and `known` are as they were.
    pub fn revised(self, connector_id: &ConnectorId, seen: &Sighting, keys: Keys) -> (Claim, bool) {
        match self.stored {
            None => (Claim::new(self.id, connector_id.clone(), self.node, seen.clone(), false), true),
            Some(mut claim) => {
                let changed =
                    revise_fields(&mut claim, self.node, seen, keys) | revise_lists(&mut claim, self.node, keys);
                if changed {
                    claim.observed = seen.clone();
                }
                (*claim, changed)
            }
        }
    }
}

impl ReportedEdge<'_> {
    /// The edge with the scan's values, and whether any of them is new. Its `known` is as it was.
    pub fn revised(self, connector_id: &ConnectorId, keys: Keys) -> (Edge, bool) {
        let ([from_id, to_id], references) = (self.end_ids(), self.references());
        let Some(stored) = self.stored else {
            let (edge_type, properties) = (self.edge.edge_type.clone(), self.edge.properties.clone());
            let connector_id = connector_id.clone();
            let edge =
                Edge { from_id, edge_type, to_id, connector_id, properties, references, known: false, removal: None };
            return (edge, true);
        };
        let properties = revise_properties(&stored.properties, &self.edge.properties, keys, |_, _| {});
        let changed = properties != stored.properties || references != stored.references;
        (Edge { properties, references, ..*stored }, changed)
    }
}

fn revise_fields(claim: &mut Claim, node: &Node, seen: &Sighting, keys: Keys) -> bool {
    let retyped = claim.entity_type != node.node_type;
    if retyped {
        claim.entity_type = node.node_type;
        claim.mark_changed(Field::Type, seen.scanned_at);
    }
    let renamed = claim.display_name != node.display_name && (node.display_name.is_some() || keys == Keys::Replace);
    if renamed {
        claim.display_name.clone_from(&node.display_name);
        claim.mark_changed(Field::DisplayName, seen.scanned_at);
    }
    let before = claim.properties.clone();
    claim.properties = revise_properties(&before, &node.properties, keys, |key, is_present| match is_present {
        true => claim.mark_changed(Field::Property(key), seen.scanned_at),
        false => claim.forget(Field::Property(key)),
    });
    retyped || renamed || claim.properties != before
}

fn revise_lists(claim: &mut Claim, node: &Node, keys: Keys) -> bool {
    let mut correlation_keys = node.correlation_keys.clone();
    if keys == Keys::Keep {
        let is_restated = |key_type: &str| node.correlation_keys.iter().any(|key| key.key_type == key_type);
        correlation_keys.extend(claim.correlation_keys.iter().filter(|key| !is_restated(&key.key_type)).cloned());
        correlation_keys.sort();
    }
    let rekeyed = correlation_keys != claim.correlation_keys;
    claim.correlation_keys = correlation_keys;

    let relined =
        claim.lineage_records != node.lineage_records && (!node.lineage_records.is_empty() || keys == Keys::Replace);
    if relined {
        claim.lineage_records.clone_from(&node.lineage_records);
    }
    rekeyed || relined
}

/// Tells `on_change` of each key whose value is new, or that is gone. A value that was only reordered stays as stored.
fn revise_properties(
    stored: &Properties,
    reported: &Properties,
    keys: Keys,
    mut on_change: impl FnMut(&str, bool),
) -> Properties {
    if stored == reported {
        return stored.clone();
    }
    let (mut revised, reported) = (stored.to_map(), reported.to_map());
    if keys == Keys::Replace {
        revised.keys().filter(|key| !reported.contains_key(*key)).for_each(|key| on_change(key, false));
        revised.retain(|key, _| reported.contains_key(key));
    }
    for (key, value) in reported {
        if revised.get(&key).is_none_or(|old| !Properties::same_value(old, &value)) {
            on_change(&key, true);
            revised.insert(key, value);
        }
    }
    revised.into()
}
