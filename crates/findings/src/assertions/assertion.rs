//! A company's own rule about who may not reach what.

use std::mem::discriminant;

use itertools::Itertools;
use schemars::JsonSchema;
use selvage_domain::Time;
use serde::{Deserialize, Serialize};

use crate::{Level, Selector, Severity, Traits};

const MAX_ASSERTIONS: usize = 100;
const MAX_ENTRIES: usize = 200;
const MAX_NAME_BYTES: usize = 200;
const MAX_TEXT_BYTES: usize = 2048;

/// Nothing that `from` picks may reach what `to` picks. In each of the two, selectors of one kind are alternatives, and
/// those of different kinds must all hold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Assertion {
    /// Its findings' ids follow from it.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub from: Vec<Selector>,
    pub to: Vec<Selector>,
    /// Access at this level or above is a breach.
    #[serde(default = "default_level")]
    pub level: Level,
    #[serde(default = "default_severity")]
    pub severity: Severity,
    /// What any of these picks may have the access, and so may what runs as it or is a member of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<Selector>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<Exception>,
}

/// A breach that it covers is an accepted finding until its date.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "AssertionException")]
#[non_exhaustive]
pub struct Exception {
    pub from: Vec<Selector>,
    /// With none, all that the assertion protects.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<Selector>,
    pub reason: String,
    pub until: Time,
}

fn default_level() -> Level {
    Level::Read
}

fn default_severity() -> Severity {
    Severity::High
}

impl Assertion {
    pub fn new(name: impl Into<String>, from: Vec<Selector>, to: Vec<Selector>) -> Self {
        let (level, severity, allow, exceptions) = (default_level(), default_severity(), Vec::new(), Vec::new());
        Self { name: name.into(), description: None, from, to, level, severity, allow, exceptions }
    }

    /// Each with its JSON path.
    pub(crate) fn problems(all: &[Self]) -> Vec<String> {
        let mut problems = Vec::new();
        problems.extend((all.len() > MAX_ASSERTIONS).then(|| format!("assertions: give at most {MAX_ASSERTIONS}")));
        let twice = all.iter().map(|it| &it.name).duplicates();
        problems.extend(twice.map(|name| format!("assertions: two are named `{name}`")));
        for (index, assertion) in all.iter().take(MAX_ASSERTIONS).enumerate() {
            problems.extend(assertion.own_problems().into_iter().map(|it| format!("assertions[{index}].{it}")));
        }
        problems
    }

    fn own_problems(&self) -> Vec<String> {
        let is_text = |text: &str, most| !text.trim().is_empty() && text.len() <= most;
        let mut checks = vec![
            ("name".to_owned(), (!is_text(&self.name, MAX_NAME_BYTES)).then_some("expected 1 to 200 bytes")),
            ("from".to_owned(), fault(&self.from, Side::From, true)),
            ("to".to_owned(), fault(&self.to, Side::To, true)),
            ("allow".to_owned(), fault(&self.allow, Side::From, false)),
            ("exceptions".to_owned(), (self.exceptions.len() > MAX_ENTRIES).then_some("give at most 200")),
        ];
        let is_long = self.description.as_ref().is_some_and(|text| text.len() > MAX_TEXT_BYTES);
        checks.push(("description".to_owned(), is_long.then_some("expected at most 2048 bytes")));
        for (index, Exception { from, to, reason, .. }) in self.exceptions.iter().take(MAX_ENTRIES).enumerate() {
            let unexplained = (!is_text(reason, MAX_TEXT_BYTES)).then_some("say why, in at most 2048 bytes");
            let own =
                [("from", fault(from, Side::From, true)), ("to", fault(to, Side::To, false)), ("reason", unexplained)];
            checks.extend(own.map(|(field, fault)| (format!("exceptions[{index}].{field}"), fault)));
        }
        checks.into_iter().filter_map(|(path, fault)| Some(format!("{path}: {}", fault?))).collect()
    }

    pub(super) fn guards_administration(&self) -> bool {
        self.to.contains(&Selector::Admin)
    }

    /// Becoming a read-only role in an account is no write to that account.
    pub(super) fn guards_identities(&self) -> bool {
        self.level <= Level::Read || !self.to.iter().all(is_place)
    }
}

impl Exception {
    pub fn new(from: Vec<Selector>, reason: impl Into<String>, until: Time) -> Self {
        Self { from, to: Vec::new(), reason: reason.into(), until }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    From,
    To,
}

/// A selector on the wrong side would match nothing, and pass for compliance.
fn fault(selectors: &[Selector], side: Side, is_needed: bool) -> Option<&'static str> {
    let misplaced = |selector: &Selector| match (selector, side) {
        (Selector::Admin | Selector::Sensitivity(_), Side::From) => {
            Some("`admin` and `sensitivity:` pick what is reached")
        }
        (Selector::Exposure(_), Side::To) => Some("`exposure:` picks where access starts"),
        _ => (selector.to_string().len() > MAX_TEXT_BYTES).then_some("a selector has at most 2048 bytes"),
    };
    match selectors.len() {
        0 if is_needed => Some("give a selector, such as `account:dev`, or `*` for everything"),
        0..=MAX_ENTRIES => selectors.iter().find_map(misplaced),
        _ => Some("give at most 200 selectors"),
    }
}

/// Whether one of each kind matches. Each tag's key is a kind of its own.
pub(super) fn picks<'a>(selectors: impl Iterator<Item = &'a Selector> + Clone, traits: &Traits) -> bool {
    let is_alike = |a: &Selector, b: &Selector| match (a, b) {
        (Selector::Tag(a, _), Selector::Tag(b, _)) => a.eq_ignore_ascii_case(b),
        _ => discriminant(a) == discriminant(b),
    };
    selectors.clone().all(|own| selectors.clone().any(|other| is_alike(own, other) && other.matches(traits)))
}

/// The same for what is reached. `admin` is an alternative to all that does not just say where.
pub(super) fn picks_target(selectors: &[Selector], traits: &Traits) -> bool {
    let (has_admin, others) =
        (selectors.contains(&Selector::Admin), selectors.iter().filter(|it| **it != Selector::Admin));
    match traits.is_admin {
        true => (has_admin || selectors.iter().all(is_place)) && picks(others.filter(|it| is_place(it)), traits),
        false => (!has_admin || !others.clone().all(is_place)) && picks(others, traits),
    }
}

fn is_place(selector: &Selector) -> bool {
    matches!(selector, Selector::Account(_) | Selector::Unit(_) | Selector::System(_))
}
