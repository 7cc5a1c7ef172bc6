//! Evidence packs. A pack is a reading of the revision at which its finding last changed. That revision never
//! changes, so the pack need not be stored to come out the same each time.

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_domain::{Digest, Entity, EntityId, Revision, TenantId};
use selvage_findings::Witness;
use selvage_queries::evidence::{ExecutionEvidence, Usage};
use selvage_queries::findings::documents::Finding;
use selvage_queries::findings::list::describe_one;
use selvage_queries::paths::documents::AuthorityPath;
use selvage_queries::paths::lookup;
use selvage_queries::paths::trail::Hop;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::AsOf;
use selvage_rows::checkpoint::Checkpoint;
use selvage_rows::evidence::{EVIDENCE_IN_A_PACK, EvidenceRow, UsageRow};
use selvage_rows::findings::{FindingRow, find};
use selvage_rows::journal;
use selvage_rows::stored::Snapshot;
use selvage_storage::{Order, Page, Select};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EvidencePack {
    /// The SHA-256 of `content` as compact JSON with sorted keys.
    pub integrity_hash: Digest,
    pub content: PackContent,
}

/// Everything as it stood at `revision`, with the status and acceptance that the finding has been given since.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PackContent {
    pub tenant_id: TenantId,
    pub revision: Revision,
    /// The stitch run that published the revision.
    pub stitch_run_id: String,
    pub finding: Finding,
    /// Those of the finding's `path_ids`.
    pub paths: Vec<AuthorityPath>,
    /// The steps of the witness, if it is none of those paths. Empty once they can no longer be taken.
    pub hops: Vec<Hop>,
    /// The entities that the finding names, by id.
    pub records: Vec<PackRecord>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PackRecord {
    pub entity: Entity,
    pub usage: Vec<Usage>,
    /// The latest five.
    pub evidence: Vec<ExecutionEvidence>,
}

#[boxed]
pub async fn evidence_pack(latest: &Snapshot, id: &str, as_of: Option<AsOf>) -> Result<EvidencePack> {
    let asked = journal::snapshot_for(latest, as_of, None).await?;
    let (checkpoint, latest) = (Checkpoint::load(latest).await?, find(&asked, id).await?);
    let snapshot = asked.at(latest.last_change().revision);
    let is_gone =
        |it: &Checkpoint| snapshot.revision < it.horizon.revision && !it.pack_revisions.contains(&snapshot.revision);
    if let Some(checkpoint) = checkpoint.filter(is_gone) {
        return Err(checkpoint.refusal("the finding was resolved"));
    }
    // An acceptance comes and goes with no stitch run, and so with no change to the finding.
    let FindingRow { status, acceptance, accepted_parts, .. } = latest.clone();
    let row = FindingRow { status, acceptance, accepted_parts, ..find(&snapshot, &latest.id.to_string()).await? };
    let finding = describe_one(&snapshot, row).await?;

    let is_listed = |witness: &Witness| finding.path_ids.iter().any(|path| witness.holder_id() == Some(path.holder_id));
    let hops = match finding.witness.as_ref().filter(|witness| !is_listed(witness)) {
        Some(witness) => lookup::hops_along(&snapshot, witness).await?,
        None => Vec::new(),
    };
    EvidencePack::sealed(PackContent {
        tenant_id: snapshot.tenant.clone(),
        revision: snapshot.revision,
        stitch_run_id: latest.last_change().stitch_run_id.clone(),
        paths: lookup::by_ids(&snapshot, &finding.path_ids).await?,
        hops,
        records: records(&snapshot, finding.entities.keys().copied().collect_vec()).await?,
        finding,
    })
}

impl EvidencePack {
    fn sealed(content: PackContent) -> Result<Self> {
        let mut json =
            serde_json::to_value(&content).map_err(|error| Error::internal("hash an evidence pack", error))?;
        json.sort_all_objects();
        Ok(Self { integrity_hash: Digest::of(json.to_string()), content })
    }
}

async fn records(snapshot: &Snapshot, ids: Vec<EntityId>) -> Result<Vec<PackRecord>> {
    let mut usage = snapshot.by_prefix::<UsageRow>(&ids).await?.into_iter().into_group_map_by(|usage| usage.entity_id);
    let newest = Page { order: Order::Descending, ..Page::first(EVIDENCE_IN_A_PACK) };
    let mut records = Vec::new();
    for entity in snapshot.get_many::<Entity>(&ids).await? {
        let usage = usage.remove(&entity.id).unwrap_or_default();
        let own = Select::Prefixes(vec![entity.id.to_string()]);
        let evidence: Vec<EvidenceRow> =
            if usage.is_empty() { Vec::new() } else { snapshot.read(&own, &newest).await? };
        let (usage, evidence) = (usage.into_iter().map_into().collect(), evidence.into_iter().map_into().collect());
        records.push(PackRecord { entity, usage, evidence });
    }
    Ok(records)
}
