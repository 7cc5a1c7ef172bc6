//! The signed record: a manifest in every revision, and what it takes to check one away from the store.

mod bundle;
pub(crate) mod connector_keys;
mod facts;
mod manifests;
pub(crate) mod receipts;
mod replayer;
mod seal;
mod snapshot_rows;
pub(crate) mod watermarks;

pub use bundle::BundleQuery;
pub use connector_keys::{ConnectorKey, ConnectorKeyRequest, ConnectorKeyRevocation, ConnectorKeys};
pub(crate) use facts::{Facts, Provenance};
pub(crate) use manifests::StoredManifest;
pub use manifests::{AuditStatus, ManifestDocument, ManifestQuery, RunTag};
pub use receipts::{DestinationReceipt, ReceiptQuery, ReceiptRequest};
pub use replayer::{Replayer, Restored};
pub(crate) use seal::seal;
pub use watermarks::{Watermark, WatermarkQuery, WatermarkRewind};
