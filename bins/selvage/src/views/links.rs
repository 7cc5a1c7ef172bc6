//! Why records are linked, or are not.

use selvage_correlation_rules::{RuleExplanation, Verdict};
use selvage_domain::{CorrelationKind, EntityId};
use selvage_pipeline::{Correlation, LinkExplanation};

use super::entity::{self, short_id};
use super::{trail, words};
use crate::output::{Block, Text, bold, caution, dim, good, text};

pub(crate) fn correlation(correlation: &Correlation) -> Block {
    let link = &correlation.link;
    let name = |id: EntityId| match correlation.source_records.iter().find(|record| record.entity_id == id) {
        Some(record) => {
            text![
                record.display_name.as_ref().unwrap_or(&record.source_id),
                dim(format!(" ({})", record.source_system))
            ]
        }
        None => short_id(id).into(),
    };
    let kind = if link.kind == CorrelationKind::SameEntity { "same identity" } else { "bridge" };
    let mut block = Block::of(text![bold(&link.rule_id), ": ", kind, dim(", on the key "), &link.match_key_value]);
    for hop in &link.hops {
        block.indent(Block::of(text![name(hop.from_id), " → ", name(hop.to_id)]));
        block.indent(Block::of(text!["  ", trail::assurance(hop.assurance), ": ", &hop.reason]));
    }
    block
}

pub(crate) fn explanation(explanation: &LinkExplanation) -> Block {
    let mut block = Block::of(summary(explanation));
    if let Some(blocked) = &explanation.blocked {
        let by = Text::maybe(blocked.created_by.as_ref().map(|by| text![" by ", by]));
        let why = Text::maybe(blocked.reason.as_ref().map(|reason| text![": ", reason]));
        block.line(caution(text!["They were put on the blocklist", by, why]));
    }
    explanation.correlations.iter().for_each(|link| _ = block.part(correlation(link)));

    // Once a rule has linked them, that another lacked its property is no news.
    let is_linked = !explanation.correlations.is_empty();
    let is_news = |rule: &&RuleExplanation| match rule.verdict {
        Verdict::Linked | Verdict::NotApplicable => false,
        Verdict::MissingProperty => !is_linked,
        _ => true,
    };
    explanation.rules.iter().filter(is_news).for_each(|found| _ = block.part(rule(found, explanation)));
    if !is_linked {
        let is_covered = explanation.rules.iter().any(|rule| rule.verdict != Verdict::NotApplicable);
        block.part(Block::of(dim(text![
            if is_covered { "No other" } else { "No" },
            " rule is about these types and systems."
        ])));
    }
    block
}

fn summary(explanation: &LinkExplanation) -> Text {
    match (explanation.canonical_identity_id.is_some(), explanation.correlations.is_empty()) {
        (true, true) => good("They are one identity, through other records."),
        (true, false) => good("They are one identity."),
        (false, false) => good("They are separate entities, joined by a bridge."),
        (false, true) => "They are not linked.".into(),
    }
}

fn rule(rule: &RuleExplanation, explanation: &LinkExplanation) -> Block {
    let mut block = Block::of(text![bold(&rule.rule_id), ": ", caution(words::spoken(rule.verdict))]);
    block.indent(Block::of(&rule.reason));
    for side in &rule.sides {
        let holder = if side.entity_id == explanation.a.id { &explanation.a } else { &explanation.b };
        let keys = if side.keys.is_empty() { "no key".to_owned() } else { words::some_of(&side.keys, 5) };
        block.indent(Block::of(text![entity::described(holder), dim(" has "), keys]));
    }
    block
}
