//! The access that opened and closed over a stretch of time.

use std::time::Duration;

use maud::{Markup, html};
use selvage_pipeline::{AccessChanges, AsOf, ChangesQuery, Cursor};
use serde::Deserialize;

use crate::extract::Params;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls::Address;
use crate::view::icon::Icon;
use crate::view::impact::{Tense, access_changes};
use crate::view::{block, field};

const DEFAULT_DAYS: u16 = 7;

#[derive(Deserialize)]
pub(super) struct Period {
    days: Option<u16>,
    since: Option<AsOf>,
    until: Option<AsOf>,
    cursor: Option<Cursor>,
}

pub(super) async fn show(visitor: Visitor, Params(period): Params<Period>) -> Page {
    let days = Duration::from_secs(86_400) * period.days.unwrap_or(DEFAULT_DAYS).into();
    let mut query = ChangesQuery::default();
    query.since = period.since.or(Some(AsOf::Time(visitor.now().minus(days))));
    (query.until, query.cursor, query.limit) = (period.until, period.cursor, block::page_limit());
    let changes = visitor.service.changes(visitor.tenant(), query).await;
    let answer = changes.map(|changes| listed(&visitor.here, &changes)).map_err(Into::into);
    Page::answering(Section::Changes, "Changes", periods(&visitor.here), answer)
        .lead("Access that opened or closed between two moments, and the sync that caused it.")
}

fn periods(here: &Address) -> Markup {
    let recent = [(Some("1"), "24 hours"), (None, "7 days"), (Some("30"), "30 days"), (Some("365"), "A year")];
    // With a start of its own, none of the recent periods is the current one.
    let base = if here.get("since").is_some() { Address::new(here.path()).with("days", "") } else { here.clone() };
    html! {
        div.fields {
            (block::choices(&base, "days", &recent))
            form.fields.trailing {
                (field::text("since", "From", here.get("since"), "2026-04-21T09:00:00Z"))
                (field::text("until", "To", here.get("until"), "Now, a time or a revision"))
                button { "Compare" }
            }
        }
    }
}

fn listed(here: &Address, changes: &AccessChanges) -> Markup {
    let AccessChanges { paths, grants, .. } = changes;
    html! {
        dl.card.figures {
            (block::figure("Paths opened", paths.opened, ""))
            (block::figure("Paths closed", paths.closed, ""))
            (block::figure("Paths changed", paths.changed, ""))
            (block::figure("Removals held", paths.held, ""))
            (block::figure("Grants opened", grants.opened, ""))
            (block::figure("Grants closed", grants.closed, ""))
        }
        div.card {
            @if changes.items.is_empty() {
                (block::empty(Icon::Clock, "No access changed", "It is the same at both moments. Try a longer period."))
            } @else { (access_changes(&changes.items, Tense::Made)) }
        }
        (block::pager(here, changes.next_cursor.as_ref()))
    }
}
