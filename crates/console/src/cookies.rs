//! The two things that a browser remembers: its session and its theme.

use axum::http::HeaderMap;
use axum::http::header::{COOKIE, HeaderName, ORIGIN, SET_COOKIE};
use cookie::time::Duration;
use cookie::{Cookie, CookieBuilder, SameSite};
use serde::Deserialize;

const SESSION: &str = "selvage_session";
const THEME: &str = "selvage_theme";

pub(crate) type SetCookie = [(HeaderName, String); 1];

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, strum::Display, strum::EnumString, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

pub(crate) fn session(request: &HeaderMap) -> Option<String> {
    read(request, SESSION)
}

pub(crate) fn start_session(request: &HeaderMap, token: String) -> SetCookie {
    set(request, Cookie::build((SESSION, token)))
}

pub(crate) fn end_session(request: &HeaderMap) -> SetCookie {
    set(request, Cookie::build(SESSION).removal())
}

pub(crate) fn theme(request: &HeaderMap) -> Theme {
    read(request, THEME).and_then(|theme| theme.parse().ok()).unwrap_or_default()
}

pub(crate) fn keep_theme(request: &HeaderMap, theme: Theme) -> SetCookie {
    set(request, Cookie::build((THEME, theme.to_string())).max_age(Duration::days(365)))
}

fn read(request: &HeaderMap, name: &str) -> Option<String> {
    let headers = request.get_all(COOKIE).iter().map(|header| String::from_utf8_lossy(header.as_bytes()));
    let mut cookies = headers.flat_map(Cookie::split_parse).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}

/// `Lax`, so that a link in an alert opens the page and not the sign-in form.
fn set(request: &HeaderMap, cookie: CookieBuilder<'_>) -> SetCookie {
    // The form's origin is what the browser sees, also when a proxy ends TLS.
    let is_https = request.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    [(SET_COOKIE, cookie.path("/").http_only(true).same_site(SameSite::Lax).secure(is_https).to_string())]
}
