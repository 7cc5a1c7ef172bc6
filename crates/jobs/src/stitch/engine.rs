//! A tenant's links, paths and findings, derived in memory.

use std::collections::HashSet;

use selvage_correlation_rules::{CorrelationSettings, LinkChanges, Linker, rule_set_hash};
use selvage_domain::{Digest, Edge, Entity, EntityId, Hasher, TenantId};
use selvage_findings::{Assessor, FindingSettings};
use selvage_path_materializer::{Materializer, PathChanges};
use selvage_revisions::error::{Error, Result};
use selvage_rows::stitch_runs::Census;
use selvage_rows::stored::Snapshot;
use selvage_rows::{finding_settings, link_settings};
use selvage_storage::Select;

use crate::causes::Extent;
use crate::findings::run::Assessment;

pub struct Engine {
    pub(crate) linker: Linker,
    pub materializer: Materializer,
    pub assessor: Assessor,
    live: HashSet<EntityId>,
    census: Census,
    extent: Extent,
}

/// What an engine concluded from the changes staged on it.
pub struct Derived {
    pub links: LinkChanges,
    pub paths: PathChanges,
    pub findings: Assessment,
    pub(crate) extent: Extent,
    pub(crate) census: Census,
}

impl Engine {
    pub(crate) fn empty(tenant: &TenantId, basis: &Basis) -> Self {
        let linker =
            if basis.rules_enabled { Linker::new(tenant, &basis.settings) } else { Linker::without_rules(tenant) };
        Self {
            linker,
            materializer: Materializer::default(),
            assessor: Assessor::preferring(&basis.finding_settings, basis.settings.authoritative_sources()),
            live: HashSet::new(),
            census: Census::default(),
            extent: Extent::Whole,
        }
    }

    /// An engine with the whole graph staged on it.
    pub(crate) async fn load(snapshot: &Snapshot, basis: &Basis) -> Result<Self> {
        let mut engine = Self::empty(&snapshot.tenant, basis);
        let mut entities = snapshot.batches(Select::All);
        while let Some(batch) = entities.next().await? {
            engine.stage_entities(&batch);
        }
        let mut edges = snapshot.batches(Select::All);
        while let Some(batch) = edges.next().await? {
            engine.stage_edges(&batch);
        }
        Ok(engine)
    }

    /// The same under the snapshot's own settings.
    pub async fn staged(snapshot: &Snapshot, rules_enabled: bool) -> Result<Self> {
        Self::load(snapshot, &Basis::load(snapshot, rules_enabled).await?).await
    }

    /// An engine that has settled on the graph, ready to be asked what a change would do.
    pub async fn settled(snapshot: &Snapshot, rules_enabled: bool) -> Result<Self> {
        let mut engine = Self::staged(snapshot, rules_enabled).await?;
        engine.settle();
        Ok(engine)
    }

    pub fn stage_entities(&mut self, entities: &[Entity]) {
        self.linker.stage(entities);
        for entity in entities {
            self.materializer.estate_mut().stage_entity(entity);
            self.assessor.stage_entity(entity);
            let came_or_went =
                if entity.is_live() { self.live.insert(entity.id) } else { self.live.remove(&entity.id) };
            if came_or_went {
                self.census.toggle(entity.id, self.live.len());
            }
        }
    }

    pub fn stage_edges(&mut self, edges: &[Edge]) {
        edges.iter().for_each(|edge| self.materializer.estate_mut().stage_edge(edge));
        edges.iter().for_each(|edge| self.assessor.stage_edge(edge));
    }

    pub fn settle(&mut self) -> Derived {
        let (links, paths) = self.settle_paths();
        let changes = self.assessor.settle(&self.materializer);
        let findings = Assessment { changes, sensitive_paths: Some(self.assessor.sensitive_paths()) };
        let extent = std::mem::replace(&mut self.extent, Extent::Changed);
        Derived { links, paths, findings, extent, census: self.census }
    }

    /// Leaves out the findings, which are then behind for good.
    pub fn settle_paths(&mut self) -> (LinkChanges, PathChanges) {
        let links = self.linker.settle();
        let estate = self.materializer.estate_mut();
        for change in &links.links {
            match (&change.before, &change.after) {
                (_, Some(link)) => estate.stage_link(link),
                (Some(link), None) => estate.withdraw_link(link),
                (None, None) => {}
            }
            if let Some(link) = change.after.as_ref().or(change.before.as_ref()) {
                self.assessor.stage_link(link, change.after.is_some());
            }
        }
        (links, self.materializer.settle())
    }
}

/// Everything but the graph that links and findings depend on. An engine holds for one basis only.
pub(crate) struct Basis {
    settings: CorrelationSettings,
    pub(crate) settings_hash: Digest,
    pub(crate) finding_settings: FindingSettings,
    findings_hash: Digest,
    pub(crate) rules_enabled: bool,
}

impl Basis {
    pub(crate) async fn load(snapshot: &Snapshot, rules_enabled: bool) -> Result<Self> {
        let settings = link_settings::load(snapshot).await?;
        let finding_settings = finding_settings::load(snapshot).await?.settings;
        let hash = |json: serde_json::Result<Vec<u8>>| {
            json.map(Digest::of).map_err(|error| Error::internal("hash the settings", error))
        };
        let settings_hash = hash(serde_json::to_vec(&settings))?;
        let findings_hash = hash(serde_json::to_vec(&(selvage_findings::VERSION, &finding_settings)))?;
        Ok(Self { settings, settings_hash, finding_settings, findings_hash, rules_enabled })
    }

    pub(crate) fn hash(&self) -> Digest {
        let hasher = Hasher::new("basis").part(rule_set_hash().as_bytes()).part(self.settings_hash.as_bytes());
        Digest::from_hash(hasher.part(self.findings_hash.as_bytes()).part([u8::from(self.rules_enabled)]))
    }
}
