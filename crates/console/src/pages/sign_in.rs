//! Starting and ending a session.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use selvage_pipeline::{Role, Service};
use serde::Deserialize;

use crate::cookies::{self, Theme};
use crate::extract::{Fields, Params};
use crate::failure::{Failure, Result};
use crate::page::{Page, Section};
use crate::urls::Address;

#[derive(Deserialize)]
pub(super) struct Onward {
    next: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct KeyForm {
    #[serde(default)]
    key: String,
    next: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct LinkForm {
    token: String,
}

#[derive(Deserialize)]
pub(super) struct ThemeForm {
    theme: Theme,
    next: Option<String>,
}

pub(super) async fn form(Params(Onward { next }): Params<Onward>) -> Page {
    key_page(next.as_deref())
}

pub(super) async fn with_key(
    State(service): State<Service>,
    headers: HeaderMap,
    Fields(KeyForm { key, next }): Fields<KeyForm>,
) -> Result<Response> {
    let refuse = |why| key_page(next.as_deref()).failed(&Failure::forbidden(why)).into_response();
    if service.authenticate_key(&key).await?.is_some_and(|caller| !caller.role.includes(Role::Read)) {
        return Ok(refuse("This key can only send scans. Sign in with a read or admin key."));
    }
    Ok(match service.open_session(&key).await? {
        Some(token) => enter(&headers, token, next.as_deref()),
        None => refuse("This key is unknown, revoked or past its expiry."),
    })
}

/// Only the button uses the link up, so a program that fetches it for a preview does no harm.
pub(super) async fn link(Params(LinkForm { token }): Params<LinkForm>) -> Page {
    let body = html! {
        form.stack method="post" action="/sign-in/link" {
            input type="hidden" name="token" value=(token);
            button.primary autofocus { "Open the console" }
        }
    };
    Page::new(Section::None, "Welcome to Selvage", body).lead("This link signs you in as an admin. It works once.")
}

pub(super) async fn with_link(
    State(service): State<Service>,
    headers: HeaderMap,
    Fields(LinkForm { token }): Fields<LinkForm>,
) -> Result<Response> {
    let spent = Failure::new(StatusCode::FORBIDDEN, "This link has been used, or is over an hour old.");
    Ok(match service.use_sign_in_link(&token).await? {
        Some(token) => enter(&headers, token, None),
        None => key_page(None).failed(&spent).into_response(),
    })
}

pub(super) async fn sign_out(State(service): State<Service>, headers: HeaderMap) -> Result<impl IntoResponse> {
    if let Some(token) = cookies::session(&headers) {
        service.close_session(&token).await?;
    }
    Ok((cookies::end_session(&headers), Redirect::to("/sign-in")))
}

pub(super) async fn choose_theme(headers: HeaderMap, Fields(form): Fields<ThemeForm>) -> impl IntoResponse {
    (cookies::keep_theme(&headers, form.theme), Redirect::to(&Address::returning_to(form.next.as_deref()).to_string()))
}

fn enter(headers: &HeaderMap, token: String, next: Option<&str>) -> Response {
    (cookies::start_session(headers, token), Redirect::to(&Address::returning_to(next).to_string())).into_response()
}

fn key_page(next: Option<&str>) -> Page {
    let body = html! {
        form.stack method="post" action="/sign-in" {
            input type="hidden" name="next" value=[next];
            label.field {
                span { "API key" }
                input type="password" name="key" placeholder="slv_…" autocomplete="current-password" required autofocus;
            }
            button.primary { "Sign in" }
        }
        p.muted { "No key yet? Make one with" br; code { "selvage keys create --role admin" } }
    };
    Page::new(Section::None, "Sign in", body)
}
