//! The document of a policy that AWS manages, for an account whose dump lacks it because nothing there had it yet.

use serde_json::{Value, json};

use crate::terraform::facts::{Facts, Key, account_in};
use crate::terraform::plan::Plan;

/// The ones that are attached most, and are one statement on `*`.
const BUILT_IN: [(&str, &[&str]); 4] = [
    ("policy/administratoraccess", &["*"]),
    ("policy/amazons3fullaccess", &["s3:*", "s3-object-lambda:*"]),
    (
        "policy/amazons3readonlyaccess",
        &["s3:Get*", "s3:List*", "s3:Describe*", "s3-object-lambda:Get*", "s3-object-lambda:List*"],
    ),
    (
        "policy/service-role/awslambdabasicexecutionrole",
        &["logs:CreateLogGroup", "logs:CreateLogStream", "logs:PutLogEvents"],
    ),
];

/// From the plan's data sources, from another account, or from what is built in.
pub(in crate::terraform) fn document(arn: &str, plan: &Plan, known: &Facts) -> Option<Value> {
    let mut looked_up = plan.views().filter(|it| it.resource.kind == "aws_iam_policy" && it.text("arn") == Some(arn));
    let (lower, is_aws) = (arn.to_lowercase(), account_in(arn) == "aws");
    let elsewhere = || known.iter().find(|(key, _)| is_aws && matches!(key, Key::Policy { arn, .. } if *arn == lower));
    let built_in = || BUILT_IN.iter().find(|(name, _)| is_aws && lower.rsplit(':').next() == Some(name));
    (looked_up.find_map(|it| serde_json::from_str(it.text("policy").filter(|_| it.resource.is_data)?).ok()))
        .or_else(|| Some(elsewhere()?.1["Document"].clone()))
        .or_else(|| Some(json!({"Statement": [{"Effect": "Allow", "Action": built_in()?.1, "Resource": "*"}]})))
}
