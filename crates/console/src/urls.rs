//! The addresses of pages that take an id, and of the present page with one parameter changed.

use std::fmt;

use axum::http::Uri;
use itertools::Itertools as _;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use selvage_domain::{EntityId, SyncId};
use selvage_pipeline::{FindingId, PathId, RiskId};
use url::form_urlencoded;

use crate::removal::Removal;
use crate::view::notice::Done;

pub(crate) const STITCHING: &str = "/stitching";

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Where a token from [`Service::create_sign_in_link`](selvage_pipeline::Service::create_sign_in_link) is used.
/// `origin` is such as `http://127.0.0.1:8080`.
pub fn sign_in_link(origin: &str, token: &str) -> String {
    format!("{origin}{}", Address::new("/sign-in/link").with("token", token))
}

pub(crate) fn sign_in(next: Option<Address>) -> String {
    let page = Address::new("/sign-in");
    next.filter(|next| next.path != "/").map_or(page.clone(), |next| page.with("next", next)).to_string()
}

pub(crate) fn entity(id: EntityId) -> String {
    format!("/entities/{id}")
}

pub(crate) fn reach(id: EntityId) -> String {
    format!("/entities/{id}/reach")
}

pub(crate) fn reachable_by(id: EntityId) -> String {
    format!("/entities/{id}/reachable-by")
}

pub(crate) fn finding(id: FindingId) -> String {
    format!("/findings/{id}")
}

pub(crate) fn risk(id: RiskId) -> String {
    format!("/risks/{id}")
}

pub(crate) fn agent(id: EntityId) -> String {
    format!("/agents/{id}")
}

pub(crate) fn person(account: EntityId) -> Address {
    Address::new("/people").with("who", account)
}

pub(crate) fn blast(who: impl fmt::Display) -> Address {
    Address::new("/blast").with("who", who)
}

pub(crate) fn what_if(removals: impl IntoIterator<Item = Removal>) -> Address {
    Address::new("/what-if").with("without", removals.into_iter().join(","))
}

pub(crate) fn path(id: PathId) -> String {
    format!("/paths/{id}")
}

pub(crate) fn sync(id: &SyncId) -> String {
    format!("/syncs/{}", utf8_percent_encode(id.as_str(), SEGMENT))
}

/// A path on this site, and its query.
#[derive(Debug, Clone)]
pub(crate) struct Address {
    path: String,
    parameters: Vec<(String, String)>,
}

impl Address {
    pub(crate) fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), parameters: Vec::new() }
    }

    pub(crate) fn of(uri: &Uri) -> Self {
        let given = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned();
        Self { path: uri.path().to_owned(), parameters: given.filter(|(_, value)| !value.is_empty()).collect() }
    }

    /// Where to go on to after a form. Anything that could lead off this site leads to the start instead.
    pub(crate) fn returning_to(next: Option<&str>) -> Self {
        let is_local = |next: &&str| next.starts_with('/') && !next.starts_with("//") && !next.contains('\\');
        next.filter(is_local).and_then(|next| next.parse().ok()).map_or_else(|| Self::new("/"), |uri| Self::of(&uri))
    }

    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub(crate) fn with(&self, name: &str, value: impl fmt::Display) -> Self {
        let mut address = self.without(name);
        address.parameters.push((name.to_owned(), value.to_string()));
        address
    }

    /// With the first parameter that has this value set to another. `None` if none has it.
    pub(crate) fn replacing(&self, value: &str, by: impl fmt::Display) -> Option<Self> {
        self.parameters.iter().find(|(_, given)| given.trim() == value).map(|(name, _)| self.with(name, by))
    }

    /// Whether it says no more than a place in a list.
    pub(crate) fn is_unfiltered(&self) -> bool {
        self.without("limit").parameters.is_empty()
    }

    /// A changed address is another view, so it also leaves behind the place in the list and what was just done.
    pub(crate) fn without(&self, name: &str) -> Self {
        let dropped = [name, "cursor", "page", Done::PARAMETER];
        let kept = self.parameters.iter().filter(|(key, _)| !dropped.contains(&key.as_str()));
        Self { path: self.path.clone(), parameters: kept.cloned().collect() }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.parameters).finish();
        write!(f, "{}{}{query}", self.path, if query.is_empty() { "" } else { "?" })
    }
}

impl maud::Render for Address {
    fn render_to(&self, buffer: &mut String) {
        self.to_string().render_to(buffer);
    }
}
