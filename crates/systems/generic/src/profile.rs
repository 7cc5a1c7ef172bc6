//! What the documented properties say for the sake of findings.

use selvage_authority::linking::Record;
use selvage_authority::{Agent, AgentKind, Exposure, People, Profile};
use selvage_domain::EntityType;
use selvage_wildcards::has_wildcard;

pub(crate) fn fill(record: &Record<'_>, profile: &mut Profile) {
    let subtype = record.text("subtype").unwrap_or_default();
    let is_wide = |subject: String| has_wildcard(&subject) || subject.ends_with(":pull_request");
    let mut is = |kind| _ = profile.agent.get_or_insert(Agent { kind, platform: None });
    match record.entity.entity_type {
        EntityType::Identity if subtype == "group" => profile.people = Some(People::Group),
        EntityType::Workload if subtype == "agent" || subtype.ends_with("_agent") => {
            is(AgentKind::Agent);
            profile.exposure = Exposure::Agent;
        }
        EntityType::Workload if subtype == "mcp_server" || subtype.ends_with("_mcp_server") => is(AgentKind::McpServer),
        EntityType::Workload
            if record.entity.source_system == "oidc" && record.text("subject").is_some_and(is_wide) =>
        {
            profile.exposure = Exposure::Broad;
        }
        _ => {}
    }
    profile.is_stand_in |= record.flag("stand_in") == Some(true);
}
