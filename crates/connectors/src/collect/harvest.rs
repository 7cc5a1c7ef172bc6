//! The replies and failures of one collection, sorted into listings.

use futures::{StreamExt, stream};

use super::{CollectError, Failure};
use crate::import::{Document, Format, Live, Page, import_pages};
use crate::{Import, ImportOptions};

/// How many calls run at once. More only brings throttling sooner.
const PARALLEL_CALLS: usize = 8;

#[derive(Default)]
pub(super) struct Harvest {
    pages: Vec<Page>,
    listings: Vec<Live>,
    warnings: Vec<String>,
}

/// What the calls for one listing gave.
#[derive(Default)]
pub(super) struct Replies {
    pub(super) documents: Vec<Document>,
    pub(super) failures: Vec<Failure>,
    pub(super) warnings: Vec<String>,
}

impl Harvest {
    pub(super) fn add(&mut self, format: &'static Format, instance: &str, replies: Replies) {
        let Replies { documents, failures, warnings } = replies;
        let records: usize = documents.iter().map(Document::record_count).sum();
        tracing::info!(listing = format.id, instance, records, failures = failures.len(), "collected");
        let page = |document| Page { instance: Some(instance.to_owned()), ..Page::new(format, document) };
        self.pages.extend(documents.into_iter().map(page));
        self.listings.push(Live { format, instance: instance.to_owned(), failures, warnings });
    }

    /// For a call that says which listings there are, so that its failure belongs to none of them.
    pub(super) fn report(&mut self, replies: &Replies, lost: &str) {
        self.warnings.extend(replies.failures.iter().map(|failure| format!("{lost} not read: {failure}")));
    }

    pub(super) fn warn(&mut self, warning: &str) {
        self.warnings.push(warning.to_owned());
    }

    pub(super) fn import(self, options: &ImportOptions) -> Result<Import, CollectError> {
        let mut failures = self.listings.iter().flat_map(|listing| &listing.failures);
        if let Some(first) = failures.next().filter(|_| self.pages.is_empty()) {
            return Err(CollectError::NothingRead(first.to_string()));
        }
        Ok(Import { warnings: self.warnings, ..import_pages(self.pages, &self.listings, options)? })
    }
}

impl Replies {
    /// Makes a call for each of `keys`.
    pub(super) async fn for_each<K, F: Future<Output = Self>>(keys: Vec<K>, call: impl FnMut(K) -> F) -> Self {
        let all: Vec<_> = stream::iter(keys).map(call).buffered(PARALLEL_CALLS).collect().await;
        all.into_iter().fold(Self::default(), Self::and)
    }

    pub(super) fn and(mut self, other: Self) -> Self {
        self.documents.extend(other.documents);
        self.failures.extend(other.failures);
        self.warnings.extend(other.warnings);
        self
    }

    /// These replies rest on those of `other`, so they are no more whole than it is.
    pub(super) fn after(mut self, other: &Self) -> Self {
        self.failures.extend(other.failures.iter().cloned());
        self
    }

    /// The replies about one object. That it does not exist is an answer, not a failure, and voids the earlier pages.
    pub(super) fn unless_gone(self, warning: &str) -> Self {
        match self.failures.iter().any(|failure| failure.is_gone) {
            true => Self { warnings: vec![warning.to_owned()], ..Self::default() },
            false => self,
        }
    }

    /// A tenant with no licence for Privileged Identity Management has nobody eligible.
    pub(super) fn unless_unlicensed(mut self) -> Self {
        if self.documents.is_empty() && self.failures.iter().any(Failure::is_unlicensed) {
            self.failures.clear();
            self.warnings.push("the tenant has no licence for Privileged Identity Management".to_owned());
        }
        self
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &serde_json::Value> {
        self.documents.iter().flat_map(|document| &document.rows)
    }

    /// The text at a JSON pointer in each record that has it.
    pub(super) fn texts(&self, pointer: &str) -> Vec<String> {
        self.documents.iter().flat_map(|document| document.texts(pointer)).map(str::to_owned).collect()
    }
}

impl From<Document> for Replies {
    fn from(document: Document) -> Self {
        Self { documents: vec![document], ..Self::default() }
    }
}

impl From<Failure> for Replies {
    fn from(failure: Failure) -> Self {
        Self { failures: vec![failure], ..Self::default() }
    }
}
