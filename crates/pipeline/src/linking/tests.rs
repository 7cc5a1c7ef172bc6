//! The stored side of linking, on the embedded store.

use std::io::Cursor;
use std::sync::Arc;

use selvage_correlation_rules::{Cause, CorrelationSettings, Linker, Verdict};
use selvage_domain::{Entity, EntityId, Revision, Time};
use selvage_storage::{JobId, Select};
use selvage_storage_sqlite::SqliteStore;
use serde_json::{Value, from_value, json};

use super::*;
use crate::stitch::stamp::{Extent, Stamp};
use crate::{Caller, Config, IngestOptions, Service, TABLES};

const EMAIL_RULE: &str = "human-identity-by-email";

struct Estate {
    service: Service,
    admin: Caller,
}

impl Estate {
    /// One person with a record, named for its system, in each of `a`, `b` and `c`.
    async fn new() -> Self {
        let service = Service::new(Arc::new(SqliteStore::in_memory(TABLES).await.unwrap()), Config::standalone());
        let estate = Self { service, admin: Caller::local("test".parse().unwrap(), "admin") };
        for system in ["a", "b", "c"] {
            estate.add_person(system, system).await;
        }
        estate
    }

    async fn add_person(&self, system: &str, name: &str) {
        let node = json!({"nodeId": "n", "nodeType": "human_identity", "sourceSystem": system, "sourceId": name,
            "properties": {"email": "hr@example.com"}});
        let scan = json!({"syncId": name, "connectorId": system, "scannedAt": self.service.now(),
            "scanScope": {"mode": "incremental"}, "nodes": [node], "edges": []});
        let options = IngestOptions { wait: true };
        self.service.ingest(&self.admin, Cursor::new(scan.to_string()), options).await.unwrap();
    }

    fn id(&self, name: &str) -> EntityId {
        EntityId::new(&self.admin.tenant, &name[..1], name)
    }

    async fn set(&self, settings: Value) -> crate::Result<CorrelationSettings> {
        let stored = self.service.put_correlation_settings(&self.admin, from_value(settings).unwrap()).await?;
        self.service.run_due_jobs(&self.admin.tenant).await.map(|()| stored)
    }

    async fn correlations(&self, query: Value) -> Vec<Correlation> {
        self.service.correlations(&self.admin.tenant, from_value(query).unwrap()).await.unwrap().items
    }

    /// Reads a page at a time, one entry to the page.
    async fn audit(&self, query: Value) -> Vec<StitchAuditEntry> {
        let mut query = StitchAuditQuery { limit: 1.try_into().ok(), ..from_value(query).unwrap() };
        let mut entries = Vec::new();
        loop {
            let page = self.service.stitch_audit(&self.admin.tenant, query.clone()).await.unwrap();
            entries.extend(page.items);
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                return entries;
            }
        }
    }
}

#[tokio::test]
async fn a_link_that_returns_keeps_its_id_and_history() {
    let estate = Estate::new().await;
    let (tenant, first) = (&estate.admin.tenant, estate.correlations(json!({})).await);
    let linked_at = estate.service.head(tenant).await.unwrap();

    estate.set(json!({"rules": {EMAIL_RULE: {"enabled": false}}})).await.unwrap();
    assert_eq!(estate.correlations(json!({})).await, []);
    assert_eq!(estate.correlations(json!({"as_of": linked_at.to_string()})).await, first);
    let deprecated = estate.correlations(json!({"status": "deprecated"})).await;
    assert_eq!((deprecated.len(), deprecated[0].last_confirmed_at), (3, first[0].last_confirmed_at));
    assert_eq!(estate.service.lineage(tenant, "a", None).await.unwrap().source_record_count, 1);

    estate.set(json!({})).await.unwrap();
    let history = estate.service.correlation_history(tenant, "b", Default::default()).await.unwrap().items;
    assert_eq!(history.len(), 3);
    for (now, then) in history.iter().zip(&first) {
        assert_eq!((&now.correlation.link, now.correlation.created_at), (&then.link, then.created_at));
        let decisions: Vec<_> = now.history.iter().map(|event| event.decision).collect();
        assert_eq!(decisions, [StitchDecision::Created, StitchDecision::Deprecated, StitchDecision::Restored]);
    }
    assert_eq!(estate.service.lineage(tenant, "a", None).await.unwrap().source_record_count, 3);
}

