//! The policies that the company writes for its own principals.

use serde_json::Value;

use super::conditions::{objection, requirement, without_mfa};
use super::syntax::{Statement, allow, condition, deny, document, words};
use crate::aws::kind::Kind;
use crate::aws::model::{FOLDERS, Principal, Resource, Scope};
use crate::dice::Dice;

/// What lets a principal use its resources and roles, more widely or narrowly than was meant.
pub(crate) fn access(dice: &mut Dice, scope: Scope, principal: &Principal) -> Vec<Value> {
    let mut statements = Vec::new();
    for resource in principal.uses.iter().map(|&at| scope.org.resource(at)) {
        if dice.percent(88) {
            statements.push(grant(dice, scope, resource));
        }
        if dice.percent(7) {
            statements.push(restriction(dice, scope, resource));
        }
    }
    for role in principal.assumes.iter().map(|&at| scope.org.principal(at)) {
        let target = match dice.below(10) {
            0 => continue,
            1 | 2 if scope.org.is_careful => role.arn(),
            1 => format!("arn:aws:iam::*:role{}{}-*", role.path, role.application.name),
            2 => format!("arn:aws:iam::{}:role/*", role.account),
            _ => role.arn(),
        };
        statements.push(allow(dice.word(&["sts:AssumeRole", "sts:AssumeRole", "sts:Assume*"]), target));
    }
    statements
}

fn grant(dice: &mut Dice, scope: Scope, resource: &Resource) -> Value {
    let (kind, arn) = (resource.kind, &resource.arn);
    let resources = match dice.below(20) {
        0..4 if scope.account.is_guarded => resource.whole(),
        0 => vec!["*".to_owned()],
        1 | 2 => match arn.split_once(&resource.name) {
            Some((before, _)) if kind == Kind::Key => vec![format!("{before}*")],
            Some((before, _)) => vec![format!("{before}{}-*", resource.application.name)],
            None => resource.whole(),
        },
        3 => vec![arn.replace(resource.region, "*")],
        4..9 if kind == Kind::Bucket => vec![arn.clone(), format!("{arn}/{}/*", dice.word(&FOLDERS))],
        9 if kind == Kind::Bucket => vec![format!("{arn}/teams/${{aws:PrincipalTag/team}}/*")],
        4..9 if kind == Kind::Secret => vec![format!("{}??????", &arn[..arn.len() - 6])],
        _ => resource.whole(),
    };
    let statement = match dice.below(30) {
        0 if resources != ["*"] && !scope.account.is_guarded => {
            allow(kind.administration(), resources).negated("Action")
        }
        _ => allow(actions(dice, kind), resources),
    };
    match dice.below(100) {
        0..14 => statement.when(requirement(dice, scope)),
        14..30 if kind == Kind::Key => {
            statement.when(condition("StringEquals", "kms:ViaService", format!("s3.{}.amazonaws.com", resource.region)))
        }
        _ => statement,
    }
}

pub(super) fn actions(dice: &mut Dice, kind: Kind) -> Vec<String> {
    let mut actions = match dice.below(10) {
        0..4 => kind.reads(),
        4 => kind.writes(),
        5..8 => [dice.some(&kind.reads(), 3), dice.some(&kind.writes(), 3)].concat(),
        8 => kind.wildcards(),
        _ => kind.everything(),
    };
    actions.dedup();
    actions
}

fn restriction(dice: &mut Dice, scope: Scope, resource: &Resource) -> Value {
    let kind = resource.kind;
    match dice.below(5) {
        0 => deny(kind.writes(), resource.whole()).negated("Resource"),
        1 => deny(kind.reads(), resource.whole()).negated("Action"),
        2 => deny(kind.everything(), resource.whole()).when(objection(dice, scope)),
        3 if kind == Kind::Bucket => deny("s3:*", format!("{}/restricted/*", resource.arn)),
        _ => deny([kind.writes(), kind.administration()].concat(), "*"),
    }
}

