//! What is marked sensitive, and what probably should be. A guess opens no finding until it is in the settings.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use selvage_domain::{Entity, EntityId};
use selvage_path_materializer::Target;
use selvage_systems::SYSTEMS;

use crate::Sensitivity::{Confidential, Restricted};
use crate::marks::{Mark, Marker, Spellings, TAG};
use crate::{FindingSettings, Sensitivity};

const STATE: &str = "infrastructure state, which holds secrets";
const PERSONAL: &str = "personal data, by its name";
const NAMES: [(&str, Sensitivity, &str); 16] = [
    ("*tfstate*", Restricted, STATE),
    ("*terraform*state*", Restricted, STATE),
    ("*tf-state*", Restricted, STATE),
    ("*pulumi*state*", Restricted, STATE),
    ("*pii*", Restricted, PERSONAL),
    ("*payroll*", Restricted, PERSONAL),
    ("*salar*", Restricted, PERSONAL),
    ("*patient*", Restricted, PERSONAL),
    ("*cardholder*", Restricted, PERSONAL),
    ("*secret*", Restricted, "secrets, by their name"),
    ("*password*", Restricted, "secrets, by their name"),
    ("*credential*", Restricted, "secrets, by their name"),
    ("*customer*", Confidential, "customers' data, by its name"),
    ("*payment*", Confidential, "financial data, by its name"),
    ("*financ*", Confidential, "financial data, by its name"),
    ("*backup*", Confidential, "backups, by their name"),
];

/// Keys and values of tags are compared by their letters and digits alone.
const CLASSIFYING: [&str; 7] =
    ["classification", "sensitivity", "confidentiality", "dataclass", "datacategory", "datatype", "compliance"];
const RESTRICTED_LABELS: [&str; 12] = [
    "restricted",
    "secret",
    "topsecret",
    "highlyconfidential",
    "strictlyconfidential",
    "high",
    "critical",
    "pii",
    "phi",
    "pci",
    "pcidss",
    "hipaa",
];
const MILDER_LABELS: [&str; 5] = ["confidential", "sensitive", "private", "personaldata", "gdpr"];

/// Goes through a tenant's resources.
#[doc(hidden)]
pub struct Survey {
    marker: Marker,
    /// By the name of the asset.
    marked: BTreeMap<String, Marked>,
    /// By pattern. `None` when no guesses are wanted.
    guesses: Option<BTreeMap<String, Guess>>,
    /// The tenant's patterns that no resource has fitted. They are crossed off only along with guessing.
    unmatched: BTreeSet<String>,
}

/// One sensitive thing.
#[doc(hidden)]
pub struct Marked {
    pub name: String,
    pub sensitivity: Sensitivity,
    pub target: Option<Target>,
    /// The one that is the whole of it comes first. Empty when only the settings name it.
    pub entity_ids: Vec<EntityId>,
}

#[doc(hidden)]
pub struct Guess {
    pub pattern: String,
    pub sensitivity: Sensitivity,
    pub reason: &'static str,
    /// All that the pattern would mark, by name: an entity for each, and whether that is a wildcard.
    pub matches: BTreeMap<String, (EntityId, bool)>,
    /// A tag says more than a kind of resource, and that more than a name.
    rank: usize,
}

impl Survey {
    pub fn new(settings: &FindingSettings, is_guessing: bool) -> Self {
        let (marker, guesses) = (Marker::new(settings), is_guessing.then(BTreeMap::new));
        let spelt_out = marker.spelt_out();
        let unmatched = settings.patterns().map(|(text, _)| text.to_owned()).collect();
        let mut survey = Self { marker, marked: BTreeMap::new(), guesses, unmatched };
        spelt_out.into_iter().for_each(|mark| survey.mark(None, mark));
        survey
    }

