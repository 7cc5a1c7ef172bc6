//! What every list and graph read takes and gives: a limit, a cursor and a moment.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use schemars::JsonSchema;
use selvage_domain::{Revision, Time, serde_as_text};
use selvage_storage::{Order, Page};
use serde::{Deserialize, Serialize};

use crate::codec::Codec;
use crate::error::Result;

const LARGEST_READ: usize = 5000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}List")]
pub struct List<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` to get the next page. Null on the last page.
    pub next_cursor: Option<Cursor>,
}

impl<T> List<T> {
    /// A list that is whole on one page.
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next_cursor: None }
    }

    /// Makes a page from up to `limit` items. Any item beyond those shows that there is a next page.
    #[doc(hidden)]
    pub fn cut(mut items: Vec<T>, limit: usize, revision: Revision, position: impl Fn(&T) -> String) -> Self {
        let has_more = items.len() > limit;
        items.truncate(limit);
        let next_cursor = items.last().filter(|_| has_more).map(|last| Cursor { revision, position: position(last) });
        Self { items, next_cursor }
    }

    #[doc(hidden)]
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> List<U> {
        List { items: self.items.into_iter().map(convert).collect(), next_cursor: self.next_cursor }
    }
}

/// Fills a page with the rows that pass a filter. Each read is larger than the last, in case few of them do.
pub(crate) struct Filling<F, T> {
    format: PhantomData<F>,
    items: Vec<T>,
    limit: usize,
    next_read: Option<Page>,
}

impl<F: Codec<T>, T> Filling<F, T> {
    pub(crate) fn new(order: Order, (limit, cursor): (Option<Limit>, Option<&Cursor>)) -> Self {
        let (limit, after) = (limit.unwrap_or_default().get(), cursor.map(|cursor| cursor.position.clone()));
        Self { format: PhantomData, items: Vec::new(), limit, next_read: Some(Page { after, limit: limit + 1, order }) }
    }

    pub(crate) fn next_read(&self) -> Option<&Page> {
        self.next_read.as_ref().filter(|_| self.items.len() <= self.limit)
    }

    pub(crate) fn add(&mut self, rows: Vec<T>, keep: impl Fn(&T) -> bool) {
        let full = self.next_read.take().filter(|read| rows.len() == read.limit);
        let after = rows.last().map(F::key);
        self.next_read = full.map(|read| Page { after, limit: (read.limit * 4).min(LARGEST_READ), ..read });
        self.items.extend(rows.into_iter().filter(keep));
    }

    pub(crate) fn finish(self, revision: Revision) -> List<T> {
        List::cut(self.items, self.limit, revision, F::key)
    }
}

/// Where a list goes on. It pins the revision, so the pages of one listing never mix two states.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cursor {
    #[doc(hidden)]
    pub revision: Revision,
    #[doc(hidden)]
    pub position: String,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64_URL_SAFE_NO_PAD.encode(format!("{}:{}", self.revision, self.position)))
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let plain = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(text).ok()?).ok()?;
            let (revision, position) = plain.split_once(':').filter(|_| !plain.contains(char::is_control))?;
            Some(Self { revision: Revision(revision.parse().ok()?), position: position.to_owned() })
        };
        parse().ok_or("expected the `next_cursor` of an earlier page")
    }
}

serde_as_text!(Cursor, { "type": "string" });

/// How many items a page holds at most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "usize")]
#[schemars(extend("minimum" = 1, "maximum" = 1000, "default" = 100))]
pub struct Limit(usize);

impl Limit {
    pub const MAX: Self = Self(1000);

    pub fn get(self) -> usize {
        self.0
    }
}

impl Default for Limit {
    fn default() -> Self {
        Self(100)
    }
}

impl TryFrom<usize> for Limit {
    type Error = &'static str;

    fn try_from(limit: usize) -> Result<Self, Self::Error> {
        if (1..=Self::MAX.0).contains(&limit) { Ok(Self(limit)) } else { Err("expected a limit from 1 to 1000") }
    }
}

/// How a list is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ListFormat {
    #[default]
    Json,
    /// Every page as one file, or with `limit` the first.
    Csv,
}

/// What a list that has more than one order is sorted by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ListOrder {
    Id,
    /// Each page then reads the whole list.
    Importance,
}

/// A moment in a tenant's history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum AsOf {
    Revision(Revision),
    /// The last revision published at or before this time.
    Time(Time),
}

impl AsOf {
    /// As people type it, on the command line and in the console.
    #[doc(hidden)]
    pub fn typed(text: &str, now: Time) -> Result<Self, &'static str> {
        (text.parse().ok().or_else(|| Time::typed_past(text, now).map(Self::Time)))
            .ok_or("expected a revision, a time such as 2026-04-21T09:00:00Z, a date, or a while ago such as 36h or 7d")
    }

    /// The revision, or else the time that the journal must turn into one.
    #[doc(hidden)]
    pub fn revision_or_time(self) -> Result<Revision, Time> {
        match self {
            Self::Revision(revision) => Ok(revision),
            Self::Time(time) => Err(time),
        }
    }
}

impl fmt::Display for AsOf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Revision(revision) => revision.fmt(f),
            Self::Time(time) => time.fmt(f),
        }
    }
}

impl FromStr for AsOf {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse()
            .map(|number| Self::Revision(Revision(number)))
            .or_else(|_| text.parse().map(Self::Time))
            .map_err(|_| "expected a revision number, or an RFC 3339 time such as 2026-04-21T09:00:00Z")
    }
}

serde_as_text!(AsOf, { "type": "string", "description": "A revision number or an RFC 3339 time." });
