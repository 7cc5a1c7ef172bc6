//! The policies that resources carry.

use serde_json::{Value, json};

use super::conditions::{membership, objection, requirement, without_tls};
use super::identity::actions;
use super::syntax::{Statement, allow, aws, condition, deny, document};
use crate::aws::kind::Kind;
use crate::aws::model::{FOLDERS, Principal, Purpose, Resource, Scope, root_of};
use crate::dice::Dice;

/// A resource's policy, if it has one. A key always has.
pub(crate) fn of(dice: &mut Dice, scope: Scope, resource: &Resource) -> Option<Value> {
    let mut author = Author { dice, scope, resource };
    let mut statements = match resource.kind {
        Kind::Key => [vec![author.key_owner()], author.allows(), author.denies()].concat(),
        Kind::Function => author.permissions(),
        Kind::Queue | Kind::Topic | Kind::Secret if author.dice.percent(25) => Vec::new(),
        _ => [author.allows(), author.denies()].concat(),
    };
    for (number, statement) in statements.iter_mut().enumerate() {
        statement["Sid"] = json!(format!("Statement{}", number + 1));
    }
    if resource.kind == Kind::Repository {
        statements = statements.into_iter().map(|statement| statement.without("Resource")).collect();
    }
    (!statements.is_empty()).then(|| document(statements))
}

struct Author<'a> {
    dice: &'a mut Dice,
    scope: Scope<'a>,
    resource: &'a Resource,
}

impl<'a> Author<'a> {
    /// Most keys leave it to IAM. The rest keep to an administrator, or leave IAM only their administration.
    fn key_owner(&mut self) -> Value {
        let (account, administration) =
            (self.scope.account, [Kind::Key.administration(), vec!["kms:Describe*".into()]]);
        match self.dice.below(10) {
            0 | 1 if !account.is_guarded => {
                allow(administration.concat(), "*").to(aws(self.dice.pick(&account.principals).arn()))
            }
            2 => allow(administration.concat(), "*").to(aws(root_of(&account.id))),
            _ => allow("kms:*", "*").to(aws(root_of(&account.id))),
        }
    }

    /// Lambda writes a function's policy itself, one action and principal at a time.
    fn permissions(&mut self) -> Vec<Value> {
        let invoke = allow("lambda:InvokeFunction", self.resource.arn.as_str());
        let mut statements = Vec::new();
        for user in self.users() {
            let named = if self.dice.percent(65) || self.scope.account.is_guarded {
                user.arn()
            } else {
                root_of(&user.account)
            };
            statements.push(invoke.clone().to(aws(named)));
        }
        let in_org = condition("StringEquals", "aws:PrincipalOrgID", self.scope.org.id.as_str());
        match self.dice.below(100) {
            0..40 => statements.push(self.for_service(invoke, &["events", "apigateway", "s3"])),
            40..46 if !self.scope.account.is_guarded => statements.push(invoke.to("*").when(in_org)),
            46 if !self.scope.org.is_careful => statements.push(invoke.to("*")),
            _ => {}
        }
        statements
    }

    fn allows(&mut self) -> Vec<Value> {
        let mut statements: Vec<_> = self.users().into_iter().map(|user| self.for_user(user)).collect();
        let (kind, org) = (self.resource.kind, self.scope.org);
        if self.dice.percent(25) && !self.scope.account.is_guarded {
            statements.push(self.grant().to(aws("*")).when(membership(self.dice, self.scope)));
        }
        if self.dice.percent(if kind == Kind::Bucket { 12 } else { 2 }) && !org.is_careful {
            let public = allow(kind.reads(), self.part()).to("*");
            statements.push(if self.dice.percent(25) {
                public.when(requirement(self.dice, self.scope))
            } else {
                public
            });
        }
        if self.dice.percent(7) && !org.is_careful {
            statements.push(self.grant().to(aws(root_of(self.dice.pick::<String>(&org.vendors)))));
        }
        if self.dice.percent(20) {
            let delivery = allow(kind.writes(), self.whole());
            statements.push(self.for_service(delivery, &["cloudtrail", "events", "sns", "delivery.logs"]));
        }
        statements
    }

