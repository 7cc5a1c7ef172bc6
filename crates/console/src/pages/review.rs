//! Matches that a rule found and did not turn into links, for a person to settle.

use axum::response::{IntoResponse as _, Response};
use maud::{Markup, html};
use selvage_correlation_rules::{Cause, ManualLink, Setback};
use selvage_domain::{CorrelationKind, EntityId};
use selvage_pipeline::{CorrelationRule, Limit, ReviewItem, ReviewQuery};
use serde::Deserialize;

use super::settings::rules::change_and_restitch;
use crate::extract::{Fields, Params};
use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls::Address;
use crate::view::badge::badge;
use crate::view::entity::{self, Names};
use crate::view::icon::Icon;
use crate::view::notice::Done;
use crate::view::{Tone, block, field, text};

const HERE: &str = "/review";

/// What the cards of one page share.
struct Context<'a> {
    names: Names,
    manual_links: Vec<ManualLink>,
    rules: Vec<CorrelationRule>,
    /// A ruling that was refused, to be put right.
    typed: Option<&'a Ruling>,
}

#[derive(Deserialize)]
pub(super) struct Ruling {
    a: EntityId,
    b: EntityId,
    verdict: Verdict,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Link,
    Block,
}

pub(super) async fn list(visitor: Visitor, Params(query): Params<ReviewQuery>) -> Result<Page> {
    page(&visitor, query, None).await
}

async fn page(visitor: &Visitor, mut query: ReviewQuery, typed: Option<&Ruling>) -> Result<Page> {
    query.limit = query.limit.or(block::page_limit());
    let (service, tenant) = (&visitor.service, visitor.tenant());
    let here = &if typed.is_some() { Address::new(HERE) } else { visitor.here.clone() };
    let queue = service.review_queue(tenant, query.clone()).await?;
    (query.limit, query.cursor) = (Some(Limit::MAX), None);
    let all = block::length(here, &queue, service.review_queue(tenant, query)).await?;
    let context = Context {
        names: service
            .entity_summaries(tenant, queue.items.iter().flat_map(|it| it.setback.entity_ids.clone()).collect())
            .await?,
        manual_links: service.correlation_settings(tenant, None).await?.manual_links,
        rules: service.correlation_rules(tenant, None).await?.items,
        typed,
    };
    let causes = [
        (None, "All"),
        (Some("ambiguous"), "Ambiguous"),
        (Some("lost_collision"), "Collisions"),
        (Some("blocked"), "Blocked"),
    ];
    let body = html! {
        div.filters { (block::choices(here, "cause", &causes)) }
        @if queue.items.is_empty() {
            div.card {
                (block::empty(
                    Icon::Check, "Nothing to review", "An ambiguous match waits here, and is never guessed at."
                ))
            }
        }
        (block::page_total(here, &queue, all, ["match", "matches"], "by id"))
        @for item in &queue.items { (card(visitor, item, &context)) }
        (block::pager(here, queue.next_cursor.as_ref()))
    };
    Ok(Page::new(Section::Review, "Review queue", body).lead("Matches that a rule found and did not turn into links."))
}

pub(super) async fn decide(visitor: Visitor, Fields(ruling): Fields<Ruling>) -> Result<Response> {
    Ok(match apply(&visitor, &ruling).await {
        Ok(done) => done.then(HERE).into_response(),
        Err(failure) => page(&visitor, ReviewQuery::default(), Some(&ruling)).await?.failed(&failure).into_response(),
    })
}

async fn apply(visitor: &Visitor, Ruling { a, b, verdict, reason }: &Ruling) -> Result<Done> {
    let pair = [*a, *b];
    if a == b {
        return Err(Failure::bad_request("Choose two different records."));
    }
    if matches!(verdict, Verdict::Block) {
        change_and_restitch(visitor, reason.clone(), |settings| settings.block(pair, reason.clone())).await?;
    } else if visitor.service.correlation_settings(visitor.tenant(), None).await?.is_linked_by_hand(pair) {
        return Ok(Done::AlreadyDecided);
    } else {
        let (pair, kind) = link_of(visitor, pair).await?;
        change_and_restitch(visitor, reason.clone(), |settings| settings.link(pair, kind, reason.clone())).await?;
    }
    Ok(Done::Restitched)
}

