//! What an entity can reach and who can reach one, as a graph that narrows at a click, over the list of its paths.

use crate::view::notice::not_evaluated;
use selvage_pipeline::{DestinationKind, Level};
use std::cmp::Reverse;

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_domain::{Assurance, EntityId};
use selvage_pipeline::{Access, AccessList, Cursor, Limit, ReachQuery, WhoCanQuery};
use serde::Deserialize;

use super::{entity::page_of, paths};
use crate::drawing::bundles::kind_of;
use crate::drawing::flow::{self, Column};
use crate::drawing::legend;
use crate::extract::{Params, Segments};
use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls::Address;
use crate::view::badge::badge;
use crate::view::block::ROWS_PER_PAGE;
use crate::view::entity::{self, Names};
use crate::view::icon::Icon;
use crate::view::notice::notice;
use crate::view::{Tone, block, field, text, trail};

/// Each path comes with its evidence, so this bounds the memory that one page takes.
const MAX_PATHS: usize = 5000;
const UNRESOLVED_SHOWN: usize = 5;

#[derive(Deserialize)]
pub(super) struct View {
    assurance: Option<Assurance>,
    level: Option<Level>,
    /// The one path to draw in full.
    show: Option<String>,
    #[serde(default)]
    page: usize,
}

#[derive(Deserialize)]
pub(super) struct Asked {
    resource: Option<String>,
    action: Option<String>,
    account: Option<String>,
}

enum Question {
    Reach(EntityId),
    ReachableBy(EntityId),
    WhoCan(WhoCanQuery),
}

pub(super) async fn reach(
    visitor: Visitor,
    Segments(id): Segments<EntityId>,
    Params(view): Params<View>,
) -> Result<Page> {
    about_entity(&visitor, Question::Reach(id), &view).await
}

pub(super) async fn reachable_by(
    visitor: Visitor,
    Segments(id): Segments<EntityId>,
    Params(view): Params<View>,
) -> Result<Page> {
    about_entity(&visitor, Question::ReachableBy(id), &view).await
}

pub(super) async fn who_can(
    visitor: Visitor,
    Params(asked): Params<Asked>,
    Params(view): Params<View>,
) -> Result<Page> {
    let here = &visitor.here;
    let answer = match asked.resource {
        None => Ok(html! { div.card { (invitation()) } }),
        Some(resource) => {
            let mut query = WhoCanQuery::default();
            (query.resource, query.action, query.account) = (resource, asked.action, asked.account);
            match (Question::WhoCan(query).answer(&visitor, &view).await, &view.show) {
                (Ok(list), Some(key)) => return one_path(Section::WhoCan, here, &list, key),
                (list, _) => list.map(|list| graph_and_list(here, &list, (&view, true))),
            }
        }
    };
    let form = html! {
        form.fields {
            div.grows.most {
                (field::text("resource", "Resource", here.get("resource"), "A name, an ARN or an ARM id"))
            }
            (field::text("action", "Action", here.get("action"), "Any, or s3:GetObject"))
            (field::text("account", "AWS account", here.get("account"), "If the ARN has none"))
            button.primary { "Ask" }
        }
    };
    Ok(Page::answering(Section::WhoCan, "Who can reach it?", form, answer)
        .lead("Everyone and everything that can get to a resource, through any system."))
}

async fn about_entity(visitor: &Visitor, question: Question, view: &View) -> Result<Page> {
    let (list, is_by_origin) = (question.answer(visitor, view).await?, !matches!(question, Question::Reach(_)));
    let subject = list.subject.as_ref().ok_or_else(|| Failure::not_found("There is no such entity."))?;
    match &view.show {
        Some(key) => one_path(Section::Entities, &visitor.here, &list, key),
        None => Ok(page_of(visitor, subject, graph_and_list(&visitor.here, &list, (view, is_by_origin)))),
    }
}

