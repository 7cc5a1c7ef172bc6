//! The answers of `reach` and `who-can`.

use itertools::Itertools as _;
use selvage_domain::Reference;
use selvage_pipeline::{Access, AccessList, AccessSummary, DestinationKind, Levels, SummaryRow, Trail};
use std::cmp::Reverse;

use super::entity::{self, Names};
use super::trail::{self, Actions};
use super::{owners, words};
use crate::output::{Block, Text, caution, dim, row, text};

const MOST_UNRESOLVED: usize = 10;
/// More than these are folded.
const MOST_WILDCARDS: usize = 5;

/// What one entity reaches, by destination.
pub(crate) fn by_destination(list: &AccessList, unfolded: bool) -> Block {
    let of_kind = |kind| list.items.iter().filter(move |it| it.destination_kind == kind && !it.administers);
    let grouped = |items: Vec<&Access>| {
        let heading = |access: &Access| {
            let mark = Text::maybe(access.trail.sensitivity.map(|it| text!["  ", caution(it)]));
            text![names(list, access).described(access.trail.destination_id), mark]
        };
        let order =
            |it: &&Access| (Reverse(it.trail.sensitivity), heading(it), it.trail.destination_id, it.trail.length);
        let items = items.into_iter().sorted_by_cached_key(order).collect_vec();
        let groups = items.chunk_by(|a, b| a.trail.destination_id == b.trail.destination_id);
        headed(list, groups.map(|ways| (heading(ways[0]), ways)), |_, _| Text::default())
    };
    let wildcards = of_kind(DestinationKind::Wildcard).collect_vec();
    let mut block = Block::default();
    block.section("Administers", grouped(list.items.iter().filter(|access| access.administers).collect()));
    block.part(grouped(of_kind(DestinationKind::Named).collect()));
    let is_short = unfolded || wildcards.len() <= MOST_WILDCARDS;
    block.section("Wildcards", if is_short { grouped(wildcards) } else { folded(list, &wildcards) });
    block
}

/// One line for the wildcards that a holder has from one set of policies.
fn folded(list: &AccessList, wildcards: &[&Access]) -> Block {
    let groups = wildcards.iter().into_group_map_by(|access| (access.trail.identity_id, &access.trail.via_roles));
    let line = |group: Vec<&&Access>| {
        let (first, names) = (&group[0].trail, names(list, group[0]));
        let levels: Levels = group.iter().map(|access| access.trail.levels).collect();
        let patterns =
            group.iter().filter_map(|it| it.trail.entities.get(&it.trail.destination_id)).map(|it| &it.display_name);
        let shortest = patterns.min_by_key(|name| (name.len(), *name)).map(Text::from).unwrap_or_default();
        let more = Text::maybe((group.len() > 1).then(|| dim(format!(" and {} more", group.len() - 1))));
        let source = text![
            clause("from ", trail::roles(first, names, Actions::Few)),
            clause("  through ", trail::between(first, names)),
            gained(first)
        ];
        let assurance = group.iter().map(|access| access.trail.assurance).max().unwrap_or(first.assurance);
        (Reverse(levels.highest()), [trail::assurance(assurance), trail::levels(levels), text![shortest, more], source])
    };
    let mut block = Block::columns(groups.into_values().map(line).sorted().map(|(_, row)| row));
    block.line(dim("Add --wildcards to list each."));
    block
}

/// Who reaches one resource. Each party has its ways, and outsiders and the highest levels come first.
pub(crate) fn by_origin(list: &AccessList, parties: &[Vec<&Access>]) -> Block {
    let subject_id = list.subject.as_ref().map(|subject| subject.id);
    let cover = |access: &Access, names: Names<'_>| {
        let destination = access.trail.destination_id;
        Text::maybe((Some(destination) != subject_id).then(|| text![dim(" on "), names.name(destination)]))
    };
    let heading = |ways: &[&Access]| names(list, ways[0]).described(ways[0].origin_id);
    let weight = |ways: &&Vec<&Access>| {
        let (best, origin) = (&ways[0].trail, ways[0].trail.entities.get(&ways[0].origin_id));
        let is_outsider = origin.is_some_and(|origin| origin.subtype.as_deref() == Some("outsider"));
        (Reverse((is_outsider, best.grant_chain.is_empty(), best.levels.highest(), best.assurance)), heading(ways))
    };
    headed(list, parties.iter().sorted_by_cached_key(weight).map(|ways| (heading(ways), &ways[..])), cover)
}

