//! A call to the API, before it is known how it travels.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;

use axum::body::Bytes;
use axum::http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use selvage_attestation::{SCAN_SIGNATURE_HEADER, ScanSignature};
use serde::Serialize;

use super::Spool;
use crate::failure::{Failure, Result};
use crate::output::Text;

const API: &str = "/api/v1";

#[derive(Clone)]
pub(crate) struct Request {
    pub(super) method: Method,
    /// The path from the server's root, and the query.
    pub(super) uri: String,
    pub(super) body: Option<Body>,
    pub(super) headers: Vec<(&'static str, String)>,
    /// Whether it may queue jobs, which a store with no workers must then run.
    pub(super) writes: bool,
    pub(super) doing: Text,
}

#[derive(Clone)]
pub(super) enum Body {
    Document(Bytes),
    /// It can be very large, so it is streamed and, over a network, compressed.
    Scan(Payload),
}

/// A scan's bytes.
#[derive(Clone)]
pub(crate) enum Payload {
    File(PathBuf),
    Memory(Bytes),
    Pipe(Spool),
}

/// Any name as one segment of a route.
pub(crate) fn segment(name: impl Display) -> Result<String> {
    match name.to_string().as_str() {
        // A URL drops these even when they are encoded, and the request would go to another route.
        name @ ("" | "." | "..") => Err(Failure::bad_input(format!("`{name}` cannot be a name; use an id"))),
        name => Ok(utf8_percent_encode(name, NON_ALPHANUMERIC).to_string()),
    }
}

impl Request {
    /// `uri` starts at the server's root.
    pub(crate) fn new(method: Method, uri: String) -> Self {
        Self { writes: !method.is_safe(), method, uri, body: None, headers: Vec::new(), doing: "Working".into() }
    }

    /// `route` is under `/api/v1`, as for the other methods.
    pub(crate) fn get(route: impl Display) -> Self {
        Self::new(Method::GET, format!("{API}{route}"))
    }

    pub(crate) fn post(route: impl Display) -> Self {
        Self::new(Method::POST, format!("{API}{route}"))
    }

    pub(crate) fn put(route: impl Display) -> Self {
        Self::new(Method::PUT, format!("{API}{route}"))
    }

    pub(crate) fn delete(route: impl Display) -> Self {
        Self::new(Method::DELETE, format!("{API}{route}"))
    }

    /// Adds a query parameter, if it has a value.
    pub(crate) fn param(mut self, name: &str, value: Option<impl Display>) -> Self {
        if let Some(value) = value {
            let separator = if self.uri.contains('?') { '&' } else { '?' };
            self.uri =
                format!("{}{separator}{name}={}", self.uri, utf8_percent_encode(&value.to_string(), NON_ALPHANUMERIC));
        }
        self
    }

    pub(crate) fn json(self, document: &impl Serialize) -> Result<Self> {
        Ok(self.body(serde_json::to_vec(document).map_err(|error| Failure::could_not("encode the request", &error))?))
    }

    pub(crate) fn body(self, json: impl Into<Bytes>) -> Self {
        Self { body: Some(Body::Document(json.into())), ..self }
    }

    pub(crate) fn scan(self, payload: Payload) -> Self {
        Self { body: Some(Body::Scan(payload)), ..self }
    }

    pub(crate) fn signed(self, signature: Option<ScanSignature>) -> Self {
        self.header(SCAN_SIGNATURE_HEADER, signature)
    }

    /// Adds a header, if it has a value.
    pub(super) fn header(mut self, name: &'static str, value: Option<impl Display>) -> Self {
        self.headers.extend(value.map(|value| (name, value.to_string())));
        self
    }

    /// Marks a request that only previews, whatever its method.
    pub(crate) fn read_only(self, is_preview: bool) -> Self {
        Self { writes: self.writes && !is_preview, ..self }
    }

    /// Leaves the jobs that it queues for a later request to run, where there are no workers.
    pub(crate) fn leaving_jobs(self) -> Self {
        Self { writes: false, ..self }
    }

    /// What to show while it takes long.
    pub(crate) fn doing(self, doing: impl Into<Text>) -> Self {
        Self { doing: doing.into(), ..self }
    }
}

impl Payload {
    pub(crate) fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path)?),
            Self::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Self::Pipe(spool) => Box::new(spool.clone()),
        })
    }
}
