//! The organisation's service control policies and resource control policies.

use serde_json::Value;

use super::conditions::{without_mfa, without_tls};
use super::syntax::{Statement, allow, condition, deny, words};
use crate::aws::model::{GOVERNED_REGIONS, Organization};
use crate::company::TEAMS;
use crate::dice::Dice;

const CONTROL_TOWER: &str = "arn:aws:iam::*:role/AWSControlTowerExecution";
const ADMINISTRATORS: &str = "arn:aws:iam::*:role/aws-reserved/sso.amazonaws.com/*AWSAdministratorAccess_*";
/// The unit's position.
const REGULATED: usize = 3;
const PERIMETER_SERVICES: &str = "s3:* sqs:* kms:* secretsmanager:* sts:AssumeRole";

pub(crate) struct Guardrail {
    pub(crate) name: String,
    pub(crate) statements: Vec<Value>,
    /// The ids of the root, units and accounts that it is attached to.
    pub(crate) targets: Vec<String>,
}

/// `FullAWSAccess` comes first. No target has more than the five policies that AWS allows.
pub(crate) fn service_control(dice: &mut Dice, org: &Organization) -> Vec<Guardrail> {
    let units = |names: &str| -> Vec<_> {
        org.units.iter().filter(|unit| words(names).contains(&unit.name)).map(|unit| unit.id.clone()).collect()
    };
    // Risks are planted in Production and NonProduction, at home, and no guardrail may happen to close one.
    let listable = ["Sandbox", "Regulated Sandbox", "NonProduction", "Regulated Infrastructure"];
    let allow_listed = units(dice.word(&listable[..if org.is_careful { 2 } else { 4 }]));
    let open = everywhere(org).into_iter().filter(|id| !allow_listed.contains(id)).collect();
    let services = words("kms:* sqs:* sns:* dynamodb:* lambda:* ecr:* secretsmanager:* iam:Get* iam:List* ec2:*");
    let approved = vec![allow(words("s3:* sts:* logs:*"), "*"), allow(dice.some(&services, 16), "*")];
    let global = words("iam:* organizations:* sts:* route53:* cloudfront:* support:* budgets:* s3:ListAllMyBuckets");
    let governed = if org.is_careful { GOVERNED_REGIONS.into() } else { dice.some(&GOVERNED_REGIONS, 5) };
    let regions = deny(global, "*")
        .negated("Action")
        .when(condition("StringNotEquals", "aws:RequestedRegion", governed))
        .when(unless(&[CONTROL_TOWER]));
    let role_changes = words("iam:AttachRolePolicy iam:DeleteRole* iam:PutRolePolicy iam:UpdateAssumeRolePolicy");
    let control_tower = vec![
        deny(
            role_changes.clone(),
            words("arn:aws:iam::*:role/aws-controltower-* arn:aws:iam::*:role/*AWSControlTower*"),
        )
        .when(unless(&[CONTROL_TOWER, "arn:aws:iam::*:role/stacksets-exec-*"])),
        deny(words("config:Delete* config:StopConfigurationRecorder cloudtrail:StopLogging"), "*")
            .when(unless(&[CONTROL_TOWER])),
        deny("*", "*").when(condition("StringLike", "aws:PrincipalArn", "arn:aws:iam::*:root")),
    ];
    let baseline = vec![
        deny(words("organizations:LeaveOrganization account:CloseAccount"), "*"),
        deny(role_changes, "arn:aws:iam::*:role/ci/*").when(unless(&[ADMINISTRATORS])),
    ];
    let mut all = vec![
        guardrail("FullAWSAccess", vec![allow("*", "*")], open),
        guardrail("ApprovedServices", approved, allow_listed),
        guardrail(&format!("aws-guardrails-{}", dice.lower(6)), control_tower, units("Workloads Security Sandbox")),
        guardrail("RegionDeny", vec![regions], units(dice.word(&["Root", "Workloads", "Production Sandbox"]))),
        guardrail("ProtectRoles", baseline, units("Root")),
    ];
    for name in ["Production", "Workloads", "NonProduction"] {
        let statements = (0..dice.between(1, 2)).map(|_| restriction(dice, org)).collect();
        all.push(guardrail(&format!("{name}Limits"), statements, units(name)));
    }
    // On the management account it has no effect, which is worth having in an estate.
    let accounts = org.accounts.iter().filter(|_| dice.percent(30)).map(|account| account.id.clone()).collect();
    all.push(guardrail("AccountLimits", vec![restriction(dice, org)], accounts));
    all
}

