//! The access that opened and closed over a stretch of time, or by one import.

use std::time::Duration;

use maud::{Markup, html};
use selvage_domain::SyncId;
use selvage_pipeline::{AccessChanges, AsOf, ChangesQuery, ConnectorSync, Cursor, SyncQuery};
use serde::Deserialize;

use crate::attention;
use crate::extract::Params;
use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls::Address;
use crate::view::icon::Icon;
use crate::view::impact::{Tense, access_changes, access_totals};
use crate::view::{block, field, text};

const DEFAULT_DAYS: u16 = 7;

#[derive(Deserialize)]
pub(super) struct Period {
    days: Option<u16>,
    since: Option<String>,
    until: Option<String>,
    /// In place of the others.
    sync: Option<SyncId>,
    cursor: Option<Cursor>,
}

pub(super) async fn show(visitor: Visitor, Params(period): Params<Period>) -> Result<Page> {
    let (service, tenant, here) = (&visitor.service, visitor.tenant(), &visitor.here);
    let mut recent = SyncQuery::default();
    recent.limit = block::page_limit();
    let imports = service.syncs(tenant, recent).await?.items;
    let is_current = attention::is_current(&visitor).await?;
    let answer = async { Ok(listed(here, &service.changes(tenant, period.query(&visitor).await?).await?, is_current)) };
    Ok(Page::answering(here, (Section::Changes, "Changes"), periods(here, &imports), answer.await)
        .lead("Access that opened or closed between two moments, and the sync that caused it."))
}

impl Period {
    async fn query(self, visitor: &Visitor) -> Result<ChangesQuery> {
        let (now, mut query) = (visitor.now(), ChangesQuery::default());
        (query.cursor, query.limit) = (self.cursor, block::page_limit());
        if let Some(id) = &self.sync {
            let revision = visitor.service.sync(visitor.tenant(), id).await?.revision;
            let revision = revision.ok_or_else(|| Failure::bad_request("This import has not been applied."))?;
            (query.since, query.until) = (Some(AsOf::Revision(revision.previous())), Some(AsOf::Revision(revision)));
            return Ok(query);
        }
        let moment = |label: &str, typed: Option<String>| {
            let parse = |it: String| {
                AsOf::typed(&it, now).map_err(|why| Failure::bad_request(format!("{label} “{it}”: {why}")))
            };
            typed.map(parse).transpose()
        };
        let days = Duration::from_hours(24) * self.days.unwrap_or(DEFAULT_DAYS).into();
        query.since = moment("From", self.since)?.or(Some(AsOf::Time(now.minus(days))));
        query.until = moment("To", self.until)?;
        Ok(query)
    }
}

fn periods(here: &Address, imports: &[ConnectorSync]) -> Markup {
    let recent = [(Some("1"), "24 hours"), (None, "7 days"), (Some("30"), "30 days"), (Some("365"), "A year")];
    // With a start of its own, none of the recent periods is the current one.
    let is_own = here.get("since").or(here.get("sync")).is_some();
    let base = if is_own { Address::new(here.path()).with("days", "") } else { here.clone() };
    let option =
        |it: &ConnectorSync| (it.sync_id.to_string(), format!("{} · {}", text::exact(it.received_at), it.connector_id));
    let applied = imports.iter().filter(|it| it.revision.is_some()).map(option);
    html! {
        div.fields {
            (block::choices(&base, "days", &recent))
            form.fields.trailing {
                (field::text("since", "From", here.get("since"), "36h, a date or a revision"))
                (field::text("until", "To", here.get("until"), "Now"))
                button { "Compare" }
            }
            form.fields {
                (field::select("sync", "Or one import", here.get("sync"), [Default::default()].into_iter().chain(applied)))
                button { "Show" }
            }
        }
    }
}

fn listed(here: &Address, changes: &AccessChanges, is_current: bool) -> Markup {
    html! {
        dl.card.figures { (access_totals(changes)) }
        @if !changes.items.is_empty() {
            p.muted { "Revisions " (changes.since) " to " (changes.until) ", the most important of each page first." }
            div.card { (access_changes(&changes.items, Tense::Made)) }
        } @else if is_current {
            div.card {
                (block::empty(Icon::Clock, "No access changed", "It is the same at both moments. Try a longer period."))
            }
        } @else {
            div.card { (block::empty(Icon::Warning, "No change so far", "The latest scans have not all been stitched.")) }
        }
        (block::pager(here, changes.next_cursor.as_ref()))
    }
}
