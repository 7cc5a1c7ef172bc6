//! Which patterns and parent scopes cover one concrete resource.

mod aws;
mod azure;
mod servicenow;

use selvage_aws_policy::{Arn, has_wildcard};
use selvage_domain::{Entity, EntityId, EntityType};

pub(crate) use aws::actions_fitting_arn;

use crate::rights::{Focus, fitting};

/// One AWS or Azure resource, in the graph or not, or one ServiceNow table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target(Place);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Place {
    Aws { arn: Arn, account: Option<String> },
    Azure { scope: String },
    ServiceNow { instance: String },
}

/// A resource in the graph whose grants extend to the target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cover {
    pub resource_id: EntityId,
    /// What it rests on, when we cannot tell for sure.
    pub condition: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidTarget {
    #[error("expected an ARN, such as arn:aws:s3:::bucket/key, or an ARM id, such as /subscriptions/ID")]
    Unrecognised,
    #[error("an account is 12 digits")]
    Account,
    #[error("the ARN is in account {0}, which is not the account given")]
    OtherAccount(String),
}

impl Target {
    /// `account` says where a resource is when its ARN does not, as a bucket's does not.
    pub fn parse(text: &str, account: Option<&str>) -> Result<Self, InvalidTarget> {
        if text.starts_with('/') {
            return Ok(Self(Place::Azure { scope: azure::normalise(text) }));
        }
        let arn: Arn = text.parse().map_err(|_| InvalidTarget::Unrecognised)?;
        let own = Some(arn.account.as_str()).filter(|own| Arn::is_account_id(own));
        match (own, account) {
            (_, Some(given)) if !Arn::is_account_id(given) => Err(InvalidTarget::Account),
            (Some(own), Some(given)) if own != given => Err(InvalidTarget::OtherAccount(own.to_owned())),
            _ => Ok(Self(Place::Aws { account: own.or(account).map(str::to_owned), arn })),
        }
    }

    /// The resource that an entity stands for. `None` for a pattern, and for what no other resource can cover.
    pub fn of(entity: &Entity) -> Option<Self> {
        if let Some(instance) = servicenow::instance_of_table(entity) {
            return Some(Self(Place::ServiceNow { instance }));
        }
        let text = entity.properties.text("arn").or_else(|| entity.properties.text("arm_id"))?;
        let account = entity.properties.text("account_id");
        let target = Self::parse(&text, account.as_deref()).or_else(|_| Self::parse(&text, None));
        target.ok().filter(|_| !has_wildcard(&text))
    }

    /// The [`Target::index_key`] of every resource that may cover it.
    pub fn index_keys(&self) -> Vec<String> {
        match &self.0 {
            Place::Aws { arn, .. } => aws::index_keys(arn),
            Place::Azure { scope } => azure::index_keys(scope),
            Place::ServiceNow { instance } => vec![servicenow::index_key(instance)],
        }
    }

    /// Where to file a resource so that [`Target::index_keys`] finds it.
    pub fn index_key(entity: &Entity) -> Option<String> {
        (entity.entity_type == EntityType::Resource).then_some(())?;
        let arn = entity.properties.text("arn").map(|arn| aws::index_key(&arn));
        arn.or_else(|| entity.properties.text("arm_id").map(|scope| azure::index_key(&azure::normalise(&scope))))
            .or_else(|| servicenow::instance_covered(entity).map(|instance| servicenow::index_key(&instance)))
    }

    /// Takes the account from the one account whose policies name the resource exactly, if it is not known otherwise.
    /// Returns the account so assumed.
    pub fn assume_account(&mut self, candidates: &[Entity]) -> Option<&str> {
        let Place::Aws { arn, account: account @ None } = &mut self.0 else { return None };
        *account = aws::naming_account(arn, candidates);
        account.as_deref()
    }

    /// Those of `candidates` that cover it. They must include all the live ones under its index keys.
    pub fn covers(&self, candidates: &[Entity]) -> Vec<Cover> {
        match &self.0 {
            Place::Aws { arn, account } => aws::covers(arn, account.as_deref(), candidates),
            Place::Azure { scope } => azure::covers(scope, candidates),
            Place::ServiceNow { instance } => servicenow::covers(instance, candidates),
        }
    }

    /// Whether an action, which may hold wildcards, can be about this resource's service.
    pub fn fits(&self, action: &str) -> bool {
        let patterns = self.focus().fitting;
        patterns.is_empty() || !fitting(action, &patterns).is_empty()
    }

    pub(crate) fn focus(&self) -> Focus {
        match &self.0 {
            Place::Aws { arn, .. } => {
                let arn = arn.to_string();
                Focus { fitting: actions_fitting_arn(&arn), arn: Some(arn), ..Focus::default() }
            }
            Place::Azure { scope } => Focus { fitting: azure::fitting_actions(scope), ..Focus::default() },
            Place::ServiceNow { .. } => Focus::default(),
        }
    }
}
