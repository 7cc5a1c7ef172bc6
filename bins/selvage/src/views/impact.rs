//! The entities and the access that a sync or an action changed, or would change.

use selvage_pipeline::{ActionResult, ChangedEntity, Impact, RollbackCounts};

use super::changes::{self, MOST_ROWS};
use super::{entity, words};
use crate::output::{Block, Text, bold, caution, row, text};

pub(crate) fn view(impact: &Impact) -> Block {
    if impact.pruned {
        return Block::of("That is no longer known: its time was pruned.");
    }
    let mut block = entities(impact);
    block.part(impact.access_changes.iter().map(changes::digest).collect());
    if let Some(reason) = &impact.path_breaker {
        block.part(Block::of(caution(text!["The removal of paths would be held: ", reason])));
    }
    block.or("No entity or access.")
}

/// `done` is what happened, such as `Approved sync 7f3c`.
pub(crate) fn action(done: impl Into<Text>, result: &ActionResult) -> Block {
    let heading = match result.revision.filter(|_| !result.dry_run) {
        Some(revision) => text![bold(done), " as revision ", revision, "."],
        None => text![bold(done), "."],
    };
    let mut block = Block::of(heading);
    block.indent(Block::fields([("Claims", undone(&result.report.claims)), ("Edges", undone(&result.report.edges))]));
    block.section(if result.dry_run { "It would change" } else { "It changed" }, view(&result.impact));
    block
}

fn entities(impact: &Impact) -> Block {
    let counts = impact.entity_change_counts.iter().map(|(kind, &count)| (count, words::spoken(kind)));
    let row = |changed: &ChangedEntity| {
        let entity = &changed.entity;
        let fields = words::some_of(&changed.changed_fields, 4);
        row![words::spoken(changed.change), &entity.display_name, entity::description(entity), fields]
    };
    let total: u64 = impact.entity_change_counts.values().sum();
    let mut block = Block::fields([("Entities", words::tally(counts).into())]);
    block.append(Block::table(
        ["CHANGE", "NAME", "TYPE", "FIELDS"],
        impact.entity_changes.iter().take(MOST_ROWS).map(row),
    ));
    block.append(words::and_more(total as usize, MOST_ROWS));
    block
}

fn undone(counts: &Option<RollbackCounts>) -> Text {
    let Some(RollbackCounts { restored, reverted, withdrawn, skipped, .. }) = *counts else { return Text::default() };
    let skipped = (skipped, "skipped because a later scan has spoken for them");
    words::tally([(restored, "restored"), (reverted, "reverted"), (withdrawn, "withdrawn"), skipped]).into()
}
