//! The techniques: the rights that each needs, its targets, and what it gives.
//!
//! Which rights combine comes from AWS's documentation, NCC Group's PMapper and Datadog's pathfinding.cloud.

use selvage_authority::Technique;

pub(super) struct Entry {
    pub(super) technique: Technique,
    pub(super) gives: Gives,
    /// What its actions are on, as `SERVICE:RESOURCE`. One that cannot be on that is asked of `*`.
    pub(super) on: &'static str,
    /// It needs one action of each list.
    pub(super) needs: Needs,
    /// What no scan shows, as the end of "It depends on …".
    pub(super) doubt: Option<&'static str>,
}

pub(super) type Needs = &'static [&'static [&'static str]];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gives {
    /// Acting as a role that trusts the service, and that it may pass to it.
    Passed(&'static str),
    /// The same for a role that is in an instance profile.
    Profiled,
    /// Acting as a workload of the subtype. While none has been read, perhaps as a role that trusts the service.
    Running { subtype: &'static str, service: &'static str },
    /// Acting as the role, user or group that the rights are on.
    Principal(Class),
    /// All of the resource that the rights are on. It gains nothing if it surely has this action there already.
    Resource(&'static str),
    /// Administering its own account.
    Account(Through),
    /// Something in any account of the organisation.
    Organization(Across),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Role,
    User,
    Group,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Through {
    /// The rights are on itself, or on one that it can act as.
    Own(Class),
    /// They are on a policy that such a one has.
    Policy,
    /// They are on something that it makes.
    New,
    /// They are on itself, and its boundary is all that stands in the way.
    Boundary(Class),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Across {
    Roles,
    Accounts,
    Groups,
}

pub(super) const PASS_ROLE: &[&str] = &["iam:PassRole"];
pub(super) const EC2: &str = "ec2.amazonaws.com";
const LAMBDA: &str = "lambda.amazonaws.com";
const ECS: &str = "ecs-tasks.amazonaws.com";
const GLUE: &str = "glue.amazonaws.com";
const SAGEMAKER: &str = "sagemaker.amazonaws.com";
const CLOUDFORMATION: &str = "cloudformation.amazonaws.com";
const CODEBUILD: &str = "codebuild.amazonaws.com";
const APP_RUNNER: &str = "tasks.apprunner.amazonaws.com";
const STATES: &str = "states.amazonaws.com";
const BEDROCK: &str = "bedrock.amazonaws.com";
const AGENTCORE: &str = "bedrock-agentcore.amazonaws.com";

const FUNCTION: &str = "lambda:function:*";
const INSTANCE: &str = "ec2:instance/*";
const STACK: &str = "cloudformation:stack/*/*";
const NOTEBOOK: &str = "sagemaker:notebook-instance/*";
pub(super) const ROLE: &str = "iam:role/*";
const USER: &str = "iam:user/*";
const GROUP: &str = "iam:group/*";

const ON_INSTANCE: Gives = Gives::Running { subtype: "ec2_instance", service: EC2 };
const ON_FUNCTION: Gives = Gives::Running { subtype: "lambda", service: LAMBDA };
const ON_STACK: Gives = Gives::Running { subtype: "cloudformation_stack", service: CLOUDFORMATION };
const LAUNCH: &[&str] = &["ec2:RunInstances", "ec2:RequestSpotInstances"];
const BUILD: &[&str] = &["codebuild:StartBuild", "codebuild:StartBuildBatch"];
const RUN_TASK: &[&str] = &["ecs:RunTask", "ecs:StartTask", "ecs:CreateService", "ecs:UpdateService"];
const ROLE_POLICIES: &[&str] = &["iam:PutRolePolicy", "iam:AttachRolePolicy"];
const USER_POLICIES: &[&str] = &["iam:PutUserPolicy", "iam:AttachUserPolicy"];
const RUN_CODE: &[&str] = &["bedrock-agentcore:InvokeCodeInterpreter"];
const START_SESSION: &[&str] = &["bedrock-agentcore:StartCodeInterpreterSession"];

/// It needs no right of its own: an administrator gives itself whatever the trust asks for.
pub(super) static TRUSTED_ACCOUNT: Technique =
    Technique { id: "aws-trusted-account", means: "give itself the right to assume a role that trusts its account" };

const fn entry(id: &'static str, means: &'static str, gives: Gives, on: &'static str, needs: Needs) -> Entry {
    Entry { technique: Technique { id, means }, gives, on, needs, doubt: None }
}

impl Entry {
    const fn if_there_is(mut self, doubt: &'static str) -> Self {
        self.doubt = Some(doubt);
        self
    }
}

/// For a kind of workload that no export is read for.
const fn unread(service: &'static str) -> Gives {
    Gives::Running { subtype: "", service }
}

/// Of two techniques that are as sure, the earlier is shown.
#[rustfmt::skip]
pub(super) static TABLE: &[Entry] = &[
    entry("aws-role-policy", "write the policies of a role that it acts as",
        Gives::Account(Through::Own(Class::Role)), ROLE, &[ROLE_POLICIES]),
    entry("aws-user-policy", "write the policies of a user that it acts as",
        Gives::Account(Through::Own(Class::User)), USER, &[USER_POLICIES]),
    entry("aws-group-policy", "write the policies of a group that it is in or can join",
        Gives::Account(Through::Own(Class::Group)), GROUP, &[&["iam:PutGroupPolicy", "iam:AttachGroupPolicy"]]),
    entry("aws-policy-version", "rewrite a managed policy of a principal that it acts as",
        Gives::Account(Through::Policy), "iam:policy/*", &[&["iam:CreatePolicyVersion"]]),
    entry("aws-older-policy-version", "go back to an older version of a managed policy",
        Gives::Account(Through::Policy), "iam:policy/*", &[&["iam:SetDefaultPolicyVersion"]])
        .if_there_is("an older version of the policy that allows more"),
    entry("aws-new-role", "make a role that trusts it, with any policy",
        Gives::Account(Through::New), ROLE, &[ROLE_POLICIES, &["iam:CreateRole"]]),
    entry("aws-new-user", "make a user with any policy, and sign in as it",
        Gives::Account(Through::New), USER,
        &[USER_POLICIES, &["iam:CreateUser"], &["iam:CreateAccessKey", "iam:CreateLoginProfile"]]),
    entry("aws-role-boundary", "lift the permissions boundary that holds its role back",
        Gives::Account(Through::Boundary(Class::Role)), ROLE,
        &[&["iam:DeleteRolePermissionsBoundary", "iam:PutRolePermissionsBoundary"]]),
    entry("aws-user-boundary", "lift the permissions boundary that holds its user back",
        Gives::Account(Through::Boundary(Class::User)), USER,
        &[&["iam:DeleteUserPermissionsBoundary", "iam:PutUserPermissionsBoundary"]]),

    entry("aws-role-trust", "rewrite the role's trust policy to admit itself",
        Gives::Principal(Class::Role), ROLE, &[&["iam:UpdateAssumeRolePolicy"]]),
    entry("aws-access-key", "make an access key for the user",
        Gives::Principal(Class::User), USER, &[&["iam:CreateAccessKey"]]),
    entry("aws-password", "set the user's console password",
        Gives::Principal(Class::User), USER, &[&["iam:UpdateLoginProfile", "iam:CreateLoginProfile"]]),
    entry("aws-join-group", "add a user that it acts as to the group",
        Gives::Principal(Class::Group), GROUP, &[&["iam:AddUserToGroup"]]),

    entry("aws-lambda-code", "replace the function's code", ON_FUNCTION, FUNCTION, &[&["lambda:UpdateFunctionCode"]]),
    entry("aws-lambda-configuration", "load its own code into the function, by a layer or the environment",
        ON_FUNCTION, FUNCTION, &[&["lambda:UpdateFunctionConfiguration"]]),
    entry("aws-lambda-policy", "edit the function's own policy to let itself replace the code",
        ON_FUNCTION, FUNCTION, &[&["lambda:AddPermission"]]),
    entry("aws-ec2-user-data", "restart the instance with a start-up script of its own", ON_INSTANCE, INSTANCE,
        &[&["ec2:ModifyInstanceAttribute"], &["ec2:StopInstances"], &["ec2:StartInstances"]]),
    entry("aws-ssm-command", "run commands on the instance", ON_INSTANCE, INSTANCE,
        &[&["ssm:SendCommand", "ssm:StartSession"]])
        .if_there_is("Systems Manager managing the instance"),
    entry("aws-ec2-instance-connect", "put its own SSH key on the instance", ON_INSTANCE, INSTANCE,
        &[&["ec2-instance-connect:SendSSHPublicKey", "ec2-instance-connect:SendSerialConsoleSSHPublicKey"]])
        .if_there_is("the instance taking such keys, and a way to connect to it"),
    entry("aws-ec2-launch-template", "change what new instances run when they start", unread(EC2),
        "ec2:launch-template/*", &[&["ec2:CreateLaunchTemplateVersion"], &["ec2:ModifyLaunchTemplate"]]),
    entry("aws-auto-scaling-group", "start instances from the launch configuration",
        Gives::Running { subtype: "launch_configuration", service: EC2 },
        "autoscaling:autoScalingGroup:*:autoScalingGroupName/*", &[&["autoscaling:CreateAutoScalingGroup"]])
        .if_there_is("a way to sign in to those instances"),
    entry("aws-ecs-exec", "run commands in the task's containers",
        Gives::Running { subtype: "ecs_task", service: ECS }, "ecs:task/*/*", &[&["ecs:ExecuteCommand"]])
        .if_there_is("ECS Exec being switched on for the task"),
    entry("aws-codebuild-start", "start a build of the project with commands of its own",
        Gives::Running { subtype: "codebuild_project", service: CODEBUILD }, "codebuild:project/*", &[BUILD]),
    entry("aws-state-machine-definition", "replace the state machine's definition, and run it",
        Gives::Running { subtype: "state_machine", service: STATES }, "states:stateMachine:*",
        &[&["states:UpdateStateMachine"], &["states:StartExecution", "states:StartSyncExecution"]]),
    entry("aws-bedrock-agent-tools", "change what the agent does, and call it",
        Gives::Running { subtype: "bedrock_agent", service: BEDROCK }, "bedrock:agent/*",
        &[&["bedrock:CreateAgentActionGroup", "bedrock:UpdateAgentActionGroup"], &["bedrock:PrepareAgent"]])
        .if_there_is("the agent putting its role to the use that is wanted"),
    entry("aws-agentcore-session", "run code in a code interpreter that has the role", unread(AGENTCORE),
        "bedrock-agentcore:code-interpreter-custom/*", &[RUN_CODE, START_SESSION]),
    entry("aws-cloudformation-update", "change the stack's template", ON_STACK, STACK,
        &[&["cloudformation:UpdateStack"]]),
    entry("aws-cloudformation-change-set", "apply a change set to the stack", ON_STACK, STACK,
        &[&["cloudformation:CreateChangeSet"], &["cloudformation:ExecuteChangeSet"]]),
    entry("aws-glue-endpoint-key", "put its own SSH key on a Glue endpoint that has the role", unread(GLUE),
        "glue:devEndpoint/*", &[&["glue:UpdateDevEndpoint"]]),
    entry("aws-sagemaker-notebook-url", "open a notebook that has the role", unread(SAGEMAKER), NOTEBOOK,
        &[&["sagemaker:CreatePresignedNotebookInstanceUrl"]]),
    entry("aws-sagemaker-lifecycle", "restart a notebook that has the role with a script of its own", unread(SAGEMAKER),
        NOTEBOOK,
        &[&["sagemaker:UpdateNotebookInstance"], &["sagemaker:CreateNotebookInstanceLifecycleConfig"],
          &["sagemaker:StopNotebookInstance"], &["sagemaker:StartNotebookInstance"]]),
    entry("aws-app-runner-update", "change what an App Runner service that has the role runs", unread(APP_RUNNER),
        "apprunner:service/*/*", &[&["apprunner:UpdateService"]]),

    entry("aws-pass-to-lambda", "pass the role to a new Lambda function, and run it", Gives::Passed(LAMBDA), FUNCTION,
        &[&["lambda:CreateFunction"],
          &["lambda:InvokeFunction", "lambda:CreateEventSourceMapping", "lambda:AddPermission"]]),
    entry("aws-pass-to-idle-lambda", "pass the role to a new Lambda function", Gives::Passed(LAMBDA), FUNCTION,
        &[&["lambda:CreateFunction"]])
        .if_there_is("something else running the function"),
    entry("aws-pass-to-existing-lambda", "pass the role to a Lambda function, and replace its code",
        Gives::Passed(LAMBDA), FUNCTION, &[&["lambda:UpdateFunctionConfiguration"], &["lambda:UpdateFunctionCode"]])
        .if_there_is("a function that it may change"),
    entry("aws-pass-to-ec2", "pass the role to a new EC2 instance", Gives::Profiled, INSTANCE, &[LAUNCH]),
    entry("aws-pass-to-ec2-profile", "put the role in an instance profile, and pass it to a new EC2 instance",
        Gives::Passed(EC2), INSTANCE, &[LAUNCH, &["iam:CreateInstanceProfile"], &["iam:AddRoleToInstanceProfile"]]),
    entry("aws-pass-to-existing-ec2", "pass the role to an EC2 instance", Gives::Profiled, INSTANCE,
        &[&["ec2:AssociateIamInstanceProfile", "ec2:ReplaceIamInstanceProfileAssociation"]])
        .if_there_is("an instance that it can sign in to"),
    entry("aws-pass-to-auto-scaling", "pass the role to the instances of a new Auto Scaling group", Gives::Profiled,
        "autoscaling:launchConfiguration:*:launchConfigurationName/*",
        &[&["autoscaling:CreateLaunchConfiguration"],
          &["autoscaling:CreateAutoScalingGroup", "autoscaling:UpdateAutoScalingGroup"]]),
    entry("aws-pass-to-emr", "pass the role to a new EMR cluster", Gives::Profiled, "elasticmapreduce:cluster/*",
        &[&["elasticmapreduce:RunJobFlow"]]),
    entry("aws-pass-to-ecs", "pass the role to a new ECS task", Gives::Passed(ECS), "ecs:task-definition/*:*",
        &[&["ecs:RegisterTaskDefinition"], RUN_TASK]),
    entry("aws-pass-to-existing-ecs", "pass the role to an ECS task, with a command of its own", Gives::Passed(ECS),
        "ecs:task-definition/*:*", &[&["ecs:RunTask", "ecs:StartTask"]])
        .if_there_is("a task definition that it may run"),
    entry("aws-pass-to-batch", "pass the role to a new Batch job", Gives::Passed(ECS), "batch:job-definition/*",
        &[&["batch:RegisterJobDefinition"], &["batch:SubmitJob"]])
        .if_there_is("a job queue"),
    entry("aws-pass-to-eks", "pass the role to the pods of an EKS cluster", Gives::Passed("pods.eks.amazonaws.com"),
        "eks:cluster/*", &[&["eks:CreatePodIdentityAssociation"]])
        .if_there_is("a cluster in which it can run a pod"),
    entry("aws-pass-to-app-runner", "pass the role to a new App Runner service", Gives::Passed(APP_RUNNER),
        "apprunner:service/*/*", &[&["apprunner:CreateService"]]),
    entry("aws-pass-to-cloudformation", "pass the role to a new CloudFormation stack", Gives::Passed(CLOUDFORMATION),
        STACK, &[&["cloudformation:CreateStack"]]),
    entry("aws-pass-to-change-set", "pass the role to a CloudFormation change set, and apply it",
        Gives::Passed(CLOUDFORMATION), STACK,
        &[&["cloudformation:CreateChangeSet"], &["cloudformation:ExecuteChangeSet"]]),
    entry("aws-pass-to-existing-stack", "pass the role to a CloudFormation stack, and change its template",
        Gives::Passed(CLOUDFORMATION), STACK, &[&["cloudformation:UpdateStack"]])
        .if_there_is("a stack that it may change"),
    entry("aws-pass-to-stack-set", "pass the role to a new stack set", Gives::Passed(CLOUDFORMATION),
        "cloudformation:stackset/*:*", &[&["cloudformation:CreateStackSet"], &["cloudformation:CreateStackInstances"]]),
    entry("aws-pass-to-existing-stack-set", "pass the role to a stack set, and change its template",
        Gives::Passed(CLOUDFORMATION), "cloudformation:stackset/*:*", &[&["cloudformation:UpdateStackSet"]])
        .if_there_is("a stack set that it may change"),
    entry("aws-pass-to-codebuild", "pass the role to a CodeBuild project, and start a build", Gives::Passed(CODEBUILD),
        "codebuild:project/*", &[&["codebuild:CreateProject", "codebuild:UpdateProject"], BUILD]),
    entry("aws-pass-to-glue-endpoint", "pass the role to a new Glue endpoint", Gives::Passed(GLUE), "glue:devEndpoint/*",
        &[&["glue:CreateDevEndpoint"]]),
    entry("aws-pass-to-glue-job", "pass the role to a Glue job, and run it", Gives::Passed(GLUE), "glue:job/*",
        &[&["glue:CreateJob", "glue:UpdateJob"], &["glue:StartJobRun", "glue:CreateTrigger"]]),
    entry("aws-pass-to-glue-session", "pass the role to a Glue session, and run code in it", Gives::Passed(GLUE),
        "glue:session/*", &[&["glue:CreateSession"], &["glue:RunStatement"]]),
    entry("aws-pass-to-sagemaker-notebook", "pass the role to a new SageMaker notebook", Gives::Passed(SAGEMAKER),
        NOTEBOOK, &[&["sagemaker:CreateNotebookInstance"]]),
    entry("aws-pass-to-sagemaker-training", "pass the role to a SageMaker training job", Gives::Passed(SAGEMAKER),
        "sagemaker:training-job/*", &[&["sagemaker:CreateTrainingJob"]]),
    entry("aws-pass-to-sagemaker-processing", "pass the role to a SageMaker processing job", Gives::Passed(SAGEMAKER),
        "sagemaker:processing-job/*", &[&["sagemaker:CreateProcessingJob"]]),
    entry("aws-pass-to-data-pipeline", "pass the role to a new data pipeline, and run it",
        Gives::Passed("datapipeline.amazonaws.com"), "datapipeline:pipeline/*",
        &[&["datapipeline:CreatePipeline"], &["datapipeline:PutPipelineDefinition"],
          &["datapipeline:ActivatePipeline"]]),
    entry("aws-pass-to-emr-serverless", "pass the role to an EMR Serverless job",
        Gives::Passed("emr-serverless.amazonaws.com"), "emr-serverless:/applications/*",
        &[&["emr-serverless:StartJobRun"], &["emr-serverless:CreateApplication"]]),
    entry("aws-pass-to-state-machine", "pass the role to a new state machine, and run it", Gives::Passed(STATES),
        "states:stateMachine:*",
        &[&["states:CreateStateMachine"], &["states:StartExecution", "states:StartSyncExecution"]]),
    entry("aws-pass-to-scheduler", "pass the role to a schedule that makes any request",
        Gives::Passed("scheduler.amazonaws.com"), "scheduler:schedule/*/*", &[&["scheduler:CreateSchedule"]]),
    entry("aws-pass-to-automation", "pass the role to a Systems Manager automation of its own",
        Gives::Passed("ssm.amazonaws.com"), "ssm:document/*",
        &[&["ssm:CreateDocument"], &["ssm:StartAutomationExecution"]]),
    entry("aws-pass-to-agentcore-runtime", "pass the role to an AgentCore runtime with its own code, and call it",
        Gives::Passed(AGENTCORE), "bedrock-agentcore:runtime/*",
        &[&["bedrock-agentcore:CreateAgentRuntime", "bedrock-agentcore:UpdateAgentRuntime"],
          &["bedrock-agentcore:InvokeAgentRuntime"]]),
    entry("aws-pass-to-code-interpreter", "pass the role to a new AgentCore code interpreter, and run code in it",
        Gives::Passed(AGENTCORE), "bedrock-agentcore:code-interpreter-custom/*",
        &[&["bedrock-agentcore:CreateCodeInterpreter"], START_SESSION, RUN_CODE]),
    entry("aws-pass-to-bedrock-agent", "pass the role to a Bedrock agent of its own, and call it",
        Gives::Passed(BEDROCK), "bedrock:agent/*",
        &[&["bedrock:CreateAgent", "bedrock:UpdateAgent"], &["bedrock:InvokeAgent"]])
        .if_there_is("the agent putting its role to the use that is wanted"),

    entry("aws-bucket-policy", "edit the bucket's own policy to admit itself", Gives::Resource("s3:GetObject"), "s3:*",
        &[&["s3:PutBucketPolicy"]]),
    entry("aws-key-policy", "edit the key's own policy to admit itself", Gives::Resource("kms:Decrypt"), "kms:key/*",
        &[&["kms:PutKeyPolicy"]]),
    entry("aws-secret-policy", "edit the secret's own policy to admit itself",
        Gives::Resource("secretsmanager:GetSecretValue"), "secretsmanager:secret:*",
        &[&["secretsmanager:PutResourcePolicy"]]),
    entry("aws-queue-policy", "edit the queue's own policy to admit itself", Gives::Resource("sqs:ReceiveMessage"),
        "sqs:*", &[&["sqs:SetQueueAttributes", "sqs:AddPermission"]]),
    entry("aws-topic-policy", "edit the topic's own policy to admit itself", Gives::Resource("sns:Subscribe"), "sns:*",
        &[&["sns:SetTopicAttributes", "sns:AddPermission"]]),
    entry("aws-table-policy", "edit the table's own policy to admit itself", Gives::Resource("dynamodb:GetItem"),
        "dynamodb:table/*", &[&["dynamodb:PutResourcePolicy"]]),
    entry("aws-repository-policy", "edit the repository's own policy to admit itself",
        Gives::Resource("ecr:BatchGetImage"), "ecr:repository/*", &[&["ecr:SetRepositoryPolicy"]]),

    entry("aws-permission-set", "write a permission set's policies, and apply it to the account",
        Gives::Organization(Across::Accounts), "sso:account/*",
        &[&["sso:CreateAccountAssignment", "sso:ProvisionPermissionSet"],
          &["sso:PutInlinePolicyToPermissionSet", "sso:AttachManagedPolicyToPermissionSet"]]),
    entry("aws-account-assignment", "assign the role's permission set to itself in Identity Center",
        Gives::Organization(Across::Roles), "sso:account/*", &[&["sso:CreateAccountAssignment"]]),
    entry("aws-identity-center-group", "add itself to the group in Identity Center",
        Gives::Organization(Across::Groups), "*",
        &[&["identitystore:CreateGroupMembership", "sso-directory:AddMemberToGroup"]]),
];

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::actions::CATALOGUE;

    #[test]
    fn every_right_is_one_of_aws_s_actions_and_every_id_is_used_once() {
        let rights = TABLE.iter().flat_map(|entry| entry.needs.iter().copied().flatten());
        let unknown = rights.filter(|action| CATALOGUE.matching(&action.to_lowercase()).len() != 1).collect_vec();
        assert_eq!(unknown, Vec::<&&str>::new());
        assert!(TABLE.iter().map(|entry| entry.technique.id).all_unique());
    }
}
