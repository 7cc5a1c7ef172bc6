//! The box that stands for an entity, or for a bundle of them.

use maud::{Markup, html};
use selvage_domain::{EntityId, EntityStatus};

use crate::urls;
use crate::view::entity::{self, Names};
use crate::view::icon::Icon;
use crate::view::{system, text};

pub(super) const HEIGHT: i32 = 46;
const TEXT_LEFT: i32 = 44;
/// The server cannot measure text, so these are generous averages, in tenths of a pixel. The box clips the rest.
const NAME_LETTER: i32 = 70;
const DETAIL_LETTER: i32 = 60;

#[derive(Debug, Clone)]
pub(super) struct Node {
    pub(super) name: String,
    /// Shown on hover, when `name` leaves some of it out.
    pub(super) full_name: Option<String>,
    pub(super) detail: String,
    pub(super) icon: Icon,
    pub(super) system: &'static str,
    pub(super) url: Option<String>,
    pub(super) look: Look,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Look {
    Single,
    /// Stale, removed or in no scan.
    Faded,
    Bundle,
}

impl Node {
    pub(super) fn of(id: EntityId, names: &Names) -> Self {
        let Some(entity) = names.get(&id) else {
            return Self { detail: format!("{id:.12}"), ..Self::unscanned(entity::UNKNOWN) };
        };
        let kind = itertools::join([entity::kind(entity)].iter().chain(&entity.account_name), " · ");
        let (look, detail) = match entity.status {
            EntityStatus::Active => (Look::Single, kind),
            status => (Look::Faded, format!("{} · {kind}", text::label(status))),
        };
        let (icon, system) = (entity.entity_type.into(), system::class(&entity.source_system));
        let (name, full_name) = (entity::short_name(entity).to_owned(), Some(entity.display_name.clone()));
        Self { name, full_name, detail, icon, system, url: Some(urls::entity(id)), look }
    }

    pub(super) fn unscanned(name: &str) -> Self {
        let (name, system) = (name.to_owned(), system::class(""));
        Self {
            name,
            full_name: None,
            detail: String::new(),
            icon: Icon::Question,
            system,
            url: None,
            look: Look::Faded,
        }
    }

    /// For all that a column has no room for.
    pub(super) fn rest(count: usize, detail: String, url: Option<String>) -> Self {
        let more = Self::unscanned(&format!("{} more", text::number(count)));
        Self { detail, icon: Icon::Stack, url, look: Look::Bundle, ..more }
    }

    /// As an item of a list, for where there is no room to draw.
    pub(super) fn listed(&self) -> Markup {
        html! {
            li {
                span.entity.(self.system) { a href=[&self.url] { (self.icon) bdi { (self.name) } } }
                span.beneath { (self.detail) }
            }
        }
    }

    pub(super) fn draw(&self, left: i32, top: i32, width: i32) -> Markup {
        let fitted =
            |words: &str, letter: i32| text::shortened(words, ((width - TEXT_LEFT - 8) * 10 / letter) as usize);
        html! {
            a.node.(self.system).(self.look) href=[&self.url] {
                title { (self.full_name.as_ref().unwrap_or(&self.name)) " (" (self.detail) ")" }
                @if self.look == Look::Bundle {
                    rect.box x=(left + 4) y=(top + 4) width=(width) height=(HEIGHT) rx="8" {}
                }
                rect.box x=(left) y=(top) width=(width) height=(HEIGHT) rx="8" {}
                rect.tile x=(left + 8) y=(top + 9) width="28" height="28" rx="6" {}
                (self.icon.at(left + 14, top + 15))
                svg x=(left + TEXT_LEFT) y=(top) width=(width - TEXT_LEFT - 4) height=(HEIGHT) {
                    text.name y="20" { (fitted(&self.name, NAME_LETTER)) }
                    text.detail y="36" { (fitted(&self.detail, DETAIL_LETTER)) }
                }
            }
        }
    }
}