/// The link that the rule which matched them would have made.
async fn link_of(visitor: &Visitor, [a, b]: [EntityId; 2]) -> Result<([EntityId; 2], CorrelationKind)> {
    let (service, tenant, mut query) = (&visitor.service, visitor.tenant(), ReviewQuery::default());
    (query.entity_id, query.limit) = (Some(a), Some(Limit::MAX));
    let mut matches = service.review_queue(tenant, query).await?.items;
    matches.retain(|item| item.setback.entity_ids.contains(&b));
    let record = async |id: EntityId| service.entity(tenant, &id.to_string(), Default::default()).await;
    let (one, other) = (record(a).await?.document.entity, record(b).await?.document.entity);
    matches.iter().find_map(|item| item.setback.link_of([&one, &other])).ok_or_else(|| match matches.is_empty() {
        true => Failure::bad_request("These two are no longer in the queue together."),
        false => {
            Failure::bad_request("These two are rivals for one match. Choose one, and the record that it matches.")
        }
    })
}

fn card(visitor: &Visitor, item: &ReviewItem, context: &Context<'_>) -> Markup {
    let Context { names, manual_links, .. } = context;
    let setback = &item.setback;
    let is_open = !matches!(setback.cause, Cause::Blocked | Cause::BlockedClass | Cause::RuleDisabled);
    let is_linked = |id: &EntityId| {
        let within = |link: &&ManualLink| link.entity_ids.iter().all(|it| setback.entity_ids.contains(it));
        manual_links.iter().filter(within).any(|link| link.entity_ids.contains(id))
    };
    let title = html! {
        (badge(if is_open { Tone::Warn } else { Tone::Plain }, text::label(setback.cause)))
        code { (setback.match_key_value) }
    };
    let aside = html! { span { (setback.rule_id) " · " (text::ago(item.opened_at, visitor.now())) } };
    block::card_with(
        title,
        aside,
        html! {
            p.padded {
                (text::sentence(&item.reason))
                @if !is_open { " " a href="/settings/rules" { "Change that in the settings" } }
            }
            ul.rows.divided {
                @for id in &setback.entity_ids {
                    @if let Some(record) = names.get(id) {
                        li { (entity::in_full(record, None)) @if is_linked(id) { (badge(Tone::Info, "Linked by hand")) } }
                    }
                }
            }
            @if is_open && visitor.is_admin() { (ruling_form(visitor, setback, context)) }
        },
    )
}

fn ruling_form(visitor: &Visitor, setback: &Setback, context: &Context<'_>) -> Markup {
    let ids = &setback.entity_ids;
    let records = || ids.iter().filter_map(|id| context.names.get(id));
    let options =
        || records().map(|it| (it.id, format!("{} ({})", it.display_name, text::shortened(&it.source_id, 40))));
    let typed = context.typed.filter(|it| ids.contains(&it.a) && ids.contains(&it.b));
    // Rivals are of one kind, and what they match is of another.
    let first = records().next().map(entity::place);
    let unlike = records().find(|it| Some(entity::place(it)) != first).map(|it| it.id).or(ids.get(1).copied());
    let [a, b] = typed.map_or([None, unlike], |it| [Some(it.a), Some(it.b)]).map(|id| id.map(|id| id.to_string()));
    let is_bridge =
        context.rules.iter().any(|it| it.rule_id == setback.rule_id && it.kind != CorrelationKind::SameEntity);
    html! {
        form.fields.footer method="post" action="/review/decide" {
            (visitor.csrf_field())
            (field::select("a", "This record", a.as_deref(), options()))
            (field::select("b", "And this", b.as_deref(), options()))
            (field::reason(typed.and_then(|it| it.reason.as_deref())))
            button name="verdict" value="link" { @if is_bridge { "Link with a bridge" } @else { "Link as one identity" } }
            button name="verdict" value="block" { "Keep apart" }
        }
    }
}
