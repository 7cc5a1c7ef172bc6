//! The sensitive resources, and the destinations that lead to each: itself, its parts, and what covers it.

mod address;
mod asset;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use selvage_aws_policy::{glob_matches, has_wildcard};
use selvage_domain::{Entity, EntityId, EntityType};
use selvage_path_materializer::{Cover, Target};

use self::address::{Address, related, subscription_of};
pub(crate) use self::asset::Relation;
use self::asset::{Asset, Mark, Marks};
use crate::profile::Stated;
use crate::{Detail, FindingSettings, Sensitivity};

#[derive(Debug, Default)]
pub(crate) struct Assets {
    /// In lower case.
    patterns: Vec<(String, Sensitivity)>,
    addresses: HashMap<EntityId, Address>,
    by_stem: BTreeMap<String, BTreeSet<EntityId>>,
    /// Roots and management groups, and subscriptions, which say what lies above what.
    groups: BTreeMap<EntityId, Entity>,
    subscriptions: BTreeMap<EntityId, Entity>,
    /// By the name of the asset, as `assets` is.
    marks: BTreeMap<String, Marks>,
    assets: BTreeMap<String, Asset>,
    remarked: BTreeSet<String>,
    hierarchy_changed: bool,
    affected: HashSet<EntityId>,
}

/// A destination that stands for a whole estate.
pub(crate) enum Top<'a> {
    AwsAccount(Option<&'a str>),
    AzureScope,
}

impl Assets {
    pub(crate) fn new(settings: &FindingSettings) -> Self {
        let patterns = settings.patterns().map(|(text, sensitivity)| (text.to_lowercase(), sensitivity)).collect();
        let mut assets = Self { patterns, ..Self::default() };
        // A resource that no policy names is in no scan, though a wildcard may well cover it.
        for (text, sensitivity) in settings.patterns() {
            let address = Address::new(text, None);
            if !has_wildcard(address.name()) && Target::parse(text, None).is_ok() {
                let name = address.name().to_owned();
                assets.mark(name, None, Some(Mark { sensitivity, is_tagged: false, address: Some(address) }));
            }
        }
        assets
    }

    pub(crate) fn stage(&mut self, entity: &Entity, stated: &Stated) {
        let (id, is_resource) = (entity.id, entity.is_live() && entity.entity_type == EntityType::Resource);
        let address = Address::of(stated).filter(|_| is_resource);
        let mark = is_resource.then(|| self.mark_of(entity, stated, address.as_ref())).flatten();
        self.place_in_hierarchy(entity, address.as_ref());
        if self.addresses.get(&id) != address.as_ref() {
            self.mark(self.name_of(id), Some(id), None);
            self.move_to(id, address);
        }
        if mark.is_some() || !self.marks.is_empty() {
            self.mark(self.name_of(id), Some(id), mark);
        }
    }

    /// Gives the destinations that may now lead to other assets than before.
    pub(crate) fn settle(&mut self) -> HashSet<EntityId> {
        if take(&mut self.hierarchy_changed) {
            self.remarked.extend(self.marks.keys().filter(|name| name.starts_with('/')).cloned());
        }
        let mut above: HashMap<String, Vec<Cover>> = HashMap::default();
        for name in take(&mut self.remarked) {
            let scope = name.starts_with('/').then(|| subscription_of(&name).unwrap_or(&name));
            let above = scope.map(|scope| above.entry(scope.to_owned()).or_insert_with(|| self.above(scope)).clone());
            let after = self.marks.get(&name).and_then(|marks| Asset::new(&name, marks, above.unwrap_or_default()));
            let before = self.assets.remove(&name);
            if before != after {
                before.iter().chain(&after).for_each(|asset| self.note_destinations_of(asset));
            }
            self.assets.extend(after.map(|asset| (name, asset)));
        }
        take(&mut self.affected)
    }

