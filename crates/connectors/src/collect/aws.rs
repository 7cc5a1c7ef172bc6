//! One AWS account, through the user's own `aws` CLI, which already knows their profile, SSO session and endpoints.

use std::path::PathBuf;
use std::process::Stdio;

use selvage_domain::{Digest, Time};
use serde_json::Value;
use tokio::process::Command;

use super::harvest::{Harvest, Replies};
use super::{CollectError, Failure};
use crate::import::Document;
use crate::{Import, ImportOptions, aws};

pub async fn aws(source: &AwsSource, now: Time) -> Result<Import, CollectError> {
    let cli = Cli { source, region: source.regions.first().map(String::as_str) };
    let caller = cli.call("sts get-caller-identity", &[]).await;
    let Some(account) = caller.texts("/Account").pop() else {
        return Err(CollectError::SignIn(itertools::join(&caller.failures, "; ")));
    };
    let mut harvest = Harvest::default();
    harvest.add(&aws::DUMP, &account, cli.call("iam get-account-authorization-details", &[]).await);

    let regions = if source.regions.is_empty() { cli.default_region().await } else { source.regions.clone() };
    if regions.is_empty() {
        harvest.warn("only IAM was read, because the profile has no region: pass --region");
    }
    for region in &regions {
        let (cli, place) = (Cli { source, region: Some(region) }, format!("{account}-{region}"));
        harvest.add(&aws::FUNCTIONS, &place, cli.call("lambda list-functions", &[]).await);
        harvest.add(&aws::TAGGED_RESOURCES, &place, cli.call("resourcegroupstaggingapi get-resources", &[]).await);
        read_bedrock(&cli, &place, &mut harvest).await;
        read_identity_center(&cli, &mut harvest).await;
    }
    harvest.import(&ImportOptions::new(now))
}

#[derive(Clone)]
#[non_exhaustive]
pub struct AwsSource {
    /// `aws`, from the path, by default.
    pub program: PathBuf,
    pub profile: Option<String>,
    /// The profile's own by default.
    pub regions: Vec<String>,
    /// The CLI's whole environment, in place of this process's.
    pub environment: Option<Vec<(String, String)>>,
}

impl Default for AwsSource {
    fn default() -> Self {
        Self { program: "aws".into(), profile: None, regions: Vec::new(), environment: None }
    }
}

async fn read_bedrock(cli: &Cli<'_>, place: &str, harvest: &mut Harvest) {
    let listed = cli.call("bedrock-agent list-agents", &[]).await;
    let (mut agents, mut groups) = (Replies::default().after(&listed), Replies::default().after(&listed));
    for agent in &items(&listed, "agentSummaries", "/agentId") {
        let agent = ("agent-id", agent.as_str());
        agents = agents.and(cli.call("bedrock-agent get-agent", &[agent]).await);
        let versions = cli.call("bedrock-agent list-agent-versions", &[agent]).await;
        groups = groups.after(&versions);
        for version in &items(&versions, "agentVersionSummaries", "/agentVersion") {
            let version = ("agent-version", version.as_str());
            let summaries = cli.call("bedrock-agent list-agent-action-groups", &[agent, version]).await;
            let ids = items(&summaries, "actionGroupSummaries", "/actionGroupId");
            let within = [agent, version];
            let details = cli.call_each("bedrock-agent get-agent-action-group", &within, "action-group-id", ids);
            groups = groups.and(details.await).after(&summaries);
        }
    }
    harvest.add(&aws::AGENTS, place, agents);
    harvest.add(&aws::ACTION_GROUPS, place, groups);
}

async fn read_identity_center(cli: &Cli<'_>, harvest: &mut Harvest) {
    let instances = cli.call("sso-admin list-instances", &[]).await;
    harvest.report(&instances, "Identity Center was");
    for store in &items(&instances, "Instances", "/IdentityStoreId") {
        let within = [("identity-store-id", store.as_str())];
        harvest.add(&aws::USERS, store, cli.call("identitystore list-users", &within).await);
        let groups = cli.call("identitystore list-groups", &within).await;
        let members =
            cli.call_each("identitystore list-group-memberships", &within, "group-id", groups.texts("/GroupId"));
        harvest.add(&aws::MEMBERSHIPS, store, members.await.after(&groups));
        harvest.add(&aws::GROUPS, store, groups);
    }
    for arn in &items(&instances, "Instances", "/InstanceArn") {
        read_assignments(cli, arn, harvest).await;
    }
}

