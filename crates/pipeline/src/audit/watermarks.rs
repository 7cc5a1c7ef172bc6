//! How far each connector has read each of its sources.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_attestation::WatermarkMove;
use selvage_domain::scan::ValidScan;
use selvage_domain::{ConnectorId, Revision, TenantId, Time};
use selvage_storage::{Order, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use super::Provenance;
use crate::changes::Changes;
use crate::payload::Payload;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;
use crate::tables::{Stored, fingerprint};
use crate::task::Task;
use crate::{Caller, Cursor, Error, Limit, List, Result, Service, review};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Watermark {
    pub connector_id: ConnectorId,
    pub source: String,
    /// The first instant that no trusted scan has covered. The next window starts here.
    pub watermark: Time,
    /// The revision that last moved it.
    pub revision: Revision,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WatermarkQuery {
    pub connector_id: Option<ConnectorId>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

/// An admin's replay: the only way in which a watermark moves back.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WatermarkRewind {
    pub connector_id: ConnectorId,
    pub source: String,
    pub to: Time,
    pub reason: Option<String>,
}

impl Service {
    pub async fn watermarks(&self, tenant: &TenantId, query: WatermarkQuery) -> Result<List<Watermark>> {
        let snapshot = self.snapshot(tenant, None, query.cursor.as_ref()).await?;
        let select = query.connector_id.map_or(Select::All, |id| Select::Index("connector", vec![id.to_string()]));
        snapshot.list(&select, Order::Ascending, (query.limit, query.cursor.as_ref()), |_| true).await
    }

    pub async fn rewind_watermark(&self, caller: &Caller, request: WatermarkRewind) -> Result<Watermark> {
        let WatermarkRewind { connector_id, source, to, reason } = request;
        let action = review::acting(caller, reason)?;
        find_later_than(&self.latest(&caller.tenant).await?, &connector_id, &source, to).await?;
        let task = Task::RewindWatermark { connector_id: connector_id.clone(), source: source.clone(), to, action };
        Ok(Watermark { connector_id, source, watermark: to, revision: self.perform(caller, task).await?.revision })
    }
}

/// Records that the job read this scan. Only a trusted scan moves watermarks, so that the period of one that is
/// rejected gets read again.
pub(crate) async fn note_scan(
    snapshot: &Snapshot,
    stamp: &Stamp,
    (scan, payload): (&ValidScan, &Payload),
    is_trusted: bool,
    changes: &mut Changes,
) -> Result<()> {
    let (mut provenance, connector_id) = (Provenance::of_scan(&snapshot.tenant, scan, payload), &scan.connector_id);
    let windows = provenance.run.windows.take().unwrap_or_default();
    let stored: Vec<Watermark> = snapshot.get_many(windows.iter().map(|it| key(connector_id, &it.source))).await?;
    let mut marks: BTreeMap<_, _> = stored.into_iter().map(|mark| (mark.source.clone(), mark)).collect();
    for window in windows {
        let watermark_before = marks.get(&window.source).map(|mark| mark.watermark);
        let watermark_after = watermark_before.max(is_trusted.then_some(window.window_end));
        if watermark_after != watermark_before {
            let (connector_id, source, watermark) = (connector_id.clone(), window.source.clone(), window.window_end);
            marks.insert(source.clone(), Watermark { connector_id, source, watermark, revision: stamp.revision });
        }
        provenance.windows.push(WatermarkMove {
            source: window.source,
            window_start_utc: window.window_start,
            window_end_utc: window.window_end,
            watermark_before,
            watermark_after,
        });
    }
    changes.put_all(marks.into_values().filter(|mark| mark.revision == stamp.revision));
    changes.provenance = provenance;
    Ok(())
}

pub(crate) async fn rewind(
    snapshot: &Snapshot,
    stamp: &Stamp,
    connector_id: &ConnectorId,
    source: &str,
    to: Time,
) -> Result<Changes> {
    let mark = find_later_than(snapshot, connector_id, source, to).await?;
    let mut changes = Changes::default();
    changes.provenance.connector_id = Some(connector_id.clone());
    changes.provenance.windows.push(WatermarkMove {
        source: source.to_owned(),
        window_start_utc: to,
        window_end_utc: mark.watermark,
        watermark_before: Some(mark.watermark),
        watermark_after: Some(to),
    });
    changes.put(Watermark { watermark: to, revision: stamp.revision, ..mark });
    Ok(changes)
}

async fn find_later_than(snapshot: &Snapshot, connector_id: &ConnectorId, source: &str, to: Time) -> Result<Watermark> {
    match snapshot.get::<Watermark>(key(connector_id, source)).await? {
        None => Err(Error::NotFound(format!("{connector_id} has no watermark for `{source}`"))),
        Some(Watermark { watermark, .. }) if watermark <= to => {
            Err(Error::Conflict(format!("the watermark is at {watermark}; only a scan can move it forward")))
        }
        Some(mark) => Ok(mark),
    }
}

fn key(connector_id: &ConnectorId, source: &str) -> String {
    format!("{connector_id}/{}", fingerprint(source))
}

impl Stored for Watermark {
    const TABLE: &Table = &Table { name: "watermarks", kind: TableKind::Revisioned, indexes: &["connector"] };

    fn key(&self) -> String {
        key(&self.connector_id, &self.source)
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.connector_id.to_string())]
    }
}
