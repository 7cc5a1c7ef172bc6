use axum::Json;
use futures::FutureExt as _;
use selvage_pipeline::Role::Read;
use selvage_pipeline::{
    AccessChanges, AccessDecision, AccessList, AccessSummary, AuthorityPath, Blast, BlastQuery, CanQuery, ChangesQuery,
    ListFormat, MomentQuery, PathGroup, PathId, PathList, PathQuery, ReachQuery, SensitivityQuery,
    SensitivitySuggestions, WhoCanQuery,
};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::Get;
use crate::extract::{Call, Id, Reply};
use crate::problem::Failure;
use crate::tabular::Tabular;

const SUMMARY: &str = "One row for each person or workload";

type Listed<T> = Result<Tabular<T>, Failure>;

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/authority-paths", Read, list_paths, "List authority paths"),
        Endpoint::new(Get, "/authority-paths/grouped", Read, list_grouped_paths, "List paths in groups"),
        Endpoint::new(Get, "/authority-paths/{id}", Read, get_path, "Get an authority path"),
        Endpoint::new(Get, "/stitched-paths", Read, list_stitched_paths, "List paths that cross systems or links"),
        Endpoint::new(Get, "/entities/{id}/reach", Read, reach, "What an entity can reach"),
        Endpoint::new(Get, "/entities/{id}/reachable-by", Read, reachable_by, "What can reach an entity"),
        Endpoint::new(Get, "/who-can", Read, who_can, "Who can reach a resource, in the graph or not"),
        Endpoint::new(Get, "/entities/{id}/reach/summary", Read, summarise_reach, "One row for each destination"),
        Endpoint::new(Get, "/entities/{id}/reachable-by/summary", Read, summarise_reachable_by, SUMMARY),
        Endpoint::new(Get, "/who-can/summary", Read, summarise_who_can, SUMMARY),
        Endpoint::new(Get, "/can", Read, can, "Decide one request, layer by layer"),
        Endpoint::new(Get, "/blast", Read, blast, "What a compromise reaches, worst first"),
        Endpoint::new(Get, "/sensitivity-suggestions", Read, suggest_sensitivity, "What is probably sensitive"),
        Endpoint::new(Get, "/changes", Read, list_changes, "The access that opened or closed"),
    ]
}

/// Reads a list through `$read`, which is given the service, the tenant and the query of one page.
macro_rules! listed {
    ($call:ident, $($name:ident,)? |$service:ident, $tenant:ident, $query:ident| $read:expr) => {
        Tabular::read(
            ($call.query.format, $call.query.limit, $call.query.cursor.clone()),
            Box::new(move |limit, cursor| {
                let ($service, $tenant) = ($call.service.clone(), $call.caller.tenant.clone());
                let mut $query = $call.query.clone();
                ($query.limit, $query.cursor) = (limit, cursor);
                $(let $name = $name.clone();)?
                async move { $read.await }.boxed()
            }),
        )
    };
}

async fn list_paths(call: Call<PathQuery>) -> Listed<PathList<AuthorityPath>> {
    listed!(call, |service, tenant, query| service.path_list(&tenant, query)).await
}

async fn list_grouped_paths(call: Call<PathQuery>) -> Reply<PathList<PathGroup>> {
    if call.query.format != ListFormat::Json {
        return Err(Failure::bad_request("format: groups are JSON only; ask /authority-paths for CSV"));
    }
    Ok(Json(call.service.path_group_list(&call.caller.tenant, call.query).await?))
}

async fn get_path(call: Call<MomentQuery>, Id(id): Id<PathId>) -> Reply<AuthorityPath> {
    Ok(Json(call.service.authority_path(&call.caller.tenant, id, call.query.as_of).await?))
}

async fn list_stitched_paths(mut call: Call<PathQuery>) -> Listed<PathList<AuthorityPath>> {
    call.query.stitched = Some(true);
    list_paths(call).await
}

async fn reach(call: Call<ReachQuery>, Id(name): Id) -> Listed<AccessList> {
    listed!(call, name, |service, tenant, query| service.reach(&tenant, &name, query)).await
}

async fn reachable_by(call: Call<ReachQuery>, Id(name): Id) -> Listed<AccessList> {
    if call.query.format == ListFormat::Csv
        && let Tabular::Csv(sheet) = summarise_reachable_by(call.clone(), Id(name.clone())).await?
    {
        return Ok(Tabular::Csv(sheet));
    }
    Ok(Tabular::Page(call.service.reachable_by(&call.caller.tenant, &name, call.query).await?))
}

/// As CSV, it is the sheet for an access review.
async fn who_can(call: Call<WhoCanQuery>) -> Listed<AccessList> {
    if call.query.format == ListFormat::Csv
        && let Tabular::Csv(sheet) = summarise_who_can(call.clone()).await?
    {
        return Ok(Tabular::Csv(sheet));
    }
    Ok(Tabular::Page(call.service.who_can(&call.caller.tenant, call.query).await?))
}

async fn summarise_reach(call: Call<ReachQuery>, Id(name): Id) -> Listed<AccessSummary> {
    listed!(call, name, |service, tenant, query| service.reach_summary(&tenant, &name, query)).await
}

async fn summarise_reachable_by(call: Call<ReachQuery>, Id(name): Id) -> Listed<AccessSummary> {
    listed!(call, name, |service, tenant, query| service.reachable_by_summary(&tenant, &name, query)).await
}

async fn summarise_who_can(call: Call<WhoCanQuery>) -> Listed<AccessSummary> {
    listed!(call, |service, tenant, query| service.who_can_summary(&tenant, query)).await
}

async fn blast(call: Call<BlastQuery>) -> Reply<Blast> {
    Ok(Json(call.service.blast(&call.caller.tenant, call.query).await?))
}

async fn suggest_sensitivity(call: Call<SensitivityQuery>) -> Reply<SensitivitySuggestions> {
    Ok(Json(call.service.sensitivity_suggestions(&call.caller.tenant, call.query).await?))
}

async fn can(call: Call<CanQuery>) -> Reply<AccessDecision> {
    Ok(Json(call.service.can(&call.caller.tenant, call.query).await?))
}

async fn list_changes(call: Call<ChangesQuery>) -> Reply<AccessChanges> {
    Ok(Json(call.service.changes(&call.caller.tenant, call.query).await?))
}
