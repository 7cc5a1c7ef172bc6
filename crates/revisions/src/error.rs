use selvage_attestation::Flaw;
use selvage_domain::EntitySummary;
use selvage_domain::scan::ScanError;
use selvage_storage::{JobId, StoreError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query or an action failed. Each message says what to do next, where there is something to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    BadRequest(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    /// The request is sound, but not in the state that the tenant is in.
    #[error("{0}")]
    Conflict(String),
    #[error("`{name}` names more than one entity; use an id")]
    Ambiguous { name: String, candidates: Vec<EntitySummary> },
    #[error(transparent)]
    Scan(#[from] ScanError),
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The job is safely queued and will still run.
    #[error("job {0} is queued but no worker has finished it yet; check that the workers are running")]
    StillQueued(JobId),
    #[error("job {id} failed every attempt: {error}")]
    JobFailed { id: JobId, error: String },
    /// Too much such work is waiting already. Nothing was done, and the same call may work shortly.
    #[error("{0}")]
    Busy(String),
    /// The answer would take more than one request may. The message says how to ask for less.
    #[error("{0}")]
    TooBroad(String),
    /// A run by this process would break the tenant's signed record. Its jobs wait for a process that would not.
    #[error("{0}")]
    CannotPublish(String),
    #[error("{0}")]
    Internal(String),
}

impl Error {
    #[doc(hidden)]
    pub fn internal(doing: &str, error: impl std::fmt::Display) -> Self {
        Self::Internal(format!("could not {doing}: {error}"))
    }
}

impl From<Flaw> for Error {
    fn from(flaw: Flaw) -> Self {
        Self::Internal(format!("a manifest is not sound: {flaw}"))
    }
}
