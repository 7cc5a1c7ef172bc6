//! A path, drawn hop by hop.

use selvage_domain::Assurance;
use selvage_pipeline::{AuthorityPath, Hop, PathStatus, Trail};

use super::entity::Names;
use super::words;
use crate::output::{Block, Text, accent, bad, bold, caution, dim, good, text};

/// How many of a grant's actions to name.
#[derive(Clone, Copy)]
pub(crate) enum Actions {
    Few = 3,
    Many = 12,
    All = 100_000,
}

pub(crate) fn path(path: &AuthorityPath, actions: Actions) -> Block {
    let mut block = draw(&path.trail, Names::of(&path.trail.entities), actions);
    block.indent(fate(path).into_iter().collect());
    block
}

pub(crate) fn draw(trail: &Trail, names: Names<'_>, shown: Actions) -> Block {
    let entity = |id| text!["● ", names.name(id), "  ", dim(names.description(id))];
    let origin = trail.route.first().copied().unwrap_or(trail.identity_id);
    let mut steps = Block::of(entity(origin));
    for hop in &trail.hops {
        steps.line(step(hop)).line(entity(hop.to_id));
    }
    if !trail.actions.is_empty() {
        steps.line(text!["  ", dim("actions: "), actions(trail, shown)]);
    }

    let ends = text![bold(names.name(origin)), " → ", bold(names.name(trail.destination_id))];
    let mut block = Block::of(text![ends, "  ", assurance(trail.assurance)]);
    block.indent(steps);
    block
}

fn step(hop: &Hop) -> Text {
    let padding = " ".repeat("conditional".len().saturating_sub(hop.assurance.to_string().len()));
    let how = match &hop.edge_type {
        // The reason of a grant already says that it is one.
        Some(_) if hop.reason.starts_with("granted") => Text::default(),
        Some(edge_type) => text![words::spoken(edge_type), ": "],
        None => "same identity: ".into(),
    };
    let rule = Text::maybe(hop.rule_id.as_ref().map(|rule| dim(format!(" [{rule}]"))));
    text!["│   ", assurance(hop.assurance), padding, "  ", how, &hop.reason, rule]
}

pub(crate) fn assurance(assurance: Assurance) -> Text {
    match assurance {
        Assurance::Configured => good(assurance),
        Assurance::Conditional => caution(assurance),
        Assurance::Inferred => accent(assurance),
    }
}

pub(crate) fn actions(trail: &Trail, shown: Actions) -> Text {
    let except =
        (!trail.not_actions.is_empty()).then(|| text![" except ", words::some_of(&trail.not_actions, shown as usize)]);
    text![words::some_of(&trail.actions, shown as usize), Text::maybe(except)]
}

/// The entities between a trail's ends, then the roles of its best grant.
pub(crate) fn through(trail: &Trail, names: Names<'_>) -> Text {
    let between = trail.route.iter().copied().skip(1).take(trail.route.len().saturating_sub(2));
    // A chain ends with the permission and the destination.
    let roles = trail.grant_chain.iter().take(trail.grant_chain.len().saturating_sub(2)).map(|hop| hop.to_id);
    Text::join(between.chain(roles).map(|id| names.name(id)), " → ")
}

/// What has become of a path that is not simply active.
pub(crate) fn fate(path: &AuthorityPath) -> Option<Text> {
    let by = |sync: &Option<_>| Text::maybe(sync.as_ref().map(|sync| text![" by sync ", sync]));
    match path.status {
        PathStatus::Active => None,
        PathStatus::Stale => Some(caution("stale: the latest scan lacks something on it")),
        PathStatus::RemovalHeld => {
            Some(caution(text!["removal held: closed", by(&path.held_by_sync_id), ", pending review"]))
        }
        PathStatus::Removed => {
            let when = Text::maybe(path.removed_at.map(|at| text![" at ", words::time(at)]));
            Some(bad(text!["removed", when, by(&path.removed_by_sync_id)]))
        }
    }
}

pub(crate) fn legend() -> Block {
    Block::columns([
        [assurance(Assurance::Configured), "the configuration says so".into()],
        [assurance(Assurance::Conditional), "it rests on something that Selvage cannot check".into()],
        [
            assurance(Assurance::Inferred),
            "two records are one identity, but nothing shows that the first can act as the second".into(),
        ],
    ])
}
