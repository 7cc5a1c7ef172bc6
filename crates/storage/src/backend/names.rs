//! The stored spelling of the contract's own values.

use std::str::FromStr;

use selvage_domain::TenantId;

use crate::{FORMAT_VERSION, JobId, JobState, Queue, StoreError};

/// Refuses a store that a newer build has written.
pub fn check_format(found: u32) -> Result<(), StoreError> {
    if found > FORMAT_VERSION { Err(StoreError::NewerFormat { found, supported: FORMAT_VERSION }) } else { Ok(()) }
}

/// Unlike `TenantId::from_str`, this also reads the deployment's own tenant.
pub fn parse_tenant(text: &str) -> Result<TenantId, StoreError> {
    let deployment = TenantId::deployment();
    if text == deployment.as_str() { Ok(deployment) } else { text.parse().map_err(|_| corrupt("tenant", text)) }
}

pub fn parse_job_id(text: &str) -> Result<JobId, StoreError> {
    text.parse().map_err(|_| corrupt("job id", text))
}

impl Queue {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Sync => "sync",
            Self::Stitch => "stitch",
        }
    }
}

impl FromStr for Queue {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        [Self::Sync, Self::Stitch].into_iter().find(|it| it.as_str() == text).ok_or_else(|| corrupt("queue", text))
    }
}

impl JobState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Dead => "dead",
        }
    }
}

impl FromStr for JobState {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        let states = [Self::Waiting, Self::Running, Self::Dead];
        states.into_iter().find(|it| it.as_str() == text).ok_or_else(|| corrupt("job state", text))
    }
}

fn corrupt(what: &str, text: &str) -> StoreError {
    StoreError::Corrupt(format!("{text:?} is not a {what}"))
}
