//! Who may assume each role.

use serde_json::{Value, json};

use super::conditions::{membership, objection};
use super::syntax::{Statement, aws, condition, document};
use crate::aws::model::{Principal, Purpose, Scope, root_of};
use crate::dice::Dice;

pub(crate) const GITHUB: &str = "token.actions.githubusercontent.com";

pub(in crate::aws) fn of(dice: &mut Dice, scope: Scope, role: &Principal) -> Value {
    match role.purpose {
        Purpose::Function => service("lambda"),
        Purpose::Service => service(dice.word(&["ecs-tasks", "ecs-tasks", "ec2", "states", "glue", "events"])),
        Purpose::Agent => document(vec![admit(json!({"Service": "bedrock.amazonaws.com"})).when(condition(
            "StringEquals",
            "aws:SourceAccount",
            role.account.as_str(),
        ))]),
        Purpose::Pipeline => github(dice, scope, role),
        Purpose::Vendor => {
            let vendor = admit(aws(root_of(dice.pick::<String>(&scope.org.vendors))));
            let secret = condition("StringEquals", "sts:ExternalId", dice.uuid());
            document(vec![if dice.percent(80) || scope.org.is_careful { vendor.when(secret) } else { vendor }])
        }
        Purpose::Shared | Purpose::User => shared(dice, scope, role),
    }
}

pub(crate) fn service(name: &str) -> Value {
    document(vec![admit(json!({"Service": format!("{name}.amazonaws.com")}))])
}

pub(crate) fn principal(arn: String) -> Value {
    document(vec![admit(aws(arn))])
}

pub(crate) fn saml(provider: &str) -> Value {
    let mut statement = admit(json!({"Federated": provider}));
    statement["Action"] = json!(["sts:AssumeRoleWithSAML", "sts:TagSession"]);
    document(vec![statement.when(condition("StringEquals", "SAML:aud", "https://signin.aws.amazon.com/saml"))])
}

fn admit(principal: Value) -> Value {
    json!({"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"})
}

fn github(dice: &mut Dice, scope: Scope, role: &Principal) -> Value {
    let (owner, repository) = (scope.org.company, role.application.name);
    let (operator, subject) = match dice.below(10) {
        0..4 => ("StringEquals", format!("repo:{owner}/{repository}:ref:refs/heads/main")),
        4..6 => ("StringEquals", format!("repo:{owner}/{repository}:environment:{}", scope.account.stage)),
        _ if scope.account.is_guarded => ("StringEquals", format!("repo:{owner}/{repository}:environment:prod")),
        6 => ("StringEquals", format!("repo:{owner}/{repository}:pull_request")),
        7 | 8 => ("StringLike", format!("repo:{owner}/{repository}:*")),
        _ => ("StringLike", format!("repo:{owner}/*")),
    };
    tokens(&role.account, GITHUB, Some((operator, &subject)))
}

/// An OIDC issuer's tokens, with an operator and a value if their subject is tested.
pub(crate) fn tokens(account: &str, issuer: &str, subject: Option<(&str, &str)>) -> Value {
    let mut statement = admit(json!({"Federated": format!("arn:aws:iam::{account}:oidc-provider/{issuer}")}));
    statement["Action"] = json!("sts:AssumeRoleWithWebIdentity");
    let statement = statement.when(condition("StringEquals", &format!("{issuer}:aud"), "sts.amazonaws.com"));
    let test = subject.map(|(operator, subject)| condition(operator, &format!("{issuer}:sub"), subject));
    document(vec![statement.when(test.unwrap_or_default())])
}

fn shared(dice: &mut Dice, scope: Scope, role: &Principal) -> Value {
    let mut statements = Vec::new();
    for caller in role.assumed_by.iter().map(|&at| scope.org.principal(at)) {
        let account = aws(root_of(&caller.account));
        let statement = match dice.below(10) {
            0 => continue,
            1 | 2 => admit(account),
            3 => admit(account).when(condition("ArnLike", "aws:PrincipalArn", caller.arn())),
            _ => admit(aws(caller.arn())),
        };
        statements.push(match dice.below(16) {
            0 => statement.when(condition("Bool", "aws:MultiFactorAuthPresent", "true")),
            1 => statement.when(condition("StringEquals", "sts:ExternalId", dice.hex(16))),
            2 => statement.when(condition("StringLike", "sts:RoleSessionName", format!("{}-*", role.application.name))),
            3 => statement.when(condition("StringEquals", "aws:PrincipalTag/team", role.application.team)),
            _ => statement,
        });
    }
    if statements.is_empty() || dice.percent(15) {
        let account = admit(aws(root_of(&dice.pick(&scope.org.accounts).id)));
        statements.push(match dice.below(10) {
            0 | 1 => admit(aws("*")).when(membership(dice, scope)),
            2..5 => account.when(condition("Bool", "aws:MultiFactorAuthPresent", "true")),
            5..8 => {
                let people = "arn:aws:iam::*:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Developer_*";
                account.when(condition("ArnLike", "aws:PrincipalArn", people))
            }
            _ => account,
        });
    }
    if dice.percent(10) {
        let mut refusal = admit(aws("*")).when(objection(dice, scope));
        refusal["Effect"] = json!("Deny");
        statements.push(refusal);
    }
    document(statements)
}
