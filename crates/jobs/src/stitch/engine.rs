//! A tenant's links, paths and findings, derived in memory.

use std::collections::HashSet;

use selvage_correlation_rules::{CorrelationSettings, LinkChanges, Linker, rule_set_hash};
use selvage_domain::{Digest, Edge, Entity, EntityId, Hasher, TenantId};
use selvage_findings::{Assessor, FindingIndexes, FindingSettings};
use selvage_path_materializer::{Materializer, PathChanges, PathIndexes, Revisited};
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
    pub(crate) census: Census,
    extent: Extent,
    depth: Depth,
    /// How many entities it has derived again since its indexes were saved. `None` if they never were.
    pub(crate) unsaved_work: Option<u64>,
}

/// How far an engine derives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Paths,
    Findings,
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
    pub(crate) fn empty(tenant: &TenantId, basis: &Basis, depth: Depth) -> Self {
        let linker =
            if basis.rules_enabled { Linker::new(tenant, &basis.settings) } else { Linker::without_rules(tenant) };
        Self {
            linker,
            materializer: Materializer::default(),
            assessor: Assessor::preferring(&basis.finding_settings, basis.settings.authoritative_sources()),
            live: HashSet::new(),
            census: Census::default(),
            extent: Extent::Whole,
            depth,
            unsaved_work: None,
        }
    }

    /// An engine that has settled on the graph under its own settings, ready to be asked what a change would do.
    pub async fn settled(graph: &Snapshot, rules_enabled: bool, depth: Depth) -> Result<Self> {
        let basis = Basis::load(graph, rules_enabled).await?;
        if let Some(engine) = Self::resume(graph, &basis, depth).await? {
            return Ok(engine);
        }
        let mut engine = Self::empty(&graph.tenant, &basis, depth);
        engine.stage_all(graph).await?;
        engine.settle();
        Ok(engine)
    }

    pub(crate) async fn stage_all(&mut self, graph: &Snapshot) -> Result<()> {
        let mut entities = graph.batches(Select::All);
        while let Some(batch) = entities.next().await? {
            self.stage_entities(&batch);
        }
        let mut edges = graph.batches(Select::All);
        while let Some(batch) = edges.next().await? {
            self.stage_edges(&batch);
        }
        Ok(())
    }

    pub fn stage_entities(&mut self, entities: &[Entity]) {
        self.linker.stage(entities);
        for entity in entities {
            self.materializer.estate_mut().stage_entity(entity);
            if self.depth == Depth::Findings {
                self.assessor.stage_entity(entity);
            }
            let came_or_went =
                if entity.is_live() { self.live.insert(entity.id) } else { self.live.remove(&entity.id) };
            if came_or_went {
                self.census.toggle(entity.id, self.live.len());
            }
        }
    }

    pub fn stage_edges(&mut self, edges: &[Edge]) {
        edges.iter().for_each(|edge| self.materializer.estate_mut().stage_edge(edge));
        if self.depth == Depth::Findings {
            edges.iter().for_each(|edge| self.assessor.stage_edge(edge));
        }
    }

    pub fn settle(&mut self) -> Derived {
        let (links, paths, observed) = (self.settle_links(), self.materializer.settle(), self.assessor.observed());
        let mut findings = Assessment::default();
        if self.depth == Depth::Findings {
            let changes = self.assessor.settle(&self.materializer);
            findings = Assessment { changes, sensitive_paths: Some(self.assessor.sensitive_paths()) };
        }
        let Revisited { holders, origins, .. } = self.materializer.revisited();
        let work = holders.len() + origins.len() + self.assessor.observed() - observed;
        self.unsaved_work = self.unsaved_work.map(|earlier| earlier + work as u64);
        let extent = std::mem::replace(&mut self.extent, Extent::Changed);
        Derived { links, paths, findings, extent, census: self.census }
    }

    /// Stands in for the first settling. `None` if the indexes are not of the graph that was staged.
    pub(crate) fn take_up(mut self, paths: PathIndexes<'_>, findings: Option<FindingIndexes<'_>>) -> Option<Self> {
        self.settle_links();
        self.materializer = self.materializer.resume(paths)?;
        findings.into_iter().for_each(|findings| self.assessor.resume(&self.materializer, findings));
        Some(Self { extent: Extent::Changed, unsaved_work: Some(0), ..self })
    }

    fn settle_links(&mut self) -> LinkChanges {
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
        links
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
