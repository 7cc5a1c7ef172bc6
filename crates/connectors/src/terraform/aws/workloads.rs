//! What runs as a role. Of each, only its name, role, model and tags are read.

use serde_json::{Value, json};

use super::arns::name;
use super::resources::export_tags;
use crate::terraform::facts::{Known, last_part};
use crate::terraform::reading::{Reader, Reading};

const ROLE: &str = "aws_iam_role";
const AGENT: &str = "aws_bedrockagent_agent";
const FUNCTION: &str = "aws_lambda_function";

pub(super) fn reader(kind: &str) -> Option<Reader> {
    Some(match kind.strip_prefix("aws_")? {
        "lambda_function" => |it| {
            let (arn, role) = (it.arn()?, it.named_in("role", ROLE)?);
            let client = it.view.value("environment/0/variables/ENTRA_CLIENT_ID");
            let environment = json!({"Variables": {"ENTRA_CLIENT_ID": client.as_str().unwrap_or_default()}});
            let row =
                json!({"FunctionArn": arn, "FunctionName": last_part(&arn), "Role": role, "Environment": environment});
            export(it, &arn, "lambda-list-functions", json!({ "Functions": [row] }))?;
            export_tags(it, &arn)
        },
        "ecs_task_definition" => |it| {
            let (arn, role) = (it.arn()?, it.maybe_named_in("task_role_arn", ROLE)?.unwrap_or_default());
            let definition = json!({"taskDefinitionArn": arn, "taskRoleArn": role});
            export(it, &arn, "ecs-describe-task-definition", json!({"taskDefinition": definition, "tags": it.tags()}))
        },
        "ecs_service" => |it| {
            let (arn, definition) = (it.arn()?, it.named_in("task_definition", "aws_ecs_task_definition")?);
            let row = json!({"serviceArn": arn, "taskDefinition": definition, "tags": it.tags()});
            export(it, &arn, "ecs-describe-services", json!({ "services": [row] }))
        },
        "instance" => instance,
        "sfn_state_machine" => |it| {
            let arn = it.arn()?;
            let row =
                json!({"stateMachineArn": arn, "name": last_part(&arn), "roleArn": it.named_in("role_arn", ROLE)?});
            export(it, &arn, "stepfunctions-describe-state-machine", row)
        },
        "codebuild_project" => |it| {
            let arn = it.arn()?;
            let row = json!({"arn": arn, "name": last_part(&arn), "serviceRole": it.named_in("service_role", ROLE)?});
            export(it, &arn, "codebuild-batch-get-projects", json!({ "projects": [row] }))
        },
        "bedrockagent_agent" => agent,
        "bedrockagent_agent_action_group" => action_group,
        "bedrockagent_knowledge_base" => |it| {
            let (arn, role) = (it.arn()?, it.named_in("role_arn", ROLE)?);
            let row = json!({"knowledgeBaseId": last_part(&arn), "knowledgeBaseArn": arn, "name": it.text("name")?, "roleArn": role});
            export(it, &arn, "bedrock-agent-get-knowledge-base", json!({ "knowledgeBase": row }))
        },
        "bedrockagent_agent_knowledge_base_association" => |it| {
            let (agent, base) =
                (it.named_in("agent_id", AGENT)?, it.named_in("knowledge_base_id", "aws_bedrockagent_knowledge_base")?);
            let state = it.view.text("knowledge_base_state").unwrap_or("ENABLED");
            let row =
                json!({"agentId": last_part(&agent), "knowledgeBaseId": last_part(&base), "knowledgeBaseState": state});
            let content = json!({ "agentKnowledgeBaseSummaries": [row] });
            export(it, &format!("{agent} {base}"), "bedrock-agent-list-agent-knowledge-bases", content)
        },
        "bedrockagentcore_agent_runtime" => |it| {
            let (arn, role) = (it.arn()?, it.named_in("role_arn", ROLE)?);
            let row = json!({"agentRuntimeArn": arn, "agentRuntimeName": it.text("agent_runtime_name")?, "roleArn": role, "tags": it.tags()});
            export(it, &arn, "bedrock-agentcore-control-get-agent-runtime", row)
        },
        "bedrockagentcore_gateway" => |it| {
            let (arn, role) = (it.arn()?, it.named_in("role_arn", ROLE)?);
            let row = json!({"gatewayArn": arn, "name": it.text("name")?, "roleArn": role, "authorizerType": it.text("authorizer_type")?});
            export(it, &arn, "bedrock-agentcore-control-get-gateway", row)
        },
        _ => return None,
    })
}

fn instance(it: &mut Reading<'_>) -> Known<()> {
    let Some(profile) = it.maybe_named_in("iam_instance_profile", "aws_iam_instance_profile")? else { return Ok(()) };
    let arn = it.arn()?;
    let row = json!({"InstanceId": last_part(&arn), "IamInstanceProfile": {"Arn": profile}, "Tags": it.tags()});
    export(it, &arn, "ec2-describe-instances", json!({"Reservations": [{"Instances": [row]}]}))
}

fn agent(it: &mut Reading<'_>) -> Known<()> {
    let arn = it.arn()?;
    let row = json!({
        "agentId": last_part(&arn),
        "agentArn": arn,
        "agentName": it.text("agent_name")?,
        "agentResourceRoleArn": it.named_in("agent_resource_role_arn", ROLE)?,
        "foundationModel": it.view.text("foundation_model").unwrap_or_default(),
    });
    export(it, &arn, "bedrock-agent-get-agent", json!({ "agent": row }))?;
    export_tags(it, &arn)
}

fn action_group(it: &mut Reading<'_>) -> Known<()> {
    let Some(function) = it.maybe_named_in("action_group_executor/0/lambda", FUNCTION)? else { return Ok(()) };
    let (agent, id) = (it.named_in("agent_id", AGENT)?, name(it.view, "action_group_id"));
    let row = json!({
        "agentId": last_part(&agent),
        "agentVersion": it.view.text("agent_version").unwrap_or("DRAFT"),
        "actionGroupId": id,
        "actionGroupName": it.text("action_group_name")?,
        "actionGroupState": it.view.text("action_group_state").unwrap_or("ENABLED"),
        "actionGroupExecutor": {"lambda": function},
    });
    export(it, &format!("{agent} {id}"), "bedrock-agent-get-agent-action-group", json!({ "agentActionGroup": row }))
}

fn export(it: &mut Reading<'_>, subject: &str, call: &str, content: Value) -> Known<()> {
    it.export(subject, format!("{}/{call}.json", it.place()?), content);
    Ok(())
}
