//! Which rules link entities, which pairs they must leave apart, and the links made by hand.

use axum::response::Redirect;
use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_correlation_rules::{BlockedPair, ManualLink, RuleSwitch};
use selvage_domain::{CorrelationKind, EntityId, Time};
use selvage_pipeline::{CorrelationRule, CorrelationSettings, StitchRequest};
use serde::Deserialize;

use crate::extract::Fields;
use crate::failure::Result;
use crate::gate::{KeyNames, Visitor};
use crate::page::Page;
use crate::view::badge::badge;
use crate::view::entity::{self, Names};
use crate::view::notice::Done;
use crate::view::{Tone, block, text};

const HERE: &str = "/settings/rules";

#[derive(Deserialize)]
pub(crate) struct Switch {
    rule_id: String,
    enabled: bool,
}

/// Names a blocked pair or a manual link by its entities, which stays right when the list has changed meanwhile.
#[derive(Deserialize)]
pub(crate) struct Entry {
    entities: String,
}

pub(crate) async fn show(visitor: Visitor) -> Result<Page> {
    let (service, tenant) = (&visitor.service, visitor.tenant());
    let rules = service.correlation_rules(tenant, None).await?.items;
    let settings = service.correlation_settings(tenant, None).await?;
    let names = service.entity_summaries(tenant, settings.named_entities().map(|(_, id)| id).collect()).await?;
    let keys = visitor.key_names().await?;
    let body = html! {
        (block::card_with("Rules", "A change stitches the whole tenant again", html! {
            ul.rows { @for it in &rules { (rule(&visitor, it)) } }
        }))
        (block::card("Pairs that are kept apart", html! {
            @if settings.blocklist.is_empty() {
                p.padded.muted { "None. “Disable this link” on an identity's page adds one." }
            }
            ul.rows { @for pair in &settings.blocklist { (blocked(&visitor, pair, &names, &keys)) } }
        }))
        (block::card("Links made by hand", html! {
            @if settings.manual_links.is_empty() { p.padded.muted { "None. They are made in the review queue." } }
            ul.rows { @for link in &settings.manual_links { (manual(&visitor, link, &names, &keys)) } }
        }))
    };
    Ok(super::page(&visitor, body))
}

pub(crate) async fn switch(visitor: Visitor, Fields(Switch { rule_id, enabled }): Fields<Switch>) -> Result<Redirect> {
    change_and_restitch(&visitor, None, |settings| {
        _ = settings.rules.insert(rule_id.clone(), RuleSwitch::new(enabled, None))
    })
    .await?;
    Ok(Done::Restitched.then(HERE))
}

pub(crate) async fn unblock(visitor: Visitor, Fields(entry): Fields<Entry>) -> Result<Redirect> {
    let stays = |pair: &BlockedPair| entry_name(&[pair.entity_a, pair.entity_b]) != entry.entities;
    change_and_restitch(&visitor, None, |settings| settings.blocklist.retain(stays)).await?;
    Ok(Done::Restitched.then(HERE))
}

pub(crate) async fn unlink(visitor: Visitor, Fields(entry): Fields<Entry>) -> Result<Redirect> {
    let stays = |link: &ManualLink| entry_name(&link.entity_ids) != entry.entities;
    change_and_restitch(&visitor, None, |settings| settings.manual_links.retain(stays)).await?;
    Ok(Done::Restitched.then(HERE))
}

/// Waits for the stitch run, so that the next page shows the result.
pub(crate) async fn change_and_restitch(
    visitor: &Visitor,
    reason: Option<String>,
    change: impl Fn(&mut CorrelationSettings),
) -> Result<()> {
    visitor.service.change_correlation_settings_because(&visitor.caller, change, reason).await?;
    visitor.service.stitch(&visitor.caller, StitchRequest::default()).await?;
    Ok(())
}

fn rule(visitor: &Visitor, rule: &CorrelationRule) -> Markup {
    html! {
        li {
            div {
                div.headline {
                    b { (rule.rule_id) }
                    @if rule.enabled { (badge(Tone::Good, "On")) } @else { (badge(Tone::Plain, "Off")) }
                }
                p { (rule.description) }
                div.beneath {
                    @if rule.kind == CorrelationKind::SameEntity { "Makes one identity" } @else { "Makes a bridge" }
                    " · " (text::words(rule.confidence)) " confidence · version " (rule.version)
                }
            }
            @if visitor.is_admin() {
                form method="post" action="/settings/rules/switch" {
                    (visitor.csrf_field())
                    input type="hidden" name="rule_id" value=(rule.rule_id);
                    button name="enabled" value=(!rule.enabled) {
                        @if rule.enabled { "Turn off" } @else { "Turn on" } span.unseen { " " (rule.rule_id) }
                    }
                }
            }
        }
    }
}

fn blocked(visitor: &Visitor, pair: &BlockedPair, names: &Names, keys: &KeyNames) -> Markup {
    let ids = [pair.entity_a, pair.entity_b];
    let signed = signature(pair.reason.as_deref(), pair.created_by.as_deref().map(|by| keys.of(by)), pair.created_at);
    html! { li { div { (entities(&ids, names)) (signed) } (removal(visitor, "unblock", "Lift the block", &ids)) } }
}

fn manual(visitor: &Visitor, link: &ManualLink, names: &Names, keys: &KeyNames) -> Markup {
    let (ids, signed) = (
        &link.entity_ids,
        signature(link.reason.as_deref(), link.created_by.as_deref().map(|by| keys.of(by)), link.created_at),
    );
    html! { li { div { (entities(ids, names)) (signed) } (removal(visitor, "unlink", "Take back", ids)) } }
}

fn entities(ids: &[EntityId], names: &Names) -> Markup {
    html! {
        div.headline {
            @for (index, &id) in ids.iter().enumerate() {
                @if index > 0 { span.muted { "and" } } (entity::link_by_id(id, names))
            }
        }
    }
}

fn signature(reason: Option<&str>, by: Option<Markup>, at: Option<Time>) -> Markup {
    html! {
        div.beneath {
            @if let Some(reason) = reason { q { (reason) } " · " }
            @if let Some((by, at)) = by.zip(at) { (by) ", " (text::moment(at)) }
        }
    }
}

fn removal(visitor: &Visitor, action: &str, label: &str, ids: &[EntityId]) -> Markup {
    html! {
        @if visitor.is_admin() {
            form method="post" action={ (HERE) "/" (action) } {
                (visitor.csrf_field()) button name="entities" value=(entry_name(ids)) { (label) }
            }
        }
    }
}

fn entry_name(ids: &[EntityId]) -> String {
    ids.iter().join("-")
}
