//! The pages that make one scan, and the other files that came with them.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;

use super::{Document, Extent, Format, ImportError, ImportOptions, Shape};

/// One file, or one reply of a live system.
pub(crate) struct Page {
    pub(crate) format: &'static Format,
    pub(crate) document: Document,
    /// What a collector knows and a saved file does not.
    pub(crate) live: Option<Live>,
}

pub(crate) struct Live {
    pub(crate) instance: String,
    /// The calls that failed, each of which may have left records out.
    pub(crate) failures: Vec<crate::collect::Failure>,
}

/// Every page that was given together.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub(crate) pages: &'a [Page],
    pub(crate) options: &'a ImportOptions,
}

/// The pages of one format from one instance.
pub(crate) struct Listing<'a> {
    pub(crate) format: &'static Format,
    pub(crate) instance: String,
    pub(crate) pages: Vec<&'a Page>,
    pub(crate) batch: Batch<'a>,
}

impl Page {
    pub(crate) fn new(format: &'static Format, document: Document) -> Self {
        Self { format, document, live: None }
    }

    /// `T` is the allow-list: a field that it does not name is never read.
    pub(crate) fn rows<T: DeserializeOwned>(&self) -> Result<Vec<T>, ImportError> {
        let Document { rows, wrapper, .. } = &self.document;
        let read = |(index, row)| {
            serde_path_to_error::deserialize(row).map_err(|error| {
                let is_whole_file = wrapper.is_none() && rows.len() == 1;
                let record = if is_whole_file { "$".into() } else { format!("{}[{index}]", wrapper.unwrap_or("$")) };
                let place = format!("{record}.{}", error.path());
                self.document.invalid(format!("{}: {}", place.trim_end_matches('.'), error.inner()))
            })
        };
        rows.iter().enumerate().map(read).collect()
    }

    /// A bare array is what `--query` leaves, and that may have filtered it or dropped the marker.
    fn marks_gaps(&self) -> bool {
        let is_bare = matches!(self.format.shape, Shape::Wrapped(..)) && self.document.wrapper.is_none();
        self.format.extent == Extent::MarksGaps && !is_bare
    }
}

impl<'a> Batch<'a> {
    pub(crate) fn instance_of(&self, page: &Page) -> Result<String, ImportError> {
        page.live.as_ref().map_or_else(|| (page.format.instance)(page, self), |live| Ok(live.instance.clone()))
    }

    pub(crate) fn pages_of(&self, format: &'static Format) -> impl Iterator<Item = &'a Page> + use<'a> {
        self.pages.iter().filter(move |page| std::ptr::eq(page.format, format))
    }

    pub(crate) fn rows_of<T: DeserializeOwned>(&self, format: &'static Format) -> Result<Vec<T>, ImportError> {
        rows_of(self.pages_of(format))
    }

    /// The one instance that the page names, or else the option, or else the one that its system's other pages name.
    pub(crate) fn find_instance(
        &self,
        page: &Page,
        named_by: impl Fn(&Page) -> BTreeSet<String>,
        what: &'static str,
    ) -> Result<String, ImportError> {
        let only = |mut names: BTreeSet<String>| names.pop_first().filter(|_| names.is_empty());
        let siblings = self.pages.iter().filter(|other| std::ptr::eq(other.format.system, page.format.system));
        only(named_by(page))
            .or_else(|| self.options.instance.as_deref().map(str::to_lowercase))
            .or_else(|| only(siblings.flat_map(&named_by).collect()))
            .ok_or_else(|| ImportError::NeedsInstance { file: page.document.name.clone(), what })
    }
}

impl Listing<'_> {
    pub(crate) fn rows<T: DeserializeOwned>(&self) -> Result<Vec<T>, ImportError> {
        rows_of(self.pages.iter().copied())
    }

    pub(crate) fn is_live(&self) -> bool {
        self.pages.iter().all(|page| page.live.is_some())
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &crate::collect::Failure> {
        self.pages.iter().flat_map(|page| &page.live).flat_map(|live| &live.failures)
    }

    /// Why the pages may not hold every record. `None` when they do.
    pub(crate) fn doubt(&self) -> Option<&'static str> {
        let continuing = self.pages.iter().filter(|page| page.document.continues()).count();
        if self.is_live() {
            self.failures().next().map(|_| "a call failed")
        } else if continuing == self.pages.len() {
            Some("the listing goes on past the pages given")
        } else if self.batch.options.complete || (continuing == 0 && self.pages.iter().all(|page| page.marks_gaps())) {
            None
        } else {
            Some("the export cannot show that it is whole (pass --complete if it is)")
        }
    }
}

fn rows_of<'a, T: DeserializeOwned>(pages: impl Iterator<Item = &'a Page>) -> Result<Vec<T>, ImportError> {
    pages.map(Page::rows).collect::<Result<Vec<_>, _>>().map(|pages| pages.into_iter().flatten().collect())
}
