//! What went wrong, as a page.

use std::fmt;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use selvage_pipeline::{EntitySummary, Error};

use crate::page::{Page, Section};
use crate::view::notice::notice;
use crate::view::{Tone, entity, text};

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) status: StatusCode,
    message: String,
    /// The entities that an ambiguous name could mean.
    candidates: Vec<EntitySummary>,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, message: impl fmt::Display) -> Self {
        Self { status, message: message.to_string(), candidates: Vec::new() }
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

    /// For showing above the form that caused it, which keeps what was typed.
    pub(crate) fn notice(&self) -> Markup {
        html! {
            (notice(Tone::Bad, html! { span.lines { (text::with_code(&text::sentence(&self.message))) } }))
            @if !self.candidates.is_empty() {
                ul.card.rows { @for candidate in &self.candidates { li { (entity::in_full(candidate)) } } }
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
            Error::Ambiguous { name, candidates } => Self {
                candidates,
                ..Self::bad_request(format!("“{name}” names more than one entity. Choose one:"))
            },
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
