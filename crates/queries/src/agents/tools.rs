//! An agent's tools, knowledge bases and the agents that it calls: the first steps that it, or its identity, takes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools as _;
use selvage_authority::AgentKind;
use selvage_domain::{EdgeType, Entity, EntityId, EntityType};
use selvage_findings::{Roster, host_of};
use selvage_path_materializer::{Estate, Evidence};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::stored::Snapshot;

use crate::agents::documents::AgentTool;

#[derive(Default)]
pub(super) struct Tools {
    pub(super) tools: Vec<AgentTool>,
    pub(super) knowledge_bases: Vec<AgentTool>,
    pub(super) agents: Vec<AgentTool>,
}

/// `estate` has all that the agent gets to.
#[boxed]
pub(super) async fn of(snapshot: &Snapshot, estate: &Estate, roster: &Roster, agent: EntityId) -> Result<Tools> {
    let own = [vec![agent], roster.identities(agent)].concat();
    let plain = |from| estate.steps_from(from).into_iter().filter(|step| step.escalation().is_none());
    let steps = own.iter().flat_map(|&id| plain(id)).filter(|step| !own.contains(&step.to_id));
    let steps = steps.sorted_by_key(|step| Reverse(step.assurance())).unique_by(|step| step.to_id).collect_vec();
    let ends = steps.iter().flat_map(|step| plain(step.to_id).map(|next| next.to_id).chain([step.to_id]));
    let entities: Vec<Entity> = snapshot.get_many(ends.collect_vec()).await?;
    let entities: BTreeMap<_, _> = entities.iter().map(|entity| (entity.id, entity)).collect();

    let is_connection = |id: &EntityId| entities.get(id).is_some_and(|it| it.entity_type == EntityType::Connection);
    let connected = steps.iter().map(|step| step.to_id).filter(is_connection).flat_map(plain).map(|it| it.to_id);
    let (connected, set_up) = (connected.collect_vec(), plain(agent).map(|step| step.to_id).collect_vec());

    let mut found = Tools::default();
    for (step, entity) in steps.iter().filter_map(|step| Some((step, *entities.get(&step.to_id)?))) {
        let by_right = step.is_by_code() && !set_up.contains(&entity.id);
        let list = match entity.entity_type {
            _ if by_right && connected.contains(&entity.id) => continue,
            // The subject of its own token is a workload too.
            EntityType::Workload if step.evidence.iter().all(signs_in) => continue,
            _ if roster.agents().get(&entity.id).is_some_and(|it| it.marked.kind == AgentKind::Agent) => {
                &mut found.agents
            }
            _ if is_knowledge_base(entity) => &mut found.knowledge_bases,
            EntityType::Workload | EntityType::Connection => &mut found.tools,
            _ => continue,
        };
        let next = plain(entity.id).filter(|_| entity.entity_type == EntityType::Connection);
        let next = next.filter_map(|step| entities.get(&step.to_id));
        let next = next.filter(|it| matches!(it.entity_type, EntityType::Workload | EntityType::Resource));
        list.push(AgentTool {
            name: entity.display_name.clone(),
            entity_id: entity.id,
            assurance: step.assurance(),
            by_right,
            host: entity.properties.text("endpoint_uri").and_then(|uri| host_of(&uri)),
            leads_to: next.map(|it| it.display_name.clone()).sorted().dedup().collect(),
        });
        list.sort_by(|a, b| (&a.name, a.entity_id).cmp(&(&b.name, b.entity_id)));
    }
    Ok(found)
}

fn signs_in(evidence: &Evidence) -> bool {
    evidence.edge_type().is_some_and(|it| [EdgeType::AUTHENTICATES_AS, EdgeType::AUTHENTICATES_VIA].contains(it))
}

/// A Foundry agent's is a connection to a search service.
fn is_knowledge_base(entity: &Entity) -> bool {
    entity.properties.text("subtype").is_some_and(|subtype| subtype.ends_with("knowledge_base"))
        || entity.properties.text("category").is_some_and(|category| category == "CognitiveSearch")
}
