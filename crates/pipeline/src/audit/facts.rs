//! What a manifest needs to know of a job's rows, read while they are still typed.

use std::any::Any;
use std::collections::HashSet;

use selvage_attestation::{Equation, Evidence, Input, InputKind, Totals, WatermarkMove, layout};
use selvage_domain::scan::{Run, ValidScan};
use selvage_domain::{Claim, ConnectorId, Edge, Entity, EntityId, TenantId};

use crate::changes::{Changes, PendingWrite};
use crate::evidence::ExecutionEvidence;
use crate::journal::JournalEntry;
use crate::linking::rows::CorrelationRow;
use crate::paths::rows::RouteRow;
use crate::payload::Payload;
use crate::tables::Stored;
use crate::task::{Outcome, Task};
use crate::{ConnectorSync, DecisionKind, StitchRun};

/// What a job read besides the snapshot and its task.
#[derive(Debug, Clone, Default)]
pub(crate) struct Provenance {
    pub(super) connector_id: Option<ConnectorId>,
    pub(super) run: Run,
    pub(super) inputs: Vec<Input>,
    pub(super) windows: Vec<WatermarkMove>,
    /// The entities of the scan's nodes that its evidence names.
    observed: HashSet<EntityId>,
}

impl Provenance {
    pub(super) fn of_scan(tenant: &TenantId, scan: &ValidScan, payload: &Payload) -> Self {
        let mut run = scan.run.clone().unwrap_or_default();
        let records = Some((scan.nodes.len() + scan.edges.len() + scan.evidence.len()) as u64);
        let sent =
            Input { kind: InputKind::Scan, uri: layout::payload(payload.sha256), sha256: payload.sha256, records };
        let originals = (run.inputs.take().into_iter().flatten()).map(|it| Input {
            kind: InputKind::Original,
            uri: it.uri,
            sha256: it.sha256,
            records: it.records,
        });
        let inputs = [sent].into_iter().chain(originals).collect();
        let named: HashSet<_> = scan.evidence.iter().map(|record| record.node_id.as_str()).collect();
        let observed = (scan.nodes.iter().filter(|node| named.contains(node.node_id.as_str())))
            .map(|node| EntityId::new(tenant, &node.source_system, &node.source_id))
            .collect();
        Self { connector_id: Some(scan.connector_id.clone()), run, inputs, windows: Vec::new(), observed }
    }
}

#[derive(Default)]
pub(crate) struct Facts {
    pub(super) provenance: Provenance,
    pub(super) rows: Evidence,
    /// The sync that the job applied or decided on, as it is afterwards.
    pub(super) sync: Option<ConnectorSync>,
    pub(super) stitch: Option<StitchRun>,
    pub(super) rows_decided: u64,
    entities_removed: u64,
    edges_removed: u64,
}

impl Facts {
    pub(crate) fn gather(tenant: &TenantId, task: &Task, changes: &Changes) -> Self {
        let tallied = changes.writes.iter().filter(|write| !matches!(write, PendingWrite::Erase(..)));
        let (provenance, rows_decided) = (changes.provenance.clone(), tallied.count() as u64);
        let mut facts = Self { provenance, rows_decided, ..Self::default() };
        for write in &changes.writes {
            if let PendingWrite::Put(row) = write {
                facts.note(tenant, task, &**row);
            }
        }
        facts
    }

    fn note(&mut self, tenant: &TenantId, task: &Task, row: &dyn Any) {
        if let Some(claim) = row.downcast_ref::<Claim>() {
            self.check_id(claim.entity_id, EntityId::new(tenant, &claim.source_system, &claim.source_id));
        } else if let Some(entity) = row.downcast_ref::<Entity>() {
            self.check_id(entity.id, EntityId::new(tenant, &entity.source_system, &entity.source_id));
            self.entities_removed += u64::from(!entity.is_live());
        } else if let Some(edge) = row.downcast_ref::<Edge>() {
            self.edges_removed += u64::from(!edge.is_live());
        } else if let Some(sync) = row.downcast_ref::<ConnectorSync>().filter(|it| task.sync_id() == Some(&it.sync_id))
        {
            self.sync = Some(sync.clone());
        } else if let Some(evidence) = row.downcast_ref::<ExecutionEvidence>() {
            if !self.provenance.observed.contains(&evidence.entity_id) {
                self.rows.orphan_evidence.get_or_insert_with(|| format!("evidence {}", evidence.id));
            }
        } else if let Some(run) = row.downcast_ref::<StitchRun>() {
            self.stitch = Some(run.clone());
        }
    }

    fn check_id(&mut self, stored: EntityId, derived: EntityId) {
        if stored != derived {
            self.rows.underived_id.get_or_insert_with(|| format!("entity {stored}"));
        }
    }

