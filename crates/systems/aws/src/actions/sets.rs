//! The actions of a statement as a set. An action that the table lacks gets a number for as long as a question needs.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Level, Levels};
use selvage_wildcards::{glob_covers, has_wildcard};
use strum::VariantArray;

use super::catalogue::{CATALOGUE, Set, meet};
use crate::arns;

#[derive(Debug)]
pub(crate) struct Actions {
    pub(crate) written: Arc<[String]>,
    pub(crate) included: Vec<Pattern>,
    pub(crate) excluded: Vec<Pattern>,
    /// Those that the table has.
    pub(crate) known: Set,
    /// The positions in `included` of the patterns that match nothing in the table.
    unlisted: Vec<usize>,
    /// Those of the patterns that can match such an action, by [`Pattern::service`].
    open_ended: HashMap<String, Vec<usize>>,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub(crate) text: String,
    folded: String,
    known: Set,
}

/// The table, and after it the patterns in play that match nothing in it. Each of those counts as one action.
#[derive(Debug, Default)]
pub(crate) struct Universe<'a>(Vec<&'a Pattern>);

impl Actions {
    pub(crate) fn new(written: Arc<[String]>, excluded: &[String]) -> Self {
        let compile = |texts: &[String]| texts.iter().map(|text| Pattern::new(text)).collect_vec();
        let (included, excluded) = (compile(&written), compile(excluded));
        let union = |patterns: &[Pattern]| patterns.iter().fold(Set::new(), |all, pattern| all | &pattern.known);
        let unlisted = included.iter().positions(|pattern| pattern.known.is_empty()).collect();
        let open_ended = included.iter().enumerate().filter(|(_, it)| it.known.is_empty() || has_wildcard(&it.folded));
        let open_ended = open_ended.map(|(index, pattern)| (pattern.service().to_owned(), index)).into_group_map();
        Self { known: union(&included) - union(&excluded), open_ended, written, included, excluded, unlisted }
    }

    pub(crate) fn one(action: &str) -> Self {
        Self::new([action.to_owned()].into(), &[])
    }

    pub(crate) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.included.iter().chain(&self.excluded)
    }

    pub(crate) fn unlisted(&self) -> impl Iterator<Item = &Pattern> {
        self.unlisted.iter().map(|&index| &self.included[index])
    }

    fn has_unlisted(&self, action: &Pattern) -> bool {
        let matches = |pattern: &Pattern| glob_covers(&pattern.folded, &action.folded);
        let mut candidates = [action.service(), ""].into_iter().filter_map(|it| self.open_ended.get(it)).flatten();
        candidates.any(|&index| matches(&self.included[index])) && !self.excluded.iter().any(matches)
    }
}

impl Pattern {
    pub(crate) fn new(text: &str) -> Self {
        let folded = text.to_lowercase();
        Self { text: text.to_owned(), known: CATALOGUE.matching(&folded), folded }
    }

    /// Empty unless it spells one out.
    fn service(&self) -> &str {
        self.folded.split_once(':').map(|(service, _)| service).filter(|it| !has_wildcard(it)).unwrap_or_default()
    }

    /// Whether it could be about a resource, for all that is known of an action that the table lacks.
    pub(crate) fn may_fit(&self, arn: &str) -> bool {
        let own = self.folded.split_once(':').map(|(service, _)| service);
        own.zip(arns::service(arn)).is_none_or(|(own, service)| glob_covers(own, service))
    }
}

impl<'a> Universe<'a> {
    pub(crate) fn new(unlisted: impl Iterator<Item = &'a Pattern>) -> Self {
        Self(unlisted.sorted_by_key(|it| (&it.folded, &it.text)).dedup_by(|a, b| a.folded == b.folded).collect())
    }

    pub(crate) fn set<'s>(&self, actions: &'s Actions) -> Cow<'s, Set> {
        self.extended(&actions.known, |action| actions.has_unlisted(action))
    }

    pub(crate) fn matching<'s>(&self, pattern: &'s Pattern) -> Cow<'s, Set> {
        self.extended(&pattern.known, |action| glob_covers(&pattern.folded, &action.folded))
    }

    /// Whether a statement is about any action that the table lacks.
    pub(crate) fn has_unlisted(&self, actions: &Actions) -> bool {
        self.0.iter().any(|action| actions.has_unlisted(action))
    }

    /// The set with those of the unlisted actions that pass a test.
    pub(crate) fn extended<'s>(&self, known: &'s Set, has: impl Fn(&Pattern) -> bool) -> Cow<'s, Set> {
        let mut set = Cow::Borrowed(known);
        self.0.iter().positions(|it| has(it)).for_each(|index| _ = set.to_mut().insert(CATALOGUE.len() + index as u32));
        set
    }

    pub(crate) fn unlisted(&self, number: u32) -> Option<&'a Pattern> {
        self.0.get(number.checked_sub(CATALOGUE.len())? as usize).copied()
    }

    pub(crate) fn name(&self, number: u32) -> String {
        self.unlisted(number).map(|pattern| pattern.text.clone()).unwrap_or_else(|| {
            let (service, name) = CATALOGUE.name(number);
            format!("{service}:{name}")
        })
    }

    /// The actions at a level or above it.
    pub(crate) fn reaching(&self, level: Level) -> Set {
        let levels = Level::VARIANTS.iter().filter(|&&higher| higher >= level);
        let known = levels.fold(Set::new(), |all, &level| all | CATALOGUE.at_level(level));
        self.extended(&known, |action| Levels::by_verb(&action.text).reaches(level)).into_owned()
    }

    pub(crate) fn levels(&self, set: &Set) -> Levels {
        let known = Level::VARIANTS.iter().copied().filter(|&level| meet(CATALOGUE.at_level(level), set));
        let unlisted = set.range(CATALOGUE.len()..).filter_map(|number| self.unlisted(number));
        unlisted.map(|action| Levels::by_verb(&action.text)).chain([known.collect()]).collect()
    }
}
