//! One tenant, fed with scans that are written as text.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;

use itertools::Itertools;
use selvage_domain::{EntityId, Revision, TenantId};
use selvage_pipeline::{
    ActionRequest, AuthorityPath, Caller, Config, DecisionKind, EntitySummary, Service, TABLES, Trail,
};
use selvage_storage_sqlite::SqliteStore;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) struct Tenant {
    pub service: Service,
    pub id: TenantId,
    caller: Caller,
    store: Arc<SqliteStore>,
}

impl Tenant {
    pub(crate) async fn new() -> Self {
        let store = Arc::new(SqliteStore::in_memory(TABLES).await.unwrap());
        let service = Service::new(store.clone(), Config::standalone());
        let id: TenantId = "test".parse().unwrap();
        Self { service, caller: Caller::local(id.clone(), "test"), id, store }
    }

    /// Drops whatever the stitcher keeps in memory.
    pub(crate) fn restart(&mut self) {
        self.service = Service::new(self.store.clone(), Config::standalone());
    }

    pub(crate) async fn with_lab() -> Self {
        let tenant = Self::new().await;
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/lab2")).unwrap() {
            tenant.ingest(std::fs::read(file.unwrap().path()).unwrap()).await;
        }
        tenant
    }

    /// Each line is a walk such as `w RUNS_AS a GRANTS p APPLIES_TO d`. A name's first letter gives its type, and `x`
    /// makes it a reference.
    pub(crate) async fn scan(&self, sync_id: &str, walks: &str, properties: Value) -> Revision {
        let walks = walks.lines().map(|walk| walk.split_whitespace().collect_vec()).collect_vec();
        let nodes = walks.iter().flat_map(|walk| walk.iter().step_by(2)).unique().map(|name| {
            let types =
                [('w', "workload"), ('r', "role"), ('p', "permission"), ('d', "resource"), ('u', "human_identity")];
            let node_type = types.iter().find(|(letter, _)| name.starts_with(*letter)).map_or("identity", |it| it.1);
            json!({"nodeId": name, "sourceId": name, "sourceSystem": "test", "nodeType": node_type,
                   "reference": name.starts_with('x'), "properties": properties[name]})
        });
        let hops = walks.iter().flat_map(|walk| walk.windows(3).step_by(2));
        let edges = hops.map(|hop| json!({"sourceNodeId": hop[0], "edgeType": hop[1], "targetNodeId": hop[2]}));
        let scanned_at = selvage_domain::Time::from_millis(self.head().await.0 as i64 + 1);
        let scan = json!({"syncId": sync_id, "connectorId": "c", "scannedAt": scanned_at,
                          "nodes": nodes.collect_vec(), "edges": edges.collect_vec()});
        self.ingest(scan.to_string().into_bytes()).await;
        self.head().await
    }

    pub(crate) async fn decide(&self, sync_id: &str, kind: DecisionKind) -> Revision {
        let sync_id = sync_id.parse().unwrap();
        self.service.decide_on_sync(&self.caller, &sync_id, kind, ActionRequest::default()).await.unwrap();
        self.service.run_due_jobs(&self.id).await.unwrap();
        self.head().await
    }

    /// Follows the cursors to the end.
    pub(crate) async fn paths(&self, mut filters: Value) -> Vec<AuthorityPath> {
        let mut paths = Vec::new();
        loop {
            let page = self.service.authority_paths(&self.id, query(filters.clone())).await.unwrap();
            paths.extend(page.items);
            let Some(cursor) = page.next_cursor else { return paths };
            filters["cursor"] = json!(cursor);
        }
    }

    async fn head(&self) -> Revision {
        self.service.head(&self.id).await.unwrap()
    }

    async fn ingest(&self, scan: Vec<u8>) {
        self.service.ingest(&self.caller, Cursor::new(scan), Default::default()).await.unwrap();
        self.service.run_due_jobs(&self.id).await.unwrap();
    }
}

pub(crate) fn query<T: DeserializeOwned>(fields: Value) -> T {
    serde_json::from_value(fields).unwrap()
}

/// The route by source id.
pub(crate) fn drawn(trail: &Trail) -> String {
    named(&trail.route, &trail.entities)
}

pub(crate) fn named(ids: &[EntityId], entities: &BTreeMap<EntityId, EntitySummary>) -> String {
    ids.iter().map(|id| entities.get(id).map_or("?", |entity| &entity.source_id)).join(" ")
}
