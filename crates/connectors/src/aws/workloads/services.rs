//! The workloads that one reply describes whole: an ARN, a name and a role.

use selvage_connector_kit::ids;
use selvage_domain::EdgeType;
use serde::Deserialize;

use super::{Workload, described, last_part, records, workload};
use crate::aws::PrincipalArn;
use crate::aws::folder::report_unread;
use crate::aws::operations::values_at;
use crate::aws::operations::workloads::GET_GATEWAY_TARGET;
use crate::aws::tags::Tags;
use crate::import::{Draft, Format, ImportError, Listing};

pub(crate) static STATE_MACHINES: Format =
    described("state-machines", "aws stepfunctions describe-state-machine", |listing, draft| {
        read(listing, draft, "state_machine", "state machines")
    });
pub(crate) static BUILD_PROJECTS: Format =
    described("codebuild", "aws codebuild batch-get-projects", |listing, draft| {
        read(listing, draft, "codebuild_project", "CodeBuild projects")
    });
pub(crate) static RUNTIMES: Format =
    described("agentcore-runtimes", "aws bedrock-agentcore-control get-agent-runtime", |listing, draft| {
        read(listing, draft, "agentcore_runtime", "AgentCore runtimes")
    });
pub(crate) static GATEWAYS: Format =
    described("agentcore-gateways", "aws bedrock-agentcore-control get-gateway, get-gateway-target", read_gateways);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Description {
    #[serde(alias = "stateMachineArn", alias = "agentRuntimeArn", alias = "gatewayArn")]
    arn: String,
    #[serde(alias = "agentRuntimeName")]
    name: Option<String>,
    #[serde(alias = "serviceRole")]
    role_arn: Option<PrincipalArn>,
    tags: Option<Tags>,
    authorizer_type: Option<String>,
    /// A runtime that has one takes its tokens in place of IAM's.
    authorizer_configuration: Option<serde::de::IgnoredAny>,
}

fn read(listing: &Listing<'_>, draft: &mut Draft, subtype: &'static str, plural: &str) -> Result<(), ImportError> {
    for description in records::<Description>(listing, draft)? {
        description.claim(draft, subtype);
        draft.take(plural);
    }
    Ok(())
}

fn read_gateways(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    report_unread(listing, draft);
    for page in &listing.pages {
        for (description, row) in page.rows::<Description>()?.into_iter().zip(&page.document.rows) {
            if !page.is(&GET_GATEWAY_TARGET) {
                description.claim(draft, "agentcore_gateway");
                draft.take("AgentCore gateways");
                continue;
            }
            let text = |path| values_at(row, path).pop().and_then(|value| value.as_str());
            let function = text("targetConfiguration.mcp.lambda.lambdaArn").and_then(ids::aws_lambda_function);
            match function.or(text("targetConfiguration.http.agentcoreRuntime.arn").map(workload)) {
                None => draft.skip("gateway targets that are neither a function nor a runtime"),
                target => draft.join("gateway targets", Some(workload(&description.arn)), EdgeType::INVOKES, target),
            }
        }
    }
    Ok(())
}

impl Description {
    fn claim(self, draft: &mut Draft, subtype: &'static str) {
        let (arn, name) = (&self.arn, self.name.as_deref().unwrap_or(last_part(&self.arn)));
        let runs_as = self.role_arn.as_ref().map(|role| &role.record);
        let node = Workload { record: workload(arn), arn, name, subtype, runs_as, tags: self.tags }.claim(draft);
        let by_tokens = self.authorizer_configuration.map(|_| "CUSTOM_JWT".to_owned());
        node.set("authorizer_type", self.authorizer_type.or(by_tokens));
    }
}
