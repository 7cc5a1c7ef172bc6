//! An AWS principal's Deny statements and permissions boundary.

use itertools::Itertools;
use selvage_aws_policy::{Context, Effect, Patterns, Policy, Statement, Truth};
use selvage_domain::Properties;

use super::{Rights, fitting, intersect, one_action};
use crate::cover::actions_fitting_arn;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Limits {
    denies: Vec<Limit>,
    /// The boundary's Allow statements.
    boundary: Option<Vec<Limit>>,
    unreadable: bool,
}

/// A statement that may apply to the principal.
#[derive(Debug, Clone, PartialEq)]
struct Limit {
    actions: Patterns,
    resources: Patterns,
    /// What it rests on. `None` when it surely applies.
    condition: Option<String>,
}

impl Limits {
    /// `None` for an entity that nothing limits.
    pub(crate) fn read(properties: &Properties) -> Option<Self> {
        let [deny, boundary] = ["deny_policy", "boundary_policy"]
            .map(|key| properties.get(key).filter(|document| !document.is_null()).map(Policy::try_from));
        deny.as_ref().or(boundary.as_ref())?;
        let arn = properties.text("arn").and_then(|arn| arn.parse().ok());
        let context = arn.as_ref().map(Context::of_principal).unwrap_or_default();
        let limits = |policy: &Policy, effect| {
            policy.with_effect(effect).filter_map(|statement| Limit::read(statement, &context)).collect_vec()
        };
        let both = || deny.iter().chain(&boundary);
        let read = Self {
            denies: both().flatten().flat_map(|policy| limits(policy, Effect::Deny)).collect(),
            boundary: boundary.iter().flatten().next().map(|policy| limits(policy, Effect::Allow)),
            unreadable: both().any(Result::is_err),
        };
        (!read.denies.is_empty() || read.boundary.is_some() || read.unreadable).then_some(read)
    }

    /// Takes from `rights` what the limits surely forbid on the whole of `arn`, which may be a pattern.
    pub(crate) fn apply(&self, rights: &mut Rights, arn: &str) {
        let resource = Patterns::resources([arn]);
        if let Some(boundary) = &self.boundary {
            let allows = boundary.iter().filter(|allow| allow.resources.overlaps(&resource)).collect_vec();
            rights.narrow(|action| allows.iter().flat_map(|allow| within(action, &allow.actions)).collect());
            if let [only] = allows[..]
                && only.actions.negated
            {
                rights.not_actions.extend(only.actions.patterns.iter().cloned());
            }
        }
        for deny in self.denies.iter().filter(|deny| deny.condition.is_none() && deny.resources.covers(&resource)) {
            if !deny.actions.negated {
                rights.not_actions.extend(deny.actions.patterns.iter().cloned());
            }
            let spared = deny.actions.clone().negate();
            rights.narrow(|action| if is_void(action, arn, &deny.actions) { vec![] } else { within(action, &spared) });
        }
        rights.not_actions = rights.not_actions.drain(..).sorted().dedup().collect();
        rights.narrow(|action| vec![action.clone()]);
        // One action that is sure makes the access sure.
        let doubts: Option<Vec<_>> = rights.actions.iter().map(|action| self.doubt(action, &resource)).collect();
        rights.condition = doubts.map(|doubts| doubts.iter().sorted().dedup().join("; "));
    }

    fn doubt(&self, action: &str, resource: &Patterns) -> Option<String> {
        if self.unreadable {
            return Some("the holder's Deny statements or permissions boundary could not be read".to_owned());
        }
        let action = one_action(action);
        let is_about = |limit: &&Limit| limit.actions.overlaps(&action) && limit.resources.covers(resource);
        if let Some(condition) = self.denies.iter().filter(is_about).find_map(|deny| deny.condition.as_ref()) {
            return Some(format!("a Deny applies depending on {condition}"));
        }
        match self.boundary.as_ref()?.iter().filter(is_about).map(|allow| allow.condition.as_ref()).min() {
            Some(condition) => Some(format!("the permissions boundary allows it depending on {}", condition?)),
            None => Some("the permissions boundary allows only some of these resources".to_owned()),
        }
    }
}

impl Limit {
    fn read(statement: &Statement, context: &Context) -> Option<Self> {
        let resources = statement.resources.clone().unwrap_or_else(|| Patterns::resources(["*"]));
        let condition = match statement.conditions_hold(context) {
            Truth::False => return None,
            Truth::Unknown => Some(statement.conditions.iter().join(", ")),
            // A variable is compared as plain text, so it would seem to spare less than it does.
            Truth::True if resources.negated && resources.patterns.iter().any(|pattern| pattern.contains("${")) => {
                Some("a policy variable".to_owned())
            }
            Truth::True => None,
        };
        Some(Self { actions: statement.actions.clone(), resources, condition })
    }
}

/// The part of an action pattern that lies in a set.
fn within(action: &str, set: &Patterns) -> Vec<String> {
    if set.negated {
        set.overlaps(&one_action(action)).then(|| action.to_owned()).into_iter().collect()
    } else {
        set.patterns.iter().filter_map(|pattern| intersect(action, pattern)).collect()
    }
}

/// Whether all that `action` could do to this resource is denied, as `*` on a bucket is by a Deny of `s3:*`.
fn is_void(action: &str, arn: &str, denied: &Patterns) -> bool {
    let useful = fitting(action, &actions_fitting_arn(arn));
    !useful.is_empty() && denied.covers(&Patterns::actions(useful))
}
