//! The ARN that a resource has or will have, and the one that an attribute means.

use selvage_aws_policy::Arn;

use crate::aws::partition_of;
use crate::terraform::facts::{Known, account_in, placeholder, unknown};
use crate::terraform::plan::View;
use crate::terraform::reading::Reading;

/// A type without `aws_`, its service, what comes before its name, and the attributes with its name and its ARN.
const KINDS: [(&str, &str, &str, &str, &str); 24] = [
    ("iam_role", "iam", "role", "name", "arn"),
    ("iam_user", "iam", "user", "name", "arn"),
    ("iam_group", "iam", "group", "name", "arn"),
    ("iam_policy", "iam", "policy", "name", "arn"),
    ("iam_instance_profile", "iam", "instance-profile", "name", "arn"),
    ("s3_bucket", "s3", "", "bucket", "arn"),
    ("sqs_queue", "sqs", "", "name", "arn"),
    ("sns_topic", "sns", "", "name", "arn"),
    ("kms_key", "kms", "key/", "key_id", "arn"),
    ("secretsmanager_secret", "secretsmanager", "secret:", "name", "arn"),
    ("dynamodb_table", "dynamodb", "table/", "name", "arn"),
    ("ecr_repository", "ecr", "repository/", "name", "arn"),
    ("kinesis_stream", "kinesis", "stream/", "name", "arn"),
    ("cloudwatch_log_group", "logs", "log-group:", "name", "arn"),
    ("lambda_function", "lambda", "function:", "function_name", "arn"),
    ("ecs_task_definition", "ecs", "task-definition/", "family", "arn"),
    ("ecs_service", "ecs", "service/", "name", "id"),
    ("instance", "ec2", "instance/", "id", "arn"),
    ("sfn_state_machine", "states", "stateMachine:", "name", "arn"),
    ("codebuild_project", "codebuild", "project/", "name", "arn"),
    ("bedrockagent_agent", "bedrock", "agent/", "agent_id", "agent_arn"),
    ("bedrockagent_knowledge_base", "bedrock", "knowledge-base/", "id", "arn"),
    ("bedrockagentcore_agent_runtime", "bedrock-agentcore", "runtime/", "agent_runtime_id", "agent_runtime_arn"),
    ("bedrockagentcore_gateway", "bedrock-agentcore", "gateway/", "gateway_id", "gateway_arn"),
];

fn row(kind: &str) -> Option<(&'static str, &'static str, &'static str, &'static str, &'static str)> {
    KINDS.into_iter().find(|row| kind.strip_prefix("aws_") == Some(row.0))
}

/// Where AWS or the provider will choose it, one that stands in for it.
pub(super) fn name(view: View<'_>, attribute: &str) -> String {
    let kept = || view.earlier().filter(|_| !view.is_new())?.text(attribute);
    view.text(attribute).or_else(kept).map(str::to_owned).unwrap_or_else(|| {
        let (start, id) = (view.text(&format!("{attribute}_prefix")), placeholder(&view.resource.address, attribute));
        match attribute.ends_with("id") {
            true => format!("{id:.10}").to_uppercase(),
            false => format!("{}{id:.8}", start.unwrap_or("terraform-")),
        }
    })
}

impl Reading<'_> {
    pub(super) fn arn(&self) -> Known<String> {
        self.arn_of(self.view)
    }

    /// `ACCOUNT/REGION`, which is where an export of it would lie.
    pub(super) fn place(&self) -> Known<String> {
        Ok(format!("{}/{}", self.setting.account(self.view)?, self.setting.region(self.view)))
    }

    pub(super) fn arn_of(&self, view: View<'_>) -> Known<String> {
        let kind = &view.resource.kind;
        let (.., attribute, own) =
            row(kind).ok_or_else(|| format!("the ARN of {} is not known yet", view.resource.address))?;
        let is_whole = |arn: &&str| arn.starts_with("arn:") && (kind == "aws_s3_bucket" || !account_in(arn).is_empty());
        let kept = || view.earlier().filter(|_| !view.is_new())?.text(own);
        view.text(own)
            .or_else(kept)
            .filter(is_whole)
            .map(str::to_owned)
            .map_or_else(|| self.spell(view, kind, &name(view, attribute)), Ok)
    }

    /// The resource of a type that an attribute names by ARN or by name, or that it will once that exists.
    pub(super) fn named_in(&self, path: &str, kind: &str) -> Known<String> {
        match self.view.text(path) {
            Some(text) => self.meant_by(text, kind),
            None => self
                .arn_of(self.view.source(&path.replace("/0/", "/*/"), |it| it == kind).ok_or_else(|| unknown(path))?),
        }
    }

    /// The same for an attribute that may be unset.
    pub(super) fn maybe_named_in(&self, path: &str, kind: &str) -> Known<Option<String>> {
        let is_set = self.view.text(path).is_some()
            || (self.view.is_unknown(path) && !self.view.sources(&path.replace("/0/", "/*/")).is_empty());
        is_set.then(|| self.named_in(path, kind)).transpose()
    }

    /// The same for a list.
    pub(super) fn all_named_in(&self, attribute: &str, kind: &str) -> Known<Vec<String>> {
        let known = self.view.list(attribute).iter().filter_map(|it| it.as_str()).map(|text| self.meant_by(text, kind));
        let sources = if self.view.is_unknown(attribute) { self.view.sources(attribute) } else { Vec::new() };
        let sources = Vec::from_iter(sources.into_iter().filter(|it| it.resource.kind == kind));
        if self.view.is_unknown(attribute) && sources.is_empty() {
            return Err(unknown(attribute));
        }
        known.chain(sources.into_iter().map(|source| self.arn_of(source))).collect()
    }

    fn meant_by(&self, text: &str, kind: &str) -> Known<String> {
        match text.parse::<Arn>() {
            Ok(_) => Ok(text.to_owned()),
            // A queue is named by its URL.
            Err(_) if kind == "aws_sqs_queue" => self.spell(self.view, kind, text.rsplit('/').next().unwrap_or(text)),
            Err(_) => self.spell(self.view, kind, text),
        }
    }

    /// `view` is the resource itself, or one beside it.
    fn spell(&self, view: View<'_>, kind: &str, name: &str) -> Known<String> {
        let (_, service, start, ..) = row(kind).ok_or_else(|| unknown("arn"))?;
        let region = self.setting.region(view);
        let partition = partition_of(region);
        Ok(match service {
            "s3" => format!("arn:{partition}:s3:::{name}"),
            "iam" => {
                let path = view.text("path").filter(|_| view.resource.kind == kind).unwrap_or("/");
                format!("arn:{partition}:iam::{}:{start}{path}{name}", self.setting.account(view)?)
            }
            // AWS ends a secret's ARN with six letters of its own.
            "secretsmanager" => {
                format!("arn:{partition}:{service}:{region}:{}:{start}{name}-XXXXXX", self.setting.account(view)?)
            }
            _ => format!("arn:{partition}:{service}:{region}:{}:{start}{name}", self.setting.account(view)?),
        })
    }
}
