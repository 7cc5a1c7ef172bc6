//! The size limits of a scan, and a reader that stops at them.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use serde_json::Value;

const MIB: u64 = 1024 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// After decompression.
    pub scan_bytes: u64,
    pub nodes: usize,
    /// Also the most evidence rows.
    pub edges: usize,
    /// One node, edge, evidence row or other top-level field, as it is written.
    pub item_bytes: u64,
    /// Levels of arrays and objects, the scan itself included.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { scan_bytes: 2048 * MIB, nodes: 5_000_000, edges: 20_000_000, item_bytes: MIB, depth: 64 }
    }
}

impl Limits {
    /// For a scan that was already accepted, perhaps under other limits.
    pub const NONE: Self =
        Self { scan_bytes: u64::MAX, nodes: usize::MAX, edges: usize::MAX, item_bytes: u64::MAX, depth: usize::MAX };
}

/// Counts what the parser consumes, so that an oversized scan or item is refused before it is held in memory.
pub(super) struct Meter {
    pub(super) limits: Limits,
    consumed: Cell<u64>,
    /// The count past which the item being read, or the scan, is too large.
    allowed: Cell<u64>,
    exceeded: Cell<Option<String>>,
}

impl Meter {
    pub(super) fn new(limits: Limits) -> Self {
        let meter = Self { limits, consumed: Cell::new(0), allowed: Cell::new(0), exceeded: Cell::new(None) };
        meter.start_item();
        meter
    }

    pub(super) fn watch<R: BufRead>(&self, reader: R) -> Metered<'_, R> {
        Metered { reader, meter: self }
    }

    pub(super) fn start_item(&self) {
        self.allowed.set(self.consumed.get().saturating_add(self.limits.item_bytes).min(self.limits.scan_bytes));
    }

    /// Records which limit was passed, and gives the error that stops the parser.
    pub(super) fn refuse(&self, limit: String) -> io::Error {
        self.exceeded.set(Some(limit));
        io::Error::other("limit exceeded")
    }

    #[cold]
    fn too_large(&self) -> io::Error {
        let Limits { scan_bytes, item_bytes, .. } = self.limits;
        self.refuse(match self.consumed.get() > scan_bytes {
            true => format!("over the limit of {} per scan", size(scan_bytes)),
            false => format!("over the limit of {} per node, edge or field", size(item_bytes)),
        })
    }

    pub(super) fn exceeded(&self) -> Option<String> {
        self.exceeded.take()
    }

    pub(super) fn too_deep(&self) -> String {
        format!("over the limit of {} levels of nesting", self.limits.depth)
    }

    /// `outer` is how many levels lie around the value.
    pub(super) fn check_depth(&self, value: &Value, outer: usize) -> io::Result<()> {
        if outer + depth(value) > self.limits.depth { Err(self.refuse(self.too_deep())) } else { Ok(()) }
    }
}

pub(super) struct Metered<'a, R> {
    reader: R,
    meter: &'a Meter,
}

impl<R: BufRead> Read for Metered<'_, R> {
    /// The parser asks for one byte at a time, and this is most of its work unless it is this small.
    #[inline(always)]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (Some(wanted), Some(&byte)) = (buffer.first_mut(), self.reader.fill_buf()?.first()) else { return Ok(0) };
        *wanted = byte;
        self.reader.consume(1);
        self.meter.consumed.update(|consumed| consumed + 1);
        if self.meter.consumed > self.meter.allowed { Err(self.meter.too_large()) } else { Ok(1) }
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(map) => 1 + map.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn size(bytes: u64) -> String {
    match bytes {
        _ if bytes.is_multiple_of(1024 * MIB) => format!("{} GiB", bytes / (1024 * MIB)),
        _ if bytes.is_multiple_of(MIB) => format!("{} MiB", bytes / MIB),
        _ => format!("{bytes} bytes"),
    }
}
