//! Reads a file's YAML documents as JSON values, within the limits.

use std::io::Read;

use serde_json::Value;

use super::{ImportError, Input};

const MAX_MIB: usize = 256;
/// With aliases spelt out. A file of the greatest size that `kubectl` writes has fewer.
const MAX_VALUES: usize = 20_000_000;

/// `None` if the file, whose text begins with `start`, is not YAML. Only Kubernetes's exports are.
pub(super) fn read(input: &Input, start: &str) -> Result<Option<Vec<Value>>, ImportError> {
    let is_named = [".yaml", ".yml"].iter().any(|ending| input.name.to_lowercase().ends_with(ending));
    let is_manifest = start.lines().any(|line| line.trim_start_matches("- ").starts_with("apiVersion:"));
    if !is_manifest && (!is_named || start.starts_with(['{', '['])) {
        return Ok(None);
    }
    let (mut text, most) = (String::new(), MAX_MIB << 20);
    input.reader()?.take(most as u64 + 1).read_to_string(&mut text).map_err(|error| input.unreadable(&error))?;
    if text.len() > most {
        return Err(input.invalid(format!("over the limit of {MAX_MIB} MiB for YAML. Export it as JSON")));
    }
    let is_template = start.lines().any(|line| line.contains("{{-") || line.contains("{{ ."));
    match values(&text) {
        Ok(values) => Ok(Some(values)),
        Err(_) if !is_manifest => Err(other(input)),
        Err(_) if is_template => Err(input.invalid("it is a template. Give what `helm template` prints")),
        Err(reason) => Err(input.invalid(reason)),
    }
}

pub(super) fn other(input: &Input) -> ImportError {
    let reason = "YAML is read only from Kubernetes. Export it again as JSON, for instance with `--output json`";
    ImportError::NotJson { file: input.name.clone(), reason: reason.to_owned() }
}

/// The error says where, and quotes nothing, since a manifest can hold secrets.
pub(crate) fn values(text: &str) -> Result<Vec<Value>, String> {
    let budget = serde_saphyr::budget! {
        max_events: MAX_VALUES,
        max_nodes: MAX_VALUES,
        max_documents: 1_000_000,
        max_total_scalar_bytes: MAX_MIB << 20,
    };
    let options = serde_saphyr::options! { budget: budget, with_snippet: false };
    let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let place = error.location().map(|at| format!(" at line {} column {}", at.line(), at.column()));
        format!("it is not valid YAML, has a key twice, or nests or repeats too much{}", place.unwrap_or_default())
    })?;
    Ok(documents.into_iter().filter(|document| !document.is_null()).collect())
}
