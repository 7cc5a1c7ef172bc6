//! Everything in the organisation that has a name, before any policy is written.

use super::kind::Kind;
use crate::company::Application;

pub(crate) const HOME_REGION: &str = "us-east-1";
/// Where the company means to work. Some accounts stray outside.
pub(super) const GOVERNED_REGIONS: [&str; 2] = [HOME_REGION, "eu-west-1"];
pub(super) const FOLDERS: [&str; 4] = ["public", "exports", "restricted", "logs"];

pub(super) struct Organization {
    pub(super) company: &'static str,
    pub(super) id: String,
    /// The root comes first, and a parent before its children.
    pub(super) units: Vec<Unit>,
    /// The management account comes first.
    pub(super) accounts: Vec<Account>,
    /// The accounts of other companies.
    pub(super) vendors: Vec<String>,
    pub(super) is_careful: bool,
}

pub(super) struct Unit {
    pub(super) id: String,
    pub(super) name: &'static str,
    pub(super) parent: Option<usize>,
    /// As in `aws:PrincipalOrgPaths`.
    pub(super) path: String,
}

pub(super) struct Account {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) stage: &'static str,
    /// A careful company's management, production or security account. Grants there are exact, people only look, and
    /// nothing is shared with the other accounts.
    pub(super) is_guarded: bool,
    pub(super) unit: usize,
    pub(super) regions: [&'static str; 2],
    /// The company's own roles and users. AWS's are added when the dump is written.
    pub(super) principals: Vec<Principal>,
    pub(super) resources: Vec<Resource>,
}

/// A principal or a resource, by its position.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) account: usize,
    pub(super) index: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Function,
    Service,
    Agent,
    Pipeline,
    /// A role for other principals of the company to assume.
    Shared,
    Vendor,
    User,
}

pub(super) struct Principal {
    pub(super) account: String,
    pub(super) name: String,
    pub(super) path: &'static str,
    pub(super) purpose: Purpose,
    pub(super) application: Application,
    pub(super) region: &'static str,
    /// The resources that it is meant to use. Either side's policy may fail to say so.
    pub(super) uses: Vec<Position>,
    pub(super) assumes: Vec<Position>,
    pub(super) assumed_by: Vec<Position>,
}

pub(super) struct Resource {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) arn: String,
    pub(super) region: &'static str,
    pub(super) application: Application,
    pub(super) tags: Vec<(&'static str, &'static str)>,
    pub(super) used_by: Vec<Position>,
}

/// One account, with the organisation around it.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) org: &'a Organization,
    pub(super) account: &'a Account,
}

impl Organization {
    pub(super) fn management(&self) -> &Account {
        &self.accounts[0]
    }

    pub(super) fn principal(&self, at: Position) -> &Principal {
        &self.accounts[at.account].principals[at.index]
    }

    pub(super) fn resource(&self, at: Position) -> &Resource {
        &self.accounts[at.account].resources[at.index]
    }
}

impl Principal {
    pub(super) fn arn(&self) -> String {
        let kind = if self.purpose == Purpose::User { "user" } else { "role" };
        format!("arn:aws:iam::{}:{kind}{}{}", self.account, self.path, self.name)
    }
}

impl Resource {
    /// Whether it holds sensitive data, or may run code that reads some.
    pub(super) fn is_delicate(&self) -> bool {
        self.kind == Kind::Function || self.tags.iter().any(|&(key, value)| key == "sensitivity" && value != "internal")
    }

    /// The ARNs by which a policy names all of it.
    pub(super) fn whole(&self) -> Vec<String> {
        match self.kind {
            Kind::Bucket => vec![self.arn.clone(), format!("{}/*", self.arn)],
            Kind::Table => vec![self.arn.clone(), format!("{}/index/*", self.arn)],
            _ => vec![self.arn.clone()],
        }
    }
}

pub(super) fn root_of(account: &str) -> String {
    format!("arn:aws:iam::{account}:root")
}
