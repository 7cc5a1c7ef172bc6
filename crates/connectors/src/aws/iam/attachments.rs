//! The policies that a user, group or role holds, and what they come to.

use std::collections::BTreeSet;

use selvage_aws_policy::Effect;
use selvage_connector_kit::Record;
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;
use serde_json::Value;

use super::policies::{Coverage, Document, Policies};
use crate::aws::masking;
use crate::import::Draft;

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
    policy_document: Document,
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

impl Attachments {
    /// Gives a principal its own policies.
    pub(super) fn attach(&self, draft: &mut Draft, policies: &Policies<'_>, principal: &Record) {
        for InlinePolicy { policy_name, policy_document } in &self.inline {
            let record = principal.part(EntityType::Role, &format!("policy/{}", policy_name.to_lowercase()));
            draft.scan.claim(&record).set("subtype", "inline_policy");
            policies.claim_document(draft, &record, policy_name, &policy_document.policy);
            draft.scan.edge(principal, EdgeType::HAS_ROLE, &record);
            draft.take("inline policies");
        }
        for Attached { policy_arn } in &self.attached_managed_policies {
            draft.scan.edge(principal, EdgeType::HAS_ROLE, &policies.managed(policy_arn));
        }
    }

    /// Writes what limits a principal, its groups' policies included, and returns its statements about assuming roles.
    ///
    /// A page that lacks one of the policies writes only the boundary, and so keeps what a whole dump said before.
    pub(super) fn summarise(
        &self,
        draft: &mut Draft,
        policies: &Policies<'_>,
        principal: &Record,
        inherited: &[&Self],
    ) -> Option<Value> {
        let all = || inherited.iter().copied().chain([self]);
        let attached = || all().flat_map(|of| &of.attached_managed_policies).map(|policy| policy.policy_arn.as_str());
        let is_unknown = |arn: &&str| policies.document(arn).is_none();
        let unknown: BTreeSet<_> = attached().chain(self.boundary()).filter(is_unknown).collect();
        self.bound(draft, policies, principal);
        if !unknown.is_empty() && policies.coverage == Coverage::Page {
            return None;
        }
        for arn in &unknown {
            draft.warn(format!("{arn} is in use but not in the dump, so what it allows is unknown"));
        }

        let inline = all().flat_map(|of| &of.inline).map(|policy| &policy.policy_document);
        let documents: Vec<_> = inline.chain(attached().filter_map(|arn| policies.document(arn))).collect();
        let denials: Vec<_> = documents.iter().flat_map(|it| it.policy.with_effect(Effect::Deny)).collect();
        let node = draft.scan.claim(principal).set("policies_in_graph", true);
        let own: BTreeSet<_> = attached().filter(|arn| arn.split(':').nth(4) == Some(policies.account)).collect();
        if !own.is_empty() || policies.must_say_none() {
            node.set("customer_policies", Vec::from_iter(own));
        }
        let manages = documents.iter().any(|document| document.manages_identity_center);
        if manages || policies.must_say_none() {
            node.set("manages_identity_center", manages);
        }
        if !denials.is_empty() || (policies.must_say_none() && unknown.is_empty()) {
            node.set("deny_policy", masking::policy(denials));
        }
        if !unknown.is_empty() || policies.must_say_none() {
            node.set("unknown_policies", Vec::from_iter(unknown));
        }
        // These say only that a policy names the function. Dropping them would hold a scan that had them before.
        for function in documents.iter().flat_map(|document| &document.functions) {
            draft.scan.edge_if(principal, EdgeType::INVOKES, function, None);
        }
        Some(masking::policy(documents.iter().flat_map(|document| &document.about_assuming)))
    }

    /// Writes the boundary, or that it is unknown.
    pub(super) fn bound(&self, draft: &mut Draft, policies: &Policies<'_>, principal: &Record) {
        let Some(arn) = self.boundary() else { return };
        let node = draft.scan.claim(principal).set("boundary_arn", arn);
        match policies.document(arn) {
            Some(document) => node.set("boundary_policy", document.masked()),
            None => node.set("unknown_policies", vec![arn]),
        };
    }

    fn boundary(&self) -> Option<&str> {
        self.permissions_boundary.as_ref().map(|boundary| boundary.permissions_boundary_arn.as_str())
    }
}
