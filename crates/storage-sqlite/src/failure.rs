//! Lets `?` turn SQLite's errors into the contract's.

use rusqlite::{Error, ErrorCode};
use selvage_storage::StoreError;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(crate) struct Failure(pub(crate) StoreError);

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self(match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => StoreError::Corrupt(message),
            Some(
                ErrorCode::ReadOnly | ErrorCode::PermissionDenied | ErrorCode::TooBig | ErrorCode::ConstraintViolation,
            ) => StoreError::Unsupported(message),
            Some(_) => StoreError::Unavailable(message),
        })
    }
}
