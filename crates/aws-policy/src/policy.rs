//! Policies and their statements.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::{RawPolicy, RawStatement};
use crate::{Condition, Context, Patterns, Principals, Truth};

/// A policy document. It reads from an object, from JSON text or from URL-encoded JSON text, and is written with every
/// list sorted, so two documents that differ only in order or spelling are equal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "RawPolicy")]
pub struct Policy {
    statements: Vec<Statement>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "RawStatement", into = "RawStatement")]
pub struct Statement {
    pub effect: Effect,
    /// Only trust and resource policies have them.
    pub principals: Option<Principals>,
    pub actions: Patterns,
    /// A trust policy has none: it is about the role that it is on.
    pub resources: Option<Patterns>,
    /// All must hold. Sorted.
    pub conditions: Vec<Condition>,
    pub sid: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Effect {
    Allow,
    Deny,
}

impl Policy {
    /// Sorted, without repeats.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    pub fn with_effect(&self, effect: Effect) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(move |statement| statement.effect == effect)
    }

    /// The statements with this effect whose actions include `action`.
    pub fn about(&self, effect: Effect, action: &str) -> impl Iterator<Item = &Statement> {
        self.with_effect(effect).filter(move |statement| statement.actions.matches(action))
    }
}

impl FromIterator<Statement> for Policy {
    fn from_iter<I: IntoIterator<Item = Statement>>(statements: I) -> Self {
        let mut statements: Vec<_> = statements.into_iter().collect();
        statements.sort();
        statements.dedup();
        Self { statements }
    }
}

impl Statement {
    /// Whether the action and the resource both fit, whatever the principal and the conditions.
    pub fn is_about(&self, action: &str, resource: &str) -> bool {
        self.actions.matches(action) && self.resources.as_ref().is_none_or(|resources| resources.matches(resource))
    }

    pub fn conditions_hold(&self, context: &Context) -> Truth {
        Truth::all(self.conditions.iter().map(|condition| condition.evaluate(context)))
    }
}
