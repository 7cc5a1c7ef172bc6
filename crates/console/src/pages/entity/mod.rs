//! One entity: who it is across systems, what is known of it and from where.

mod history;
mod identity;
mod properties;
mod removal;

use maud::{Markup, html};
use selvage_domain::{Entity, EntityStatus, EntityType, Time};
use selvage_pipeline::{
    CorrelationQuery, EntityDetail, EntityDocument, EntitySummary, MomentQuery, Relationship, RelationshipDirection,
};

pub(super) use self::history::history;
pub(super) use self::removal::{confirm_removal, preview_removal};
use crate::extract::Segments;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls;
use crate::view::icon::Icon;
use crate::view::notice::notice;
use crate::view::{Tone, badge, block, entity, system, text};

pub(super) async fn show(visitor: Visitor, Segments(name): Segments<String>) -> Result<Page> {
    let (service, tenant) = (&visitor.service, visitor.tenant());
    let detail = service.entity(tenant, &name, MomentQuery::default()).await?;
    let document = &detail.document;
    let lineage = if document.entity.is_live() { Some(service.lineage(tenant, &name, None).await?) } else { None };
    let mut touching = CorrelationQuery::default();
    touching.entity_id = Some(document.entity.id);
    let links = service.correlations(tenant, touching).await?.items;
    let members = lineage.iter().flat_map(|lineage| lineage.canonical.entity_ids.iter().copied());
    let names = service
        .entity_summaries(tenant, members.chain(links.iter().flat_map(|it| it.link.entity_ids)).collect())
        .await?;

    let body = html! {
        (absence(&visitor, document))
        @if let Some(lineage) = &lineage { (identity::records(&visitor, lineage, &names)) }
        (identity::bridges(&visitor, &links, &names))
        div.columns { (relationships(&detail)) (facts(document, visitor.now())) }
        @if let Some(lineage) = &lineage { (properties::with_lineage(&lineage.canonical)) }
    };
    Ok(page_of(&visitor, &summary(&visitor, &document.entity).await?, body))
}

/// With the name of its account.
async fn summary(visitor: &Visitor, entity: &Entity) -> Result<EntitySummary> {
    let mut names = visitor.service.entity_summaries(visitor.tenant(), vec![entity.id]).await?;
    Ok(names.remove(&entity.id).unwrap_or_else(|| entity.into()))
}

/// The heading and tabs that all of an entity's pages share.
pub(super) fn page_of(visitor: &Visitor, summary: &EntitySummary, body: Markup) -> Page {
    let id = summary.id;
    let mut tabs = vec![(urls::entity(id), "Overview")];
    if summary.entity_type != EntityType::Resource {
        tabs.push((urls::reach(id), "What it can reach"));
    }
    tabs.extend([(urls::reachable_by(id), "Who can reach it"), (format!("{}/history", urls::entity(id)), "History")]);
    let lead = html! {
        span.entity { span { (Icon::from(summary.entity_type)) (entity::kind(summary)) } }
        (system::chips([&summary.source_system]))
        @if let Some(account) = &summary.account_name { bdi { (account) } }
        (badge::entity_status(summary.status))
    };
    let actions = html! {
        @if summary.entity_type == EntityType::HumanIdentity { a.button href=(urls::person(id)) { "All their accounts" } }
        @if summary.entity_type != EntityType::Resource && summary.status != EntityStatus::Removed {
            a.button href=(urls::blast(id)) { "Blast radius" }
        }
    };
    // The address may name the entity by less than its whole id.
    let tab = visitor.here.path().splitn(4, '/').nth(3).map(|tab| format!("/{tab}")).unwrap_or_default();
    let body = html! { (block::tabs(&urls::Address::new(urls::entity(id) + &tab), &tabs)) (body) };
    Page::new(Section::Entities, &summary.display_name, body).under("/entities", "Entities").lead(lead).actions(actions)
}

fn absence(visitor: &Visitor, document: &EntityDocument) -> Markup {
    let entity = &document.entity;
    match entity.status {
        EntityStatus::Active => html! {},
        EntityStatus::Stale => notice(
            Tone::Warn,
            html! {
                b { "Stale. " } "Its connector's latest scan lacks it"
                @if let Some(since) = entity.absence_since { ", since " (text::moment(since)) }
                ". It keeps its links and paths until it is removed. "
                @if visitor.is_admin() { a href={ (urls::entity(entity.id)) "/confirm-removal" } { "Remove it now" } }
            },
        ),
        EntityStatus::Removed => notice(
            Tone::Plain,
            html! {
                b { "Removed" } @if let Some(at) = entity.removed_at { " on " (text::moment(at)) } ". "
                @if let Some(sync) = &entity.removed_by_sync_id {
                    a href=(urls::sync(sync)) { "See the sync that removed it" }
                }
            },
        ),
    }
}

fn facts(document: &EntityDocument, now: Time) -> Markup {
    let entity = &document.entity;
    block::card(
        "This record",
        html! {
            dl.facts.padded {
                (block::fact("Source id", html! { code { (entity.source_id) } }))
                (block::fact("Type", entity::type_name(entity.entity_type)))
                @if !entity.connector_owners.is_empty() {
                    (block::fact("Reported by", html! {
                        @for owner in &entity.connector_owners {
                            div {
                                a href=(urls::Address::new("/syncs").with("connector_id", owner)) { bdi { (owner) } }
                            }
                        }
                    }))
                }
                @if let Some((at, sync)) = document.last_seen_at.zip(document.last_seen_sync_id.as_ref()) {
                    (block::fact("Last seen", html! { a href=(urls::sync(sync)) { (text::ago(at, now)) } }))
                }
                (block::fact("Entity id", html! { code { (entity.id) } }))
            }
        },
    )
}

fn relationships(detail: &EntityDetail) -> Markup {
    let all = &detail.relationships;
    let count =
        format!("{}{}", if detail.relationships_truncated { "The first " } else { "" }, text::number(all.len()));
    block::card_with(
        "Relationships",
        count,
        html! {
            @if all.is_empty() { p.padded.muted { "No connector reports an edge to it or from it." } }
            (block::first_rows(&Vec::from_iter(all.iter().map(relationship))))
        },
    )
}

fn relationship(edge: &Relationship) -> Markup {
    let other = html! {
        @if let Some(other) = &edge.other { (entity::link(other)) }
        @if let Some(other) = &edge.unresolved {
            code { (other.source_id) } (badge::badge(Tone::Plain, entity::UNKNOWN))
        }
    };
    let verb = text::words(&edge.edge_type);
    html! {
        li {
            div.headline {
                @match edge.direction {
                    RelationshipDirection::Outgoing => { span.muted { (text::label(&edge.edge_type)) } (other) }
                    RelationshipDirection::Incoming => { (other) span.muted { (verb) " this" } }
                }
            }
            @match edge.via_correlation_id {
                Some(id) => a.small href={ "/links/" (id) } { "by a rule" },
                None => bdi.small.muted { (edge.source_connector_id) },
            }
        }
    }
}
