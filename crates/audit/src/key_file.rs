//! A file of private keys in PEM. Each key in it signs, so a rotation adds one and later retires the other.

use std::fs::File;
use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use selvage_attestation::{KeyId, PublicKey, SigningKey};
use tempfile::NamedTempFile;

use crate::Error;

#[derive(Debug, Clone)]
pub struct KeyFile(PathBuf);

impl KeyFile {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// The key that an embedded store keeps for itself.
    pub fn of_store(directory: &Path) -> Self {
        Self(directory.join("signing-key.pem"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// At least one key.
    pub fn read(&self) -> Result<Vec<SigningKey>, Error> {
        SigningKey::all_from_pem(&read_text(&self.0)?).map_err(|error| unusable(&self.0, error))
    }

    /// Of several processes that start at once, one makes the key and all use it.
    pub fn read_or_create(&self) -> Result<Vec<SigningKey>, Error> {
        if !self.0.exists() {
            match self.draft(&[new_key()?])?.persist_noclobber(&self.0) {
                Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => {
                    return Err(self.unwritable(failed.error));
                }
                _ => {}
            }
        }
        self.read()
    }

    /// Adds a new key, making the file if there is none.
    pub fn add(&self) -> Result<PublicKey, Error> {
        let mut keys = if self.0.exists() { self.read()? } else { Vec::new() };
        let key = new_key()?;
        keys.push(key.clone());
        self.replace(&keys).map(|()| key.public())
    }

    /// Deletes a key for good. What it signed can still be verified.
    pub fn retire(&self, id: KeyId) -> Result<(), Error> {
        let (retired, kept): (Vec<_>, Vec<_>) = self.read()?.into_iter().partition(|key| key.public().id() == id);
        match (retired.is_empty(), kept.is_empty()) {
            (true, _) => Err(Error::BadInput(format!("{} holds no key {id}", self.0.display()))),
            (_, true) => Err(Error::BadInput(format!("{id} is the only key in {}; add one first", self.0.display()))),
            _ => self.replace(&kept),
        }
    }

    fn replace(&self, keys: &[SigningKey]) -> Result<(), Error> {
        self.draft(keys)?.persist(&self.0).map(drop).map_err(|failed| self.unwritable(failed.error))
    }

    /// A temporary file is made for its owner only, and renaming it never shows half a key.
    fn draft(&self, keys: &[SigningKey]) -> Result<NamedTempFile, Error> {
        let text: String =
            keys.iter().map(SigningKey::to_pem).collect::<Result<_, _>>().map_err(|error| self.unwritable(error))?;
        let write = || -> io::Result<_> {
            let mut draft = NamedTempFile::new_in(std::path::absolute(&self.0)?.with_file_name(""))?;
            draft.write_all(text.as_bytes())?;
            draft.as_file().sync_all().map(|()| draft)
        };
        write().map_err(|error| self.unwritable(error))
    }

    fn unwritable(&self, cause: impl std::fmt::Display) -> Error {
        Error::could_not(format_args!("write {}", self.0.display()), cause)
    }
}

/// Reads a file that holds one public key.
pub fn read_public_key(path: &Path) -> Result<PublicKey, Error> {
    read_text(path)?.parse().map_err(|error| unusable(path, error))
}

fn read_text(path: &Path) -> Result<String, Error> {
    File::open(path).map(DecodeReaderBytes::new).and_then(io::read_to_string).map_err(|error| unusable(path, error))
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::BadInput(format!("cannot read a key from {}: {cause}", path.display()))
}

fn new_key() -> Result<SigningKey, Error> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| Error::could_not("get random bytes", error))?;
    SigningKey::from_seed(&seed).map_err(|error| Error::could_not("make a key", error))
}
