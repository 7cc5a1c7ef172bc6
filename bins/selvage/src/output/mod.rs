//! All that is printed passes through here. Results go to stdout, and the rest to stderr.

mod block;
mod progress;
mod text;

use std::cell::RefCell;
use std::io::{self, Write as _};

pub(crate) use block::Block;
pub(crate) use progress::Progress;
use serde::Serialize;
use serde_json::{Map, Value};
pub(crate) use text::{Text, accent, bad, bold, caution, dim, good, is_unprintable, row, text};

use crate::client::{OpenPage, Pages};
use crate::failure::{Failure, Result};

pub(crate) struct Screen {
    json: bool,
    /// Printing never interrupts a command, so `ingest | head` still sends every scan and keeps its exit code.
    stdout_error: RefCell<Option<io::Error>>,
}

impl Screen {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, stdout_error: RefCell::default() }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Prints the document with `--json`, and otherwise its view.
    pub(crate) fn show(&self, document: &impl Serialize, view: impl FnOnce() -> Block) {
        if self.json { self.json(document) } else { self.print(view()) }
    }

    pub(crate) fn print(&self, block: Block) {
        self.write(&block.render(console::colors_enabled()));
    }

    pub(crate) fn json(&self, document: &impl Serialize) {
        self.write_json(serde_json::to_string_pretty(document).map(|json| json + "\n"));
    }

    pub(crate) fn json_line(&self, document: &impl Serialize) {
        self.write_json(serde_json::to_string(document).map(|json| json + "\n"));
    }

    /// Prints the pages as one document, holding only one of them at a time.
    pub(crate) async fn json_pages(&self, mut pages: Pages<'_>) -> Result<()> {
        let (mut envelope, mut separator) = (Map::new(), None);
        while !self.is_closed()
            && let Some(page) = pages.next::<OpenPage>().await?
        {
            for item in &page.items {
                self.write(separator.replace(",\n    ").unwrap_or("{\n  \"items\": [\n    "));
                self.write_json(serde_json::to_string_pretty(item).map(|json| json.replace('\n', "\n    ")));
            }
            envelope = page.rest;
            envelope.insert("next_cursor".into(), page.next_cursor.map_or(Value::Null, |at| at.to_string().into()));
        }
        self.write(if separator.is_some() { "\n  ]," } else { "{\n  \"items\": []," });
        self.write_json(serde_json::to_string_pretty(&envelope).map(|json| json.replacen('{', "", 1) + "\n"));
        Ok(())
    }

    /// Prints an export. Only its JSON can still hold a character that a terminal would act on.
    pub(crate) fn lines(&self, export: impl io::Read) -> io::Result<()> {
        let mut lines = io::BufRead::lines(io::BufReader::new(export));
        while !self.is_closed()
            && let Some(line) = lines.next()
        {
            self.write(&text::printable_json(&(line? + "\n")));
        }
        Ok(())
    }

    pub(crate) fn note(&self, block: Block) {
        // There is nowhere left to report that stderr is broken.
        _ = io::stderr().write_all(block.render(console::colors_enabled_stderr()).as_bytes());
    }

    pub(crate) fn warn(&self, block: Block) {
        self.note(block.labelled(caution("warning: ")));
    }

    pub(crate) fn error(&self, block: Block) {
        self.note(block.labelled(bad("error: ")));
    }

    /// Fails if some output was lost, unless that was because its reader had seen enough.
    pub(crate) fn finish(&self) -> Result<()> {
        match self.stdout_error.take() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Failure::could_not("write the output", &error))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.stdout_error.borrow().is_some()
    }

    fn write_json(&self, json: serde_json::Result<String>) {
        match json {
            Ok(json) => self.write(&text::printable_json(&json)),
            Err(error) => _ = self.stdout_error.replace(Some(error.into())),
        }
    }

    /// Prints it as it is, so it must hold none of the user's text.
    pub(crate) fn write(&self, output: &str) {
        if !self.is_closed() {
            self.stdout_error.replace(io::stdout().write_all(output.as_bytes()).err());
        }
    }
}
