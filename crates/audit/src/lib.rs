//! The signed record outside the store: key files, an export's folder and its verification, and the archive.
//!
//! This crate must not know how a job is decided, nor whether manifests come from a store or a server.

mod archive;
mod checkpoint;
mod export;
mod key_file;
mod report;
mod verify;

use std::fmt::Display;

pub use archive::{Archive, Archived, ManifestSource};
pub use export::{Exported, prepare_folder, unpack};
pub use key_file::{KeyFile, read_public_key};
pub use report::{Difference, NotReplayed, Report, Verdict};
pub use verify::{Pins, verify};

/// Why the work could not be done. A record that does not verify is no error: it is a [`Report`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The user named a file, folder or location that cannot be used.
    #[error("{0}")]
    BadInput(String),
    #[error("{0}")]
    Failed(String),
}

impl Error {
    fn could_not(doing: impl Display, cause: impl Display) -> Self {
        Self::Failed(format!("could not {doing}: {cause}"))
    }
}
