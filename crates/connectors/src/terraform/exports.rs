//! Facts as the files that the vendor would give for them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::facts::{Facts, Key, account_in, last_part};

/// Files to import together, by their paths, and the instance that they are from if they do not say.
pub(super) type Batch = (Option<String>, Vec<(String, Value)>);

/// All that has to be imported to see what some facts do. It is the same before and after.
#[derive(Default)]
pub(super) struct Scope {
    principals: BTreeSet<String>,
    /// The policies, and whatever is imported by itself.
    others: BTreeSet<Key>,
}

/// The path of a reply about one resource.
pub(super) fn about(place: &str, call: &str, subject: &str) -> String {
    format!("{place}/{call}/{}.json", utf8_percent_encode(subject, NON_ALPHANUMERIC))
}

impl Scope {
    /// A principal's summary rests on all of its policies and its groups', so they come together.
    pub(super) fn of<'k>(keys: impl Iterator<Item = &'k Key>, states: [&Facts; 2]) -> Self {
        let mut scope = Self::default();
        for key in keys {
            scope.principals.extend(key.principal().cloned());
            scope.others.extend(match key.clone() {
                Key::Statement { function, .. } => Some(Key::Statement { function, sid: String::new() }),
                Key::Target { organization, id, .. } => Some(Key::Control { organization, id }),
                key => key.principal().is_none().then_some(key),
            });
        }
        let all = || states.into_iter().flatten();
        let holdings = all().filter_map(|(key, value)| Some((key.principal()?, policy_of(key, value)?))).collect_vec();
        scope
            .principals
            .extend(holdings.iter().filter(|(_, it)| scope.others.contains(it)).map(|(holder, _)| (*holder).clone()));
        let memberships = all()
            .filter_map(|(key, _)| if let Key::Membership { user, group } = key { Some((user, group)) } else { None });
        let memberships = memberships.collect_vec();
        for pairs in [memberships.iter().map(|&(user, group)| (group, user)).collect_vec(), memberships.clone()] {
            let joined = pairs
                .into_iter()
                .filter(|(known, _)| scope.principals.contains(*known))
                .map(|(_, other)| other.clone());
            scope.principals.extend(joined.collect_vec());
        }
        scope
            .others
            .extend(holdings.into_iter().filter(|(holder, _)| scope.principals.contains(*holder)).map(|(_, it)| it));
        scope
    }

    pub(super) fn batches(&self, facts: &Facts) -> Vec<Batch> {
        let alone = |key: &Key| match key {
            Key::ResourcePolicy { place, arn } => Some((None, vec![resource_policy(place, arn, facts.get(key))])),
            Key::Statement { function, .. } => Some((None, vec![function_policy(function, facts)])),
            Key::Control { organization, id } => {
                Some((Some(organization.clone()), control_policy(id, facts.get(key)?, facts)))
            }
            Key::Export(_) => Some((None, facts.get(key)?.as_object()?.clone().into_iter().collect())),
            _ => None,
        };
        self.others.iter().filter_map(alone).chain(self.dumps(facts)).collect()
    }

    fn dumps(&self, facts: &Facts) -> Vec<Batch> {
        let mut dumps = BTreeMap::<&str, Value>::new();
        let mut add = |account, list: &str, row: Value| {
            let empty = || json!({"UserDetailList": [], "GroupDetailList": [], "RoleDetailList": [], "Policies": []});
            push(&mut dumps.entry(account).or_insert_with(empty)[list], row);
        };
        let parts = facts
            .iter()
            .filter_map(|fact| Some((fact.0.principal().filter(|it| self.principals.contains(*it))?, fact)));
        for (principal, parts) in parts.into_group_map().into_iter().sorted_by_key(|(principal, _)| *principal) {
            let kind = [("role", "Role"), ("user", "User"), ("group", "Group")]
                .into_iter()
                .find(|it| principal.contains(&format!(":{}/", it.0)));
            if let Some(((_, kind), own)) = kind.zip(facts.get(&Key::Principal(principal.clone()))) {
                add(account_in(principal), &format!("{kind}DetailList"), principal_row(kind, own, &parts));
            }
        }
        for key in &self.others {
            if let (Key::Policy { account, .. }, Some(policy)) = (key, facts.get(key)) {
                let (arn, version) =
                    (&policy["Arn"], json!({"IsDefaultVersion": true, "Document": policy["Document"]}));
                let name = last_part(arn.as_str().unwrap_or_default());
                add(account, "Policies", json!({"Arn": arn, "PolicyName": name, "PolicyVersionList": [version]}));
            }
        }
        dumps.into_iter().map(|(account, dump)| (None, vec![(format!("{account}/iam.json"), dump)])).collect()
    }
}

