//! AWS accounts with users, groups, functions and Identity Center, written as AWS's own replies.

use std::collections::BTreeMap;

use selvage_connectors::Input;
use serde_json::{Value, json};

use crate::authority::company::{Company, DEV, MANAGEMENT, PROD, REGION, document, statement, to};

pub(crate) const ADMIN: &str = "AdministratorAccess";
pub(crate) const READ_ONLY: &str = "ReadOnlyAccess";
pub(crate) const PII: &str = "arn:aws:s3:::customer-pii";
pub(crate) const GITHUB: &str = "token.actions.githubusercontent.com";
const STORE: &str = "d-1234567890";

/// It has the restricted bucket `PII`, in `PROD`.
#[derive(Clone, Default)]
pub(crate) struct Town {
    /// The rows of each file, by its path and then by the key of their list.
    files: BTreeMap<String, BTreeMap<&'static str, Vec<Value>>>,
    policies: Vec<(String, Value)>,
    is_unorganised: bool,
}

pub(crate) fn allow(action: &str, resource: &str) -> Value {
    statement("Allow", action, resource)
}

pub(crate) fn reads_pii() -> Value {
    allow("s3:GetObject", &format!("{PII}/*"))
}

pub(crate) fn role_arn(account: &str, name: &str) -> String {
    format!("arn:aws:iam::{account}:role/{name}")
}

pub(crate) fn trusting(principal: &str) -> Value {
    to(principal, json!({"Effect": "Allow", "Action": "sts:AssumeRole"}))
}

pub(crate) fn service() -> Value {
    json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}})
}

pub(crate) fn github(account: &str, claim: &str, value: &str) -> Value {
    json!({
        "Effect": "Allow",
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Principal": {"Federated": format!("arn:aws:iam::{account}:oidc-provider/{GITHUB}")},
        "Condition": {"StringLike": {format!("{GITHUB}:{claim}"): value}},
    })
}

/// A text among the rights is the name of one of AWS's policies, and anything else a statement of an inline one.
fn holding(mut row: Value, inline_key: &str, rights: Value) -> Value {
    let rights = rights.as_array().cloned().unwrap_or_else(|| vec![rights]);
    let (names, statements): (Vec<_>, Vec<_>) = rights.into_iter().partition(Value::is_string);
    let attach = |name: &Value| json!({"PolicyArn": format!("arn:aws:iam::aws:policy/{}", name.as_str().unwrap())});
    row["AttachedManagedPolicies"] = names.iter().map(attach).collect();
    let inline = json!({"PolicyName": "own", "PolicyDocument": document(&json!(statements))});
    row[inline_key] = (!statements.is_empty()).then_some(inline).into_iter().collect();
    row
}

impl Town {
    pub(crate) fn new() -> Self {
        let mut town = Self::default().restricted(PII);
        for account in [PROD, DEV, MANAGEMENT] {
            for (name, action) in [(ADMIN, "*"), (READ_ONLY, "s3:Get*")] {
                let version = json!({"IsDefaultVersion": true, "Document": document(&json!([allow(action, "*")]))});
                let arn = format!("arn:aws:iam::aws:policy/{name}");
                town = town.iam(
                    account,
                    "Policies",
                    json!({"Arn": arn, "PolicyName": name, "PolicyVersionList": [version]}),
                );
            }
            town = town.role(account, "idle", service(), json!([]));
        }
        town
    }

    pub(crate) fn without_organization(self) -> Self {
        Self { is_unorganised: true, ..self }
    }

    pub(crate) fn restricted(self, arn: &str) -> Self {
        let row = json!({"ResourceARN": arn, "Tags": [{"Key": "sensitivity", "Value": "restricted"}]});
        self.add(format!("{PROD}/{REGION}/tags.json"), "ResourceTagMappingList", row)
    }

    pub(crate) fn role(self, account: &str, path: &str, trust: Value, rights: Value) -> Self {
        let (arn, name) = (role_arn(account, path), path.rsplit('/').next());
        let row = json!({"Arn": arn, "RoleName": name, "AssumeRolePolicyDocument": document(&json!([trust]))});
        self.iam(account, "RoleDetailList", holding(row, "RolePolicyList", rights))
    }