async fn read_assignments(cli: &Cli<'_>, instance_arn: &str, harvest: &mut Harvest) {
    let instance = ("instance-arn", instance_arn);
    let listed = cli.call("sso-admin list-permission-sets", &[instance]).await;
    let arns = items(&listed, "PermissionSets", "");
    let sets =
        cli.call_each("sso-admin describe-permission-set", &[instance], "permission-set-arn", arns.clone()).await;
    let sets = sets.after(&listed);
    let mut assignments = Replies::default().after(&listed);
    for arn in &arns {
        let within = [instance, ("permission-set-arn", arn.as_str())];
        let accounts = cli.call("sso-admin list-accounts-for-provisioned-permission-set", &within).await;
        let ids = items(&accounts, "AccountIds", "");
        let found = cli.call_each("sso-admin list-account-assignments", &within, "account-id", ids).await;
        assignments = assignments.and(found).after(&accounts);
    }
    let name = instance_arn.rsplit('/').next().unwrap_or_default().to_lowercase();
    harvest.add(&aws::ASSIGNMENTS, &name, assignments);
    harvest.add(&aws::PERMISSION_SETS, &name, sets);
}

/// The text at `pointer` in each item of a list that no importer reads.
fn items(replies: &Replies, list: &str, pointer: &str) -> Vec<String> {
    let items = replies.rows().filter_map(|reply| reply[list].as_array()).flatten();
    items.filter_map(|item| item.pointer(pointer)?.as_str()).map(str::to_owned).collect()
}

struct Cli<'a> {
    source: &'a AwsSource,
    region: Option<&'a str>,
}

impl Cli<'_> {
    /// The CLI reads every page, and repeats a throttled call, by itself.
    async fn call(&self, operation: &str, arguments: &[(&str, &str)]) -> Replies {
        let arguments = arguments.iter().copied().chain(self.region.map(|region| ("region", region)));
        let words = operation.split(' ').map(str::to_owned).chain(arguments.map(|(name, to)| format!("--{name}={to}")));
        let words: Vec<_> = words.collect();
        let call = format!("aws {}", words.join(" "));
        let read = |output: Vec<u8>| match serde_json::from_slice::<Value>(&output) {
            Ok(json) if json.is_object() => Ok(Document::new(call.clone(), Digest::of(&output), json)),
            _ => Err("it printed something other than a JSON object".to_owned()),
        };
        match self.run(&words).await.and_then(read) {
            Ok(document) if document.continues() => Failure::new(call, "it stopped before the last page").into(),
            Ok(document) => Replies { documents: vec![document], ..Replies::default() },
            Err(reason) => {
                let denied = ["AccessDenied", "Unauthorized"].iter().any(|code| reason.contains(code));
                Failure { denied, ..Failure::new(call, reason) }.into()
            }
        }
    }

    async fn call_each(&self, operation: &str, fixed: &[(&str, &str)], name: &str, values: Vec<String>) -> Replies {
        let call = |value: String| async move { self.call(operation, &[fixed, &[(name, &value)]].concat()).await };
        Replies::for_each(values, call).await
    }

    async fn default_region(&self) -> Vec<String> {
        let variable = |name: &str| match &self.source.environment {
            Some(variables) => variables.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone()),
            None => std::env::var(name).ok(),
        };
        let region = match variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION")) {
            Some(region) => region,
            None => {
                let printed = self.run(&["configure", "get", "region"].map(str::to_owned)).await.unwrap_or_default();
                String::from_utf8_lossy(&printed).trim().to_owned()
            }
        };
        Some(region).filter(|region| !region.is_empty()).into_iter().collect()
    }

    async fn run(&self, words: &[String]) -> Result<Vec<u8>, String> {
        let AwsSource { program, profile, environment, .. } = self.source;
        let mut command = Command::new(program);
        if let Some(variables) = environment {
            command.env_clear().envs(variables.iter().cloned());
        }
        command.args(words).arg("--output=json").args(profile.iter().map(|profile| format!("--profile={profile}")));
        command.env("AWS_PAGER", "").env("AWS_CLI_AUTO_PROMPT", "off").stdin(Stdio::null()).kill_on_drop(true);
        let not_run = |error| format!("could not run `{}` ({error}). Is the AWS CLI installed?", program.display());
        let output = command.output().await.map_err(not_run)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        let line = errors.lines().find(|line| line.to_lowercase().contains("error"));
        Err(line.or(errors.trim().lines().last()).map_or_else(|| output.status.to_string(), str::to_owned))
    }
}
