//! Transactions, with the retries that MongoDB leaves to its clients.

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures::TryStreamExt;
use futures::future::BoxFuture;
use mongodb::action::Find;
use mongodb::bson::Document;
use mongodb::options::ReadConcern;
use mongodb::{ClientSession, Collection, Database};
use serde::de::DeserializeOwned;

use crate::failure::{Failure, Result};

/// How long a caller's transaction is retried while others hold its documents.
pub(crate) const PATIENCE: Duration = Duration::from_secs(15);

/// Runs `work` in a transaction, again and again for up to `patience` while it fails for a passing reason.
pub(crate) async fn transact<'a, T>(
    db: &'a Database,
    session: &'a mut ClientSession,
    patience: Duration,
    work: impl for<'t> Fn(&'t mut Transaction<'a>) -> BoxFuture<'t, Result<T>>,
) -> Result<T> {
    let mut transaction = Transaction { db, session };
    let mut retries = Retries::new(patience);
    loop {
        transaction.session.start_transaction().read_concern(ReadConcern::snapshot()).await?;
        let failure = match work(&mut transaction).await {
            Ok(answer) => match transaction.commit().await {
                Ok(()) => return Ok(answer),
                Err(failure) if failure.is_transient() => failure,
                Err(failure) => return Err(failure),
            },
            Err(failure) => {
                transaction.session.abort_transaction().await?;
                if !failure.is_transient() && !failure.is_interruption() {
                    return Err(failure);
                }
                failure
            }
        };
        retries.wait(failure).await?;
    }
}

pub(crate) struct Transaction<'a> {
    pub(crate) db: &'a Database,
    pub(crate) session: &'a mut ClientSession,
}

impl Transaction<'_> {
    pub(crate) fn collection(&self, name: &str) -> Collection<Document> {
        self.db.collection(name)
    }

    pub(crate) async fn all<T: DeserializeOwned + Send + Sync>(&mut self, find: Find<'_, T>) -> Result<Vec<T>> {
        let mut cursor = find.session(&mut *self.session).await?;
        Ok(cursor.stream(self.session).try_collect().await?)
    }

    /// True if a document matched.
    pub(crate) async fn update(&mut self, collection: &str, filter: Document, update: Document) -> Result<bool> {
        Ok(self.collection(collection).update_one(filter, update).session(&mut *self.session).await?.matched_count > 0)
    }

    /// True if a document matched, and false if one was made.
    pub(crate) async fn upsert(&mut self, collection: &str, filter: Document, update: Document) -> Result<bool> {
        let collection = self.collection(collection);
        Ok(collection.update_one(filter, update).upsert(true).session(&mut *self.session).await?.matched_count > 0)
    }

    /// True if any document matched.
    pub(crate) async fn update_all(&mut self, collection: &str, filter: Document, update: Document) -> Result<bool> {
        Ok(self.collection(collection).update_many(filter, update).session(&mut *self.session).await?.matched_count > 0)
    }

    pub(crate) async fn delete_all(&mut self, collection: &str, filter: Document) -> Result<()> {
        self.collection(collection).delete_many(filter).session(&mut *self.session).await?;
        Ok(())
    }

    /// Asking again is safe, and is the only way to learn the fate of a commit whose reply was lost.
    async fn commit(&mut self) -> Result<()> {
        let mut retries = Retries::new(PATIENCE);
        loop {
            match self.session.commit_transaction().await.map_err(Failure::from) {
                Err(failure) if failure.is_unknown_commit() || failure.is_interruption() => {
                    retries.wait(failure).await?;
                }
                outcome => return outcome,
            }
        }
    }
}

struct Retries {
    delays: ExponentialBackoff,
    deadline: Instant,
}

impl Retries {
    fn new(patience: Duration) -> Self {
        let delays = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(2))
            .with_max_delay(Duration::from_millis(100))
            .with_jitter()
            .without_max_times();
        Self { delays: delays.build(), deadline: Instant::now() + patience }
    }

    /// Gives the failure back when time is up.
    async fn wait(&mut self, failure: Failure) -> Result<()> {
        let delay = self.delays.next().filter(|_| Instant::now() < self.deadline).ok_or(failure)?;
        tokio::time::sleep(delay).await;
        Ok(())
    }
}
