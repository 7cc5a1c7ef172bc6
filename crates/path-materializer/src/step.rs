//! One move from an entity to the next, with everything that supports it.

use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use selvage_domain::{Assurance, ConnectorId, CorrelationId, EdgeType, EntityId};
use serde::{Deserialize, Serialize};

/// It starts where the step before it ended.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    pub to_id: EntityId,
    /// The strongest first. Never empty.
    pub evidence: Vec<Evidence>,
    /// What makes the step at best conditional whatever its evidence says, such as leaving a disabled entity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat: Option<Arc<str>>,
    /// Set when a system's evaluator has had a say.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judgement: Option<Arc<Judgement>>,
}

#[doc(hidden)]
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Judgement {
    /// The caller gets only what the code at the other end chooses to do.
    pub by_code: bool,
    /// The statements that allow the step, and the limits that bear on it.
    pub rests_on: Vec<EntityId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub escalation: Option<Escalated>,
    /// The same step leads to each of a [crowd](selvage_authority::CROWD).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_to_crowd: bool,
}

/// How a step gains rights by using them.
#[doc(hidden)]
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Escalated {
    pub technique: String,
    /// The actions or roles that it takes.
    pub rights: Vec<String>,
    /// The chains that give those: the holder's roles, a permission and its destination. The one to take away is first.
    pub grants: Vec<Vec<EntityId>>,
}

impl Escalated {
    pub fn permission_ids(&self) -> impl Iterator<Item = EntityId> {
        self.grants.iter().filter_map(|chain| chain.iter().rev().nth(1).copied()).unique()
    }

    /// Ends the sentence "It can …".
    pub fn means(&self) -> String {
        let means = selvage_systems::technique(&self.technique).map_or(self.technique.as_str(), |it| it.means);
        if self.rights.is_empty() { means.to_owned() } else { format!("{means} (with {})", self.rights.join(", ")) }
    }
}

/// One reason to believe that a step can be taken.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Evidence {
    /// A connector reports the edge.
    Edge {
        edge_type: EdgeType,
        connector_id: ConnectorId,
        /// What the edge rests on, when it is conditional.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        condition: Option<Arc<str>>,
    },
    /// A rule linked the two entities.
    Correlation(Box<CorrelationEvidence>),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CorrelationEvidence {
    pub correlation_id: CorrelationId,
    pub rule_id: String,
    pub match_key_value: String,
    /// The edge that a bridge stands for. A same-entity link has none.
    pub edge_type: Option<EdgeType>,
    pub assurance: Assurance,
    pub reason: String,
}

impl Step {
    pub(crate) fn new(to_id: EntityId, evidence: Vec<Evidence>) -> Self {
        Self { to_id, evidence, caveat: None, judgement: None }
    }

    /// A step that no edge stands for. It is put down to a connector of the entity that allows it or that it leads to.
    pub(crate) fn derived(to_id: EntityId, edge_type: EdgeType, reporter: &ConnectorId) -> Self {
        Self::new(to_id, vec![Evidence::Edge { edge_type, connector_id: reporter.clone(), condition: None }])
    }

    /// Whether it calls a function or an agent, which gives only what its code chooses to do.
    pub fn is_by_code(&self) -> bool {
        self.judgement.as_ref().is_some_and(|judgement| judgement.by_code)
    }

    #[doc(hidden)]
    pub fn escalation(&self) -> Option<&Escalated> {
        self.judgement.as_ref()?.escalation.as_ref()
    }

    /// The permissions that allow it, the one to take away first, and the limits that bear on it.
    #[doc(hidden)]
    pub fn rests_on(&self) -> impl Iterator<Item = EntityId> {
        let judged = self.judgement.iter().flat_map(|judgement| judgement.rests_on.iter().copied());
        self.escalation().into_iter().flat_map(Escalated::permission_ids).chain(judged)
    }

    /// The edges of the grants that an escalation from this entity rests on.
    #[doc(hidden)]
    pub fn grant_edges(&self, from: EntityId) -> impl Iterator<Item = (EntityId, EntityId)> {
        let grants = self.escalation().into_iter().flat_map(|escalation| &escalation.grants);
        grants.flat_map(move |chain| [from].into_iter().chain(chain.iter().copied()).zip(chain.iter().copied()))
    }

