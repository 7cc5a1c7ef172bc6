//! The driver's errors, kept whole until it is known that no retry will help.

use mongodb::error::{Error, ErrorKind, TRANSIENT_TRANSACTION_ERROR, UNKNOWN_TRANSACTION_COMMIT_RESULT, WriteFailure};
use selvage_storage::StoreError;

/// The same request would fail again, so these must not pass for an outage, which a job waits out without limit.
const REFUSALS: [i32; 10] = [
    2,     // BadValue
    9,     // FailedToParse
    13,    // Unauthorized
    14,    // TypeMismatch
    121,   // DocumentValidationFailure
    292,   // QueryExceededMemoryLimitNoDiskUseAllowed
    388,   // TransactionTooLargeForCache
    10334, // BSONObjectTooLarge
    11000, // DuplicateKey
    17419, // An update made a document too large
];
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
            kind if is_refusal(kind) => refused(),
            ErrorKind::Bson(_) | ErrorKind::BsonDeserialization(_) => Self::Corrupt(error.kind.to_string()),
            ErrorKind::ServerSelection { message, .. } => {
                Self::Unavailable(format!("no MongoDB primary answers: {message}"))
            }
            kind => Self::Unavailable(kind.to_string()),
        }
    }
}

fn is_refusal(kind: &ErrorKind) -> bool {
    match kind {
        ErrorKind::Command(error) => REFUSALS.contains(&error.code),
        ErrorKind::Write(WriteFailure::WriteError(error)) => REFUSALS.contains(&error.code),
        ErrorKind::InsertMany(many) => many.write_errors.iter().flatten().any(|error| REFUSALS.contains(&error.code)),
        _ => false,
    }
}
