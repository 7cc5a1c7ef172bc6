//! A small organisation, written as AWS's own replies.

use std::collections::BTreeMap;

use selvage_connectors::Input;
use serde_json::{Value, json};

pub(crate) const PROD: &str = "111111111111";
pub(crate) const DEV: &str = "222222222222";
pub(crate) const MANAGEMENT: &str = "333333333333";
pub(crate) const ORGANIZATION: &str = "o-abcdefghij";
pub(crate) const ROOT: &str = "r-abcd";
/// `PROD` is in it, and the others lie under the root.
pub(crate) const UNIT: &str = "ou-abcd-workload";
pub(crate) const REGION: &str = "eu-west-1";

#[derive(Clone, Default)]
pub(crate) struct Company {
    pub(crate) roles: Vec<Role>,
    /// The type, the target and the statements of each control policy, by its name.
    pub(crate) controls: BTreeMap<String, (&'static str, &'static str, Value)>,
    /// The account and the policy's statements, by ARN.
    pub(crate) resources: BTreeMap<String, (&'static str, Value)>,
    pub(crate) others: BTreeMap<String, Value>,
}

#[derive(Clone)]
pub(crate) struct Role {
    pub(crate) account: &'static str,
    /// With its path.
    pub(crate) name: String,
    pub(crate) policy: Value,
    pub(crate) trust: Value,
    pub(crate) boundary: Option<Value>,
    pub(crate) team: &'static str,
}

pub(crate) fn statement(effect: &str, action: &str, resource: &str) -> Value {
    json!({"Effect": effect, "Action": action, "Resource": resource})
}

pub(crate) fn to(principal: &str, mut statement: Value) -> Value {
    statement["Principal"] = json!({ "AWS": principal });
    statement
}

pub(crate) fn when(mut statement: Value, condition: Value) -> Value {
    statement["Condition"] = condition;
    statement
}

pub(crate) fn document(statements: &Value) -> Value {
    json!({"Version": "2012-10-17", "Statement": statements})
}

impl Role {
    pub(crate) fn new(account: &'static str, name: &str, policy: Value) -> Self {
        let trust =
            json!([{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}]);
        Self { account, name: name.to_owned(), policy, trust, boundary: None, team: "blue" }
    }

    pub(crate) fn arn(&self) -> String {
        format!("arn:aws:iam::{}:role/{}", self.account, self.name)
    }

    fn boundary_arn(&self) -> String {
        self.arn().replace(":role/", ":policy/")
    }

    fn detail(&self) -> Value {
        json!({
            "Arn": self.arn(),
            "RoleName": self.name.rsplit('/').next(),
            "AssumeRolePolicyDocument": document(&self.trust),
            "RolePolicyList": [{"PolicyName": "own", "PolicyDocument": document(&self.policy)}],
            "PermissionsBoundary": self.boundary.as_ref().map(|_| json!({"PermissionsBoundaryArn": self.boundary_arn()})),
            "Tags": [{"Key": "team", "Value": self.team}],
        })
    }
}

impl Company {
    /// With AWS's default policy on the root, the unit and each account.
    pub(crate) fn new(roles: impl IntoIterator<Item = Role>) -> Self {
        let mut company = Self { roles: roles.into_iter().collect(), ..Self::default() };
        for target in [ROOT, UNIT, PROD, DEV, MANAGEMENT] {
            company = company.scp(&format!("all-{target}"), target, json!([statement("Allow", "*", "*")]));
        }
        company
    }

    pub(crate) fn scp(mut self, name: &str, target: &'static str, statements: Value) -> Self {
        self.controls.insert(name.to_owned(), ("SERVICE_CONTROL_POLICY", target, statements));
        self
    }

    pub(crate) fn rcp(mut self, name: &str, target: &'static str, statements: Value) -> Self {
        self.controls.insert(name.to_owned(), ("RESOURCE_CONTROL_POLICY", target, statements));
        self
    }

    /// A bucket, a key or a queue.
    pub(crate) fn resource(mut self, account: &'static str, arn: &str, statements: Value) -> Self {
        self.resources.insert(arn.to_owned(), (account, statements));
        self
    }

    pub(crate) fn file(mut self, path: &str, content: Value) -> Self {
        self.others.insert(path.to_owned(), content);
        self
    }

