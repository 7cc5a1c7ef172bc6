//! Finds the files behind a path, and tells scans from native exports.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use selvage_connectors::{Input, SHAPE_BYTES, is_scan};
use walkdir::WalkDir;

use crate::client::{Payload, Spool};
use crate::failure::{Failure, Result};
use crate::output::{Block, Screen, text};
use crate::views::words;

const JSON_EXTENSIONS: [&str; 3] = ["json", "jsonl", "ndjson"];
/// Some exports have these, and so do many files that are not exports.
pub(super) const OTHER_EXTENSIONS: [&str; 5] = ["csv", "tsv", "xml", "yaml", "yml"];

pub(crate) struct InputFile {
    pub(crate) name: String,
    pub(crate) is_scan: bool,
    pub(super) payload: Payload,
    /// It was found in a folder, and is not named as JSON.
    is_incidental: bool,
}

/// One file, or those at any depth of a folder that are JSON or have one of the `other` extensions.
pub(crate) fn find(path: &Path, other: &[&str], screen: &Screen) -> Result<Vec<InputFile>> {
    if !path.is_dir() {
        return Ok(vec![InputFile::open(path)?]);
    }
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let (mut files, mut left_out) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(Failure::bad_input)?;
        let extension = entry.path().extension().unwrap_or_default();
        let is_among = |extensions: &[&str]| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known));
        match entry.file_type().is_file() {
            true if is_among(&JSON_EXTENSIONS) => files.push(InputFile::open(entry.path())?),
            true if is_among(other) => files.push(InputFile { is_incidental: true, ..InputFile::open(entry.path())? }),
            true => left_out.push(entry.path().display().to_string()),
            false => {}
        }
    }
    if files.is_empty() {
        return Err(Failure::bad_input(format!("{} holds no .json, .jsonl or .ndjson file", path.display())));
    }
    if !left_out.is_empty() {
        screen.note(Block::of(text!["Left out, as not named .json: ", words::some_of(&left_out, 5)]));
    }
    Ok(files)
}

impl InputFile {
    pub(crate) fn new(name: String, payload: Payload) -> Result<Self> {
        let mut start = Vec::new();
        let read = payload.open().and_then(|reader| reader.take(SHAPE_BYTES as u64).read_to_end(&mut start));
        read.map_err(|error| unreadable(&name, &error))?;
        Ok(Self { name, is_scan: is_scan(&start), payload, is_incidental: false })
    }

    pub(crate) fn open(path: &Path) -> Result<Self> {
        if path.is_file() {
            return Self::new(path.display().to_string(), Payload::File(path.to_owned()));
        }
        // A pipe can be read only once, and its content is needed again after the checks.
        if path.as_os_str() == "-" {
            return Self::new("stdin".to_owned(), Payload::Pipe(Spool::new(io::stdin())));
        }
        let name = path.display().to_string();
        let pipe = std::fs::File::open(path).map_err(|error| unreadable(&name, &error))?;
        Self::new(name, Payload::Pipe(Spool::new(pipe)))
    }

    pub(super) fn into_export(self) -> Input {
        let location = self.location();
        let mut input = match self.payload {
            Payload::File(path) => Input::on_disk(self.name, path),
            payload => Input::streamed(self.name, move || payload.open()),
        };
        (input.location, input.is_incidental) = (location, self.is_incidental);
        input
    }

    /// Its whole path, since the folders above the one that was named can say which account it is from.
    fn location(&self) -> Option<String> {
        let Payload::File(path) = &self.payload else { return None };
        let mut location = PathBuf::new();
        // Links are not followed: it is the names that the user sees that count.
        for component in std::path::absolute(path).ok()?.components() {
            match component {
                Component::ParentDir => _ = location.pop(),
                component => location.push(component),
            }
        }
        Some(location.display().to_string())
    }

    /// Its text in UTF-8, with no byte-order mark.
    pub(crate) fn decoded(&self) -> Result<Vec<u8>> {
        self.decoder().and_then(read_all).map_err(|error| unreadable(&self.name, &error))
    }

    pub(super) fn decoder(&self) -> io::Result<impl Read + use<>> {
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        Ok(decoder.utf8_passthru(true).strip_bom(true).build(self.payload.open()?))
    }
}

fn read_all(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map(|_| bytes)
}

fn unreadable(name: &str, error: &io::Error) -> Failure {
    Failure::bad_input(format!("cannot read {name}: {error}"))
}
