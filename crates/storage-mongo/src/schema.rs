//! The format version, and creating what a database lacks.
//!
//! Every unique index, and every `_id` that we choose, leads with the tenant, so that every collection can be sharded
//! by it.

use futures::{StreamExt, stream};
use mongodb::bson::{Document, doc};
use mongodb::options::IndexOptions;
use mongodb::{Database, IndexModel};
use selvage_storage::backend::{check_format, index_field};
use selvage_storage::{FORMAT_VERSION, Table, TableKind};
use serde::Deserialize;

use crate::failure::Result;

/// One document: the format version, and which collections have their indexes.
const FORMAT: &str = "store_format";
/// A tenant's head and epoch, once for each of a lease's writers. Every transaction under a lease writes one, or all.
pub(crate) const FENCES: &str = "store_fences";
/// A tenant's heartbeat and turns. On the fence, a heartbeat would abort its own worker's transaction.
pub(crate) const LEASES: &str = "store_leases";
/// A tenant's count of enqueues. On the fence, ingest would wait for each batch of a running job.
pub(crate) const SEQUENCES: &str = "store_sequences";
pub(crate) const JOBS: &str = "store_jobs";
pub(crate) const BLOBS: &str = "store_blobs";

/// The name of a table's index on the key. Its other indexes are named for their field.
pub(crate) const KEY_INDEX: &str = "key";
const CREATED_AT_ONCE: usize = 16;

/// Costs one read when the database is complete. Every step may be repeated, so processes can run it side by side.
pub(crate) async fn prepare(db: &Database, tables: &[&'static Table]) -> Result<()> {
    let formats = db.collection::<Format>(FORMAT);
    let format = formats.find_one(doc! { "_id": "format" }).await?;
    let format = format.unwrap_or(Format { version: FORMAT_VERSION, ready: Vec::new() });
    check_format(format.version)?;

    let mut layouts = own_layouts();
    for table in tables {
        layouts.push(layout(table)?);
    }
    layouts.retain(|layout| !format.ready.contains(&layout.signature()));
    if layouts.is_empty() {
        return Ok(());
    }
    let ready: Vec<_> = layouts.iter().map(Layout::signature).collect();
    let creations: Vec<_> = layouts.into_iter().map(|layout| layout.create(db)).collect();
    // Collected first, because stopping at the first failure would drop the driver's other futures.
    let outcomes: Vec<_> = stream::iter(creations).buffer_unordered(CREATED_AT_ONCE).collect().await;
    outcomes.into_iter().collect::<Result<()>>()?;
    let update = doc! { "$max": { "version": FORMAT_VERSION }, "$addToSet": { "ready": { "$each": ready } } };
    formats.update_one(doc! { "_id": "format" }, update).upsert(true).await?;
    Ok(())
}

#[derive(Deserialize)]
struct Format {
    version: u32,
    #[serde(default)]
    ready: Vec<String>,
}

struct Layout {
    collection: &'static str,
    indexes: Vec<IndexModel>,
}

impl Layout {
    fn signature(&self) -> String {
        let names: Vec<_> = self.indexes.iter().filter_map(|index| index.options.as_ref()?.name.as_deref()).collect();
        format!("{}({})", self.collection, names.join(","))
    }

    async fn create(self, db: &Database) -> Result<()> {
        db.collection::<Document>(self.collection).create_indexes(self.indexes).await?;
        Ok(())
    }
}

fn own_layouts() -> Vec<Layout> {
    let per_tenant = |collection| Layout { collection, indexes: vec![unique(doc! { "tenant": 1 })] };
    let due = index(doc! { "queue": 1, "state": 1, "due": 1, "tenant": 1 }, "due");
    vec![
        Layout { collection: FENCES, indexes: vec![unique(doc! { "tenant": 1, "writer": 1 })] },
        per_tenant(LEASES),
        per_tenant(SEQUENCES),
        Layout { collection: JOBS, indexes: vec![unique(doc! { "tenant": 1, "id": 1 }), due] },
        Layout { collection: BLOBS, indexes: vec![unique(doc! { "tenant": 1, "digest": 1 })] },
    ]
}

/// `valid_to` is in no index that reads rows, so closing a version cannot move it past a reader's cursor.
fn layout(table: &Table) -> Result<Layout> {
    let mut indexes = match table.kind {
        TableKind::Revisioned => {
            vec![index(doc! { "tenant": 1, "key": 1, "valid_from": 1 }, KEY_INDEX), partial("valid_to")]
        }
        TableKind::Records => vec![unique(doc! { "tenant": 1, "key": 1 })],
    };
    for index in table.indexes {
        indexes.push(partial(&index_field(table, index)?));
    }
    Ok(Layout { collection: table.name, indexes })
}

fn index(keys: Document, name: &str) -> IndexModel {
    IndexModel::builder().keys(keys).options(IndexOptions::builder().name(name.to_owned()).build()).build()
}

fn unique(keys: Document) -> IndexModel {
    let options = IndexOptions::builder().name(KEY_INDEX.to_owned()).unique(true);
    IndexModel::builder().keys(keys).options(options.build()).build()
}

fn partial(field: &str) -> IndexModel {
    let present = doc! { field: { "$exists": true } };
    let options = IndexOptions::builder().name(field.to_owned()).partial_filter_expression(present);
    IndexModel::builder().keys(doc! { "tenant": 1, field: 1, "key": 1 }).options(options.build()).build()
}
