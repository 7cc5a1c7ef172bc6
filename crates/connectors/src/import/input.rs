//! One file, in memory, on disk or from a stream, and its text.

use std::fs::File;
use std::io::{self, Read};
use std::panic::RefUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use selvage_domain::Digest;

use super::{ImportError, SHAPE_BYTES, limits};

/// One file as it was saved.
#[derive(Clone)]
#[non_exhaustive]
pub struct Input {
    /// Its path or name. Some exports are told apart by it.
    pub name: String,
    /// Empty for one that is [on disk](Self::on_disk) or [streamed](Self::streamed).
    pub bytes: Vec<u8>,
    /// Its whole path, if `name` leaves folders out. They can say which AWS account, region and call it is from.
    pub location: Option<String>,
    /// It only lay among the exports. If it is not one, it is left out with a warning.
    pub is_incidental: bool,
    source: Option<Arc<Source>>,
}

type Source = dyn Fn() -> io::Result<Box<dyn Read + Send>> + Send + Sync + RefUnwindSafe;

impl Input {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into(), location: None, is_incidental: false, source: None }
    }

    /// A file that is read as it is parsed, so that a bad one is refused before it fills the memory.
    pub fn on_disk(name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self::streamed(name, move || {
            let file = File::open(&path)?;
            limits::check_size(file.metadata()?.len())
                .map_err(|limit| io::Error::new(io::ErrorKind::FileTooLarge, limit.to_string()))?;
            Ok(Box::new(file))
        })
    }

    /// The same for any source. It is read several times, and `open` must start it again each time.
    pub fn streamed(
        name: impl Into<String>,
        open: impl Fn() -> io::Result<Box<dyn Read + Send>> + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        Self { source: Some(Arc::new(open)), ..Self::new(name, []) }
    }

    pub(crate) fn sha256(&self) -> Result<Digest, ImportError> {
        Digest::of_reader(self.open()?).map_err(|error| self.unreadable(&error))
    }

    /// Its text in UTF-8, with no byte-order mark at the start.
    pub(crate) fn reader(&self) -> Result<impl Read + '_, ImportError> {
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self.open()?))
    }

    /// Enough of its text to tell what kind of file it is, from its first visible character.
    pub(crate) fn start(&self) -> Result<String, ImportError> {
        let mut start = Vec::new();
        self.reader()?.take(SHAPE_BYTES as u64).read_to_end(&mut start).map_err(|error| self.unreadable(&error))?;
        Ok(String::from_utf8_lossy(&start).trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}').into())
    }

    pub(crate) fn invalid(&self, reason: impl Into<String>) -> ImportError {
        ImportError::Invalid { file: self.name.clone(), reason: reason.into() }
    }

    pub(super) fn unreadable(&self, error: &io::Error) -> ImportError {
        match error.kind() {
            io::ErrorKind::FileTooLarge => self.invalid(error.to_string()),
            _ => self.invalid(format!("it cannot be read: {error}")),
        }
    }

    fn open(&self) -> Result<Box<dyn Read + '_>, ImportError> {
        limits::check_size(self.bytes.len() as u64).map_err(|limit| self.invalid(limit.to_string()))?;
        match &self.source {
            Some(open) => Ok(open().map_err(|error| self.unreadable(&error))?),
            None => Ok(Box::new(&self.bytes[..])),
        }
    }
}