impl Question {
    async fn answer(&self, visitor: &Visitor, view: &View) -> Result<AccessList> {
        let mut list = self.page(visitor, view, None).await?;
        while list.next_cursor.is_some() && list.items.len() < MAX_PATHS {
            let mut next = self.page(visitor, view, list.next_cursor.take()).await?;
            list.items.append(&mut next.items);
            list.next_cursor = next.next_cursor;
        }
        Ok(list)
    }

    async fn page(&self, visitor: &Visitor, view: &View, cursor: Option<Cursor>) -> Result<AccessList> {
        let (service, tenant, mut query) = (&visitor.service, visitor.tenant(), ReachQuery::default());
        (query.assurance, query.level, query.limit, query.cursor) =
            (view.assurance, view.level, Some(Limit::MAX), cursor);
        Ok(match self {
            Self::Reach(id) => service.reach(tenant, &id.to_string(), query).await?,
            Self::ReachableBy(id) => service.reachable_by(tenant, &id.to_string(), query).await?,
            Self::WhoCan(asked) => {
                let mut asked = asked.clone();
                (asked.assurance, asked.limit, asked.cursor) = (query.assurance, query.limit, query.cursor);
                asked.level = query.level;
                service.who_can(tenant, asked).await?
            }
        })
    }
}

fn key_of(access: &Access) -> String {
    Column::ALL.iter().map(|column| column.of(access)).join("-")
}

fn one_path(section: Section, here: &Address, list: &AccessList, key: &str) -> Result<Page> {
    let access = list.items.iter().find(|access| key_of(access) == key);
    let Access { origin_id, trail, .. } = access.ok_or_else(|| Failure::not_found("This path is no longer there."))?;
    Ok(Page::new(section, paths::title(*origin_id, trail), trail::in_full(trail))
        .under(here.without("show").to_string(), "Back to the graph")
        .lead(paths::summary(trail)))
}

/// Each with how many of a person's ways it stands for. Choosing a box in the drawing shows the others.
fn rows<'a>(shown: &[&'a Access], is_by_origin: bool) -> Vec<(&'a Access, usize)> {
    if !is_by_origin {
        return shown.iter().map(|&access| (access, 1)).collect();
    }
    let rows = |ways: Vec<&'a Access>| {
        let is_person = |it: &&Access| it.origin_canonical_id == ways[0].origin_canonical_id && it.is_a_person_s();
        let is_one =
            ways.iter().any(is_person) || (ways[0].origin_canonical_id.is_some() && shown.iter().any(is_person));
        if is_one { vec![(ways[0], ways.len())] } else { ways.into_iter().map(|access| (access, 1)).collect() }
    };
    Access::by_party(shown.iter().copied()).into_iter().flat_map(rows).collect()
}

fn graph_and_list(here: &Address, list: &AccessList, (view, is_by_origin): (&View, bool)) -> Markup {
    let ends = |access: &Access| Column::ALL.map(|column| column.of(access));
    let named = list.items.iter().flat_map(|access| ends(access).map(|id| access.trail.entities.get_key_value(&id)));
    let names: Names = named.flatten().unique_by(|(id, _)| *id).map(|(&id, it)| (id, it.clone())).collect();
    let is_shown = |access: &&Access| {
        let fits = |wanted: &str, id: EntityId| wanted.parse() == Ok(id) || wanted == kind_of(id, &names);
        Column::ALL
            .iter()
            .all(|column| here.get(column.parameter()).is_none_or(|wanted| fits(wanted, column.of(access))))
    };
    let order = |access: &&Access| {
        let (is_wildcard, trail) = (access.destination_kind == DestinationKind::Wildcard, &access.trail);
        (
            !access.administers,
            Reverse(trail.sensitivity),
            Reverse(trail.assurance),
            is_wildcard,
            ends(access).map(|id| entity::name(id, &names)),
        )
    };
    // Another row has all that such a part gives.
    let shown = list
        .items
        .iter()
        .filter(|access| access.destination_kind != DestinationKind::Part)
        .filter(is_shown)
        .sorted_by_key(order)
        .collect_vec();
    html! {
        (caveats(list))
        (narrowing(here, &names))
        @if shown.is_empty() {
            div.card { (block::empty(Icon::Path, "No paths", "Nothing in the scans so far gives such access.")) }
        } @else {
            figure.card.drawing { (flow::draw(&shown, &names, here)) (legend()) }
            div #list { (table(here, &rows(&shown, is_by_origin), view.page)) }
        }
        (not_evaluated(&list.not_evaluated, shown.is_empty()))
    }
}