    /// Sets what the job reports to its users against what it wrote.
    pub(super) fn equations(&self, entry: &JournalEntry) -> Vec<Equation> {
        let all_rows = entry.outputs.values().map(|output| output.written + output.closed).sum();
        let mut counts = vec![("rows", self.rows_decided, all_rows)];
        if let (Task::Sync(_), Some(ConnectorSync { metrics: it, .. })) = (&entry.task, &self.sync) {
            let changed = it.entities_created + it.entities_updated + it.entities_stale + it.entities_removed;
            counts.push(("entities_changed", changed, written::<Entity>(entry)));
            counts.push(("entities_removed", it.entities_removed, self.entities_removed));
            counts.push(("edges_removed", it.edges_removed, self.edges_removed));
            counts.push(("evidence_recorded", it.evidence_recorded, written::<ExecutionEvidence>(entry)));
        }
        if let Some(it) = self.stitch.as_ref().map(|run| &run.metrics.links) {
            let changed = it.correlations_created + it.correlations_updated + it.correlations_deprecated;
            counts.push(("correlations_changed", changed, written::<CorrelationRow>(entry)));
        }
        match &entry.outcome {
            Outcome::Acted(report) => {
                counts.push(("edges_removed", report.edges_removed, self.edges_removed));
                // A rollback can also rewrite an entity that was removed already.
                if !matches!(entry.task, Task::Review { kind: DecisionKind::Rollback, .. }) {
                    counts.push(("entities_removed", report.entities_removed, self.entities_removed));
                }
            }
            Outcome::Purged(report) => counts.extend([
                ("entities_purged", report.entity_ids.len() as u64, closed::<Entity>(entry)),
                ("claims_purged", report.claims, closed::<Claim>(entry)),
                ("edges_purged", report.edges, closed::<Edge>(entry)),
            ]),
            _ => {}
        }
        counts
            .into_iter()
            .map(|(name, decided, written)| Equation { name: name.to_owned(), decided, written })
            .collect()
    }

    pub(super) fn totals(&self, entry: &JournalEntry) -> Totals {
        let paths = self.stitch.as_ref().map(|run| &run.metrics.paths);
        Totals {
            entities: written::<Entity>(entry),
            events: written::<Entity>(entry) + written::<Edge>(entry),
            evidence: written::<ExecutionEvidence>(entry),
            paths: paths.map_or(0, |paths| paths.opened + paths.closed + paths.released),
            chains: written::<RouteRow>(entry),
        }
    }
}

fn written<T: Stored>(entry: &JournalEntry) -> u64 {
    entry.outputs.get(T::TABLE.name).map_or(0, |output| output.written)
}

fn closed<T: Stored>(entry: &JournalEntry) -> u64 {
    entry.outputs.get(T::TABLE.name).map_or(0, |output| output.closed)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tenant(name: &str) -> TenantId {
        name.parse().unwrap()
    }

    /// The changes of a sync in tenant `a`, whose scan has evidence about one node.
    fn changes() -> Changes {
        let node = json!({"nodeId": "n", "nodeType": "identity", "sourceSystem": "s", "sourceId": "n"});
        let evidence = json!({"nodeId": "n", "evidenceType": "sign_in", "sourceRecordId": "1"});
        let scan = json!({
            "syncId": "s", "connectorId": "c", "scannedAt": "1970-01-01T00:00:00Z", "nodes": [node], "edges": [],
            "evidence": [evidence],
        });
        let (bytes, now) = (scan.to_string(), selvage_domain::Time::EPOCH);
        let scan = ValidScan::read(bytes.as_bytes(), Default::default(), now).unwrap();
        let provenance = Provenance::of_scan(&tenant("a"), &scan, &Payload::unkept(bytes.as_bytes()).unwrap());
        let (id, connector) = (EntityId::new(&tenant("a"), "s", "n"), scan.connector_id.clone());
        let observed = selvage_domain::Sighting { sync_id: scan.sync_id.clone(), scanned_at: now };
        let mut changes = Changes { provenance, ..Changes::default() };
        changes.put(Claim::new(id, connector, &scan.nodes[0], observed, true));
        changes
    }

    #[test]
    fn a_row_with_an_id_that_is_not_its_own_is_noticed() {
        let is_noticed = |name| Facts::gather(&tenant(name), &Task::Timer, &changes()).rows.underived_id.is_some();
        assert!(is_noticed("b") && !is_noticed("a"));
    }

    #[test]
    fn evidence_about_no_entity_of_the_scan_is_noticed() {
        let is_noticed = |source_id| {
            let row = json!({
                "id": "0".repeat(32), "entity_id": EntityId::new(&tenant("a"), "s", source_id), "evidence_type": "sign_in",
                "source_record_id": "1", "occurred_at": "1970-01-01T00:00:00Z", "source_timestamp": "", "properties": {},
                "source_hash": "0".repeat(64), "connector_id": "c", "sync_id": "s", "revision": 1,
            });
            let mut changes = changes();
            changes.put(ExecutionEvidence::from_body("", &row.to_string()).unwrap());
            Facts::gather(&tenant("a"), &Task::Timer, &changes).rows.orphan_evidence.is_some()
        };
        assert!(is_noticed("") && !is_noticed("n"));
    }
}
