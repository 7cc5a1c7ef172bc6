//! All that is known of one entity, and who said it.

use std::collections::BTreeMap;

use selvage_correlation_rules::PropertyLineage;
use selvage_domain::Entity;
use selvage_pipeline::{EntityDetail, EntitySummary, Lineage, Relationship, RelationshipDirection, SourceRecord};

use super::{entity, words};
use crate::output::{Block, Text, bold, caution, dim, row, text};

const MOST_RELATIONSHIPS: usize = 50;

pub(crate) fn heading(entity: &Entity) -> Block {
    let summary = EntitySummary::from(entity);
    let removed_by = Text::maybe(entity.removed_by_sync_id.as_ref().map(|sync| text![" by sync ", sync]));
    let mut block = Block::of(text![bold(entity::name(&summary)), "  ", entity::description(&summary)]);
    block.indent(Block::fields([
        ("Id", entity.id.into()),
        ("Source id", (&entity.source_id).into()),
        ("Reported by", Text::join(&entity.connector_owners, ", ")),
        ("Missing since", Text::maybe(entity.absence_since.map(words::time))),
        ("Removed", Text::maybe(entity.removed_at.map(|at| text![words::time(at), removed_by]))),
    ]));
    block
}

pub(crate) fn source_records(lineage: &Lineage) -> Block {
    let row = |record: &SourceRecord| {
        let name = record.display_name.as_ref().unwrap_or(&record.source_id);
        row![name, &record.source_system, &record.connector_id, words::time(record.observed_at), &record.source_id]
    };
    Block::table(["NAME", "SYSTEM", "CONNECTOR", "OBSERVED", "SOURCE ID"], lineage.source_records.iter().map(row))
}

/// Each value with where it came from and, under it, the values that lost to it.
pub(crate) fn properties(lineage: &BTreeMap<String, PropertyLineage>) -> Block {
    let rows = lineage.iter().flat_map(|(name, property)| {
        let winner = &property.source;
        let others = property.others.iter().filter(|other| other.value != winner.value).map(|other| {
            let label = if property.conflict { caution("  conflicts with") } else { dim("  also") };
            row![label, &other.connector_id, words::value(&other.value)]
        });
        [row![name, &winner.connector_id, words::value(&winner.value)]].into_iter().chain(others)
    });
    Block::table(["PROPERTY", "FROM", "VALUE"], rows)
}

pub(crate) fn relationships(detail: &EntityDetail) -> Block {
    let row = |relationship: &Relationship| {
        let other = match (&relationship.other, &relationship.unresolved) {
            (Some(other), _) => entity::described(other),
            (None, reference) => {
                text![Text::maybe(reference.as_ref().map(entity::reference)), caution(" (unresolved)")]
            }
        };
        let edge = words::spoken(&relationship.edge_type);
        let statement = match relationship.direction {
            RelationshipDirection::Outgoing => text!["this ", bold(edge), " ", other],
            RelationshipDirection::Incoming => text![other, " ", bold(edge), " this"],
        };
        row![&relationship.source_connector_id, statement]
    };
    let mut block =
        Block::table(["FROM", "RELATIONSHIP"], detail.relationships.iter().take(MOST_RELATIONSHIPS).map(row));
    block.append(words::and_more(detail.relationships.len(), MOST_RELATIONSHIPS));
    block
}
