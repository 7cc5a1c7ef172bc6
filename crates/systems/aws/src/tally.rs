//! Adds up rulings into one award.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Award, ConditionalActions, Limit, Rights, Terms};
use selvage_aws_policy::Effect;
use selvage_domain::EntityId;

use crate::actions::{Actions, Pattern, Set, Speller, Universe};
use crate::arns;
use crate::layer::Layer;
use crate::ruling::{Request, Ways};
use crate::statement::Rule;

#[derive(Default)]
pub(crate) struct Tally {
    sure: Set,
    doubtful: BTreeMap<String, Set>,
    /// The actions that can be about the regions that were looked at.
    pub(crate) fitting: Set,
    /// Whether what each gives is sure.
    offers: BTreeMap<usize, bool>,
    policy: Option<(EntityId, bool)>,
    allows: Vec<Arc<Actions>>,
    hints: Vec<Arc<Actions>>,
    pub(crate) limits: BTreeMap<Limit, Taken>,
    /// The regions in which anything is allowed.
    regions: Vec<String>,
}

/// What a limit takes away, where it takes only a part.
#[derive(Default)]
pub(crate) struct Taken {
    pub(crate) parts: BTreeSet<String>,
    pub(crate) actions: BTreeSet<String>,
}

impl Tally {
    pub(crate) fn add(
        &mut self,
        class: &Set,
        request: &Request<'_>,
        region: &str,
        caveat: Option<&str>,
        universe: &Universe<'_>,
    ) {
        let ruling = request.rule();
        for found in &ruling.limits {
            let placed = &found.candidate.placed;
            let taken = self.limits.entry(Limit::new(placed.layer.id(), placed.by, placed.rule.sid())).or_default();
            taken.parts.extend(found.parts.iter().cloned());
            if placed.rule.effect() == Effect::Deny && (!found.parts.is_empty() || placed.layer == Layer::Resource) {
                let touches = |pattern: &&Pattern| !universe.matching(pattern).is_disjoint(class);
                taken.actions.extend(placed.rule.actions.included.iter().filter(touches).map(|it| it.text.clone()));
            }
        }
        for (layer, by) in &ruling.lacks {
            self.limits.entry(Limit::new(layer.id(), *by, None)).or_default();
        }
        let limiting = request.matches.iter().filter(|found| !found.is(Layer::Identity, Effect::Allow));
        note(&mut self.hints, limiting.map(|found| found.candidate.placed.rule));
        note(&mut self.allows, ruling.ways_in.iter().map(|(found, _)| found.candidate.placed.rule));

        for (found, caveats) in &ruling.ways_in {
            let is_sure = caveats.is_empty() && caveat.is_none();
            if let Some(offer) = found.candidate.offer {
                *self.offers.entry(offer).or_default() |= is_sure;
            }
            if found.candidate.placed.layer == Layer::Resource || request.ways == Ways::Admitted {
                let was_sure = self.policy.is_some_and(|(_, was_sure)| was_sure);
                self.policy = request.resource.policy_id.map(|id| (id, is_sure || was_sure));
            }
        }
        let Some(best) = ruling.ways_in.iter().map(|(_, caveats)| caveats).min_by_key(|it| (it.len(), *it)) else {
            return;
        };
        match best.iter().map(String::as_str).chain(caveat).join("; ") {
            condition if condition.is_empty() => self.sure |= class,
            condition => *self.doubtful.entry(condition).or_default() |= class,
        }
        if !self.regions.iter().any(|known| arns::covers(known, region)) {
            self.regions.push(region.to_owned());
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.regions.is_empty()
    }

    /// For one action: what the surest way to have it rests on, and the offers that give it so. `None` if it is refused.
    pub(crate) fn surest(&self) -> Option<(Option<&str>, Vec<usize>)> {
        let doubt = self.doubtful.keys().filter(|_| self.sure.is_empty()).min_by_key(|doubt| doubt.len());
        let offers = self.offers.iter().filter(|(_, is_sure)| **is_sure || doubt.is_some()).map(|(&offer, _)| offer);
        (!self.is_empty()).then(|| (doubt.map(String::as_str), offers.collect()))
    }

    /// The resource policy that gives some of it, and the limits that bear on it.
    pub(crate) fn entity_ids(&self) -> impl Iterator<Item = EntityId> {
        self.policy.map(|(id, _)| id).into_iter().chain(self.limits.keys().map(|limit| limit.entity_id))
    }

    /// Whether it holds on all of these regions, with nothing carved out.
    pub(crate) fn is_whole(&self, wholes: &[String]) -> bool {
        wholes.iter().all(|it| self.regions.contains(it)) && self.limits.values().all(|taken| taken.parts.is_empty())
    }

    /// The actions that it has so far, sure or not.
    pub(crate) fn all(&self) -> Set {
        self.doubtful.values().fold(self.sure.clone(), |all, set| all | set)
    }

    /// `wholes` are the regions that together are all that was asked about.
    pub(crate) fn award(self, destination_id: EntityId, wholes: &[String], wording: Wording<'_>) -> Option<Award> {
        let (all, none) = (self.all(), Set::new());
        (!all.is_empty()).then_some(())?;
        let Wording { universe, asked, spells_out_star } = wording;
        let hints = asked.into_iter().chain(self.hints.iter().map(Arc::as_ref)).flat_map(Actions::patterns);
        let allows = self.allows.iter().map(Arc::as_ref).collect();
        let speller = Speller { universe, allows, hints: hints.collect(), fitting: &self.fitting, spells_out_star };

        let (mut told, mut conditional) = (self.sure.clone(), Vec::new());
        for (condition, set) in self.doubtful.into_iter().sorted_by_key(|(condition, _)| condition.len()) {
            let own = set - &told;
            // A few actions are named for themselves. Only the bulk of them may go by a wildcard that has sure ones too.
            let tolerated = if own.len() > self.sure.len() { &self.sure } else { &none };
            conditional
                .extend((!own.is_empty()).then(|| ConditionalActions::new(condition, speller.spell(&own, tolerated))));
            told |= own;
        }
        let list = match &conditional[..] {
            [only] if self.sure.is_empty() => only.list.clone(),
            _ => speller.spell(&all, &none),
        };
        let limits = self.limits.into_iter().map(|(mut limit, Taken { parts, actions })| {
            limit.actions = actions.into_iter().filter(|_| !parts.is_empty()).collect();
            limit.parts = parts.into_iter().collect();
            limit
        });
        let is_whole = wholes.iter().all(|whole| self.regions.contains(whole));
        let terms = Terms {
            levels: universe.levels(&all),
            sure_levels: universe.levels(&self.sure),
            sure: (!conditional.is_empty() && !self.sure.is_empty()).then(|| speller.spell(&self.sure, &none)),
            conditional,
            limits: limits.collect(),
            parts: self.regions.into_iter().filter(|_| !is_whole).sorted().collect(),
        };
        let rights = Rights { actions: list.actions, not_actions: list.not_actions, terms };
        Some(Award { destination_id, offers: self.offers.into_iter().collect(), policy: self.policy, rights })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Wording<'a> {
    pub(crate) universe: &'a Universe<'a>,
    pub(crate) asked: Option<&'a Actions>,
    pub(crate) spells_out_star: bool,
}

fn note<'a>(known: &mut Vec<Arc<Actions>>, rules: impl Iterator<Item = &'a Rule>) {
    for rule in rules {
        if !known.iter().any(|known| Arc::ptr_eq(known, &rule.actions)) {
            known.push(Arc::clone(&rule.actions));
        }
    }
}
