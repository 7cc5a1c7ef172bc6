//! The HTTP API: who is asking, what they may call, and how a request and its answer are written.
//!
//! This crate must not know about a store, a socket or how an answer is worked out. To add an endpoint, write its
//! handler and one line beside it in `endpoints/`.

mod auth;
mod endpoint;
mod endpoints;
mod extract;
mod openapi;
mod options;
mod problem;
mod router;
mod signature;
mod tabular;
mod trace;
mod upload;
mod version;

pub use auth::{InvalidIssuers, JwtIssuers};
pub use openapi::openapi;
pub use options::ApiOptions;
pub use problem::Problem;
pub use router::{health_router, local_router, router};
