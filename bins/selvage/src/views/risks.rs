//! Risks, each with its route and its fix.

use itertools::Itertools as _;
use selvage_pipeline::{Risk, RiskList};

use super::{findings, trail, words};
use crate::output::{Block, Text, bold, dim, row, text};

pub(crate) fn list(list: &RiskList, shows_folded: bool) -> Block {
    let lines = |risk: &Risk| {
        let folded = Text::maybe(risk.folded.as_ref().map(|kind| text![", folded: ", kind]));
        let stale = if risk.stale { ", stale" } else { "" };
        let ranking = text![risk.exposure, ", ", words::spoken(risk.reaches), ", ", risk.assurance, stale];
        let start = [row![risk.rank, findings::severity(risk.severity), bold(&risk.title)], row!["", "", route(risk)]];
        let end = [
            row![
                "",
                "",
                text!["Fix: ", &risk.fix.title, " Closes ", words::count(risk.finding_ids.len(), "finding"), "."]
            ],
            row!["", "", dim(text![ranking, folded, "  ", short_id(risk)])],
        ];
        start.into_iter().chain(risk.escalations.iter().map(|how| row!["", "", how])).chain(end).collect_vec()
    };
    let mut block = Block::columns(list.items.iter().flat_map(lines)).or("No open risk matches.");
    let mut notes = Vec::new();
    let more = list.total.saturating_sub(list.items.len() as u64);
    notes.extend((more > 0).then(|| format!("{} not shown.", counted(more, "more risk"))));
    if !(shows_folded || list.folded.is_empty()) {
        let folded = list.folded.iter().map(|it| format!("{} folded: {}.", counted(it.findings, "finding"), it.kind));
        notes.extend(folded);
    }
    if let Some(last) = notes.last_mut().filter(|_| !shows_folded) {
        *last += " --all shows them.";
    }
    notes.extend(
        (list.accepted_findings > 0).then(|| format!("{} accepted.", counted(list.accepted_findings, "finding"))),
    );
    block.part(notes.into_iter().map(dim).collect());
    block
}

pub(crate) fn one(risk: &Risk) -> Block {
    let mut block = Block::of(text![findings::severity(risk.severity), ": ", bold(&risk.title)]);
    block.indent(Block::fields([
        ("Exposure", risk.exposure.into()),
        ("Reaches", words::spoken(risk.reaches).into()),
        ("Levels", risk.levels.iter().join(", ").into()),
        ("Assurance", trail::assurance(risk.assurance)),
        ("Route", route(risk)),
        ("Escalation", Text::join(&risk.escalations, " ")),
        ("Folded", Text::maybe(risk.folded.as_ref())),
        ("Id", risk.id.into()),
    ]));
    block.section("To fix it", Block::of(&risk.fix.title));
    block
}

/// Any command takes this in place of the whole id.
pub(crate) fn short_id(risk: &Risk) -> String {
    risk.id.to_string().chars().take(12).collect()
}

fn route(risk: &Risk) -> Text {
    Text::join(&risk.route_names, " → ")
}

fn counted(number: u64, noun: &str) -> String {
    format!("{} {}", words::count(number, noun), if number == 1 { "is" } else { "are" })
}
