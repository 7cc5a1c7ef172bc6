//! Each technique works with its rights, and is stopped by the lack of any one of them and by an SCP.

use itertools::Itertools as _;
use serde_json::{Value, json};

use super::iam::{allow, bounded, dump, group, iam, policy, role, user, with};
use crate::authority::company::{Company, MANAGEMENT, PROD, REGION, Role, UNIT, statement, when};
use crate::harness::{Backend, World};

/// The technique, what it leads to, `?` if that is conditional, and its rights. `@` says what they are on, if not `*`.
const CASES: &str = "
role-policy | account | iam:PutRolePolicy @role/SELF
user-policy | account | iam:AttachUserPolicy @user/SELF
group-policy | account | iam:PutGroupPolicy @group/team
policy-version | account | iam:CreatePolicyVersion @policy/shared
older-policy-version | account ? | iam:SetDefaultPolicyVersion @policy/shared
new-role | account | iam:AttachRolePolicy iam:CreateRole @role/new-*
new-user | account | iam:PutUserPolicy iam:CreateUser iam:CreateAccessKey @user/new-*
role-boundary | account | iam:DeleteRolePermissionsBoundary iam:PutRolePolicy @role/SELF
user-boundary | account | iam:PutUserPermissionsBoundary iam:PutUserPolicy @user/SELF
role-trust | lambda | iam:UpdateAssumeRolePolicy @role/lambda
access-key | ann | iam:CreateAccessKey @user/ann
password | ann | iam:UpdateLoginProfile @user/ann
join-group | finance | iam:AddUserToGroup @group/finance
lambda-code | f | lambda:UpdateFunctionCode
lambda-configuration | f | lambda:UpdateFunctionConfiguration
lambda-policy | f | lambda:AddPermission
ec2-user-data | i-1 | ec2:ModifyInstanceAttribute ec2:StopInstances ec2:StartInstances
ssm-command | i-1 ? | ssm:SendCommand
ec2-instance-connect | i-1 ? | ec2-instance-connect:SendSSHPublicKey
ec2-launch-template | ec2 ? | ec2:CreateLaunchTemplateVersion ec2:ModifyLaunchTemplate
auto-scaling-group | ec2 ? | autoscaling:CreateAutoScalingGroup
ecs-exec | ecs-tasks ? | ecs:ExecuteCommand
codebuild-start | build | codebuild:StartBuild
state-machine-definition | flow | states:UpdateStateMachine states:StartExecution
bedrock-agent-tools | bedrock ? | bedrock:UpdateAgentActionGroup bedrock:PrepareAgent
agentcore-session | bedrock-agentcore ? | bedrock-agentcore:InvokeCodeInterpreter bedrock-agentcore:StartCodeInterpreterSession
cloudformation-update | cloudformation ? | cloudformation:UpdateStack
cloudformation-change-set | cloudformation ? | cloudformation:CreateChangeSet cloudformation:ExecuteChangeSet
glue-endpoint-key | glue ? | glue:UpdateDevEndpoint
sagemaker-notebook-url | sagemaker ? | sagemaker:CreatePresignedNotebookInstanceUrl
sagemaker-lifecycle | sagemaker ? | sagemaker:UpdateNotebookInstance sagemaker:CreateNotebookInstanceLifecycleConfig sagemaker:StopNotebookInstance sagemaker:StartNotebookInstance
app-runner-update | tasks.apprunner ? | apprunner:UpdateService
pass-to-lambda | lambda | iam:PassRole lambda:CreateFunction lambda:InvokeFunction
pass-to-idle-lambda | lambda ? | iam:PassRole lambda:CreateFunction
pass-to-existing-lambda | spare ? | iam:PassRole lambda:UpdateFunctionConfiguration lambda:UpdateFunctionCode
pass-to-ec2 | ec2 | iam:PassRole ec2:RunInstances
pass-to-ec2-profile | bare | iam:PassRole ec2:RequestSpotInstances iam:CreateInstanceProfile iam:AddRoleToInstanceProfile
pass-to-existing-ec2 | ec2 ? | iam:PassRole ec2:AssociateIamInstanceProfile
pass-to-auto-scaling | ec2 | iam:PassRole autoscaling:CreateLaunchConfiguration autoscaling:CreateAutoScalingGroup
pass-to-emr | ec2 | iam:PassRole elasticmapreduce:RunJobFlow
pass-to-ecs | ecs-tasks | iam:PassRole ecs:RegisterTaskDefinition ecs:CreateService
pass-to-existing-ecs | ecs-tasks ? | iam:PassRole ecs:RunTask
pass-to-batch | ecs-tasks ? | iam:PassRole batch:RegisterJobDefinition batch:SubmitJob
pass-to-eks | pods.eks ? | iam:PassRole eks:CreatePodIdentityAssociation
pass-to-app-runner | tasks.apprunner | iam:PassRole apprunner:CreateService
pass-to-cloudformation | cloudformation | iam:PassRole cloudformation:CreateStack
pass-to-change-set | cloudformation | iam:PassRole cloudformation:CreateChangeSet cloudformation:ExecuteChangeSet
pass-to-stack-set | cloudformation | iam:PassRole cloudformation:CreateStackSet cloudformation:CreateStackInstances
pass-to-existing-stack-set | cloudformation ? | iam:PassRole cloudformation:UpdateStackSet
pass-to-codebuild | spare-build | iam:PassRole codebuild:CreateProject codebuild:StartBuildBatch
pass-to-glue-endpoint | glue | iam:PassRole glue:CreateDevEndpoint
pass-to-glue-job | glue | iam:PassRole glue:UpdateJob glue:CreateTrigger
pass-to-glue-session | glue | iam:PassRole glue:CreateSession glue:RunStatement
pass-to-sagemaker-notebook | sagemaker | iam:PassRole sagemaker:CreateNotebookInstance
pass-to-sagemaker-training | sagemaker | iam:PassRole sagemaker:CreateTrainingJob
pass-to-sagemaker-processing | sagemaker | iam:PassRole sagemaker:CreateProcessingJob
pass-to-data-pipeline | datapipeline | iam:PassRole datapipeline:CreatePipeline datapipeline:PutPipelineDefinition datapipeline:ActivatePipeline
pass-to-emr-serverless | emr-serverless | iam:PassRole emr-serverless:StartJobRun emr-serverless:CreateApplication
pass-to-state-machine | states | iam:PassRole states:CreateStateMachine states:StartExecution
pass-to-scheduler | scheduler | iam:PassRole scheduler:CreateSchedule
pass-to-automation | ssm | iam:PassRole ssm:CreateDocument ssm:StartAutomationExecution
pass-to-agentcore-runtime | bedrock-agentcore | iam:PassRole bedrock-agentcore:CreateAgentRuntime bedrock-agentcore:InvokeAgentRuntime
pass-to-code-interpreter | bedrock-agentcore | iam:PassRole bedrock-agentcore:CreateCodeInterpreter bedrock-agentcore:StartCodeInterpreterSession bedrock-agentcore:InvokeCodeInterpreter
pass-to-bedrock-agent | bedrock ? | iam:PassRole bedrock:CreateAgent bedrock:InvokeAgent
bucket-policy | arn:aws:s3:::vault | s3:PutBucketPolicy @arn:aws:s3:::vault
key-policy | key/k | kms:PutKeyPolicy
secret-policy | secret:s | secretsmanager:PutResourcePolicy
queue-policy | :q | sqs:SetQueueAttributes
topic-policy | :t | sns:AddPermission
table-policy | table/t | dynamodb:PutResourcePolicy
repository-policy | repository/r | ecr:SetRepositoryPolicy
permission-set | account ? | sso:CreateAccountAssignment sso:PutInlinePolicyToPermissionSet
account-assignment | AWSReservedSSO_Finance_1 ? | sso:CreateAccountAssignment
identity-center-group | Payroll ? | identitystore:CreateGroupMembership
";

