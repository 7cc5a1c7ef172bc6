//! Each risk: what it adds to the exports, and how it is told.

use anyhow::Result;
use serde_json::{Value, json};

use super::PlantedRisk;
use super::account::{Account, role_arn};
use super::tenant::Tenant;
use crate::aws::MODEL;
use crate::aws::policies::syntax::{Statement, allow, aws as principal, words};
use crate::aws::policies::trust::{self, GITHUB};
use crate::dice::Dice;
use crate::microsoft::{GLOBAL_ADMINISTRATOR, roles};
use crate::{Estate, PlantedAgent, aws, microsoft};

pub(super) const RISKS: [fn(&mut Garden<'_>) -> Result<PlantedRisk>; 13] = [
    any_repository,
    public_bucket,
    open_role,
    former_partner,
    shared_bucket,
    support_team,
    every_branch,
    storage_keys,
    agent_tool,
    agent_runtime,
    own_policy,
    azure_to_aws,
    application_administrator,
];

const APPLICATION_ADMINISTRATOR: &str = "9b895d92-2cd3-44c7-9d02-a6ac2d5ea5c3";

pub(super) struct Garden<'a> {
    pub(super) dice: Dice,
    pub(super) company: &'static str,
    pub(super) aws: &'a aws::Sites,
    pub(super) microsoft: &'a microsoft::Sites,
    pub(super) out: &'a mut Estate,
}

fn any_repository(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let trust = trust::tokens(&garden.aws.development, GITHUB, None);
    garden.bridge(("gha-legacy", trust), "pii-export", "customer-pii")?;
    let story = "Any GitHub repository can assume a role in development, and from there one in production";
    Ok(PlantedRisk { exposure: "public", through: "gha-legacy", target: Some("customer-pii"), story })
}

fn public_bucket(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let public = allow("s3:GetObject", "arn:aws:s3:::payroll-exports/*").to("*");
    garden.production().bucket("payroll-exports", false, vec![public])?;
    let story = "A bucket's policy lets anyone read it. Only the settings say that it is restricted";
    Ok(PlantedRisk { exposure: "public", through: "payroll-exports", target: Some("payroll-exports"), story })
}

fn open_role(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let mut account = garden.development();
    let provisioner = account.role("provisioner", trust::service("lambda"), vec![allow("*", "*")])?;
    let rights =
        vec![allow(words("lambda:CreateFunction lambda:InvokeFunction"), "*"), allow("iam:PassRole", provisioner)];
    account.role("debug-access", trust::principal("*".into()), rights)?;
    let story = "Any AWS account can assume a role that passes an administrator's role to a new function";
    Ok(PlantedRisk { exposure: "public", through: "debug-access", target: None, story })
}

fn former_partner(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let (partner, mut account) = (garden.stranger(), garden.production());
    let table = account.table("card-tokens")?;
    account.role("partner-sync", trust::principal(partner), vec![allow("dynamodb:Scan", table)])?;
    let story = "An unknown account can assume a role, with no external id";
    Ok(PlantedRisk { exposure: "external", through: "partner-sync", target: Some("card-tokens"), story })
}

fn shared_bucket(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let share = allow("s3:GetObject", "arn:aws:s3:::signed-contracts/*").to(principal(garden.stranger()));
    garden.production().bucket("signed-contracts", true, vec![share])?;
    let story = "A bucket's policy admits an unknown account";
    Ok(PlantedRisk { exposure: "external", through: "signed-contracts", target: Some("signed-contracts"), story })
}

fn support_team(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let sites = garden.aws;
    let (role, trust) = garden.permission_set("SupportTools", &sites.development, ("GROUP", &sites.support))?;
    garden.bridge((&role, trust), "records-reader", "medical-records")?;
    let story = "The whole support team has a permission set in development that assumes a role in production";
    Ok(PlantedRisk { exposure: "broad", through: "records-reader", target: Some("medical-records"), story })
}

fn every_branch(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let (subjects, mut account) = (format!("repo:{}/website:*", garden.company), garden.production());
    let read = allow("secretsmanager:GetSecretValue", account.secret("signing-key")?);
    let role = account.role("token-signer-role", trust::service("lambda"), vec![read])?;
    let replace = allow("lambda:UpdateFunctionCode", account.function("token-signer", &role)?);
    account.role(
        "preview-deploy",
        trust::tokens(account.id, GITHUB, Some(("StringLike", &subjects))),
        vec![replace],
    )?;
    let story = "Any branch or pull request of a repository can replace the code of a function that reads a secret";
    Ok(PlantedRisk { exposure: "broad", through: "preview-deploy", target: Some("signing-key"), story })
}

fn storage_keys(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let (team, mut tenant) = (&garden.microsoft.growth, garden.tenant());
    let storage = tenant.storage("boardpapers")?;
    tenant.assign(team, roles::CONTRIBUTOR, &storage)?;
    let story = "The whole growth team is Contributor on a storage account, and so can list its keys";
    Ok(PlantedRisk { exposure: "broad", through: "growth", target: Some("boardpapers"), story })
}

fn agent_tool(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let mut account = garden.production();
    let read = allow(words("dynamodb:Query dynamodb:Scan"), account.table("insurance-claims")?);
    let role = account.role("claims-lookup-role", trust::service("lambda"), vec![read])?;
    let tool = account.function("claims-lookup", &role)?;
    let model = allow("bedrock:InvokeModel", "arn:aws:bedrock:*::foundation-model/amazon.nova-pro-v1:0");
    let role = account.role("faq-bot-role", trust::service("bedrock"), vec![model])?;
    account.agent("faq-bot", &role, &tool)?;
    let (calls, sensitive) = (vec!["lookup".to_owned()], Some("insurance-claims"));
    garden.out.agents.push(PlantedAgent {
        model: Some(MODEL),
        calls,
        sensitive,
        ..PlantedAgent::new("faq-bot", "Bedrock")
    });
    let story = "A Bedrock agent's tool reads a whole table";
    Ok(PlantedRisk { exposure: "agent", through: "faq-bot", target: Some("insurance-claims"), story })
}

