//! The demo's data. Nothing else knows what form it is kept in.

use std::collections::BTreeMap;
use std::fmt::Display;

use selvage_connectors::{ImportOptions, Input};
use selvage_domain::Digest;
use serde_json::value::RawValue;

use crate::client::Payload;
use crate::failure::{Failure, Result};
use crate::inputs::{CheckedScan, InputFile};

/// The folders of `fixtures/exports`, by file name. A package cannot embed files from outside itself.
const EXPORTS: &str = include_str!("../../../demo/exports.json");
/// ServiceNow's exports cannot say which tables are sensitive, so a scan from a data catalogue does.
const SENSITIVITY: &[u8] = include_bytes!("../../../demo/sensitivity.json");
const ENTRA_TENANT: &str = "0b6c1f52-77aa-4c1e-9d35-5a1f0c9e2d41";
const EXPORTED_AT: &str = "2026-04-21T09:00:00Z";

/// The same on every call, sync ids included, so that loading it again changes nothing.
pub(crate) fn scans() -> Result<Vec<CheckedScan>> {
    let files: BTreeMap<&str, &RawValue> = serde_json::from_str(EXPORTS).map_err(broken)?;
    let inputs: Vec<_> = files.into_iter().map(|(name, json)| Input::new(name, json.get())).collect();
    let mut options = ImportOptions::new(EXPORTED_AT.parse().map_err(broken)?);
    (options.entra_tenant, options.complete) = (Some(ENTRA_TENANT.to_owned()), true);
    let mut imported = selvage_connectors::import(&inputs, &options).map_err(broken)?.scans;
    for scan in imported.iter_mut().map(|imported| &mut imported.scan) {
        // Another version's demo may differ, and one id cannot stand for two scans.
        scan.sync_id = "demo".parse().map_err(broken)?;
        let content = Digest::of(serde_json::to_vec(scan).map_err(broken)?);
        scan.sync_id = format!("demo-{content:.12}").parse().map_err(broken)?;
    }

    let catalogue = InputFile::new("the demo".to_owned(), Payload::Memory(SENSITIVITY.into()))?.check();
    let scans: Result<_, _> = catalogue.into_iter().chain(imported.into_iter().map(CheckedScan::imported)).collect();
    scans.map_err(|refusal| Failure::failed("the demo cannot be loaded").followed_by(refusal.view()))
}

fn broken(error: impl Display) -> Failure {
    Failure::failed(format_args!("the demo cannot be loaded: {error}"))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use itertools::Itertools;
    use serde_json::Value;
    use walkdir::WalkDir;

    #[test]
    fn the_embedded_exports_are_the_fixtures() {
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        let root = package.join("../../fixtures/exports");
        let line = |file: walkdir::DirEntry| {
            let name = file.path().strip_prefix(&root).unwrap().iter().map(|part| part.display()).join("/");
            let json: Value = serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
            format!("{}: {json}", Value::from(name))
        };
        let files = WalkDir::new(&root).min_depth(2).sort_by_file_name().into_iter().map(Result::unwrap);
        let bundle = format!("{{\n{}\n}}\n", files.map(line).join(",\n"));
        if std::env::var_os("UPDATE_DEMO").is_some() {
            return std::fs::write(package.join("demo/exports.json"), bundle).unwrap();
        }
        let read = |text: &str| serde_json::from_str::<Value>(text).unwrap();
        assert!(read(&bundle) == read(super::EXPORTS), "run this test with UPDATE_DEMO=1 to embed the fixtures again");
    }
}
