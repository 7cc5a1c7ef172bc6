//! The limits of an export, and a reader that stops at them.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use selvage_domain::scan::Limits;

/// A record has the limit of a scan's node. The objects in its lists, such as a policy's versions or a group's members,
/// are records of their own, so these bound it with all that it holds.
const WHOLE_MIB: u64 = 64;
const WHOLE_VALUES: u64 = 2_000_000;
/// A script, a workflow or a list of files never goes into a scan, so it counts only towards the whole.
const BULK_FIELDS: [&str; 5] = ["content", "definition", "files", "payload", "script"];
/// An object takes some 700 bytes of memory however short it is, and no vendor's are shorter than this on average.
const BYTES_PER_OBJECT: u64 = 24;
const FREE_OBJECTS: u64 = 100_000;

#[derive(Debug, Clone, Copy)]
pub(super) enum Limit {
    FileBytes,
    Records,
    RecordBytes,
    WholeBytes,
    WholeValues,
    Depth,
    Objects,
}

/// Counts what a parser consumes and builds, so that too much of either is refused before it is held.
#[derive(Default)]
pub(super) struct Meter {
    limits: Limits,
    consumed: Cell<u64>,
    lines: Cell<u64>,
    line_start: Cell<u64>,
    records: Cell<usize>,
    record_start: Cell<u64>,
    record_values: Cell<u64>,
    innermost: Cell<Part>,
    /// Indentation takes no memory, and Windows PowerShell's can be most of a file.
    is_indenting: Cell<bool>,
    objects: Cell<u64>,
    passed: Cell<Option<Limit>>,
}

/// A record without the records inside it, or one of its bulk fields.
#[derive(Default, Clone, Copy)]
pub(super) struct Part {
    bytes: u64,
    is_bulk: bool,
}

pub(super) struct Metered<'a, R> {
    reader: BufReader<R>,
    meter: &'a Meter,
}

pub(super) fn check_size(bytes: u64) -> Result<(), Limit> {
    if bytes > Limits::default().scan_bytes { Err(Limit::FileBytes) } else { Ok(()) }
}

pub(super) fn is_bulk(field: &str) -> bool {
    BULK_FIELDS.iter().any(|bulk| bulk.eq_ignore_ascii_case(field))
}

impl Meter {
    pub(super) fn watch<R: Read>(&self, reader: R) -> Metered<'_, R> {
        Metered { reader: BufReader::new(reader), meter: self }
    }

    /// What is read from here on belongs to another record, or to none.
    pub(super) fn end_record(&self) {
        self.record_start.set(self.consumed.get());
        self.record_values.set(0);
        self.innermost.take();
    }

    /// What is read from here on counts apart, until the part that this gives is resumed.
    pub(super) fn start_part(&self, is_bulk: bool) -> Part {
        self.innermost.replace(Part { bytes: 0, is_bulk: is_bulk || self.innermost.get().is_bulk })
    }

    pub(super) fn resume(&self, outer: Part) {
        self.innermost.set(outer);
    }

    pub(super) fn count_record(&self) -> Result<(), Limit> {
        self.end_record();
        self.records.update(|count| count + 1);
        self.check(self.records.get() <= self.limits.nodes, Limit::Records)
    }

    /// `depth` is how many lists and objects lie around it.
    pub(super) fn count_value(&self, depth: usize) -> Result<(), Limit> {
        self.record_values.update(|count| count + 1);
        self.check(depth <= self.limits.depth, Limit::Depth)?;
        self.check(self.record_values.get() <= WHOLE_VALUES, Limit::WholeValues)
    }

    pub(super) fn count_object(&self) -> Result<(), Limit> {
        self.objects.update(|count| count + 1);
        self.check(self.objects.get() <= FREE_OBJECTS + self.consumed.get() / BYTES_PER_OBJECT, Limit::Objects)
    }

    /// The limit that stopped the parser, if one did.
    pub(super) fn passed(&self) -> Option<Limit> {
        self.passed.get()
    }

    /// Of the last byte that was read.
    pub(super) fn position(&self) -> String {
        format!("line {} column {}", self.lines.get() + 1, self.consumed.get() - self.line_start.get())
    }

    fn count_byte(&self, byte: u8) -> Result<(), Limit> {
        let (consumed, mut part) = (self.consumed.get() + 1, self.innermost.get());
        self.consumed.set(consumed);
        if byte == b'\n' {
            self.lines.update(|count| count + 1);
            self.line_start.set(consumed);
        }
        self.is_indenting.set(byte == b'\n' || (matches!(byte, b' ' | b'\t') && self.is_indenting.get()));
        part.bytes += u64::from(!self.is_indenting.get());
        self.innermost.set(part);
        self.check(part.is_bulk || part.bytes <= self.limits.item_bytes, Limit::RecordBytes)?;
        self.check(consumed - self.record_start.get() <= WHOLE_MIB << 20, Limit::WholeBytes)
    }

    fn check(&self, is_within: bool, limit: Limit) -> Result<(), Limit> {
        if is_within {
            return Ok(());
        }
        self.passed.set(Some(limit));
        Err(limit)
    }
}

impl<R: Read> Metered<'_, R> {
    pub(super) fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.reader.fill_buf()?.first().copied())
    }
}

impl<R: Read> Read for Metered<'_, R> {
    /// One byte at a time, which is how the JSON parser asks, so that the counts are those of the parser's own place.
    #[inline(always)]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (Some(wanted), Some(byte)) = (buffer.first_mut(), self.peek()?) else { return Ok(0) };
        *wanted = byte;
        self.reader.consume(1);
        self.meter.count_byte(byte).map_err(|_| io::ErrorKind::FileTooLarge)?;
        Ok(1)
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Limits { scan_bytes, nodes, item_bytes, depth, .. } = Limits::default();
        f.write_str("over the limit of ")?;
        match self {
            Self::FileBytes => write!(f, "{} GiB for a file. Export it in parts", scan_bytes >> 30),
            Self::Records => write!(f, "{nodes} records for a file. Export it in parts"),
            Self::RecordBytes => write!(f, "{} MiB for a record", item_bytes >> 20),
            Self::WholeBytes => write!(f, "{WHOLE_MIB} MiB for a record with all that it holds"),
            Self::WholeValues => write!(f, "{WHOLE_VALUES} values for a record with all that it holds"),
            Self::Depth => write!(f, "{depth} levels of nesting"),
            Self::Objects => write!(f, "one object for every {BYTES_PER_OBJECT} bytes, after the first {FREE_OBJECTS}"),
        }
    }
}