    #[doc(hidden)]
    pub fn is_to_crowd(&self) -> bool {
        self.judgement.as_ref().is_some_and(|judgement| judgement.is_to_crowd)
    }

    /// A step through a hub is shared by all its members until it is taken.
    pub(crate) fn towards(step: &Arc<Self>, to_id: EntityId) -> Arc<Self> {
        if step.to_id == to_id { Arc::clone(step) } else { Arc::new(Self { to_id, ..Self::clone(step) }) }
    }

    /// What it rests on, as whole sentences.
    #[doc(hidden)]
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        let condition = self.condition().map(|condition| format!("depends on {condition}"));
        condition.into_iter().chain(self.caveat.as_deref().map(str::to_owned))
    }

    /// The same one by one, with the reason of a link that is not sure.
    #[doc(hidden)]
    pub fn reasons_for_doubt(&self) -> Vec<String> {
        let link = self.evidence.first().and_then(|evidence| match evidence {
            Evidence::Correlation(link) if link.assurance < Assurance::Configured => Some(link.reason.clone()),
            _ => None,
        });
        link.into_iter()
            .chain(self.doubts().flat_map(|it| it.split("; ").map(str::to_owned).collect::<Vec<_>>()))
            .collect()
    }

    /// Without its edges' conditions, which an evaluator has read for itself.
    pub(crate) fn settled(&self) -> Self {
        let mut step = self.clone();
        for evidence in &mut step.evidence {
            if let Evidence::Edge { condition, .. } = evidence {
                *condition = None;
            }
        }
        step
    }

    pub fn assurance(&self) -> Assurance {
        let best = self.evidence.first().map_or(Assurance::Inferred, Evidence::assurance);
        if self.caveat.is_some() { best.min(Assurance::Conditional) } else { best }
    }

    pub fn correlation_ids(&self) -> impl Iterator<Item = CorrelationId> {
        self.evidence.iter().filter_map(Evidence::correlation_id)
    }

    /// What its strongest evidence rests on, if that is a conditional edge.
    pub fn condition(&self) -> Option<&str> {
        match self.evidence.first()? {
            Evidence::Edge { condition, .. } => condition.as_deref(),
            Evidence::Correlation(_) => None,
        }
    }

    pub(crate) fn with_caveat(&self, caveat: &str) -> Arc<Self> {
        let caveat = self.caveat.as_ref().map_or(caveat.into(), |earlier| format!("{earlier}; {caveat}").into());
        Arc::new(Self { caveat: Some(caveat), ..self.clone() })
    }
}

impl Evidence {
    pub fn assurance(&self) -> Assurance {
        match self {
            Self::Edge { condition: None, .. } => Assurance::Configured,
            Self::Edge { .. } => Assurance::Conditional,
            Self::Correlation(correlation) => correlation.assurance,
        }
    }

    pub fn edge_type(&self) -> Option<&EdgeType> {
        match self {
            Self::Edge { edge_type, .. } => Some(edge_type),
            Self::Correlation(correlation) => correlation.edge_type.as_ref(),
        }
    }

    pub fn correlation_id(&self) -> Option<CorrelationId> {
        match self {
            Self::Edge { .. } => None,
            Self::Correlation(correlation) => Some(correlation.correlation_id),
        }
    }

    pub fn connector_id(&self) -> Option<&ConnectorId> {
        match self {
            Self::Edge { connector_id, .. } => Some(connector_id),
            Self::Correlation(_) => None,
        }
    }

    pub(crate) fn is_edge(&self, wanted: &EdgeType) -> bool {
        matches!(self, Self::Edge { edge_type, .. } if edge_type == wanted)
    }
}

/// A sequence of steps is as good as its weakest.
pub(crate) fn weakest(steps: &[Arc<Step>]) -> Assurance {
    steps.iter().map(|step| step.assurance()).min().unwrap_or(Assurance::Configured)
}