fn agent_runtime(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let mut account = garden.production();
    account.bucket("tax-filings", true, Vec::new())?;
    let share = allow("s3:PutBucketPolicy", "arn:aws:s3:::tax-filings");
    let role = account.role("ops-copilot-role", trust::service("bedrock-agentcore"), vec![share])?;
    let arn = account.arn("bedrock-agentcore", "runtime/ops_copilot-1");
    let runtime = json!({"agentRuntimeArn": arn, "agentRuntimeName": "ops_copilot", "roleArn": role});
    account.add("bedrock-agentcore-control-get-agent-runtime/ops_copilot-1", runtime)?;
    garden
        .out
        .agents
        .push(PlantedAgent { sensitive: Some("tax-filings"), ..PlantedAgent::new("ops_copilot", "AgentCore") });
    let story = "An AgentCore runtime can rewrite a bucket's policy";
    Ok(PlantedRisk { exposure: "agent", through: "ops-copilot-role", target: Some("tax-filings"), story })
}

fn own_policy(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let mut account = garden.production();
    let rewrite = allow("iam:PutRolePolicy", role_arn(account.id, "nightly-cleanup"));
    account.role("nightly-cleanup", trust::service("ecs-tasks"), vec![rewrite])?;
    let story = "An ECS task can write its own role's policy";
    Ok(PlantedRisk { exposure: "single", through: "nightly-cleanup", target: None, story })
}

fn azure_to_aws(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let (identity, issuer) =
        (garden.tenant().function("fn-costsync")?, format!("sts.windows.net/{}/", garden.microsoft.tenant));
    let mut account = garden.production();
    let trust = trust::tokens(account.id, &issuer, Some(("StringEquals", &identity)));
    account.role("azure-cost-sync", trust, vec![allow("*", "*")])?;
    let story = "An Azure function's managed identity administers an AWS account";
    Ok(PlantedRisk { exposure: "single", through: "azure-cost-sync", target: None, story })
}

fn application_administrator(garden: &mut Garden<'_>) -> Result<PlantedRisk> {
    let (subject, mut tenant) = (format!("repo:{}/onboarding:ref:refs/heads/main", garden.company), garden.tenant());
    let actions = ["microsoft.directory/applications/credentials/update", "microsoft.directory/applications/create"];
    tenant.define_in_directory(APPLICATION_ADMINISTRATOR, "Application Administrator", &actions)?;
    let (registrar, bootstrap) =
        (tenant.application("app-registrar", Some(&subject))?, tenant.application("tenant-bootstrap", None)?);
    tenant.assign_in_directory(&registrar, APPLICATION_ADMINISTRATOR)?;
    tenant.assign_in_directory(&bootstrap, GLOBAL_ADMINISTRATOR)?;
    let story = "A GitHub workflow can add a credential to an Entra application that is Global Administrator";
    Ok(PlantedRisk { exposure: "single", through: "app-registrar", target: None, story })
}

impl<'a> Garden<'a> {
    /// A role in development that assumes one in production, which reads a restricted bucket.
    fn bridge(&mut self, (name, trust): (&str, Value), reader: &str, bucket: &str) -> Result<()> {
        let assume = allow("sts:AssumeRole", role_arn(&self.aws.production, reader));
        let (caller, mut account) = (self.development().role(name, trust, vec![assume])?, self.production());
        let read = allow("s3:GetObject", account.bucket(bucket, true, Vec::new())?);
        account.role(reader, trust::principal(caller), vec![read]).map(drop)
    }

    /// Assigns a new one in an account. Gives the path and the trust of the role that it is to have there.
    pub(super) fn permission_set(
        &mut self,
        name: &str,
        account: &str,
        (kind, holder): (&str, &str),
    ) -> Result<(String, Value)> {
        let (sites, suffix, id) = (self.aws, self.dice.hex(16), format!("ps-{}", self.dice.hex(16)));
        let set = format!("arn:aws:sso:::permissionSet/{}/{id}", sites.center);
        let described = json!({"PermissionSet": {"Name": name, "PermissionSetArn": set}});
        let assigned = json!({"AccountAssignments": [{
            "AccountId": account, "PermissionSetArn": set, "PrincipalType": kind, "PrincipalId": holder,
        }]});
        let mut management = self.account(&sites.management);
        management.add(&format!("sso-admin-describe-permission-set/{id}"), described)?;
        management.add(&format!("sso-admin-list-account-assignments/{account}-{id}"), assigned)?;
        let provider = format!("arn:aws:iam::{account}:saml-provider/AWSSSO_{suffix}_DO_NOT_DELETE");
        Ok((format!("aws-reserved/sso.amazonaws.com/AWSReservedSSO_{name}_{suffix}"), trust::saml(&provider)))
    }

    /// The root of an account that is not the company's.
    fn stranger(&mut self) -> String {
        format!("arn:aws:iam::9{}:root", self.dice.digits(11))
    }

    pub(super) fn production(&mut self) -> Account<'_> {
        self.account(&self.aws.production)
    }

    pub(super) fn development(&mut self) -> Account<'_> {
        self.account(&self.aws.development)
    }

    pub(super) fn account(&mut self, id: &'a str) -> Account<'_> {
        Account { id, dice: &mut self.dice, out: self.out }
    }

    pub(super) fn tenant(&mut self) -> Tenant<'_> {
        Tenant { sites: self.microsoft, dice: &mut self.dice, out: self.out }
    }
}
