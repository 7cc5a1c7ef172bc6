//! Importing files, and asking about them in few words.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools as _;
use selvage_connectors::{ImportOptions, Input, import};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::harness::World;

impl World {
    /// The files as scans made a second from now.
    pub(crate) fn scans_of(&self, files: &[Input]) -> Vec<Value> {
        self.clock.advance(Duration::from_secs(1));
        let mut options = ImportOptions::new(self.clock.now());
        (options.complete, options.instance) = (true, Some("111111111111".to_owned()));
        import(files, &options).unwrap().scans.into_iter().map(|imported| json!(imported.scan)).collect()
    }

    pub(crate) async fn import(&self, files: &[Input]) {
        let mut scans = self.scans_of(files);
        let last = scans.pop().unwrap();
        for scan in scans {
            self.post("/ingest/normalized-graph", scan).await;
        }
        self.send_scan(last).await;
    }

    pub(crate) async fn import_case(&self, name: &str) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/aws-cases").join(name);
        let files = WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file());
        let input =
            |it: walkdir::DirEntry| Input::new(it.file_name().to_str().unwrap(), std::fs::read(it.path()).unwrap());
        self.import(&files.map(input).collect_vec()).await;
    }

    pub(crate) async fn can(&self, who: &str, action: &str, resource: &str) -> Value {
        self.get(&route("/can", &[("who", who), ("action", action), ("resource", resource)])).await
    }

    pub(crate) async fn decision(&self, who: &str, action: &str, resource: &str) -> String {
        self.can(who, action, resource).await["decision"].as_str().unwrap().to_owned()
    }

    /// Each origin by name, with its best assurance.
    pub(crate) async fn who(&self, query: &[(&str, &str)]) -> Vec<String> {
        let items = self.items(&route("/who-can", query)).await;
        let origins = items.iter().map(|it| (name(it, "origin_id"), it["assurance"].as_str().unwrap()));
        let best = origins.into_grouping_map().min_by_key(|_, assurance| *assurance != "configured");
        best.into_iter().map(|(name, assurance)| format!("{name} {assurance}")).sorted().collect()
    }

    /// The entities that have an open finding of a type, with its severity.
    pub(crate) async fn found(&self, finding_type: &str) -> Vec<String> {
        let findings = self.items(&format!("/findings?finding_type={finding_type}")).await;
        findings
            .iter()
            .map(|it| format!("{} {}", name(it, "entity_id"), it["severity"].as_str().unwrap()))
            .sorted()
            .collect()
    }
}

pub(crate) fn route(path: &str, query: &[(&str, &str)]) -> String {
    format!("{path}?{}", serde_urlencoded::to_string(query).unwrap())
}

/// Of the entity whose id is in one of an item's fields.
pub(crate) fn name(item: &Value, field: &str) -> String {
    item["entities"][item[field].as_str().unwrap()]["display_name"].as_str().unwrap().to_owned()
}
