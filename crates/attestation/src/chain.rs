//! Checks a tenant's manifests in order, each against the one before.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, Digest, Revision, TenantId, Time};
use serde::{Deserialize, Serialize};

use crate::{Attested, Flaw, Header, Manifest, stage};

/// The end of a chain. Its hash covers every manifest before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ChainHead")]
pub struct Head {
    pub revision: Revision,
    pub sha256: Digest,
}

#[derive(Debug)]
pub struct Chain {
    tenant: TenantId,
    head: Option<Head>,
    watermarks: BTreeMap<(Option<ConnectorId>, String), Option<Time>>,
}

impl Chain {
    pub fn new(tenant: TenantId) -> Self {
        Self { tenant, head: None, watermarks: BTreeMap::new() }
    }

    /// A chain that goes on from a checkpoint, at which each connector had read each source up to these times.
    pub fn resume(tenant: TenantId, head: Head, watermarks: impl Iterator<Item = (ConnectorId, String, Time)>) -> Self {
        let watermarks = watermarks.map(|(connector, source, time)| ((Some(connector), source), Some(time)));
        Self { tenant, head: Some(head), watermarks: watermarks.collect() }
    }

    pub fn head(&self) -> Option<Head> {
        self.head
    }

    /// Adds the next manifest, if it belongs there and agrees with itself.
    pub fn extend(&mut self, attested: &Attested<Manifest>) -> Result<(), Flaw> {
        let manifest = &attested.predicate;
        let header = &manifest.header;
        self.check_place(header)?;
        Flaw::unless(header.sha256()? == manifest.header_sha256, || "its header does not match its hash".to_owned())?;
        Flaw::unless(attested.subjects == manifest.subjects(), || "its subjects are not its outputs".to_owned())?;
        stage::check(manifest)?;
        manifest.confirm_invariants()?;
        self.follow_watermarks(header)?;
        if let Some(signer) = &header.scan_signer {
            let is_valid = header.scans().next().is_some_and(|scan| signer.has_signed(scan.sha256));
            Flaw::unless(is_valid, || {
                format!("the connector's signature, by key {}, is not for its scan", signer.key_id)
            })?;
        }
        self.head = Some(Head { revision: header.revision, sha256: attested.sha256 });
        Ok(())
    }

    fn check_place(&self, header: &Header) -> Result<(), Flaw> {
        let Header { tenant_id, revision, previous_sha256, .. } = header;
        let expected = self.head.map_or(Revision(1), |head| head.revision.next());
        Flaw::unless(*tenant_id == self.tenant, || format!("it is tenant {tenant_id}'s, not {}'s", self.tenant))?;
        Flaw::unless(*revision == expected, || format!("it is the manifest of revision {revision}, not {expected}"))?;
        Flaw::unless(*previous_sha256 == self.head.map(|head| head.sha256), || {
            format!("it does not follow the manifest of revision {}, so one of them was replaced", expected.previous())
        })
    }

    fn follow_watermarks(&mut self, header: &Header) -> Result<(), Flaw> {
        header.windows.iter().try_for_each(|window| {
            let key = (header.connector_id.clone(), window.source.clone());
            let last = self.watermarks.insert(key, window.watermark_after).flatten();
            Flaw::unless(last == window.watermark_before, || {
                format!("the watermark of `{}` does not start where the last run left it", window.source)
            })
        })
    }
}
