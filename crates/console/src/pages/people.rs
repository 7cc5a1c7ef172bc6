//! One person's accounts in every system, and whether any access remains.

use maud::{Markup, html};
use selvage_domain::Time;
use selvage_pipeline::{AccountState, Person, PersonAccount, PersonQuery};
use serde::Deserialize;

use crate::extract::Params;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls;
use crate::view::badge::badge;
use crate::view::icon::Icon;
use crate::view::notice::{not_evaluated, notice};
use crate::view::{Tone, block, entity, field, finding, reachable, text};

#[derive(Deserialize)]
pub(super) struct Asked {
    who: Option<String>,
}

pub(super) async fn show(visitor: Visitor, Params(Asked { who }): Params<Asked>) -> Page {
    let (mut title, mut query) = ("People".to_owned(), PersonQuery::default());
    query.who = who.clone().unwrap_or_default();
    let answer = if who.is_none() {
        let advice = html! { "Or pick from " a href="/entities?entity_type=human_identity" { "all accounts" } "." };
        Ok(html! { div.card { (block::empty(Icon::Person, "Name a person", advice)) } })
    } else {
        let person = visitor.service.person(visitor.tenant(), query).await;
        person.inspect(|it| title.clone_from(&it.name)).map(|it| report(&it, visitor.now())).map_err(Into::into)
    };
    let form = html! {
        form.fields {
            div.grows { (field::text("who", "Person", who.as_deref(), "An email address, a user name or a name")) }
            button.primary { "Find" }
        }
    };
    Page::answering(&visitor.here, (Section::People, &title), form, answer)
        .lead("Every account of one person, and what is left after they leave.")
}

fn report(person: &Person, now: Time) -> Markup {
    let owned = html! {
        ul.rows {
            @for it in &person.owns {
                li {
                    div { (entity::with_place(it.entity_id, &person.entities)) }
                    @if it.other_owners.is_empty() { span.muted { "alone" } }
                    @else { div { (reachable::owners(&it.other_owners)) } }
                }
            }
        }
    };
    let systems = html! {
        @for it in &person.systems_checked {
            tr {
                td.main { (it.name) }
                td data-label="Accounts" { (text::number(it.accounts)) }
                td data-label="Oldest scan" { (it.scanned_at.map_or_else(text::nothing, |at| text::ago(at, now))) }
            }
        }
    };
    html! {
        (verdict(person))
        (finding::briefs(&person.findings))
        @for it in &person.accounts { (account(it, person, None, now)) }
        @if !person.possible_accounts.is_empty() { h2 { "May be theirs, and not linked" } }
        @for it in &person.possible_accounts { (account(&it.account, person, Some(&it.reason), now)) }
        @if !person.owns.is_empty() { (block::card("Owns", owned)) }
        (block::card("Checked", block::table(&["System", "Accounts", "Oldest scan"], systems)))
        (not_evaluated(&person.not_evaluated, !person.access_remains))
    }
}

fn verdict(person: &Person) -> Markup {
    let live = person.accounts.iter().filter(|it| it.state.is_live()).count();
    let possible = person.possible_accounts.iter().filter(|it| it.account.state.is_live()).count();
    if !person.access_remains {
        let systems = text::counted(person.systems_checked.len(), "checked system", "checked systems");
        return notice(Tone::Good, html! { b { "No access remains" } " in " (systems) "." });
    }
    let message = html! {
        b { "Has access: " } (live) " of " (text::counted(person.accounts.len(), "account", "accounts")) " live"
        @if possible > 0 { ", and " (possible) " that may be theirs" } ". "
        @if let Some(who) = person.email.clone().or(person.accounts.first().map(|it| it.entity_id.to_string())) {
            a href=(urls::blast(who)) { "See the blast radius" }
        }
    };
    notice(Tone::Info, message)
}

fn account(account: &PersonAccount, person: &Person, reason: Option<&str>, now: Time) -> Markup {
    let total: usize = account.counts.values().sum();
    let title = html! {
        (entity::with_system(account.entity_id, &person.entities))
        @match account.state {
            AccountState::Enabled => (badge(Tone::Info, "Enabled")),
            AccountState::Unknown => (badge(Tone::Warn, "Not known to be disabled")),
            other => (badge(Tone::Plain, text::label(other))),
        }
        @if person.home_id == Some(account.entity_id) { (badge(Tone::Plain, "Home")) }
    };
    let aside = html! {
        @if let Some(login) = &account.login { bdi { (login) } }
        @if let Some(at) = account.last_used_at { span { "Last used " (text::ago(at, now)) } }
    };
    let body = html! {
        @if let Some(reason) = reason { p.padded { (text::sentence(reason)) } }
        @if account.state.is_live() { (reachable::table(&account.access, total, &person.entities)) }
        @else if total > 0 { p.padded.muted { "Enabling it would give back " (text::counted(total, "resource", "resources")) "." } }
    };
    block::card_with(title, aside, body)
}
