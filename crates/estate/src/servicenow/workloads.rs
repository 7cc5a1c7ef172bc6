//! Scheduled jobs and AI agents, and what they call.

use serde_json::{Value, json};

use super::instance::Instance;
use super::people::Account;
use crate::company::Company;
use crate::truth::PlantedAgent;

/// Each application has an agent if its account is an AI user, and otherwise a job.
pub(super) fn add(instance: &mut Instance, company: &Company, accounts: &[Account]) -> Vec<PlantedAgent> {
    let mut agents = Vec::new();
    for (application, Account { user, is_ai }) in company.applications.iter().zip(accounts) {
        let name = application.name;
        let endpoint = format!("https://{name}.{}.example/api/v1/records", company.name);
        let message = json!({
            "name": format!("{name} API"), "rest_endpoint": endpoint, "authentication_type": "basic",
            "oauth2_profile": "",
        });
        instance.insert("sys_rest_message", message);
        let script = format!("new sn_ws.RESTMessageV2('{name} API', 'get').execute();");
        if *is_ai {
            agents.push(agent(instance, name, user, &script));
        } else {
            let job = json!({"name": format!("Sync {name}"), "active": "true", "script": script, "run_as": user});
            instance.insert("sysauto_script", job);
        }
    }
    agents
}

fn agent(instance: &mut Instance, name: &str, user: &Value, script: &str) -> PlantedAgent {
    let (name, tool_name) = (format!("{name} assistant"), format!("Look up {name}"));
    let agent = instance.insert("sn_aia_agent", json!({ "name": name }));
    instance.insert("sn_aia_agent_config", json!({"agent": agent, "run_as_user": user, "active": "true"}));
    let tool = json!({"name": tool_name, "type": "script", "active": "true", "script": script});
    let tool = instance.insert("sn_aia_tool", tool);
    instance.insert("sn_aia_agent_tool_m2m", json!({"agent": agent, "tool": tool, "active": "true"}));
    PlantedAgent { calls: vec![tool_name], ..PlantedAgent::new(name, "ServiceNow") }
}
