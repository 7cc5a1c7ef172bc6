//! Whether a write to settings that names no version would undo a change that its sender has never seen.
//!
//! Programs written for the first release send no version, and refuse a document with a field that they do not know. So
//! what they have seen is worked out: from what they wrote, from what this process gave them, and from the times in
//! the document that they send. A read writes nothing to the store, so another process does not know of it.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use selvage_credentials::caller::Caller;
use selvage_domain::{Revision, TenantId, Time};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::journal;
use selvage_rows::settings_row::{SettingsSection, version};
use selvage_rows::stored::Snapshot;
use selvage_rows::{finding_settings, link_settings, safety_settings};
use serde::Serialize;
use serde_json::Value;

/// Forgetting a read can only cause a write to be refused.
const MOST_REMEMBERED: usize = 10_000;
/// The server fills these in, so they are no part of anyone's change.
const SIGNATURE: [&str; 6] = ["id", "tenant_id", "updated_by", "updated_at", "created_by", "created_at"];

type Reader = (TenantId, SettingsSection, String);

/// The newest version of each section that this process has given to each caller.
#[derive(Default)]
pub(crate) struct Shown(Mutex<HashMap<Reader, Revision>>);

impl Shown {
    pub(crate) fn note(&self, caller: &Caller, section: SettingsSection, version: Revision) {
        let mut all = self.all();
        if all.len() >= MOST_REMEMBERED {
            all.clear();
        }
        let newest = all.entry(reader(caller, section)).or_default();
        *newest = version.max(*newest);
    }

    #[boxed]
    pub(crate) async fn check(
        &self,
        latest: &Snapshot,
        caller: &Caller,
        section: SettingsSection,
        proposed: Document,
    ) -> Result<()> {
        let shown = self.all().get(&reader(caller, section)).copied().unwrap_or_default();
        let shown = shown.max(selvage_rows::checkpoint::horizon(latest).await?);
        let mut seen = version(latest, section).await?;
        let in_force = Document::stored(latest, section).await?;
        let mut known = in_force.clone();
        while seen > shown {
            let entry = journal::entry(latest, seen).await?;
            let before = latest.at(seen.previous());
            let earlier = Document::stored(&before, section).await?;
            let is_own = entry.task.action().is_some_and(|it| it.by.principal_id == caller.principal.principal_id);
            let is_quoted = known.times.difference(&earlier.times).any(|time| proposed.times.contains(time));
            if is_own || is_quoted {
                break;
            }
            (seen, known) = (version(&before, section).await?, earlier);
        }
        let changed = in_force.values.symmetric_difference(&known.values);
        let undone = changed.filter(|value| proposed.values.contains(value) != in_force.values.contains(value));
        let paths: BTreeSet<_> = undone.map(|(path, _)| path.as_str()).collect();
        if paths.is_empty() {
            return Ok(());
        }
        Err(Error::Conflict(format!(
            "someone else changed the {section} settings ({}), and these would undo that, so nothing was saved; read \
             them again and repeat your change",
            Vec::from_iter(paths).join(", ")
        )))
    }

    fn all(&self) -> MutexGuard<'_, HashMap<Reader, Revision>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn reader(caller: &Caller, section: SettingsSection) -> Reader {
    (caller.tenant.clone(), section, caller.principal.principal_id.clone())
}

/// Settings, taken apart so that two changes to different parts of them do not meet.
#[derive(Clone, Default)]
pub(crate) struct Document {
    /// Each value after its path. Each item of a list is one value.
    values: BTreeSet<(String, String)>,
    /// When its entries were set, as the server signed them.
    times: BTreeSet<Time>,
}

impl Document {
    pub(crate) fn of(settings: &impl Serialize) -> Result<Self> {
        let mut document = Self::default();
        document.add("", serde_json::to_value(settings).map_err(|error| Error::internal("read settings", error))?);
        Ok(document)
    }

    async fn stored(snapshot: &Snapshot, section: SettingsSection) -> Result<Self> {
        match section {
            SettingsSection::Safety => Self::of(&safety_settings::load(snapshot).await?),
            SettingsSection::Finding => Self::of(&finding_settings::load(snapshot).await?.settings),
            _ => Self::of(&link_settings::load(snapshot).await?),
        }
    }

    fn add(&mut self, path: &str, value: Value) {
        match self.unsigned(value) {
            Value::Object(fields) => fields
                .into_iter()
                .for_each(|(name, value)| self.add(format!("{path}.{name}").trim_start_matches('.'), value)),
            Value::Array(items) => {
                for item in items {
                    let item = self.unsigned(item).to_string();
                    self.values.insert((path.to_owned(), item));
                }
            }
            other => _ = self.values.insert((path.to_owned(), other.to_string())),
        }
    }

    fn unsigned(&mut self, mut value: Value) -> Value {
        let signature = SIGNATURE.iter().filter_map(|name| value.as_object_mut()?.remove(*name));
        self.times.extend(signature.filter_map(|value| value.as_str()?.parse::<Time>().ok()));
        value
    }
}
