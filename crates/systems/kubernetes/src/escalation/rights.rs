//! What a holder may do in one namespace, or in all of a cluster.

use itertools::{Itertools, iproduct};
use selvage_authority::{Escalation, Known, Targets, Technique};

use crate::clusters::under;
use crate::facts::Facts;
use crate::holding::{Held, Holding};
use crate::request::{ANY, Request};
use crate::rule::Reading;

pub(super) struct Rights<'h, 'a> {
    pub holding: &'h Holding<'a>,
    /// As its bindings name it.
    pub scope: Request<'a>,
    /// The name under which its targets are looked for, and what its being the same cluster rests on.
    pub cluster: &'a str,
    pub doubt: Option<String>,
}

/// One verb on one kind of resource.
pub(super) struct Right<'a> {
    words: String,
    offer: usize,
    /// Empty for all.
    pub names: &'a [String],
}

pub(super) type Shelf = fn(&str, &str) -> String;

impl<'a> Rights<'_, 'a> {
    /// The right on all names if there is one, or else those on some. Each argument is words between spaces.
    pub(super) fn find(&self, verbs: &str, kinds: &str) -> Vec<Right<'a>> {
        let mut found = Vec::new();
        for (held, kind, verb) in iproduct!(self.held(), kinds.split(' '), verbs.split(' ')) {
            for rule in held.rules().filter(|it| it.has_verb(verb) && it.is_on(&self.scope.on(kind), Reading::Exact)) {
                let right =
                    Right { words: format!("{verb} on {kind}"), offer: held.offer, names: &rule.resource_names };
                if right.names.is_empty() {
                    return vec![right];
                }
                found.push(right);
            }
        }
        found
    }

    pub(super) fn on_all(&self, verbs: &str, kinds: &str) -> Option<Right<'a>> {
        self.find(verbs, kinds).pop().filter(|right| right.names.is_empty())
    }

    /// Those of the scope itself come first. A binding for the cluster holds in each of its namespaces.
    pub(super) fn held(&self) -> impl Iterator<Item = &Held<'a>> + Clone {
        let in_cluster =
            self.holding.held.iter().filter(|it| it.scope.cluster == self.scope.cluster && it.scope.resource == ANY);
        let wider = in_cluster.clone().filter(|it| it.scope.namespace == ANY && !self.is_cluster_wide());
        in_cluster.filter(|it| it.scope == self.scope).chain(wider)
    }

    pub(super) fn is_cluster_wide(&self) -> bool {
        self.scope.namespace == ANY
    }

    pub(super) fn key(&self, shelf: Shelf) -> String {
        shelf(self.cluster, self.scope.namespace)
    }

    pub(super) fn under(&self, key: &str) -> impl Iterator<Item = (Known<'a>, &'a Facts)> + use<'a> {
        under(key, self.holding.plain.around)
    }

    /// Those under a key that a right names.
    pub(super) fn named(&self, key: String, right: &Right<'_>) -> Targets {
        match right.names.is_empty() {
            true => Targets::Under(key),
            false => Targets::These(self.under(&key).filter(|it| right.covers(&it.1.name)).map(|it| it.0.id).collect()),
        }
    }

    /// `None` if it rests only on bindings for the whole cluster, since it is then told for that.
    pub(super) fn step(
        &self,
        technique: &'static Technique,
        rights: &[&Right<'_>],
        targets: Targets,
        doubt: Option<&str>,
    ) -> Option<Escalation> {
        let is_own = |right: &&Right<'_>| self.held().any(|it| it.offer == right.offer && it.scope == self.scope);
        let offers = rights.iter().map(|right| &self.holding.plain.holder.offers[right.offer]);
        let doubts = offers.filter_map(|offer| offer.doubt).chain(doubt).chain(self.doubt.as_deref());
        rights.iter().any(is_own).then(|| Escalation {
            rights: rights
                .iter()
                .map(|it| it.words.clone())
                .filter(|_| !self.holding.plain.holder.is_controlled())
                .collect(),
            offers: rights.iter().map(|right| right.offer).collect(),
            doubt: Some(doubts.unique().join("; ")).filter(|doubts| !doubts.is_empty()),
            ..Escalation::new(technique, targets)
        })
    }
}

impl Right<'_> {
    pub(super) fn covers(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|own| own == name)
    }
}