    pub(crate) fn files(&self) -> Vec<Input> {
        let files =
            self.organization().into_iter().chain(self.dumps()).chain(self.policies()).chain(self.others.clone());
        files.map(|(path, content)| Input::new(path, content.to_string())).collect()
    }

    fn dumps(&self) -> impl Iterator<Item = (String, Value)> {
        [PROD, DEV, MANAGEMENT].into_iter().filter_map(|account| {
            let roles = || self.roles.iter().filter(|role| role.account == account);
            let boundaries = roles().filter_map(|role| {
                let version = json!({"IsDefaultVersion": true, "Document": document(role.boundary.as_ref()?)});
                Some(json!({"Arn": role.boundary_arn(), "PolicyName": "boundary", "PolicyVersionList": [version]}))
            });
            let (details, policies) = (Vec::from_iter(roles().map(Role::detail)), Vec::from_iter(boundaries));
            let dump =
                json!({"RoleDetailList": details, "UserDetailList": [], "GroupDetailList": [], "Policies": policies});
            roles().next().map(|_| (format!("{account}/iam.json"), dump))
        })
    }

    fn policies(&self) -> impl Iterator<Item = (String, Value)> {
        self.resources.iter().map(|(arn, (account, statements))| {
            let (name, policy) = (arn.rsplit([':', '/']).next().unwrap(), document(statements).to_string());
            let (folder, content) = match arn.split(':').nth(2).unwrap() {
                "s3" => ("s3api-get-bucket-policy", json!({ "Policy": policy })),
                "kms" => ("kms-get-key-policy", json!({ "Policy": policy })),
                _ => ("sqs-get-queue-attributes", json!({"Attributes": {"QueueArn": arn, "Policy": policy}})),
            };
            (format!("{account}/{REGION}/{folder}/{name}.json"), content)
        })
    }

    fn organization(&self) -> Vec<(String, Value)> {
        let arn = |rest: String| format!("arn:aws:organizations::{MANAGEMENT}:{rest}");
        let names = [(PROD, "prod"), (DEV, "dev"), (MANAGEMENT, "management")];
        let accounts =
            names.map(|(id, name)| json!({"Id": id, "Name": name, "Arn": arn(format!("account/{ORGANIZATION}/{id}"))}));
        let own = json!({"Id": ORGANIZATION, "Arn": arn(format!("organization/{ORGANIZATION}")), "MasterAccountId": MANAGEMENT});
        let root =
            json!({"Id": ROOT, "Name": "Root", "Arn": arn(format!("root/{ORGANIZATION}/{ROOT}")), "PolicyTypes": []});
        let mut files = vec![
            ("describe-organization".to_owned(), json!({ "Organization": own })),
            ("list-roots".to_owned(), json!({ "Roots": [root] })),
            ("list-accounts".to_owned(), json!({ "Accounts": accounts })),
        ];
        for (child, parent) in [(PROD, UNIT), (UNIT, ROOT), (DEV, ROOT), (MANAGEMENT, ROOT)] {
            let kind = if parent == ROOT { "ROOT" } else { "ORGANIZATIONAL_UNIT" };
            files.push((format!("list-parents/{child}"), json!({"Parents": [{"Id": parent, "Type": kind}]})));
        }
        let mut listed =
            BTreeMap::from([("SERVICE_CONTROL_POLICY", Vec::new()), ("RESOURCE_CONTROL_POLICY", Vec::new())]);
        for (name, (kind, target, statements)) in &self.controls {
            let id = format!("p-{}", name.replace('-', ""));
            let summary =
                json!({"Id": id, "Name": name, "Type": kind, "Arn": arn(format!("policy/{ORGANIZATION}/x/{id}"))});
            let policy = json!({"PolicySummary": summary, "Content": document(statements).to_string()});
            files.push((format!("describe-policy/{id}"), json!({ "Policy": policy })));
            files.push((format!("list-targets-for-policy/{id}"), json!({"Targets": [{"TargetId": target}]})));
            listed.entry(kind).or_default().push(summary);
        }
        files.extend(
            listed.into_iter().map(|(kind, all)| (format!("list-policies/{kind}"), json!({ "Policies": all }))),
        );
        files.into_iter().map(|(name, content)| (format!("organizations/{name}.json"), content)).collect()
    }
}