    /// The assets that a grant on this destination can lead to.
    pub(crate) fn at(&self, destination: EntityId) -> Vec<(Arc<Detail>, Relation)> {
        if self.assets.is_empty() {
            return Vec::new();
        }
        let own = self.assets.get(&self.name_of(destination));
        let mut found = Vec::from_iter(own.map(|asset| (Arc::clone(&asset.detail), Relation::Inside)));
        let Some(address) = self.addresses.get(&destination) else { return found };
        for asset in related(&self.assets, address.stem()) {
            // A part that is as sensitive as its whole is reported as itself, and once.
            let is_told = own.is_some_and(|own| own.sensitivity >= asset.sensitivity);
            match asset.relation(destination, address) {
                Some(Relation::Inside) if is_told => {}
                relation => found.extend(relation.map(|relation| (Arc::clone(&asset.detail), relation))),
            }
        }
        found
    }

    pub(crate) fn top(&self, destination: EntityId) -> Option<Top<'_>> {
        let address = self.addresses.get(&destination)?;
        let account = (address.text == "*").then_some(Top::AwsAccount(address.account.as_deref()));
        account.or_else(|| address.is_azure_top().then_some(Top::AzureScope))
    }

    fn name_of(&self, id: EntityId) -> String {
        self.addresses.get(&id).map_or_else(|| id.to_string(), |address| address.name().to_owned())
    }

    fn mark_of(&self, entity: &Entity, stated: &Stated, address: Option<&Address>) -> Option<Mark> {
        let tagged: Option<Sensitivity> = stated.text("sensitivity").and_then(|text| text.trim().parse().ok());
        let spellings = address.into_iter().flat_map(|address| [address.text.as_str(), address.name()]);
        let names = spellings.chain([entity.source_id.as_str(), entity.display_name.as_str()]);
        let names = names.filter(|_| !self.patterns.is_empty()).map(str::to_lowercase).collect_vec();
        let fitting = self.patterns.iter().filter(|(pattern, _)| names.iter().any(|name| glob_matches(pattern, name)));
        let sensitivity = fitting.map(|&(_, sensitivity)| sensitivity).chain(tagged).max()?;
        Some(Mark { sensitivity, is_tagged: tagged.is_some(), address: address.cloned() })
    }

    fn mark(&mut self, name: String, by: Option<EntityId>, mark: Option<Mark>) {
        if self.marks.get(&name).and_then(|marks| marks.get(&by)) == mark.as_ref() {
            return;
        }
        let mut marks = self.marks.remove(&name).unwrap_or_default();
        marks.remove(&by);
        marks.extend(mark.map(|mark| (by, mark)));
        if !marks.is_empty() {
            self.marks.insert(name.clone(), marks);
        }
        self.affected.extend(by);
        self.remarked.insert(name);
    }

    fn move_to(&mut self, id: EntityId, address: Option<Address>) {
        if let Some(ids) = self.addresses.remove(&id).and_then(|old| self.by_stem.get_mut(old.stem())) {
            ids.remove(&id);
        }
        if let Some(address) = address {
            self.by_stem.entry(address.stem().to_owned()).or_default().insert(id);
            self.addresses.insert(id, address);
        }
        self.affected.insert(id);
    }

    fn place_in_hierarchy(&mut self, entity: &Entity, address: Option<&Address>) {
        let before = self.groups.remove(&entity.id).or_else(|| self.subscriptions.remove(&entity.id));
        let top = address.filter(|address| address.is_azure_top());
        self.hierarchy_changed |= before.as_ref().map(|it| &it.properties) != top.map(|_| &entity.properties);
        if let Some(top) = top {
            let scopes = if top.is_above_subscriptions() { &mut self.groups } else { &mut self.subscriptions };
            scopes.insert(entity.id, entity.clone());
        }
    }

    fn above(&self, scope: &str) -> Vec<Cover> {
        let own = self.by_stem.get(scope).into_iter().flatten().filter_map(|id| self.subscriptions.get(id));
        let candidates = self.groups.values().chain(own).cloned().collect_vec();
        Target::parse(scope, None).map(|target| target.covers(&candidates)).unwrap_or_default()
    }

    fn note_destinations_of(&mut self, asset: &Asset) {
        let leads_there = |id: &EntityId| self.addresses.get(id).is_some_and(|at| asset.relation(*id, at).is_some());
        self.affected.extend(related(&self.by_stem, &asset.name).into_iter().flatten().copied().filter(leads_there));
    }
}
