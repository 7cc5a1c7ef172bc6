//! Identity policies: a policy is a role, an Allow statement a permission, and a pattern a resource.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use selvage_aws_policy::{Effect, Patterns, Policy, Statement, has_wildcard};
use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;

use super::role::set_policy;
use super::{SOURCE_SYSTEM, claim_resource};
use crate::import::{Draft, Listing};

const INVOKE: &str = "lambda:InvokeFunction";

/// The managed policies of one account, by ARN in lower case.
pub(super) struct Policies<'a> {
    pub(super) account: &'a str,
    documents: BTreeMap<String, &'a Policy>,
    /// What the dump lacks may be on a page that was not given.
    is_partial: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct ManagedPolicy {
    arn: String,
    policy_name: String,
    #[serde(default)]
    policy_version_list: Vec<Version>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Version {
    document: Option<Policy>,
    #[serde(default)]
    is_default_version: bool,
}

/// The policies of a user, group or role.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(super) struct Attachments {
    #[serde(rename = "UserPolicyList", alias = "GroupPolicyList", alias = "RolePolicyList")]
    inline: Vec<InlinePolicy>,
    attached_managed_policies: Vec<Attached>,
    permissions_boundary: Option<Boundary>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct InlinePolicy {
    policy_name: String,
    policy_document: Policy,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Attached {
    policy_arn: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Boundary {
    permissions_boundary_arn: String,
}

impl<'a> Policies<'a> {
    pub(super) fn claim(
        draft: &mut Draft,
        listing: &'a Listing<'_>,
        all: impl Iterator<Item = &'a ManagedPolicy>,
    ) -> Self {
        let is_partial = listing.doubt().is_some();
        let mut policies = Self { account: &listing.instance, documents: BTreeMap::new(), is_partial };
        for ManagedPolicy { arn, policy_name, policy_version_list } in all {
            let default = policy_version_list.iter().find(|version| version.is_default_version);
            let Some(document) = default.and_then(|version| version.document.as_ref()) else {
                draft.skip("policies with no default version");
                continue;
            };
            let record = policies.managed(arn);
            draft.scan.claim(&record).set("subtype", "managed_policy").set("policy_arn", arn.as_str());
            policies.claim_document(draft, &record, policy_name, document);
            policies.documents.insert(arn.to_lowercase(), document);
            draft.take("managed policies");
        }
        policies
    }

    /// Gives a principal its own policies.
    pub(super) fn attach(&self, draft: &mut Draft, principal: &Record, own: &Attachments) {
        for InlinePolicy { policy_name, policy_document } in &own.inline {
            let record = principal.part(EntityType::Role, &format!("policy/{}", policy_name.to_lowercase()));
            draft.scan.claim(&record).set("subtype", "inline_policy");
            self.claim_document(draft, &record, policy_name, policy_document);
            draft.scan.edge(principal, EdgeType::HAS_ROLE, &record);
            draft.take("inline policies");
        }
        for Attached { policy_arn } in &own.attached_managed_policies {
            draft.scan.edge(principal, EdgeType::HAS_ROLE, &self.managed(policy_arn));
        }
    }

    /// Writes what limits a principal, and returns every statement that applies to it, its groups' included.
    ///
    /// A partial dump that lacks one of the policies writes nothing, and so keeps what a whole one said before.
    pub(super) fn summarise(
        &self,
        draft: &mut Draft,
        principal: &Record,
        own: &Attachments,
        inherited: &[&Attachments],
    ) -> Option<Policy> {
        let all = || inherited.iter().copied().chain([own]);
        let attached = || all().flat_map(|of| &of.attached_managed_policies).map(|policy| policy.policy_arn.as_str());
        let boundary = own.permissions_boundary.as_ref().map(|boundary| boundary.permissions_boundary_arn.as_str());
        let unknown: BTreeSet<_> = attached().chain(boundary).filter(|arn| self.document(arn).is_none()).collect();
        if !unknown.is_empty() {
            if self.is_partial {
                return None;
            }
            for arn in &unknown {
                draft.warn(format!("{arn} is in use but not in the dump, so what it allows is unknown"));
            }
            draft.scan.claim(principal).set("unknown_policies", Vec::from_iter(unknown));
        }
        if let Some(document) = boundary.and_then(|arn| self.document(arn)) {
            set_policy(draft, principal, "boundary_policy", document);
        }
        let inline = all().flat_map(|of| &of.inline).map(|policy| &policy.policy_document);
        let documents = inline.chain(attached().filter_map(|arn| self.document(arn)));
        let effective: Policy = documents.flat_map(Policy::statements).cloned().collect();
        let denials: Policy = effective.with_effect(Effect::Deny).cloned().collect();
        if !denials.statements().is_empty() {
            set_policy(draft, principal, "deny_policy", &denials);
        }
        link_invoked_functions(draft, principal, &effective, boundary.is_some());
        Some(effective)
    }

    /// Keyed by account, AWS's own too: one shared `AdministratorAccess` would give every admin every account.
    fn managed(&self, arn: &str) -> Record {
        Record::new(EntityType::Role, SOURCE_SYSTEM, format!("{}/{}", self.account, arn.to_lowercase()))
    }

    fn document(&self, arn: &str) -> Option<&'a Policy> {
        self.documents.get(&arn.to_lowercase()).copied()
    }

    fn claim_document(&self, draft: &mut Draft, policy: &Record, name: &str, document: &Policy) {
        draft.scan.claim(policy).name(name).set("account_id", self.account);
        // Ids are not made from the content: an edited statement must replace its grant, not leave a stale one.
        let mut uses = BTreeMap::<_, u32>::new();
        for statement in document.with_effect(Effect::Allow) {
            let count = *uses.entry(&statement.sid).and_modify(|count| *count += 1).or_insert(1);
            let label = match (&statement.sid, count) {
                (Some(sid), 1) => sid.clone(),
                (sid, _) => format!("{}#{count}", sid.as_deref().unwrap_or_default()),
            };
            let permission = policy.part(EntityType::Permission, &format!("statement/{label}"));
            draft.scan.claim(&permission).name(format!("{name} statement {label}"));
            draft.scan.edge_if(policy, EdgeType::GRANTS, &permission, condition(statement).as_deref());
            self.describe(draft, &permission, statement);
        }
    }

    fn describe(&self, draft: &mut Draft, permission: &Record, statement: &Statement) {
        let list = |patterns: &Patterns| Vec::from_iter(patterns.patterns.iter().cloned());
        let key = if statement.actions.negated { "not_actions" } else { "actions" };
        let node = draft.scan.claim(permission).set(key, list(&statement.actions));
        let patterns = match &statement.resources {
            Some(excluded) if excluded.negated => {
                node.set("not_resources", list(excluded));
                vec!["*".to_owned()]
            }
            resources => resources.iter().flat_map(list).collect(),
        };
        for pattern in patterns {
            let resource = claim_resource(draft, self.account, &pattern);
            draft.scan.edge(permission, EdgeType::APPLIES_TO, &resource);
        }
    }
}

fn condition(statement: &Statement) -> Option<String> {
    Some(statement.conditions.iter().join(" and ")).filter(|text| !text.is_empty())
}

/// A principal that may invoke a function by name can make it act. A pattern stays an ordinary grant.
fn link_invoked_functions(draft: &mut Draft, principal: &Record, policy: &Policy, has_boundary: bool) {
    for statement in policy.with_effect(Effect::Allow).filter(|statement| statement.actions.matches(INVOKE)) {
        let named = statement.resources.iter().filter(|named| !named.negated).flat_map(|named| &named.patterns);
        for arn in named {
            let function = ids::aws_lambda_function(arn).filter(|function| !has_wildcard(function.source_id()));
            let denials: Vec<_> = policy.with_effect(Effect::Deny).filter(|deny| deny.is_about(INVOKE, arn)).collect();
            let Some(function) = function.filter(|_| denials.iter().all(|deny| !deny.conditions.is_empty())) else {
                continue;
            };
            let doubt = denials.into_iter().chain([statement]).find_map(condition);
            let doubt = doubt.as_deref().or(has_boundary.then_some("the permissions boundary allows it"));
            draft.scan.edge_if(principal, EdgeType::INVOKES, &function, doubt);
        }
    }
}
