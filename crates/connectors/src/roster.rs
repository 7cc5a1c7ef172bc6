//! The members of a role, group or unit as its own properties. An evaluator sees no edges but its holder's, and some
//! takeovers depend on who the other party is.

use selvage_connector_kit::Record;

use crate::import::Draft;

/// More would pass the limit of a node.
const MOST: usize = 15_000;

/// Each is a property of its own, so that it comes and goes as an edge does: an incremental scan only adds.
pub(crate) fn add(draft: &mut Draft, record: &Record, member_id: &str) {
    let count = draft.rosters.entry(record.clone()).or_default();
    *count += 1;
    match *count {
        ..=MOST => draft.scan.claim(record).set(&format!("has_member:{member_id}"), true),
        _ => draft.scan.claim(record).set("members_listed", false),
    };
}

/// Says that its members were listed, so that whoever was not added is none.
pub(crate) fn close(draft: &mut Draft, record: &Record) {
    let is_whole = draft.rosters.get(record).is_none_or(|count| *count <= MOST);
    draft.scan.claim(record).set("members_listed", is_whole);
}
