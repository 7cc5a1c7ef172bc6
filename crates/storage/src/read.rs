//! What a read asks for and gets.

use selvage_domain::Revision;

/// Which rows of a table. A list holds at most [`Select::MAX_VALUES`] values, and an empty one selects nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Select {
    All,
    Keys(Vec<String>),
    /// The rows whose key starts with one of these.
    Prefixes(Vec<String>),
    /// The rows that have one of these values in the named index.
    Index(&'static str, Vec<String>),
}

impl Select {
    pub const MAX_VALUES: usize = 1000;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page {
    /// Start beyond this key, in the page's order.
    pub after: Option<String>,
    /// A read returns fewer rows than this only when there are no more.
    pub limit: usize,
    pub order: Order,
}

impl Page {
    pub fn first(limit: usize) -> Self {
        Self { after: None, limit, order: Order::Ascending }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Ascending,
    Descending,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionPage {
    pub boundary: Boundary,
    /// The range leaves this revision out.
    pub since: Revision,
    /// The range includes this revision, which is at most the head.
    pub through: Revision,
    /// Start beyond this revision and key, in the page's order.
    pub after: Option<(Revision, String)>,
    pub limit: usize,
    pub order: Order,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Boundary {
    /// By `valid_from`.
    Opened,
    /// By `valid_to`.
    Closed,
}

/// One version of a row in a revisioned table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    pub key: String,
    pub body: String,
    pub valid_from: Revision,
    /// The first revision without it. `None` if that lies beyond the revision that was read.
    pub valid_to: Option<Revision>,
}

/// A row in a record table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    pub key: String,
    pub body: String,
    /// 1 when the record is made, and one more after each change.
    pub generation: u64,
}
