//! Undoing what an earlier holder of a lease wrote above the head.

use std::time::Instant;

use futures::{FutureExt, TryStreamExt};
use mongodb::bson::doc;
use mongodb::options::Hint;
use mongodb::{ClientSession, Database};
use selvage_storage::backend::{KeyRange, Span, lease_end};
use selvage_storage::{ClaimRequest, Lease, Table, TableKind};
use serde::Deserialize;

use crate::failure::Result;
use crate::lease;
use crate::read::signed;
use crate::transaction::{PATIENCE, Transaction, transact};
use crate::version_id::{ID_INDEX, having_ids, opened_in};

const BATCH: i64 = 2000;

/// This can take longer than a lease, so each step renews it.
pub(crate) async fn undo(
    db: &Database,
    session: &mut ClientSession,
    lease: &Lease,
    request: &ClaimRequest,
    tables: &[&'static Table],
) -> Result<()> {
    let started = Instant::now();
    for table in tables.iter().filter(|table| table.kind == TableKind::Revisioned) {
        for step in [Step::Delete, Step::Reopen] {
            while let Some(ids) = step.next_batch(db, lease, table).await? {
                lease::heartbeat(db, lease, lease_end(request, started.elapsed())).await?;
                transact(db, session, PATIENCE, |txn| step.apply(txn, lease, table, &ids).boxed()).await?;
            }
        }
    }
    transact(db, session, PATIENCE, |txn| lease::mark_clean(txn, lease).boxed()).await
}

#[derive(Clone, Copy)]
enum Step {
    Delete,
    Reopen,
}

impl Step {
    async fn next_batch(self, db: &Database, lease: &Lease, table: &Table) -> Result<Option<Vec<Id>>> {
        let (tenant, unpublished) = (&lease.job.tenant, lease.head.next());
        let span = Span { first: unpublished, last: unpublished, keys: KeyRange { from: String::new(), to: None } };
        let (index, mut filter) = match self {
            Self::Delete => (ID_INDEX, doc! { "_id": opened_in(tenant, &span) }),
            Self::Reopen => ("valid_to", doc! { "valid_to": signed(unpublished.0) }),
        };
        filter.insert("tenant", tenant.as_str());
        let collection = db.collection(table.name);
        let find =
            collection.find(filter).hint(Hint::Name(index.to_owned())).projection(doc! { "_id": 1 }).limit(BATCH);
        let ids: Vec<Id> = find.await?.try_collect().await?;
        Ok((!ids.is_empty()).then_some(ids))
    }

    async fn apply(self, txn: &mut Transaction<'_>, lease: &Lease, table: &Table, ids: &[Id]) -> Result<()> {
        lease::count_batch(txn, lease, 0).await?;
        let (collection, filter) =
            (txn.collection(table.name), having_ids(&lease.job.tenant, ids.iter().map(|it| &it.id)));
        let by_id = Hint::Name(ID_INDEX.to_owned());
        match self {
            Self::Delete => {
                collection.delete_many(filter).hint(by_id).session(&mut *txn.session).await?;
            }
            Self::Reopen => {
                let update = doc! { "$unset": { "valid_to": true } };
                collection.update_many(filter, update).hint(by_id).session(&mut *txn.session).await?;
            }
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Id {
    #[serde(rename = "_id")]
    id: String,
}
