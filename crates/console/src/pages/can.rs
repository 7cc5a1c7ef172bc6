//! One request, decided and explained layer by layer.

use maud::{Markup, html};
use selvage_pipeline::{AccessDecision, CanQuery, LayerDecision, LayerOutcome, RequestDecision};
use serde::Deserialize;

use crate::extract::Params;
use crate::failure::Failure;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::view::badge::badge;
use crate::view::entity::{self, Names};
use crate::view::icon::Icon;
use crate::view::notice::{not_evaluated, notice};
use crate::view::{Tone, accesses, block, field, text, trail};

#[derive(Deserialize)]
pub(super) struct Asked {
    who: Option<String>,
    action: Option<String>,
    resource: Option<String>,
    account: Option<String>,
    context: Option<String>,
}

pub(super) async fn show(visitor: Visitor, Params(asked): Params<Asked>) -> Page {
    let (here, mut query) = (&visitor.here, CanQuery::default());
    let answer = match (asked.who, asked.action, asked.resource) {
        (None, None, None) => {
            let advice = "Each kind of policy is shown with the statements that decide it.";
            Ok(html! { div.card { (block::empty(Icon::Stack, "Describe one request", advice)) } })
        }
        (Some(who), Some(action), Some(resource)) => {
            (query.who, query.action, query.resource) = (who, action, resource);
            (query.account, query.context) = (asked.account, asked.context);
            visitor.service.can(visitor.tenant(), query).await.map(|it| explained(&it)).map_err(Into::into)
        }
        _ => Err(Failure::bad_request("Say who asks, for which action, and on which resource.")),
    };
    let form = html! {
        form.stack.tight {
            div.fields {
                div.grows { (field::text("who", "Who", here.get("who"), "A name, id or ARN")) }
                div.grows { (field::text("action", "Action", here.get("action"), "s3:GetObject")) }
                div.grows.most { (field::text("resource", "Resource", here.get("resource"), "A name, an ARN or an ARM id")) }
                button.primary { "Ask" }
            }
            details open[here.get("account").or(here.get("context")).is_some()] {
                summary { "More about the request" }
                div.fields {
                    (field::text("account", "AWS account", here.get("account"), "If the ARN has none"))
                    (field::lines("context", "Keys of the request", here.get("context"), "aws:MultiFactorAuthPresent=true"))
                }
            }
        }
    };
    Page::answering(here, (Section::Can, "Can it?"), form, answer).lead("One request, decided layer by layer.")
}

fn explained(decided: &AccessDecision) -> Markup {
    let names = &decided.entities;
    let (tone, can) = match decided.decision {
        RequestDecision::Allowed => (Tone::Good, " can use "),
        RequestDecision::Conditional => (Tone::Warn, " may be able to use "),
        RequestDecision::Denied => (Tone::Bad, " cannot use "),
    };
    let parts = decided.access.as_ref().map_or(&[][..], |trail| &trail.parts);
    let verdict = html! {
        b { (text::label(decided.decision)) ". " } bdi { (entity::name(decided.origin_id, names)) }
        @if decided.identity_id != decided.origin_id { ", as " bdi { (entity::name(decided.identity_id, names)) } "," }
        (can) code { (decided.action) } " on " code { (decided.resource) } "."
        @for condition in &decided.conditions { p { (text::sentence(condition)) } }
        @if !parts.is_empty() { p.codes { "Only on " @for part in parts { code { (part) } } } }
    };
    html! {
        (notice(tone, verdict))
        (accesses::assumption(decided.assumed_account.as_deref()))
        @if !decided.layers.is_empty() {
            (block::card_with("Layer by layer", "In the order of evaluation", html! {
                ol.hops { @for (number, it) in (1..).zip(&decided.layers) { li { span.ordinal { (number) } (layer(it, names)) } } }
            }))
        }
        @for (title, way) in [("The way there", &decided.access), ("It can get there another way", &decided.otherwise)] {
            @if let Some(way) = way { h2 { (title) } (trail::in_full(way)) }
        }
        (not_evaluated(&decided.not_evaluated, decided.decision == RequestDecision::Denied))
    }
}

fn layer(layer: &LayerDecision, names: &Names) -> Markup {
    let tone = match layer.outcome {
        LayerOutcome::Allows => Tone::Good,
        LayerOutcome::Denies => Tone::Bad,
        LayerOutcome::Conditional | LayerOutcome::NoAllow => Tone::Warn,
        _ => Tone::Plain,
    };
    html! {
        div {
            div.headline { b { (text::label(&layer.layer)) } (badge(tone, text::label(layer.outcome))) }
            p { (text::sentence(&layer.reason)) }
            @for it in &layer.statements {
                div.headline { (entity::link_by_id(it.entity_id, names)) @if let Some(label) = &it.statement { code { (label) } } }
                details { summary.small { "The statement" } pre { (format!("{:#}", it.text)) } }
            }
        }
    }
}
