//! An entity's name, as a link to its page.

use std::collections::BTreeMap;

use maud::{Markup, html};
use selvage_domain::{EntityId, EntityType};
use selvage_pipeline::EntitySummary;

use super::icon::Icon;
use super::{badge, system, text};
use crate::urls::{self, Address};

/// The entities that a document names. One that was purged, or that nobody claims, is not among them.
pub(crate) type Names = BTreeMap<EntityId, EntitySummary>;

pub(crate) const UNKNOWN: &str = "Not in any scan";

pub(crate) fn link(entity: &EntitySummary) -> Markup {
    link_to(entity, &urls::entity(entity.id))
}

fn link_to(entity: &EntitySummary, url: &str) -> Markup {
    html! {
        span.entity.(system::class(&entity.source_system)) {
            a href=(url) title=(place(entity)) {
                (Icon::from(entity.entity_type)) bdi { (entity.display_name) }
            }
            (badge::entity_status(entity.status))
        }
    }
}

/// With what tells it from any namesake among `names`.
pub(crate) fn link_by_id(id: EntityId, names: &Names) -> Markup {
    let mark = names.get(&id).and_then(|entity| distinction(entity, names));
    html! { (bare_link(id, names)) @if let Some(mark) = mark { " " span.small.muted { "(" bdi { (mark) } ")" } } }
}

fn bare_link(id: EntityId, names: &Names) -> Markup {
    names.get(&id).map_or_else(|| html! { span.muted title=(id) { (UNKNOWN) } }, link)
}

/// What tells it from its namesakes, if it has any.
pub(crate) fn distinction(entity: &EntitySummary, names: &Names) -> Option<String> {
    let words =
        |it: &EntitySummary| [system::name(&it.source_system).to_owned(), kind(it), text::shortened(&it.source_id, 36)];
    entity.distinction(names.values(), words)
}

pub(crate) fn name(id: EntityId, names: &Names) -> &str {
    names.get(&id).map_or(UNKNOWN, |entity| &entity.display_name)
}

/// For where records of one thing stand side by side, often under one name.
pub(crate) fn with_system(id: EntityId, names: &Names) -> Markup {
    html! {
        (bare_link(id, names))
        @if let Some(entity) = names.get(&id) {
            span.small.muted { "(" bdi { (system::name(&entity.source_system)) } ")" }
        }
    }
}

/// With what it is and where on a second line.
pub(crate) fn with_place(id: EntityId, names: &Names) -> Markup {
    html! { (bare_link(id, names)) @if let Some(entity) = names.get(&id) { div.beneath { (place(entity)) } } }
}

/// With enough to tell it from another of the same name. It leads to `url`, or else to its own page.
pub(crate) fn in_full(entity: &EntitySummary, url: Option<&Address>) -> Markup {
    let link = url.map_or_else(|| link(entity), |url| link_to(entity, &url.to_string()));
    html! { div { (link) div.beneath { (place(entity)) " · " code { (entity.source_id) } } } }
}

/// Such as "IAM role".
pub(crate) fn kind(entity: &EntitySummary) -> String {
    match (&entity.subtype, address_parts(entity)) {
        (Some(subtype), _) => text::label(subtype),
        (None, Some((service, _))) => format!("{} resource", text::label(service)),
        (None, None) => type_name(entity.entity_type),
    }
}

/// For where there is little room. The start of an address says little that [`kind`] does not.
pub(crate) fn short_name(entity: &EntitySummary) -> &str {
    address_parts(entity).map(|(_, own)| own).filter(|&own| own != "*").unwrap_or(&entity.display_name)
}

/// The service and the resource's own name, for a resource that a policy knows only by its address.
fn address_parts(entity: &EntitySummary) -> Option<(&str, &str)> {
    let address = selvage_systems::parse(&entity.display_name, None).ok()?;
    address.system.label(&entity.display_name).filter(|_| entity.entity_type == EntityType::Resource)
}

pub(crate) fn type_name(entity_type: EntityType) -> String {
    if entity_type == EntityType::HumanIdentity { "Person".to_owned() } else { text::label(entity_type) }
}

/// Such as "IAM role · AWS".
pub(crate) fn place(entity: &EntitySummary) -> String {
    let account = entity.account_name.as_ref().map(|name| format!(" · {name}")).unwrap_or_default();
    format!("{} · {}{account}", kind(entity), system::name(&entity.source_system))
}
