//! The endpoints, by subject. The router, the OpenAPI document and the role tests are all made from [`all`].

mod alerts;
mod audit;
mod check;
mod connectors;
mod correlations;
mod entities;
mod evidence;
mod export;
mod findings;
mod ingest;
mod keys;
mod operations;
mod paths;
mod probes;
mod settings;
mod stitching;
mod subjects;
mod syncs;
mod system;
mod webhooks;
mod what_if;

use crate::endpoint::Endpoint;

pub(crate) fn all() -> Vec<Endpoint> {
    let subjects = [
        alerts::endpoints,
        audit::endpoints,
        check::endpoints,
        connectors::endpoints,
        correlations::endpoints,
        entities::endpoints,
        evidence::endpoints,
        export::endpoints,
        findings::endpoints,
        ingest::endpoints,
        keys::endpoints,
        operations::endpoints,
        paths::endpoints,
        probes::endpoints,
        settings::endpoints,
        stitching::endpoints,
        subjects::endpoints,
        syncs::endpoints,
        system::endpoints,
        webhooks::endpoints,
        what_if::endpoints,
    ];
    subjects.into_iter().flat_map(|endpoints| endpoints()).collect()
}

/// What a worker's port serves, with no credential.
pub(crate) fn for_workers() -> Vec<Endpoint> {
    probes::endpoints().into_iter().chain([system::open_metrics()]).collect()
}
