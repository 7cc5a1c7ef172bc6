//! Many ways at once, as a graph that narrows at a click, over the list of them.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_domain::{EntityId, Reference};
use selvage_pipeline::Access;

use super::badge::{self, badge};
use super::block::ROWS_PER_PAGE;
use super::entity::{self, Names};
use super::icon::Icon;
use super::notice::notice;
use super::{Tone, block, text, trail};
use crate::drawing::bundles::kind_of;
use crate::drawing::flow::{self, Column};
use crate::drawing::legend;
use crate::urls::Address;

const UNRESOLVED_SHOWN: usize = 5;

/// The ways that pass through the boxes which the address has chosen.
pub(crate) struct Graph<'a> {
    here: &'a Address,
    names: Names,
}

impl<'a> Graph<'a> {
    pub(crate) fn new<'b>(here: &'a Address, all: impl Iterator<Item = &'b Access>) -> Self {
        let named = all.flat_map(|it| Column::ALL.map(|column| it.trail.entities.get_key_value(&column.of(it))));
        Self { here, names: named.flatten().unique_by(|(id, _)| *id).map(|(&id, it)| (id, it.clone())).collect() }
    }

    pub(crate) fn has(&self, access: &Access) -> bool {
        let fits = |wanted: &str, id: EntityId| wanted.parse() == Ok(id) || wanted == kind_of(id, &self.names);
        let is_met = |column: &Column| self.here.get(column.parameter()).is_none_or(|it| fits(it, column.of(access)));
        Column::ALL.iter().all(is_met)
    }

    /// After the page's own `filters`.
    pub(crate) fn filters(&self, filters: Markup) -> Markup {
        let escalations = [(None, "With escalation"), (Some("true"), "Without")];
        html! {
            div.filters {
                (filters) (block::choices(self.here, "no_escalation", &escalations))
                @for name in Column::ALL.map(Column::parameter) {
                    @if let Some(wanted) = self.here.get(name) {
                        @let shown = wanted.parse().map_or(wanted, |id| entity::name(id, &self.names));
                        (block::lifted_filter(self.here, name, html! { (text::label(name)) " " bdi { (shown) } }))
                    }
                }
                span.muted.small { "Choose a box to see only the paths through it." }
            }
        }
    }

    /// Each row has the badges that only its page knows of.
    pub(crate) fn draw(&self, shown: &[&Access], rows: &[(&Access, Markup)], page: usize) -> Markup {
        html! {
            @if shown.is_empty() {
                div.card { (block::empty(Icon::Path, "No paths", "Nothing in the scans so far gives such access.")) }
            } @else {
                figure.card.drawing { (flow::draw(shown, &self.names, self.here)) (legend()) }
                div #list { (self.table(rows, shown.len(), page)) }
            }
        }
    }

    fn table(&self, rows: &[(&Access, Markup)], paths: usize, page: usize) -> Markup {
        let (here, pages) = (self.here, rows.len().div_ceil(ROWS_PER_PAGE));
        let page = page.clamp(1, pages);
        let cells = html! {
            @for (access, own) in rows.iter().skip((page - 1) * ROWS_PER_PAGE).take(ROWS_PER_PAGE) {
                @let status = html! { (own) (badge::going(access.stale)) };
                (trail::row(&access.trail, status, &here.with("show", key_of(access)).to_string()))
            }
        };
        let pager = html! {
            span { "The most important first" }
            @if page > 1 { a rel="prev" href={ (here.with("page", page - 1)) "#list" } { "Previous" } }
            @if pages > 1 { span { "Page " (page) " of " (pages) } }
            @if page < pages { a rel="next" href={ (here.with("page", page + 1)) "#list" } { "Next" } }
        };
        let mut title = text::counted(paths, "path", "paths");
        title.extend((rows.len() < paths).then(|| format!(" in {}", text::counted(rows.len(), "row", "rows"))));
        block::card_with(title, pager, block::table(&trail::COLUMNS, cells))
    }
}

/// What names one way in an address.
pub(crate) fn key_of(access: &Access) -> String {
    Column::ALL.iter().map(|column| column.of(access)).join("-")
}

pub(crate) fn administers(it_does: bool) -> Markup {
    html! { @if it_does { (badge(Tone::Warn, "Administers")) } }
}

pub(crate) fn caveats(shown: usize, total: usize, unresolved: &[Reference]) -> Markup {
    html! {
        @if total > shown {
            (notice(Tone::Warn, html! {
                "This shows " (text::number(shown)) " of " (text::number(total))
                " paths. Narrow the question to see others, or use the command line for all."
            }))
        }
        @if !unresolved.is_empty() {
            (notice(Tone::Info, html! {
                "The search met " (text::counted(unresolved.len(), "entity", "entities"))
                " that no scan covers, so there may be more beyond: "
                span.codes { @for it in unresolved.iter().take(UNRESOLVED_SHOWN) { code { (it.source_id) } } }
            }))
        }
    }
}

pub(crate) fn assumption(account: Option<&str>) -> Markup {
    let message =
        |account| html! { "Taken to be in account " code { (account) } ", because only its policies name it." };
    html! { @if let Some(account) = account { (notice(Tone::Info, message(account))) } }
}