    pub fn add(&mut self, entity: &Entity) {
        if let Some(mark) = self.marker.mark_of(entity) {
            self.mark(Some(entity.id), mark);
        }
        let Some(guesses) = &mut self.guesses else { return };
        let Some(spellings) = Spellings::of(entity) else { return };
        self.marker.fitting(&spellings).for_each(|(pattern, _)| _ = self.unmatched.remove(pattern));
        let tags = spellings.tags.iter().filter_map(|(key, value)| {
            Some((0, (format!("{TAG}{key}={value}"), by_tag(key, value)?, "a tag that classifies data")))
        });
        let kinds = SYSTEMS.iter().flat_map(|system| system.about().probably_sensitive);
        let known = kinds.map(|&(pattern, reason)| (pattern, Restricted, reason)).chain(NAMES).zip(1..);
        let fitting = known.filter(|((pattern, ..), _)| spellings.fit(pattern));
        let fitting =
            fitting.map(|((pattern, sensitivity, reason), rank)| (rank, (pattern.into(), sensitivity, reason)));
        let is_wide = spellings.target.as_ref().is_some_and(|it| it.address().system.is_wide(it.address()));
        for (rank, (pattern, sensitivity, reason)) in tags.chain(fitting) {
            let new = || Guess { pattern: pattern.clone(), sensitivity, reason, matches: BTreeMap::new(), rank };
            let guess = guesses.entry(pattern.clone()).or_insert_with(new);
            guess.matches.entry(spellings.name.clone()).or_insert((entity.id, is_wide));
        }
    }

    pub fn marked(&self) -> usize {
        self.marked.len()
    }

    /// A sentence for each pattern that fits no resource.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |pattern: &String| match Mark::spelt_out(pattern, None) {
            Some(_) => format!("No scan has `{pattern}`. It counts only where a wildcard in a policy covers it."),
            None => format!("`{pattern}` matches nothing. For a resource that no scan has, give its full address."),
        };
        self.unmatched.iter().map(warning).collect()
    }

    pub fn into_marked(self) -> Vec<Marked> {
        self.marked.into_values().collect()
    }

    /// The surest first. One that would add nothing to the marks and to those before it is left out.
    pub fn into_guesses(self) -> Vec<Guess> {
        let mut guesses = Vec::from_iter(self.guesses.into_iter().flat_map(BTreeMap::into_values));
        guesses.sort_by_key(|guess| (guess.rank, Reverse(guess.sensitivity)));
        let mut known = BTreeSet::from_iter(self.marked.into_keys());
        guesses.retain(|guess| {
            let new = Vec::from_iter(guess.matches.iter().filter(|(name, _)| !known.contains(*name)));
            // A few more wildcards over what is known already are no news.
            let is_news = new.len() == guess.matches.len() || new.iter().any(|(_, (_, is_wide))| !is_wide);
            known.extend(guess.matches.keys().filter(|_| is_news).cloned());
            is_news
        });
        guesses
    }

    fn mark(&mut self, by: Option<EntityId>, mark: Mark) {
        let (is_whole, Mark { name, sensitivity, target, .. }) = (mark.is_whole(), mark);
        let Some(sensitivity) = sensitivity else { return };
        let new = Marked { name: name.clone(), sensitivity, target: target.clone(), entity_ids: Vec::new() };
        let marked = self.marked.entry(name).or_insert(new);
        marked.sensitivity = sensitivity.max(marked.sensitivity);
        let place = if is_whole { 0 } else { marked.entity_ids.len() };
        marked.entity_ids.splice(place..place, by);
        marked.target = if is_whole { target } else { marked.target.take() };
    }
}

/// Such as `data-classification=restricted`, or `contains-pii=true`.
fn by_tag(key: &str, value: &str) -> Option<Sensitivity> {
    let [key, value] = [key, value].map(|text| String::from_iter(text.chars().filter(char::is_ascii_alphanumeric)));
    let label = match value.as_str() {
        "true" | "yes" | "" => ["contains", "has", "is"].iter().find_map(|it| key.strip_prefix(it)).or(Some(&key)),
        _ => CLASSIFYING.iter().any(|word| key.contains(word)).then_some(value.as_str()),
    }?;
    // As keys these say how much a resource matters or where it lies, and nothing of its data.
    let is_about_data = label == value || !matches!(label, "high" | "critical" | "private");
    let milder = MILDER_LABELS.contains(&label).then_some(Confidential);
    RESTRICTED_LABELS.contains(&label).then_some(Restricted).or(milder).filter(|_| is_about_data)
}
