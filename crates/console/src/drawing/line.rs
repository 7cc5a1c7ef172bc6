//! The curve between two boxes, which stands for one path or many.

use maud::{Markup, html};
use selvage_domain::Assurance;

use crate::view::icon::Icon;
use crate::view::text;

#[derive(Clone, Copy)]
pub(super) struct Line {
    paths: usize,
    best: Assurance,
    /// Of every path, since one that needs no escalation or has no limit is the one that counts.
    escalates: bool,
    is_limited: bool,
}

impl Line {
    pub(super) fn one(assurance: Assurance, escalates: bool, is_limited: bool) -> Self {
        Self { paths: 1, best: assurance, escalates, is_limited }
    }

    pub(super) fn beside(self, other: Self) -> Self {
        Self {
            paths: self.paths + other.paths,
            best: self.best.max(other.best),
            escalates: self.escalates && other.escalates,
            is_limited: self.is_limited && other.is_limited,
        }
    }

    pub(super) fn draw(&self, (x1, y1): (i32, i32), (x2, y2): (i32, i32)) -> Markup {
        let middle = (x1 + x2) / 2;
        html! {
            path.line.(self.best).escalates[self.escalates] stroke-width=(1.25 + f64::from(self.paths.ilog2()) / 4.0)
                d=(format!("M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}")) {
                title { (text::counted(self.paths, "path", "paths")) ", at best " (self.best) }
            }
            @if self.escalates { (mark(Mark::Escalation, middle, (y1 + y2) / 2)) }
            @else if self.is_limited { (mark(Mark::Limit, middle, (y1 + y2) / 2)) }
        }
    }
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Mark {
    Escalation,
    Limit,
}

impl Mark {
    pub(super) fn meaning(self) -> &'static str {
        match self {
            Self::Escalation => "it gains rights by using them",
            Self::Limit => "a policy takes part of it away",
        }
    }
}

/// A small sign, by its centre.
pub(super) fn mark(mark: Mark, x: i32, y: i32) -> Markup {
    let icon = match mark {
        Mark::Escalation => Icon::Rise,
        Mark::Limit => Icon::Permission,
    };
    html! {
        g.mark.(mark) {
            title { (text::label(mark)) ": " (mark.meaning()) } circle cx=(x) cy=(y) r="10" {} (icon.at(x - 8, y - 8))
        }
    }
}
