//! The demo's data. Nothing else knows what form it is kept in.

use crate::client::Payload;
use crate::failure::{Failure, Result};
use crate::inputs::{CheckedScan, InputFile};

const LAB_2: &[u8] = include_bytes!("../../../demo/lab2.jsonl");

/// The same on every call, sync ids included, so that loading it again changes nothing.
pub(crate) fn scans() -> Result<Vec<CheckedScan>> {
    let file = InputFile::new("the demo".to_owned(), Payload::Memory(LAB_2.into()))?;
    let scans: Result<_, _> = file.check().into_iter().collect();
    scans.map_err(|refusal| Failure::failed("the demo cannot be loaded").followed_by(refusal.view()))
}
