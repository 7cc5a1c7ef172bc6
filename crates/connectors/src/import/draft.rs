//! A scan while it is being made, and the receipt that says what went into it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use selvage_connector_kit::{Record, ScanBuilder};
use selvage_domain::scan::{Run, RunInput, RunWindow, ScanErrors, ScanMode, ScanScope};
use selvage_domain::{Digest, EdgeType, EntityType, Time};
use serde::Serialize;

use super::{Extent, ImportError, ImportedScan, Listing, Page, Remarks};
use crate::aws::Outsider;

/// A collector makes a call for each group or application, and a scan's `run` must stay under a mebibyte.
const MAX_INPUTS: usize = 2000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Receipt {
    /// How many records of each kind were read. The kinds are plural nouns, such as `roles`.
    pub taken: BTreeMap<String, u64>,
    /// How many records were left out, by what they are and why.
    pub skipped: BTreeMap<String, u64>,
    pub warnings: Vec<String>,
    /// What the files did not say and was worked out, such as their account.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) scan: ScanBuilder,
    pub(crate) windows: Vec<RunWindow>,
    /// Whom the scan's policies admit from outside, by account. Another scan claims them.
    pub(crate) outsiders: BTreeSet<(String, Outsider)>,
    /// How many members have been added to each [roster](crate::roster).
    pub(crate) rosters: BTreeMap<Record, usize>,
    receipt: Receipt,
    /// The content shows that no record is missing, though the pages alone do not.
    is_vouched_for: bool,
    /// Why the content shows that records are missing, whatever the options say.
    gap: Option<String>,
}

impl Draft {
    pub(crate) fn take(&mut self, kind: &str) {
        *self.receipt.taken.entry(kind.to_owned()).or_default() += 1;
    }

    pub(crate) fn skip(&mut self, what_and_why: &str) {
        *self.receipt.skipped.entry(what_and_why.to_owned()).or_default() += 1;
    }

    pub(crate) fn warn(&mut self, warning: impl Into<String>) {
        self.receipt.warnings.push(warning.into());
    }

    pub(crate) fn mark_partial(&mut self, reason: impl Into<String>) {
        self.gap.get_or_insert(reason.into());
    }

    pub(super) fn heed(&mut self, remarks: &Remarks) {
        for (what_and_why, count) in &remarks.skipped {
            *self.receipt.skipped.entry(what_and_why.clone()).or_default() += count;
        }
        remarks.warnings.iter().for_each(|warning| self.warn(*warning));
        remarks.gap.into_iter().for_each(|gap| self.mark_partial(gap));
    }

    pub(crate) fn mark_whole(&mut self) {
        self.is_vouched_for = true;
    }

    /// Takes a row that relates two records, unless it leaves one of them blank.
    pub(crate) fn join(&mut self, kind: &str, from: Option<Record>, edge_type: EdgeType, to: Option<Record>) {
        match from.zip(to) {
            Some((from, to)) => {
                self.scan.edge(&from, edge_type, &to);
                self.take(kind);
            }
            None => self.skip(&format!("{kind} with a blank reference")),
        }
    }

    /// Gives `role` one permission on `resource`, and returns the permission for the caller to describe.
    pub(crate) fn grant(&mut self, role: &Record, resource: &Record, condition: Option<&str>) -> Record {
        let permission = role.part(EntityType::Permission, "permission");
        self.scan.claim(&permission);
        self.scan.edge_if(role, EdgeType::GRANTS, &permission, condition);
        self.scan.edge(&permission, EdgeType::APPLIES_TO, resource);
        permission
    }

    /// The same for a permission whose actions are those of `definition`, which another listing may claim.
    pub(crate) fn grant_defined(
        &mut self,
        role: &Record,
        name: &str,
        definition: &Record,
        resource: &Record,
        condition: Option<&str>,
    ) -> Record {
        let permission = self.grant(role, resource, condition);
        self.scan.claim(role).name(name);
        self.scan.claim(&permission).name(name);
        self.scan.edge(&permission, EdgeType::DEFINED_BY, definition);
        permission
    }

