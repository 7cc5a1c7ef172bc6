//! What an agent or an account reaches, and the findings about it, in short.

use selvage_pipeline::{BlastEffect, FindingBrief, FindingStatus, Reachable};

use super::{findings, trail, words};
use crate::output::{Block, Text, bad, caution, dim, row, text};

/// The first few of `total`.
pub(crate) fn lines(items: &[Reachable], most: usize, total: usize) -> Block {
    let line = |item: &Reachable| {
        let account =
            Text::maybe(item.account.as_ref().filter(|it| !item.name.contains(*it)).map(|it| dim(format!(" ({it})"))));
        let how = [
            Text::maybe(item.is_wildcard.then(|| words::some_of(&item.actions, 2))),
            Text::maybe(item.through.last().map(|holder| text![dim("as "), holder])),
            Text::maybe(item.escalation.then(|| caution("by escalation"))),
        ];
        let how = Text::join(how.into_iter().filter(|part| !part.is_empty()), "  ");
        row![text![&item.name, account], mark(item), trail::levels(item.levels), trail::assurance(item.assurance), how]
    };
    let mut block = Block::columns(items.iter().take(most).map(line));
    block.append(words::and_more(total, items.len().min(most)));
    block
}

/// The first, and how many more there are.
pub(crate) fn foremost(items: &[Reachable], total: usize) -> Text {
    let first = |item: &Reachable| {
        let mark = Text::maybe(Some(mark(item)).filter(|mark| !mark.is_empty()).map(|mark| text![" (", mark, ")"]));
        text![words::shortened(&item.name, 32), mark, Text::maybe((total > 1).then(|| dim(format!(" +{}", total - 1))))]
    };
    Text::maybe(items.first().map(first))
}

pub(crate) fn briefs(all: &[FindingBrief]) -> Block {
    Block::columns(all.iter().map(|it| {
        let accepted = Text::maybe((it.status == FindingStatus::Accepted).then(|| dim("  accepted")));
        row![format!("{:.12}", it.id.to_string()), findings::severity(it.severity), text![&it.title, accepted]]
    }))
}

fn mark(item: &Reachable) -> Text {
    if item.effect == BlastEffect::Administers {
        bad("administers")
    } else {
        Text::maybe(item.sensitivity.map(caution))
    }
}
