//! An estate's files, as JSON that can be edited and imported again.

use std::collections::{BTreeMap, BTreeSet};

use selvage_estate::Estate;
use serde_json::Value;

use crate::desk::Desk;

#[derive(Clone, PartialEq)]
pub(super) struct Exports {
    tenant: String,
    files: BTreeMap<String, Value>,
}

impl Exports {
    pub(super) fn of(estate: &Estate) -> Self {
        let replies = estate.files().filter(|(path, _)| path.ends_with(".json"));
        let files =
            replies.map(|(path, content)| (path.to_owned(), serde_json::from_slice(content).unwrap())).collect();
        Self { tenant: estate.entra_tenant().unwrap().to_owned(), files }
    }

    /// With `before`, only the accounts and systems that differ from it.
    pub(super) fn import(&self, desk: &Desk, before: Option<&Self>) {
        let folder = |path: &str| path.split('/').next().unwrap().to_owned();
        let changed = self.files.iter().filter(|(path, reply)| before.is_none_or(|it| it.files[*path] != **reply));
        let folders: BTreeSet<_> = changed.map(|(path, _)| folder(path)).collect();
        assert!(!folders.is_empty(), "the fix changed no export");
        for (path, reply) in self.files.iter().filter(|(path, _)| folders.contains(&folder(path))) {
            desk.write(&format!("exports/{path}"), reply.to_string());
        }
        let ingest = || desk.run(&["ingest", "exports", "--complete", "--entra-tenant", &self.tenant]);
        if before.is_none() {
            ingest().exits(0);
            return;
        }
        // Whoever made the change approves a scan that is held for it. What one scan lacks is only stale.
        for _ in 0..2 {
            let run = ingest();
            for approval in run.suggestions().iter().filter(|line| line.contains("syncs approve")) {
                desk.paste(approval).exits(0);
            }
            assert!([0, 3].contains(&run.code), "{}", run.stderr);
        }
    }

    /// The replies whose paths have this in them, in any case.
    pub(super) fn replies(&mut self, part: &str) -> impl Iterator<Item = &mut Value> {
        let part = part.to_lowercase();
        self.files.iter_mut().filter(move |(path, _)| path.to_lowercase().contains(&part)).map(|(_, reply)| reply)
    }

    /// The role, user, group or managed policy of an account that has the name at the end of an ARN.
    pub(super) fn in_iam(&mut self, account: &str, arn: &str) -> &mut Value {
        let kind_and_name = |arn: &str| {
            let resource = arn.rsplit(':').next().unwrap().to_lowercase();
            [resource.split('/').next(), resource.rsplit('/').next()].map(|part| part.unwrap().to_owned())
        };
        let dump = self.files.get_mut(&format!("{account}/iam.json")).unwrap().as_object_mut().unwrap();
        dump.values_mut().flat_map(rows).find(|row| kind_and_name(text(&row["Arn"])) == kind_and_name(arn)).unwrap()
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// A policy writes a list of one as its item.
pub(super) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|item| !item.is_null())
}

pub(super) fn rows(value: &mut Value) -> &mut Vec<Value> {
    *value = list(value).cloned().collect();
    value.as_array_mut().unwrap()
}