/// The managed policy that a fact gives its principal, or limits it by.
pub(super) fn policy_of(key: &Key, value: &Value) -> Option<Key> {
    match key {
        Key::Attachment { principal, policy } => Some(Key::policy(principal, policy)),
        Key::Principal(principal) => Some(Key::policy(principal, value["Boundary"].as_str()?)),
        _ => None,
    }
}

fn push(list: &mut Value, item: Value) {
    match list.as_array_mut() {
        Some(items) => items.push(item),
        None => *list = json!([item]),
    }
}

fn principal_row(kind: &str, own: &Value, parts: &[(&Key, &Value)]) -> Value {
    let mut row = json!({"Arn": own["Arn"], "Tags": own["Tags"]});
    row[format!("{kind}Name")] = last_part(own["Arn"].as_str().unwrap_or_default()).into();
    own["Trust"].is_object().then(|| row["AssumeRolePolicyDocument"] = own["Trust"].clone());
    own["Boundary"]
        .is_string()
        .then(|| row["PermissionsBoundary"] = json!({"PermissionsBoundaryArn": own["Boundary"]}));
    for &(key, value) in parts {
        let (list, item) = match key {
            Key::Inline { name, .. } => {
                (format!("{kind}PolicyList"), json!({"PolicyName": name, "PolicyDocument": value}))
            }
            Key::Attachment { .. } => ("AttachedManagedPolicies".to_owned(), json!({ "PolicyArn": value })),
            Key::Membership { group, .. } => ("GroupList".to_owned(), last_part(group).into()),
            Key::Profile { arn, .. } => {
                ("InstanceProfileList".to_owned(), json!({"Arn": arn, "InstanceProfileName": last_part(arn)}))
            }
            _ => continue,
        };
        push(&mut row[list], item);
    }
    row
}

fn resource_policy(place: &str, arn: &str, document: Option<&Value>) -> (String, Value) {
    let text = document.cloned().unwrap_or_else(|| json!({"Version": "2012-10-17", "Statement": []})).to_string();
    let (call, reply) = match arn.split(':').nth(2).unwrap_or_default() {
        "s3" => ("s3api-get-bucket-policy", json!({ "Policy": text })),
        "kms" => ("kms-get-key-policy", json!({ "Policy": text })),
        "lambda" => ("lambda-get-policy", json!({ "Policy": text })),
        "sqs" => ("sqs-get-queue-attributes", json!({"Attributes": {"QueueArn": arn, "Policy": text}})),
        "sns" => ("sns-get-topic-attributes", json!({"Attributes": {"TopicArn": arn, "Policy": text}})),
        "secretsmanager" => ("secretsmanager-get-resource-policy", json!({"ARN": arn, "ResourcePolicy": text})),
        "ecr" => ("ecr-get-repository-policy", json!({"registryId": account_in(arn), "policyText": text})),
        _ => ("dynamodb-get-resource-policy", json!({ "Policy": text })),
    };
    (about(place, call, arn), reply)
}

fn function_policy(arn: &str, facts: &Facts) -> (String, Value) {
    let own = facts.iter().filter(|(key, _)| matches!(key, Key::Statement { function, .. } if function == arn));
    let document = json!({"Version": "2012-10-17", "Statement": own.map(|(_, statement)| statement).collect_vec()});
    resource_policy(&format!("{}/{}", account_in(arn), arn.split(':').nth(3).unwrap_or_default()), arn, Some(&document))
}

fn control_policy(own: &str, described: &Value, facts: &Facts) -> Vec<(String, Value)> {
    let targets = facts.keys().filter_map(|key| match key {
        Key::Target { id, target, .. } if id == own => Some(json!({ "TargetId": target })),
        _ => None,
    });
    vec![
        (about("organizations", "describe-policy", own), json!({ "Policy": described })),
        (about("organizations", "list-targets-for-policy", own), json!({"Targets": targets.collect_vec()})),
    ]
}
