//! Reads listings from one host. Its credential goes to that host and no other, whatever a reply says.

use std::collections::HashSet;
use std::time::Duration;

use reqwest::header::{ACCEPT, HeaderMap};
use reqwest::{Response, StatusCode};
use selvage_connector_kit::{Retry, endpoint_uri, rate_limit_wait};
use selvage_domain::Digest;
use serde_json::Value;
use url::{Host, Position, Url};

use super::harvest::Replies;
use super::sign_in::{Secret, Session};
use super::{CollectError, Failure};
use crate::import::Document;

/// The codes by which Okta, Graph and ARM say that an object does not exist. A wrong address gives a 404 too.
const GONE: [&str; 6] = [
    "E0000007",
    "Request_ResourceNotFound",
    "ResourceNotFound",
    "ParentResourceNotFound",
    "ResourceGroupNotFound",
    "RoleDefinitionDoesNotExist",
];

pub(super) struct Api {
    base: Url,
    session: Session,
    http: reqwest::Client,
    retry: Retry,
    /// Any JSON list or object is a page, with no wrapper around it.
    has_bare_listings: bool,
}

/// One page, and the address that it came from.
pub(super) struct Reply {
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) document: Document,
    is_json: bool,
}

/// Plain HTTP would show the credential to the network, so it is allowed only on this machine.
pub(super) fn address(text: &str, what: &'static str) -> Result<Url, CollectError> {
    let url = endpoint_uri(text).filter(|clean| Url::parse(text).is_ok_and(|given| given == *clean));
    url.filter(|url| url.scheme() == "https" || is_loopback(url)).ok_or(CollectError::Address(what))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

impl Api {
    pub(super) fn new(base: Url, session: Session, retry: Retry) -> Result<Self, CollectError> {
        let builder = reqwest::Client::builder()
            .user_agent(concat!("selvage/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(30))
            .timeout(Duration::from_secs(300));
        let builder = if is_loopback(&base) { builder.no_proxy() } else { builder };
        let http = builder.build().map_err(|error| CollectError::Http(error.to_string()))?;
        Ok(Self { base, session, http, retry, has_bare_listings: false })
    }

    pub(super) fn with_bare_listings(self) -> Self {
        Self { has_bare_listings: true, ..self }
    }

    /// A bad credential fails here once, and not in every listing.
    pub(super) async fn sign_in(self) -> Result<Self, CollectError> {
        let token = self.session.token(&self.http, self.retry, None).await;
        token.map(|_| self).map_err(|failure| CollectError::SignIn(failure.to_string()))
    }

    /// Every page of a Graph, ARM or Foundry listing.
    pub(super) async fn list(&self, path: &str) -> Replies {
        self.follow(path, |reply| Ok(next_link(reply))).await
    }

    /// A listing of one object's children. If the object was deleted since it was listed, it has none.
    pub(super) async fn list_children(&self, path: &str) -> Replies {
        self.list(path).await.unless_gone("some objects were deleted while they were read, and count as empty")
    }

    /// One record, as a listing of one.
    pub(super) async fn one(&self, path: &str) -> Replies {
        let (address, call) = self.locate(path);
        let reply = match self.on_our_host(&address) {
            Some(url) => self.get(&call, url).await,
            None => Err(Failure::new(&call, "it points at another host, and was not followed")),
        };
        match reply {
            Ok(reply) if reply.document.is_single => Replies { documents: vec![reply.document], ..Replies::default() },
            Ok(_) => Failure::new(call, "the reply is not a record").into(),
            Err(failure) => failure.into(),
        }
    }

    /// Reads pages for as long as `next` gives the address of another. The pages before a failure are kept.
    pub(super) async fn follow(
        &self,
        path: &str,
        mut next: impl FnMut(&Reply) -> Result<Option<String>, &'static str>,
    ) -> Replies {
        let (first, call) = self.locate(path);
        let (mut replies, mut visited, mut link) = (Replies::default(), HashSet::new(), Some(first));
        while let Some(address) = link {
            let reply = match self.on_our_host(&address) {
                Some(url) if visited.insert(url.clone()) => self.get_page(&call, url).await,
                Some(_) => Err(Failure::new(&call, "its next-page links go round in a circle")),
                None => Err(Failure::new(&call, "its next-page link points at another host, and was not followed")),
            };
            let following = reply.and_then(|reply| {
                let following = next(&reply).map_err(|reason| Failure::new(&call, reason));
                replies.documents.push(reply.document);
                following
            });
            link = following.unwrap_or_else(|failure| {
                replies.failures.push(failure);
                None
            });
        }
        replies
    }

    /// Its address, and what to call it in a failure.
    fn locate(&self, path: &str) -> (String, String) {
        let address = format!("{}{path}", self.base.as_str().trim_end_matches('/'));
        let call = format!("GET {}", address.split('?').next().unwrap_or_default());
        (address, call)
    }

    fn on_our_host(&self, address: &str) -> Option<Url> {
        self.base.join(address).ok().filter(|url| url.origin() == self.base.origin())
    }

    async fn get_page(&self, call: &str, url: Url) -> Result<Reply, Failure> {
        let reply = self.get(call, url).await?;
        let is_wrapped = reply.document.wrapper.is_some() && !reply.document.is_single;
        if !(is_wrapped || (self.has_bare_listings && reply.is_json)) {
            let reason = "the reply is not a listing. Is the instance asleep, or behind a log-in page?";
            return Err(Failure::new(call, reason));
        }
        Ok(reply)
    }

    async fn get(&self, call: &str, url: Url) -> Result<Reply, Failure> {
        let token = self.session.token(&self.http, self.retry, None).await?;
        let mut response = self.send(call, &url, token.as_ref()).await?;
        if response.status() == StatusCode::UNAUTHORIZED && token.is_some() {
            let renewed = self.session.token(&self.http, self.retry, token.as_ref()).await?;
            response = self.send(call, &url, renewed.as_ref()).await?;
        }
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().await.map_err(|error| Failure::of_network(call, error))?;
        let json: Value = serde_json::from_slice(&body).unwrap_or_default();
        // ServiceNow reports a query that timed out as an error after the rows that it had found.
        let error =
            ["/error/code", "/error/message", "/errorCode"].into_iter().find_map(|at| json.pointer(at)?.as_str());
        if !status.is_success() || error.is_some() {
            let reason = error.map_or_else(|| status.to_string(), |error| format!("{status} ({error})"));
            let is_gone = status == StatusCode::NOT_FOUND && error.is_some_and(|code| GONE.contains(&code));
            return Err(Failure {
                denied: matches!(status.as_u16(), 401 | 403),
                is_gone,
                ..Failure::new(call, reason)
            });
        }
        // The limit is the whole organisation's, and others need it too.
        tokio::time::sleep(rate_limit_wait(&headers).unwrap_or_default()).await;
        let is_json = json.is_array() || json.is_object();
        let document = Document::new(url[..Position::AfterPath].to_owned(), Digest::of(&body), json);
        Ok(Reply { url, headers, document, is_json })
    }

    async fn send(&self, call: &str, url: &Url, token: Option<&Secret>) -> Result<Response, Failure> {
        let request = || self.session.sign(self.http.get(url.clone()).header(ACCEPT, "application/json"), token);
        self.retry.send(request).await.map_err(|error| Failure::of_network(call, error))
    }
}

impl Reply {
    /// The next page that its `Link` headers name. `None` if it has no such header.
    pub(super) fn linked_next(&self) -> Option<Option<String>> {
        let links = self.headers.get_all("link").iter().filter_map(|value| value.to_str().ok());
        let mut links = links.flat_map(|value| value.split('<')).filter_map(|link| link.split_once('>')).peekable();
        let is_next = |relation: &str| relation.replace(['"', ' '], "").contains("rel=next");
        links.peek().is_some().then(|| links.find(|(_, relation)| is_next(relation)).map(|(url, _)| url.to_owned()))
    }

    /// The same address, with one parameter set.
    pub(super) fn url_with(&self, name: &str, value: &str) -> String {
        let mut url = self.url.clone();
        let others = self.url.query_pairs().filter(|(key, _)| key != name);
        url.query_pairs_mut().clear().extend_pairs(others).append_pair(name, value);
        url.into()
    }
}

fn next_link(reply: &Reply) -> Option<String> {
    let text = |name| reply.document.field(name)?.as_str().filter(|text| !text.is_empty());
    let link = text("@odata.nextLink").or(text("nextLink")).map(str::to_owned);
    // Foundry gives a cursor. If it is missing, the address repeats, and that is reported.
    link.or_else(|| reply.document.continues().then(|| reply.url_with("after", text("last_id").unwrap_or_default())))
}
