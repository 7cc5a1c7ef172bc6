//! One sensitive thing, and how a grant on some destination bears on it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use selvage_aws_policy::{glob_covers, has_wildcard};
use selvage_domain::EntityId;
use selvage_path_materializer::{Cover, Target};

use super::address::{Address, lies_within};
use crate::{Detail, Sensitivity};

/// Why one entity, or one of the tenant's patterns, makes an asset sensitive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Mark {
    pub sensitivity: Sensitivity,
    /// Its own source says so. Only then is its account known to be where the resource is.
    pub is_tagged: bool,
    pub address: Option<Address>,
}

/// By entity. The mark of a pattern that spells out one resource has none.
pub(super) type Marks = BTreeMap<Option<EntityId>, Mark>;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Asset {
    pub name: String,
    pub sensitivity: Sensitivity,
    pub detail: Arc<Detail>,
    account: Option<String>,
    /// The management groups and roots above it.
    above: Vec<Cover>,
}

/// How a destination stands to an asset.
#[derive(Debug, Clone)]
pub(crate) enum Relation {
    /// It is the asset, or a part of it.
    Inside,
    /// It covers the asset among other things, so only some of its actions may apply to these targets.
    Around { targets: Vec<Target>, is_sure: bool },
}

impl Asset {
    /// `None` when nothing marks it.
    pub(super) fn new(name: &str, marks: &Marks, above: Vec<Cover>) -> Option<Self> {
        let sensitivity = marks.values().map(|mark| mark.sensitivity).max()?;
        let is_whole = |mark: &Mark| mark.address.as_ref().is_none_or(|address| address.text == name);
        let entities = marks.iter().filter_map(|(id, mark)| Some(((*id)?, mark)));
        let speaker = entities.min_by_key(|&(id, mark)| (Reverse(mark.is_tagged), Reverse(is_whole(mark)), id));

        let is_tagged = marks.values().any(|mark| mark.is_tagged);
        let addresses = marks.values().filter(|mark| mark.is_tagged == is_tagged).flat_map(|mark| &mark.address);
        let account = addresses.filter_map(|address| address.account.clone()).all_equal_value().ok();

        let detail =
            Detail::Sensitive { resource: name.to_owned(), resource_id: speaker.map(|(id, _)| id), sensitivity };
        Some(Self { name: name.to_owned(), sensitivity, detail: Arc::new(detail), account, above })
    }

    pub(super) fn relation(&self, destination_id: EntityId, destination: &Address) -> Option<Relation> {
        if destination.name() == self.name || lies_within(&destination.text, &self.name) {
            return Some(Relation::Inside);
        }
        let (covered, is_sure) = if destination.is_above_subscriptions() {
            let cover = self.above.iter().find(|cover| cover.resource_id == destination_id)?;
            (vec![self.name.clone()], cover.condition.is_none())
        } else if destination.is_azure() {
            lies_within(&self.name, &destination.text).then(|| (vec![self.name.clone()], true))?
        } else {
            self.under_wildcard(destination)?
        };
        let targets = covered.iter().filter_map(|text| Target::parse(text, None).ok()).collect_vec();
        (!targets.is_empty()).then_some(Relation::Around { targets, is_sure })
    }

    /// A wildcard covers only its own account.
    fn under_wildcard(&self, pattern: &Address) -> Option<(Vec<String>, bool)> {
        let accounts = pattern.account.as_ref().zip(self.account.as_ref());
        if !has_wildcard(&pattern.text) || !self.name.starts_with("arn:") || accounts.is_some_and(|(a, b)| a != b) {
            return None;
        }
        let objects = self.name.contains(":s3:::").then(|| format!("{}/*", self.name));
        let parts = objects.into_iter().chain([self.name.clone()]);
        Some((parts.filter(|part| glob_covers(&pattern.text, part)).collect(), accounts.is_some()))
    }
}
