//! Turns exported files into scans: recognise each file, gather the pages of each listing, and read each listing.

mod cause;
mod csv;
mod document;
mod draft;
mod error;
mod format;
mod input;
mod json;
mod limits;
mod listing;
mod microsoft;
mod nearest;
mod shape;
mod xml;
pub(crate) mod yaml;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use document::{Document, NULLS, Remarks, continues};
pub(crate) use draft::Draft;
pub use draft::Receipt;
pub use error::ImportError;
pub use format::origin_of;
pub(crate) use format::{Extent, Format, Shape, System};
pub use input::Input;
use itertools::Itertools;
use listing::Shared;
pub(crate) use listing::{Batch, Listing, Live, Page};
use selvage_domain::scan::Scan;
use selvage_domain::{SyncId, Time};
pub use shape::{SHAPE_BYTES, is_scan};

use crate::aws;
use crate::guid::Guid;

/// Makes one scan for each kind of export and each instance (account, tenant, subscription) among the files. The
/// order of the files does not matter.
pub fn import(inputs: &[Input], options: &ImportOptions) -> Result<Import, ImportError> {
    let mut folder = aws::Folder::default();
    let (mut pages, mut empty_files, mut strays) = (Vec::new(), Vec::new(), Vec::new());
    for input in inputs {
        let recognise = |document| Ok((format::recognise(&document)?, document));
        let documents: Vec<_> = match folder.read(input).and_then(|all| all.into_iter().map(recognise).collect()) {
            Err(error) if input.is_incidental && error.is_of_no_export() => {
                strays.push(error);
                continue;
            }
            read => read?,
        };
        for (format, document) in documents {
            match format {
                Some(format) => pages.push(folder.page(format, document, input)),
                None => empty_files.push(document.name),
            }
        }
    }
    let aws::Contents { mut pages, live, mut warnings } = folder.finish(pages, options)?;
    microsoft::join_pages(&mut pages, options);

    // An unused region's listing names no account, and must not hold up the files beside it.
    let batch = Batch { pages: &pages, options, shared: &Shared::default() };
    let doubt = |page: &Page| page.document.rows.is_empty().then(|| batch.instance_of(page).err()).flatten();
    let doubts: Vec<_> = pages.iter().map(doubt).collect();
    let mut is_placed = doubts.iter().map(Option::is_none);
    let void: Vec<_> = pages.extract_if(.., |_| is_placed.next() == Some(false)).collect();
    let mut questions = Vec::new();
    for (page, doubt) in void.into_iter().zip(doubts.into_iter().flatten()) {
        match doubt {
            ImportError::NeedsRegion { .. } => questions.push(doubt),
            _ => empty_files.push(page.document.name),
        }
    }
    let empty_files: Vec<_> = empty_files.into_iter().unique().collect();
    if pages.is_empty() && live.is_empty() && warnings.is_empty() {
        return Err(questions.pop().or(strays.pop()).unwrap_or(ImportError::NoRecords { files: empty_files }));
    }
    warnings.extend(strays.iter().map(|stray| format!("left out: {stray}")));
    warnings.extend(empty_files.iter().map(|name| format!("{name} lists no records, so it changes nothing")));
    warnings.extend(questions.iter().map(|question| format!("{question}. Until then it changes nothing")).unique());
    Ok(Import { warnings, ..import_pages(pages, &live, options)? })
}

/// What an export does not say of itself.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ImportOptions {
    pub entra_tenant: Option<String>,
    /// The AWS `ACCOUNT` or `ACCOUNT/REGION`, Azure subscription, Foundry `ACCOUNT/PROJECT` or ServiceNow instance.
    pub instance: Option<String>,
    /// The files hold every record of their kind, so what they lack has gone.
    pub complete: bool,
    /// When the files were exported. `now` by default.
    pub scanned_at: Option<Time>,
    pub now: Time,
    /// Called once for each scan.
    pub sync_ids: fn() -> SyncId,
}

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Import {
    /// In the order to send them: logs come last, after the entities that they mention.
    pub scans: Vec<ImportedScan>,
    /// About files that belong to no scan.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ImportedScan {
    pub scan: Scan,
    pub receipt: Receipt,
}

impl ImportOptions {
    /// With random sync ids.
    pub fn new(now: Time) -> Self {
        let sync_ids = selvage_connector_kit::new_sync_id;
        Self { entra_tenant: None, instance: None, complete: false, scanned_at: None, now, sync_ids }
    }

    pub(crate) fn tenant(&self) -> Option<Guid> {
        Guid::parse(self.entra_tenant.as_deref()?)
    }

    pub(crate) fn scanned_at(&self) -> Time {
        self.scanned_at.unwrap_or(self.now)
    }
}

pub(crate) fn import_pages(
    mut pages: Vec<Page>,
    live: &[Live],
    options: &ImportOptions,
) -> Result<Import, ImportError> {
    pages.sort_by(|a, b| (&a.document.name, a.document.sha256).cmp(&(&b.document.name, b.document.sha256)));
    if let Some(tenant) = options.entra_tenant.as_ref().filter(|_| options.tenant().is_none()) {
        let expected = "an Entra tenant id, which is a GUID: `az account show --query tenantId` prints it";
        return Err(ImportError::BadOption { value: tenant.clone(), expected });
    }
    let batch = Batch { pages: &pages, options, shared: &Shared::default() };
    let listing = |format, instance, live| Listing { format, instance, pages: Vec::new(), batch, live };
    let collected = live.iter().map(|live| listing(live.format, live.instance.clone(), Some(live)));
    let mut listings: BTreeMap<_, _> = collected.map(|it| (it.format.connector_id(&it.instance), it)).collect();
    for page in &pages {
        let instance = batch.instance_of(page)?;
        let key = page.format.connector_id(&instance);
        listings.entry(key).or_insert_with(|| listing(page.format, instance, None)).pages.push(page);
    }
    let logs_last = listings.values().sorted_by_key(|listing| listing.format.extent == Extent::Log);
    let (mut scans, mut outsiders) = (Vec::new(), BTreeMap::new());
    for source in logs_last {
        let mut draft = Draft::default();
        source.pages.iter().for_each(|page| draft.heed(&page.document.remarks));
        (source.format.read)(source, &mut draft)?;
        for (account, admitted) in &std::mem::take(&mut draft.outsiders).into_iter().chunk_by(|it| it.0.clone()) {
            let start = || (listing(&aws::OUTSIDERS, account.clone(), None), BTreeSet::new());
            let (listing, all) = outsiders.entry(account.clone()).or_insert_with(start);
            listing.pages.extend(&source.pages);
            all.extend(admitted.map(|(_, outsider)| outsider));
        }
        scans.push(draft.finish(source)?);
    }
    for (listing, admitted) in outsiders.values() {
        let mut draft = Draft::default();
        admitted.iter().for_each(|outsider| outsider.claim(&mut draft));
        scans.push(draft.finish(listing)?);
    }
    Ok(Import { scans, warnings: Vec::new() })
}
