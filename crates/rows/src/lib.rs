//! The stored format: every row type with its key and indexes, the tasks, the journal and the catalogue. A change to
//! the JSON of a revisioned row changes what manifests sign, and so takes a new epoch.
//!
//! This crate must not know how a job decides, nor how a question is answered. It is internal: use it through `selvage-pipeline`.

pub mod actor;
pub mod alerts;
pub mod catalogue;
pub mod checkpoint;
pub mod connector;
pub mod connector_keys;
pub mod credentials;
pub mod deadlines;
pub mod deliveries;
pub mod entity_change;
pub mod evidence;
pub mod export_query;
pub mod filing;
pub mod finding_settings;
pub mod findings;
pub mod graph;
pub mod journal;
pub mod link_settings;
pub mod links;
pub mod manifests;
pub mod monitor;
pub mod part_lists;
pub mod path_deltas;
pub mod paths;
pub mod posture;
pub mod reads;
pub mod receipts;
pub mod risk_news;
pub mod safety_settings;
pub mod schedule;
pub mod settings_row;
pub mod stitch_audit;
pub mod stitch_indexes;
pub mod stitch_runs;
pub mod stored;
pub mod submission;
pub mod sweeps;
pub mod sync_alerts;
pub mod syncs;
pub mod task;
pub mod uploads;
pub mod watches;
pub mod watermarks;
pub mod webhooks;
