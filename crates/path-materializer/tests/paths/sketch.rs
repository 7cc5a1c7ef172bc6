//! Small graphs, written as text.

use selvage_domain::{
    Assurance, Confidence, CorrelationId, CorrelationKind, Edge, EdgeType, Entity, EntityId, EntityStatus, EntityType,
    Link, LinkHop,
};
use selvage_path_materializer::{Materializer, Path};
use serde_json::{Value, json};

/// Ids sort as the names do, and read back.
pub(crate) fn id(name: &str) -> EntityId {
    EntityId::from(std::array::from_fn(|index| name.as_bytes().get(index).copied().unwrap_or(0)))
}

pub(crate) fn name(id: EntityId) -> String {
    String::from_utf8_lossy(id.as_bytes()).trim_end_matches('\0').to_owned()
}

/// The type follows from the first letter: `w`orkload, `r`ole, `p`ermission, `d`estination, or else identity.
pub(crate) fn entity(name: &str, properties: Value) -> Entity {
    let entity_type = match name.as_bytes()[0] {
        b'w' => EntityType::Workload,
        b'r' => EntityType::Role,
        b'p' => EntityType::Permission,
        b'd' => EntityType::Resource,
        _ => EntityType::Identity,
    };
    Entity {
        id: id(name),
        entity_type,
        source_system: "test".to_owned(),
        source_id: name.to_owned(),
        display_name: name.to_owned(),
        properties: properties.as_object().cloned().unwrap_or_default().into(),
        correlation_keys: Vec::new(),
        status: EntityStatus::Active,
        connector_owners: Vec::new(),
        consecutive_absences: 0,
        absence_since: None,
        removed_at: None,
        removed_by_sync_id: None,
    }
}

/// A `?` after the type makes the edge conditional.
#[expect(clippy::unwrap_used, reason = "tests name their connectors")]
pub(crate) fn edge(from: &str, edge_type: &str, to: &str, connector: &str) -> Edge {
    Edge {
        from_id: id(from),
        edge_type: EdgeType::new(edge_type.trim_end_matches('?')),
        to_id: id(to),
        connector_id: connector.parse().unwrap(),
        properties: [("conditional", json!(edge_type.ends_with('?')))].into_iter().collect(),
        references: Vec::new(),
        known: true,
        removal: None,
    }
}

/// A same-entity link that is `forward` from `a` to `b` and inferred back.
pub(crate) fn link(a: &str, b: &str, forward: Assurance) -> Link {
    let hop = |from, to, assurance| LinkHop {
        from_id: id(from),
        to_id: id(to),
        edge_type: None,
        assurance,
        reason: "linked".to_owned(),
    };
    Link {
        id: CorrelationId::from(*id(&format!("{a} {b}")).as_bytes()),
        rule_id: "rule".to_owned(),
        rule_version: 1,
        kind: CorrelationKind::SameEntity,
        confidence: Confidence::High,
        entity_ids: [id(a.min(b)), id(a.max(b))],
        match_key_value: "key".to_owned(),
        hops: vec![hop(a, b, forward), hop(b, a, Assurance::Inferred)],
    }
}

/// Each line is a walk such as `w RUNS_AS a GRANTS p APPLIES_TO d`. Nothing is settled yet.
pub(crate) fn sketch(walks: &str, properties: &[(&str, Value)]) -> Materializer {
    let mut materializer = Materializer::default();
    let estate = materializer.estate_mut();
    for walk in walks.lines() {
        let words: Vec<_> = walk.split_whitespace().collect();
        words.iter().step_by(2).for_each(|name| estate.stage_entity(&entity(name, json!({}))));
        words.windows(3).step_by(2).for_each(|hop| estate.stage_edge(&edge(hop[0], hop[1], hop[2], "c")));
    }
    properties.iter().for_each(|(name, properties)| estate.stage_entity(&entity(name, properties.clone())));
    materializer
}

/// Each of the workload's paths, as `w a d: configured`.
pub(crate) fn paths(materializer: &Materializer, workload: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for route in &materializer.routes_of(id(workload)) {
        for grant in &materializer.grants_of(route.holder_id) {
            let path = Path { route, grant };
            let names: Vec<_> = path.entity_ids().into_iter().map(name).collect();
            lines.push(format!("{}: {}", names.join(" "), path.assurance()));
        }
    }
    lines
}
