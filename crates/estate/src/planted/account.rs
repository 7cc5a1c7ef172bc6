//! Adds roles, workloads and resources to one AWS account's exports, in its home region.

use anyhow::Result;
use serde_json::{Value, json};

use crate::Estate;
use crate::aws::policies::syntax::{document, words};
use crate::aws::{HOME_REGION, MODEL};
use crate::dice::Dice;
use crate::files::embedded;

pub(super) struct Account<'a> {
    pub(super) id: &'a str,
    pub(super) dice: &'a mut Dice,
    pub(super) out: &'a mut Estate,
}

pub(super) fn role_arn(account: &str, name: &str) -> String {
    format!("arn:aws:iam::{account}:role/{name}")
}

impl Account<'_> {
    /// `name` may have a path. Gives the role's ARN.
    pub(super) fn role(&mut self, name: &str, trust: Value, statements: Vec<Value>) -> Result<String> {
        let (arn, (path, name)) = (role_arn(self.id, name), name.split_at(name.rfind('/').map_or(0, |at| at + 1)));
        let role = json!({
            "Path": format!("/{path}"), "RoleName": name, "RoleId": format!("AROA{}", self.dice.upper(17)), "Arn": arn,
            "CreateDate": self.dice.time_in(2023), "AssumeRolePolicyDocument": trust, "InstanceProfileList": [],
            "RolePolicyList": [{"PolicyName": "access", "PolicyDocument": document(statements)}],
            "AttachedManagedPolicies": [], "Tags": [],
            "RoleLastUsed": {"LastUsedDate": self.dice.time_in(2025), "Region": HOME_REGION},
        });
        self.out.append(&format!("{}/iam", self.id), "RoleDetailList", [role])?;
        Ok(arn)
    }

    pub(super) fn function(&mut self, name: &str, role: &str) -> Result<String> {
        let arn = self.arn("lambda", &format!("function:{name}"));
        let function = json!({"FunctionName": name, "FunctionArn": arn, "Runtime": "python3.12", "Role": role});
        self.append("lambda-list-functions", "Functions", function)?;
        Ok(arn)
    }

    /// An IAM user whose tag says whose it is.
    pub(super) fn user(&mut self, name: &str, email: &str, statements: Vec<Value>) -> Result<()> {
        let user = json!({
            "Path": "/", "UserName": name, "Arn": format!("arn:aws:iam::{}:user/{name}", self.id), "GroupList": [],
            "UserPolicyList": [{"PolicyName": "access", "PolicyDocument": document(statements)}],
            "AttachedManagedPolicies": [], "Tags": [{"Key": "Email", "Value": email}],
        });
        self.out.append(&format!("{}/iam", self.id), "UserDetailList", [user])
    }

    /// A Bedrock agent with one tool. Gives its ARN.
    pub(super) fn agent(&mut self, name: &str, role: &str, function: &str) -> Result<String> {
        let (id, group) = (self.dice.upper(10), self.dice.upper(10));
        let arn = self.arn("bedrock", &format!("agent/{id}"));
        let agent = json!({
            "agentId": id, "agentName": name, "agentArn": arn, "foundationModel": MODEL, "agentStatus": "PREPARED",
            "agentResourceRoleArn": role,
        });
        self.add(&format!("bedrock-agent-get-agent/{id}"), json!({ "agent": agent }))?;
        let tool = json!({
            "agentId": id, "agentVersion": "DRAFT", "actionGroupId": group, "actionGroupName": "lookup",
            "actionGroupExecutor": {"lambda": function}, "actionGroupState": "ENABLED",
        });
        self.add(&format!("bedrock-agent-get-agent-action-group/{id}-{group}"), json!({ "agentActionGroup": tool }))?;
        Ok(arn)
    }

    /// Gives the ARN of its objects. With no statements it has no policy.
    pub(super) fn bucket(&mut self, name: &str, is_tagged: bool, statements: Vec<Value>) -> Result<String> {
        let (arn, is_closed) = (format!("arn:aws:s3:::{name}"), statements.is_empty());
        let settings = words("BlockPublicAcls IgnorePublicAcls BlockPublicPolicy RestrictPublicBuckets");
        let block: Value = settings.into_iter().map(|setting| (setting, is_closed)).collect();
        self.add(&format!("s3api-get-public-access-block/{name}"), json!({"PublicAccessBlockConfiguration": block}))?;
        let reply = match is_closed {
            true => json!({"Error": {"Code": "NoSuchBucketPolicy"}}),
            false => json!({"Policy": embedded(document(statements))}),
        };
        self.add(&format!("s3api-get-bucket-policy/{name}"), reply)?;
        self.list(&arn, is_tagged)?;
        Ok(format!("{arn}/*"))
    }

    pub(super) fn table(&mut self, name: &str) -> Result<String> {
        let arn = self.arn("dynamodb", &format!("table/{name}"));
        self.list(&arn, true)?;
        Ok(arn)
    }

    pub(super) fn secret(&mut self, name: &str) -> Result<String> {
        let suffix = self.dice.upper(6);
        let arn = self.arn("secretsmanager", &format!("secret:{name}-{suffix}"));
        self.add(&format!("secretsmanager-get-resource-policy/{name}"), json!({"ARN": arn, "Name": name}))?;
        self.list(&arn, true)?;
        Ok(arn)
    }

    pub(super) fn add(&mut self, file: &str, reply: Value) -> Result<()> {
        self.out.add(&self.path(file), reply)
    }

    pub(super) fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:aws:{service}:{HOME_REGION}:{}:{resource}", self.id)
    }

    pub(super) fn append(&mut self, file: &str, list: &str, row: Value) -> Result<()> {
        self.out.append(&self.path(file), list, [row])
    }

    /// `tags` is an object.
    pub(super) fn tag(&mut self, arn: &str, tags: Value) -> Result<()> {
        let pairs = tags.as_object().into_iter().flatten().map(|(key, value)| json!({"Key": key, "Value": value}));
        let mut pairs = Vec::from_iter(pairs);
        pairs.sort_by_key(|pair| pair["Key"].to_string());
        let row = json!({"ResourceARN": arn, "Tags": pairs});
        self.append("resourcegroupstaggingapi-get-resources", "ResourceTagMappingList", row)
    }

    fn list(&mut self, arn: &str, is_restricted: bool) -> Result<()> {
        self.tag(arn, if is_restricted { json!({"sensitivity": "restricted"}) } else { json!({}) })
    }

    fn path(&self, file: &str) -> String {
        format!("{}/{HOME_REGION}/{file}", self.id)
    }
}
