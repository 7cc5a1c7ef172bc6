//! The session of each lease that this process holds. A lease records its id, so that the next holder can kill it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mongodb::{ClientSession, Database};
use selvage_domain::TenantId;
use selvage_storage::Lease;
use tokio::sync::OwnedMutexGuard;

use crate::failure::Result;

type Shared = Arc<tokio::sync::Mutex<ClientSession>>;

/// One entry per tenant, so a lease that is abandoned leaks nothing beyond the tenant's next claim.
#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<TenantId, (u64, Shared)>>);

impl Sessions {
    pub(crate) fn keep(&self, lease: &Lease, session: ClientSession) {
        self.entries().insert(lease.job.tenant.clone(), (lease.epoch, Arc::new(session.into())));
    }

    /// Waits for the lease's other transactions. A lease that is not known here gets a session of its own, and the
    /// fence decides whether it may write.
    pub(crate) async fn lock(&self, db: &Database, lease: &Lease) -> Result<OwnedMutexGuard<ClientSession>> {
        let kept = self.entries().get(&lease.job.tenant).filter(|(epoch, _)| *epoch == lease.epoch).cloned();
        let session = match kept {
            Some((_, session)) => session,
            None => Arc::new(db.client().start_session().await?.into()),
        };
        Ok(session.lock_owned().await)
    }

    pub(crate) fn forget(&self, lease: &Lease) {
        let mut entries = self.entries();
        if entries.get(&lease.job.tenant).is_some_and(|(epoch, _)| *epoch == lease.epoch) {
            entries.remove(&lease.job.tenant);
        }
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<TenantId, (u64, Shared)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
