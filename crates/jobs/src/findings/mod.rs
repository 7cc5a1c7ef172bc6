//! From observations to findings' rows.

pub mod accept;
pub(crate) mod bundles;
pub(crate) mod deadlines;
pub(crate) mod dormancy;
pub(crate) mod held_scans;
pub(crate) mod holds;
pub(crate) mod ledger;
pub(crate) mod purge;
pub(crate) mod reconcile;
pub mod run;
