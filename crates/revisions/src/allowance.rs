//! A limit on the rows that one request reads.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Error, Result};

pub(crate) struct Allowance {
    most: usize,
    spent: AtomicUsize,
    /// How to ask for less.
    advice: &'static str,
}

impl Allowance {
    pub(crate) fn new(most: usize, advice: &'static str) -> Self {
        Self { most, spent: AtomicUsize::new(0), advice }
    }

    pub(crate) fn spend(&self, rows: usize) -> Result<()> {
        let Self { most, spent, advice } = self;
        if spent.fetch_add(rows, Ordering::Relaxed) + rows <= *most {
            return Ok(());
        }
        Err(Error::TooBroad(format!(
            "this question needs more than the {most} rows that one request may read; {advice}, or raise \
             SELVAGE_MAX_SEARCH_ROWS"
        )))
    }
}