    fn for_user(&mut self, user: &Principal) -> Value {
        let account = aws(root_of(&user.account));
        let statement = match self.dice.below(20) {
            0..4 if !self.scope.account.is_guarded => self.grant().to(account),
            4 => self.grant().to(account).when(condition("ArnEquals", "aws:PrincipalArn", user.arn())),
            5 | 6 => self.grant().to(aws("*")).when(condition("ArnEquals", "aws:PrincipalArn", user.arn())),
            7 | 8 if user.purpose != Purpose::User => {
                let session = format!("arn:aws:sts::{}:assumed-role/{}/nightly", user.account, user.name);
                self.grant().to(aws(session))
            }
            _ => self.grant().to(aws(user.arn())),
        };
        let through = format!("secretsmanager.{}.amazonaws.com", self.resource.region);
        match self.dice.below(100) {
            0..15 => statement.when(requirement(self.dice, self.scope)),
            15..25 if self.resource.kind == Kind::Key => {
                statement.when(condition("StringEquals", "kms:ViaService", through))
            }
            _ => statement,
        }
    }

    fn for_service(&mut self, statement: Value, services: &[&'static str]) -> Value {
        let statement = statement.to(json!({"Service": format!("{}.amazonaws.com", self.dice.word(services))}));
        let source = condition("StringEquals", "aws:SourceAccount", self.scope.account.id.as_str());
        if self.dice.percent(80) || self.scope.org.is_careful { statement.when(source) } else { statement }
    }

    fn denies(&mut self) -> Vec<Value> {
        let (kind, mut statements) = (self.resource.kind, Vec::new());
        if self.dice.percent(if kind == Kind::Bucket { 55 } else { 15 }) {
            statements.push(deny(kind.everything(), self.whole()).to("*").when(without_tls()));
        }
        if self.dice.percent(if kind == Kind::Bucket { 50 } else { 25 }) {
            statements.push(self.restriction());
        }
        statements
    }

    fn restriction(&mut self) -> Value {
        let Resource { kind, arn, .. } = self.resource;
        let (bucket, account, mut users) = (*kind == Kind::Bucket, self.scope.account, self.users());
        users.push(self.dice.pick(&account.principals));
        let mut named: Vec<_> = users.iter().map(|user| user.arn()).collect();
        named.sort();
        named.dedup();
        let data = [kind.reads(), kind.writes()].concat();
        match self.dice.below(if bucket { 11 } else { 6 }) {
            0 | 1 => deny(data, self.part()).to("*").when(objection(self.dice, self.scope)),
            2 => deny(data, self.part()).to("*").when(condition("ArnNotLike", "aws:PrincipalArn", named)),
            3 => deny(kind.writes(), self.whole()).to(aws(self.dice.pick(&named).as_str())),
            4 => deny(kind.reads(), self.whole()).negated("Action").to(aws(root_of(&self.dice.pick(&users).account))),
            5 if !matches!(kind, Kind::Bucket | Kind::Key | Kind::Secret) => {
                deny(kind.administration(), self.whole()).to("*")
            }
            5 | 6 => deny(data, self.part()).to(aws(named)).negated("Principal"),
            7 => deny("s3:PutObject", format!("{arn}/exports/*")).negated("Resource").to("*"),
            8 => deny("s3:PutObject", format!("{arn}/*")).to("*").when(condition(
                "StringNotEquals",
                "s3:x-amz-server-side-encryption",
                "aws:kms",
            )),
            9 => deny("s3:PutObject", format!("{arn}/*")).to("*").when(condition(
                "StringNotEquals",
                "s3:x-amz-acl",
                "bucket-owner-full-control",
            )),
            _ => deny("s3:*Object", format!("{arn}/restricted/*")).to("*"),
        }
    }

    fn grant(&mut self) -> Value {
        let Resource { kind, arn, .. } = self.resource;
        match self.dice.below(20) {
            0 => allow(kind.administration(), self.whole()).negated("Action"),
            1 if *kind == Kind::Bucket => allow("s3:GetObject", format!("{arn}/restricted/*")).negated("Resource"),
            _ => allow(actions(self.dice, *kind), self.part()),
        }
    }

    /// Most of the users from other accounts, who need the policy, and a few from its own.
    fn users(&mut self) -> Vec<&'a Principal> {
        let Scope { org, account } = self.scope;
        let users = self.resource.used_by.iter().map(|&at| org.principal(at));
        users.filter(|user| self.dice.percent(if user.account == account.id { 30 } else { 85 })).take(8).collect()
    }

    fn whole(&self) -> Vec<String> {
        match self.resource.kind {
            Kind::Key | Kind::Secret => vec!["*".into()],
            _ => self.resource.whole(),
        }
    }

    fn part(&mut self) -> Vec<String> {
        let Resource { kind, arn, .. } = self.resource;
        if *kind == Kind::Bucket && self.dice.percent(40) {
            return vec![format!("{arn}/{}/*", self.dice.word(&FOLDERS))];
        }
        self.whole()
    }
}
