//! Line icons on a grid of 16.

use maud::{Markup, Render, html};
use selvage_domain::EntityType;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Icon {
    Agent,
    Bell,
    Burst,
    Check,
    Clock,
    Connection,
    Credential,
    Cross,
    Flag,
    Half,
    Identity,
    Info,
    Link,
    Overview,
    Path,
    Permission,
    Person,
    Question,
    Resource,
    Rise,
    Role,
    Scissors,
    Search,
    Sliders,
    Stack,
    Sync,
    Target,
    Upload,
    Warning,
    Workload,
}

impl Icon {
    /// For a drawing, with its top left corner at a point.
    pub(crate) fn at(self, x: i32, y: i32) -> Markup {
        html! { path.glyph transform={ "translate(" (x) " " (y) ")" } d=(self.outline()) {} }
    }

    fn outline(self) -> &'static str {
        match self {
            Self::Agent => "M2.5 5.5h11v8h-11zM8 2v3.5M5.8 8.7v1.4M10.2 8.7v1.4",
            Self::Bell => "M2.5 12h11L12 9.5V6a4 4 0 0 0-8 0v3.5zM6.5 14.2h3",
            Self::Burst => "M8 1.5v3M8 11.5v3M1.5 8h3M11.5 8h3M3.4 3.4l2 2M10.6 10.6l2 2M12.6 3.4l-2 2M5.4 10.6l-2 2",
            Self::Check => "M3 8.5l3.2 3.2L13 4.5",
            Self::Clock => "M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 4.5V8l2.5 1.5",
            Self::Connection => "M6 2v3M10 2v3M4 5h8v2.5a4 4 0 0 1-8 0zM8 11.5v3",
            Self::Credential => "M2 11a3 3 0 1 0 6 0 3 3 0 1 0-6 0M7.2 8.8l6-6M11 5l2.2 2.2",
            Self::Cross => "M4 4l8 8M12 4l-8 8",
            Self::Flag => "M3.5 14.5v-12h9l-2 3.2 2 3.3h-9",
            Self::Half => "M2.5 8a5.5 5.5 0 1 0 11 0 5.5 5.5 0 1 0-11 0M8 2.5v11M6.5 3v10M5 4v8M3.7 5v6",
            Self::Identity => "M1.5 3.5h13v9h-13zM4 8a1.5 1.5 0 1 0 3 0 1.5 1.5 0 1 0-3 0M9.5 6.8H12M9.5 9.2H12",
            Self::Info => "M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 7.5V11M8 5.2v.1",
            Self::Link => "M6 10l4-4M7 4.5l1-1a3.2 3.2 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 0 1 3.5 8l1-1",
            Self::Overview => "M2 2h5v7H2zM9.5 2H14v4H9.5zM9.5 8.5H14V14H9.5zM2 11.5h5V14H2z",
            Self::Path => {
                "M1.5 3.5a2 2 0 1 0 4 0 2 2 0 1 0-4 0M10.5 12.5a2 2 0 1 0 4 0 2 2 0 1 0-4 0M5.5 3.5H10a2.2 2.2 0 0 1 0 4.5H6a2.2 2.2 0 0 0 0 4.5h4.5"
            }
            Self::Permission => "M3.5 7h9v7h-9zM5.5 7V4.5a2.5 2.5 0 0 1 5 0V7",
            Self::Person => "M5.3 5a2.7 2.7 0 1 0 5.4 0 2.7 2.7 0 1 0-5.4 0M2.8 14a5.2 4.2 0 0 1 10.4 0",
            Self::Question => "M5.3 5.7a2.7 2.7 0 1 1 4 2.3C8.5 8.5 8 9 8 10M8 12.8v.1",
            Self::Resource => "M3 4a5 2 0 1 0 10 0A5 2 0 1 0 3 4v8a5 2 0 0 0 10 0V4M3 8a5 2 0 0 0 10 0",
            Self::Rise => "M4.5 7.5L8 4l3.5 3.5M4.5 11.5L8 8l3.5 3.5",
            Self::Role => "M8 1.8l5.2 2V8c0 3-2.2 5.2-5.2 6.3C5 13.2 2.8 11 2.8 8V3.8z",
            Self::Scissors => {
                "M2 4a2 2 0 1 0 4 0 2 2 0 1 0-4 0M2 12a2 2 0 1 0 4 0 2 2 0 1 0-4 0M5.5 5.4L14 13M5.5 10.6L14 3"
            }
            Self::Search => "M2.5 7a4.5 4.5 0 1 0 9 0 4.5 4.5 0 1 0-9 0M10.5 10.5L14 14",
            Self::Sliders => "M2 4.5h12M2 11.5h12M5.5 2.5v4M10.5 9.5v4",
            Self::Stack => "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
            Self::Sync => "M2.7 6.5a5.5 5.5 0 0 1 10.3-1M13.3 9.5A5.5 5.5 0 0 1 3 10.5M13.5 2.5V6H10M2.5 13.5V10H6",
            Self::Target => "M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M5.7 8a2.3 2.3 0 1 0 4.6 0 2.3 2.3 0 1 0-4.6 0",
            Self::Upload => "M8 10.5V2.5M4.8 5.5L8 2.3l3.2 3.2M2.5 10.5v3h11v-3",
            Self::Warning => "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
            Self::Workload => "M8 1.5l5.7 3.2v6.6L8 14.5l-5.7-3.2V4.7zM2.3 4.7L8 8l5.7-3.3M8 8v6.5",
        }
    }
}

impl From<EntityType> for Icon {
    fn from(entity_type: EntityType) -> Self {
        match entity_type {
            EntityType::Identity => Self::Identity,
            EntityType::HumanIdentity | EntityType::Owner => Self::Person,
            EntityType::Workload => Self::Workload,
            EntityType::Connection => Self::Connection,
            EntityType::Credential => Self::Credential,
            EntityType::Role => Self::Role,
            EntityType::Permission => Self::Permission,
            EntityType::Resource => Self::Resource,
        }
    }
}

impl Render for Icon {
    fn render(&self) -> Markup {
        html! { svg.icon viewBox="0 0 16 16" aria-hidden="true" { path.glyph d=(self.outline()) {} } }
    }
}
