//! What makes a resource sensitive: its own source, or the tenant's patterns.

use selvage_authority::linking::Record;
use selvage_domain::{Entity, EntityType};
use selvage_path_materializer::{Estate, Target};
use selvage_wildcards::{glob_matches, has_wildcard};

use crate::{FindingSettings, Sensitivity, tags};

/// Starts a pattern for a tag: `tag:KEY=VALUE`, or `tag:KEY` for any value.
pub(crate) const TAG: &str = "tag:";

#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Marker {
    patterns: Vec<Pattern>,
}

#[derive(Debug, Clone)]
struct Pattern {
    written: String,
    /// In lower case: itself, and the addresses that it may be short for, as a bucket's name is.
    readings: Vec<String>,
    sensitivity: Sensitivity,
}

/// Why one entity, or one of the tenant's patterns, makes an asset sensitive.
#[derive(Debug, Clone)]
pub(crate) struct Mark {
    /// Of the asset: its address, or else its entity's id.
    pub name: String,
    /// `None` for one that only an assertion protects.
    pub sensitivity: Option<Sensitivity>,
    /// Its own source says so.
    pub is_tagged: bool,
    pub target: Option<Target>,
}

/// All that a pattern can match in a resource.
pub(crate) struct Spellings {
    /// Of the asset: its address, or else its entity's id.
    pub name: String,
    pub target: Option<Target>,
    /// In lower case, as the tags are.
    names: Vec<String>,
    pub tags: Vec<(String, String)>,
}

impl Marker {
    pub fn new(settings: &FindingSettings) -> Self {
        let pattern = |(text, sensitivity): (&str, _)| {
            let readings = [text.to_owned()].into_iter().chain(selvage_systems::spellings(text));
            Pattern { written: text.to_owned(), readings: readings.map(|it| it.to_lowercase()).collect(), sensitivity }
        };
        Self { patterns: settings.patterns().map(pattern).collect() }
    }

    /// The patterns that fit a resource, as they are written.
    pub(crate) fn fitting<'a>(&'a self, spellings: &'a Spellings) -> impl Iterator<Item = (&'a str, Sensitivity)> {
        let fitting = self.patterns.iter().filter(|it| it.readings.iter().any(|reading| spellings.fit(reading)));
        fitting.map(|it| (it.written.as_str(), it.sensitivity))
    }

    /// How sensitive an entity or an address is, itself or as a part of one of those that are `near`.
    pub fn sensitivity(
        &self,
        entity: Option<&Entity>,
        target: Option<&Target>,
        near: &[Entity],
    ) -> Option<Sensitivity> {
        let estate = Estate::default();
        let encloses = |mark: &Mark| {
            let is_inside = |(inner, outer): (&Target, &Target)| estate.is_inside(inner, outer);
            target.zip(mark.target.as_ref()).is_some_and(is_inside)
        };
        let wholes = near.iter().filter_map(|entity| self.mark_of(entity)).chain(self.spelt_out()).filter(encloses);
        wholes.chain(entity.and_then(|entity| self.mark_of(entity))).filter_map(|mark| mark.sensitivity).max()
    }

    /// A resource that no policy names is in no scan, though a wildcard may well cover it.
    pub(crate) fn spelt_out(&self) -> Vec<Mark> {
        self.patterns.iter().filter_map(|it| Mark::spelt_out(&it.written, Some(it.sensitivity))).collect()
    }

    pub(crate) fn mark_of(&self, entity: &Entity) -> Option<Mark> {
        is_resource(entity).then_some(())?;
        let tagged: Option<Sensitivity> =
            entity.properties.text("sensitivity").and_then(|text| text.trim().parse().ok());
        let spellings = (tagged.is_some() || !self.patterns.is_empty()).then(|| Spellings::of(entity))??;
        let sensitivity = Some(self.fitting(&spellings).map(|(_, sensitivity)| sensitivity).chain(tagged).max()?);
        Some(Mark { name: spellings.name, sensitivity, is_tagged: tagged.is_some(), target: spellings.target })
    }
}

impl Spellings {
    /// `None` for what is not a live resource.
    pub(crate) fn of(entity: &Entity) -> Option<Self> {
        let target = is_resource(entity).then(|| Target::named_by(entity))?;
        let name = target.as_ref().map_or_else(|| entity.id.to_string(), name_of);
        let addresses = target.iter().flat_map(|target| [&target.address().text, &name]);
        let names = addresses.chain([&entity.source_id, &entity.display_name]).map(|it| it.to_lowercase()).collect();
        Some(Self {
            name,
            target,
            names,
            tags: tags::tags_of(&Record::new(entity)).iter().map(tags::in_lower_case).collect(),
        })
    }

    /// `pattern` is in lower case.
    pub(crate) fn fit(&self, pattern: &str) -> bool {
        let has_tag = |wanted: &str| self.tags.iter().any(|tag| tags::fits(wanted, tag));
        pattern.strip_prefix(TAG).is_some_and(has_tag) || self.names.iter().any(|name| glob_matches(pattern, name))
    }
}

fn is_resource(entity: &Entity) -> bool {
    entity.is_live() && entity.entity_type == EntityType::Resource
}

impl Mark {
    /// `None` unless the text is the address of one thing.
    pub(crate) fn spelt_out(text: &str, sensitivity: Option<Sensitivity>) -> Option<Self> {
        let of_url = || selvage_systems::spellings(text).into_iter().next().filter(|_| text.contains("://"));
        let target = Target::parse(text, None).ok().or_else(|| Target::parse(&of_url()?, None).ok())?;
        let name = Some(name_of(&target)).filter(|name| !has_wildcard(name))?;
        Some(Self { name, sensitivity, is_tagged: false, target: Some(target) })
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.target.as_ref().is_none_or(|target| target.address().text == self.name)
    }
}

fn name_of(target: &Target) -> String {
    target.address().system.whole(target.address())
}
