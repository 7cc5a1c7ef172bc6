//! The scan (NormalizedGraph) that a connector sends, and its validation.

mod document;
mod fields;
mod integrity;
mod limits;
mod problem;
mod read;
mod run;
mod scope;
#[cfg(test)]
mod tests;

pub use document::{CorrelationKey, EvidenceRecord, Node, Scan, ScanEdge};
pub use limits::Limits;
pub use problem::{Problem, ScanError};
pub use read::ValidScan;
pub use run::{Run, RunInput, RunWindow};
pub use scope::{ScanErrors, ScanMode, ScanScope};
