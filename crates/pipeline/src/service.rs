//! The handle through which everything is asked and done.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use selvage_alerts::webhooks::courier::Courier;
use selvage_attestation::SigningKey;
use selvage_domain::scan::Limits;
use selvage_domain::{Revision, TenantId, Time};
use selvage_jobs::stitch::stitcher::Stitchers;
use selvage_queries::listings::Listings;
use selvage_revisions::boxed;
use selvage_revisions::clock::Clock;
use selvage_revisions::error::Result;
use selvage_rows::stored::{Database, Snapshot};
use selvage_storage::{Job, Store};
use tokio::sync::Notify;

use crate::observer::JobObserver;
use crate::turns::Turns;
use crate::unseen::Shown;

/// Selvage on one store. Its methods are spread over the modules that they belong to. Clones share everything.
#[derive(Clone)]
pub struct Service {
    pub(crate) db: Database,
    pub(crate) config: Arc<Config>,
    /// Wakes this process's workers and waiters when the queue moves. Other processes find out by polling.
    pub(crate) queue_moved: Arc<Notify>,
    pub(crate) stitchers: Arc<Stitchers>,
    pub(crate) simulations: Arc<Turns>,
    pub(crate) searches: Arc<Turns>,
    pub(crate) listings: Arc<Listings>,
    pub(crate) shown: Arc<Shown>,
    /// Whether this process has queued a job.
    pub(crate) has_queued: Arc<AtomicBool>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    pub clock: Clock,
    pub limits: Limits,
    /// The most rows that one page of a search may read. Past it, the search fails with `Error::TooBroad`.
    pub search_rows: usize,
    /// How long the stitcher waits for more scans.
    pub debounce: Duration,
    /// When false, a tenant that is stitched for the first time gets no correlation rules. After that it keeps what it
    /// has, until a [`StitchRequest`](crate::StitchRequest) says otherwise.
    pub stitcher_enabled: bool,
    /// How long a dead worker's job waits.
    pub lease: Duration,
    /// How long a request waits for a worker to finish its job.
    pub patience: Duration,
    /// Whether a caller that waits for a job also runs the queue, as the command line does.
    pub runs_own_jobs: bool,
    /// Each of them signs every manifest. With none, manifests are chained but unsigned.
    pub signing_keys: Vec<SigningKey>,
    /// With none, no webhook can be registered and this process sends none.
    pub courier: Option<Arc<dyn Courier>>,
    pub observer: Option<Arc<dyn JobObserver>>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            clock: Clock::system(),
            limits: Limits::default(),
            search_rows: 1_000_000,
            debounce: Duration::from_secs(60),
            stitcher_enabled: true,
            lease: Duration::from_secs(30),
            patience: Duration::from_secs(600),
            runs_own_jobs: false,
            signing_keys: Vec::new(),
            courier: None,
            observer: None,
        }
    }
}

impl Config {
    /// For a process with no workers: jobs run at once, with no debounce, while their caller waits.
    pub fn standalone() -> Self {
        Self::default().without_workers()
    }

    #[doc(hidden)]
    #[must_use]
    pub fn without_workers(self) -> Self {
        Self { debounce: Duration::ZERO, runs_own_jobs: true, ..self }
    }
}

impl Service {
    /// The store must have been opened with [`TABLES`](crate::TABLES).
    pub fn new(store: Arc<dyn Store>, config: Config) -> Self {
        let db = Database::new(store, config.clock.clone());
        Self {
            db,
            config: Arc::new(config),
            queue_moved: Arc::default(),
            stitchers: Arc::default(),
            simulations: Turns::of_simulations(),
            searches: Turns::of_searches(),
            listings: Arc::default(),
            shown: Arc::default(),
            has_queued: Arc::default(),
        }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn now(&self) -> Time {
        self.config.clock.now()
    }

    /// Succeeds when the store answers.
    pub async fn ping(&self) -> Result<()> {
        Ok(self.db.store.ping().await?)
    }

    pub async fn head(&self, tenant: &TenantId) -> Result<Revision> {
        Ok(self.db.store.head(tenant).await?)
    }

    /// The tenant as it is now.
    pub(crate) async fn latest(&self, tenant: &TenantId) -> Result<Snapshot> {
        self.db.latest(tenant).await
    }

    /// The queue is read first, so that a job which finishes in between is found twice rather than not at all.
    #[boxed]
    pub(crate) async fn queue_and_latest(&self, tenant: &TenantId) -> Result<(Vec<Job>, Snapshot)> {
        Ok((self.db.store.jobs(Some(tenant)).await?, self.latest(tenant).await?))
    }
}
