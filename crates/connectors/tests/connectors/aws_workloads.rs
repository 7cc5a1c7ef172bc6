use selvage_connectors::Input;
use serde_json::{Value, json};

use crate::aws::{allow, dump, inline};
use crate::aws_resources::here;
use crate::estate::{Estate, SECRET, file};

const ROLE: &str = "arn:aws:iam::111122223333:role/deploy";
const PROFILE: &str = "arn:aws:iam::111122223333:instance-profile/Web";
const DATA: &str = "arn:aws:s3:::data/*";

fn arn(service: &str, resource: &str) -> String {
    format!("arn:aws:{service}:eu-west-1:111122223333:{resource}")
}

/// With the role, which can read the data.
fn estate(mut inputs: Vec<Input>) -> Estate {
    let profiles = json!([{"Arn": PROFILE, "InstanceProfileName": "Web"}]);
    let role = json!({"RolePolicyList": inline(allow("s3:GetObject", DATA)), "InstanceProfileList": profiles});
    inputs.push(file("iam.json", dump("111122223333", role)));
    Estate::of(&inputs)
}

fn agent(id: &str, role: Option<&str>) -> Input {
    let agent = json!({"agentId": id, "agentName": id, "agentArn": arn("bedrock", &format!("agent/{id}")),
                       "agentResourceRoleArn": role, "instruction": SECRET});
    file(&format!("{id}.json"), json!({ "agent": agent }))
}

#[test]
fn each_kind_is_known_by_its_shape_and_runs_as_its_role() {
    let instance = json!({"InstanceId": "i-1", "IamInstanceProfile": {"Arn": PROFILE}, "Tags": [{"Key": "Name", "Value": "w"}],
                          "Placement": {"AvailabilityZone": "eu-west-1b"}});
    let association = json!({"associationArn": arn("eks", "podidentityassociation/c/a-1"), "clusterName": "c", "namespace": "n",
                             "serviceAccount": "s", "roleArn": ROLE, "externalId": SECRET});
    let cases = [
        ("w", "ec2_instance", json!({"Reservations": [{"OwnerId": "111122223333", "Instances": [instance]}]})),
        (
            "w (stack)",
            "cloudformation_stack",
            json!({"Stacks": [{"StackId": arn("cloudformation", "stack/w/1"), "StackName": "w", "RoleARN": ROLE,
                               "Parameters": [{"ParameterValue": SECRET}]}]}),
        ),
        (
            "w (launch configuration)",
            "launch_configuration",
            json!({"LaunchConfigurations": [{"LaunchConfigurationName": "w", "IamInstanceProfile": "Web",
                "LaunchConfigurationARN": arn("autoscaling", "launchConfiguration:1:launchConfigurationName/w"),
                "UserData": SECRET}]}),
        ),
        ("c/n/s", "eks_pod_identity", json!({ "association": association })),
        (
            "w",
            "state_machine",
            json!({"stateMachineArn": arn("states", "stateMachine:w"), "roleArn": ROLE, "definition": SECRET}),
        ),
        ("w", "codebuild_project", json!({"projects": [{"arn": arn("codebuild", "project/w"), "serviceRole": ROLE}]})),
        (
            "w",
            "agentcore_gateway",
            json!({"gatewayArn": arn("bedrock-agentcore", "gateway/w-1"), "name": "w", "roleArn": ROLE}),
        ),
        (
            "w",
            "agentcore_runtime",
            json!({"agentRuntimeArn": arn("bedrock-agentcore", "runtime/w-1"), "agentRuntimeName": "w",
                                          "roleArn": ROLE, "environmentVariables": {"KEY": SECRET}}),
        ),
    ];
    for (name, subtype, reply) in cases {
        let estate = estate(vec![file("reply.json", reply)]);
        let workload = estate.entity(name);
        assert_eq!(
            [&workload["subtype"], &workload["account_id"], &workload["region"]],
            [subtype, "111122223333", "eu-west-1"]
        );
        assert_eq!(estate.reach(name), [DATA], "{subtype}");
    }
}

