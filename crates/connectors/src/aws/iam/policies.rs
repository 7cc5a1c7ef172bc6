//! Identity policies: a policy is a role, an Allow statement a permission, and a pattern a resource.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use selvage_aws_policy::{ASSUME_ROLE, Effect, Patterns, Policy, Statement, has_wildcard};
use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;
use serde_json::Value;

use crate::aws::operations::values_at;
use crate::aws::{SOURCE_SYSTEM, claim_pattern, masking};
use crate::import::{Draft, ImportError, Listing};

/// The managed policies of one account, by ARN in lower case.
pub(super) struct Policies<'a> {
    pub(super) account: &'a str,
    pub(super) coverage: Coverage,
    documents: BTreeMap<String, Document>,
}

/// How much of the account a dump holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Coverage {
    Whole,
    /// Some kinds or records, by someone's choice.
    Selection,
    /// What it lacks may be on a page that was not given.
    Page,
}

pub(super) struct ManagedPolicy {
    heading: Heading,
    document: Option<Policy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Heading {
    arn: String,
    policy_name: Option<String>,
}

/// A policy, with what each of its holders needs of it. Hundreds may hold one that has thousands of actions.
#[derive(Deserialize)]
#[serde(from = "Policy")]
pub(super) struct Document {
    pub(super) policy: Policy,
    pub(super) about_assuming: Vec<Statement>,
    /// The functions that it lets its holder invoke by name.
    pub(super) functions: BTreeSet<Record>,
    /// It spells out a right to give access in Identity Center, as a mere `*` does not.
    pub(super) manages_identity_center: bool,
    masked: OnceCell<Value>,
}

impl ManagedPolicy {
    /// Only the default version is parsed: AWS's own policies come with many.
    pub(super) fn read_all(listing: &Listing<'_>) -> Result<Vec<Self>, ImportError> {
        let mut all = Vec::new();
        for page in &listing.pages {
            let rows = page.document.rows.iter().flat_map(|row| values_at(row, "Policies"));
            for (index, row) in rows.enumerate() {
                let invalid = |error: serde_json::Error| page.document.invalid(format!("Policies[{index}]: {error}"));
                let versions = values_at(row, "PolicyVersionList");
                let default = versions.into_iter().find(|version| version["IsDefaultVersion"] == true);
                let document = default.and_then(|version| version.get("Document")).map(Policy::deserialize);
                let heading = Heading::deserialize(row).map_err(invalid)?;
                all.push(Self { heading, document: document.transpose().map_err(invalid)? });
            }
        }
        Ok(all)
    }
}

impl<'a> Policies<'a> {
    pub(super) fn claim(draft: &mut Draft, account: &'a str, coverage: Coverage, all: Vec<ManagedPolicy>) -> Self {
        let mut policies = Self { account, coverage, documents: BTreeMap::new() };
        for ManagedPolicy { heading: Heading { arn, policy_name }, document } in all {
            let Some(document) = document else {
                draft.skip("policies with no default version");
                continue;
            };
            let record = policies.managed(&arn);
            draft.scan.claim(&record).set("subtype", "managed_policy").set("policy_arn", arn.as_str());
            let name = policy_name.as_deref().or(arn.rsplit('/').next()).unwrap_or_default();
            policies.claim_document(draft, &record, name, &document);
            policies.documents.insert(arn.to_lowercase(), document.into());
            draft.take("managed policies");
        }
        policies
    }

    /// Keyed by account, AWS's own too: one shared `AdministratorAccess` would give every admin every account.
    pub(super) fn managed(&self, arn: &str) -> Record {
        Record::new(EntityType::Role, SOURCE_SYSTEM, format!("{}/{}", self.account, arn.to_lowercase()))
    }

    pub(super) fn document(&self, arn: &str) -> Option<&Document> {
        self.documents.get(&arn.to_lowercase())
    }

    pub(super) fn claim_document(&self, draft: &mut Draft, policy: &Record, name: &str, document: &Policy) {
        let node = draft.scan.claim(policy).name(name).set("account_id", self.account);
        if self.must_say_none() || document.with_effect(Effect::Deny).next().is_some() {
            node.set("deny_policy", masking::policy(document.with_effect(Effect::Deny)));
        }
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
            let condition = Some(statement.conditions.iter().join(" and ")).filter(|text| !text.is_empty());
            draft.scan.edge_if(policy, EdgeType::GRANTS, &permission, condition.as_deref());
            self.describe(draft, &permission, statement);
        }
    }

    /// An incremental scan removes no property, so it can clear one only by giving an empty value.
    pub(super) fn must_say_none(&self) -> bool {
        self.coverage != Coverage::Whole
    }

    fn describe(&self, draft: &mut Draft, permission: &Record, statement: &Statement) {
        let list = |patterns: &Patterns| Vec::from_iter(patterns.patterns.iter().cloned());
        let key = if statement.actions.negated { "not_actions" } else { "actions" };
        let node = draft.scan.claim(permission).set(key, list(&statement.actions));
        if self.must_say_none() || !statement.conditions.is_empty() {
            node.set("conditions", masking::conditions(statement));
        }
        let patterns = match &statement.resources {
            Some(excluded) if excluded.negated => {
                node.set("not_resources", list(excluded));
                vec!["*".to_owned()]
            }
            resources => resources.iter().flat_map(list).collect(),
        };
        // Whoever can make itself an administrator gets the account's `*`, though no statement may name that.
        if statement.actions.negated || spells_out(statement, &["iam:", "sso", "*"]) {
            claim_pattern(draft, self.account, "*");
        }
        for pattern in patterns {
            let resource = claim_pattern(draft, self.account, &pattern);
            draft.scan.edge(permission, EdgeType::APPLIES_TO, &resource);
        }
    }
}

impl Document {
    pub(super) fn masked(&self) -> Value {
        self.masked.get_or_init(|| masking::policy(self.policy.statements())).clone()
    }
}

impl From<Policy> for Document {
    fn from(policy: Policy) -> Self {
        let about_assuming = policy.statements().iter().filter(|statement| statement.actions.matches(ASSUME_ROLE));
        let functions = policy.with_effect(Effect::Allow).flat_map(invoked_functions).collect();
        let manages_identity_center = policy.with_effect(Effect::Allow).any(gives_access_in_identity_center);
        let about_assuming = about_assuming.cloned().collect();
        Self { about_assuming, functions, manages_identity_center, policy, masked: OnceCell::new() }
    }
}

fn gives_access_in_identity_center(statement: &Statement) -> bool {
    let rights = [
        "sso:CreateAccountAssignment",
        "sso:ProvisionPermissionSet",
        "identitystore:CreateGroupMembership",
        "sso-directory:AddMemberToGroup",
    ];
    spells_out(statement, &["sso", "identitystore"]) && rights.iter().any(|action| statement.actions.matches(action))
}

/// Whether it lists an action by a name that starts in one of these ways.
fn spells_out(statement: &Statement, starts: &[&str]) -> bool {
    let starts_so = |action: &String| {
        starts.iter().any(|it| action.get(..it.len()).is_some_and(|own| own.eq_ignore_ascii_case(it)))
    };
    !statement.actions.negated && statement.actions.patterns.iter().any(starts_so)
}

fn invoked_functions(statement: &Statement) -> impl Iterator<Item = Record> {
    let named = statement.resources.iter().filter(|named| !named.negated).flat_map(|named| &named.patterns);
    let functions = named.filter_map(|arn| ids::aws_lambda_function(arn));
    functions.filter(|it| !has_wildcard(it.source_id()) && statement.actions.matches("lambda:InvokeFunction"))
}
