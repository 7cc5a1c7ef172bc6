//! Who a trust or resource policy names.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Arn, PrincipalKind};

/// A statement's `Principal` or `NotPrincipal`. A bare `"*"` reads as `{"AWS": "*"}`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Principals {
    /// Set for `NotPrincipal`.
    pub negated: bool,
    /// By kind: `AWS`, `Federated`, `Service` or `CanonicalUser`.
    pub by_kind: BTreeMap<String, BTreeSet<String>>,
}

/// One entry under `AWS`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AwsPrincipal {
    Anyone,
    /// A bare account id, or its `:root` ARN.
    Account(String),
    /// A role, a session or a user.
    Named(Arn),
    /// The unique id that AWS leaves behind when a named role or user is deleted. It matches nothing.
    Deleted(String),
    /// Text that AWS would not accept, such as an ARN with a wildcard. It matches nothing.
    Invalid(String),
}

impl Principals {
    pub fn aws(&self) -> impl Iterator<Item = AwsPrincipal> {
        self.of_kind("AWS").map(AwsPrincipal::read)
    }

    /// The ARNs of OIDC and SAML providers, and the names of built-in ones.
    pub fn federated(&self) -> impl Iterator<Item = &str> {
        self.of_kind("Federated")
    }

    pub fn services(&self) -> impl Iterator<Item = &str> {
        self.of_kind("Service")
    }

    fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &str> {
        self.by_kind.get(kind).into_iter().flatten().map(String::as_str)
    }
}

impl AwsPrincipal {
    pub fn read(text: &str) -> Self {
        match text.parse::<Arn>() {
            Ok(arn) if !crate::has_wildcard(text) => match arn.principal_kind() {
                Some(PrincipalKind::Root) => Self::Account(arn.account),
                Some(PrincipalKind::Role | PrincipalKind::Session | PrincipalKind::User) => Self::Named(arn),
                _ => Self::Invalid(text.to_owned()),
            },
            _ if text == "*" => Self::Anyone,
            _ if Arn::is_account_id(text) => Self::Account(text.to_owned()),
            _ if text.starts_with("AROA") || text.starts_with("AIDA") => Self::Deleted(text.to_owned()),
            _ => Self::Invalid(text.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_account_id_equals_its_root() {
        assert_eq!(AwsPrincipal::read("111122223333"), AwsPrincipal::read("arn:aws:iam::111122223333:root"));
    }

    #[test]
    fn deleted_and_wildcard_principals_name_nobody() {
        assert!(matches!(AwsPrincipal::read("AROADBQP57FF2AEXAMPLE"), AwsPrincipal::Deleted(_)));
        assert!(matches!(AwsPrincipal::read("arn:aws:iam::111122223333:role/*"), AwsPrincipal::Invalid(_)));
    }
}
