//! The OpenAPI document, made from the same table as the router.

use std::collections::BTreeMap;

use aide::generate::{self, GenContext};
use aide::openapi::{
    Components, Info, MediaType, OpenApi, Operation, PathItem, Paths, ReferenceOr, Response, Responses, SchemaObject,
    SecurityScheme, StatusCode,
};
use aide::operation::{ParamLocation, add_parameters, parameters_from_schema};
use aide::transform::TransformOpenApi;
use aide::{OperationInput, OperationOutput};
use schemars::{JsonSchema, Schema, json_schema};

use crate::endpoint::{Endpoint, Verb};
use crate::{Problem, endpoints, problem};

const SCHEME: &str = "bearer";

/// The OpenAPI 3.1 document. Each operation's security requirement names the role that it needs.
pub fn openapi() -> impl serde::Serialize {
    generate::reset_context();
    let (items, schemas) = generate::in_context(|context| {
        let mut items = BTreeMap::<String, PathItem>::new();
        for endpoint in endpoints::all() {
            let item = items.entry(endpoint.path.clone()).or_default();
            let slot = match endpoint.verb {
                Verb::Get => &mut item.get,
                Verb::Post => &mut item.post,
                Verb::Put => &mut item.put,
                Verb::Delete => &mut item.delete,
            };
            *slot = Some(operation(context, &endpoint));
        }
        (items, context.schema.take_definitions(true))
    });

    let schemas = schemas.into_iter().filter_map(|(name, schema)| Some((name, object(schema.try_into().ok()?))));
    let paths = items.into_iter().map(|(path, item)| (path, ReferenceOr::Item(item))).collect();
    let mut api = OpenApi {
        info: Info { title: "Selvage".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned(), ..Info::default() },
        paths: Some(Paths { paths, ..Paths::default() }),
        components: Some(Components { schemas: schemas.collect(), ..Components::default() }),
        ..OpenApi::default()
    };
    _ = TransformOpenApi::new(&mut api).security_scheme(SCHEME, bearer_scheme()).strip_null_from_query_params();
    api
}

fn operation(context: &mut GenContext, endpoint: &Endpoint) -> Operation {
    let mut name = endpoint.name.rsplit("::").map(str::to_owned);
    let mut operation = Operation {
        operation_id: name.next(),
        tags: name.next().into_iter().collect(),
        summary: Some(endpoint.summary.to_owned()),
        security: endpoint.role.iter().map(|role| [(SCHEME.to_owned(), vec![role.to_string()])].into()).collect(),
        ..Operation::default()
    };
    for name in endpoint.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}')) {
        let schema = json_schema!({ "properties": { name: { "type": "string" } }, "required": [name] });
        let parameters = parameters_from_schema(context, schema, ParamLocation::Path);
        add_parameters(context, &mut operation, parameters);
    }
    (endpoint.describe)(context, &mut operation);

    let failure = Response {
        description: "Why the request failed".to_owned(),
        content: [(problem::MEDIA_TYPE.to_owned(), media::<Problem>(context))].into(),
        ..Response::default()
    };
    operation.responses.get_or_insert_default().default = Some(ReferenceOr::Item(failure));
    operation
}

/// Documents what a handler takes and gives.
pub(crate) fn signature<I: OperationInput, O: OperationOutput>(context: &mut GenContext, operation: &mut Operation) {
    I::operation_input(context, operation);
    let responses = O::inferred_responses(context, operation)
        .into_iter()
        .filter_map(|(status, response)| Some((status?, ReferenceOr::Item(response))));
    operation.responses = Some(Responses { responses: responses.collect(), ..Responses::default() });
}

/// A JSON answer, as [`OperationOutput::inferred_responses`] lists it.
pub(crate) fn answer<T: JsonSchema>(
    context: &mut GenContext,
    status: u16,
    description: &str,
) -> (Option<StatusCode>, Response) {
    let content = [("application/json".to_owned(), media::<T>(context))].into();
    (Some(StatusCode::Code(status)), Response { description: description.to_owned(), content, ..Response::default() })
}

pub(crate) fn media<T: JsonSchema>(context: &mut GenContext) -> MediaType {
    MediaType { schema: Some(object(context.schema.subschema_for::<T>())), ..MediaType::default() }
}

fn object(json_schema: Schema) -> SchemaObject {
    SchemaObject { json_schema, external_docs: None, example: None }
}

fn bearer_scheme() -> SecurityScheme {
    SecurityScheme::Http {
        scheme: "bearer".to_owned(),
        bearer_format: None,
        description: Some("An API key or a JWT. The `admin` role can call every operation.".to_owned()),
        extensions: Default::default(),
    }
}
