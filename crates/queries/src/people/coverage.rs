//! The systems in which a person's accounts were looked for, and how fresh each is.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use selvage_domain::{Claim, ConnectorId, Entity, EntityId, EntityStatus};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::connector::Connector;
use selvage_rows::graph::claim_key;
use selvage_rows::stored::Snapshot;
use selvage_systems::{SYSTEMS, source_name};

use crate::people::documents::CheckedSystem;

/// By source system: how many accounts it has, and the one to date each connector by.
#[derive(Default)]
pub(super) struct Coverage(BTreeMap<String, (usize, BTreeMap<ConnectorId, EntityId>)>);

impl Coverage {
    pub(super) fn count(&mut self, account: &Entity) {
        let (count, samples) = self.0.entry(account.source_system.clone()).or_default();
        *count += 1;
        for connector in &account.connector_owners {
            let sample = samples.entry(connector.clone()).or_insert(account.id);
            if account.status == EntityStatus::Active {
                *sample = account.id;
            }
        }
    }

    #[boxed]
    pub(super) async fn checked(&self, snapshot: &Snapshot) -> Result<Vec<CheckedSystem>> {
        let mut checked = Vec::new();
        for (system, (accounts, samples)) in &self.0 {
            let keys = samples.iter().map(|(connector, &id)| claim_key(id, connector)).collect_vec();
            let claims: Vec<Claim> = snapshot.get_many(keys).await?;
            let known: Vec<Connector> = snapshot.get_many(samples.keys().collect_vec()).await?;
            let seen = |claim: &Claim| {
                let connector = known.iter().find(|it| it.connector_id == claim.connector_id)?;
                Some((claim.connector_id.clone(), connector.history.last_seen(claim).scanned_at))
            };
            let connectors: BTreeMap<_, _> = claims.iter().filter_map(seen).collect();
            checked.push(CheckedSystem {
                source_system: system.clone(),
                name: source_name(system).to_owned(),
                accounts: *accounts,
                scanned_at: connectors.values().min().copied(),
                connectors,
            });
        }
        Ok(checked)
    }

    pub(super) fn unchecked(&self) -> Option<String> {
        let all = SYSTEMS.iter().flat_map(|system| system.about().with_accounts);
        let names = all.filter(|system| !self.0.contains_key(**system)).map(|system| source_name(system)).join(", ");
        (!names.is_empty()).then(|| format!("No accounts have been read from {names}."))
    }
}
