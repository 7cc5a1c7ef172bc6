//! A path, drawn hop by hop.

use itertools::Itertools as _;
use selvage_domain::Assurance;
use selvage_pipeline::{AccessLimit, Levels};
use selvage_pipeline::{AuthorityPath, Escalation, Hop, PathStatus, Trail};
use wildmatch::WildMatch;

use super::entity::Names;
use super::words;
use crate::output::{Block, Text, accent, bad, bold, caution, dim, good, text};

/// How many of a grant's actions to name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Actions {
    Few = 3,
    Many = 12,
    All = 100_000,
}

pub(crate) fn path(path: &AuthorityPath, actions: Actions) -> Block {
    let mut block = draw(&path.trail, Names::of(&path.trail.entities), actions);
    block.indent(last_use(path).into_iter().chain(fate(path)).collect());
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
    // When none is sure, the last hop already says why.
    for doubtful in trail.conditional_actions.iter().filter(|_| !trail.sure_actions.actions.is_empty()) {
        let actions = words::some_of(&doubtful.list.actions, Actions::Few as usize);
        steps.line(text!["  ", dim("conditional: "), actions, dim(text![" (", &doubtful.condition, ")"])]);
    }
    let limits = trail.limits.iter().map(|it| limit(it, names)).collect_vec();
    if !limits.is_empty() && shown == Actions::All {
        steps.line(text!["  ", dim("limited by: "), Text::join(limits, "; ")]);
    }
    // The last hop names only the best chain, which ends with a permission and the destination.
    if trail.via_roles.len() > trail.grant_chain.len().saturating_sub(2) {
        steps.line(text!["  ", dim("from: "), roles(trail, names, shown)]);
    }

    let ends = text![bold(names.name(origin)), " → ", bold(names.name(trail.destination_id))];
    let mut block = Block::of(text![ends, "  ", assurance(trail.assurance)]);
    block.indent(steps);
    block
}

fn limit(limit: &AccessLimit, names: Names<'_>) -> Text {
    let statement = Text::maybe(limit.statement.as_ref().map(|label| text![", statement ", label]));
    let parts = Text::maybe((!limit.parts.is_empty()).then(|| text![" on ", words::some_of(&limit.parts, 3)]));
    text![names.name(limit.entity_id), statement, dim(format!(" ({})", words::spoken(&limit.layer))), parts]
}

pub(crate) fn levels(levels: Levels) -> Text {
    levels.iter().join(",").into()
}

fn step(hop: &Hop) -> Text {
    let padding = " ".repeat("conditional".len().saturating_sub(hop.assurance.to_string().len()));
    let how = match &hop.edge_type {
        // The reason of a grant already says that it is one.
        Some(_) if hop.reason.starts_with("granted") => Text::default(),
        Some(_) if hop.escalation.is_some() => caution("escalation: "),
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
    let (wide, mut narrow): (Vec<_>, Vec<_>) = trail.actions.iter().partition(|action| action.contains('*'));
    // With exceptions, a named action may be the very one that its wildcard leaves out.
    if trail.not_actions.is_empty() && shown != Actions::All {
        let patterns: Vec<_> = wide.iter().map(|action| WildMatch::new_case_insensitive(action)).collect();
        narrow.retain(|action| !patterns.iter().any(|pattern| pattern.matches(action)));
    }
    // A list that is cut short should open with what allows the most.
    let wide = wide.into_iter().sorted_by_key(|action| (*action != "*", !action.ends_with(":*")));
    let except =
        (!trail.not_actions.is_empty()).then(|| text![" except ", words::some_of(&trail.not_actions, shown as usize)]);
    let is_mixed = !trail.conditional_actions.is_empty() && !trail.sure_actions.actions.is_empty();
    let doubt = (is_mixed && shown == Actions::Few).then(|| caution(" (some conditional)"));
    text![words::some_of(&wide.chain(narrow).collect_vec(), shown as usize), Text::maybe(except), Text::maybe(doubt)]
}

/// How a way gains rights by using them. Nothing if it does not.
pub(crate) fn escalations<'a>(all: impl Iterator<Item = &'a Escalation>) -> Text {
    let means = all.map(|escalation| &escalation.means).join(", then ");
    Text::maybe((!means.is_empty()).then(|| text![caution("  by escalation:"), " it can ", means]))
}

/// The entities between a trail's ends. Namesakes get their systems.
pub(crate) fn between(trail: &Trail, names: Names<'_>) -> Text {
    let name = |&id| {
        let has_namesake = trail.route.iter().any(|&other| other != id && names.name(other) == names.name(id));
        if has_namesake { names.described(id) } else { names.name(id) }
    };
    // What is taken control of is both the holder and the destination.
    let between = trail.route.iter().skip(1).filter(|&&id| id != trail.destination_id);
    Text::join(between.map(name), " → ")
}

/// The roles and policies that the actions come from, taken together.
pub(crate) fn roles(trail: &Trail, names: Names<'_>, shown: Actions) -> Text {
    let roles = trail.via_roles.iter().filter_map(|id| names.entities.get(id)).map(|role| &role.display_name);
    words::some_of(&roles.sorted().collect_vec(), shown as usize).into()
}

fn last_use(path: &AuthorityPath) -> Option<Text> {
    let (at, evidence_type, id) = (path.usage.last_seen_at?, path.usage.evidence_type?, path.usage.seen_entity_id?);
    let how = text![words::spoken(evidence_type), " of ", Names::of(&path.trail.entities).name(id)];
    Some(text![dim("last seen in use: "), words::time(at), ", ", how, dim(format!(" [{}]", path.usage.proof))])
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