/// What nearly every workload has, and no one looks at twice.
pub(crate) fn telemetry(principal: &Principal) -> Vec<Value> {
    let Principal { region, account, name, .. } = principal;
    let logs = format!("arn:aws:logs:{region}:{account}:log-group:/{}/{name}:*", principal.application.name);
    vec![allow(words("logs:CreateLogStream logs:PutLogEvents"), logs)]
}

/// What a pipeline needs to deploy its application.
pub(crate) fn deployment(principal: &Principal) -> Vec<Value> {
    let (account, application) = (&principal.account, principal.application.name);
    vec![
        allow("cloudformation:*", format!("arn:aws:cloudformation:*:{account}:stack/{application}-*/*")),
        allow("lambda:UpdateFunctionCode", format!("arn:aws:lambda:*:{account}:function:{application}-*")),
        allow("iam:PassRole", format!("arn:aws:iam::{account}:role/{application}-*")).when(condition(
            "StringEquals",
            "iam:PassedToService",
            "lambda.amazonaws.com",
        )),
        allow("ecr:GetAuthorizationToken", "*"),
    ]
}

/// Access to whatever carries the tag of the principal's team.
pub(crate) fn by_team(dice: &mut Dice) -> Value {
    let kinds = dice.some(&[Kind::Secret, Kind::Key, Kind::Queue, Kind::Table, Kind::Function, Kind::Repository], 6);
    let actions: Vec<_> = kinds.into_iter().flat_map(|kind| actions(dice, kind)).collect();
    document(vec![
        allow(actions, "*").when(condition("StringEquals", "aws:ResourceTag/team", "${aws:PrincipalTag/team}")),
        deny(words("secretsmanager:GetSecretValue dynamodb:Scan"), "*")
            .when(condition("StringEquals", "aws:ResourceTag/sensitivity", "restricted"))
            .when(condition("StringNotEquals", "aws:PrincipalTag/clearance", "high")),
    ])
}

pub(crate) fn boundary(dice: &mut Dice, scope: Scope) -> Value {
    document(match dice.below(3) {
        0 => vec![allow(words("iam:* organizations:* account:*"), "*").negated("Action")],
        1 => {
            let services = words("s3:* kms:* sqs:* sns:* dynamodb:* lambda:* ecr:* secretsmanager:Get* sts:AssumeRole");
            vec![allow(dice.some(&services, 14), "*"), allow("logs:*", "*")]
        }
        _ => vec![
            allow("*", "*").when(condition("StringEquals", "aws:ResourceAccount", scope.account.id.as_str())),
            deny(words("iam:Put* iam:Attach* iam:Create* s3:PutBucketPolicy kms:PutKeyPolicy"), "*"),
        ],
    })
}

/// A user's own credentials, and a folder of their own.
pub(crate) fn self_service(scope: Scope) -> Value {
    let user = format!("arn:aws:iam::{}:user/${{aws:username}}", scope.account.id);
    let mut statements = vec![allow(words("iam:ChangePassword iam:CreateAccessKey iam:GetUser"), user)];
    if let Some(bucket) = scope.account.resources.iter().find(|it| it.kind == Kind::Bucket) {
        statements.push(allow("s3:*Object", format!("{}/home/${{aws:username}}/*", bucket.arn)));
    }
    document(statements)
}

pub(crate) fn require_mfa() -> Value {
    let enrolment = words("iam:GetUser iam:EnableMFADevice iam:ListMFADevices sts:GetSessionToken");
    document(vec![deny(enrolment, "*").negated("Action").when(without_mfa())])
}

/// Reading every bucket but one.
pub(crate) fn analytics(dice: &mut Dice, scope: Scope) -> Value {
    let buckets: Vec<_> = scope.account.resources.iter().filter(|it| it.kind == Kind::Bucket).collect();
    document(vec![allow(Kind::Bucket.reads(), dice.pick(&buckets).whole()).negated("Resource")])
}
