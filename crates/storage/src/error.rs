/// Messages never hold a connection string's credentials.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The database is down, busy or full. The same call may work later.
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
    #[error("another worker has taken over this tenant")]
    LeaseLost,
    /// An [`Expect`](crate::Expect) was not met, so nothing was written.
    #[error("the record `{key}` in {table} was changed by someone else")]
    Conflict { table: &'static str, key: String },
    #[error("the store has format {found}, and this build reads up to format {supported}; use a newer Selvage")]
    NewerFormat { found: u32, supported: u32 },
    /// The store cannot be used as it is set up, such as a MongoDB that is not a replica set.
    #[error("{0}")]
    Unsupported(String),
    #[error("the store holds data that cannot be read: {0}")]
    Corrupt(String),
}