/// These need a second account, or a stack. `answers` has them.
const ELSEWHERE: [&str; 2] = ["aws-pass-to-existing-stack", "aws-trusted-account"];

const SERVICES: &str = "lambda ec2 ecs-tasks codebuild states bedrock bedrock-agentcore cloudformation glue sagemaker \
                        tasks.apprunner pods.eks emr-serverless scheduler ssm datapipeline";

struct Case {
    id: &'static str,
    target: &'static str,
    assurance: &'static str,
    rights: Vec<&'static str>,
    on: &'static str,
}

fn cases() -> impl Iterator<Item = Case> {
    CASES.trim().lines().map(|line| {
        let (id, target, rights) = line.split(" | ").collect_tuple().unwrap();
        let (rights, on) = rights.split_once(" @").unwrap_or((rights, "*"));
        let (target, assurance) = target.strip_suffix(" ?").map_or((target, "configured"), |it| (it, "conditional"));
        let target = if target == "account" { "* in prod (111111111111)" } else { target };
        Case { id, target, assurance, rights: rights.split(' ').collect(), on }
    })
}

impl Case {
    /// One that has all the rights, one that an SCP limits, and one for each right that lacks it.
    fn callers(&self) -> Vec<(String, String)> {
        let lacking = self.rights.iter().enumerate().map(|(place, lacked)| {
            let rest = self.rights.iter().filter(|right| *right != lacked).chain([&"sts:GetCallerIdentity"]);
            (format!("lacks{place}-{}", self.id), rest.copied().join(" "))
        });
        ["able", "limited"]
            .map(|it| (format!("{it}-{}", self.id), self.rights.join(" ")))
            .into_iter()
            .chain(lacking)
            .collect()
    }

