//! The answers of `reach` and `who-can`.

use selvage_domain::EntityId;
use selvage_pipeline::{Access, AccessList};

use super::entity::{self, Names};
use super::trail::{self, Actions};
use super::words;
use crate::output::{Block, Text, caution, dim, text};

const MOST_UNRESOLVED: usize = 10;

/// What one entity reaches, by destination.
pub(crate) fn by_destination(list: &AccessList) -> Block {
    grouped(list, |access| access.trail.destination_id, |_, _| Text::default())
}

/// Who reaches one resource, by origin.
pub(crate) fn by_origin(list: &AccessList) -> Block {
    let subject_id = list.subject.as_ref().map(|subject| subject.id);
    let cover = |access: &Access, names: Names<'_>| {
        let destination = access.trail.destination_id;
        Text::maybe((Some(destination) != subject_id).then(|| text![dim(" on "), names.name(destination)]))
    };
    grouped(list, |access| access.origin_id, cover)
}

pub(crate) fn drawn(list: &AccessList, actions: Actions) -> Block {
    list.items.iter().map(|access| trail::draw(&access.trail, names(list, access), actions)).collect()
}

pub(crate) fn unresolved(list: &AccessList) -> Block {
    let line = |reference| text![entity::reference(reference), dim(format!(" ({})", reference.source_system))];
    let mut lines: Block = list.unresolved.iter().take(MOST_UNRESOLVED).map(line).collect();
    lines.append(words::and_more(list.unresolved.len(), MOST_UNRESOLVED));
    let mut block = Block::default();
    block.section("Unresolved: no scan covers these, so there may be more beyond them", lines);
    block
}

/// ARNs and lists of actions are too long to share a line, so each way in gets one under its heading.
fn grouped(list: &AccessList, key: fn(&Access) -> EntityId, suffix: impl Fn(&Access, Names<'_>) -> Text) -> Block {
    let mut ways: Vec<_> =
        list.items.iter().map(|access| (names(list, access).described(key(access)), access)).collect();
    ways.sort_by_key(|(heading, it)| (heading.clone(), key(it), it.trail.length));
    let mut block = Block::default();
    for group in ways.chunk_by(|(_, a), (_, b)| key(a) == key(b)) {
        block.append(group.iter().take(1).map(|(heading, _)| heading.clone()).collect());
        let way =
            |&(_, access): &(Text, &Access)| way(access, names(list, access), suffix(access, names(list, access)));
        block.indent(Block::columns(group.iter().map(way)));
    }
    block
}

fn way(access: &Access, names: Names<'_>, suffix: Text) -> [Text; 2] {
    let trail = &access.trail;
    let may = match (trail.grant_chain.is_empty(), trail.actions.is_empty()) {
        (true, _) => "can act as it".into(),
        (false, true) => "has a grant".into(),
        (false, false) => trail::actions(trail, Actions::Few),
    };
    let clause = |label, words: Text| Text::maybe((!words.is_empty()).then(|| text![dim(label), words]));
    let roles = clause("  from ", trail::roles(trail, names, Actions::Few));
    let route = clause("  through ", trail::between(trail, names));
    let stale = Text::maybe(access.stale.then(|| caution("  stale")));
    [trail::assurance(trail.assurance), text![may, suffix, roles, route, stale]]
}

fn names<'a>(list: &'a AccessList, access: &'a Access) -> Names<'a> {
    Names { entities: &access.trail.entities, unresolved: &list.unresolved }
}
