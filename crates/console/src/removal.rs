//! What a what-if takes away.

use std::fmt;
use std::str::FromStr;

use maud::{Markup, html};
use selvage_domain::{CorrelationId, EntityId};
use selvage_pipeline::Cut;

use crate::failure::{Failure, Result};
use crate::view::entity::{self, Names};

/// Something to take away, in a form that fits an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Removal {
    Entity(EntityId),
    Step(EntityId, EntityId),
    Link(CorrelationId),
}

impl Removal {
    pub(crate) fn entity_ids(self) -> Vec<EntityId> {
        match self {
            Self::Entity(id) => vec![id],
            Self::Step(from, to) => vec![from, to],
            Self::Link(_) => Vec::new(),
        }
    }

    pub(crate) fn described(self, names: &Names) -> Markup {
        match self {
            Self::Entity(id) => html! { bdi { (entity::name(id, names)) } },
            Self::Step(from, to) => {
                html! { bdi { (entity::name(from, names)) } " → " bdi { (entity::name(to, names)) } }
            }
            Self::Link(id) => html! { "Link " (format!("{id:.8}")) },
        }
    }
}

impl From<Removal> for Cut {
    fn from(removal: Removal) -> Self {
        match removal {
            Removal::Entity(id) => Self::Entity(id.to_string()),
            Removal::Step(from, to) => Self::Edge { from: from.to_string(), to: to.to_string(), edge_type: None },
            Removal::Link(id) => Self::Link(id),
        }
    }
}

impl fmt::Display for Removal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entity(id) => write!(f, "entity-{id}"),
            Self::Step(from, to) => write!(f, "{from}-{to}"),
            Self::Link(id) => write!(f, "link-{id}"),
        }
    }
}

impl FromStr for Removal {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = match text.split_once('-').unwrap_or_default() {
            ("entity", id) => id.parse().map(Self::Entity),
            ("link", id) => id.parse().map(Self::Link),
            (from, to) => from.parse().and_then(|from| Ok(Self::Step(from, to.parse()?))),
        };
        parsed.map_err(|_| Failure::bad_request("This address does not name something to take away."))
    }
}
