//! Lets a pipe be read several times, by keeping what has been read of it.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use selvage_domain::scan::Limits;
use tempfile::SpooledTempFile;

/// Past this it goes to a file that has no name, so nothing is left of it however the program ends.
const IN_MEMORY_BYTES: usize = 1 << 20;

/// A reader with a place of its own. The pipe is read no further than some clone asks, so a bad one is refused early.
#[derive(Clone)]
pub(crate) struct Spool {
    shared: Arc<Mutex<Shared>>,
    position: u64,
}

struct Shared {
    /// `None` once it has ended. A terminal would wait for more.
    pipe: Option<Box<dyn Read + Send>>,
    kept: SpooledTempFile,
    length: u64,
}

impl Spool {
    pub(crate) fn new(pipe: impl Read + Send + 'static) -> Self {
        let shared = Shared { pipe: Some(Box::new(pipe)), kept: SpooledTempFile::new(IN_MEMORY_BYTES), length: 0 };
        Self { shared: Arc::new(Mutex::new(shared)), position: 0 }
    }
}

impl Read for Spool {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Shared { pipe, kept, length } = &mut *self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        kept.seek(SeekFrom::Start(self.position))?;
        let count = match pipe {
            Some(open) if self.position == *length && !buffer.is_empty() => {
                let count = open.read(buffer)?;
                kept.write_all(&buffer[..count])?;
                *length += count as u64;
                pipe.take_if(|_| count == 0);
                count
            }
            _ => kept.read(buffer)?,
        };
        self.position += count as u64;
        // A pipe has no size to check first, and may have no end.
        match Limits::default().scan_bytes {
            limit if self.position > limit => {
                Err(io::Error::other(format!("over the limit of {} GiB for a file", limit >> 30)))
            }
            _ => Ok(count),
        }
    }
}