    fn principal(&self, name: &str, rights: &str) -> Value {
        let is_iam = self.on != "*" && !self.on.starts_with("arn:");
        let statements =
            json!([allow(rights, &if is_iam { iam(&self.on.replace("SELF", name)) } else { self.on.into() })]);
        let principal = match self.on.starts_with("user/SELF") || self.on.starts_with("group/") {
            true => with(user(name, statements), "GroupList", json!(["team"])),
            false => role(name, "config", statements),
        };
        let principal = with(principal, "AttachedManagedPolicies", json!([{ "PolicyArn": iam("policy/shared") }]));
        if self.id.ends_with("boundary") { bounded(principal, "fence") } else { principal }
    }
}

/// Something of each kind to take over, each with access of its own.
fn targets() -> Vec<Value> {
    let own = |name: &str| json!([allow("s3:GetObject", &format!("arn:aws:s3:::of-{name}/k"))]);
    let profile = json!([{"Arn": iam("instance-profile/p"), "InstanceProfileName": "p"}]);
    let roles = SERVICES.split_whitespace().map(|service| match role(service, service, own(service)) {
        ec2 if service == "ec2" => with(ec2, "InstanceProfileList", profile.clone()),
        other => other,
    });
    let named = ["secretsmanager:secret:s", "sqs:q", "sns:t", "dynamodb:table/t", "ecr:repository/r"].map(|it| {
        let (service, name) = it.split_once(':').unwrap();
        allow(&format!("{service}:TagResource"), &format!("arn:aws:{service}:{REGION}:{PROD}:{name}"))
    });
    let others = [
        role("spare", "lambda", own("spare")),
        role("spare-build", "codebuild", own("spare-build")),
        role("bare", "ec2", own("bare")),
        role("namer", "config", json!(named)),
        role("aws-reserved/sso.amazonaws.com/AWSReservedSSO_Finance_1", "config", own("sso")),
        user("ann", own("ann")),
        group("finance", own("finance")),
        group("team", json!([allow("sts:GetCallerIdentity", "*")])),
        policy("shared", json!([allow("sts:GetCallerIdentity", "*")])),
        policy("fence", json!([allow("iam:*PermissionsBoundary", "*")])),
    ];
    roles.chain(others).collect()
}

