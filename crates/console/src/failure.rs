//! What went wrong, as a page.

use std::fmt;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use selvage_pipeline::{EntitySummary, Error};

use crate::page::{Page, Section};
use crate::urls::Address;
use crate::view::notice::notice;
use crate::view::{Tone, entity, text};

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) status: StatusCode,
    message: String,
    choice: Option<Box<Choice>>,
}

/// The entities that an ambiguous name could mean.
#[derive(Debug)]
struct Choice {
    name: String,
    candidates: Vec<EntitySummary>,
    /// The question that the name was part of.
    asked_at: Option<Address>,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, message: impl fmt::Display) -> Self {
        Self { status, message: message.to_string(), choice: None }
    }

    pub(crate) fn bad_request(message: impl fmt::Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub(crate) fn forbidden(message: impl fmt::Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub(crate) fn not_found(message: impl fmt::Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// The cause can name the store's hosts, so it goes to the log only.
    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!(error = %cause, "a page failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "The server could not finish this. Its log has the details.")
    }

    /// Each line of a refusal starts with a field's name, and perhaps a place in its list. This gives it the label.
    pub(crate) fn in_terms_of(self, labels: &[(&str, &str)]) -> Self {
        let relabel = |line: &str| {
            let (field, why) = line.split_once(": ")?;
            let (_, label) = labels.iter().find(|(name, _)| field.split(['[', '.']).next() == Some(name))?;
            Some(format!("“{label}”: {why}"))
        };
        let lines = self.message.lines().map(|line| relabel(line).unwrap_or_else(|| line.to_owned()));
        Self { message: itertools::join(lines, "\n"), ..self }
    }

    /// Choosing a candidate then asks the same question of it.
    pub(crate) fn asked_at(mut self, here: &Address) -> Self {
        self.choice.iter_mut().for_each(|choice| choice.asked_at = Some(here.clone()));
        self
    }

    /// For showing above the form that caused it, which keeps what was typed.
    pub(crate) fn notice(&self) -> Markup {
        html! {
            (notice(Tone::Bad, html! { span.lines { (text::with_code(&text::sentence(&self.message))) } }))
            @if let Some(Choice { name, candidates, asked_at }) = self.choice.as_deref() {
                ul.card.rows {
                    @for candidate in candidates {
                        @let again = asked_at.as_ref().and_then(|here| here.replacing(name, candidate.id));
                        li { (entity::in_full(candidate, again.as_ref())) }
                    }
                }
            }
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::BadRequest(_) | Error::TooBroad(_) | Error::Scan(_) => Self::bad_request(error),
            Error::Forbidden(_) => Self::forbidden(error),
            Error::NotFound(_) => Self::not_found(error),
            Error::Busy(_) => Self::new(StatusCode::TOO_MANY_REQUESTS, error),
            Error::Conflict(_) | Error::JobFailed { .. } | Error::CannotPublish(_) => {
                Self::new(StatusCode::CONFLICT, error)
            }
            Error::StillQueued(_) => Self::new(StatusCode::SERVICE_UNAVAILABLE, error),
            Error::Ambiguous { name, candidates } => {
                let failure = Self::bad_request(format!("“{name}” names more than one entity. Choose one:"));
                Self { choice: Some(Box::new(Choice { name, candidates, asked_at: None })), ..failure }
            }
            _ => Self::internal(error),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let title = match self.status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::FORBIDDEN => "Not allowed",
            StatusCode::CONFLICT | StatusCode::TOO_MANY_REQUESTS => "That cannot be done now",
            status if status.is_client_error() => "That did not work",
            _ => "Something went wrong",
        };
        let body = html! { (self.notice()) p { a.button href="/" { "Go to the start" } } };
        Page::new(Section::None, title, body).status(self.status).into_response()
    }
}
