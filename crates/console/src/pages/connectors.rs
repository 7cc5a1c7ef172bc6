//! The connectors' health, by the account, tenant or instance that they read, and retiring one.

use axum::response::Redirect;
use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_connectors::origin_of;
use selvage_domain::{ConnectorId, Time};
use selvage_pipeline::{ConnectorHealth, ConnectorQuery, ConnectorStatus, Limit};
use serde::Deserialize;

use crate::drawing::chart::sparkline;
use crate::extract::Fields;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls::Address;
use crate::view::badge::badge;
use crate::view::icon::Icon;
use crate::view::notice::Done;
use crate::view::{Tone, block, text};

const COLUMNS: [&str; 6] = ["Connector", "Status", "Entities", "Trend", "Last good scan", ""];

/// The connectors of one account, tenant or instance. One that no importer made stands alone.
pub(super) struct Source {
    system: Option<&'static str>,
    name: String,
    /// Never empty. The least healthy comes first.
    connectors: Vec<ConnectorHealth>,
}

#[derive(Deserialize)]
pub(super) struct Retirement {
    connector_id: ConnectorId,
    retired: bool,
}

/// The least healthy first.
pub(super) async fn sources(visitor: &Visitor) -> Result<Vec<Source>> {
    let (mut all, mut query) = (Vec::new(), ConnectorQuery::default());
    query.limit = Some(Limit::MAX);
    while all.is_empty() || query.cursor.is_some() {
        let page = visitor.service.connectors_health(visitor.tenant(), query.clone()).await?;
        if page.items.is_empty() {
            break;
        }
        all.extend(page.items);
        query.cursor = page.next_cursor;
    }
    let grouped = all.into_iter().sorted_by_key(urgency).into_group_map_by(|it| origin(&it.connector_id));
    let sources = grouped.into_iter().map(|((system, name), connectors)| Source { system, name, connectors });
    Ok(sources.sorted_by_cached_key(|it| (urgency(&it.connectors[0]), it.system, it.name.clone())).collect())
}

pub(super) async fn list(visitor: Visitor) -> Result<Page> {
    let (here, mut sources) = (&visitor.here, sources(&visitor).await?);
    sources.retain(|it| here.get("source").is_none_or(|name| name == it.name));
    let total = sources.iter().map(|it| it.connectors.len() as u64).sum();
    let body = html! {
        @if let Some(name) = here.get("source") { div.filters { (block::lifted_filter(here, "source", name)) } }
        (block::total(total, ["connector", "connectors"], "the unhealthy first"))
        @if sources.is_empty() {
            div.card { (block::empty(Icon::Connection, "No connectors here", "One appears with its first scan.")) }
        }
        @for source in &sources {
            (block::card_with(source.title(), status(source.connectors[0].status), block::table(&COLUMNS, html! {
                @for connector in &source.connectors { (row(&visitor, connector)) }
            })))
        }
    };
    Ok(Page::new(Section::Connectors, "Connectors", body)
        .lead("Retire one that will send no more scans. What it reported stays, and its silence raises no alert."))
}

pub(super) async fn retire(visitor: Visitor, Fields(form): Fields<Retirement>) -> Result<Redirect> {
    let mut schedule = visitor.service.connector_health(visitor.tenant(), &form.connector_id).await?.schedule;
    schedule.retired = form.retired;
    visitor.service.put_connector_schedule(&visitor.caller, &form.connector_id, schedule).await?;
    Ok(Done::Saved.at(&Address::new("/connectors").with("source", origin(&form.connector_id).1)))
}

impl Source {
    fn title(&self) -> Markup {
        html! { @if let Some(system) = self.system { span.muted { (system) " " } } bdi { (self.name) } }
    }

    pub(super) fn card(&self, now: Time) -> Markup {
        let (all, worst) = (&self.connectors, &self.connectors[0]);
        let count: Option<u64> = all.iter().filter_map(|it| it.entity_count).sum1();
        let in_use = || all.iter().filter(|it| it.status != ConnectorStatus::Retired || it.status == worst.status);
        let oldest = in_use().map(|it| it.last_successful_sync_at).min().flatten();
        html! {
            a.card.connector href=(Address::new("/connectors").with("source", &self.name)) {
                div.spread { b { (self.title()) } (status(worst.status)) }
                div.spread {
                    div { (entities(count, all.iter().filter_map(|it| it.entity_delta).sum())) }
                    @if all.len() == 1 { (trend(worst)) } @else { span.small.muted { (all.len()) " connectors" } }
                }
                div.spread.small.muted {
                    span { (good_scan(oldest, now)) }
                    @if all.iter().any(|it| it.waiting_for_review.is_some()) { b { "Held for review" } }
                }
            }
        }
    }
}

fn origin(id: &ConnectorId) -> (Option<&'static str>, String) {
    origin_of(id.as_str()).map_or((None, id.to_string()), |(system, name)| (Some(system), name.to_owned()))
}

fn row(visitor: &Visitor, connector: &ConnectorHealth) -> Markup {
    let (id, is_retired) = (&connector.connector_id, connector.schedule.retired);
    html! {
        tr {
            td.main.widest { a href=(Address::new("/syncs").with("connector_id", id)) { bdi { (id) } } }
            td {
                (status(connector.status))
                @if connector.waiting_for_review.is_some() { div.beneath { "Held for review" } }
            }
            td.whole { (entities(connector.entity_count, connector.entity_delta.unwrap_or_default())) }
            td.connector-trend { (trend(connector)) }
            td.whole.muted { (good_scan(connector.last_successful_sync_at, visitor.now())) }
            td.links {
                @if visitor.is_admin() {
                    form method="post" action="/connectors/retire" {
                        (visitor.csrf_field())
                        input type="hidden" name="connector_id" value=(id);
                        button name="retired" value=(!is_retired) {
                            @if is_retired { "Bring back" } @else { "Retire" } span.unseen { " " (id) }
                        }
                    }
                }
            }
        }
    }
}

fn entities(count: Option<u64>, delta: i64) -> Markup {
    let Some(count) = count else { return html! { span.muted { "No full scan to count" } } };
    html! {
        span.count { (text::number(count)) } span.muted { @if count == 1 { " entity " } @else { " entities " } }
        @if delta != 0 { (text::deltas(delta.max(0).unsigned_abs(), delta.min(0).unsigned_abs())) }
    }
}

fn trend(connector: &ConnectorHealth) -> Markup {
    sparkline(&connector.entity_count_trend, "Entities in its last scans")
}

fn good_scan(at: Option<Time>, now: Time) -> Markup {
    html! { @if let Some(at) = at { "Good scan " (text::ago(at, now)) } @else { "No recent good scan" } }
}

/// Those that need attention come first.
fn urgency(connector: &ConnectorHealth) -> (u8, bool) {
    let rank = match connector.status {
        ConnectorStatus::Failed => 0,
        ConnectorStatus::Stale => 1,
        ConnectorStatus::Degraded => 2,
        ConnectorStatus::Healthy => 3,
        ConnectorStatus::Retired => 4,
    };
    (rank, connector.waiting_for_review.is_none())
}

pub(super) fn tone(status: ConnectorStatus) -> Tone {
    match status {
        ConnectorStatus::Healthy => Tone::Good,
        ConnectorStatus::Degraded | ConnectorStatus::Stale => Tone::Warn,
        ConnectorStatus::Failed => Tone::Bad,
        ConnectorStatus::Retired => Tone::Plain,
    }
}

fn status(status: ConnectorStatus) -> Markup {
    badge(tone(status), text::label(status))
}
