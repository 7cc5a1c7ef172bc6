//! Conditions, evaluated against the little that configuration says about a request.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Not;

use crate::glob_matches;

/// One key under one operator. It holds if any of its values fits.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Condition {
    pub operator: String,
    pub key: String,
    pub values: BTreeSet<String>,
}

/// Ordered so that "and" is `min` and "or" is `max`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Truth {
    False,
    /// It depends on the request.
    Unknown,
    True,
}

/// What is known about a request. A key that was never set is unknown, which is not the same as absent.
#[derive(Debug, Clone, Default)]
pub struct Context(BTreeMap<String, Option<String>>);

impl Condition {
    pub fn evaluate(&self, context: &Context) -> Truth {
        let Some(known) = context.0.get(&self.key.to_lowercase()) else { return Truth::Unknown };
        let (quantifier, operator) = self.operator.split_once(':').unwrap_or(("", &self.operator));
        let base = operator.trim_end_matches("IfExists");
        let negated = base.contains("Not");
        if base == "Null" {
            return self.values.iter().any(|value| value.eq_ignore_ascii_case("true") == known.is_none()).into();
        }
        let Some(actual) = known else {
            return (base != operator || quantifier == "ForAllValues" || (negated && quantifier.is_empty())).into();
        };
        let test = base.replace("Not", "");
        let fits = Truth::any(self.values.iter().map(|value| compare(&test, value, actual)));
        if negated { !fits } else { fits }
    }

    /// Whether it is about `key`. Keys ignore case.
    pub fn is_on(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }

    /// The exact values that the condition accepts for a key that every request has.
    pub fn exact_values(&self) -> impl Iterator<Item = &str> {
        let operator = self.operator.rsplit(':').next().unwrap_or_default().trim_end_matches("IfExists");
        self.values.iter().map(String::as_str).filter(move |value| {
            let is_literal = match operator {
                "StringEquals" | "StringEqualsIgnoreCase" => true,
                "StringLike" | "ArnLike" | "ArnEquals" => !crate::has_wildcard(value),
                _ => false,
            };
            is_literal && !value.contains("${")
        })
    }
}

fn compare(test: &str, value: &str, actual: &str) -> Truth {
    match test {
        // A policy variable takes its value from the request.
        _ if value.contains("${") => Truth::Unknown,
        "StringEquals" => (value == actual).into(),
        "StringEqualsIgnoreCase" | "Bool" => value.eq_ignore_ascii_case(actual).into(),
        "StringLike" => glob_matches(value, actual).into(),
        // Both take wildcards, and match each part of the ARN on its own.
        "ArnEquals" | "ArnLike" => {
            value.splitn(6, ':').zip(actual.splitn(6, ':')).all(|(pattern, part)| glob_matches(pattern, part)).into()
        }
        _ => Truth::Unknown,
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The values stay out: an external id is half a secret.
        write!(f, "{} {}", self.operator, self.key)
    }
}

impl Context {
    /// What a role's or user's ARN and account say about every request that it makes.
    pub fn of_principal(arn: &crate::Arn) -> Self {
        let is_user = arn.principal_kind() == Some(crate::PrincipalKind::User);
        Self::default()
            .with("aws:PrincipalArn", arn.to_string())
            .with("aws:PrincipalAccount", &arn.account)
            .with("aws:PrincipalType", if is_user { "User" } else { "AssumedRole" })
            .with("aws:PrincipalIsAWSService", "false")
            .without("aws:PrincipalServiceName")
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<String>) -> Self {
        self.0.insert(key.to_lowercase(), Some(value.into()));
        self
    }

    /// Records that the request surely lacks the key.
    #[must_use]
    pub fn without(mut self, key: &str) -> Self {
        self.0.insert(key.to_lowercase(), None);
        self
    }
}

impl Truth {
    pub fn all(truths: impl IntoIterator<Item = Self>) -> Self {
        truths.into_iter().min().unwrap_or(Self::True)
    }

    pub fn any(truths: impl IntoIterator<Item = Self>) -> Self {
        truths.into_iter().max().unwrap_or(Self::False)
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

impl Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::False => Self::True,
            Self::Unknown => Self::Unknown,
            Self::True => Self::False,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(operator: &str, key: &str, value: &str) -> Truth {
        let context = Context::of_principal(&"arn:aws:iam::111122223333:role/team/app".parse().unwrap());
        Condition { operator: operator.into(), key: key.into(), values: [value.into()].into() }
            .evaluate(&context.without("gone"))
    }

    #[test]
    fn the_caller_decides_conditions_on_its_arn_and_account() {
        assert_eq!(evaluate("ArnLike", "AWS:principalarn", "arn:aws:iam::*:role/team/*"), Truth::True);
        assert_eq!(evaluate("ArnNotLike", "aws:PrincipalArn", "arn:aws:iam::*:role/team/*"), Truth::False);
        assert_eq!(
            evaluate("StringEquals", "aws:PrincipalArn", "arn:aws:iam::111122223333:role/team/App"),
            Truth::False
        );
        assert_eq!(evaluate("StringNotEquals", "aws:PrincipalAccount", "444455556666"), Truth::True);
    }

    #[test]
    fn what_only_a_request_knows_is_unknown() {
        assert_eq!(evaluate("Bool", "aws:MultiFactorAuthPresent", "true"), Truth::Unknown);
        assert_eq!(evaluate("StringEquals", "aws:PrincipalAccount", "${aws:ResourceAccount}"), Truth::Unknown);
    }

    #[test]
    fn an_absent_key_passes_only_negated_optional_and_universal_tests() {
        for operator in ["StringNotEquals", "StringEqualsIfExists", "ForAllValues:StringLike"] {
            assert_eq!(evaluate(operator, "gone", "x"), Truth::True, "{operator}");
        }
        for operator in ["StringEquals", "ForAnyValue:StringNotEquals"] {
            assert_eq!(evaluate(operator, "gone", "x"), Truth::False, "{operator}");
        }
        assert_eq!(evaluate("Null", "gone", "true"), Truth::True);
    }
}
