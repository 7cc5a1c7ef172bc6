//! The rules of the role that a binding names.

use selvage_authority::Surroundings;
use serde::Deserialize;

use crate::clusters::under;
use crate::facts::{Expression, Facts, Selector};
use crate::request::ANY;
use crate::rule::Rule;
use crate::{shelves, stock};

/// A binding's permission has this as its `conditions`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Binding {
    pub role: String,
    /// Of a Role. A ClusterRole has none.
    pub role_namespace: Option<String>,
    /// Its rules are fixed, whatever the cluster's role of that name says.
    pub is_built_in: bool,
    /// Each is `User NAME` or `Group NAME`. A later export of a part of a cluster removes no edge, but replaces these.
    pub subjects: Option<Vec<String>>,
}

impl Binding {
    pub(crate) fn title(&self) -> String {
        match &self.role_namespace {
            Some(namespace) => format!("Role {namespace}/{}", self.role),
            None => self.role.strip_prefix("eks:").map_or_else(|| format!("ClusterRole {}", self.role), str::to_owned),
        }
    }

    /// `None` when the role is not known.
    pub(crate) fn rules<'a>(&self, cluster: &str, around: &'a dyn Surroundings) -> Option<Vec<&'a Rule>> {
        let shelf = shelves::roles(cluster, self.role_namespace.as_deref().unwrap_or(ANY));
        let found = under(&shelves::named(&shelf, &self.role), around).next().filter(|_| !self.is_built_in);
        let stock = || stock::rules(&self.role).filter(|_| self.role_namespace.is_none());
        match found {
            Some((_, role)) => Some(aggregated(role, &shelf, around)),
            None => Some(stock()?.iter().collect()),
        }
    }

    /// Whether roles of its kind were imported, so that an unknown one is likely not to exist.
    pub(crate) fn is_dangling(&self, cluster: &str, around: &dyn Surroundings) -> bool {
        let shelf =
            self.role_namespace.as_ref().map_or(shelves::roles(cluster, ANY), |_| shelves::namespaced_roles(cluster));
        !self.is_built_in && around.has_any(&shelf)
    }
}

/// A controller copies rules into an aggregated role, and the API server reads only that copy. So the selectors add only
/// what a manifest would add once it is applied.
fn aggregated<'a>(role: &'a Facts, shelf: &str, around: &'a dyn Surroundings) -> Vec<&'a Rule> {
    let all: Vec<_> =
        if role.selectors.is_empty() { Vec::new() } else { under(shelf, around).map(|it| it.1).collect() };
    let (mut taken, mut rules, mut next) = (vec![(role, role.is_applied)], Vec::from_iter(&role.rules), 0);
    while let Some(&(outer, is_copied)) = taken.get(next) {
        for &inner in all.iter().filter(|it| outer.selectors.iter().any(|selector| selects(selector, it))) {
            let is_copied = is_copied && inner.is_applied;
            if !taken.iter().any(|&(other, was_copied)| other.name == inner.name && (is_copied || !was_copied)) {
                rules.extend(inner.rules.iter().filter(|_| !is_copied));
                taken.push((inner, is_copied));
            }
        }
        next += 1;
    }
    rules
}

fn selects(selector: &Selector, role: &Facts) -> bool {
    let holds = |Expression { key, operator, values }: &Expression| match (operator.as_str(), role.labels.get(key)) {
        ("In", value) => value.is_some_and(|it| values.contains(it)),
        ("NotIn", value) => value.is_none_or(|it| !values.contains(it)),
        ("Exists", value) => value.is_some(),
        ("DoesNotExist", value) => value.is_none(),
        _ => false,
    };
    selector.match_labels.iter().all(|(key, value)| role.labels.get(key) == Some(value))
        && selector.match_expressions.iter().all(holds)
}
