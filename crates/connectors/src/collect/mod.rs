//! Reads live systems, and gives their replies to the importers. Nothing here changes the system that it reads.
//!
//! A listing whose calls all succeeded becomes a full scan. One with a failed call becomes an incremental scan that
//! names the failure, so that it never looks like a listing that shrank.

mod api;
mod aws;
mod azure;
mod client_key;
mod definitions;
mod entra;
mod failure;
mod harvest;
mod kubernetes;
mod okta;
mod servicenow;
mod sign_in;

use std::time::Duration;

pub use aws::{AwsSource, aws, aws_policy};
pub use azure::{AzureSource, azure};
pub(crate) use failure::Failure;
pub use kubernetes::{KubernetesSource, kubernetes};
pub use okta::{OktaSource, okta};
pub use servicenow::{ServiceNowSource, servicenow};
pub use sign_in::Secret;

use crate::ImportError;

const DEFAULT_LOG_PERIOD: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CollectError {
    #[error("the address of {0} must be an https URL with no user name, password or query")]
    Address(&'static str),
    #[error("could not sign in: {0}")]
    SignIn(String),
    #[error("nothing could be read. The first failure: {0}")]
    NothingRead(String),
    #[error("could not set up HTTP: {0}")]
    Http(String),
    #[error("could not save to {folder}: {reason}")]
    Save { folder: String, reason: String },
    #[error(transparent)]
    Import(#[from] ImportError),
}
