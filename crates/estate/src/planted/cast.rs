//! Agents with owners and callers on each platform, someone who left untidily, and someone who left with nothing.

use anyhow::Result;
use serde_json::{Value, json};

use super::risks::Garden;
use crate::aws::MODEL;
use crate::aws::policies::syntax::allow;
use crate::aws::policies::trust;
use crate::{PlantedAgent, PlantedLeaver};

const UNTIDY: &str = "leaver001";
const TIDY: &str = "leaver002";
const KEEPER: &str = "keeper001";
const AGENT_CONSUMER: &str = "eed3b665-ab3a-47b6-8f48-c9382fb1dad6";

pub(super) fn plant(garden: &mut Garden<'_>) -> Result<()> {
    let [untidy, tidy, keeper] = [UNTIDY, TIDY, KEEPER].map(|login| format!("{login}@{}.example", garden.company));
    let mut tenant = garden.tenant();
    let (leaver_id, keeper_id) = (tenant.user(UNTIDY, &untidy, false)?, tenant.user(KEEPER, &keeper, true)?);
    tenant.user(TIDY, &tidy, false)?;
    tenant.user(&format!("adm-{UNTIDY}"), &format!("adm-{untidy}"), true)?;
    let in_center = center_user(garden, UNTIDY, &untidy, "ENABLED")?;
    center_user(garden, TIDY, &tidy, "DISABLED")?;
    instance_user(garden, UNTIDY, &untidy, false)?;
    instance_user(garden, &format!("{UNTIDY}.c"), &format!("{UNTIDY}@contractors.example"), true)?;
    garden.development().user("build-box", &untidy, vec![allow("s3:ListAllMyBuckets", "*")])?;

    on_aws(garden, &untidy, &in_center)?;
    on_microsoft(garden, &leaver_id, &keeper_id)?;
    let accounts = [
        ("aws_iam", "enabled"),
        ("aws_identity_center", "enabled"),
        ("entra_id", "disabled"),
        ("servicenow", "disabled"),
    ];
    garden.out.leavers = vec![
        PlantedLeaver {
            email: untidy,
            accounts: accounts.into(),
            possible_accounts: vec![format!("adm-{UNTIDY}"), format!("{UNTIDY}.c")],
            owns: vec!["benefits-bot", "sales-copilot", "sales-copilot-identity"],
        },
        PlantedLeaver {
            email: tidy,
            accounts: vec![("aws_identity_center", "disabled"), ("entra_id", "disabled")],
            possible_accounts: Vec::new(),
            owns: Vec::new(),
        },
    ];
    Ok(())
}

/// The leaver owns an agent, and can still call it through Identity Center. Its tool is a function with tags.
fn on_aws(garden: &mut Garden<'_>, leaver: &str, in_center: &str) -> Result<()> {
    let mut account = garden.production();
    let read = allow("s3:GetObject", account.bucket("handbook", false, Vec::new())?);
    let role = account.role("docs-mcp-role", trust::service("lambda"), vec![read])?;
    let server = account.function("docs-mcp", &role)?;
    account.tag(&server, json!({"type": "mcp-server", "Owner": "platform"}))?;
    let role = account.role("benefits-bot-role", trust::service("bedrock"), vec![allow("bedrock:InvokeModel", "*")])?;
    let agent = account.agent("benefits-bot", &role, &server)?;
    account.tag(&agent, json!({ "owner": leaver }))?;
    let call = allow("bedrock:InvokeAgent", agent.replace(":agent/", ":agent-alias/") + "/*");
    let production = garden.aws.production.as_str();
    let role = garden.permission_set("Benefits", production, ("USER", in_center))?;
    garden.production().role(&role.0, role.1, vec![call])?;

    let server = PlantedAgent::new("docs-mcp", "AWS");
    garden.out.agents.extend([
        PlantedAgent { owners: vec![("platform".to_owned(), None)], invokers: vec![UNTIDY.to_owned()], ..server },
        PlantedAgent {
            model: Some(MODEL),
            owners: vec![(leaver.to_owned(), Some(false))],
            calls: vec!["lookup".to_owned()],
            invokers: vec![UNTIDY.to_owned()],
            ..PlantedAgent::new("benefits-bot", "Bedrock")
        },
    ]);
    Ok(())
}

/// A Foundry project with two agents, of which the keeper may call one, and an agent identity that nothing here runs.
fn on_microsoft(garden: &mut Garden<'_>, leaver_id: &str, keeper_id: &str) -> Result<()> {
    let mut tenant = garden.tenant();
    let own = tenant.agent_identity("sales-copilot-identity", leaver_id)?;
    tenant.agent_identity("invoice-agent", keeper_id)?;
    let version =
        |tools: Value| json!({"latest": {"definition": {"kind": "prompt", "model": "gpt-4.1", "tools": tools}}});
    let server = json!([{"type": "mcp", "server_label": "crm", "server_url": "https://crm.vendor.example/mcp"}]);
    let mut notes =
        json!({"object": "agent", "id": "field-notes", "name": "field-notes", "versions": version(json!([]))});
    notes["versions"]["latest"]["metadata"] = json!({ "owner": KEEPER });
    let sales = json!({
        "object": "agent", "id": "sales-copilot", "name": "sales-copilot", "instance_identity": {"principal_id": own},
        "versions": version(server),
    });
    let project = tenant.project("sales", vec![sales, notes])?;
    let interact = "Microsoft.CognitiveServices/accounts/AIServices/endpoints/interact/action";
    tenant.define(AGENT_CONSUMER, "Foundry Agent Consumer", interact)?;
    tenant.assign(keeper_id, AGENT_CONSUMER, &format!("{project}/agents/sales-copilot"))?;

    let in_foundry = |name| PlantedAgent { model: Some("gpt-4.1"), ..PlantedAgent::new(name, "Foundry") };
    let kept = || vec![(KEEPER.to_owned(), Some(true))];
    garden.out.agents.extend([
        PlantedAgent {
            owners: vec![(UNTIDY.to_owned(), Some(false))],
            calls: vec!["crm".to_owned()],
            invokers: vec![KEEPER.to_owned()],
            ..in_foundry("sales-copilot")
        },
        PlantedAgent { owners: kept(), ..in_foundry("field-notes") },
        PlantedAgent { owners: kept(), ..PlantedAgent::new("invoice-agent", "Entra Agent ID") },
    ]);
    Ok(())
}

fn center_user(garden: &mut Garden<'_>, login: &str, email: &str, status: &str) -> Result<String> {
    let (id, sites) = (garden.dice.uuid(), garden.aws);
    let user = json!({
        "UserName": email, "UserId": id, "DisplayName": login, "Emails": [{"Value": email, "Primary": true}],
        "IdentityStoreId": sites.store, "UserStatus": status,
    });
    garden.account(&sites.management).append("identitystore-list-users", "Users", user)?;
    Ok(id)
}

fn instance_user(garden: &mut Garden<'_>, login: &str, email: &str, is_active: bool) -> Result<()> {
    let user = json!({
        "sys_id": garden.dice.hex(32), "user_name": login, "name": login, "email": email, "identity_type": "human",
        "active": is_active.to_string(), "locked_out": "false", "web_service_access_only": "false",
        "internal_integration_user": "false",
    });
    garden.out.append("servicenow/sys_user", "result", [user])
}