#[tokio::test]
async fn an_ambiguous_group_is_found_once_by_each_member_until_it_is_settled() {
    let estate = Estate::new().await;
    let queue = async || estate.service.review_queue(&estate.admin.tenant, Default::default()).await.unwrap().items;
    estate.add_person("c", "c2").await;

    assert_eq!(Vec::from_iter(queue().await.iter().map(|item| item.setback.cause)), [Cause::Ambiguous]);
    for name in ["a", "b", "c", "c2"] {
        assert_eq!(estate.audit(json!({"entity_id": estate.id(name), "decision": "dropped"})).await.len(), 1, "{name}");
    }
    assert_eq!(estate.audit(json!({"entity_id": estate.id("a")})).await.len(), 2 + 2 + 1);
    let run_id = queue().await[0].opened_by_stitch_run_id;
    assert_eq!(estate.audit(json!({"stitch_run_id": run_id})).await.len(), 3 + 1);
    let explained = estate.service.explain_link(&estate.admin.tenant, "a", "b", None).await.unwrap();
    assert!(explained.rules.iter().any(|rule| rule.verdict == Verdict::Ambiguous));

    let block = |other| json!({"entity_a": estate.id("c2"), "entity_b": estate.id(other)});
    estate.set(json!({"blocklist": [block("a"), block("b")]})).await.unwrap();
    assert_eq!(Vec::from_iter(queue().await.iter().map(|item| item.setback.cause)), [Cause::Blocked; 2]);
    assert_eq!(estate.correlations(json!({})).await.len(), 3);
}

#[tokio::test]
async fn a_full_rescan_confirms_links_without_rewriting_them() {
    let estate = Estate::new().await;
    assert_eq!(estate.audit(json!({"decision": "confirmed"})).await, []);

    estate.set(json!({})).await.unwrap();
    let confirmed = estate.audit(json!({"decision": "confirmed"})).await;
    let history = estate.service.correlation_history(&estate.admin.tenant, "a", Default::default()).await.unwrap();
    assert_eq!((confirmed.len(), history.items.len()), (3, 3));
    assert!(
        history.items.iter().all(|one| one.history.len() == 1 && one.correlation.last_confirmed_at == confirmed[0].at)
    );
}

#[tokio::test]
async fn a_warm_linker_and_a_cold_one_give_the_same_plan() {
    let estate = Estate::new().await;
    estate.add_person("c", "c2").await;
    let snapshot = estate.service.latest(&estate.admin.tenant).await.unwrap();
    let mut entities: Vec<Entity> = snapshot.all(Select::All).await.unwrap();
    let stamp = Stamp { run_id: JobId::from([1; 16]), revision: Revision(99), now: Time::EPOCH };
    let linker = || Linker::new(&estate.admin.tenant, &CorrelationSettings::default());
    let mut warm = linker();
    warm.apply(&entities, &[]);

    entities.retain(|entity| entity.source_id != "c");
    let (changed, whole) = (warm.apply(&[], &[estate.id("c")]), linker().apply(&entities, &[]));
    let changed = reconcile(&snapshot, &stamp, &changed, Extent::Changed, Unchanged::Omit).await.unwrap();
    let whole = reconcile(&snapshot, &stamp, &whole, Extent::Whole, Unchanged::Omit).await.unwrap();

    assert_eq!(whole.counts.correlations_created, 3);
    assert_eq!(format!("{changed:?}"), format!("{whole:?}"));
}

#[tokio::test]
async fn settings_that_were_read_can_be_put_back_and_wrong_ones_change_nothing() {
    let estate = Estate::new().await;
    let stored = estate.set(json!({"rules": {EMAIL_RULE: {"enabled": true}}})).await.unwrap();
    assert_eq!(stored.rules[EMAIL_RULE].updated_by.as_deref(), Some("local:admin"));
    assert_eq!(estate.set(json!(stored)).await.unwrap(), stored);

    let nobody = estate.id("nobody");
    let refused = estate.set(json!({"blocklist": [{"entity_a": estate.id("a"), "entity_b": nobody}]})).await;
    assert_eq!(refused.unwrap_err().to_string(), format!("blocklist[0].entity_b: there is no entity {nobody}"));
    assert_eq!(estate.service.correlation_settings(&estate.admin.tenant, None).await.unwrap(), stored);
}
