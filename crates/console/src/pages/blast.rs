//! What would be within reach if one identity, person or repository were taken over.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_pipeline::{Blast, BlastEffect, BlastItem, BlastQuery, Limit};
use serde::Deserialize;

use super::paths;
use crate::extract::Params;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls::Address;
use crate::view::accesses::{self, Graph};
use crate::view::badge::badge;
use crate::view::icon::Icon;
use crate::view::notice::{not_evaluated, notice};
use crate::view::{Tone, block, entity, field, text};

const ORIGINS_SHOWN: usize = 8;
const EFFECTS: [(BlastEffect, &str, Tone); 5] = [
    (BlastEffect::Administers, "Administers", Tone::Bad),
    (BlastEffect::Sensitive, "Sensitive data", Tone::Warn),
    (BlastEffect::Changes, "Can change", Tone::Plain),
    (BlastEffect::Reads, "Can read", Tone::Plain),
    (BlastEffect::Lists, "Can only list", Tone::Plain),
];

#[derive(Deserialize)]
pub(super) struct Asked {
    who: Option<String>,
    no_escalation: Option<bool>,
    /// The one path to draw in full.
    show: Option<String>,
    #[serde(default)]
    page: usize,
}

pub(super) async fn show(visitor: Visitor, Params(asked): Params<Asked>) -> Result<Page> {
    let (here, mut query) = (&visitor.here, BlastQuery::default());
    (query.no_escalation, query.limit) = (asked.no_escalation, Some(Limit::MAX));
    let answer = match &asked.who {
        None => Ok(html! { div.card { (invitation()) } }),
        Some(who) => {
            query.who.clone_from(who);
            match (visitor.service.blast(visitor.tenant(), query).await, &asked.show) {
                (Ok(blast), Some(key)) => {
                    return paths::chosen(Section::Blast, here, blast.items.iter().map(|it| &it.access), key);
                }
                (blast, _) => blast.map(|blast| radius(here, &blast, asked.page)).map_err(Into::into),
            }
        }
    };
    let form = html! {
        form.fields {
            div.grows { (field::text("who", "Taken over", asked.who.as_deref(), "A name, an ARN or an email address")) }
            button.primary { "Ask" }
        }
    };
    Ok(Page::answering(here, (Section::Blast, "Blast radius"), form, answer)
        .lead("All that one identity, person or repository gives to whoever takes it over."))
}

fn radius(here: &Address, blast: &Blast, page: usize) -> Markup {
    let graph = Graph::new(here, blast.items.iter().map(|item| &item.access));
    let rows = blast.items.iter().filter(|it| graph.has(&it.access)).map(|it| (&it.access, effect(it))).collect_vec();
    html! {
        @if blast.origin_ids.is_empty() { (notice(Tone::Info, "No trust that the scans show admits it.")) } @else {
            div.filters {
                span.muted { "Starting from" }
                @for &id in blast.origin_ids.iter().take(ORIGINS_SHOWN) { (entity::with_system(id, &blast.entities)) }
                @if let Some(more @ 1..) = blast.origin_ids.len().checked_sub(ORIGINS_SHOWN) { "and " (more) " more" }
            }
        }
        dl.card.figures {
            @for (effect, name, _) in EFFECTS {
                (block::figure(name, blast.counts.get(&effect).map_or(0, |&count| count as u64), ""))
            }
        }
        (accesses::caveats(blast.items.len(), blast.total, &blast.unresolved))
        (graph.filters(html! {}))
        (graph.draw(&rows.iter().map(|&(access, _)| access).collect_vec(), &rows, page))
        (not_evaluated(&blast.not_evaluated, rows.is_empty()))
    }
}

fn effect(item: &BlastItem) -> Markup {
    html! {
        @for &(_, name, tone) in EFFECTS.iter().filter(|(effect, ..)| *effect == item.effect) {
            (badge(tone, html! {
                (name) @if item.effect_assurance != item.access.trail.assurance { " (" (item.effect_assurance) ")" }
            }))
        }
        @if let Some(resource) = &item.resource { code title=(resource) { (text::shortened(resource, 32)) } }
    }
}

fn invitation() -> Markup {
    let advice = html! { "For every token that a repository can get, give " code { "github:OWNER/REPO" } "." };
    block::empty(Icon::Burst, "Name what is taken over", advice)
}
