//! A list that can be had as one page of JSON, or whole as CSV.

use aide::OperationOutput;
use aide::generate::GenContext;
use aide::openapi::{self as spec, Operation};
use axum::Json;
use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures::future::BoxFuture;
use futures::{StreamExt as _, TryStreamExt as _, stream};
use schemars::JsonSchema;
use selvage_pipeline::{CsvPage, Cursor, Limit, ListFormat, Result};
use serde::Serialize;

use crate::openapi;
use crate::problem::Failure;

pub(crate) enum Tabular<T> {
    Page(T),
    Csv(Body),
}

/// Reads one page.
pub(crate) type Fetch<T> = Box<dyn Fn(Option<Limit>, Option<Cursor>) -> BoxFuture<'static, Result<T>> + Send + Sync>;

impl<T: CsvPage + Send + 'static> Tabular<T> {
    /// CSV with no limit goes on to the last page. A failure on the way breaks the connection, so that no client takes
    /// a part for the whole.
    pub(crate) async fn read(
        (format, limit, cursor): (ListFormat, Option<Limit>, Option<Cursor>),
        fetch: Fetch<T>,
    ) -> Result<Self, Failure> {
        if format != ListFormat::Csv {
            return Ok(Self::Page(fetch(limit, cursor).await?));
        }
        let first = fetch(limit.or(Some(Limit::MAX)), cursor).await?;
        let rest = stream::try_unfold(first.next_cursor().filter(|_| limit.is_none()), move |cursor| {
            let page = cursor.map(|cursor| fetch(Some(Limit::MAX), Some(cursor)));
            async move {
                let Some(page) = page else { return Ok(None) };
                let page = page.await?;
                page.to_csv(false).map(|rows| Some((rows, page.next_cursor())))
            }
        });
        let rest = rest.inspect_err(|error| tracing::error!(%error, "a list was cut short"));
        Ok(Self::Csv(Body::from_stream(stream::iter([first.to_csv(true)]).chain(rest))))
    }
}

impl<T: Serialize> IntoResponse for Tabular<T> {
    fn into_response(self) -> Response {
        match self {
            Self::Page(page) => Json(page).into_response(),
            Self::Csv(body) => ([(CONTENT_TYPE, "text/csv; charset=utf-8")], body).into_response(),
        }
    }
}

impl<T: JsonSchema> OperationOutput for Tabular<T> {
    type Inner = T;

    fn inferred_responses(
        context: &mut GenContext,
        _: &mut Operation,
    ) -> Vec<(Option<spec::StatusCode>, spec::Response)> {
        let (status, mut response) = openapi::answer::<T>(context, 200, "A page, or with `format=csv` the whole list");
        response.content.insert("text/csv".to_owned(), spec::MediaType::default());
        vec![(status, response)]
    }
}
