//! A call to a live system that did not give its records.

use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Failure {
    /// What was asked for, without a query or a credential.
    pub(crate) call: String,
    pub(crate) reason: String,
    /// The credential lacks a permission.
    pub(crate) denied: bool,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.call, if self.denied { "was forbidden" } else { "failed" }, self.reason)
    }
}
