//! What a manifest needs to know of a job's rows, read while they are still typed.

use selvage_attestation::{Equation, Evidence, Totals};
use selvage_domain::{Claim, Edge, Entity, EntityId, TenantId};
use selvage_rows::catalogue::AnyRow;
use selvage_rows::evidence::EvidenceRow;
use selvage_rows::journal::JournalEntry;
use selvage_rows::links::CorrelationRow;
use selvage_rows::paths::RouteRow;
use selvage_rows::stitch_runs::StitchRunRow;
use selvage_rows::stored::Stored;
use selvage_rows::syncs::{DecisionKind, SyncRow};
use selvage_rows::task::{Outcome, Task};

use crate::changes::{Changes, PendingWrite};
use crate::provenance::Provenance;

#[derive(Default)]
pub struct Facts {
    pub(crate) provenance: Provenance,
    pub rows: Evidence,
    /// The sync that the job applied or decided on, as it is afterwards.
    pub sync: Option<SyncRow>,
    pub stitch: Option<StitchRunRow>,
    pub(crate) rows_decided: u64,
    entities_removed: u64,
    edges_removed: u64,
}

impl Facts {
    pub fn gather(tenant: &TenantId, task: &Task, changes: &Changes) -> Self {
        let tallied = changes.writes.iter().filter(|write| !matches!(write, PendingWrite::Erase(..)));
        let (provenance, rows_decided) = (changes.provenance.clone(), tallied.count() as u64);
        let mut facts = Self { provenance, rows_decided, ..Self::default() };
        for write in &changes.writes {
            if let PendingWrite::Put(row) = write {
                facts.note(tenant, task, row);
            }
        }
        facts
    }

    /// Every kind of row is named, so that a new one cannot escape the manifest's checks unnoticed.
    fn note(&mut self, tenant: &TenantId, task: &Task, row: &AnyRow) {
        match row {
            AnyRow::Claim(claim) => {
                self.check_id(claim.entity_id, EntityId::new(tenant, &claim.source_system, &claim.source_id));
            }
            AnyRow::Entity(entity) => {
                self.check_id(entity.id, EntityId::new(tenant, &entity.source_system, &entity.source_id));
                self.entities_removed += u64::from(!entity.is_live());
            }
            AnyRow::Edge(edge) => self.edges_removed += u64::from(!edge.is_live()),
            AnyRow::Sync(sync) if task.sync_id() == Some(&sync.sync_id) => self.sync = Some(SyncRow::clone(sync)),
            AnyRow::Evidence(evidence) if !self.provenance.observed.contains(&evidence.entity_id) => {
                self.rows.orphan_evidence.get_or_insert_with(|| format!("evidence {}", evidence.id));
            }
            AnyRow::StitchRun(run) => self.stitch = Some(StitchRunRow::clone(run)),
            // The hash and the count of their table cover these, and no invariant says more about them.
            AnyRow::Checkpoint(_)
            | AnyRow::ClassMember(_)
            | AnyRow::Confirmation(_)
            | AnyRow::Connector(_)
            | AnyRow::ConnectorKeys(_)
            | AnyRow::Correlation(_)
            | AnyRow::Coverage(_)
            | AnyRow::DeadLetter(_)
            | AnyRow::Deadline(_)
            | AnyRow::Evidence(_)
            | AnyRow::Finding(_)
            | AnyRow::FindingSettings(_)
            | AnyRow::Grant(_)
            | AnyRow::Journal(_)
            | AnyRow::LinkSettings(_)
            | AnyRow::Manifest(_)
            | AnyRow::PartList(_)
            | AnyRow::Posture(_)
            | AnyRow::Receipt(_)
            | AnyRow::Review(_)
            | AnyRow::Route(_)
            | AnyRow::SafetySettings(_)
            | AnyRow::StitchAudit(_)
            | AnyRow::StitchState(_)
            | AnyRow::Sync(_)
            | AnyRow::Usage(_)
            | AnyRow::Watch(_)
            | AnyRow::Watermark(_) => {}
        }
    }

    fn check_id(&mut self, stored: EntityId, derived: EntityId) {
        if stored != derived {
            self.rows.underived_id.get_or_insert_with(|| format!("entity {stored}"));
        }
    }

    /// Sets what the job reports to its users against what it wrote.
    pub(crate) fn equations(&self, entry: &JournalEntry) -> Vec<Equation> {
        let all_rows = entry.outputs.values().map(|output| output.written + output.closed).sum();
        let mut counts = vec![("rows", self.rows_decided, all_rows)];
        if let (Task::Sync(_), Some(SyncRow { metrics: it, .. })) = (&entry.task, &self.sync) {
            let changed = it.entities_created + it.entities_updated + it.entities_stale + it.entities_removed;
            counts.push(("entities_changed", changed, written::<Entity>(entry)));
            counts.push(("entities_removed", it.entities_removed, self.entities_removed));
            counts.push(("edges_removed", it.edges_removed, self.edges_removed));
            counts.push(("evidence_recorded", it.evidence_recorded, written::<EvidenceRow>(entry)));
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

    pub fn totals(&self, entry: &JournalEntry) -> Totals {
        let paths = self.stitch.as_ref().map(|run| &run.metrics.paths);
        Totals {
            entities: written::<Entity>(entry),
            events: written::<Entity>(entry) + written::<Edge>(entry),
            evidence: written::<EvidenceRow>(entry),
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
    use selvage_domain::scan::ValidScan;
    use selvage_revisions::payload::Payload;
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
            changes.put(EvidenceRow::from_body("", &row.to_string()).unwrap());
            Facts::gather(&tenant("a"), &Task::Timer, &changes).rows.orphan_evidence.is_some()
        };
        assert!(is_noticed("") && !is_noticed("n"));
    }
}
