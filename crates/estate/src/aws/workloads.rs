//! The replies that list functions and Bedrock agents.

use anyhow::Result;
use serde_json::{Value, json};

use super::model::{Principal, Purpose, Scope};
use crate::dice::Dice;
use crate::files::Estate;
use crate::truth::PlantedAgent;

pub(crate) const MODEL: &str = "amazon.nova-pro-v1:0";

pub(super) fn export(dice: &mut Dice, scope: Scope, out: &mut Estate) -> Result<()> {
    for region in scope.account.regions {
        let folder = format!("{}/{region}", scope.account.id);
        let roles =
            |purpose| scope.account.principals.iter().filter(move |it| (it.purpose, it.region) == (purpose, region));
        let functions: Vec<_> = roles(Purpose::Function).map(|role| function(dice, role)).collect();
        let is_plain = |role: &Principal| !role.uses.iter().any(|&at| scope.org.resource(at).is_delicate());
        let tools =
            roles(Purpose::Function).zip(&functions).filter(|(role, _)| !scope.account.is_guarded || is_plain(role));
        let tools: Vec<_> = tools.map(|(_, function)| function.clone()).collect();
        for role in roles(Purpose::Agent) {
            agent(dice, role, &tools, &folder, out)?;
        }
        if !functions.is_empty() {
            out.add(&format!("{folder}/lambda-list-functions"), json!({"Functions": functions}))?;
        }
    }
    Ok(())
}

/// A function has the name of its role.
fn function(dice: &mut Dice, role: &Principal) -> Value {
    json!({
        "FunctionName": role.name,
        "FunctionArn": format!("arn:aws:lambda:{}:{}:function:{}", role.region, role.account, role.name),
        "Runtime": dice.word(&["python3.12", "nodejs22.x", "java21", "provided.al2023"]),
        "Role": role.arn(),
        "Handler": "main.handler",
        "CodeSize": dice.between(900, 9_000_000),
        "Timeout": dice.pick(&[3, 30, 300]),
        "MemorySize": dice.pick(&[128, 512, 1024]),
        "LastModified": dice.time_in(2025).replace("+00:00", ".000+0000"),
        "Version": "$LATEST",
        "RevisionId": dice.uuid(),
        "PackageType": "Zip",
    })
}

fn agent(dice: &mut Dice, role: &Principal, functions: &[Value], folder: &str, out: &mut Estate) -> Result<()> {
    let id = dice.upper(10);
    let agent = json!({
        "agentId": id,
        "agentName": role.name,
        "agentArn": format!("arn:aws:bedrock:{}:{}:agent/{id}", role.region, role.account),
        "agentStatus": "PREPARED",
        "instruction": format!("Answer the staff's questions about {}, using your tools.", role.application.name),
        "foundationModel": MODEL,
        "idleSessionTTLInSeconds": 600,
        "agentResourceRoleArn": role.arn(),
        "createdAt": dice.time_in(2024),
        "updatedAt": dice.time_in(2025),
    });
    out.add(&format!("{folder}/bedrock-agent-get-agent/{id}"), json!({"agent": agent}))?;
    let tools = if functions.is_empty() { Vec::new() } else { dice.some(functions, 2) };
    let mut calls = Vec::from_iter(tools.iter().filter_map(|it| it["FunctionName"].as_str()).map(str::to_owned));
    calls.sort();
    out.agents.push(PlantedAgent { model: Some(MODEL), calls, ..PlantedAgent::new(&*role.name, "Bedrock") });
    for function in tools {
        let group = dice.upper(10);
        let reply = json!({"agentActionGroup": {
            "agentId": id,
            "agentVersion": "DRAFT",
            "actionGroupId": group,
            "actionGroupName": function["FunctionName"],
            "actionGroupExecutor": {"lambda": function["FunctionArn"]},
            "actionGroupState": "ENABLED",
            "createdAt": dice.time_in(2024),
            "updatedAt": dice.time_in(2025),
        }});
        out.add(&format!("{folder}/bedrock-agent-get-agent-action-group/{id}-{group}"), reply)?;
    }
    Ok(())
}
