//! Ids that people and connectors choose.

use std::sync::Arc;

const MAX_BYTES: usize = 200;

macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = InvalidName;

            fn from_str(text: &str) -> Result<Self, InvalidName> {
                check(text).map(|()| Self(text.into()))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }

        crate::serde_as_text!($name, { "type": "string", "minLength": 1, "maxLength": MAX_BYTES });
    };
}

name!(
    /// One customer or estate. Tenants share nothing.
    TenantId
);
name!(
    /// One connector instance, such as one AWS account.
    ConnectorId
);
name!(
    /// One submission of a scan, unique within its tenant.
    SyncId
);

impl TenantId {
    /// Owns the records that belong to no tenant, such as API keys. No text parses to it.
    pub fn deployment() -> Self {
        Self(".".into())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum InvalidName {
    #[error("must not be blank")]
    Blank,
    #[error("must be at most {MAX_BYTES} bytes")]
    TooLong,
    #[error("must not contain control characters")]
    Control,
    #[error("must not be `.` or `..`, which cannot stand in a URL")]
    Dots,
}

fn check(text: &str) -> Result<(), InvalidName> {
    match text {
        "." | ".." => Err(InvalidName::Dots),
        _ if text.trim().is_empty() => Err(InvalidName::Blank),
        _ if text.len() > MAX_BYTES => Err(InvalidName::TooLong),
        _ if text.chars().any(char::is_control) => Err(InvalidName::Control),
        _ => Ok(()),
    }
}