#[test]
fn a_container_runs_as_its_task_role_and_tasks_of_one_group_are_one_workload() {
    let (definition, cluster) = (arn("ecs", "task-definition/web:7"), arn("ecs", "cluster/c"));
    let described = json!({"taskDefinitionArn": definition, "taskRoleArn": "deploy", "executionRoleArn": format!("{ROLE}-pull"),
                           "containerDefinitions": [{"environment": [{"value": SECRET}]}]});
    let task = |id: &str, group: &str| json!({"taskArn": arn("ecs", &format!("task/c/{id}")), "clusterArn": cluster, "group": group, "taskDefinitionArn": definition});
    let service =
        json!({"serviceArn": arn("ecs", "service/c/shop"), "clusterArn": cluster, "taskDefinition": definition});
    let mut inputs = vec![
        file("services.json", json!({"services": [service], "failures": []})),
        file(
            "tasks.json",
            json!({"tasks": [task("1", "service:shop"), task("2", "family:web"), task("3", "family:web")]}),
        ),
    ];
    assert!(estate(inputs.clone()).warnings("ecs-services").contains("describe-task-definition"));

    inputs.push(file("definition.json", json!({ "taskDefinition": described })));
    let estate = estate(inputs);
    for name in ["shop", "web (task)", "web (task definition)"] {
        assert_eq!(estate.targets(name, "RUNS_AS"), [ROLE], "{name}");
        assert_eq!(estate.entity(name)["execution_role_arn"], format!("{ROLE}-pull"));
    }
    assert_eq!(estate.scan("ecs-tasks").scan.nodes.iter().filter(|node| !node.reference).count(), 1);
}

#[test]
fn an_agent_acts_through_its_versions_knowledge_bases_and_collaborators() {
    let version = json!({"agentId": "BOT", "agentArn": arn("bedrock", "agent/BOT"), "agentResourceRoleArn": ROLE, "instruction": SECRET});
    let base = json!({"knowledgeBaseId": "KB1", "knowledgeBaseArn": arn("bedrock", "knowledge-base/KB1"), "name": "kb", "roleArn": ROLE});
    let bases = |state: &str| {
        let summaries =
            json!({"agentKnowledgeBaseSummaries": [{"knowledgeBaseId": "KB1", "knowledgeBaseState": state}]});
        vec![
            here("bedrock-agent-list-agent-knowledge-bases/BOT.DRAFT", summaries),
            file("kb.json", json!({ "knowledgeBase": base })),
        ]
    };
    let collaborator =
        json!({"agentId": "BOT", "agentDescriptor": {"aliasArn": arn("bedrock", "agent-alias/PEER/A1")}});
    let cases = [
        (vec![file("version.json", json!({ "agentVersion": version }))], DATA.to_owned()),
        (bases("ENABLED"), DATA.to_owned()),
        (bases("DISABLED"), format!("{DATA}?")),
        (
            vec![agent("PEER", Some(ROLE)), file("peers.json", json!({"agentCollaboratorSummaries": [collaborator]}))],
            DATA.to_owned(),
        ),
    ];
    for (mut inputs, reached) in cases {
        inputs.push(agent("BOT", None));
        assert_eq!(estate(inputs).reach("BOT"), [reached]);
    }

    let aliases =
        json!({"agentAliasSummaries": [{"agentAliasId": "A1", "routingConfiguration": [{"agentVersion": "2"}]}]});
    let estate = estate(vec![here("bedrock-agent-list-agent-aliases/BOT", aliases)]);
    assert_eq!(estate.entity(&arn("bedrock", "agent-alias/BOT/A1"))["agent_versions"], json!(["2"]));
}

#[test]
fn a_list_of_agents_lets_a_deleted_one_go() {
    let list = |ids: &[&str]| {
        file("agents.json", json!({"agentSummaries": Value::from_iter(ids.iter().map(|id| json!({ "agentId": id })))}))
    };
    let whole = Estate::of(&[list(&["KEPT"]), agent("KEPT", None), agent("GONE", None)]);
    assert_eq!(whole.mode("aws-111122223333-eu-west-1-bedrock-agents"), "full");
    assert_eq!(Vec::from_iter(whole.entities.keys()), ["bedrock-agent/KEPT"]);

    let partial = Estate::of(&[list(&["KEPT", "NEW"]), agent("KEPT", None)]);
    assert!(partial.mode("agents") == "incremental" && partial.warnings("agents").contains("missing for NEW"));
}