pub(crate) fn parties(list: &AccessSummary) -> Block {
    let row = |it: &SummaryRow| {
        let [level, assurance, route] = summarised(it);
        let owners = Text::maybe((!it.owners.is_empty()).then(|| owners::named(&it.owners)));
        let other = it.last_used_by.as_ref().filter(|name| **name != it.name).map(|name| dim(format!(" ({name})")));
        let last_used =
            text![Text::maybe(it.last_used_at.map(|it| format!("{:.10}", it.to_string()))), Text::maybe(other)];
        row![&it.name, Text::maybe(it.entity_type.map(words::spoken)), level, assurance, last_used, owners, route]
    };
    let ties = list.items.chunk_by(|a, b| (a.level, a.assurance, a.escalation) == (b.level, b.assurance, b.escalation));
    let rows = ties.flat_map(|tied| tied.iter().sorted_by_key(|it| (it.entity_type.is_some(), &it.name))).map(row);
    Block::table(["WHO", "TYPE", "LEVEL", "ASSURANCE", "LAST USED", "OWNERS", "THROUGH"], rows)
}

pub(crate) fn destinations(list: &AccessSummary) -> Block {
    let row = |it: &SummaryRow| {
        let [level, assurance, route] = summarised(it);
        row![&it.destination, Text::maybe(it.sensitivity.map(caution)), level, assurance, route]
    };
    Block::table(["RESOURCE", "SENSITIVITY", "LEVEL", "ASSURANCE", "THROUGH"], list.items.iter().map(row))
}

fn summarised(row: &SummaryRow) -> [Text; 3] {
    let gained = Text::maybe(row.escalation.then(|| caution("  by escalation")));
    row![Text::maybe(row.level), trail::assurance(row.assurance), text![row.route.iter().skip(1).join(" → "), gained]]
}

pub(crate) fn drawn(list: &AccessList, actions: Actions) -> Block {
    list.items.iter().map(|access| trail::draw(&access.trail, names(list, access), actions)).collect()
}

pub(crate) fn unresolved(references: &[Reference]) -> Block {
    let line = |reference| text![entity::reference(reference), dim(format!(" ({})", reference.source_system))];
    let mut lines: Block = references.iter().take(MOST_UNRESOLVED).map(line).collect();
    lines.append(words::and_more(references.len(), MOST_UNRESOLVED));
    let mut block = Block::default();
    block.section("Unresolved: no scan covers these, so there may be more beyond them", lines);
    block
}

pub(crate) fn assumption(account: Option<&str>) -> Block {
    let note =
        |id| dim(format!("It is taken to be in account {id}, whose policies name it. Give --account if it is not."));
    account.map(note).into_iter().collect()
}

pub(crate) fn not_evaluated(gaps: &[String]) -> Block {
    let mut block = Block::default();
    block.section("Not taken into account", gaps.iter().map(dim).collect());
    block
}

/// ARNs and lists of actions are too long to share a line, so each way in gets one under its heading.
fn headed<'a>(
    list: &AccessList,
    groups: impl Iterator<Item = (Text, &'a [&'a Access])>,
    suffix: impl Fn(&Access, Names<'_>) -> Text,
) -> Block {
    let way = |access: &&Access| way(access, names(list, access), suffix(access, names(list, access)));
    let mut block = Block::default();
    groups.for_each(|(heading, ways)| _ = block.line(heading).indent(Block::columns(ways.iter().map(way))));
    block
}

fn way(access: &Access, names: Names<'_>, suffix: Text) -> [Text; 3] {
    let trail = &access.trail;
    let may = match (trail.grant_chain.is_empty(), trail.actions.is_empty()) {
        (true, _) => "can act as it".into(),
        (false, true) => "has a grant".into(),
        (false, false) => trail::actions(trail, Actions::Few),
    };
    let parts = clause("  only ", words::some_of(&trail.parts, 2).into());
    let is_named = |part: &String| trail.entities.get(&trail.destination_id).is_some_and(|it| it.display_name == *part);
    let parts = if trail.parts.iter().all(is_named) { Text::default() } else { parts };
    let roles = clause("  from ", trail::roles(trail, names, Actions::Few));
    let route = clause("  through ", trail::between(trail, names));
    let stale = Text::maybe(access.stale.then(|| caution("  stale")));
    [
        trail::assurance(trail.assurance),
        trail::levels(trail.levels),
        text![may, suffix, parts, roles, route, gained(trail), stale],
    ]
}

fn gained(trail: &Trail) -> Text {
    trail::escalations(trail.hops.iter().filter_map(|hop| hop.escalation.as_ref()))
}

fn clause(label: &str, words: Text) -> Text {
    Text::maybe((!words.is_empty()).then(|| text![dim(label), words]))
}

fn names<'a>(list: &'a AccessList, access: &'a Access) -> Names<'a> {
    Names { entities: &access.trail.entities, unresolved: &list.unresolved }
}
