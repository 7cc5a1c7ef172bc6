//! The driver's errors, kept whole until it is known that no retry will help.

use mongodb::error::{Error, ErrorKind, TRANSIENT_TRANSACTION_ERROR, UNKNOWN_TRANSACTION_COMMIT_RESULT};
use selvage_storage::StoreError;

const UNAUTHORIZED: i32 = 13;
const WRITE_CONFLICT: i32 = 112;
/// What a transaction sees when `killSessions` hits it.
const INTERRUPTED: i32 = 11601;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(crate) enum Failure {
    Store(StoreError),
    Driver(Error),
}

impl Failure {
    /// The transaction had no effect, and may work if it is run again.
    pub(crate) fn is_transient(&self) -> bool {
        self.has_label(TRANSIENT_TRANSACTION_ERROR)
    }

    pub(crate) fn is_unknown_commit(&self) -> bool {
        self.has_label(UNKNOWN_TRANSACTION_COMMIT_RESULT)
    }

    pub(crate) fn is_interruption(&self) -> bool {
        self.code() == Some(INTERRUPTED)
    }

    pub(crate) fn is_write_conflict(&self) -> bool {
        self.code() == Some(WRITE_CONFLICT)
    }

    /// The driver has already waited for a server when it reports that there is none, so that is not retried.
    fn has_label(&self, label: &str) -> bool {
        matches!(self, Self::Driver(error)
            if error.contains_label(label) && !matches!(*error.kind, ErrorKind::ServerSelection { .. }))
    }

    fn code(&self) -> Option<i32> {
        let Self::Driver(error) = self else { return None };
        let ErrorKind::Command(command) = &*error.kind else { return None };
        Some(command.code)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Driver(error)
    }
}

impl From<Failure> for StoreError {
    fn from(failure: Failure) -> Self {
        let error = match failure {
            Failure::Store(error) => return error,
            Failure::Driver(error) => error,
        };
        // Only the kind is shown, because the whole error repeats the server's reply.
        let refused = || Self::Unsupported(format!("MongoDB refused the request: {}", error.kind));
        match &*error.kind {
            ErrorKind::Authentication { .. }
            | ErrorKind::IncompatibleServer { .. }
            | ErrorKind::InvalidArgument { .. }
            | ErrorKind::InvalidTlsConfig { .. } => refused(),
            ErrorKind::Command(command) if command.code == UNAUTHORIZED => refused(),
            ErrorKind::Bson(_) | ErrorKind::BsonDeserialization(_) => Self::Corrupt(error.kind.to_string()),
            ErrorKind::ServerSelection { message, .. } => {
                Self::Unavailable(format!("no MongoDB primary answers: {message}"))
            }
            kind => Self::Unavailable(kind.to_string()),
        }
    }
}
