//! Turns a selection into index ranges, and several ordered scans into one page.

use std::collections::BTreeMap;

use crate::{Order, Page, StoreError, Table};

/// The keys from `from` up to, but without, `to`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KeyRange {
    pub from: String,
    pub to: Option<String>,
}

impl KeyRange {
    /// The keys that start with `prefix` and lie beyond the start of the page.
    pub fn of_prefix(prefix: &str, page: &Page) -> Self {
        let (mut from, mut to) = (prefix.to_owned(), end_of_prefix(prefix));
        match (&page.after, page.order) {
            (None, _) => {}
            // No text sorts between a key and that key with a NUL added.
            (Some(after), Order::Ascending) => from = from.max(format!("{after}\0")),
            (Some(after), Order::Descending) => to = Some(to.filter(|to| to < after).unwrap_or_else(|| after.clone())),
        }
        Self { from, to }
    }

    pub fn contains(&self, key: &str) -> bool {
        self.from.as_str() <= key && self.to.as_deref().is_none_or(|to| key < to)
    }

    fn is_empty(&self) -> bool {
        !self.contains(&self.from)
    }
}

/// The first text after all that start with `prefix`, if there is one.
fn end_of_prefix(prefix: &str) -> Option<String> {
    let mut end = prefix.trim_end_matches(char::MAX).to_owned();
    let last = end.pop()?;
    end.push((last..=char::MAX).nth(1)?);
    Some(end)
}

/// The prefixes that can still give the page a row, in its order, without those that a shorter one covers.
pub fn prefixes_in_order<'a>(prefixes: &'a [String], page: &Page) -> Vec<&'a str> {
    let mut prefixes: Vec<&str> = prefixes.iter().map(String::as_str).collect();
    prefixes.sort_unstable();
    prefixes.dedup_by(|longer, shorter| longer.starts_with(*shorter));
    prefixes.retain(|prefix| !prefix.contains(char::is_control) && !KeyRange::of_prefix(prefix, page).is_empty());
    if page.order == Order::Descending {
        prefixes.reverse();
    }
    prefixes
}

/// The column or field that holds the values of one of a table's indexes.
pub fn index_field(table: &Table, index: &str) -> Result<String, StoreError> {
    if table.indexes.contains(&index) {
        Ok(format!("by_{index}"))
    } else {
        Err(StoreError::Unsupported(format!("the table {} has no index `{index}`", table.name)))
    }
}

/// Keeps the first rows, in a page's order, of all that it is given.
#[derive(Debug)]
pub struct PageBuilder<T> {
    rows: BTreeMap<String, T>,
    limit: usize,
    order: Order,
}

impl<T> PageBuilder<T> {
    pub fn new(page: &Page) -> Self {
        Self { rows: BTreeMap::new(), limit: page.limit, order: page.order }
    }

    /// False once `key` is too late for the page, and so is the rest of an ordered scan.
    pub fn wants(&self, key: &str) -> bool {
        self.room() > 0
            || match self.order {
                Order::Ascending => self.rows.last_key_value().is_some_and(|(last, _)| key < last.as_str()),
                Order::Descending => self.rows.first_key_value().is_some_and(|(last, _)| key > last.as_str()),
            }
    }

    /// How many rows the page still lacks.
    pub fn room(&self) -> usize {
        self.limit - self.rows.len()
    }

    pub fn add(&mut self, key: String, row: T) {
        self.rows.insert(key, row);
        if self.rows.len() > self.limit {
            match self.order {
                Order::Ascending => self.rows.pop_last(),
                Order::Descending => self.rows.pop_first(),
            };
        }
    }

    pub fn finish(self) -> Vec<T> {
        match self.order {
            Order::Ascending => self.rows.into_values().collect(),
            Order::Descending => self.rows.into_values().rev().collect(),
        }
    }
}
