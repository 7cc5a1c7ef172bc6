//! Reads of the declared tables. Each names its index, and takes its order from it.

use futures::TryStreamExt;
use mongodb::Database;
use mongodb::bson::{Bson, Document, Regex, doc};
use mongodb::options::Hint;
use selvage_domain::{Revision, TenantId};
use selvage_storage::backend::{KeyRange, PageBuilder, index_field, prefixes_in_order, spans};
use selvage_storage::{Boundary, Order, Page, Record, Select, Table, TableKind, Version, VersionPage};
use serde::Deserialize;

use crate::failure::Result;
use crate::schema::KEY_INDEX;
use crate::version_id::{ID_INDEX, opened_in};

/// MongoDB merges up to 200 ordered index scans. With more, it sorts all that they find in memory.
const VALUES_PER_QUERY: usize = 200;
/// Each row that a query finds is tested against the patterns one by one.
const PREFIXES_PER_QUERY: usize = 100;
/// Most pages come in one reply. The driver cannot ask for a batch as large as the largest limit.
const MAX_BATCH: u32 = 100_000;

pub(crate) async fn rows(source: Source<'_>, at: Revision, select: &Select, page: &Page) -> Result<Vec<Version>> {
    let visible = doc! { "valid_from": { "$lte": signed(at.0) }, "valid_to": { "$not": { "$lte": signed(at.0) } } };
    Ok(source.select(visible, select, page).await?.into_iter().map(|row| row.into_version(at)).collect())
}

pub(crate) async fn records(source: Source<'_>, select: &Select, page: &Page) -> Result<Vec<Record>> {
    let rows = source.select(doc! {}, select, page).await?;
    Ok(rows.into_iter().map(|Stored { key, body, generation, .. }| Record { key, body, generation }).collect())
}

pub(crate) async fn history(source: Source<'_>, at: Revision, key: &str) -> Result<Vec<Version>> {
    let filter = doc! { "key": key, "valid_from": { "$lte": signed(at.0) } };
    let rows = source.find(KEY_INDEX, filter, doc! { "valid_from": 1 }, usize::MAX).await?;
    Ok(rows.into_iter().map(|row| row.into_version(at)).collect())
}

pub(crate) async fn versions(source: Source<'_>, page: &VersionPage) -> Result<Vec<Version>> {
    let (order, mut found) = (direction(page.order), Vec::new());
    for span in spans(page) {
        let (index, filter, sort) = match page.boundary {
            Boundary::Opened => (ID_INDEX, doc! { "_id": opened_in(source.tenant, &span) }, doc! { "_id": order }),
            Boundary::Closed => {
                let revisions = doc! { "$gte": signed(span.first.0), "$lte": signed(span.last.0) };
                let filter = doc! { "valid_to": revisions, "key": within(&span.keys) };
                ("valid_to", filter, doc! { "valid_to": order, "key": order })
            }
        };
        found.extend(source.find(index, filter, sort, page.limit - found.len()).await?);
    }
    Ok(found.into_iter().map(|row| row.into_version(page.through)).collect())
}

/// One tenant's rows of a table.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) db: &'a Database,
    pub(crate) tenant: &'a TenantId,
    pub(crate) table: &'a Table,
}

