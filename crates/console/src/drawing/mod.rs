//! Pictures, as SVG in the page. Their colours come from the style sheet, so they follow the theme.

pub(crate) mod agent;
pub(crate) mod bundles;
pub(crate) mod chart;
pub(crate) mod flow;
pub(crate) mod lanes;
mod line;
mod node;

use maud::{Markup, html};
use selvage_domain::Assurance;

use self::line::{Mark, mark};
use crate::view::badge::assurance_meaning;
use crate::view::text;

/// What each kind of line means.
pub(crate) fn legend() -> Markup {
    html! {
        figcaption.legend {
            @for assurance in [Assurance::Configured, Assurance::Conditional, Assurance::Inferred] {
                span {
                    svg viewBox="0 0 30 6" aria-hidden="true" { path.line.(assurance) d="M1 3h28" {} }
                    span { b { (text::label(assurance)) } " " (assurance_meaning(assurance)) }
                }
            }
            @for sign in [Mark::Escalation, Mark::Limit] {
                span {
                    svg.sign viewBox="0 0 22 22" aria-hidden="true" { (mark(sign, 11, 11)) }
                    span { b { (text::label(sign)) } " " (sign.meaning()) }
                }
            }
        }
    }
}
