//! What a resource says about access, keyed so that a plan's facts can take the place of the live ones.

use std::collections::BTreeMap;

use selvage_domain::Digest;
use serde_json::Value;

pub(super) type Facts = BTreeMap<Key, Value>;

/// A value, or why it cannot be known.
pub(super) type Known<T> = Result<T, String>;

/// A principal is named by its source id, and a policy by its ARN in lower case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    /// Its fields in an IAM dump, without its policies and groups.
    Principal(String),
    /// In an account. The value has its `Arn` and its `Document`.
    Policy {
        account: String,
        arn: String,
    },
    /// The value is the document.
    Inline {
        principal: String,
        name: String,
    },
    /// The value is the policy's ARN as it is spelt.
    Attachment {
        principal: String,
        policy: String,
    },
    Membership {
        user: String,
        group: String,
    },
    Profile {
        role: String,
        arn: String,
    },
    /// Of a resource in an account and region, as `ACCOUNT/REGION`. Without the fact, it has none.
    ResourcePolicy {
        place: String,
        arn: String,
    },
    /// Of a function's policy.
    Statement {
        function: String,
        sid: String,
    },
    /// An SCP or RCP: its summary and its content.
    Control {
        organization: String,
        id: String,
    },
    Target {
        organization: String,
        id: String,
        target: String,
    },
    /// Something whole, by its ARN or id. The value has the files that tell of it, by their paths.
    Export(String),
}

impl Key {
    pub(super) fn policy(principal: &str, arn: &str) -> Self {
        Self::Policy { account: account_in(principal).to_owned(), arn: arn.to_lowercase() }
    }

    /// The principal whose own record it is a part of.
    pub(super) fn principal(&self) -> Option<&String> {
        match self {
            Self::Principal(principal)
            | Self::Inline { principal, .. }
            | Self::Attachment { principal, .. }
            | Self::Membership { user: principal, .. }
            | Self::Profile { role: principal, .. } => Some(principal),
            _ => None,
        }
    }
}

pub(super) fn account_in(arn: &str) -> &str {
    arn.split(':').nth(4).unwrap_or_default()
}

pub(super) fn last_part(text: &str) -> &str {
    text.rsplit(['/', ':']).next().unwrap_or(text)
}

/// Stands in for a name or an id that the cloud will choose. It has 32 hexadecimal digits.
pub(super) fn placeholder(address: &str, attribute: &str) -> String {
    format!("{:.32}", Digest::of(format!("{address}\n{attribute}")).to_string())
}

pub(super) fn unknown(attribute: &str) -> String {
    format!("`{}` is known only once the plan is applied", attribute.replace("/0/", ".").replace('/', "."))
}
