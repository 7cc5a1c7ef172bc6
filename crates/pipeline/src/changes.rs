//! Everything that a job has decided, as a value. Nothing is written until the worker commits it.

use std::any::Any;

use selvage_storage::{Table, Write};

use crate::Result;
use crate::alerts::Alert;
use crate::audit::Provenance;
use crate::tables::Stored;
use crate::task::{FollowUp, Outcome};

#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) writes: Vec<PendingWrite>,
    pub(crate) alerts: Vec<Alert>,
    pub(crate) follow_ups: Vec<FollowUp>,
    pub(crate) outcome: Outcome,
    pub(crate) provenance: Provenance,
}

impl Changes {
    /// A job that changes nothing, because what it was asked to do is not allowed in this state.
    pub(crate) fn refused(reason: String) -> Self {
        Self { outcome: Outcome::Refused { reason }, ..Self::default() }
    }

    /// Opens a new version of the row. A job writes each key at most once.
    pub(crate) fn put<T: Stored>(&mut self, row: T) {
        self.writes.push(PendingWrite::Put(Box::new(row)));
    }

    pub(crate) fn put_all<T: Stored>(&mut self, rows: impl IntoIterator<Item = T>) {
        rows.into_iter().for_each(|row| self.put(row));
    }

    /// Ends the row's present version. Its history stays.
    pub(crate) fn close<T: Stored>(&mut self, key: impl ToString) {
        self.writes.push(PendingWrite::Close(T::TABLE, key.to_string()));
    }
}

/// Rows stay typed until their batch is sent, which takes far less memory than their JSON.
pub(crate) enum PendingWrite {
    Put(Box<dyn PendingRow>),
    Close(&'static Table, String),
    Erase(&'static Table, String),
}

impl PendingWrite {
    pub(crate) fn into_write(self) -> Result<Write> {
        match self {
            Self::Put(row) => row.to_write(),
            Self::Close(table, key) => Ok(Write::Close(table, key)),
            Self::Erase(table, key) => Ok(Write::Erase(table, key)),
        }
    }
}

pub(crate) trait PendingRow: Any + Send + Sync {
    fn to_write(&self) -> Result<Write>;
}

impl<T: Stored> PendingRow for T {
    fn to_write(&self) -> Result<Write> {
        Ok(Write::Put(T::TABLE, self.to_row()?))
    }
}
