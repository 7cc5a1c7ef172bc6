//! Messages that stand out from a page.

use axum::response::Redirect;
use maud::{Markup, Render, html};

use super::{Tone, text};
use crate::urls::Address;

pub(crate) fn notice(tone: Tone, message: impl Render) -> Markup {
    let role = if tone == Tone::Bad { "alert" } else { "status" };
    html! { div.notice.(tone) role=(role) { (tone.icon()) div { (message) } } }
}

/// What a form has just done. The address names it and never holds the words, so a link cannot put words on a page.
#[derive(Debug, Clone, Copy, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Done {
    Acknowledged,
    AlreadyAdded,
    AlreadyDecided,
    Applied,
    Decided,
    Discarded,
    RestDiscarded,
    UploadGone,
    Removed,
    Restitched,
    Saved,
}

impl Done {
    pub(crate) const PARAMETER: &str = "done";

    pub(crate) fn of(address: &Address) -> Option<Self> {
        address.get(Self::PARAMETER)?.parse().ok()
    }

    pub(crate) fn then(self, path: impl Into<String>) -> Redirect {
        self.at(&Address::new(path))
    }

    pub(crate) fn at(self, address: &Address) -> Redirect {
        Redirect::to(&address.with(Self::PARAMETER, self).to_string())
    }

    /// `is_current` says whether links and paths follow from all that has been done.
    pub(crate) fn notice(self, is_current: bool) -> Markup {
        let message = match self {
            Self::AlreadyAdded => "This webhook was added a moment ago, and has not been added again.",
            Self::AlreadyDecided => "That was already done, and has not been done again.",
            Self::RestDiscarded => "The rest of the upload is discarded. Any of its scans that are listed here stay.",
            Self::UploadGone => {
                "That upload was already applied, discarded or expired. The syncs say what was applied."
            }
            Self::Applied if !is_current => "The upload is applied. Links and paths do not show it yet.",
            Self::Restitched if !is_current => "Saved. Links and paths do not show it yet.",
            Self::Acknowledged => "The alert is acknowledged.",
            Self::Applied => "The upload is applied, and links and paths are up to date.",
            Self::Decided => "Done. Your decision is recorded below.",
            Self::Discarded => "The upload is discarded. Nothing was changed.",
            Self::Removed => "It is removed.",
            Self::Restitched => "Saved, and links and paths are up to date.",
            Self::Saved => "Saved.",
        };
        let is_plain = match self {
            Self::AlreadyAdded | Self::AlreadyDecided | Self::RestDiscarded | Self::UploadGone => true,
            Self::Applied | Self::Restitched => !is_current,
            _ => false,
        };
        notice(if is_plain { Tone::Info } else { Tone::Good }, message)
    }
}

/// What an answer could not take into account. It is open when there is nothing else to read.
pub(crate) fn not_evaluated(gaps: &[String], is_open: bool) -> Markup {
    html! {
        @if !gaps.is_empty() {
            details.fold.card open[is_open] {
                summary { "Not taken into account (" (gaps.len()) ")" }
                ul.rows { @for gap in gaps { li { span { (text::with_code(gap)) } } } }
            }
        }
    }
}
