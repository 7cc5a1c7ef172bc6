//! An export as a folder: writing it from the API's tar stream, and reading it against its index.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use itertools::Itertools as _;
use selvage_attestation::{Attested, Envelope, Flaw, Head, Index, KeyId, Manifest, PublicKey, layout};
use selvage_domain::{Digest, Revision, TenantId};
use serde::Serialize;
use walkdir::WalkDir;

use crate::{Difference, Error};

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Exported {
    pub tenant_id: TenantId,
    pub from: Revision,
    pub head: Head,
    pub files: usize,
    /// The keys that signed the index. Empty when it is unsigned.
    pub key_ids: Vec<KeyId>,
}

/// Makes sure that there is an empty folder, since the index must cover every file in it.
pub fn prepare_folder(folder: &Path) -> Result<(), Error> {
    let is_empty =
        fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder)).map(|mut files| files.next().is_none());
    match is_empty {
        Ok(true) => Ok(()),
        Ok(false) => Err(Error::BadInput(format!("{} is not empty; export to a new folder", folder.display()))),
        Err(error) => Err(Error::BadInput(format!("cannot export to {}: {error}", folder.display()))),
    }
}

/// Writes an export's files into an empty folder. Only plain files are taken, and only inside it.
pub fn unpack(tar: impl Read, folder: &Path) -> Result<Exported, Error> {
    prepare_folder(folder)?;
    let write = || -> io::Result<()> {
        for entry in tar::Archive::new(tar).entries()? {
            let mut entry = entry?;
            if !(entry.header().entry_type().is_file() && entry.unpack_in(folder)?) {
                return Err(io::Error::other("it holds something other than the files of a record"));
            }
        }
        Ok(())
    };
    write().map_err(|error| Error::could_not("unpack the export", error))?;
    let Attested { predicate: index, subjects, .. } =
        read_index(folder).map_err(|difference| Error::could_not("finish the export", difference))?;
    let key_ids = index.signers.iter().map(PublicKey::id).collect();
    Ok(Exported { tenant_id: index.tenant_id, from: index.from, head: index.head, files: subjects.len() + 1, key_ids })
}

/// A folder whose files are exactly those of its index.
pub(crate) struct Folder {
    root: PathBuf,
    pub(crate) index: Index,
    files: BTreeMap<String, Digest>,
}

impl Folder {
    pub(crate) fn open(root: &Path) -> Result<Self, Difference> {
        let Attested { predicate: index, subjects, .. } = read_index(root)?;
        let files = subjects.iter().map(|file| (file.name.clone(), file.sha256())).collect();
        let folder = Self { root: root.to_owned(), index, files };
        // Only names that the walk finds are opened, so an index cannot lead out of the folder.
        let mut found = folder.walk()?;
        for (name, &listed) in &folder.files {
            let path = found.remove(name).ok_or_else(|| Difference::new(name, "it is in the index, and is missing"))?;
            let actual = File::open(path).and_then(Digest::of_reader).map_err(|error| Difference::new(name, error))?;
            Flaw::unless(actual == listed, || {
                format!("it was changed: its hash is {actual}, and the index has {listed}")
            })
            .map_err(|flaw| Difference::new(name, flaw))?;
        }
        match found.keys().find(|name| *name != layout::INDEX) {
            Some(name) => Err(Difference::new(name, "it is not in the index")),
            None => Ok(folder),
        }
    }

    pub(crate) fn file_count(&self) -> usize {
        self.files.len() + 1
    }

    pub(crate) fn names_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.files
            .range(prefix.to_owned()..)
            .map(|(name, _)| name.as_str())
            .take_while(move |name| name.starts_with(prefix))
    }

    pub(crate) fn open_file(&self, name: &str) -> io::Result<File> {
        match self.files.contains_key(name) {
            true => File::open(self.root.join(name)),
            false => Err(io::Error::new(ErrorKind::NotFound, "it is missing, from the index too")),
        }
    }

    pub(crate) fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open_file(name)?.read_to_end(&mut bytes).map(|_| bytes)
    }

    pub(crate) fn manifest(&self, name: &str) -> Result<Attested<Manifest>, Difference> {
        let bytes = self.read(name).map_err(|error| Difference::new(name, error))?;
        Envelope::from_bytes(&bytes).and_then(Attested::open).map_err(|flaw| Difference::new(name, flaw))
    }

    pub(crate) fn journal(&self, name: &str, manifest: &Manifest) -> Result<String, Difference> {
        match self.open_file(name).and_then(io::read_to_string) {
            Ok(journal) if Digest::of(&journal) == manifest.journal_sha256 => Ok(journal),
            Ok(_) => Err(Difference::new(name, "it is not the entry that its manifest describes")),
            Err(error) => Err(Difference::new(name, error)),
        }
    }

    fn walk(&self) -> Result<BTreeMap<String, PathBuf>, Difference> {
        let mut found = BTreeMap::new();
        for entry in WalkDir::new(&self.root).min_depth(1) {
            let entry = entry.map_err(|error| Difference::new(self.root.display(), error))?;
            let relative = entry.path().strip_prefix(&self.root).unwrap_or(entry.path());
            let name = relative.iter().map(|part| part.to_string_lossy()).join("/");
            if entry.file_type().is_file() {
                found.insert(name, entry.into_path());
            } else if !entry.file_type().is_dir() {
                return Err(Difference::new(name, "it is not a plain file"));
            }
        }
        Ok(found)
    }
}

fn read_index(root: &Path) -> Result<Attested<Index>, Difference> {
    let bytes = fs::read(root.join(layout::INDEX)).map_err(|error| Difference::new(layout::INDEX, error))?;
    Envelope::from_bytes(&bytes).and_then(Attested::open).map_err(|flaw| Difference::new(layout::INDEX, flaw))
}
