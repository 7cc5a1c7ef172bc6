//! AI Agent Studio: agents, whom they run as, and their tools.

use selvage_connector_kit::Record;
use selvage_domain::EdgeType;
use selvage_domain::EntityType::Workload;

use super::people::user;
use super::row::Row;
use super::scripts;
use crate::import::Draft;

pub(super) fn read_agent(row: &Row<'_>, draft: &mut Draft) {
    let node = draft.scan.claim(&row.record(Workload)).name(row.text("name")).set("subtype", "servicenow_agent");
    node.set("instance", row.instance);
    draft.take("AI agents");
}

pub(super) fn read_agent_config(row: &Row<'_>, draft: &mut Draft) {
    match user(row, "run_as_user") {
        Some(user) => link(draft, row, "AI agent settings", EdgeType::RUNS_AS, Some(user), "the agent"),
        None => draft.skip("settings of AI agents that run as their caller, whose rights are not followed"),
    }
}

pub(super) fn read_tool(row: &Row<'_>, draft: &mut Draft) {
    scripts::claim(draft, row, "agent_tool");
    draft.take("AI agent tools");
    if row.text("script").is_empty() {
        draft.skip("targets of AI agent tools that have no script, such as flows");
    }
}

pub(super) fn read_agent_tool(row: &Row<'_>, draft: &mut Draft) {
    let tool = row.target("tool", Workload, "sn_aia_tool");
    link(draft, row, "tools given to AI agents", EdgeType::INVOKES, tool, "the agent's tool");
}

/// From the row's agent. `subject` is what the row's `active` switches.
fn link(draft: &mut Draft, row: &Row<'_>, kind: &str, edge_type: EdgeType, to: Option<Record>, subject: &str) {
    let Some((agent, to)) = row.target("agent", Workload, "sn_aia_agent").zip(to) else {
        draft.skip(&format!("{kind} with a blank reference"));
        return;
    };
    let may_be_off = row.flag("active") == Some(false) || row.hides("active");
    draft.scan.edge_if(&agent, edge_type, &to, may_be_off.then(|| format!("{subject} being switched on")).as_deref());
    draft.take(kind);
}
