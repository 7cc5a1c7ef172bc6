//! The calls about what runs as a role. Their replies hold environments, definitions and instructions.

use super::call;
use crate::aws::formats::{
    ACCESS_ENTRIES, ACCESS_POLICIES, ACTION_GROUPS, AGENT_PARTS, AGENTS, BUILD_PROJECTS, EKS_CLUSTERS, FUNCTIONS,
    GATEWAYS, INSTANCES, KNOWLEDGE_BASES, LAUNCH_CONFIGURATIONS, POD_IDENTITIES, RUNTIMES, SERVICES, STACKS,
    STATE_MACHINES, TASK_DEFINITIONS, TASKS,
};

operations! {
    LIST_FUNCTIONS => call("lambda list-functions", "lambda:ListFunctions").feeds(&FUNCTIONS).lists("Functions", "")
        .keeps("FunctionArn FunctionName Role Runtime Environment.Variables.ENTRA_CLIENT_ID");

    LIST_ECS_CLUSTERS => call("ecs list-clusters", "ecs:ListClusters").lists("clusterArns", ".");
    LIST_SERVICES => call("ecs list-services", "ecs:ListServices").lists("serviceArns", ".");
    DESCRIBE_SERVICES => call("ecs describe-services", "ecs:DescribeServices").feeds(&SERVICES)
        .lists("services", "serviceArn").keeps("serviceArn serviceName clusterArn status taskDefinition tags");
    LIST_TASKS => call("ecs list-tasks", "ecs:ListTasks").lists("taskArns", ".");
    DESCRIBE_TASKS => call("ecs describe-tasks", "ecs:DescribeTasks").feeds(&TASKS).lists("tasks", "taskArn")
        .keeps("taskArn clusterArn group lastStatus taskDefinitionArn overrides.taskRoleArn tags");
    LIST_FAMILIES => call("ecs list-task-definition-families", "ecs:ListTaskDefinitionFamilies").lists("families", ".");
    DESCRIBE_TASK_DEFINITION => call("ecs describe-task-definition", "ecs:DescribeTaskDefinition")
        .feeds(&TASK_DEFINITIONS).marked("taskDefinition.taskDefinitionArn")
        .keeps("taskDefinition.taskDefinitionArn taskDefinition.taskRoleArn taskDefinition.executionRoleArn tags");

    DESCRIBE_INSTANCES => call("ec2 describe-instances", "ec2:DescribeInstances").feeds(&INSTANCES)
        .lists("Reservations", "Instances OwnerId Instances.Placement.AvailabilityZone")
        .keeps("OwnerId Instances.InstanceId Instances.IamInstanceProfile Instances.State Instances.Tags \
                Instances.Placement.AvailabilityZone");

    LIST_EKS_CLUSTERS => call("eks list-clusters", "eks:ListClusters").lists("clusters", "");
    DESCRIBE_EKS_CLUSTER => call("eks describe-cluster", "eks:DescribeCluster").feeds(&EKS_CLUSTERS)
        .lists("cluster", "arn").keeps("arn name identity.oidc.issuer");
    // A cluster that has only `aws-auth` refuses the call.
    LIST_ACCESS_ENTRIES => call("eks list-access-entries", "eks:ListAccessEntries").lists("accessEntries", ".")
        .absent("InvalidRequestException");
    DESCRIBE_ACCESS_ENTRY => call("eks describe-access-entry", "eks:DescribeAccessEntry").feeds(&ACCESS_ENTRIES)
        .lists("accessEntry", "accessEntryArn").keeps("accessEntryArn clusterName principalArn username kubernetesGroups");
    LIST_ACCESS_POLICIES => call("eks list-associated-access-policies", "eks:ListAssociatedAccessPolicies")
        .feeds(&ACCESS_POLICIES).marked("clusterName");
    LIST_ASSOCIATIONS => call("eks list-pod-identity-associations", "eks:ListPodIdentityAssociations")
        .lists("associations", "associationArn");
    DESCRIBE_ASSOCIATION => call("eks describe-pod-identity-association", "eks:DescribePodIdentityAssociation")
        .feeds(&POD_IDENTITIES).lists("association", "associationArn")
        .keeps("associationArn clusterName namespace serviceAccount roleArn targetRoleArn tags");

    LIST_STATE_MACHINES => call("stepfunctions list-state-machines", "states:ListStateMachines")
        .lists("stateMachines", "stateMachineArn");
    DESCRIBE_STATE_MACHINE => call("stepfunctions describe-state-machine", "states:DescribeStateMachine")
        .feeds(&STATE_MACHINES).marked("stateMachineArn").keeps("stateMachineArn name roleArn");

    GET_PROJECTS => call("codebuild batch-get-projects", "codebuild:BatchGetProjects")
        .feeds(&BUILD_PROJECTS).lists("projects", "arn").keeps("arn name serviceRole tags");
    LIST_PROJECTS => call("codebuild list-projects", "codebuild:ListProjects").lists("projects", "");

    DESCRIBE_STACKS => call("cloudformation describe-stacks", "").feeds(&STACKS).lists("Stacks", "StackId");
    DESCRIBE_LAUNCH_CONFIGURATIONS => call("autoscaling describe-launch-configurations", "")
        .feeds(&LAUNCH_CONFIGURATIONS).lists("LaunchConfigurations", "LaunchConfigurationARN");

    LIST_RUNTIMES => call("bedrock-agentcore-control list-agent-runtimes", "bedrock-agentcore:ListAgentRuntimes")
        .lists("agentRuntimes", "agentRuntimeArn");
    GET_RUNTIME => call("bedrock-agentcore-control get-agent-runtime", "bedrock-agentcore:GetAgentRuntime")
        .feeds(&RUNTIMES).marked("agentRuntimeArn").keeps("agentRuntimeArn agentRuntimeName roleArn");
    LIST_GATEWAYS => call("bedrock-agentcore-control list-gateways", "bedrock-agentcore:ListGateways")
        .lists("items", "gatewayId");
    LIST_GATEWAY_TARGETS =>
        call("bedrock-agentcore-control list-gateway-targets", "bedrock-agentcore:ListGatewayTargets")
        .lists("items", "targetId");
    GET_GATEWAY_TARGET => call("bedrock-agentcore-control get-gateway-target", "bedrock-agentcore:GetGatewayTarget")
        .feeds(&GATEWAYS).marked("targetConfiguration gatewayArn")
        .keeps("gatewayArn targetConfiguration.mcp.lambda.lambdaArn targetConfiguration.http.agentcoreRuntime.arn");
    GET_GATEWAY => call("bedrock-agentcore-control get-gateway", "bedrock-agentcore:GetGateway")
        .feeds(&GATEWAYS).marked("gatewayArn").keeps("gatewayArn name roleArn authorizerType");

    LIST_AGENTS => call("bedrock-agent list-agents", "bedrock:ListAgents")
        .feeds(&AGENTS).lists("agentSummaries", "agentId").keeps("agentId agentName");
    GET_AGENT => call("bedrock-agent get-agent", "bedrock:GetAgent").feeds(&AGENTS)
        .lists("agent", "").keeps("agentId agentArn agentName agentResourceRoleArn foundationModel");
    LIST_AGENT_VERSIONS => call("bedrock-agent list-agent-versions", "bedrock:ListAgentVersions")
        .lists("agentVersionSummaries", "agentVersion");
    GET_AGENT_VERSION => call("bedrock-agent get-agent-version", "bedrock:GetAgentVersion").feeds(&AGENT_PARTS)
        .lists("agentVersion", "agentArn").keeps("agentId agentArn version agentResourceRoleArn");
    LIST_ACTION_GROUPS => call("bedrock-agent list-agent-action-groups", "bedrock:ListAgentActionGroups")
        .lists("actionGroupSummaries", "actionGroupId");
    GET_ACTION_GROUP => call("bedrock-agent get-agent-action-group", "bedrock:GetAgentActionGroup")
        .feeds(&ACTION_GROUPS).lists("agentActionGroup", "")
        .keeps("agentId agentVersion actionGroupId actionGroupName actionGroupState actionGroupExecutor.lambda");
    LIST_ALIASES => call("bedrock-agent list-agent-aliases", "bedrock:ListAgentAliases").feeds(&AGENT_PARTS)
        .lists("agentAliasSummaries", "agentAliasId").keeps("agentAliasId agentAliasName routingConfiguration");
    GET_ALIAS => call("bedrock-agent get-agent-alias", "").feeds(&AGENT_PARTS).lists("agentAlias", "agentAliasArn");
    LIST_COLLABORATORS => call("bedrock-agent list-agent-collaborators", "bedrock:ListAgentCollaborators")
        .feeds(&AGENT_PARTS).lists("agentCollaboratorSummaries", "agentDescriptor.aliasArn")
        .keeps("agentId agentDescriptor");
    GET_COLLABORATOR => call("bedrock-agent get-agent-collaborator", "")
        .feeds(&AGENT_PARTS).lists("agentCollaborator", "agentDescriptor.aliasArn");
    LIST_AGENT_BASES => call("bedrock-agent list-agent-knowledge-bases", "bedrock:ListAgentKnowledgeBases")
        .feeds(&AGENT_PARTS).lists("agentKnowledgeBaseSummaries", "knowledgeBaseId")
        .keeps("knowledgeBaseId knowledgeBaseState");
    GET_AGENT_BASE => call("bedrock-agent get-agent-knowledge-base", "")
        .feeds(&AGENT_PARTS).lists("agentKnowledgeBase", "knowledgeBaseId");
    LIST_KNOWLEDGE_BASES => call("bedrock-agent list-knowledge-bases", "bedrock:ListKnowledgeBases")
        .lists("knowledgeBaseSummaries", "knowledgeBaseId");
    GET_KNOWLEDGE_BASE => call("bedrock-agent get-knowledge-base", "bedrock:GetKnowledgeBase").feeds(&KNOWLEDGE_BASES)
        .lists("knowledgeBase", "knowledgeBaseArn").keeps("knowledgeBaseId knowledgeBaseArn name roleArn");
}
