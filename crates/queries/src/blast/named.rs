//! What a way leads to, by name, for answers that are about a subject and not about its routes.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_authority::Levels;
use selvage_domain::{Assurance, EntityId, EntitySummary};
use selvage_findings::Sensitivity;
use selvage_revisions::error::Result;
use selvage_rows::stored::Snapshot;
use serde::{Deserialize, Serialize};

use crate::blast::documents::BlastEffect;
use crate::blast::ways::Way;
use crate::findings::labels::Directory;
use crate::paths::access_documents::DestinationKind;
use crate::paths::reach::is_by_code;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reachable {
    /// Such as a bucket's name without the rest of its ARN.
    pub name: String,
    /// In full.
    pub resource: String,
    /// Null for a sensitive resource that only the settings name.
    pub entity_id: Option<EntityId>,
    pub account: Option<String>,
    pub effect: BlastEffect,
    pub sensitivity: Option<Sensitivity>,
    pub levels: Levels,
    /// The first five.
    pub actions: Vec<String>,
    pub assurance: Assurance,
    pub escalation: bool,
    /// The way calls a function or an agent, which gives only what its code chooses to do.
    pub by_code: bool,
    /// It is a pattern for many resources. Those that are known are listed too.
    pub is_wildcard: bool,
    /// The names after the subject's own, up to the holder's.
    pub through: Vec<String>,
}

/// Adds the destinations to `entities`.
pub(crate) async fn describe(
    snapshot: &Snapshot,
    ways: &[&Way],
    entities: &mut BTreeMap<EntityId, EntitySummary>,
) -> Result<Vec<Reachable>> {
    let destinations = || ways.iter().filter_map(|way| way.destination().0);
    let on_routes = ways.iter().flat_map(|way| way.row.access.route.entity_ids());
    let directory = Directory::load(snapshot, on_routes.chain(destinations()).unique().collect()).await?;
    entities.extend(directory.summaries(destinations()));
    let describe = |way: &&Way| {
        let (route, (entity_id, named)) = (&way.row.access.route, way.destination());
        let label = entity_id.map(|id| directory.label(id));
        let resource = named.or(label.as_ref().map(|it| it.name.display.clone())).unwrap_or_default();
        // What is taken control of is its own holder.
        let between = route.entity_ids().skip(1).filter(|&id| Some(id) != entity_id);
        Reachable {
            name: label.as_ref().map_or_else(|| resource.clone(), |it| it.short.clone()),
            resource,
            entity_id,
            account: label.and_then(|it| it.account),
            effect: way.effect,
            sensitivity: way.row.sensitivity,
            levels: way.levels(),
            actions: way.row.first_actions(),
            assurance: way.assurance,
            escalation: route.escalates(),
            by_code: is_by_code(route),
            is_wildcard: way.row.kind == DestinationKind::Wildcard,
            through: between.map(|id| directory.label(id).name.display).collect(),
        }
    };
    Ok(ways.iter().map(describe).collect())
}
