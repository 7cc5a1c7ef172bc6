//! The code that a role's trust lets a compute service run as it.
//!
//! Most of these services describe their workloads one call at a time, if they are read at all. So one workload stands
//! for all that a service runs as the role, as an instance profile does for instances.

use selvage_aws_policy::{ASSUME_ROLE, Effect, Policy, Statement};
use selvage_domain::{EdgeType, EntityType};

use crate::aws::PrincipalArn;
use crate::import::Draft;

/// Each service principal before `.amazonaws.com`, the subtype of its workloads, and what they are called.
///
/// EC2 has its profiles. Lambda and Bedrock list all their functions and agents in one reply, and a stand-in would only
/// repeat each.
const SERVICES: [(&str, &str, &str); 11] = [
    ("ecs-tasks", "ecs_task", "ECS tasks"),
    ("bedrock-agentcore", "agentcore_runtime", "AgentCore runtimes"),
    ("pods.eks", "eks_pod_identity", "EKS pods"),
    ("codebuild", "codebuild_project", "CodeBuild builds"),
    ("states", "state_machine", "state machines"),
    ("sagemaker", "sagemaker_job", "SageMaker jobs"),
    ("glue", "glue_job", "Glue jobs"),
    ("tasks.apprunner", "apprunner_service", "App Runner services"),
    ("emr-serverless", "emr_job", "EMR Serverless jobs"),
    ("airflow-env", "airflow_environment", "Airflow environments"),
    ("kinesisanalytics", "flink_application", "Flink applications"),
];

pub(super) fn admit_services(draft: &mut Draft, account: &str, role: &PrincipalArn, name: &str, trust: &Policy) {
    // AWS runs nobody's code as a service-linked role.
    if role.text.contains(":role/aws-service-role/") {
        return;
    }
    for (service, subtype, plural) in SERVICES {
        let naming = |effect| trust.about(effect, ASSUME_ROLE).filter(|statement| names(statement, service));
        // A condition says which of the service's workloads are meant, and these are those.
        if naming(Effect::Allow).next().is_none() || naming(Effect::Deny).any(|deny| deny.conditions.is_empty()) {
            continue;
        }
        let workload = role.record.part(EntityType::Workload, service);
        let node = draft.scan.claim(&workload).name(format!("{name} ({plural})")).set("subtype", subtype);
        node.set("stand_in", true).set("account_id", account);
        draft.scan.edge(&workload, EdgeType::RUNS_AS, &role.record);
        draft.take("compute services that roles trust");
    }
}

/// A service's name may have a region before its domain, and `.cn` after it. Only a Deny is taken to mean it by `*`.
fn names(statement: &Statement, service: &str) -> bool {
    let is_service = |name: &str| {
        let name = name.to_lowercase();
        let rest = name.trim_end_matches(".cn").strip_suffix(".amazonaws.com").and_then(|it| it.strip_prefix(service));
        rest.is_some_and(|rest| rest.is_empty() || (rest.starts_with('.') && rest.ends_with(char::is_numeric)))
    };
    statement.principals.iter().filter(|principals| !principals.negated).any(|principals| {
        let names_all = || principals.by_kind.values().flatten().any(|name| name == "*");
        principals.services().any(is_service) || (statement.effect == Effect::Deny && names_all())
    })
}
