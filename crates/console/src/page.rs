//! What a handler makes: a page's own content, which the frame then surrounds.

use axum::Extension;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Markup, Render, html};

use crate::failure::Failure;
use crate::urls::Address;

#[derive(Clone)]
pub(crate) struct Page {
    pub(crate) section: Section,
    pub(crate) title: String,
    /// The address and name of the page that this one belongs to.
    parent: Option<(String, String)>,
    lead: Option<Markup>,
    actions: Option<Markup>,
    body: Markup,
    status: StatusCode,
}

/// Where the navigation shows the visitor to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Overview,
    Risks,
    Findings,
    Assertions,
    Agents,
    People,
    Can,
    Blast,
    Connectors,
    Stitching,
    Paths,
    Entities,
    WhoCan,
    WhatIf,
    Changes,
    Upload,
    Syncs,
    Review,
    Alerts,
    Settings,
    System,
    None,
}

impl Page {
    pub(crate) fn new(section: Section, title: impl Into<String>, body: Markup) -> Self {
        Self { section, title: title.into(), parent: None, lead: None, actions: None, body, status: StatusCode::OK }
    }

    /// A form and what it found. When the question was wrong, the form stays, so that it can be put right.
    pub(crate) fn answering(
        here: &Address,
        (section, title): (Section, &str),
        form: Markup,
        answer: Result<Markup, Failure>,
    ) -> Self {
        let (status, answer) =
            answer.map_or_else(|failure| (failure.status, failure.asked_at(here).notice()), |it| (StatusCode::OK, it));
        Self::new(section, title, html! { (form) (answer) }).status(status)
    }

    pub(crate) fn under(self, url: impl Into<String>, name: impl Into<String>) -> Self {
        Self { parent: Some((url.into(), name.into())), ..self }
    }

    /// The line beneath the title.
    pub(crate) fn lead(self, lead: impl Render) -> Self {
        Self { lead: Some(lead.render()), ..self }
    }

    pub(crate) fn actions(self, actions: Markup) -> Self {
        Self { actions: Some(actions), ..self }
    }

    pub(crate) fn status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    /// The same page, saying first why what was sent from it did not work.
    pub(crate) fn failed(self, failure: &Failure) -> Self {
        Self { body: html! { (failure.notice()) (self.body) }, status: failure.status, ..self }
    }
}

impl Render for Page {
    fn render(&self) -> Markup {
        html! {
            div.heading {
                div {
                    @if let Some((url, name)) = &self.parent { a.parent href=(url) { "← " bdi { (name) } } }
                    h1 { (self.title) }
                    @if let Some(lead) = &self.lead { div.lead { (lead) } }
                }
                @if let Some(actions) = &self.actions { div.actions { (actions) } }
            }
            (self.body)
        }
    }
}

/// The page rides on an empty response until the frame takes it.
impl IntoResponse for Page {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}
