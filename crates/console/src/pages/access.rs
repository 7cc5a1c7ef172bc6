//! What an entity can reach and who can reach one, as a graph that narrows at a click, over the list of its paths.

use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_domain::Assurance;
use selvage_pipeline::{Access, AccessList, Cursor, DestinationKind, Level, Limit, ReachQuery, WhoCanQuery};
use serde::Deserialize;

use super::{entity::page_of, paths};
use crate::extract::{Params, Segments};
use crate::failure::{Failure, Result};
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls::Address;
use crate::view::accesses::{self, Graph};
use crate::view::badge::badge;
use crate::view::icon::Icon;
use crate::view::notice::not_evaluated;
use crate::view::{Tone, block, field};

/// Each path comes with its evidence, so this bounds the memory that one page takes.
const MAX_PATHS: usize = 5000;

#[derive(Deserialize)]
pub(super) struct View {
    assurance: Option<Assurance>,
    level: Option<Level>,
    no_escalation: Option<bool>,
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
    Reach(String),
    ReachableBy(String),
    WhoCan(WhoCanQuery),
}

pub(super) async fn reach(
    visitor: Visitor,
    Segments(id): Segments<String>,
    Params(view): Params<View>,
) -> Result<Page> {
    about_entity(&visitor, Question::Reach(id), &view).await
}

pub(super) async fn reachable_by(
    visitor: Visitor,
    Segments(id): Segments<String>,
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
                (Ok(list), Some(key)) => return paths::chosen(Section::WhoCan, here, list.items.iter(), key),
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
    Ok(Page::answering(here, (Section::WhoCan, "Who can reach it?"), form, answer)
        .lead("Everyone and everything that can get to a resource, through any system."))
}

async fn about_entity(visitor: &Visitor, question: Question, view: &View) -> Result<Page> {
    let (list, is_by_origin) = (question.answer(visitor, view).await?, !matches!(question, Question::Reach(_)));
    let subject = list.subject.as_ref().ok_or_else(|| Failure::not_found("There is no such entity."))?;
    match &view.show {
        Some(key) => paths::chosen(Section::Entities, &visitor.here, list.items.iter(), key),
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
        query.no_escalation = view.no_escalation;
        Ok(match self {
            Self::Reach(id) => service.reach(tenant, id, query).await?,
            Self::ReachableBy(id) => service.reachable_by(tenant, id, query).await?,
            Self::WhoCan(asked) => {
                let mut asked = asked.clone();
                (asked.assurance, asked.limit, asked.cursor) = (query.assurance, query.limit, query.cursor);
                (asked.level, asked.no_escalation) = (query.level, query.no_escalation);
                service.who_can(tenant, asked).await?
            }
        })
    }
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
    let graph = Graph::new(here, list.items.iter());
    // Another row has all that such a part gives.
    let whole = list.items.iter().filter(|access| access.destination_kind != DestinationKind::Part);
    let shown = whole.filter(|access| graph.has(access)).collect_vec();
    let badges = |access: &Access, ways: usize| {
        html! {
            (accesses::administers(access.administers))
            @if ways > 1 { (badge(Tone::Info, format!("Best of {ways} ways"))) }
        }
    };
    let rows = rows(&shown, is_by_origin).into_iter().map(|(access, ways)| (access, badges(access, ways)));
    html! {
        (accesses::caveats(list.items.len(), list.total, &list.unresolved))
        (accesses::assumption(list.assumed_account.as_deref()))
        (graph.filters(narrowing(here)))
        (graph.draw(&shown, &rows.collect_vec(), view.page))
        (not_evaluated(&list.not_evaluated, shown.is_empty()))
    }
}

fn narrowing(here: &Address) -> Markup {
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
    html! { (block::choices(here, "assurance", &assurances)) (block::choices(here, "level", &levels)) }
}

fn invitation() -> Markup {
    let advice = html! {
        "It need not be in any scan. An address such as " code { "arn:aws:s3:::payroll/2026.csv" }
        " is matched against the wildcards and parent scopes that cover it."
    };
    block::empty(Icon::Target, "Name a resource", advice)
}
