//! Encrypts secrets with AES-256-GCM, under a key that is in a file and never in the database.

use std::fs::File;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use encoding_rs_io::DecodeReaderBytes;

const KEY_BYTES: usize = 32;
/// Names the cipher, so that another can follow it.
const VERSION: &str = "v1.";

/// The file is read for each use, so the key is in memory only briefly and every process sees one that another made.
#[derive(Debug, Clone)]
pub struct Vault {
    path: PathBuf,
    makes_own_key: bool,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VaultError {
    #[error("the secrets key file cannot be used: {0}")]
    File(#[from] io::Error),
    #[error("the secrets key file must hold 64 hexadecimal digits, as `openssl rand -hex 32` prints them")]
    Malformed,
    #[error("the secrets were encrypted under another key; restore that key file, or register the webhook again")]
    WrongKey,
}

impl Vault {
    /// Uses a key file that the deployment provides, and checks it now.
    pub fn with_key_file(path: PathBuf) -> Result<Self, VaultError> {
        read_key(&path).map(|_| Self { path, makes_own_key: false })
    }

    /// Makes the key file, for its owner only, when there is first something to encrypt.
    pub fn with_own_key_file(path: PathBuf) -> Self {
        Self { path, makes_own_key: true }
    }

    /// It opens only for the same `owner`.
    pub(crate) fn seal(&self, owner: &str, mut plain: Vec<u8>) -> Result<String, VaultError> {
        if self.makes_own_key && !self.path.try_exists()? {
            create_key(&self.path)?;
        }
        let sealed = read_key(&self.path)?.seal_in_place_append_tag(Aad::from(owner), &mut plain);
        let nonce = sealed.map_err(|_| VaultError::Malformed)?;
        Ok(format!("{VERSION}{}", BASE64_STANDARD.encode([nonce.as_ref().as_slice(), &plain].concat())))
    }

    pub(crate) fn open(&self, owner: &str, ciphertext: &str) -> Result<Vec<u8>, VaultError> {
        let key = read_key(&self.path)?;
        let open = || {
            let mut bytes = BASE64_STANDARD.decode(ciphertext.strip_prefix(VERSION)?).ok()?;
            let (nonce, sealed) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
            Some(key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(owner), sealed).ok()?.to_vec())
        };
        open().ok_or(VaultError::WrongKey)
    }
}

fn read_key(path: &Path) -> Result<RandomizedNonceKey, VaultError> {
    let text = io::read_to_string(DecodeReaderBytes::new(File::open(path)?)).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => VaultError::Malformed,
        _ => error.into(),
    })?;
    let mut key = [0; KEY_BYTES];
    hex::decode_to_slice(text.trim(), &mut key).map_err(|_| VaultError::Malformed)?;
    RandomizedNonceKey::new(&AES_256_GCM, &key).map_err(|_| VaultError::Malformed)
}

/// The file appears whole or not at all, and of two processes that race, the first one's key stands.
fn create_key(path: &Path) -> io::Result<()> {
    let mut key = [0; KEY_BYTES];
    getrandom::fill(&mut key).map_err(|error| io::Error::other(error.to_string()))?;
    // A temporary file is made for its owner only, and keeps that mode.
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    writeln!(file, "{}", hex::encode(key))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    #[test]
    fn a_secret_opens_only_with_its_key_and_for_its_owner() {
        let folder = TempDir::new().unwrap();
        let [ours, theirs] = ["a", "b"].map(|name| Vault::with_own_key_file(folder.path().join(name)));
        let sealed = ours.seal("one", b"secret".to_vec()).unwrap();
        theirs.seal("one", Vec::new()).unwrap();

        assert_eq!(ours.open("one", &sealed).unwrap(), b"secret");
        assert!(matches!(ours.open("two", &sealed), Err(VaultError::WrongKey)));
        assert!(matches!(theirs.open("one", &sealed), Err(VaultError::WrongKey)));
        assert_ne!(ours.seal("one", b"secret".to_vec()).unwrap(), sealed);
    }

    #[cfg(unix)]
    #[test]
    fn its_own_key_file_is_for_the_owner_only() {
        use std::os::unix::fs::PermissionsExt as _;
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("key");
        Vault::with_own_key_file(path.clone()).seal("one", Vec::new()).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn a_key_file_saved_by_powershell_is_the_same_key() {
        let (folder, digits) = (TempDir::new().unwrap(), "ab".repeat(KEY_BYTES));
        let vault = |name: &str, bytes: Vec<u8>| {
            std::fs::write(folder.path().join(name), bytes).unwrap();
            Vault::with_key_file(folder.path().join(name))
        };
        let utf16 = format!("\u{feff}{digits}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();

        let sealed = vault("clean", digits.into_bytes()).unwrap().seal("one", b"secret".to_vec()).unwrap();

        assert_eq!(vault("saved", utf16).unwrap().open("one", &sealed).unwrap(), b"secret");
        assert!(matches!(vault("short", b"abcd".to_vec()), Err(VaultError::Malformed)));
        assert!(matches!(vault("raw", vec![0x80; KEY_BYTES]), Err(VaultError::Malformed)));
    }
}
