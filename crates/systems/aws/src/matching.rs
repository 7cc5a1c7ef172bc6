//! Whether one statement applies to a caller, a resource and a request's keys.

use std::collections::BTreeSet;

use selvage_aws_policy::Effect;

use crate::caller::{Caller, Naming};
use crate::conditions::{Outcome, Resolved, Values, resolve};
use crate::layer::{Layer, Placed};
use crate::{arns, context};

/// What something rests on, as the ends of the sentence "it depends on …". Empty when it is sure.
pub(crate) type Doubts = BTreeSet<String>;

/// A statement with the resources that it lists.
#[derive(Debug, Clone)]
pub(crate) struct Candidate<'a> {
    pub(crate) placed: Placed<'a>,
    /// Set for the holder's own Allows.
    pub(crate) offer: Option<usize>,
    /// `None` for all.
    pub(crate) included: Option<Vec<Resolved<'a>>>,
    pub(crate) excluded: Vec<Resolved<'a>>,
    /// Whole sentences, as a chain has them.
    pub(crate) caveats: Vec<String>,
}

/// A statement that applies, or may.
#[derive(Debug, Clone)]
pub(crate) struct Match<'a> {
    pub(crate) candidate: &'a Candidate<'a>,
    pub(crate) naming: Option<Naming>,
    pub(crate) doubts: Doubts,
    /// For a Deny, the only parts that it applies to. For an Allow, the parts that it leaves out.
    pub(crate) parts: Vec<String>,
}

impl<'a> Candidate<'a> {
    pub(crate) fn new(placed: &Placed<'a>, values: &dyn Values) -> Self {
        let listed = placed.rule.written.resources.as_ref();
        let patterns = listed.map(|listed| listed.patterns.iter().map(|pattern| resolve(pattern, values)).collect());
        let (included, excluded) = match listed.is_some_and(|listed| listed.negated) {
            true => (None, patterns.unwrap_or_default()),
            false => (patterns, Vec::new()),
        };
        Self { placed: placed.clone(), offer: None, included, excluded, caveats: Vec::new() }
    }

    pub(crate) fn effect(&self) -> Effect {
        self.placed.rule.effect()
    }

    /// The patterns within which it can let through what is refused around them.
    pub(crate) fn openings(&self) -> impl Iterator<Item = &str> {
        let patterns = if self.effect() == Effect::Allow { self.included.as_deref() } else { Some(&self.excluded[..]) };
        patterns.into_iter().flatten().filter_map(Resolved::pattern)
    }

    /// The match of a resource's statement with the caller, whatever the action and the part of the resource.
    pub(crate) fn admits(&'a self, caller: &Caller<'_>, values: &dyn Values) -> Option<Match<'a>> {
        let mut found = Match { candidate: self, naming: None, doubts: Doubts::new(), parts: Vec::new() };
        found.check_principals(caller)?;
        found.check_conditions(values, false)?;
        Some(found)
    }

    /// Its match with the caller and with most of `region`. Conditions that differ by action are left for later.
    pub(crate) fn matches(&'a self, caller: &Caller<'_>, region: &str, values: &dyn Values) -> Option<Match<'a>> {
        let mut found = Match { candidate: self, naming: None, doubts: Doubts::new(), parts: Vec::new() };
        found.doubts.extend(self.placed.doubt.map(str::to_owned));
        found.check_resources(region)?;
        if matches!(self.placed.layer, Layer::Resource | Layer::Rcp) {
            found.check_principals(caller)?;
        }
        found.check_conditions(values, false)?;
        Some(found)
    }
}

impl Match<'_> {
    pub(crate) fn is(&self, layer: Layer, effect: Effect) -> bool {
        self.candidate.placed.layer == layer && self.candidate.effect() == effect
    }

    fn check_resources(&mut self, region: &str) -> Option<()> {
        let Candidate { included, excluded, .. } = self.candidate;
        let is_deny = self.candidate.effect() == Effect::Deny;
        let covering = |patterns: &[Resolved<'_>]| {
            let covering = patterns.iter().filter(|it| it.pattern().is_some_and(|it| arns::covers(it, region)));
            covering.map(|pattern| matches!(pattern, Resolved::Exact(_))).max()
        };
        let parts = |patterns: &[Resolved<'_>]| -> Vec<String> {
            let patterns = patterns.iter().filter_map(Resolved::pattern);
            patterns.filter_map(|pattern| arns::intersection(pattern, region)).collect()
        };
        let is_surely = match (included.as_deref().map_or(Some(true), covering), covering(excluded)) {
            (_, Some(true)) => return None,
            (None, _) => {
                self.parts = parts(included.as_deref().filter(|_| is_deny)?);
                return (!self.parts.is_empty()).then_some(());
            }
            (Some(is_exact), is_excluded) => is_exact && is_excluded.is_none(),
        };
        self.doubts.extend((!is_surely).then(|| "a policy variable".to_owned()));
        self.parts = if is_deny { Vec::new() } else { parts(excluded) };
        Some(())
    }

    fn check_principals(&mut self, caller: &Caller<'_>) -> Option<()> {
        let rule = self.candidate.placed.rule;
        let (naming, is_deny) = (caller.naming(rule), rule.effect() == Effect::Deny);
        let doubt = match (rule.written.principals.as_ref().is_some_and(|it| it.negated), naming) {
            (false, None) => return None,
            (false, Some(Naming::Session)) if is_deny => Some("the session's name"),
            (false, Some(_)) | (true, None) => None,
            // AWS applies such a Deny to whoever has a boundary, listed or not.
            (true, Some(_)) if is_deny && caller.bounded.is_some() => None,
            (true, Some(Naming::Account)) if is_deny => {
                Some("how AWS reads a NotPrincipal that lists only the account")
            }
            (true, Some(_)) => return None,
        };
        self.naming = naming.or(Some(Naming::Itself));
        self.doubts.extend(doubt.map(str::to_owned));
        Some(())
    }

    /// Checks the conditions that differ by action, or else all the others.
    pub(crate) fn check_conditions(&mut self, values: &dyn Values, by_action: bool) -> Option<()> {
        let rule = self.candidate.placed.rule;
        for test in rule.tests.iter().filter(|test| context::carriers(&test.key).is_some() == by_action) {
            match test.outcome(rule.effect(), values) {
                Outcome::Fails => return None,
                Outcome::Holds => {}
                Outcome::Depends => _ = self.doubts.insert(test.to_string()),
                Outcome::InPart => self.parts.push(format!("where {test}")),
            }
        }
        Some(())
    }
}
