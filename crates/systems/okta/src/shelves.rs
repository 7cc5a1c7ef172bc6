//! The keys under which an organisation's entities are found.

pub(crate) fn at(address: &str) -> String {
    format!("okta:at:{address}")
}

/// `kind` is a `subtype`.
pub(crate) fn all(org: &str, kind: &str) -> String {
    format!("okta:{org}/{kind}")
}

pub(crate) fn one(org: &str, kind: &str, id: &str) -> String {
    format!("okta:{org}/{kind}#{id}")
}