    /// Records the period that a log's rows cover, if none can be missing. A log drops its old rows silently, so the
    /// period starts at the oldest row.
    pub(crate) fn cover(&mut self, listing: &Listing<'_>, source: &str, times: impl Iterator<Item = Time>) {
        let Some((window_start, newest)) = times.minmax().into_option().filter(|_| listing.doubt().is_none()) else {
            return;
        };
        let after_newest = newest.plus(std::time::Duration::from_secs(1));
        let read_at = listing.is_live().then(|| listing.batch.options.scanned_at());
        let window_end = read_at.map_or(after_newest, |time| time.max(after_newest));
        self.windows.push(RunWindow { source: source.to_owned(), window_start, window_end });
    }

    pub(super) fn finish(mut self, listing: &Listing<'_>) -> Result<ImportedScan, ImportError> {
        let bad_name = |_| ImportError::BadOption { value: listing.instance.clone(), expected: "an instance's name" };
        let connector_id = listing.format.connector_id(&listing.instance).parse().map_err(bad_name)?;
        let scope = self.scope(listing);
        let options = listing.batch.options;
        let mut scan = self.scan.build((options.sync_ids)(), connector_id, options.scanned_at());
        scan.connector_type = Some(listing.format.system.connector_type.to_owned());
        scan.connector_version = Some(env!("CARGO_PKG_VERSION").to_owned());
        scan.scan_scope = scope;
        let run = scan.run.insert(Run::default());
        run.inputs = Some(inputs(listing));
        run.windows = Some(self.windows).filter(|windows| !windows.is_empty());
        self.receipt.warnings = self.receipt.warnings.into_iter().sorted().dedup().collect();
        let is_of_account =
            |page: &&&Page| page.origin.account.as_ref().is_some_and(|it| listing.instance.starts_with(it));
        let notes = listing.pages.iter().filter(is_of_account).filter_map(|page| page.origin.note);
        let notes = notes.filter(|_| !listing.is_live());
        self.receipt.notes = notes.sorted().dedup().map(str::to_owned).collect();
        Ok(ImportedScan { scan, receipt: self.receipt })
    }

    fn scope(&mut self, listing: &Listing<'_>) -> ScanScope {
        let is_log = listing.format.extent == Extent::Log;
        let doubt = listing.doubt().filter(|_| listing.is_live() || !self.is_vouched_for);
        let doubt = self.gap.take().or(doubt.map(str::to_owned));
        let mut scope = ScanScope::new(if is_log || doubt.is_some() { ScanMode::Incremental } else { ScanMode::Full });
        if let Some(doubt) = doubt.filter(|_| !is_log) {
            self.warn(format!("incremental, so nothing will be removed: {doubt}"));
        }
        self.receipt.warnings.extend(listing.live.iter().flat_map(|live| live.warnings.clone()));
        let (denied, failed): (Vec<_>, Vec<_>) = listing.failures().partition(|failure| failure.denied);
        for failure in denied.iter().chain(&failed).take(10) {
            self.warn(failure.to_string());
        }
        if let count @ 1.. = denied.len() + failed.len() {
            let texts = |failures: Vec<_>| Some(failures.iter().take(100).map(ToString::to_string).collect());
            let errors = scope.errors.insert(ScanErrors::default());
            errors.errors_encountered = Some(count as u64);
            (errors.permission_denied, errors.partial_failures) = (texts(denied), texts(failed));
        }
        scope
    }
}

fn inputs(listing: &Listing<'_>) -> Vec<RunInput> {
    let documents = listing.pages.iter().map(|page| &page.document);
    let files = documents.chunk_by(|document| (&document.name, document.sha256));
    let input = |((name, sha256), records): ((&String, _), usize)| RunInput {
        uri: name.clone(),
        sha256,
        records: Some(records as u64),
    };
    let counted = files.into_iter().map(|(file, parts)| (file, parts.map(|part| part.record_count()).sum()));
    let mut inputs: Vec<_> = counted.map(input).collect();
    if inputs.len() > MAX_INPUTS {
        let rest = inputs.split_off(MAX_INPUTS - 1);
        let sha256 = Digest::of(rest.iter().map(|input| input.sha256).join("\n"));
        let records = rest.iter().map(|input| input.records).sum();
        inputs.push(RunInput { uri: format!("{} more, by the hash of their hashes", rest.len()), sha256, records });
    }
    inputs
}
