//! What a write asks for.

use crate::{NewJob, Row, Table};

/// A change to a revisioned table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Write {
    /// Closes the key's open version, if it has one, and opens this one.
    Put(&'static Table, Row),
    /// Closes the key's open version, if it has one.
    Close(&'static Table, String),
    /// Deletes the key's versions that were closed at or before the head. Unlike the others it takes effect at once
    /// and cannot be undone. Only a purge uses it.
    Erase(&'static Table, String),
}

impl Write {
    pub fn table(&self) -> &'static Table {
        match self {
            Self::Put(table, _) | Self::Close(table, _) | Self::Erase(table, _) => table,
        }
    }

    pub fn key(&self) -> &str {
        match self {
            Self::Put(_, Row { key, .. }) | Self::Close(_, key) | Self::Erase(_, key) => key,
        }
    }
}

/// A change outside the tenant's history.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    Put(&'static Table, Row, Expect),
    Delete(&'static Table, String),
    Enqueue(NewJob),
}

/// What must be true of a record for a transaction to go ahead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expect {
    Anything,
    Absent,
    Generation(u64),
}
