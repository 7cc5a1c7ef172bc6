//! Statuses. Each has a word and a shape as well as a colour.

use maud::{Markup, Render, html};
use selvage_domain::{Assurance, EntityStatus};
use selvage_pipeline::{ConnectorSync, HealthStatus, PathStatus, ReviewState, SyncStatus};

use super::icon::Icon;
use super::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Tone {
    Good,
    Warn,
    Bad,
    Info,
    Plain,
}

impl Tone {
    pub(crate) fn icon(self) -> Icon {
        match self {
            Self::Good => Icon::Check,
            Self::Warn => Icon::Warning,
            Self::Bad => Icon::Cross,
            Self::Info | Self::Plain => Icon::Info,
        }
    }
}

pub(crate) fn badge(tone: Tone, label: impl Render) -> Markup {
    html! { span.badge.(tone) { @if !matches!(tone, Tone::Plain | Tone::Info) { (tone.icon()) } (label) } }
}

pub(crate) fn assurance(assurance: Assurance) -> Markup {
    html! {
        span.badge.(assurance) title=(assurance_meaning(assurance)) {
            (assurance_icon(assurance)) (text::label(assurance))
        }
    }
}

pub(crate) fn assurance_icon(assurance: Assurance) -> Icon {
    match assurance {
        Assurance::Configured => Icon::Check,
        Assurance::Conditional => Icon::Half,
        Assurance::Inferred => Icon::Question,
    }
}

pub(crate) fn assurance_meaning(assurance: Assurance) -> &'static str {
    match assurance {
        Assurance::Configured => "the configuration says so",
        Assurance::Conditional => "it rests on something that cannot be checked",
        Assurance::Inferred => "one identity, but nothing shows this direction",
    }
}

pub(crate) fn escalation(takes_one: bool) -> Markup {
    html! { @if takes_one { span.badge.bad { (Icon::Rise) "By escalation" } } }
}

/// For what rests on something that the latest scan lacks.
pub(crate) fn going(is_going: bool) -> Markup {
    html! {
        @if is_going {
            span.badge.warn title="The latest scan lacks something that it rests on" { (Icon::Clock) "Stale, going" }
        }
    }
}

/// Nothing for an active entity.
pub(crate) fn entity_status(status: EntityStatus) -> Markup {
    match status {
        EntityStatus::Active => html! {},
        EntityStatus::Stale => badge(Tone::Warn, "Stale"),
        EntityStatus::Removed => badge(Tone::Bad, "Removed"),
    }
}

/// Nothing for an active path.
pub(crate) fn path_status(status: PathStatus) -> Markup {
    match status {
        PathStatus::Stale => badge(Tone::Warn, "Stale"),
        PathStatus::RemovalHeld => badge(Tone::Warn, "Removal held"),
        PathStatus::Removed => badge(Tone::Bad, "Removed"),
        _ => html! {},
    }
}

/// What became of a scan.
pub(crate) fn sync_outcome(sync: &ConnectorSync) -> Markup {
    let decided = sync.decisions.last().map(|decision| text::decided(decision.kind));
    match (sync.status, sync.review.as_ref().map(|review| review.state), decided) {
        (SyncStatus::Pending, ..) => badge(Tone::Info, "Queued"),
        (SyncStatus::Running, ..) => badge(Tone::Info, "Running"),
        (_, _, Some(decided)) => badge(Tone::Info, decided),
        (SyncStatus::Failed, ..) => badge(Tone::Bad, "Failed"),
        (_, Some(ReviewState::Waiting), _) => badge(Tone::Warn, "Held"),
        (_, Some(ReviewState::Overtaken), _) => badge(Tone::Plain, "Overtaken"),
        _ if sync.superseded => badge(Tone::Plain, "Superseded"),
        _ => badge(Tone::Plain, "Applied"),
    }
}

pub(crate) fn sync_health(sync: &ConnectorSync) -> Markup {
    match sync.health.as_ref().map(|health| health.health_status) {
        Some(HealthStatus::Healthy) => badge(Tone::Good, "Healthy"),
        Some(HealthStatus::Degraded) => badge(Tone::Warn, "Degraded"),
        Some(HealthStatus::Critical) => badge(Tone::Bad, "Critical"),
        Some(HealthStatus::Failed) => badge(Tone::Bad, "Failed"),
        None => text::nothing(),
    }
}
