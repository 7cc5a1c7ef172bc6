//! What a permission lets one holder do to one resource.

mod limits;

use std::sync::Arc;

use itertools::Itertools;
use selvage_aws_policy::{Patterns, glob_covers, globs_overlap};
use selvage_domain::Properties;
use serde_json::{Map, Value};

use crate::graph::Node;

pub(crate) use limits::Limits;

/// What a permission says, or one block of a role definition.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Permit {
    /// Empty when the connector does not say.
    actions: Arc<[String]>,
    not_actions: Vec<String>,
    not_resources: Vec<String>,
    pub admin: bool,
    /// What a block rests on. A permission's own conditions are on its edges.
    pub condition: Option<String>,
}

/// Narrows a grant to one question. The default asks about everything.
#[derive(Debug, Clone, Default)]
pub(crate) struct Focus {
    /// The concrete ARN that is asked about, in place of the pattern that covers it.
    pub arn: Option<String>,
    /// The action that is asked about. It may hold wildcards.
    pub action: Option<String>,
    /// Patterns for the actions that make sense on the resource. Empty when any may.
    pub fitting: Vec<String>,
    /// The one destination that is asked about.
    pub destination: Option<Node>,
    /// Only permissions marked `admin` count.
    pub admin: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Rights {
    actions: Arc<[String]>,
    not_actions: Vec<String>,
    /// What all the actions rest on.
    pub condition: Option<String>,
}

impl Permit {
    pub(crate) fn read(map: &Map<String, Value>) -> Self {
        let [actions, not_actions, not_resources] =
            ["actions", "not_actions", "not_resources"].map(|key| texts(map.get(key)));
        // `NotAction` alone allows everything else.
        let actions = if actions.is_empty() && !not_actions.is_empty() { vec!["*".to_owned()] } else { actions };
        Self {
            actions: actions.into(),
            not_actions,
            not_resources,
            admin: map.get("admin") == Some(&Value::Bool(true)),
            condition: None,
        }
    }

    /// A role's `permissions`, or failing those its `default_permissions`. One block's exclusions take nothing from
    /// another.
    pub(crate) fn of_definition(properties: &Properties) -> Vec<Self> {
        let blocks = properties.get("permissions").or_else(|| properties.get("default_permissions"));
        let blocks = blocks.iter().filter_map(Value::as_array).flatten().filter_map(Value::as_object);
        let read = |block: &Map<_, _>| Self { condition: texts(block.get("condition")).pop(), ..Self::read(block) };
        blocks.map(read).filter(|permit| !permit.is_unstated()).sorted().collect()
    }

    pub(crate) fn is_unstated(&self) -> bool {
        self.actions.is_empty()
    }

    /// `None` when nothing is left. `arn` is the resource that the permission applies to.
    pub(crate) fn rights(&self, arn: Option<&str>, limits: Option<&Limits>, focus: &Focus) -> Option<Rights> {
        let arn = focus.arn.as_deref().or(arn).unwrap_or("*");
        if self.not_resources.iter().any(|excluded| glob_covers(excluded, arn)) {
            return None;
        }
        let mut rights =
            Rights { actions: Arc::clone(&self.actions), not_actions: self.not_actions.clone(), condition: None };
        if self.is_unstated() {
            return focus.action.is_none().then_some(rights);
        }
        if let Some(action) = &focus.action {
            rights.narrow(|granted| intersect(granted, action).into_iter().collect());
        } else if !focus.fitting.is_empty() {
            rights.narrow(|granted| fitting(granted, &focus.fitting));
        }
        if let Some(limits) = limits {
            limits.apply(&mut rights, arn);
        }
        (!rights.actions.is_empty()).then_some(rights)
    }
}

impl Rights {
    /// Replaces each action with what is left of it, and drops what the exclusions then cover or no longer touch.
    fn narrow(&mut self, left_of: impl FnMut(&String) -> Vec<String>) {
        let excluded = Patterns::actions(&self.not_actions);
        let left = self.actions.iter().flat_map(left_of).filter(|action| !excluded.covers(&one_action(action)));
        self.actions = left.sorted().dedup().collect();
        let granted = Patterns::actions(self.actions.iter());
        self.not_actions.retain(|excluded| granted.overlaps(&one_action(excluded)));
    }

    /// All the actions, and the exclusions that no other permission makes up for.
    pub(crate) fn union(all: &[&Self]) -> (Arc<[String]>, Vec<String>) {
        if let [only] = all {
            return (Arc::clone(&only.actions), only.not_actions.clone());
        }
        let actions = all.iter().flat_map(|rights| rights.actions.iter()).sorted().dedup().cloned().collect();
        let exclusions = all.iter().flat_map(|rights| &rights.not_actions).sorted().dedup();
        (actions, exclusions.filter(|excluded| !all.iter().any(|rights| rights.allow(excluded))).cloned().collect())
    }

    fn allow(&self, action: &str) -> bool {
        let action = one_action(action);
        Patterns::actions(self.actions.iter()).covers(&action)
            && !Patterns::actions(&self.not_actions).overlaps(&action)
    }
}

/// What is left of an action among those that make sense on a resource. A bare word such as `read` names no service.
pub(crate) fn fitting(action: &str, patterns: &[String]) -> Vec<String> {
    if !action.contains([':', '/', '*']) {
        return vec![action.to_owned()];
    }
    patterns.iter().filter_map(|pattern| intersect(action, pattern)).collect()
}

/// The narrower of two action patterns. Where they only overlap it is `granted`, which errs towards showing access.
fn intersect(granted: &str, other: &str) -> Option<String> {
    let (ours, theirs) = (granted.to_lowercase(), other.to_lowercase());
    let is_wider = ours != theirs && glob_covers(&ours, &theirs);
    globs_overlap(&ours, &theirs).then(|| if is_wider { other } else { granted }.to_owned())
}

fn one_action(action: &str) -> Patterns {
    Patterns::actions([action])
}

fn texts(value: Option<&Value>) -> Vec<String> {
    let values = value.map_or(&[][..], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    values.iter().filter_map(Value::as_str).sorted().dedup().map(str::to_owned).collect()
}
