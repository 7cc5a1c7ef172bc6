//! How the address of a grant stands to the address that is asked about.

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Relation {
    Apart,
    /// The grant is on the resource, or on a part of it.
    Inside,
    /// The grant is on a pattern or scope that takes in some or all of it.
    Around,
    /// It does so only if this holds.
    Perhaps(String),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidAddress {
    #[error("expected an ARN, such as arn:aws:s3:::bucket/key, or an ARM id, such as /subscriptions/ID")]
    Unrecognised,
    /// It starts as one system's addresses do, and this is their form.
    #[error("expected {0}, in which only a whole part can be `*`")]
    Form(&'static str),
    #[error("an account is 12 digits")]
    Account,
    #[error("the ARN is in account {0}, which is not the account given")]
    OtherAccount(String),
}

impl Relation {
    pub fn doubt(&self) -> Option<&str> {
        if let Self::Perhaps(doubt) = self { Some(doubt) } else { None }
    }
}
