//! A version's `_id` is its tenant, revision and key. The one index that MongoDB always keeps then also makes versions
//! unique and lists what a revision opened. Two further indexes for that made each insert a third dearer.

use mongodb::bson::{Document, doc};
use selvage_domain::{Revision, TenantId};
use selvage_storage::backend::Span;

/// The name of the index.
pub(crate) const ID_INDEX: &str = "_id_";

/// A tenant's id has no control characters, so the line break keeps tenants apart.
pub(crate) fn version_id(tenant: &TenantId, opened: Revision, key: &str) -> String {
    [tenant.as_str(), &opened.sort_key(), key].join("\n")
}

/// The condition on `_id` for the versions that were opened in a span.
pub(crate) fn opened_in(tenant: &TenantId, Span { first, last, keys }: &Span) -> Document {
    let end = keys.to.as_ref().map_or_else(|| version_id(tenant, last.next(), ""), |to| version_id(tenant, *last, to));
    doc! { "$gte": version_id(tenant, *first, &keys.from), "$lt": end }
}

/// The tenant is there to route the query to its shard.
pub(crate) fn having_ids<'a>(tenant: &TenantId, ids: impl Iterator<Item = &'a String>) -> Document {
    doc! { "tenant": tenant.as_str(), "_id": { "$in": ids.collect::<Vec<_>>() } }
}
