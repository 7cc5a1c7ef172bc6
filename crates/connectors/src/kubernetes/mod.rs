//! Kubernetes, as `kubectl get`, the API server and manifests give it.

mod aws_auth;
mod cluster;
mod kinds;
mod objects;
mod rbac;
mod workloads;

pub(crate) use cluster::{Cluster, is_cluster_name};
pub(crate) use kinds::{AWS_AUTH, FORMATS, ISSUER, KINDS};
pub(crate) use objects::{document, split};
