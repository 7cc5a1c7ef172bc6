//! Resources with their tags and their own policies, and an organisation's control policies.

use serde_json::{Value, json};

use super::arns::name;
use crate::aws::POLICY_TYPES;
use crate::terraform::exports::about;
use crate::terraform::facts::{Key, Known, placeholder, unknown};
use crate::terraform::reading::{Reader, Reading};

/// The type that sets a policy, its attribute that names the resource, and the resource's type.
const POLICIES: [(&str, &str, &str); 7] = [
    ("aws_s3_bucket_policy", "bucket", "aws_s3_bucket"),
    ("aws_sqs_queue_policy", "queue_url", "aws_sqs_queue"),
    ("aws_sns_topic_policy", "arn", "aws_sns_topic"),
    ("aws_kms_key_policy", "key_id", "aws_kms_key"),
    ("aws_secretsmanager_secret_policy", "secret_arn", "aws_secretsmanager_secret"),
    ("aws_dynamodb_resource_policy", "resource_arn", "aws_dynamodb_table"),
    ("aws_ecr_repository_policy", "repository", "aws_ecr_repository"),
];
const CONTROL: &str = "aws_organizations_policy";

pub(super) fn reader(kind: &str) -> Option<Reader> {
    Some(match kind {
        _ if POLICIES.iter().any(|row| row.0 == kind) => resource_policy,
        _ if POLICIES.iter().any(|row| row.2 == kind) => resource,
        "aws_s3_bucket_public_access_block" => bucket_block,
        "aws_s3_account_public_access_block" => account_block,
        "aws_lambda_permission" => function_permission,
        CONTROL => control_policy,
        "aws_organizations_policy_attachment" => control_attachment,
        _ => return None,
    })
}

pub(super) fn export_tags(it: &mut Reading<'_>, arn: &str) -> Known<()> {
    let content = json!({"ResourceTagMappingList": [{"ResourceARN": arn, "Tags": it.tags()}]});
    it.export(arn, format!("{}/resourcegroupstaggingapi-get-resources.json", it.place()?), content);
    Ok(())
}

fn resource(it: &mut Reading<'_>) -> Known<()> {
    let (arn, place) = (it.arn()?, it.place()?);
    export_tags(it, &arn)?;
    let has_own = it.view.manages("policy") && (it.view.text("policy").is_some() || it.view.is_unknown("policy"));
    if has_own {
        let document = it.document("policy")?;
        it.facts.insert(Key::ResourcePolicy { place, arn }, document);
    }
    Ok(())
}

fn resource_policy(it: &mut Reading<'_>) -> Known<()> {
    let (_, attribute, kind) = POLICIES.into_iter().find(|row| row.0 == it.view.resource.kind).unwrap_or_default();
    let (key, document) =
        (Key::ResourcePolicy { place: it.place()?, arn: it.named_in(attribute, kind)? }, it.document("policy")?);
    it.facts.insert(key, document);
    Ok(())
}

fn bucket_block(it: &mut Reading<'_>) -> Known<()> {
    let bucket = it.named_in("bucket", "aws_s3_bucket")?;
    block(it, about(&it.place()?, "s3api-get-public-access-block", &bucket))
}

fn account_block(it: &mut Reading<'_>) -> Known<()> {
    block(it, format!("{}/s3control-get-public-access-block.json", it.place()?))
}

fn block(it: &mut Reading<'_>, path: String) -> Known<()> {
    let restricts = "restrict_public_buckets";
    if it.view.is_unknown(restricts) {
        return Err(unknown(restricts));
    }
    let content =
        json!({"PublicAccessBlockConfiguration": {"RestrictPublicBuckets": *it.view.value(restricts) == true}});
    it.export(&path.clone(), path, content);
    Ok(())
}

/// As Lambda's `AddPermission` writes it.
fn function_permission(it: &mut Reading<'_>) -> Known<()> {
    let function = it.named_in("function_name", "aws_lambda_function")?;
    let principal = match it.view.text("principal") {
        Some("*") => json!("*"),
        Some(service) if service.contains(".amazonaws.com") => json!({ "Service": service }),
        Some(other) => json!({ "AWS": other }),
        None => json!({"AWS": it.named_in("principal", "aws_iam_role")?}),
    };
    let sid = name(it.view, "statement_id");
    let mut statement = json!({"Sid": sid, "Effect": "Allow", "Principal": principal, "Action": it.text("action")?, "Resource": function});
    let conditions = [
        ("source_arn", "ArnLike", "AWS:SourceArn"),
        ("source_account", "StringEquals", "AWS:SourceAccount"),
        ("principal_org_id", "StringEquals", "aws:PrincipalOrgID"),
        ("function_url_auth_type", "StringEquals", "lambda:FunctionUrlAuthType"),
    ];
    for (attribute, test, key) in conditions {
        // An unknown source is something that this plan makes, and so in this account.
        let planned = format!("arn:aws:planned::{}:source", it.setting.account(it.view)?);
        match it.view.text(attribute) {
            Some(value) => statement["Condition"][test][key] = value.into(),
            None if !it.view.is_unknown(attribute) => {}
            None if attribute == "source_arn" => statement["Condition"][test][key] = planned.into(),
            None => return Err(unknown(attribute)),
        }
    }
    it.facts.insert(Key::Statement { function, sid }, statement);
    Ok(())
}

fn control_policy(it: &mut Reading<'_>) -> Known<()> {
    let kind = it.view.text("type").unwrap_or(POLICY_TYPES[0]);
    if POLICY_TYPES.contains(&kind) {
        let (organization, id) = (organization(it)?, control_id(it.view));
        let summary = json!({"Id": id, "Name": it.text("name")?, "Type": kind});
        let described = json!({"PolicySummary": summary, "Content": it.document("content")?.to_string()});
        it.facts.insert(Key::Control { organization, id }, described);
    }
    Ok(())
}

fn control_attachment(it: &mut Reading<'_>) -> Known<()> {
    let planned = it.view.source("policy_id", |kind| kind == CONTROL);
    if planned.and_then(|policy| policy.text("type")).is_some_and(|kind| !POLICY_TYPES.contains(&kind)) {
        return Ok(());
    }
    let id =
        it.view.text("policy_id").map(str::to_owned).or(planned.map(control_id)).ok_or_else(|| unknown("policy_id"))?;
    let target = it.text("target_id")?.to_owned();
    it.facts.insert(Key::Target { organization: organization(it)?, id, target }, Value::Null);
    Ok(())
}

fn control_id(policy: crate::terraform::plan::View<'_>) -> String {
    policy.text("id").map_or_else(|| format!("p-{:.8}", placeholder(&policy.resource.address, "id")), str::to_owned)
}

fn organization(it: &Reading<'_>) -> Known<String> {
    let own = it.view.text("arn").and_then(|arn| arn.split('/').find(|part| part.starts_with("o-")));
    own.map(str::to_owned)
        .or(it.setting.organization.clone())
        .ok_or_else(|| "its organisation has not been scanned".to_owned())
}
