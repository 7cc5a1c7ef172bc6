//! The sessions of each lease that this process holds. A lease records their ids, so that the next holder can kill them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::{FutureExt, select_all, try_join_all};
use mongodb::bson::Document;
use mongodb::{ClientSession, Database};
use selvage_domain::TenantId;
use selvage_storage::Lease;
use tokio::sync::OwnedMutexGuard;

use crate::failure::Result;

/// How many of a lease's transactions can run at once. MongoDB gives each one thread. Every writer has a fence of its
/// own, so this number is part of the stored format.
pub(crate) const WRITERS: i32 = 2;

/// One session for each writer.
#[derive(Clone)]
pub(crate) struct Writers {
    sessions: Vec<Arc<tokio::sync::Mutex<ClientSession>>>,
    pub(crate) session_ids: Vec<Document>,
}

pub(crate) struct Writer {
    pub(crate) number: i32,
    pub(crate) session: OwnedMutexGuard<ClientSession>,
}

impl Writers {
    pub(crate) async fn start(db: &Database) -> Result<Self> {
        let sessions = try_join_all((0..WRITERS).map(|_| db.client().start_session().into_future())).await?;
        let session_ids = sessions.iter().map(|session| session.id().clone()).collect();
        Ok(Self { sessions: sessions.into_iter().map(|session| Arc::new(session.into())).collect(), session_ids })
    }

    /// Waits while all are busy.
    pub(crate) async fn first_free(&self) -> Writer {
        let take = |(number, session): (i32, &Arc<tokio::sync::Mutex<_>>)| {
            session.clone().lock_owned().map(move |session| Writer { number, session }).boxed()
        };
        select_all((0..WRITERS).zip(&self.sessions).map(take)).await.0
    }
}

/// One entry per tenant, so a lease that is abandoned leaks nothing beyond the tenant's next claim.
#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<TenantId, (u64, Writers)>>);

impl Sessions {
    pub(crate) fn keep(&self, lease: &Lease, writers: Writers) {
        self.entries().insert(lease.job.tenant.clone(), (lease.epoch, writers));
    }

    /// A lease that is not known here gets a session of its own, and the fence decides whether it may write.
    pub(crate) async fn writer(&self, db: &Database, lease: &Lease) -> Result<Writer> {
        let kept = self.entries().get(&lease.job.tenant).filter(|(epoch, _)| *epoch == lease.epoch).cloned();
        let writers = match kept {
            Some((_, writers)) => writers,
            None => Writers::start(db).await?,
        };
        Ok(writers.first_free().await)
    }

    pub(crate) fn forget(&self, lease: &Lease) {
        let mut entries = self.entries();
        if entries.get(&lease.job.tenant).is_some_and(|(epoch, _)| *epoch == lease.epoch) {
            entries.remove(&lease.job.tenant);
        }
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<TenantId, (u64, Writers)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
