//! What must never be reachable, and whether that holds.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_pipeline::AssertionStatus;

use crate::attention;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::view::badge::badge;
use crate::view::icon::Icon;
use crate::view::notice::notice;
use crate::view::{Tone, block, finding, text};

pub(super) async fn list(visitor: Visitor) -> Result<Page> {
    let list = visitor.service.assertions(visitor.tenant(), None).await?.items;
    let is_current = attention::is_current(&visitor).await?;
    let advice = html! {
        "Add one with " code { "selvage assertions add NAME --from account:dev --to sensitivity:restricted" } "."
    };
    let body = html! {
        (block::total(list.len() as u64, ["assertion", "assertions"], "the broken first"))
        @if list.is_empty() { div.card { (block::empty(Icon::Role, "No assertions yet", advice)) } }
        @for it in list.iter().sorted_by_key(|it| it.breaches == 0) { (card(it, is_current)) }
    };
    Ok(Page::new(Section::Assertions, "Assertions", body)
        .lead("What must never be reachable. Each breach is a finding."))
}

fn card(AssertionStatus { assertion, matches, breaches, accepted, .. }: &AssertionStatus, is_current: bool) -> Markup {
    let verdict = match breaches {
        0 if !is_current => badge(Tone::Warn, "Not known yet"),
        0 if !matches.warnings.is_empty() => badge(Tone::Warn, "No breach, but see the warning"),
        0 => badge(Tone::Good, "Holds"),
        count => badge(Tone::Bad, text::counted(count, "breach", "breaches")),
    };
    let sides = [("From", "from"), ("To", "to"), ("Allows", "allow")];
    let body = html! {
        div.padded.stack {
            @if let Some(description) = &assertion.description { p { (description) } }
            @for warning in &matches.warnings { (notice(Tone::Warn, text::with_code(&text::sentence(warning)))) }
            dl.facts {
                @for (label, side) in sides {
                    @let own = matches.selectors.iter().filter(|it| it.side == side).collect_vec();
                    @if !own.is_empty() {
                        (block::fact(label, html! {
                            @for it in own {
                                div { code { (it.selector) } span.muted { " " (text::counted(it.entities, "entity", "entities")) } }
                            }
                        }))
                    }
                }
                (block::fact("Level", format!("{} or above", text::label(assertion.level))))
                @for it in &assertion.exceptions {
                    (block::fact("Except", html! {
                        code { (it.from.iter().join(", ")) }
                        @if !it.to.is_empty() { " to " code { (it.to.iter().join(", ")) } }
                        " until " (text::moment(it.until)) ": " q { (it.reason) }
                    }))
                }
            }
        }
    };
    let aside = html! {
        @if *accepted > 0 { span { (text::number(accepted)) " accepted" } }
        @if breaches + accepted > 0 { a href="/findings?finding_type=assertion_violated" { "See the breaches" } }
    };
    block::card_with(html! { bdi { (assertion.name) } (finding::severity(assertion.severity)) (verdict) }, aside, body)
}
