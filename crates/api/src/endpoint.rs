//! One row of the API: a method and path, the role that it needs, its handler and its OpenAPI entry.

use aide::generate::GenContext;
use aide::openapi::Operation;
use aide::operation::OperationHandler;
use aide::{OperationInput, OperationOutput};
use axum::handler::Handler;
use axum::routing::{MethodFilter, MethodRouter, on};
use selvage_pipeline::Role;

use crate::openapi;
use crate::router::Shared;

const PREFIX: &str = "/api/v1";

pub(crate) struct Endpoint {
    pub(crate) verb: Verb,
    pub(crate) path: String,
    /// `None` when no credential is needed.
    pub(crate) role: Option<Role>,
    pub(crate) summary: &'static str,
    /// The handler's full name. Its function names the operation, and its module the tag.
    pub(crate) name: &'static str,
    pub(crate) handler: MethodRouter<Shared>,
    pub(crate) describe: fn(&mut GenContext, &mut Operation),
}

#[derive(Clone, Copy)]
pub(crate) enum Verb {
    Get,
    Post,
    Put,
    Delete,
}

impl Endpoint {
    /// `path` is under `/api/v1`. The parameters, body and answer are documented from the handler's signature.
    pub(crate) fn new<H, I, O, T>(verb: Verb, path: &str, role: Role, handler: H, summary: &'static str) -> Self
    where
        H: Handler<T, Shared> + OperationHandler<I, O>,
        I: OperationInput,
        O: OperationOutput,
        T: 'static,
    {
        Self { role: Some(role), ..Self::open(verb, &format!("{PREFIX}{path}"), handler, summary) }
    }

    /// An endpoint that needs no credential. `path` is whole.
    pub(crate) fn open<H, I, O, T>(verb: Verb, path: &str, handler: H, summary: &'static str) -> Self
    where
        H: Handler<T, Shared> + OperationHandler<I, O>,
        I: OperationInput,
        O: OperationOutput,
        T: 'static,
    {
        let filter = match verb {
            Verb::Get => MethodFilter::GET,
            Verb::Post => MethodFilter::POST,
            Verb::Put => MethodFilter::PUT,
            Verb::Delete => MethodFilter::DELETE,
        };
        Self {
            verb,
            path: path.to_owned(),
            role: None,
            summary,
            name: std::any::type_name::<H>(),
            handler: on(filter, handler),
            describe: openapi::signature::<I, O>,
        }
    }
}
