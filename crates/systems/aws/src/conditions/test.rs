//! One key under one operator.

use std::borrow::Cow;
use std::fmt;

use itertools::Itertools;
use selvage_aws_policy::{Condition, Effect, Truth};
use selvage_wildcards::{globs_overlap, has_wildcard};

use super::operators::compare;
use super::value::{Resolved, Value, Values, resolve};

/// Policies use the values of these keys as shared secrets, and importers put [`WITHHELD`] in their place.
const SECRET_KEYS: [&str; 3] = ["sts:externalid", "aws:referer", "aws:useragent"];
const WITHHELD: &str = "(withheld)";
const VALUES_SHOWN: usize = 5;

#[derive(Debug)]
pub(crate) struct Test {
    pub(crate) written: Condition,
    /// In lower case, as `operator` is.
    pub(crate) key: String,
    operator: String,
    pub(crate) negated: bool,
    if_exists: bool,
    /// Whether all of a request's values must fit, or any. `None` without a quantifier.
    for_all: Option<bool>,
}

/// What a condition means for its statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Fails,
    Holds,
    Depends,
    /// A Deny that holds for only some of the resources.
    InPart,
}

impl Test {
    pub(crate) fn new(written: &Condition) -> Self {
        let operator = written.operator.to_lowercase();
        let (quantifier, operator) = operator.split_once(':').unwrap_or(("", &operator));
        Self {
            written: written.clone(),
            key: written.key.to_lowercase(),
            operator: operator.trim_end_matches("ifexists").replace("not", ""),
            negated: operator.contains("not"),
            if_exists: operator.ends_with("ifexists"),
            for_all: (!quantifier.is_empty()).then_some(quantifier == "forallvalues"),
        }
    }

    /// Whether a request that lacks the key meets it.
    pub(crate) fn holds_without_key(&self) -> bool {
        match self.operator.as_str() {
            "null" => self.wants_null(true),
            _ => self.if_exists || self.for_all.unwrap_or(self.negated),
        }
    }

    /// A caller is taken to choose what suits it: to meet an Allow, and to escape a Deny.
    pub(crate) fn outcome(&self, effect: Effect, values: &dyn Values) -> Outcome {
        let is_allow = effect == Effect::Allow;
        let wanted = self.written.values.iter().map(|value| resolve(value, values)).collect_vec();
        let varies = wanted.iter().any(|value| matches!(value, Resolved::Widened { varies: true, .. }));
        let suiting = if is_allow { Outcome::Holds } else { Outcome::Fails };
        let in_part = if is_allow { Outcome::Depends } else { Outcome::InPart };
        let truth = match values.get(&self.key) {
            Value::Absent => self.holds_without_key().into(),
            Value::Known(actual) => self.holds_for(&actual, &wanted),
            // Whoever it is, it need not be the root user, whom Control Tower denies everything.
            Value::Unknown if !is_allow && self.names_only_root() => Truth::False,
            Value::Unknown => Truth::Unknown,
            Value::Outside(organizations) => self.holds_outside(organizations, &wanted),
            Value::Chosen => return suiting,
            Value::Usually(usual) if self.holds_for(&[usual.into()], &wanted) == is_allow.into() => return suiting,
            Value::Usually(_) => Truth::Unknown,
            Value::Varies(usual) => match usual.map(|usual| self.holds_for(&[usual], &wanted)) {
                Some(Truth::True) if is_allow => Truth::True,
                Some(Truth::True) => Truth::Unknown,
                _ => return in_part,
            },
        };
        match truth {
            Truth::False => Outcome::Fails,
            Truth::True => Outcome::Holds,
            Truth::Unknown if varies => in_part,
            Truth::Unknown => Outcome::Depends,
        }
    }

    fn holds_for(&self, actual: &[Cow<'_, str>], wanted: &[Resolved<'_>]) -> Truth {
        if self.operator == "null" {
            return self.wants_null(false).into();
        }
        let each = actual.iter().map(|actual| {
            let fits = Truth::any(wanted.iter().map(|wanted| self.fits(wanted, actual)));
            if self.negated { !fits } else { fits }
        });
        if self.for_all.unwrap_or(self.negated) { Truth::all(each) } else { Truth::any(each) }
    }

    fn fits(&self, wanted: &Resolved<'_>, actual: &str) -> Truth {
        match wanted {
            Resolved::Exact(wanted) if wanted == WITHHELD => Truth::Unknown,
            Resolved::Exact(wanted) => compare(&self.operator, wanted, actual).map_or(Truth::Unknown, Truth::from),
            Resolved::Widened { pattern, .. } if globs_overlap(&pattern.to_lowercase(), &actual.to_lowercase()) => {
                Truth::Unknown
            }
            Resolved::Widened { .. } | Resolved::Nothing => Truth::False,
        }
    }

    /// It is decided if it names only organisations that the account is not in, and having none makes no difference.
    fn holds_outside(&self, organizations: &[&str], wanted: &[Resolved<'_>]) -> Truth {
        let is_listed = |id: &str| !has_wildcard(id) && organizations.contains(&id);
        let names_listed = |value: &Resolved<'_>| value.pattern().is_none_or(|it| it.split('/').take(1).all(is_listed));
        let is_decided =
            self.operator != "null" && wanted.iter().all(names_listed) && self.holds_without_key() == self.negated;
        if is_decided { self.negated.into() } else { Truth::Unknown }
    }

    fn names_only_root(&self) -> bool {
        self.key == "aws:principalarn" && !self.negated && self.written.values.iter().all(|arn| arn.ends_with(":root"))
    }

    fn wants_null(&self, is_null: bool) -> bool {
        self.written.values.iter().any(|value| value.eq_ignore_ascii_case("true") == is_null)
    }

    /// The condition as it may be shown.
    pub(crate) fn masked(&self) -> Condition {
        let mut condition = self.written.clone();
        if SECRET_KEYS.contains(&self.key.as_str()) && self.operator != "null" {
            condition.values = [WITHHELD.to_owned()].into();
        }
        condition
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Condition { operator, key, values, .. } = self.masked();
        write!(f, "{operator} {key} {}", values.iter().take(VALUES_SHOWN).format(", "))?;
        match values.len().saturating_sub(VALUES_SHOWN) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}