fn company() -> Company {
    let callers = cases().flat_map(|case| case.callers().iter().map(|it| case.principal(&it.0, &it.1)).collect_vec());
    let denials = cases().map(|case| {
        let callers = iam(&format!("*/limited-{}", case.id));
        when(statement("Deny", case.rights[0], "*"), json!({"ArnLike": {"aws:PrincipalArn": callers}}))
    });
    let arn = |service: &str, name: &str| format!("arn:aws:{service}:{REGION}:{PROD}:{name}");
    let at = |name: &str| format!("{PROD}/{REGION}/{name}.json");
    let delegating = json!([{"Effect": "Allow", "Action": "kms:*", "Resource": "*", "Principal": {"AWS": PROD}}]);
    let function = json!({"FunctionName": "f", "FunctionArn": arn("lambda", "function:f"), "Role": iam("role/lambda")});
    let instance = json!({"InstanceId": "i-1", "IamInstanceProfile": {"Arn": iam("instance-profile/p")}});
    let project =
        json!({"name": "build", "arn": arn("codebuild", "project/build"), "serviceRole": iam("role/codebuild")});
    let flow =
        json!({"name": "flow", "stateMachineArn": arn("states", "stateMachine:flow"), "roleArn": iam("role/states")});
    let set = "arn:aws:sso:::permissionSet/ssoins-1/ps-1";
    let assignment = json!({"AccountId": PROD, "PermissionSetArn": set, "PrincipalType": "GROUP", "PrincipalId": "g"});
    Company::new([Role::new(MANAGEMENT, "idle", json!([]))])
        .scp("limits", UNIT, denials.collect())
        .resource(PROD, "arn:aws:s3:::vault", json!([]))
        .resource(PROD, &arn("kms", "key/k"), delegating)
        .file(&format!("{PROD}/iam.json"), dump(targets().into_iter().chain(callers)))
        .file(&at("functions"), json!({ "Functions": [function] }))
        .file(&at("instances"), json!({"Reservations": [{"OwnerId": PROD, "Instances": [instance]}]}))
        .file(&at("codebuild-batch-get-projects"), json!({ "projects": [project] }))
        .file(&at("stepfunctions-describe-state-machine/flow"), flow)
        .file("groups.json", json!({"Groups": [{"GroupId": "g", "IdentityStoreId": "d-1", "DisplayName": "Payroll"}]}))
        .file("set.json", json!({"PermissionSet": {"PermissionSetArn": set, "Name": "Finance"}}))
        .file("assignments.json", json!({ "AccountAssignments": [assignment] }))
}

#[tokio::test]
async fn each_technique_works_until_a_right_is_missing_or_an_scp_refuses_it() {
    let world = World::start(Backend::Embedded).await.unwrap();
    world.import(&company().files()).await;
    let mut wrong = Vec::new();
    for case in cases() {
        for (name, _) in case.callers() {
            let all = world.escalations(&name).await;
            let mut own = all.iter().filter_map(|told| told.strip_prefix(&format!("aws-{} ", case.id)));
            let is_right = match name.starts_with("able") {
                true => own.any(|told| told.ends_with(&format!("{} {}", case.target, case.assurance))),
                false => own.next().is_none(),
            };
            wrong.extend((!is_right).then(|| format!("{name}: {all:?}")));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_technique_has_a_case_and_is_in_the_docs() {
    let known = selvage_systems::SYSTEMS.iter().flat_map(|system| system.techniques()).map(|technique| technique.id);
    let known = known.filter(|id| id.starts_with("aws-")).sorted().collect_vec();
    let covered = cases().map(|case| format!("aws-{}", case.id)).chain(ELSEWHERE.map(str::to_owned));
    assert_eq!(known, covered.sorted().collect_vec());
    let docs = include_str!("../../../../docs/escalation.md");
    assert_eq!(known.iter().filter(|id| !docs.contains(&format!("{}`", &id[4..]))).collect_vec(), [&""; 0]);
}
