//! The floor: the bare driver inserting 700-byte rows with three secondary indexes, at the product's batch size and
//! durability. Only the inserts are timed.

use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use mongodb::IndexModel;
use mongodb::bson::{RawDocumentBuf, doc, rawdoc};
use mongodb::options::WriteConcern;
use rusqlite::Connection;

use crate::database::{Backend, Database, sqlite_file};

const BATCH_ROWS: u64 = 2000;
const ROW_BYTES: usize = 700;

pub(crate) async fn measure(backend: &Backend, rows: u64) -> Result<Duration> {
    let database = Database::create(backend).await?;
    let mut rng = Rng::with_seed(rows);
    let batches = (0..rows)
        .step_by(BATCH_ROWS as usize)
        .map(|start| (start..rows.min(start + BATCH_ROWS)).map(|_| Row::random(&mut rng)).collect::<Vec<_>>());
    let taken = match &database {
        Database::Embedded(folder) => sqlite(Connection::open(sqlite_file(folder))?, batches)?,
        Database::Mongo { database, .. } => mongo(database, batches).await?,
    };
    database.discard().await?;
    Ok(taken)
}

/// Like a node, an edge or a path: a hashed id, a type, and the ids of two others.
struct Row {
    id: String,
    kind: String,
    from: String,
    to: String,
    body: String,
}

impl Row {
    fn random(rng: &mut Rng) -> Self {
        let [id, from, to] = [(); 3].map(|()| format!("{:032x}", rng.u128(..)));
        let kind = format!("type-{}", rng.u8(..9));
        let body = id.chars().cycle().take(ROW_BYTES - 3 * id.len() - kind.len()).collect();
        Self { id, kind, from, to, body }
    }
}

fn sqlite(mut connection: Connection, batches: impl Iterator<Item = Vec<Row>>) -> Result<Duration> {
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -262144;
         PRAGMA wal_autocheckpoint = 16384;
         CREATE TABLE floor (id TEXT PRIMARY KEY, kind TEXT, from_id TEXT, to_id TEXT, body TEXT);
         CREATE INDEX by_kind ON floor (kind);
         CREATE INDEX by_from ON floor (from_id);
         CREATE INDEX by_to ON floor (to_id);",
    )?;
    let mut taken = Duration::ZERO;
    for batch in batches {
        let started = Instant::now();
        let transaction = connection.transaction()?;
        for Row { id, kind, from, to, body } in batch {
            transaction
                .prepare_cached("INSERT INTO floor VALUES (?, ?, ?, ?, ?)")?
                .execute([id, kind, from, to, body])?;
        }
        transaction.commit()?;
        taken += started.elapsed();
    }
    Ok(taken)
}

async fn mongo(database: &mongodb::Database, batches: impl Iterator<Item = Vec<Row>>) -> Result<Duration> {
    let collection = database.collection::<RawDocumentBuf>("floor");
    collection
        .create_indexes(["kind", "from", "to"].map(|field| IndexModel::builder().keys(doc! { field: 1 }).build()))
        .await?;
    let mut session = database.client().start_session().await?;
    let mut taken = Duration::ZERO;
    for batch in batches {
        let started = Instant::now();
        let documents = batch.into_iter().map(|Row { id, kind, from, to, body }| {
            rawdoc! { "_id": id, "kind": kind, "from": from, "to": to, "body": body }
        });
        session.start_transaction().write_concern(WriteConcern::majority()).await?;
        collection.insert_many(documents).session(&mut session).await?;
        session.commit_transaction().await?;
        taken += started.elapsed();
    }
    Ok(taken)
}
