//! A route and a grant as people read them: hop by hop, with names, reasons and evidence.

use crate::paths::sensitivity;
use selvage_authority::{ActionList, ConditionalActions, Levels, Limit};
use selvage_findings::Sensitivity;
use std::collections::BTreeMap;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_domain::{Assurance, CorrelationId, EdgeType, EntityId, EntitySummary};
use selvage_path_materializer::{Evidence, Grant, Path, Route, Step};
use selvage_revisions::error::Result;
use selvage_rows::links::canonical_ids;
use selvage_rows::stored::Snapshot;
use serde::{Deserialize, Serialize};

use crate::names::summaries;

/// How one entity gets to another, and what it may do there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Trail {
    /// The holder: the last entity before the destination, which has the grant.
    pub identity_id: EntityId,
    /// The holder's linked identity. Null when it is unlinked.
    pub canonical_identity_id: Option<EntityId>,
    pub destination_id: EntityId,
    /// From the start to the destination, both included.
    pub route: Vec<EntityId>,
    /// One for each pair of neighbours in `route`. The last stands for the whole of `grant_chain`.
    pub hops: Vec<Hop>,
    /// The best chain from the holder through its roles and a permission to the destination.
    pub grant_chain: Vec<Hop>,
    /// How many entities `route` has.
    pub length: usize,
    /// The roles on any chain.
    pub via_roles: Vec<EntityId>,
    /// The role definitions from which any chain has its actions.
    pub role_definition_ids: Vec<EntityId>,
    /// The actions of all chains. They may hold wildcards.
    pub actions: Vec<String>,
    /// What is carved out of those wildcards.
    pub not_actions: Vec<String>,
    /// The holder's actions that rest on no condition. The route there may still have one.
    #[serde(default)]
    pub sure_actions: ActionList,
    /// The others, each with its condition.
    #[serde(default)]
    pub conditional_actions: Vec<ConditionalActions>,
    /// Of all the actions.
    #[serde(default)]
    pub levels: Levels,
    #[serde(default)]
    pub sure_levels: Levels,
    /// The statements that take something away, or may.
    #[serde(default)]
    pub limits: Vec<Limit>,
    /// The only parts of the resource that the actions are on. Empty for all of it.
    #[serde(default)]
    pub parts: Vec<String>,
    /// Of the resource.
    #[serde(default)]
    pub sensitivity: Option<Sensitivity>,
    pub assurance: Assurance,
    /// Whether a hop gains rights by using them. That hop says how.
    #[serde(default)]
    pub escalation: bool,
    /// In order of first appearance.
    pub source_systems_traversed: Vec<String>,
    pub contributing_correlation_ids: Vec<CorrelationId>,
    /// Whether it spans systems or uses a correlation.
    pub stitched: bool,
    /// Every entity named above, by id. One that was purged, or that nobody claims, is left out.
    pub entities: BTreeMap<EntityId, EntitySummary>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Hop {
    pub from_id: EntityId,
    pub to_id: EntityId,
    /// Null between two records of one identity.
    pub edge_type: Option<EdgeType>,
    /// Set when the strongest evidence is a correlation.
    pub correlation_id: Option<CorrelationId>,
    pub rule_id: Option<String>,
    pub assurance: Assurance,
    /// Why the hop can be taken and what it rests on, in plain words.
    pub reason: String,
    /// The strongest first.
    pub evidence: Vec<Evidence>,
    /// It calls a function or an agent, which gives only what its code chooses to do.
    #[serde(default)]
    pub by_code: bool,
    /// Set when it gains rights by using them.
    #[serde(default)]
    pub escalation: Option<Escalation>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Escalation {
    pub technique: String,
    /// What it does, with the rights that it takes. Ends the sentence "It can …".
    pub means: String,
    /// The actions or roles that it takes.
    pub rights: Vec<String>,
    /// The permissions that give those. Take the first away to close it, unless another gives the same.
    pub permission_ids: Vec<EntityId>,
}

impl Escalation {
    pub(crate) fn of(step: &Step) -> Option<Self> {
        let escalation = step.escalation()?;
        Some(Self {
            technique: escalation.technique.clone(),
            means: escalation.means(),
            rights: escalation.rights.clone(),
            permission_ids: escalation.permission_ids().collect(),
        })
    }
}

/// The names and linked identities for one page of trails.
pub(crate) struct Legend {
    names: BTreeMap<EntityId, EntitySummary>,
    canonical_ids: BTreeMap<EntityId, EntityId>,
    marks: HashMap<EntityId, Sensitivity>,
}

impl Legend {
    pub(crate) async fn load(snapshot: &Snapshot, halves: &[(&Route, Option<&Grant>)]) -> Result<Self> {
        let destinations = halves.iter().filter_map(|(_, grant)| Some((*grant)?.destination_id)).collect();
        Ok(Self {
            marks: sensitivity::of_entities(snapshot, destinations).await?,
            ..Self::unmarked(snapshot, halves).await?
        })
    }

    /// For a caller that knows how sensitive each destination is.
    pub(crate) async fn unmarked(snapshot: &Snapshot, halves: &[(&Route, Option<&Grant>)]) -> Result<Self> {
        let ids = halves.iter().flat_map(|(route, grant)| mentioned(route, *grant)).unique().collect_vec();
        let holders = halves.iter().map(|(route, _)| route.holder_id).collect_vec();
        let (names, canonical_ids) = (summaries(snapshot, ids).await?, canonical_ids(snapshot, holders).await?);
        Ok(Self { names, canonical_ids, marks: HashMap::new() })
    }

    /// Without a grant the trail ends at the holder.
    pub(crate) fn trail(&self, route: &Route, grant: Option<&Grant>) -> Trail {
        let names = mentioned(route, grant).filter_map(|id| Some((id, self.summary(id, grant)?)));
        let correlation_ids = route.steps.iter().flat_map(|step| step.correlation_ids()).collect_vec();
        let mut trail = Trail {
            identity_id: route.holder_id,
            canonical_identity_id: self.canonical_ids.get(&route.holder_id).copied(),
            destination_id: route.holder_id,
            route: route.entity_ids().collect(),
            hops: hops(route.origin_id, &route.steps),
            grant_chain: Vec::new(),
            length: route.steps.len() + 1,
            via_roles: Vec::new(),
            role_definition_ids: Vec::new(),
            actions: Vec::new(),
            not_actions: Vec::new(),
            sure_actions: ActionList::default(),
            conditional_actions: Vec::new(),
            levels: Levels::default(),
            sure_levels: Levels::default(),
            limits: Vec::new(),
            parts: Vec::new(),
            sensitivity: None,
            assurance: route.assurance,
            escalation: route.escalates(),
            source_systems_traversed: route.source_systems.iter().map(ToString::to_string).collect(),
            stitched: route.source_systems.len() > 1 || !correlation_ids.is_empty(),
            contributing_correlation_ids: correlation_ids,
            entities: names.collect(),
        };
        if let Some(grant) = grant {
            self.extend(&mut trail, Path { route, grant });
        }
        trail
    }

    /// An assignment may know its role only by id. The definition then supplies the name.
    fn summary(&self, id: EntityId, grant: Option<&Grant>) -> Option<EntitySummary> {
        let mut summary = self.names.get(&id)?.clone();
        let definition = grant.and_then(|grant| self.names.get(grant.definitions.get(&id)?));
        if let Some(definition) = definition.filter(|_| summary.display_name == summary.source_id) {
            summary.display_name.clone_from(&definition.display_name);
        }
        Some(summary)
    }

    fn extend(&self, trail: &mut Trail, path: Path<'_>) {
        let grant = path.grant;
        trail.destination_id = grant.destination_id;
        trail.route.push(grant.destination_id);
        trail.length += 1;
        trail.hops.push(self.granting_hop(grant));
        trail.grant_chain = hops(grant.holder_id, &grant.chain);
        trail.via_roles.clone_from(&grant.via_roles);
        trail.role_definition_ids = grant.definitions.values().copied().sorted().dedup().collect();
        trail.actions = grant.actions.to_vec();
        trail.not_actions.clone_from(&grant.not_actions);
        let terms = grant.terms.clone();
        let all = (grant.assurance == Assurance::Configured)
            .then(|| ActionList::new(grant.actions.clone(), grant.not_actions.clone()));
        trail.sure_actions = terms.sure.or(all).unwrap_or_default();
        (trail.levels, trail.sure_levels) = (terms.levels, terms.sure_levels);
        (trail.conditional_actions, trail.limits, trail.parts) = (terms.conditional, terms.limits, terms.parts);
        trail.sensitivity = self.marks.get(&grant.destination_id).copied();
        trail.assurance = path.assurance();
        trail.source_systems_traversed = path.source_systems();
        trail.stitched = path.is_stitched();
    }

    fn granting_hop(&self, grant: &Grant) -> Hop {
        let name = |id| self.summary(id, Some(grant)).map_or_else(|| id.to_string(), |entity| entity.display_name);
        // The chain ends with the permission and the destination.
        let roles = grant.chain.iter().dropping_back(2).map(|step| name(step.to_id)).join(", then ");
        let is_policy =
            |id: &EntityId| self.names.get(id).is_some_and(|it| it.subtype.as_deref() == Some("resource_policy"));
        let mut how = match grant.chain.first().map(|step| step.to_id).filter(is_policy) {
            Some(policy) => format!("granted by the {}", name(policy)),
            None if grant.is_control() => "granted by taking control of it".to_owned(),
            None if roles.is_empty() => "granted directly".to_owned(),
            None => format!("granted through {roles}"),
        };
        if let Some(pattern) = grant.chain.last().map(|step| step.to_id).filter(|&id| id != grant.destination_id) {
            how += &format!(", on {}", name(pattern));
        }
        Hop {
            from_id: grant.holder_id,
            to_id: grant.destination_id,
            edge_type: Some(EdgeType::GRANTS),
            correlation_id: None,
            rule_id: None,
            assurance: grant.assurance,
            reason: [how].into_iter().chain(grant.chain.iter().flat_map(|step| step.doubts()).unique()).join("; "),
            by_code: false,
            escalation: None,
            evidence: grant.chain.iter().flat_map(|step| &step.evidence).dedup().cloned().collect(),
        }
    }
}

fn mentioned(route: &Route, grant: Option<&Grant>) -> impl Iterator<Item = EntityId> {
    let chain = grant.into_iter().flat_map(|grant| &grant.chain).map(|step| step.to_id);
    let roles = grant.into_iter().flat_map(|grant| grant.via_roles.iter().chain(grant.definitions.values()));
    let limits =
        grant.into_iter().flat_map(|it| it.terms.limits.iter().map(|limit| limit.entity_id).chain([it.destination_id]));
    let rights = route.steps.iter().filter_map(|step| step.escalation()).flat_map(|it| it.permission_ids());
    route.entity_ids().chain(rights).chain(chain).chain(roles.copied()).chain(limits)
}

pub(crate) fn hops(start: EntityId, steps: &[Arc<Step>]) -> Vec<Hop> {
    let starts = [start].into_iter().chain(steps.iter().map(|step| step.to_id));
    starts.zip(steps).map(|(from_id, step)| hop(from_id, step)).collect()
}

fn hop(from_id: EntityId, step: &Step) -> Hop {
    let best = step.evidence.first();
    let edge_type = best.and_then(Evidence::edge_type);
    let escalation = Escalation::of(step);
    let (rule_id, why) = match best {
        _ if let Some(escalation) = &escalation => (None, format!("it can {}", escalation.means)),
        Some(Evidence::Correlation(correlation)) => (Some(correlation.rule_id.clone()), correlation.reason.clone()),
        _ if step.is_by_code() => {
            (None, "its policies let it call this, which gives what the code chooses to do".to_owned())
        }
        _ if step.is_to_crowd() => (None, "the policies on both sides allow it, as they do for many others".to_owned()),
        _ => {
            let alike = step.evidence.iter().filter(|evidence| evidence.edge_type() == edge_type);
            (None, format!("reported by {}", alike.filter_map(Evidence::connector_id).join(", ")))
        }
    };
    Hop {
        from_id,
        to_id: step.to_id,
        edge_type: edge_type.cloned(),
        correlation_id: best.and_then(Evidence::correlation_id),
        rule_id,
        assurance: step.assurance(),
        reason: [why].into_iter().chain(step.doubts()).join("; "),
        by_code: step.is_by_code(),
        escalation,
        evidence: step.evidence.clone(),
    }
}
