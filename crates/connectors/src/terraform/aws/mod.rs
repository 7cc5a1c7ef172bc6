//! The facts of the AWS provider's resources, and the same facts from the live graph.

mod arns;
mod documents;
mod iam;
mod live;
mod managed;
mod resources;
mod workloads;

pub(super) use live::facts as live_facts;
pub(super) use managed::document as managed_document;

use super::reading::Reader;

pub(super) fn reader(kind: &str) -> Option<Reader> {
    iam::reader(kind).or_else(|| resources::reader(kind)).or_else(|| workloads::reader(kind))
}
