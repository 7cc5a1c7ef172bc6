//! What an agent or an account reaches, and who owns it.

use maud::{Markup, html};
use selvage_pipeline::{BlastEffect, Owner, Reachable};

use super::badge::{self, badge};
use super::entity::{self, Names};
use super::{Tone, block, text, trail};
use crate::urls::Address;

/// The first of `total`.
pub(crate) fn table(items: &[Reachable], total: usize, names: &Names) -> Markup {
    let rows = html! { @for item in items { (row(item, names)) } };
    html! {
        @if items.is_empty() { p.padded.muted { "Nothing that the scans show." } }
        @else { (block::table(&["Resource", "Actions", "Through", "Assurance"], rows)) }
        @if total > items.len() { p.footer.small.muted { "And " (text::number(total - items.len())) " more." } }
    }
}

fn row(item: &Reachable, names: &Names) -> Markup {
    html! {
        tr {
            td.main {
                @match item.entity_id {
                    Some(id) => (entity::with_place(id, names)),
                    None => a href=(Address::new("/who-can").with("resource", &item.resource)) { bdi { (item.name) } },
                }
            }
            td { (trail::some_actions(&item.actions)) div.beneath { (itertools::join(item.levels.iter(), ", ")) } }
            td.remark { (item.through.join(" → ")) @if item.by_code { div.beneath { "as far as its code lets it" } } }
            td { span.badges { (mark(item)) (badge::assurance(item.assurance)) (badge::escalation(item.escalation)) } }
        }
    }
}

fn mark(item: &Reachable) -> Markup {
    html! {
        @if item.effect == BlastEffect::Administers { (badge(Tone::Bad, "Administers")) }
        @else if let Some(sensitivity) = item.sensitivity { (badge(Tone::Warn, text::label(sensitivity))) }
    }
}

pub(crate) fn owners(owners: &[Owner]) -> Markup {
    html! {
        @if owners.is_empty() { (badge(Tone::Warn, "No owner")) }
        @for owner in owners {
            div {
                @match owner.entity_id {
                    Some(id) => a href=(crate::urls::person(id)) { bdi { (owner.name) } },
                    None => { bdi { (owner.name) } span.muted { " (in no directory)" } }
                }
                @if owner.active == Some(false) { " " (badge(Tone::Bad, "Gone")) }
            }
        }
    }
}
