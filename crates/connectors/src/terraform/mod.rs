//! Turns a Terraform or OpenTofu plan into an overlay for the live graph.
//!
//! Each resource gives *facts*, before and after. Facts become the exports that the vendor would give, and the importers
//! read those. So a plan is modelled by the same code as a scan, and nothing leaves it that an importer would not keep.

mod aws;
mod exports;
mod facts;
mod graph;
mod microsoft;
mod overlay;
mod plan;
mod reading;
mod setting;

pub use overlay::Laid;
pub use plan::{Plan, is_terraform};