    pub(crate) fn user(self, account: &str, name: &str, groups: &[&str], rights: Value) -> Self {
        let row = json!({"Arn": format!("arn:aws:iam::{account}:user/{name}"), "UserName": name, "GroupList": groups});
        self.iam(account, "UserDetailList", holding(row, "UserPolicyList", rights))
    }

    /// With users named `NAME-0`, `NAME-1` and so on.
    pub(crate) fn group(self, account: &str, name: &str, users: usize, rights: Value) -> Self {
        let row = json!({"Arn": format!("arn:aws:iam::{account}:group/{name}"), "GroupName": name});
        let town = self.iam(account, "GroupDetailList", holding(row, "GroupPolicyList", rights));
        (0..users).fold(town, |town, index| town.user(account, &format!("{name}-{index}"), &[name], json!([])))
    }

    /// With a role named `NAME-role`.
    pub(crate) fn function(self, account: &str, name: &str, rights: Value) -> Self {
        let (role, arn) = (format!("{name}-role"), format!("arn:aws:lambda:{REGION}:{account}:function:{name}"));
        let row = json!({"FunctionName": name, "FunctionArn": arn, "Role": role_arn(account, &role)});
        self.role(account, &role, service(), rights).add(format!("{account}/{REGION}/lambda.json"), "Functions", row)
    }

    /// Of a bucket or function in `PROD`.
    pub(crate) fn policy(mut self, call: &str, name: &str, statements: Value) -> Self {
        let content = json!({"Policy": document(&statements).to_string()});
        self.policies.push((format!("{PROD}/{REGION}/{call}/{name}.json"), content));
        self
    }

    /// With people named `NAME-0`, `NAME-1` and so on.
    pub(crate) fn team(self, name: &str, people: usize) -> Self {
        let town = self.add(
            "sso/groups.json",
            "Groups",
            json!({"GroupId": name, "IdentityStoreId": STORE, "DisplayName": name}),
        );
        (0..people).map(|index| format!("{name}-{index}")).fold(town, |town, person| {
            let row = json!({"IdentityStoreId": STORE, "GroupId": name, "MemberId": {"UserId": person}});
            town.person(&person).add("sso/memberships.json", "GroupMemberships", row)
        })
    }

    pub(crate) fn person(self, name: &str) -> Self {
        self.add("sso/users.json", "Users", json!({"UserId": name, "IdentityStoreId": STORE, "UserName": name}))
    }

    /// Each assignee is `GROUP` or `USER`, and a name.
    pub(crate) fn permission_set(self, account: &str, name: &str, assignees: &[(&str, &str)], rights: Value) -> Self {
        let arn = format!("arn:aws:sso:::permissionSet/ssoins-1234567890abcdef/ps-{}", name.to_lowercase());
        let provider = format!("arn:aws:iam::{account}:saml-provider/AWSSSO_1_DO_NOT_DELETE");
        let trust =
            json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithSAML", "Principal": {"Federated": provider}});
        let mut town =
            self.role(account, &format!("aws-reserved/sso.amazonaws.com/AWSReservedSSO_{name}_0a"), trust, rights);
        let description =
            (format!("sso/{name}.json"), json!({"PermissionSet": {"PermissionSetArn": arn, "Name": name}}));
        town.policies.extend((!town.policies.contains(&description)).then_some(description));
        assignees.iter().fold(town, |town, (kind, id)| {
            let row = json!({"AccountId": account, "PermissionSetArn": arn, "PrincipalType": kind, "PrincipalId": id});
            town.add("sso/assignments.json", "AccountAssignments", row)
        })
    }

    pub(crate) fn files(&self) -> Vec<Input> {
        let lists = self.files.iter().map(|(path, lists)| (path.clone(), json!(lists)));
        let own = lists.chain(self.policies.clone()).map(|(path, content)| Input::new(path, content.to_string()));
        own.chain(if self.is_unorganised { Vec::new() } else { Company::new([]).files() }).collect()
    }

    fn iam(mut self, account: &str, key: &'static str, row: Value) -> Self {
        let path = format!("{account}/iam.json");
        for key in ["RoleDetailList", "UserDetailList", "GroupDetailList"] {
            self.files.entry(path.clone()).or_default().entry(key).or_default();
        }
        self.add(path, key, row)
    }

    fn add(mut self, path: impl Into<String>, key: &'static str, row: Value) -> Self {
        self.files.entry(path.into()).or_default().entry(key).or_default().push(row);
        self
    }
}
