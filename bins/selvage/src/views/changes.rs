//! Access that opened or closed.

use itertools::Itertools as _;
use selvage_pipeline::{AccessChange, AccessChangeKind, AccessChanges, AccessTotals};

use super::entity::short_id;
use super::{trail, words};
use crate::output::{Block, Text, accent, caution, dim, good, row, text};

pub(crate) const MOST_ROWS: usize = 20;

/// The totals and the first few.
pub(crate) fn digest(changes: &AccessChanges) -> Block {
    let shown = changes.items.iter().sorted_by_key(|change| change.importance()).take(MOST_ROWS).cloned().collect_vec();
    let mut block = totals(changes);
    block.append(table(&shown, false));
    if shown.len() < changes.items.len() || changes.next_cursor.is_some() {
        block.line(dim("and more"));
    }
    block
}

pub(crate) fn totals(changes: &AccessChanges) -> Block {
    let tally = |totals: &AccessTotals| -> Text {
        let AccessTotals { opened, closed, held, changed, stale, .. } = *totals;
        words::tally([(opened, "opened"), (closed, "closed"), (held, "held"), (changed, "changed"), (stale, "stale")])
            .into()
    };
    let indirect = (changes.indirect != AccessTotals::default())
        .then(|| text![if changes.has_more_indirect { "at least " } else { "" }, tally(&changes.indirect)]);
    Block::fields([
        ("Paths", tally(&changes.paths)),
        ("Grants", tally(&changes.grants)),
        ("Indirect", Text::maybe(indirect)),
    ])
}

pub(crate) fn table(changes: &[AccessChange], with_syncs: bool) -> Block {
    let row = |change: &AccessChange| {
        // An entity's status is left out: in a preview it is not yet true.
        let name = |id| change.entities.get(&id).map_or_else(|| short_id(id), |entity| entity.display_name.clone());
        let holder = (change.identity_id != change.origin_id).then(|| name(change.identity_id));
        row![
            kind(change.change),
            name(change.origin_id),
            Text::maybe(holder),
            text![name(change.destination_id), parts(change)],
            trail::assurance(change.assurance),
            if change.by_upgrade {
                "(upgrade)".into()
            } else {
                Text::maybe(change.sync_id.as_ref().filter(|_| with_syncs))
            },
            text![actions(change), trail::escalations(change.escalations.iter())],
        ]
    };
    let rows = changes.iter().map(|change| (change.importance(), row(change))).sorted().map(|(_, row)| row);
    Block::table(["CHANGE", "WHO", "AS", "REACHES", "ASSURANCE", "SYNC", "ACTIONS"], rows)
}

/// The parts of the destination that a limit let go of, or took.
fn parts(change: &AccessChange) -> Text {
    let is_all_that_differs = change.change != AccessChangeKind::Changed;
    let said = [(&change.opened_parts, "now also"), (&change.closed_parts, "no longer")].map(|(parts, how)| {
        let how = if is_all_that_differs { "the part" } else { how };
        Text::maybe((!parts.is_empty()).then(|| text![dim(format!(", {how} ")), words::some_of(parts, 2)]))
    });
    Text::join(said, "")
}

fn kind(kind: AccessChangeKind) -> Text {
    match kind {
        AccessChangeKind::Opened => caution(kind),
        AccessChangeKind::Closed => good(kind),
        _ => accent(kind),
    }
}

fn actions(change: &AccessChange) -> Text {
    let Some([gained, lost]) = change.action_difference() else { return words::some_of(&change.actions, 3).into() };
    match gained.iter().map(|it| format!("+{it}")).chain(lost.iter().map(|it| format!("-{it}"))).collect_vec() {
        signed if signed.is_empty() => "which of them are conditional".into(),
        signed => words::some_of(&signed, 4).into(),
    }
}
