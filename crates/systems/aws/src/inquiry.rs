//! Decides many requests at once. Resources that the same statements match are one region, and actions that the same
//! statements match are one class, so each pair of a region and a class needs one ruling.

use std::borrow::Cow;

use itertools::Itertools;
use selvage_aws_policy::Effect;

use crate::actions::{CATALOGUE, Set, Universe, meet};
use crate::arns;
use crate::caller::Caller;
use crate::context::{self, Context};
use crate::layer::Layer;
use crate::matching::{Candidate, Match};
use crate::protection::Protection;
use crate::resource::Resource;
use crate::ruling::{Request, Ways};
use crate::statement::Rule;

/// Only policies made to do so could give more.
const MAX_REGIONS: usize = 500;

pub(crate) struct Inquiry<'a> {
    pub(crate) caller: &'a Caller<'a>,
    pub(crate) resource: &'a Resource<'a>,
    pub(crate) given: &'a [(String, String)],
    pub(crate) universe: &'a Universe<'a>,
    pub(crate) ways: Ways,
    candidates: Vec<Candidate<'a>>,
}

pub(crate) struct Region {
    pub(crate) arn: String,
    /// It is less than the part that was asked about.
    pub(crate) is_narrowed: bool,
    /// Set when nothing shows that there is anything in it.
    pub(crate) doubt: Option<String>,
}

impl<'a> Inquiry<'a> {
    /// `allows` are the holder's own that count. Of the other statements, those that do not `bear` are left out.
    pub(crate) fn new(
        context: Context<'a>,
        resource: &'a Resource<'a>,
        universe: &'a Universe<'a>,
        ways: Ways,
        allows: Vec<Candidate<'a>>,
        bears: impl Fn(&Rule) -> bool,
    ) -> Self {
        let Context { caller, given, .. } = context;
        let under_controls = !caller.is_service_linked();
        let controls = [&caller.standing.scps, &resource.standing.rcps].into_iter().filter(|_| under_controls);
        let others = controls.flat_map(|it| &it.statements).chain(&caller.statements).chain(&resource.statements);
        let (others, context) = (others.filter(|it| bears(it.rule)), Context { resource: Some(resource), ..context });
        let candidates = allows.into_iter().chain(others.map(|placed| Candidate::new(placed, &context))).collect();
        Self { caller, resource, given, universe, ways, candidates }
    }

    /// `part` itself, and each piece of it that some statements open and others do not.
    pub(crate) fn regions(&self, part: &str, wanted: &Set) -> Vec<Region> {
        let mut regions = vec![Region { arn: part.to_owned(), is_narrowed: false, doubt: None }];
        let cuts = |it: &&Candidate<'_>| it.openings().any(|pattern| !arns::covers(pattern, part));
        let bears = |it: &&Candidate<'_>| meet(&self.universe.set(&it.placed.rule.actions), wanted);
        let bearing = self.candidates.iter().filter(cuts).filter(bears);
        // The Allows of one layer are alternatives, so they need not be cut by each other.
        let by_layer = bearing.into_group_map_by(|it| (it.placed.layer, it.effect(), it.placed.node));
        for (_, candidates) in by_layer.into_iter().sorted_by_key(|(key, _)| *key) {
            let patterns =
                candidates.iter().flat_map(|it| it.openings()).filter(|pattern| !arns::covers(pattern, part));
            let pieces = patterns.cartesian_product(&regions).filter_map(|(pattern, region)| region.cut(pattern));
            for piece in pieces.collect_vec() {
                if regions.len() < MAX_REGIONS && regions.iter().all(|region| region.arn != piece.arn) {
                    regions.push(piece);
                }
            }
        }
        regions
    }

