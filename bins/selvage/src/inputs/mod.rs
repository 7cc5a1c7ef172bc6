//! From the paths that a user names to scans that have passed every check.

mod files;
mod scans;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use clap::Args;
pub(crate) use files::{InputFile, find};
pub(crate) use scans::{CheckedScan, Refusal};
use selvage_connectors::terraform::{Plan, is_terraform};
use selvage_connectors::{Import, ImportOptions, Input};
use selvage_domain::Time;

use crate::failure::{Failure, Result};
use crate::output::{Block, Progress, Screen, Text};

#[derive(Args)]
pub(crate) struct InputOptions {
    /// Files, folders of them, or - for stdin
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// The Entra tenant's id, for exports that do not name it
    #[arg(long, value_name = "ID")]
    entra_tenant: Option<String>,
    /// The AWS ACCOUNT or ACCOUNT/REGION, Azure subscription, Foundry ACCOUNT/PROJECT, ServiceNow instance, Okta
    /// organisation, or Kubernetes CLUSTER or CLUSTER/NAMESPACE, for exports that do not name it
    #[arg(long, value_name = "NAME")]
    instance: Option<String>,
    /// The exports hold every record of their kind, so what they lack has gone
    #[arg(long)]
    complete: bool,
    /// When the exports were made, in RFC 3339 [default: now]
    #[arg(long, value_name = "TIME")]
    scanned_at: Option<Time>,
}

impl InputOptions {
    /// The scans in the order in which to send them, or every problem in every file.
    pub(crate) fn read(&self, screen: &Screen) -> Result<Vec<CheckedScan>> {
        let (scans, plans) = self.read_apart(screen)?;
        match plans.first() {
            Some(plan) => {
                Err(Failure::bad_input(format!("{} is Terraform's. `selvage check` takes a plan", plan.name)))
            }
            None => Ok(scans),
        }
    }

    pub(crate) fn read_with_plans(&self, screen: &Screen) -> Result<(Vec<CheckedScan>, Vec<Plan>)> {
        let (scans, plans) = self.read_apart(screen)?;
        Ok((scans, plans.iter().map(Plan::read).collect::<Result<_, _>>().map_err(Failure::bad_input)?))
    }

    pub(crate) fn import_options(&self) -> ImportOptions {
        let mut options = ImportOptions::new(SystemTime::now().into());
        options.entra_tenant.clone_from(&self.entra_tenant);
        options.instance.clone_from(&self.instance);
        options.complete = self.complete;
        options.scanned_at = self.scanned_at;
        options
    }

    /// The scans, and the files that are Terraform's.
    fn read_apart(&self, screen: &Screen) -> Result<(Vec<CheckedScan>, Vec<Input>)> {
        let (mut results, mut exports) = (Vec::new(), Vec::new());
        for path in &self.paths {
            let (scan_files, others): (Vec<_>, Vec<_>) =
                find(path, &files::OTHER_EXTENSIONS, screen)?.into_iter().partition(|file| file.is_scan);
            let mut found: Vec<_> = scan_files.iter().flat_map(InputFile::check).collect();
            // File names need not sort by time, and a scan that arrives after a newer one changes nothing.
            found.sort_by_key(|result| result.as_ref().ok().map(|scan| scan.scanned_at));
            results.extend(found);
            exports.extend(others.into_iter().map(InputFile::into_export));
        }
        let (plans, exports): (Vec<_>, Vec<_>) = exports.into_iter().partition(is_terraform);

        let mut problems = Vec::new();
        match self.import(&exports) {
            Ok(import) => {
                import.warnings.iter().for_each(|warning| screen.warn(Block::paragraph(warning)));
                results.extend(import.scans.into_iter().map(CheckedScan::imported));
            }
            Err(failure) => problems.push(failure.message),
        }
        let mut scans = Vec::new();
        for result in results {
            match result {
                Ok(scan) => scans.push(scan),
                Err(refusal) => problems.push(refusal.view()),
            }
        }
        problems.extend(reused_sync_ids(&scans));
        if problems.is_empty() {
            Ok((scans, plans))
        } else {
            Err(Failure::bad_input("").followed_by(problems.into_iter().collect()))
        }
    }

    fn import(&self, exports: &[Input]) -> Result<Import> {
        if exports.is_empty() {
            return Ok(Import::default());
        }
        let _progress = Progress::start("Reading the exports");
        selvage_connectors::import(exports, &self.import_options()).map_err(Failure::bad_input)
    }
}

/// The API would take the first scan under an id, and refuse the second only after that.
fn reused_sync_ids(scans: &[CheckedScan]) -> Vec<Block> {
    let mut first_uses = BTreeMap::new();
    let clash = |scan| {
        let scan: &CheckedScan = scan;
        let first: &CheckedScan = first_uses.entry(&scan.sync_id).or_insert(scan);
        let message =
            format!("{} and {} differ, but both have the syncId `{}`", first.source, scan.source, scan.sync_id);
        (first.content != scan.content).then(|| Block::of(Text::from(message)))
    };
    scans.iter().filter_map(clash).collect()
}
