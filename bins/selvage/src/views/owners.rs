//! Who owns something, and whether they are still there.

use selvage_pipeline::Owner;

use crate::output::{Text, bad, caution, dim, text};

pub(crate) fn named(owners: &[Owner]) -> Text {
    let owner = |owner: &Owner| match owner.active {
        Some(true) => Text::from(&owner.name),
        Some(false) => text![&owner.name, bad(" (gone)")],
        None => text![&owner.name, dim(" (in no directory)")],
    };
    if owners.is_empty() { caution("none") } else { Text::join(owners.iter().map(owner), ", ") }
}
