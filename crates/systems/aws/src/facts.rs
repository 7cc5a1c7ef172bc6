//! What kind of thing an entity is to AWS, and all that the evaluator reads of it.

use std::collections::BTreeMap;

use selvage_aws_policy::{Arn, Audience, PrincipalKind};
use selvage_domain::EntityType;
use serde_json::{Map, Value, json};

use crate::statement::Document;

/// By key in lower case.
pub(crate) type Tags = BTreeMap<String, String>;

/// Whoever may do one of these to everything in an account can give itself all the rest.
pub(crate) const ADMIN_ACTIONS: &[&str] =
    &["iam:AttachRolePolicy", "iam:PutRolePolicy", "iam:AttachUserPolicy", "iam:PutUserPolicy"];

/// By `subtype`: the action that calls it, and the one that changes what it does.
pub(crate) const CALLABLE: [(&str, &str, &str); 5] = [
    ("lambda", "lambda:InvokeFunction", "lambda:UpdateFunctionCode"),
    ("bedrock_agent", "bedrock:InvokeAgent", "bedrock:UpdateAgent"),
    ("state_machine", "states:StartExecution", "states:UpdateStateMachine"),
    ("agentcore_runtime", "bedrock-agentcore:InvokeAgentRuntime", "bedrock-agentcore:UpdateAgentRuntime"),
    ("agentcore_gateway", "bedrock-agentcore:InvokeGateway", "bedrock-agentcore:UpdateGateway"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Role,
    User,
    Outsider,
    /// With the action that calls it.
    Callable(&'static str),
    /// A real resource, or a pattern that a policy names.
    Resource,
    ResourcePolicy,
    PublicAccessBlock,
    Organization,
    /// A root, a unit or an account.
    Node,
    Scp,
    Rcp,
    /// Such as a group, an identity policy, or a workload that cannot be called.
    Other,
}

#[derive(Debug)]
pub(crate) struct Facts {
    pub(crate) kind: Kind,
    pub(crate) arn: Option<String>,
    pub(crate) tags: Option<Tags>,
    pub(crate) audience: Option<Audience>,
    /// A trust, resource or control policy.
    pub(crate) policy: Document,
    /// A role's trust policy as it is written, by which roles with the same one are told.
    pub(crate) trust_text: Option<String>,
    pub(crate) denials: Document,
    pub(crate) boundary: Document,
    /// It has `sts_policy`, which says that its policies were read.
    pub(crate) has_policy_summary: bool,
    rest: Map<String, Value>,
}

impl Kind {
    pub(crate) fn of(entity_type: EntityType, subtype: &str, arn: Option<&str>) -> Self {
        let principal = || arn?.parse::<Arn>().ok()?.principal_kind();
        match (entity_type, subtype) {
            (_, "resource_policy") => Self::ResourcePolicy,
            (_, "account_public_access_block") => Self::PublicAccessBlock,
            (_, "organization") if arn.is_none() => Self::Organization,
            (_, "organization_root" | "organizational_unit" | "aws_account") if arn.is_none() => Self::Node,
            (_, "service_control_policy") => Self::Scp,
            (_, "resource_control_policy") => Self::Rcp,
            (_, "outsider") => Self::Outsider,
            (EntityType::Resource, _) => Self::Resource,
            (EntityType::Workload, _) => {
                CALLABLE.iter().find(|(known, ..)| *known == subtype).map_or(Self::Other, |it| Self::Callable(it.1))
            }
            _ if principal() == Some(PrincipalKind::Role) => Self::Role,
            _ if principal() == Some(PrincipalKind::User) => Self::User,
            _ => Self::Other,
        }
    }
}

impl Facts {
    pub(crate) fn read(entity_type: EntityType, mut rest: Map<String, Value>) -> Self {
        let text = |key: &str| rest.get(key).and_then(Value::as_str).map(str::to_owned);
        let (arn, audience) = (text("arn"), text("audience").and_then(|audience| audience.parse().ok()));
        let kind = Kind::of(entity_type, &text("subtype").unwrap_or_default(), arn.as_deref());
        let tags = rest.remove("tags").and_then(|tags| serde_json::from_value::<Tags>(tags).ok());
        let policy = rest.remove(if kind == Kind::Role { "trust_policy" } else { "policy" });
        Self {
            has_policy_summary: rest.remove("sts_policy").is_some(),
            kind,
            arn,
            audience,
            tags: tags.map(|tags| tags.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect()),
            trust_text: policy.as_ref().filter(|_| kind == Kind::Role).map(Value::to_string),
            policy: Document::read(policy),
            denials: Document::read(rest.remove("deny_policy")),
            boundary: Document::read(rest.remove("boundary_policy")),
            rest,
        }
    }

    /// AWS's own control policies that allow everything need not be read to be known.
    pub(crate) fn allowing_all(self) -> Self {
        let statement = json!({"Effect": "Allow", "Action": "*", "Resource": "*"});
        Self { policy: Document::read(Some(json!({ "Statement": statement }))), ..self }
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.rest.get(key)?.as_str()
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.rest.get(key)?.as_bool()
    }

    pub(crate) fn list(&self, key: &str) -> Option<Vec<&str>> {
        Some(self.rest.get(key)?.as_array()?.iter().filter_map(Value::as_str).collect())
    }

    /// Where its policies are in the graph, another scan may have those that its own lacked. So only the boundary counts.
    pub(crate) fn names_unread_policy(&self, are_in_graph: bool) -> bool {
        let unknown = self.list("unknown_policies").unwrap_or_default();
        match self.text("boundary_arn").filter(|arn| unknown.contains(arn)) {
            Some(_) if !self.boundary.is_read() => true,
            boundary => !are_in_graph && unknown.len() > boundary.iter().count(),
        }
    }

    /// Whether it is known to exist, and is not only named by a policy.
    pub(crate) fn exists(&self) -> bool {
        self.kind != Kind::Resource || self.flag("exists") == Some(true) || self.text("sensitivity").is_some()
    }
}
