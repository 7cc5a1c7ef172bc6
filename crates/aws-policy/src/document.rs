//! The JSON spelling of a policy.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Condition, Effect, Patterns, Policy, Principals, Statement};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("not an IAM policy: {0}")]
pub struct InvalidPolicy(String);

impl TryFrom<Value> for Policy {
    type Error = InvalidPolicy;

    fn try_from(document: Value) -> Result<Self, InvalidPolicy> {
        let raw: serde_json::Result<RawPolicy> = match document {
            Value::String(text) if text.trim_start().starts_with('{') => serde_json::from_str(&text),
            Value::String(text) => serde_json::from_slice(&percent_decode_str(&text).collect::<Vec<_>>()),
            object => serde_json::from_value(object),
        };
        raw.map(|raw| raw.statement.into_iter().collect()).map_err(|error| InvalidPolicy(error.to_string()))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct RawPolicy {
    #[serde(skip_deserializing)]
    version: &'static str,
    #[serde(deserialize_with = "one_or_many")]
    statement: Vec<Statement>,
}

impl From<Policy> for RawPolicy {
    fn from(policy: Policy) -> Self {
        Self { version: "2012-10-17", statement: policy.statements().to_vec() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct RawStatement {
    #[serde(skip_serializing_if = "Option::is_none")]
    sid: Option<String>,
    effect: Effect,
    #[serde(skip_serializing_if = "Option::is_none")]
    principal: Option<RawPrincipals>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_principal: Option<RawPrincipals>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<Texts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_action: Option<Texts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource: Option<Texts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_resource: Option<Texts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    condition: Option<BTreeMap<String, BTreeMap<String, Texts>>>,
}

impl TryFrom<RawStatement> for Statement {
    type Error = &'static str;

    fn try_from(raw: RawStatement) -> Result<Self, Self::Error> {
        let signed = |patterns: Patterns, negated| if negated { patterns.negate() } else { patterns };
        let (actions, not_actions) =
            either(raw.action, raw.not_action)?.ok_or("a statement needs `Action` or `NotAction`")?;
        let conditions = raw.condition.into_iter().flatten().flat_map(|(operator, tests)| {
            tests.into_iter().map(move |(key, values)| Condition { operator: operator.clone(), key, values: values.0 })
        });
        Ok(Self {
            effect: raw.effect,
            principals: either(raw.principal, raw.not_principal)?.map(|(raw, negated)| raw.read(negated)),
            actions: signed(Patterns::actions(actions.0), not_actions),
            resources: either(raw.resource, raw.not_resource)?
                .map(|(texts, negated)| signed(Patterns::resources(texts.0), negated)),
            conditions: conditions.collect(),
            sid: raw.sid.filter(|sid| !sid.is_empty()),
        })
    }
}

impl From<Statement> for RawStatement {
    fn from(statement: Statement) -> Self {
        let texts = |patterns: Patterns| (Texts(patterns.patterns), patterns.negated);
        let (action, not_action) = sides(Some(texts(statement.actions)));
        let (resource, not_resource) = sides(statement.resources.map(texts));
        let (principal, not_principal) = sides(statement.principals.map(|Principals { negated, by_kind }| {
            (RawPrincipals::ByKind(by_kind.into_iter().map(|(kind, names)| (kind, Texts(names))).collect()), negated)
        }));
        let mut condition: Option<BTreeMap<_, BTreeMap<_, _>>> = None;
        for Condition { operator, key, values } in statement.conditions {
            condition.get_or_insert_default().entry(operator).or_default().insert(key, Texts(values));
        }
        let Statement { sid, effect, .. } = statement;
        Self { sid, effect, principal, not_principal, action, not_action, resource, not_resource, condition }
    }
}

/// An element or its `Not` form, and whether it was the `Not` form.
fn either<T>(plain: Option<T>, negated: Option<T>) -> Result<Option<(T, bool)>, &'static str> {
    match (plain, negated) {
        (Some(_), Some(_)) => Err("a statement cannot have both an element and its `Not` form"),
        (plain, negated) => Ok(plain.map(|value| (value, false)).or(negated.map(|value| (value, true)))),
    }
}

fn sides<T>(element: Option<(T, bool)>) -> (Option<T>, Option<T>) {
    match element {
        Some((value, true)) => (None, Some(value)),
        plain => (plain.map(|(value, _)| value), None),
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a principal must be \"*\" or an object of names")]
enum RawPrincipals {
    Bare(String),
    ByKind(BTreeMap<String, Texts>),
}

impl RawPrincipals {
    fn read(self, negated: bool) -> Principals {
        let by_kind = match self {
            Self::Bare(name) => [("AWS".to_owned(), [name].into())].into(),
            Self::ByKind(kinds) => kinds.into_iter().map(|(kind, names)| (kind, names.0)).collect(),
        };
        Principals { negated, by_kind }
    }
}

/// One value or a list of them. AWS reads a boolean or a number as its text.
#[derive(Serialize)]
struct Texts(BTreeSet<String>);

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = |value| match value {
            Value::String(text) => Ok(text),
            Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
            _ => Err(D::Error::custom("expected a string or a list of strings")),
        };
        one_or_many(deserializer)?.into_iter().map(text).collect::<Result<_, _>>().map(Self)
    }
}

fn one_or_many<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let values = match Value::deserialize(deserializer)? {
        Value::Array(values) => values,
        one => vec![one],
    };
    values.into_iter().map(|value| T::deserialize(value).map_err(D::Error::custom)).collect()
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use serde_json::json;

    use super::*;

    #[test]
    fn every_spelling_of_a_document_reads_the_same() {
        let single = json!({"Statement": {"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::a+b%20"}});
        let listed = json!({"Version": "2012-10-17",
            "Statement": [{"Sid": "", "Effect": "Allow", "Action": ["s3:*"], "Resource": ["arn:aws:s3:::a+b%20"]}]});
        let encoded = utf8_percent_encode(&single.to_string(), NON_ALPHANUMERIC).to_string().replace("%2B", "+");
        let expected = Policy::try_from(listed).unwrap();

        for document in [single.to_string().into(), encoded.into(), single] {
            assert_eq!(Policy::try_from(document).as_ref(), Ok(&expected));
        }
    }

    #[test]
    fn order_never_shows_in_what_is_written_and_it_reads_back() {
        let deny = json!({"Effect": "Deny", "NotPrincipal": "*", "NotAction": "a", "NotResource": "r",
            "Condition": {"Bool": {"aws:SecureTransport": false}}});
        let one = json!({"Statement": [deny, {"Effect": "Allow", "Action": ["b", "a"]}]});
        let other = json!({"Statement": [{"Effect": "Allow", "Action": ["a", "b"]}, deny]});
        let policy = Policy::try_from(one).unwrap();
        let written = serde_json::to_value(&policy).unwrap();

        assert_eq!(written, serde_json::to_value(Policy::try_from(other).unwrap()).unwrap());
        assert_eq!(Policy::try_from(written), Ok(policy));
    }

    #[test]
    fn a_broken_statement_is_an_error_that_names_the_cause() {
        let error = Policy::try_from(json!({"Statement": {"Effect": "Allow"}})).unwrap_err();
        assert_eq!(error.to_string(), "not an IAM policy: a statement needs `Action` or `NotAction`");
    }
}
