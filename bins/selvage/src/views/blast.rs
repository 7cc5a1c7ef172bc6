//! The answer of `blast`.

use itertools::Itertools as _;
use selvage_pipeline::{Blast, BlastEffect, BlastItem, DestinationKind};

use super::entity::{self, Names};
use super::trail::{self, Actions};
use super::{access, words};
use crate::output::{Block, Text, bold, caution, dim, text};

/// Each with its heading, what the opening sentence says of it, and how many entries a first screen has for it.
const EFFECTS: [(BlastEffect, &str, &str, usize); 5] = [
    (BlastEffect::Administers, "Administers", "administers", 6),
    (BlastEffect::Sensitive, "Sensitive data", "reaches", 8),
    (BlastEffect::Changes, "Can change", "can change", 4),
    (BlastEffect::Reads, "Can read", "can read", 4),
    (BlastEffect::Lists, "Can only list", "can list", 1),
];
const MOST_ORIGINS: usize = 5;
const NAMES_IN_A_LINE: usize = 3;

pub(crate) fn answer(who: &str, blast: &Blast, body: Block) -> Block {
    let said = EFFECTS.iter().filter_map(|&(effect, _, verb, _)| {
        let noun = match effect {
            BlastEffect::Administers => "scope",
            BlastEffect::Sensitive => "sensitive resource",
            _ => "resource",
        };
        Some(format!("{verb} {}", words::count(blast.counts.get(&effect)?, noun)))
    });
    let said = match said.collect_vec().split_last() {
        None if blast.origin_ids.is_empty() => "is admitted by no trust that the scans show".to_owned(),
        None => "reaches nothing that the scans show".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    };
    let origins = blast.entities.values().sorted_by_key(|it| (&it.display_name, &it.source_system));
    let mut origins: Block = origins.take(MOST_ORIGINS).map(entity::described).collect();
    origins.append(words::and_more(blast.entities.len(), MOST_ORIGINS));

    let mut block = Block::of(text![bold(who), " ", said, "."]);
    block.section("Starting from", origins).part(body);
    block.part(access::unresolved(&blast.unresolved)).part(access::not_evaluated(&blast.not_evaluated));
    block
}

/// The worst of each effect. What is neither administered nor sensitive has one entry for each way there.
pub(crate) fn folded(blast: &Blast) -> Block {
    let mut block = Block::default();
    let destination = |item: &BlastItem| item.resource.clone().ok_or(item.access.trail.destination_id);
    let worst = blast.items.iter().unique_by(|item| destination(item)).collect_vec();
    for (effect, heading, _, most) in EFFECTS {
        let items = worst.iter().copied().filter(|item| item.effect == effect);
        let mut groups: Vec<Vec<&BlastItem>> = Vec::new();
        for item in items {
            let is_alike = |other: &BlastItem| {
                let way =
                    |it: &BlastItem| (it.access.trail.route.split_last().map(|it| it.1.to_vec()), it.effect_assurance);
                effect > BlastEffect::Sensitive && way(other) == way(item)
            };
            match groups.iter_mut().find(|group| is_alike(group[0])) {
                Some(group) => group.push(item),
                None => groups.push(vec![item]),
            }
        }
        groups.truncate(most);
        let mut body = Block::default();
        groups.iter().for_each(|group| _ = body.append(entry(blast, group)));
        let (count, shown) =
            (blast.counts.get(&effect).copied().unwrap_or_default(), groups.iter().map(Vec::len).sum());
        block.section(heading, if shown == 0 { body } else { body.append(words::and_more(count, shown)).clone() });
    }
    block
}

pub(crate) fn listed(blast: &Blast) -> Block {
    let mut block = Block::default();
    for (effect, heading, ..) in EFFECTS {
        let mut body = Block::default();
        blast.items.iter().filter(|it| it.effect == effect).for_each(|item| _ = body.append(entry(blast, &[item])));
        block.section(heading, body);
    }
    block
}

pub(crate) fn drawn(blast: &Blast) -> Block {
    let draw = |item: &BlastItem| {
        let mut block = Block::of(text![bold(item.effect), " ", headline(blast, &[item])]);
        block.append(trail::draw(&item.access.trail, names(blast, item), Actions::All));
        block
    };
    blast.items.iter().map(draw).collect()
}

/// Items that go one way: what they are, and under that the way.
fn entry(blast: &Blast, items: &[&BlastItem]) -> Block {
    let (trail, names) = (&items[0].access.trail, names(blast, items[0]));
    let step = |&id| match trail.entities.get(&id).and_then(|entity| entity.account_name.as_ref()) {
        Some(account) => text![names.name(id), dim(format!(" ({account})"))],
        None => names.name(id),
    };
    let way = Text::join(trail.route.iter().filter(|&&id| id != trail.destination_id).map(step).dedup(), " → ");
    let roles = (items.len() == 1).then(|| trail::roles(trail, names, Actions::Few)).filter(|roles| !roles.is_empty());
    let mut block = Block::of(headline(blast, items));
    block.indent(Block::of(text![dim("by "), way, Text::maybe(roles.map(|roles| text![dim(", with "), roles]))]));
    let escalations = trail::escalations(trail.hops.iter().filter_map(|hop| hop.escalation.as_ref()));
    block.append(Some(escalations).filter(|line| !line.is_empty()).into_iter().collect());
    block
}

fn headline(blast: &Blast, items: &[&BlastItem]) -> Text {
    let (first, trail) = (items[0], &items[0].access.trail);
    let name = |item: &&BlastItem| match &item.resource {
        Some(resource) => resource.into(),
        None => names(blast, item).name(item.access.trail.destination_id),
    };
    // Of many wildcards the shortest says the most.
    let breadth = |item: &&BlastItem| {
        let entity = item.access.trail.entities.get(&item.access.trail.destination_id);
        (item.access.destination_kind == DestinationKind::Wildcard).then(|| entity.map(|it| it.display_name.len()))
    };
    let shown = items.iter().sorted_by_key(|item| (breadth(item), name(item))).take(NAMES_IN_A_LINE).map(name);
    let more = (items.len() > NAMES_IN_A_LINE).then(|| dim(format!(" and {} more", items.len() - NAMES_IN_A_LINE)));
    let notes = [
        Text::maybe(trail.sensitivity.filter(|_| items.len() == 1).map(caution)),
        trail::levels(items.iter().map(|item| item.access.trail.levels).collect()),
        trail::assurance(first.effect_assurance),
        Text::maybe(trail.hops.iter().any(|hop| hop.by_code).then(|| dim("as far as its code lets it"))),
        Text::maybe(first.access.stale.then(|| caution("stale"))),
    ];
    let what = text![Text::join(shown, ", "), Text::maybe(more)];
    Text::join([what].into_iter().chain(notes).filter(|note| !note.is_empty()), "  ")
}

fn names<'a>(blast: &'a Blast, item: &'a BlastItem) -> Names<'a> {
    Names { entities: &item.access.trail.entities, unresolved: &blast.unresolved }
}