fn caveats(list: &AccessList) -> Markup {
    html! {
        @if list.total > list.items.len() {
            (notice(Tone::Warn, html! {
                "This shows " (text::number(list.items.len())) " of " (text::number(list.total))
                " paths. Choose an assurance to see others, or use the command line for all."
            }))
        }
        @if let Some(account) = &list.assumed_account {
            (notice(Tone::Info, html! {
                "Taken to be in account " code { (account) } ", because only its policies name it."
            }))
        }
        @if !list.unresolved.is_empty() {
            (notice(Tone::Info, html! {
                "The search met " (text::counted(list.unresolved.len(), "entity", "entities"))
                " that no scan covers, so there may be more beyond: "
                span.codes { @for it in list.unresolved.iter().take(UNRESOLVED_SHOWN) { code { (it.source_id) } } }
            }))
        }
    }
}

fn narrowing(here: &Address, names: &Names) -> Markup {
    let levels = [
        (None, "Any level"),
        (Some("read"), "Read or more"),
        (Some("write"), "Write or more"),
        (Some("manage"), "Manage"),
    ];
    let assurances = [
        (None, "All"),
        (Some("configured"), "Configured"),
        (Some("conditional"), "Conditional"),
        (Some("inferred"), "Inferred"),
    ];
    html! {
        div.filters {
            (block::choices(here, "assurance", &assurances))
            (block::choices(here, "level", &levels))
            @for name in Column::ALL.map(Column::parameter) {
                @if let Some(wanted) = here.get(name) {
                    @let shown = wanted.parse().map_or(wanted, |id| entity::name(id, names));
                    (block::lifted_filter(here, name, html! { (text::label(name)) " " bdi { (shown) } }))
                }
            }
            span.muted.small { "Choose a box to see only the paths through it." }
        }
    }
}

fn table(here: &Address, shown: &[(&Access, usize)], page: usize) -> Markup {
    let pages = shown.len().div_ceil(ROWS_PER_PAGE);
    let page = page.clamp(1, pages);
    let rows = html! {
        @for &(access, ways) in shown.iter().skip((page - 1) * ROWS_PER_PAGE).take(ROWS_PER_PAGE) {
            @let status = html! {
                @if access.administers { (badge(Tone::Warn, "Administers")) }
                @if access.stale { (badge(Tone::Warn, "Stale")) }
                @if ways > 1 { (badge(Tone::Info, format!("Best of {ways} ways"))) }
            };
            (trail::row(&access.trail, status, &here.with("show", key_of(access)).to_string()))
        }
    };
    let pager = html! {
        @if page > 1 { a rel="prev" href={ (here.with("page", page - 1)) "#list" } { "Previous" } }
        @if pages > 1 { span { "Page " (page) " of " (pages) } }
        @if page < pages { a rel="next" href={ (here.with("page", page + 1)) "#list" } { "Next" } }
    };
    block::card_with(text::counted(shown.len(), "path", "paths"), pager, block::table(&trail::COLUMNS, rows))
}

fn invitation() -> Markup {
    let advice = html! {
        "It need not be in any scan. An address such as " code { "arn:aws:s3:::payroll/2026.csv" }
        " is matched against the wildcards and parent scopes that cover it."
    };
    block::empty(Icon::Target, "Name a resource", advice)
}
