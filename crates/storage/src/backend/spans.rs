//! Turns a page of versions into index ranges.

use selvage_domain::Revision;

use super::KeyRange;
use crate::{Order, Page, VersionPage};

/// The versions with these keys in the revisions from `first` to `last`, both included.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    pub first: Revision,
    pub last: Revision,
    pub keys: KeyRange,
}

/// What is left of the revision where the page starts, then the revisions beyond it. Each is one seek in an index.
pub fn spans(page: &VersionPage) -> Vec<Span> {
    let keys_after = |after| KeyRange::of_prefix("", &Page { after, limit: page.limit, order: page.order });
    let mut beyond = Span { first: page.since.next(), last: page.through, keys: keys_after(None) };
    let mut spans = Vec::new();
    if let Some((revision, key)) = &page.after {
        if (beyond.first..=beyond.last).contains(revision) {
            spans.push(Span { first: *revision, last: *revision, keys: keys_after(Some(key.clone())) });
        }
        match page.order {
            Order::Ascending => beyond.first = beyond.first.max(Revision(revision.0.saturating_add(1))),
            Order::Descending => beyond.last = beyond.last.min(revision.previous()),
        }
    }
    spans.extend((beyond.first <= beyond.last).then_some(beyond));
    spans
}
