//! The boxes that content sits in.

use maud::{Markup, Render, html};
use selvage_pipeline::{Cursor, Limit, List};

use super::icon::Icon;
use super::text;
use crate::urls::Address;

pub(crate) const ROWS_PER_PAGE: usize = 50;
const ROWS_AT_FIRST: usize = 8;

pub(crate) fn page_limit() -> Option<Limit> {
    ROWS_PER_PAGE.try_into().ok()
}

/// How many a list has on all its pages, and in which order. Nothing for an empty one.
pub(crate) fn total(count: u64, [one, many]: [&str; 2], order: &str) -> Markup {
    html! { @if count > 0 { p.muted { (text::counted(count, one, many)) @if count > 1 { ", " (order) } "." } } }
}

/// The same for a list that comes in pages and is not always counted.
pub(crate) fn page_total<T>(here: &Address, page: &List<T>, all: Option<u64>, nouns: [&str; 2], order: &str) -> Markup {
    let shown = page.items.len() as u64;
    match (all, is_whole(here, page)) {
        (_, true) => total(shown, nouns, order),
        (Some(all), _) => total(all, nouns, order),
        (None, _) => html! { p.muted { "More than " (text::counted(shown, nouns[0], nouns[1])) ", " (order) "." } },
    }
}

/// The length of a list, if `largest`, its first page at the largest size, is all of it. That is read only when `page`
/// is not.
pub(crate) async fn length<T, E>(
    here: &Address,
    page: &List<T>,
    largest: impl Future<Output = Result<List<T>, E>>,
) -> Result<Option<u64>, E> {
    let length = |list: &List<T>| list.next_cursor.is_none().then_some(list.items.len() as u64);
    Ok(if is_whole(here, page) { length(page) } else { length(&largest.await?) })
}

fn is_whole<T>(here: &Address, page: &List<T>) -> bool {
    here.get("cursor").is_none() && page.next_cursor.is_none()
}

/// Items of a list, with all but the first few folded away.
pub(crate) fn first_rows(rows: &[Markup]) -> Markup {
    let (first, rest) = rows.split_at(rows.len().min(ROWS_AT_FIRST));
    let list = |part: &[Markup]| html! { ul.rows { @for row in part { (row) } } };
    html! {
        (list(first))
        @if !rest.is_empty() { details.fold { summary { (text::number(rest.len())) " more" } (list(rest)) } }
    }
}

pub(crate) fn card(title: impl Render, body: Markup) -> Markup {
    card_with(title, "", body)
}

/// `aside` stands opposite the title.
pub(crate) fn card_with(title: impl Render, aside: impl Render, body: Markup) -> Markup {
    html! { section.card { header { h2 { (title) } div.aside { (aside) } } (body) } }
}

/// On a phone each row becomes a block, and a cell with `data-label` says what it holds.
pub(crate) fn table(columns: &[&str], rows: Markup) -> Markup {
    html! {
        div.scrolls {
            table { thead { tr { @for column in columns { th scope="col" { (column) } } } } tbody { (rows) } }
        }
    }
}

pub(crate) fn empty(icon: Icon, title: &str, advice: impl Render) -> Markup {
    html! { div.empty { (icon) h3 { (title) } p { (advice) } } }
}

pub(crate) fn figure(label: &str, value: u64, note: impl Render) -> Markup {
    html! { div.figure.zero[value == 0] { dt { (label) } dd { b { (text::number(value)) } span { (note) } } } }
}

pub(crate) fn fact(label: &str, value: impl Render) -> Markup {
    html! { div { dt { (label) } dd { (value) } } }
}

/// Links that stand for views of one thing. The current one is the one at `here`.
pub(crate) fn tabs(here: &Address, tabs: &[(String, &str)]) -> Markup {
    html! {
        nav.tabs aria-label="Views" {
            @for (url, name) in tabs { a href=(url) aria-current=[(url == here.path()).then_some("page")] { (name) } }
        }
    }
}

/// Links that set one parameter, or with `None` leave it out.
pub(crate) fn choices(here: &Address, parameter: &str, choices: &[(Option<&str>, &str)]) -> Markup {
    html! {
        nav.segments aria-label=(text::label(parameter)) {
            @for &(value, name) in choices {
                a href=(value.map_or_else(|| here.without(parameter), |value| here.with(parameter, value)))
                    aria-current=[(here.get(parameter) == value).then_some("true")] { (name) }
            }
        }
    }
}

/// A filter that is in force, as a link that lifts it.
pub(crate) fn lifted_filter(here: &Address, parameter: &str, label: impl Render) -> Markup {
    html! {
        a.button.filter href=(here.without(parameter)) title="Remove this filter" { span { (label) } (Icon::Cross) }
    }
}

pub(crate) fn pager(here: &Address, next: Option<&Cursor>) -> Markup {
    let is_first = here.get("cursor").is_none();
    html! {
        @if !is_first || next.is_some() {
            nav.pager aria-label="Pages" {
                @if !is_first { a.button href=(here.without("cursor")) { "First page" } }
                @if let Some(next) = next { a.button rel="next" href=(here.with("cursor", next)) { "Next page" } }
            }
        }
    }
}
