//! One page of a list in order of importance, kept while all of the list goes by.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use selvage_domain::Revision;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{Cursor, Limit, List};

/// A lower rank comes first, and keys settle the rest.
pub(crate) struct Foremost<K, T> {
    after: Option<(u8, K)>,
    limit: usize,
    kept: BTreeMap<(u8, K), T>,
    pub(crate) offered: usize,
}

impl<K: Ord + Copy + Display + FromStr, T> Foremost<K, T> {
    pub(crate) fn new(limit: Option<Limit>, cursor: Option<&Cursor>) -> Result<Self> {
        let parse = |cursor: &Cursor| {
            let (rank, key) = cursor.position.split_once('/')?;
            Some((rank.parse().ok()?, key.parse().ok()?))
        };
        let after = cursor.map(|cursor| parse(cursor).ok_or_else(foreign_cursor)).transpose()?;
        Ok(Self { after, limit: limit.unwrap_or_default().get(), kept: BTreeMap::new(), offered: 0 })
    }

    pub(crate) fn offer(&mut self, position: (u8, K), item: impl FnOnce() -> T) {
        self.offered += 1;
        let is_full = self.kept.len() > self.limit;
        if Some(position) > self.after && !(is_full && self.kept.keys().next_back() < Some(&position)) {
            self.kept.insert(position, item());
            is_full.then(|| self.kept.pop_last());
        }
    }

    pub(crate) fn finish(self, revision: Revision) -> List<T> {
        let items = self.kept.into_iter().collect();
        List::cut(items, self.limit, revision, |((rank, key), _)| format!("{rank}/{key}")).map(|(_, item)| item)
    }
}

/// The page of a list that is whole in memory.
pub(crate) fn page_of<'a, T>(
    all: &'a [T],
    (limit, cursor): (Option<Limit>, Option<&Cursor>),
    revision: Revision,
) -> Result<List<&'a T>> {
    let start = cursor.map_or(Ok(0), |cursor| cursor.position.parse::<usize>().map_err(|_| foreign_cursor()))?;
    let limit = limit.unwrap_or_default().get();
    let next = all.iter().zip(1usize..).skip(start).take(limit + 1).collect();
    Ok(List::cut(next, limit, revision, |(_, count)| count.to_string()).map(|(item, _)| item))
}

pub(crate) fn foreign_cursor() -> Error {
    Error::BadRequest("the cursor is from another list".to_owned())
}
