//! Changes to the declared tables.

use std::collections::{BTreeMap, HashSet};

use mongodb::bson::{Document, doc};
use mongodb::options::Hint;
use selvage_domain::{Revision, TenantId};
use selvage_storage::backend::index_field;
use selvage_storage::{Effect, Expect, Lease, Row, StoreError, Table, Write};
use serde::{Deserialize, Serialize};

use crate::failure::Result;
use crate::queue;
use crate::read::signed;
use crate::schema::KEY_INDEX;
use crate::transaction::Transaction;
use crate::version_id::{ID_INDEX, having_ids, version_id};

/// Writes a batch as the lease's revision. New keys cost one lookup and one insert per table, and no upsert.
pub(crate) async fn batch(txn: &mut Transaction<'_>, lease: &Lease, batch: &[Write]) -> Result<()> {
    let mut by_table = BTreeMap::<_, Vec<_>>::new();
    for write in batch {
        by_table.entry(write.table().name).or_default().push(write);
    }
    for (name, writes) in by_table {
        let (erases, changes): (Vec<_>, Vec<_>) = writes.into_iter().partition(|it| matches!(it, Write::Erase(..)));
        if !erases.is_empty() {
            let mut filter = having_keys(&lease.job.tenant, &erases);
            filter.insert("valid_to", doc! { "$lte": signed(lease.head.0) });
            txn.delete_all(name, filter).await?;
        }
        if !changes.is_empty() {
            let already_written = close(txn, lease, name, &changes).await?;
            open(txn, lease, name, &changes, already_written).await?;
        }
    }
    Ok(())
}

/// Closes the published versions of the keys. Returns the keys that this revision has opened before.
async fn close(txn: &mut Transaction<'_>, lease: &Lease, table: &str, writes: &[&Write]) -> Result<HashSet<String>> {
    let mut filter = having_keys(&lease.job.tenant, writes);
    filter.insert("valid_to", doc! { "$exists": false });
    let collection = txn.db.collection::<OpenVersion>(table);
    let find = collection.find(filter).hint(Hint::Name(KEY_INDEX.to_owned()));
    let versions = txn.all(find.projection(doc! { "key": 1, "valid_from": 1 })).await?;
    let (published, own): (Vec<_>, Vec<_>) = versions.into_iter().partition(|it| it.valid_from <= lease.head);
    if !published.is_empty() {
        let filter = having_ids(&lease.job.tenant, published.iter().map(|version| &version.id));
        let (collection, update) =
            (txn.collection(table), doc! { "$set": { "valid_to": signed(lease.head.next().0) } });
        collection.update_many(filter, update).hint(Hint::Name(ID_INDEX.to_owned())).session(&mut *txn.session).await?;
    }
    Ok(own.into_iter().map(|version| version.key).collect())
}

async fn open(
    txn: &mut Transaction<'_>,
    lease: &Lease,
    table: &str,
    writes: &[&Write],
    mut written: HashSet<String>,
) -> Result<()> {
    let mut versions = Vec::with_capacity(writes.len());
    for write in writes {
        if let Write::Put(table, row) = write
            && written.insert(row.key.clone())
        {
            versions.push(NewVersion {
                id: version_id(&lease.job.tenant, lease.head.next(), &row.key),
                tenant: lease.job.tenant.as_str(),
                key: &row.key,
                valid_from: signed(lease.head.next().0),
                index_values: index_values(table, row)?.filter_map(|(field, value)| Some((field, value?))).collect(),
                body: &row.body,
            });
        }
    }
    if !versions.is_empty() {
        txn.db.collection::<NewVersion>(table).insert_many(versions).session(&mut *txn.session).await?;
    }
    Ok(())
}

pub(crate) async fn effects(txn: &mut Transaction<'_>, tenant: &TenantId, effects: &[Effect]) -> Result<()> {
    for effect in effects {
        match effect {
            Effect::Put(table, row, expect) => put_record(txn, tenant, table, row, *expect).await?,
            Effect::Delete(table, key) => {
                txn.delete_all(table.name, doc! { "tenant": tenant.as_str(), "key": key }).await?;
            }
            Effect::Enqueue(job) => queue::enqueue(txn, tenant, job).await?,
        }
    }
    Ok(())
}

async fn put_record(
    txn: &mut Transaction<'_>,
    tenant: &TenantId,
    table: &Table,
    row: &Row,
    expect: Expect,
) -> Result<()> {
    let (mut set, mut unset) = (doc! { "body": &row.body }, doc! {});
    for (field, value) in index_values(table, row)? {
        match value {
            Some(value) => set.insert(field, value),
            None => unset.insert(field, true),
        };
    }
    let update = doc! { "$set": set, "$unset": unset, "$inc": { "generation": 1_i64 } };
    let mut filter = doc! { "tenant": tenant.as_str(), "key": &row.key };
    let is_met = match expect {
        Expect::Anything => txn.upsert(table.name, filter, update).await.map(|_| true)?,
        // If the record was there, the conflict aborts the transaction and this change with it.
        Expect::Absent => !txn.upsert(table.name, filter, update).await?,
        Expect::Generation(generation) => {
            filter.insert("generation", signed(generation));
            txn.update(table.name, filter, update).await?
        }
    };
    if is_met { Ok(()) } else { Err(StoreError::Conflict { table: table.name, key: row.key.clone() }.into()) }
}

fn index_values<'a>(table: &Table, row: &'a Row) -> Result<impl Iterator<Item = (String, Option<&'a str>)>> {
    let fields = table.indexes.iter().map(|index| index_field(table, index));
    let fields = fields.collect::<std::result::Result<Vec<_>, _>>()?;
    Ok(fields.into_iter().zip(row.index_values.iter().map(Option::as_deref)))
}

fn having_keys(tenant: &TenantId, writes: &[&Write]) -> Document {
    doc! { "tenant": tenant.as_str(), "key": { "$in": writes.iter().map(|write| write.key()).collect::<Vec<_>>() } }
}

#[derive(Deserialize)]
struct OpenVersion {
    #[serde(rename = "_id")]
    id: String,
    key: String,
    valid_from: Revision,
}

#[derive(Serialize)]
struct NewVersion<'a> {
    #[serde(rename = "_id")]
    id: String,
    tenant: &'a str,
    key: &'a str,
    valid_from: i64,
    #[serde(flatten)]
    index_values: BTreeMap<String, &'a str>,
    body: &'a str,
}
