//! The endpoints, by subject. The router, the OpenAPI document and the role tests are all made from [`all`].

mod alerts;
mod correlations;
mod entities;
mod ingest;
mod keys;
mod operations;
mod paths;
mod probes;
mod settings;
mod stitching;
mod syncs;

pub(crate) use probes::endpoints as probes;

use crate::endpoint::Endpoint;

pub(crate) fn all() -> Vec<Endpoint> {
    let subjects = [
        alerts::endpoints,
        correlations::endpoints,
        entities::endpoints,
        ingest::endpoints,
        keys::endpoints,
        operations::endpoints,
        paths::endpoints,
        probes::endpoints,
        settings::endpoints,
        stitching::endpoints,
        syncs::endpoints,
    ];
    subjects.into_iter().flat_map(|endpoints| endpoints()).collect()
}