    /// Calls `each` for every class of the wanted actions. Unless `even_unoffered`, only for those that something allows.
    pub(crate) fn classes(
        &self,
        region: &str,
        wanted: &Set,
        even_unoffered: bool,
        mut each: impl FnMut(&Set, &Request<'_>),
    ) {
        let context = Context { caller: self.caller, resource: Some(self.resource), action: None, given: self.given };
        let is_source = |it: &&Candidate<'_>| {
            let is_direct = it.placed.layer == Layer::Resource && matches!(self.ways, Ways::All | Ways::Admitted);
            it.effect() == Effect::Allow && (it.placed.layer == Layer::Identity || is_direct)
        };
        let found = |candidate, among: &Set| self.find(candidate, region, &context, among);
        let mut matches = self.candidates.iter().filter(is_source).filter_map(|it| found(it, wanted)).collect_vec();
        let offered = matches.iter().fold(Set::new(), |all, (_, actions)| all | actions);
        let wanted = if even_unoffered { wanted } else { &offered };
        if wanted.is_empty() {
            return;
        }
        matches.extend(self.candidates.iter().filter(|it| !is_source(it)).filter_map(|it| found(it, wanted)));

        let tests = matches.iter().flat_map(|(found, _)| &found.candidate.placed.rule.tests);
        let carriers = tests.filter_map(|test| context::carriers(&test.key)).flatten().copied();
        let special =
            carriers.chain(self.resource.is_role.then_some("sts:*")).map(|it| CATALOGUE.matching(&it.to_lowercase()));
        let protected = Protection::of(&self.resource.arn, self.caller)
            .map(|it| it.actions().fold(Set::new(), |all, action| all | CATALOGUE.matching(action)));
        let special = special.chain(protected);
        let dividers = matches.iter().map(|(_, actions)| Cow::Borrowed(actions)).chain(special.map(Cow::Owned));
        let dividers = dividers.take(if wanted.len() == 1 { 0 } else { usize::MAX });
        for class in dividers.fold(vec![wanted.clone()], |classes, divider| divide(classes, &divider)) {
            let Some(number) = class.min() else { continue };
            let action = &self.universe.name(number);
            let applying = matches.iter().filter(|(_, actions)| actions.contains(number)).filter_map(|(found, _)| {
                let mut found = found.clone();
                found.check_conditions(&Context { action: Some(action), ..context }, true).map(|()| found)
            });
            let (caller, resource, ways) = (self.caller, self.resource, self.ways);
            each(&class, &Request { caller, resource, action, matches: &applying.collect_vec(), ways });
        }
    }

    /// The statement's match, and which of the actions it is about.
    fn find<'s>(
        &'s self,
        candidate: &'s Candidate<'a>,
        region: &str,
        context: &Context<'_>,
        among: &Set,
    ) -> Option<(Match<'s>, Set)> {
        let listed = self.universe.set(&candidate.placed.rule.actions);
        let mut actions =
            if among.len() == 1 { meet(among, &listed).then(|| among.clone())? } else { among & &*listed };
        if candidate.placed.layer == Layer::Rcp {
            actions &= &CATALOGUE.under_rcps;
        }
        let found = (!actions.is_empty()).then(|| candidate.matches(self.caller, region, context))??;
        let named_parts = found.parts.iter().filter(|part| part.starts_with("arn:")).collect_vec();
        if candidate.effect() == Effect::Deny && !named_parts.is_empty() {
            actions &= named_parts.iter().fold(Set::new(), |all, part| all | CATALOGUE.fitting(part));
        }
        Some((found, actions))
    }
}

impl Region {
    fn cut(&self, pattern: &str) -> Option<Self> {
        let arn = arns::intersection(pattern, &self.arn).filter(|arn| *arn != self.arn)?;
        let is_by_chance = !arns::names_whole_of(pattern, &self.arn);
        // An object can have any name, but nobody calls an alias or an index after another resource.
        (!is_by_chance || arns::is_in_bucket(&arn)).then_some(())?;
        let doubt = is_by_chance.then(|| format!("it holds only for objects that fit {arn}"));
        Some(Self { arn, is_narrowed: true, doubt: doubt.or_else(|| self.doubt.clone()) })
    }
}

fn divide(classes: Vec<Set>, divider: &Set) -> Vec<Set> {
    let mut divided = Vec::with_capacity(classes.len() + 1);
    for class in classes {
        match class.is_subset(divider) || !meet(&class, divider) {
            true => divided.push(class),
            false => divided.extend([&class & divider, class - divider]),
        }
    }
    divided
}
