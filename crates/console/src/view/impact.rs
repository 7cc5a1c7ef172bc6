//! What a scan or a decision does, or would do, to entities and to access.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_pipeline::{
    AccessChange, AccessChangeKind, AccessChanges, AccessKind, AccessTotals, ChangeKind, ChangedEntity, Impact,
};

use super::badge::{self, badge};
use super::icon::Icon;
use super::notice::notice;
use super::{Tone, block, entity, text, trail};
use crate::urls;

const SHOWN_AT_FIRST: usize = 6;

/// Whether the change has been made. What a preview would create has no page to link to yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tense {
    Made,
    Previewed,
}

pub(crate) fn impact(impact: &Impact, tense: Tense) -> Markup {
    let count = |kind| impact.entity_change_counts.get(&kind).copied().unwrap_or_default();
    let access = impact.access_changes.as_ref();
    let access_items = access.map_or(&[][..], |access| &access.items);
    let entity_total: u64 = impact.entity_change_counts.values().sum();
    if impact.pruned {
        return html! { p.padded.muted { "It is older than the history that is kept, so that is no longer known." } };
    }
    html! {
        dl.figures {
            (block::figure("Entities added", count(ChangeKind::Created) + count(ChangeKind::Restored), ""))
            (block::figure("Updated", count(ChangeKind::Updated) + count(ChangeKind::SeenAgain), ""))
            (block::figure("Marked stale", count(ChangeKind::Stale), ""))
            (block::figure("Removed", count(ChangeKind::Removed), ""))
            @if let Some(access) = access { (access_totals(access)) }
        }
        @if let Some(reason) = &impact.path_breaker {
            div.padded {
                (notice(Tone::Warn, html! { "The removal of these paths would be held: " (reason.message) "." }))
            }
        }
        @if !access_items.is_empty() {
            details.fold open[access_items.len() <= SHOWN_AT_FIRST] {
                summary {
                    "Access that changes" @if access.is_some_and(|it| it.next_cursor.is_some()) {
                        " (the first " (access_items.len()) ")"
                    }
                }
                (access_changes(access_items, tense))
            }
        }
        @if entity_total > 0 {
            details.fold open[impact.entity_changes.len() <= SHOWN_AT_FIRST] {
                summary {
                    "Entities that change"
                    @if entity_total > impact.entity_changes.len() as u64 {
                        " (the first " (impact.entity_changes.len()) ")"
                    }
                }
                (block::table(&["Change", "Entity", "Kind", "Fields"], html! {
                    @for change in &impact.entity_changes { (entity_change(change, tense)) }
                }))
            }
        }
    }
}

/// A figure for each kind of change, over workloads' paths, holders' own grants and indirect access together.
pub(crate) fn access_totals(changes: &AccessChanges) -> Markup {
    let figure = |label: &str, is_always_shown: bool, count: fn(&AccessTotals) -> u64| {
        let [paths, grants, indirect] = [&changes.paths, &changes.grants, &changes.indirect].map(count);
        let at_least = if changes.has_more_indirect { "or more indirect" } else { "indirect" };
        let parts = [(paths, "path", "paths"), (grants, "grant", "grants"), (indirect, at_least, at_least)];
        let note =
            parts.iter().filter(|it| it.0 > 0).map(|(count, one, many)| text::counted(count, one, many)).join(", ");
        html! { @if is_always_shown || !note.is_empty() { (block::figure(label, paths + grants + indirect, note)) } }
    };
    html! {
        (figure("Access opened", true, |it| it.opened))
        (figure("Access closed", true, |it| it.closed))
        (figure("Access changed", false, |it| it.changed))
        (figure("Stale, going", false, |it| it.stale))
        (figure("Removals held", false, |it| it.held))
    }
}

fn entity_change(ChangedEntity { change, entity, changed_fields, .. }: &ChangedEntity, tense: Tense) -> Markup {
    html! {
        tr {
            td { (change_badge(*change)) }
            td.main {
                @if tense == Tense::Previewed && *change == ChangeKind::Created {
                    span.entity { span { (Icon::from(entity.entity_type)) bdi { (entity.display_name) } } }
                } @else {
                    a href=(urls::entity(entity.id)) { bdi { (entity.display_name) } }
                }
            }
            td.muted { (entity::place(entity)) }
            td.muted { (changed_fields.join(", ")) }
        }
    }
}

pub(crate) fn change_badge(change: ChangeKind) -> Markup {
    let tone = match change {
        ChangeKind::Removed => Tone::Bad,
        ChangeKind::Stale => Tone::Warn,
        ChangeKind::Created | ChangeKind::Restored => Tone::Info,
        ChangeKind::SeenAgain | ChangeKind::Updated => Tone::Plain,
    };
    badge(tone, text::label(change))
}

pub(crate) fn access_changes(changes: &[AccessChange], tense: Tense) -> Markup {
    let rows = html! { @for it in changes.iter().sorted_by_key(|it| it.importance()) { (access_change(it, tense)) } };
    block::table(&["Change", "Who", "Reaches", "Actions", "Assurance", ""], rows)
}

fn access_change(change: &AccessChange, tense: Tense) -> Markup {
    let has_pages = tense == Tense::Made || change.change != AccessChangeKind::Opened;
    let name = |id| match has_pages {
        true => entity::with_place(id, &change.entities),
        false => html! { bdi { (entity::name(id, &change.entities)) } },
    };
    let (tone, mark) = match change.change {
        AccessChangeKind::Opened => (Tone::Info, "+ "),
        AccessChangeKind::Closed => (Tone::Plain, "− "),
        AccessChangeKind::Held | AccessChangeKind::Stale => (Tone::Warn, ""),
        _ => (Tone::Plain, "~ "),
    };
    html! {
        tr {
            td { (badge(tone, format!("{mark}{}", text::label(change.change)))) }
            td.main {
                (name(change.origin_id))
                @if change.kind == AccessKind::Grant { div.beneath { "its own grant" } }
                @else if change.identity_id != change.origin_id {
                    div.beneath { "as " bdi { (entity::name(change.identity_id, &change.entities)) } }
                }
            }
            td.main data-label="Reaches" {
                (name(change.destination_id))
                @for (how, parts) in [("opens ", &change.opened_parts), ("closes ", &change.closed_parts)] {
                    @for part in parts { div.beneath { (how) code { (part) } } }
                }
            }
            td {
                @match change.action_difference() {
                    Some([gained, lost]) => (difference(&gained, &lost)),
                    None => (trail::actions_except(&change.actions, &change.not_actions)),
                }
                @for escalation in &change.escalations { div.muted { "By escalation: it can " (escalation.means) } }
            }
            td { (badge::assurance(change.assurance)) }
            td.links {
                @if let Some(id) = change.path_id.filter(|_| has_pages) { a href=(urls::path(id)) { "Path" } }
                @if let Some(id) = change.sync_id.as_ref().filter(|_| tense == Tense::Made) {
                    a href=(urls::sync(id)) { "Sync" }
                }
                @if change.by_upgrade { " " span.muted { "Upgrade of Selvage" } }
                @else if change.sync_id.is_none() && tense == Tense::Made {
                    " " span.muted title="A setting was changed, or a grace period ended" { "No scan" }
                }
            }
        }
    }
}

fn difference(gained: &[String], lost: &[String]) -> Markup {
    html! {
        @if !gained.is_empty() { div { span.added { "gains " } (trail::some_actions(gained)) } }
        @if !lost.is_empty() { div { span.taken { "loses " } (trail::some_actions(lost)) } }
        @if gained.is_empty() && lost.is_empty() { span.muted { "Which of them are conditional" } }
    }
}