impl Source<'_> {
    async fn select(self, visible: Document, select: &Select, page: &Page) -> Result<Vec<Stored>> {
        let mut found = PageBuilder::new(page);
        for Query { index, mut filter, order, limit } in queries(self.table, select, page)? {
            // Queries on the key follow one another, so each needs only what the page lacks. The others interleave.
            let limit = if index == KEY_INDEX { limit.min(found.room()) } else { limit };
            filter.extend(visible.clone());
            let mut sort = doc! { "key": direction(order) };
            if index == KEY_INDEX && self.table.kind == TableKind::Revisioned {
                sort.insert("valid_from", direction(order));
            }
            for row in self.find(&index, filter, sort, limit).await? {
                found.add(row.key.clone(), row);
            }
        }
        Ok(found.finish())
    }

    async fn find(self, index: &str, mut filter: Document, sort: Document, limit: usize) -> Result<Vec<Stored>> {
        // MongoDB takes a limit of 0 for no limit.
        if limit == 0 {
            return Ok(Vec::new());
        }
        let limit = i32::try_from(limit).unwrap_or(i32::MAX);
        filter.insert("tenant", self.tenant.as_str());
        let collection = self.db.collection(self.table.name);
        let find = collection.find(filter).hint(Hint::Name(index.to_owned())).sort(sort);
        Ok(find.limit(limit.into()).batch_size(limit.unsigned_abs().min(MAX_BATCH)).await?.try_collect().await?)
    }
}

struct Query {
    index: String,
    filter: Document,
    order: Order,
    limit: usize,
}

fn queries(table: &Table, select: &Select, page: &Page) -> Result<Vec<Query>> {
    let rest = KeyRange::of_prefix("", page);
    let query = |index: &str, filter| Query { index: index.to_owned(), filter, order: page.order, limit: page.limit };
    let on_key = |condition: Document| query(KEY_INDEX, doc! { "key": condition });
    Ok(match select {
        Select::All => vec![on_key(within(&rest))],
        Select::Keys(keys) => {
            let keys: Vec<_> = keys.iter().filter(|key| rest.contains(key)).collect();
            // Backwards, a lookup of one key meets its newest version first and stops, however long its history.
            let order = if keys.len() <= page.limit { Order::Descending } else { page.order };
            vec![Query { order, limit: keys.len(), ..on_key(doc! { "$in": keys }) }]
        }
        Select::Prefixes(prefixes) => {
            let prefixes = prefixes_in_order(prefixes, page);
            let chunks = prefixes.chunks(PREFIXES_PER_QUERY);
            chunks.map(|prefixes| starts_with_any(prefixes, page).map(on_key)).collect::<Result<_>>()?
        }
        Select::Index(index, values) => {
            let field = index_field(table, index)?;
            let chunks = values.chunks(VALUES_PER_QUERY);
            chunks.map(|values| query(&field, doc! { &field: { "$in": values }, "key": within(&rest) })).collect()
        }
    })
}

/// Anchored patterns are the one way to give a single index scan several ranges.
fn starts_with_any(prefixes: &[&str], page: &Page) -> Result<Document> {
    if let [prefix] = prefixes {
        return Ok(within(&KeyRange::of_prefix(prefix, page)));
    }
    let patterns = prefixes.iter().map(|prefix| {
        let pattern = format!("^{}", regex_syntax::escape(prefix)).try_into()?;
        Ok(Bson::RegularExpression(Regex { pattern, options: String::new().try_into()? }))
    });
    let mut condition = within(&KeyRange::of_prefix("", page));
    condition.insert("$in", patterns.collect::<mongodb::error::Result<Vec<_>>>()?);
    Ok(condition)
}

fn within(range: &KeyRange) -> Document {
    match &range.to {
        Some(to) => doc! { "$gte": &range.from, "$lt": to },
        None => doc! { "$gte": &range.from },
    }
}

fn direction(order: Order) -> i32 {
    match order {
        Order::Ascending => 1,
        Order::Descending => -1,
    }
}

/// BSON's integers are signed. No count that the store keeps comes near the difference.
pub(crate) fn signed(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

/// A row of either kind of table.
#[derive(Deserialize)]
struct Stored {
    key: String,
    body: String,
    #[serde(default)]
    valid_from: Revision,
    valid_to: Option<Revision>,
    #[serde(default)]
    generation: u64,
}

impl Stored {
    fn into_version(self, at: Revision) -> Version {
        let Self { key, body, valid_from, valid_to, .. } = self;
        Version { key, body, valid_from, valid_to: valid_to.filter(|closed| *closed <= at) }
    }
}
