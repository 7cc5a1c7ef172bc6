//! `can`: one request, decided and explained layer by layer.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_authority::LayerDecision;
use selvage_domain::{Assurance, Entity, EntityId, EntitySummary};
use selvage_path_materializer::{Decided, Inquiry, Target};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::AsOf;
use selvage_rows::journal;
use selvage_rows::stored::Snapshot;
use selvage_wildcards::has_wildcard;
use serde::{Deserialize, Serialize};

use crate::names::{records, summaries};
use crate::paths::closure::Closure;
use crate::paths::gaps;
use crate::paths::subject::Subject;
use crate::paths::trail::{Legend, Trail};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CanQuery {
    /// An entity's name, source id, ARN, id or id prefix.
    pub who: String,
    /// One action, such as `s3:GetObject`.
    pub action: String,
    /// Any ARN or ARM id, in the graph or not, `*`, or the name or id of an entity.
    pub resource: String,
    /// The resource's AWS account, where its ARN has none.
    pub account: Option<String>,
    /// Keys of the request as `KEY=VALUE`, one to a line. A key may have several values, or an empty one if it is absent.
    pub context: Option<String>,
    pub as_of: Option<AsOf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AccessDecision {
    pub decision: RequestDecision,
    /// The entity that was asked about.
    pub origin_id: EntityId,
    /// The holder that would make the request. A principal makes its own, and a workload or a person acts as one.
    pub identity_id: EntityId,
    pub action: String,
    pub resource: String,
    /// What a conditional decision rests on.
    pub conditions: Vec<String>,
    /// In the order in which the resource's system evaluates them.
    pub layers: Vec<LayerDecision>,
    /// The way there. Null when it is denied.
    pub access: Option<Trail>,
    /// For a principal that is not surely allowed itself: a surer way, through another holder.
    pub otherwise: Option<Trail>,
    /// The account in which the resource was taken to be, because only that account's policies name it.
    pub assumed_account: Option<String>,
    /// What this answer could not take into account, the most particular first.
    pub not_evaluated: Vec<String>,
    /// The origin, the holder, and those that have the statements, by id.
    pub entities: BTreeMap<EntityId, EntitySummary>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequestDecision {
    Allowed,
    Conditional,
    Denied,
}

#[boxed]
pub async fn can(latest: &Snapshot, query: &CanQuery) -> Result<AccessDecision> {
    let snapshot = &journal::snapshot_for(latest, query.as_of, None).await?;
    let (action, context) = (one_action(&query.action)?, context(query.context.as_deref())?);
    let mut decisions = Vec::new();
    for origin in gaps::or_no_data(snapshot, principals(snapshot, &query.who).await).await? {
        decisions.push(decide(snapshot, query, (action, &context), &origin).await?);
    }
    // An identity can do what any of its records can.
    let best = decisions.into_iter().min_by_key(|it| (it.decision as u8, it.otherwise.is_none(), it.layers.is_empty()));
    best.ok_or_else(|| Error::Internal("a name stood for no entity".to_owned()))
}

#[boxed]
async fn decide(
    snapshot: &Snapshot,
    query: &CanQuery,
    (action, context): (&str, &[(String, String)]),
    origin: &Entity,
) -> Result<AccessDecision> {
    let subject = Subject::identify(snapshot, &query.resource, query.account.as_deref()).await?;
    let inquiry = Inquiry { context, ..subject.inquiry(Some(action), None) };
    // A principal that is surely allowed needs no other way, and an administrator has a great many.
    let mut closure = Closure::new(snapshot);
    closure.complete(vec![origin.id]).await?;
    let mut decided = closure.ask(|estate| estate.decide(origin.id, &inquiry)).await?;
    let is_sure = |it: &Decided| {
        it.route.steps.is_empty() && it.grant.as_ref().is_some_and(|it| it.assurance == Assurance::Configured)
    };
    if !decided.as_ref().is_some_and(is_sure) {
        closure.routes_from(vec![origin.id]).await?;
        decided = closure.ask(|estate| estate.decide(origin.id, &inquiry)).await?;
    }
    let Decided { route, grant, explanation, otherwise } =
        decided.ok_or_else(|| Error::Conflict(format!("`{}` is removed, or `{}` is", query.who, query.resource)))?;

    let (decision, conditions) = match &grant {
        Some(grant) if grant.assurance.min(route.assurance) == Assurance::Configured => {
            (RequestDecision::Allowed, Vec::new())
        }
        Some(grant) => {
            let doubtful =
                route.steps.iter().chain(&grant.chain).filter(|step| step.assurance() < Assurance::Configured);
            (RequestDecision::Conditional, doubtful.flat_map(|step| step.reasons_for_doubt()).unique().collect())
        }
        None if explanation.perhaps.is_some() => (RequestDecision::Conditional, Vec::from_iter(explanation.perhaps)),
        None => (RequestDecision::Denied, Vec::new()),
    };
    let ways = [
        grant.as_ref().map(|grant| (&route, Some(grant))),
        otherwise.as_ref().map(|it| (&*it.route, it.grant.as_deref())),
    ];
    let legend = Legend::load(snapshot, &ways.iter().flatten().copied().collect_vec()).await?;
    let [access, otherwise] = ways.map(|way| way.map(|(route, grant)| legend.trail(route, grant)));
    let crossed = route.source_systems.iter().map(AsRef::as_ref).collect_vec();
    let deciding = explanation.layers.iter().flat_map(|layer| &layer.statements).map(|it| it.entity_id);
    let typed = query.resource.trim();
    let by_id = subject.entity.as_ref().filter(|entity| entity.id.to_string().starts_with(typed));
    Ok(AccessDecision {
        decision,
        origin_id: origin.id,
        identity_id: route.holder_id,
        action: action.to_owned(),
        resource: by_id.map_or(typed, |entity| &entity.display_name).to_owned(),
        conditions,
        entities: summaries(snapshot, route.entity_ids().chain(deciding).collect_vec()).await?,
        layers: explanation.layers,
        access,
        otherwise,
        assumed_account: subject.target.as_ref().and_then(|target| closure.estate.assumed_account(target)),
        not_evaluated: gaps::of(snapshot, &mut closure, Some(&inquiry), &[route.holder_id], &crossed).await?,
    })
}

/// A system may know a principal by another spelling, as AWS knows a role by its session's.
async fn principals(snapshot: &Snapshot, who: &str) -> Result<Vec<Entity>> {
    match (records(snapshot, who).await, Target::parse(who.trim(), None)) {
        (Err(Error::NotFound(_)), Ok(target)) if target.address().text != who => {
            records(snapshot, &target.address().text).await
        }
        (found, _) => found,
    }
}

fn one_action(action: &str) -> Result<&str> {
    let refusal =
        || Error::BadRequest("action: give one action, with no wildcard. `who-can` takes wildcards".to_owned());
    Some(action.trim()).filter(|action| !action.is_empty() && !has_wildcard(action)).ok_or_else(refusal)
}

fn context(lines: Option<&str>) -> Result<Vec<(String, String)>> {
    let pair = |line: &str| match line.split_once('=').filter(|(key, _)| !key.trim().is_empty()) {
        Some((key, value)) => Ok((key.trim().to_owned(), value.trim().to_owned())),
        None => Err(Error::BadRequest("context: expected KEY=VALUE, such as aws:SourceIp=203.0.113.7".to_owned())),
    };
    lines.unwrap_or_default().lines().filter(|line| !line.trim().is_empty()).map(pair).collect()
}
