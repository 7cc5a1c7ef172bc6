//! What is recorded of one run. The header's JSON is hashed, so a later field must be left out when it is empty.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, Digest, Revision, SyncId, TenantId, Time};
use serde::{Deserialize, Serialize};

use crate::{Flaw, InvariantCheck, Predicate, PublicKey, ScanSigner, Stage, Subject, layout};

/// The record of one sync, stitch run, timer run or operator action.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub header: Header,
    /// The outputs carry it, since they cannot carry the hash of a manifest that holds their own.
    pub header_sha256: Digest,
    pub stages: Vec<Stage>,
    /// One for each table that the run wrote to.
    pub outputs: Vec<Output>,
    pub totals: Totals,
    /// The run's journal entry: its task, the time that it used and its outcome.
    pub journal_sha256: Digest,
    pub equations: Vec<Equation>,
    pub invariants: Vec<InvariantCheck>,
    pub recorder: Recorder,
}

/// What the run was given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ManifestHeader")]
pub struct Header {
    pub tenant_id: TenantId,
    /// The revision that it published. It read the one before.
    pub revision: Revision,
    /// The hash of that revision's manifest. Null for a tenant's first.
    pub previous_sha256: Option<Digest>,
    pub run_id: String,
    /// For a sync, the parent that its connector names. Otherwise the run that it follows from.
    pub parent_run_id: Option<String>,
    /// Such as `sync`, `stitch`, `timer` or `review`.
    pub kind: String,
    pub sync_id: Option<SyncId>,
    pub connector_id: Option<ConnectorId>,
    pub connector_version: Option<String>,
    /// The connector's own id for its run.
    pub connector_run_id: Option<String>,
    pub trigger: Trigger,
    /// Null when no request caused the run.
    pub submitter: Option<Submitter>,
    /// Why the operator acted.
    pub reason: Option<String>,
    /// The connector's signature on the scan.
    pub scan_signer: Option<ScanSigner>,
    pub windows: Vec<WatermarkMove>,
    /// An admin's replay, in which a watermark may move back.
    pub replay_mode: bool,
    pub inputs: Vec<Input>,
}

/// For a sync, this is what the connector says of itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ManifestTrigger")]
pub struct Trigger {
    pub trigger_type: String,
    pub trigger_source_id: Option<String>,
    pub triggered_at: Time,
    pub trigger_principal: Option<String>,
}

/// The credential that Selvage checked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ManifestSubmitter")]
pub struct Submitter {
    pub auth_method: String,
    pub principal_id: String,
    pub credential_fingerprint: Option<String>,
    pub request_id: Option<String>,
    pub trace_id: Option<String>,
}

/// A half-open period that the connector read from one source, and what it did to that source's watermark.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WatermarkMove {
    pub source: String,
    pub window_start_utc: Time,
    pub window_end_utc: Time,
    pub watermark_before: Option<Time>,
    pub watermark_after: Option<Time>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ManifestInput")]
pub struct Input {
    pub kind: InputKind,
    pub uri: String,
    pub sha256: Digest,
    pub records: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InputKind {
    /// A scan as it was sent. An export holds it.
    Scan,
    /// A file or response that the connector says it made the scan from.
    Original,
    /// What a destination says it stored, which Selvage found equal to its own copy.
    Delivered,
}

/// The rows that the run wrote to one table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ManifestOutput")]
pub struct Output {
    pub table: String,
    /// Points at the rows: `tables/{table}@{revision}`.
    pub uri: String,
    pub written: u64,
    /// Rows that ended with no new version.
    pub closed: u64,
    pub sha256: Digest,
    pub run_id: String,
    pub header_sha256: Digest,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ManifestTotals")]
pub struct Totals {
    /// Entities that the run created.
    pub entities: u64,
    /// Changes to entities, of any kind.
    pub events: u64,
    pub evidence: u64,
    /// Authority paths created or removed.
    pub paths: u64,
    /// Routes written: the chains from a workload to a holder.
    pub chains: u64,
}

/// One count, taken once from what the run decided and once from the rows that it wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Equation {
    pub name: String,
    pub decided: u64,
    pub written: u64,
}

/// Who made the record. A replay need not have the same.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Recorder {
    pub selvage_version: String,
    pub rule_set_hash: Digest,
    /// Empty when the manifest is chained but unsigned.
    pub signers: Vec<PublicKey>,
}

impl Header {
    pub fn sha256(&self) -> Result<Digest, Flaw> {
        serde_json::to_vec(self).map(Digest::of).map_err(Flaw::new)
    }

    /// The scans that the run read.
    pub fn scans(&self) -> impl Iterator<Item = &Input> {
        self.inputs.iter().filter(|input| input.kind == InputKind::Scan)
    }
}

impl Manifest {
    /// The journal entry and the outputs.
    pub fn subjects(&self) -> Vec<Subject> {
        let outputs = self.outputs.iter().map(|output| Subject::new(output.uri.clone(), output.sha256));
        [Subject::new(layout::journal(self.header.revision), self.journal_sha256)].into_iter().chain(outputs).collect()
    }

    /// The first way in which a replay's manifest differs from this one, outputs first.
    pub fn first_difference(&self, replayed: &Self) -> Result<Option<String>, Flaw> {
        let tables = |manifest: &Self| -> BTreeMap<_, _> {
            manifest.outputs.iter().map(|it| (it.table.clone(), (it.written, it.closed, it.sha256))).collect()
        };
        let (recorded, again) = (tables(self), tables(replayed));
        if let Some(table) = recorded.keys().chain(again.keys()).find(|&table| recorded.get(table) != again.get(table))
        {
            let [recorded, again] = [&recorded, &again].map(|outputs| match outputs.get(table) {
                Some((written, closed, sha256)) => format!("{written} written and {closed} closed, with hash {sha256}"),
                None => "none".to_owned(),
            });
            return Ok(Some(format!("the rows of `{table}` differ. Recorded: {recorded}. Replayed: {again}")));
        }
        let replayed = Self { recorder: self.recorder.clone(), ..replayed.clone() };
        let [recorded, replayed] = [self, &replayed].map(serde_json::to_value);
        Ok(differing_field("", &recorded.map_err(Flaw::new)?, &replayed.map_err(Flaw::new)?))
    }
}

impl Predicate for Manifest {
    const TYPE: &str = "urn:selvage:manifest:v1";

    fn signers(&self) -> &[PublicKey] {
        &self.recorder.signers
    }
}

fn differing_field(path: &str, recorded: &serde_json::Value, replayed: &serde_json::Value) -> Option<String> {
    use serde_json::Value::{Array, Object};
    match (recorded, replayed) {
        (Object(fields), Object(_)) => {
            fields.iter().find_map(|(name, value)| differing_field(&format!("{path}/{name}"), value, &replayed[name]))
        }
        (Array(items), Array(others)) if items.len() == others.len() => (items.iter().zip(others).enumerate())
            .find_map(|(index, (item, other))| differing_field(&format!("{path}/{index}"), item, other)),
        _ => (recorded != replayed).then(|| format!("`{path}` differs. Recorded: {recorded}. Replayed: {replayed}")),
    }
}
