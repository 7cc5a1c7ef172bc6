//! The box that stands for an entity, or for a bundle of them.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_domain::{EntityId, EntityStatus};

use crate::urls;
use crate::view::entity::{self, Names};
use crate::view::icon::Icon;
use crate::view::{system, text};

pub(super) const HEIGHT: i32 = 46;
const TEXT_LEFT: i32 = 44;
/// The server cannot measure text, so these are averages in a usual font and in a wide one, in tenths of a pixel.
const NAME_LETTER: [i32; 2] = [70, 85];
const DETAIL_LETTER: [i32; 2] = [58, 64];

#[derive(Debug, Clone)]
pub(super) struct Node {
    pub(super) name: String,
    /// Shown on hover, when `name` leaves some of it out.
    pub(super) full_name: Option<String>,
    /// What is said beneath its name.
    pub(super) traits: Vec<String>,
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
            return Self { traits: vec![format!("{id:.12}")], ..Self::unscanned(entity::UNKNOWN) };
        };
        let (look, status) = match entity.status {
            EntityStatus::Active => (Look::Single, None),
            status => (Look::Faded, Some(text::label(status))),
        };
        let traits =
            [status, Some(entity::kind(entity)), entity.account_name.clone(), entity::distinction(entity, names)];
        let traits = traits.into_iter().flatten().collect();
        let (icon, system) = (entity.entity_type.into(), system::class(&entity.source_system));
        let (name, full_name) = (entity::short_name(entity).to_owned(), Some(entity.display_name.clone()));
        Self { name, full_name, traits, icon, system, url: Some(urls::entity(id)), look }
    }

    pub(super) fn with(mut self, more: impl Into<String>) -> Self {
        self.traits.push(more.into());
        self
    }

    fn detail(&self) -> String {
        self.traits.iter().unique().join(" · ")
    }

    pub(super) fn unscanned(name: &str) -> Self {
        let (name, system) = (name.to_owned(), system::class(""));
        Self { name, full_name: None, traits: Vec::new(), icon: Icon::Question, system, url: None, look: Look::Faded }
    }

    /// For all that a column has no room for.
    pub(super) fn rest(count: usize, detail: String, url: Option<String>) -> Self {
        let more = Self::unscanned(&format!("{} more", text::number(count)));
        Self { icon: Icon::Stack, url, look: Look::Bundle, ..more.with(detail) }
    }

    /// As an item of a list, for where there is no room to draw.
    pub(super) fn listed(&self) -> Markup {
        html! {
            li {
                span.entity.(self.system) { a href=[&self.url] { (self.icon) bdi { (self.name) } } }
                span.beneath { (self.detail()) }
            }
        }
    }

    pub(super) fn draw(&self, left: i32, top: i32, width: i32) -> Markup {
        let room = width - TEXT_LEFT - 8;
        // What a wide font would overflow is held to the box, since its end tells it from others.
        let line = |class: &str, y: i32, words: &str, [usual, wide]: [i32; 2]| {
            let words = text::shortened(words, (room * 10 / usual) as usize);
            let length = (words.chars().count() as i32 * wide > room * 10).then_some(room);
            html! { text class=(class) y=(y) textLength=[length] lengthAdjust=[length.map(|_| "spacingAndGlyphs")] { (words) } }
        };
        html! {
            a.node.(self.system).(self.look) href=[&self.url] {
                title { (self.full_name.as_ref().unwrap_or(&self.name)) " (" (self.detail()) ")" }
                @if self.look == Look::Bundle {
                    rect.box x=(left + 4) y=(top + 4) width=(width) height=(HEIGHT) rx="8" {}
                }
                rect.box x=(left) y=(top) width=(width) height=(HEIGHT) rx="8" {}
                rect.tile x=(left + 8) y=(top + 9) width="28" height="28" rx="6" {}
                (self.icon.at(left + 14, top + 15))
                svg x=(left + TEXT_LEFT) y=(top) width=(width - TEXT_LEFT - 4) height=(HEIGHT) {
                    (line("name", 20, &self.name, NAME_LETTER)) (line("detail", 36, &self.detail(), DETAIL_LETTER))
                }
            }
        }
    }
}
