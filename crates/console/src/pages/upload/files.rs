//! From the files in a form to scans that are known to be valid.

use axum::body::Bytes;
use axum::http::HeaderMap;
use itertools::Itertools as _;
use selvage_connectors::{ImportError, ImportOptions, ImportedScan, Input, SHAPE_BYTES, import, is_scan};
use selvage_domain::Time;
use selvage_domain::scan::{Limits, ValidScan};
use selvage_pipeline::StagedScan;

use crate::csrf;
use crate::failure::{Failure, Result};
use crate::view::text;

pub(super) struct Submitted {
    files: Vec<Input>,
    pub(super) choices: Choices,
}

/// As they were typed, so that the form can show them again.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Choices {
    pub(super) entra_tenant: Option<String>,
    pub(super) instance: Option<String>,
    pub(super) scanned_at: Option<String>,
    pub(super) complete: bool,
}

impl Submitted {
    pub(super) async fn read(headers: &HeaderMap, body: &Bytes) -> Result<Self> {
        let mut form = csrf::multipart(headers, body).ok_or_else(|| Failure::bad_request("The form has no files."))?;
        let (mut files, mut choices) = (Vec::new(), Choices::default());
        while let Some(field) = form.next_field().await.map_err(Failure::bad_request)? {
            let (name, file_name) = (field.name().map(str::to_owned), field.file_name().map(str::to_owned));
            let bytes = field.bytes().await.map_err(Failure::bad_request)?;
            let typed = || Some(String::from_utf8_lossy(&bytes).trim().to_owned()).filter(|text| !text.is_empty());
            match (name.as_deref(), file_name) {
                (Some("files"), Some(name)) if !name.is_empty() => files.push(Input::new(name, bytes)),
                (Some("entra_tenant"), _) => choices.entra_tenant = typed(),
                (Some("instance"), _) => choices.instance = typed(),
                (Some("scanned_at"), _) => choices.scanned_at = typed(),
                (Some("complete"), _) => choices.complete = true,
                _ => {}
            }
        }
        Ok(Self { files, choices })
    }

    /// Exports are converted here, so what the importers leave out of them, secrets included, never reaches the
    /// store. It blocks.
    pub(super) fn into_scans(self, limits: Limits, now: Time) -> Result<Vec<StagedScan>> {
        if self.files.is_empty() {
            return Err(Failure::bad_request("Choose at least one file."));
        }
        let (scans, exports): (Vec<_>, Vec<_>) =
            self.files.into_iter().partition(|file| is_scan(&file.bytes[..file.bytes.len().min(SHAPE_BYTES)]));
        let mut dated: Vec<_> = scans.into_iter().map(|file| as_it_is(file, limits, now)).try_collect()?;
        if !exports.is_empty() {
            let imported = import(&exports, &self.choices.options(now)?).map_err(refusal)?;
            let mut warnings = imported.warnings;
            for scan in imported.scans {
                dated.push(converted(scan, std::mem::take(&mut warnings), limits, now)?);
            }
        }
        // A scan that arrived after a newer one of its connector would change nothing.
        dated.sort_by_key(|&(scanned_at, _)| scanned_at);
        Ok(dated.into_iter().map(|(_, scan)| scan).collect())
    }
}

impl Choices {
    fn options(&self, now: Time) -> Result<ImportOptions> {
        let parse = |typed: &str| {
            let expected = "expected a time such as 2026-04-21T09:00:00Z, a date, or a while ago such as 36h";
            Time::typed_past(typed, now).ok_or_else(|| Failure::bad_request(format!("Exported at: {expected}")))
        };
        let mut options = ImportOptions::new(now);
        options.scanned_at = self.scanned_at.as_deref().map(parse).transpose()?;
        (options.entra_tenant, options.instance) = (self.entra_tenant.clone(), self.instance.clone());
        options.complete = self.complete;
        Ok(options)
    }
}

fn as_it_is(file: Input, limits: Limits, now: Time) -> Result<(Time, StagedScan)> {
    let scan = ValidScan::read(file.bytes.as_slice(), limits, now);
    let scan = scan.map_err(|error| Failure::bad_request(format!("{}: {error}", file.name)))?;
    let (nodes, edges) =
        (text::counted(scan.nodes.len(), "node", "nodes"), text::counted(scan.edges.len(), "edge", "edges"));
    Ok((scan.scanned_at, StagedScan::new(file.bytes, vec![format!("{}: a scan of {nodes} and {edges}", file.name)])))
}

fn converted(imported: ImportedScan, warnings: Vec<String>, limits: Limits, now: Time) -> Result<(Time, StagedScan)> {
    let ImportedScan { scan, receipt, .. } = imported;
    ValidScan::check(&scan, limits, now)
        .map_err(|error| Failure::bad_request(format!("{}: {error}", scan.connector_id)))?;
    let tally = |counts: std::collections::BTreeMap<String, u64>| {
        counts.iter().map(|(kind, &count)| format!("{kind}: {}", text::number(count))).join(", ")
    };
    let tallies = [("Read", tally(receipt.taken)), ("Left out", tally(receipt.skipped))];
    let tallies = tallies.into_iter().filter(|(_, it)| !it.is_empty()).map(|(verb, it)| format!("{verb} {it}"));
    let notes = tallies.chain(receipt.warnings).chain(warnings).map(|note| in_form_terms(&note)).collect();
    Ok((scan.scanned_at, StagedScan::new(serde_json::to_vec(&scan).map_err(Failure::internal)?, notes)))
}

fn refusal(error: ImportError) -> Failure {
    Failure::bad_request(in_form_terms(&error.to_string()))
}

/// The importers speak of the command line's options.
fn in_form_terms(message: &str) -> String {
    let fields = [
        ("--instance", "the Instance field"),
        ("--entra-tenant", "the Entra tenant id field"),
        ("--scanned-at", "the Exported at field"),
        ("--complete", "the box “The files hold every record”"),
    ];
    fields.iter().fold(message.to_owned(), |message, (option, field)| message.replace(option, field))
}
