//! The files of an estate.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use crate::planted::PlantedRisk;
use crate::truth::{PlantedAgent, PlantedJourney, PlantedLeaver};

/// A company's exports.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Estate {
    files: BTreeMap<String, Vec<u8>>,
    /// The risks that were put there on purpose.
    pub planted: Vec<PlantedRisk>,
    /// Every agent and MCP server.
    pub agents: Vec<PlantedAgent>,
    pub leavers: Vec<PlantedLeaver>,
    pub journey: Option<PlantedJourney>,
}

impl Estate {
    /// Refuses a folder that holds anything, because two estates in one folder would read as one.
    pub fn write_to(&self, folder: &Path) -> Result<()> {
        let occupied = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
        ensure!(!occupied, "{} is not empty: name a new folder", folder.display());
        for (name, content) in self.files() {
            let path = folder.join(name);
            let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, content));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    /// Each relative path with its content, in order.
    pub fn files(&self) -> impl ExactSizeIterator<Item = (&str, &[u8])> {
        self.files.iter().map(|(name, content)| (name.as_str(), content.as_slice()))
    }

    /// The Entra tenant's id, which some of its exports do not give.
    pub fn entra_tenant(&self) -> Option<&str> {
        self.files.keys().find_map(|path| path.strip_prefix("microsoft/")?.split('/').next())
    }

    /// Adds rows to a list in `PATH.json`, and makes the file if it is not there.
    pub(crate) fn append(&mut self, path: &str, list: &str, rows: impl IntoIterator<Item = Value>) -> Result<()> {
        let content = self.files.remove(&format!("{path}.json"));
        let mut reply = content.map_or(Ok(json!({ list: [] })), |content| serde_json::from_slice(&content))?;
        reply[list].as_array_mut().with_context(|| format!("{path} has no list called {list}"))?.extend(rows);
        self.add(path, reply)
    }

    pub(crate) fn add_text(&mut self, name: &str, text: String) {
        self.files.insert(name.to_owned(), text.into_bytes());
    }

    /// Adds `PATH.json`, indented as the `aws` CLI does.
    pub(crate) fn add(&mut self, path: &str, reply: Value) -> Result<()> {
        let mut content = Vec::new();
        sorted(reply)
            .serialize(&mut Serializer::with_formatter(&mut content, PrettyFormatter::with_indent(b"    ")))?;
        content.push(b'\n');
        ensure!(self.files.insert(format!("{path}.json"), content).is_none(), "two exports are called {path}");
        Ok(())
    }
}

/// A document as the string in which many replies carry it.
pub(crate) fn embedded(document: Value) -> String {
    sorted(document).to_string()
}

/// The order of keys would otherwise depend on which features other crates ask of `serde_json`.
fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}