fn restriction(dice: &mut Dice, org: &Organization) -> Value {
    let destruction = words("s3:DeleteBucket s3:DeleteObject kms:ScheduleKeyDeletion dynamodb:DeleteTable");
    match if org.is_careful { *dice.pick(&[0, 2, 3, 4, 6]) } else { dice.below(7) } {
        0 => deny(destruction, "*").when(unless(&[ADMINISTRATORS, CONTROL_TOWER])),
        1 => deny(words("secretsmanager:GetSecretValue kms:Decrypt"), "*").when(condition(
            "StringNotEquals",
            "aws:PrincipalTag/team",
            dice.some(&TEAMS, 8),
        )),
        2 => deny(words("s3:PutObject sqs:SendMessage sns:Publish"), "*").when(condition(
            "StringNotEquals",
            "aws:ResourceOrgID",
            org.id.as_str(),
        )),
        3 => deny(destruction, "*").when(without_mfa()).when(condition(
            "ArnLike",
            "aws:PrincipalArn",
            "arn:aws:iam::*:user/*",
        )),
        4 => deny("s3:*", "arn:aws:s3:::*-archive-*/*").when(unless(&["arn:aws:iam::*:role/ci/*", CONTROL_TOWER])),
        5 => deny("sts:AssumeRole", "*").when(condition("StringEquals", "aws:PrincipalTag/team", dice.word(&TEAMS))),
        _ => deny(words("iam:CreateUser iam:CreateAccessKey lambda:AddPermission"), "*"),
    }
}

/// `RCPFullAWSAccess` comes first.
pub(crate) fn resource_control(dice: &mut Dice, org: &Organization) -> Vec<Guardrail> {
    let refusal = deny(words(PERIMETER_SERVICES), "*").to("*");
    let not_a_service = condition("BoolIfExists", "aws:PrincipalIsAWSService", "false");
    let perimeter = refusal
        .clone()
        .when(condition("StringNotEqualsIfExists", "aws:PrincipalOrgID", org.id.as_str()))
        .when(condition("StringNotEqualsIfExists", "aws:PrincipalAccount", org.vendors[0].as_str()))
        .when(not_a_service.clone());
    let unit = &org.units[if org.is_careful { REGULATED } else { dice.between(1, 2) }];
    let inside = deny(dice.some(&words("s3:PutObject s3:GetObject kms:Decrypt secretsmanager:* sqs:*"), 4), "*")
        .to("*")
        .when(condition("ForAllValues:StringNotLike", "aws:PrincipalOrgPaths", format!("{}*", unit.path)))
        .when(not_a_service);
    let enclosed = if org.is_careful { unit } else { &org.units[dice.below(3)] };
    vec![
        guardrail("RCPFullAWSAccess", vec![allow("*", "*").to("*")], everywhere(org)),
        guardrail("OrganizationPerimeter", vec![perimeter], vec![enclosed.id.clone()]),
        guardrail("RequireTls", vec![refusal.when(without_tls())], vec![org.units[0].id.clone()]),
        guardrail(&format!("{}Only", unit.name), vec![inside], vec![unit.id.clone()]),
    ]
}

fn guardrail(name: &str, statements: Vec<Value>, targets: Vec<String>) -> Guardrail {
    Guardrail { name: name.to_owned(), statements, targets }
}

fn unless(principals: &[&str]) -> Value {
    condition("ArnNotLike", "aws:PrincipalARN", principals.to_vec())
}

fn everywhere(org: &Organization) -> Vec<String> {
    org.units.iter().map(|unit| &unit.id).chain(org.accounts.iter().map(|account| &account.id)).cloned().collect()
}
