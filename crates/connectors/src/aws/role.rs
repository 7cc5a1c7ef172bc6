//! Roles and their trust policies, from `aws iam list-roles` or the whole dump.

use itertools::Itertools;
use selvage_aws_policy::{Condition, Effect, Policy, Statement, glob_covers, globs_overlap};
use selvage_connector_kit::Record;
use selvage_domain::Time;
use serde::Deserialize;

use super::tags::Tags;
use super::{AWS, PrincipalArn};
use crate::federation;
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(super) static ROLES: Format = Format {
    system: &AWS,
    id: "roles",
    command: "aws iam list-roles",
    shape: Shape::Wrapped("Roles", &["RoleName", "Arn"]),
    extent: Extent::MarksGaps,
    instance: super::account,
    read,
};

/// Policies use the values of these condition keys as shared secrets, and no rule needs them.
const SECRET_KEYS: [&str; 3] = ["sts:ExternalId", "aws:Referer", "aws:UserAgent"];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Role {
    pub(super) arn: PrincipalArn,
    role_name: String,
    create_date: Option<String>,
    assume_role_policy_document: Option<Policy>,
    #[serde(default)]
    tags: Tags,
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for role in listing.rows()? {
        claim(draft, &listing.instance, &role);
    }
    draft.warn("list-roles has no permissions: import `aws iam get-account-authorization-details` for those");
    Ok(())
}

pub(super) fn claim(draft: &mut Draft, account: &str, role: &Role) {
    let record = &role.arn.record;
    claim_principal(draft, account, &role.arn, &role.role_name, "iam_role");
    let created_at = role.create_date.as_deref().and_then(|date| date.parse::<Time>().ok());
    let node = draft.scan.claim(record).set("created_at", created_at.map(|time| time.to_string()));
    node.set("sensitivity", role.tags.sensitivity());
    if let Some(trust) = &role.assume_role_policy_document {
        set_policy(draft, record, "trust_policy", trust);
        admit_oidc_subjects(draft, record, trust);
    }
    draft.take("roles");
}

pub(super) fn claim_principal(draft: &mut Draft, account: &str, arn: &PrincipalArn, name: &str, subtype: &str) {
    let node = draft.scan.claim(&arn.record).name(name).set("subtype", subtype);
    node.set("arn", arn.text.as_str()).set("account_id", account);
}

pub(super) fn set_policy(draft: &mut Draft, principal: &Record, key: &str, policy: &Policy) {
    let masked = policy.statements().iter().cloned().map(|mut statement| {
        let secrets = statement.conditions.iter_mut().filter(|test| SECRET_KEYS.iter().any(|key| test.is_on(key)));
        secrets.filter(|test| test.operator != "Null").for_each(|test| test.values = ["(withheld)".to_owned()].into());
        statement
    });
    draft.scan.claim(principal).set(key, serde_json::to_value(masked.collect::<Policy>()).ok());
}

fn admit_oidc_subjects(draft: &mut Draft, role: &Record, trust: &Policy) {
    for statement in trust.with_effect(Effect::Allow) {
        for issuer in oidc_issuers(statement) {
            let is_match = |test: &&Condition| is_on_claim(test, issuer, "sub") || is_on_claim(test, issuer, "aud");
            let tests: Vec<_> = statement.conditions.iter().filter(|test| is_on_claim(test, issuer, "sub")).collect();
            for subject in tests.iter().flat_map(|test| named_subjects(test)) {
                let mut doubts: Vec<_> = statement.conditions.iter().filter(|test| !is_match(test)).collect();
                doubts.extend(tests.iter().filter(|_| tests.len() > 1));
                let denials: Vec<_> = denials(trust, issuer, subject).collect();
                if denials.iter().all(|deny| !surely_denies(deny, issuer, subject)) {
                    doubts.extend(denials.iter().flat_map(|deny| &deny.conditions));
                    let condition = Some(doubts.iter().join(" and ")).filter(|text| !text.is_empty());
                    federation::admit(draft, issuer, subject, role, condition.as_deref());
                }
            }
        }
    }
}

fn oidc_issuers(statement: &Statement) -> impl Iterator<Item = &str> {
    let fits = statement.actions.matches("sts:AssumeRoleWithWebIdentity");
    let principals = statement.principals.iter().filter(move |principals| fits && !principals.negated);
    principals.flat_map(|names| names.federated()).filter_map(|arn| Some(arn.split_once(":oidc-provider/")?.1))
}

fn is_on_claim(test: &Condition, issuer: &str, claim: &str) -> bool {
    test.is_on(&format!("{issuer}:{claim}"))
}

/// Exact subjects, and patterns that stay inside one GitHub owner or Kubernetes namespace. A wider pattern is a
/// finding about the role, not a workload.
fn named_subjects(test: &Condition) -> impl Iterator<Item = &str> {
    let is_pattern = test.operator.trim_start_matches("ForAnyValue:") == "StringLike";
    let narrow = test.values.iter().map(String::as_str).filter(move |value| {
        let fixed = value.split(['*', '?']).next().unwrap_or_default();
        let in_namespace = fixed.strip_prefix("system:serviceaccount:").is_some_and(|rest| rest.contains(':'));
        is_pattern && (in_namespace || (fixed.starts_with("repo:") && fixed.contains('/')))
    });
    test.exact_values().chain(narrow).unique()
}

/// The Deny statements that may apply to a subject.
fn denials<'a>(trust: &'a Policy, issuer: &'a str, subject: &'a str) -> impl Iterator<Item = &'a Statement> {
    trust.with_effect(Effect::Deny).filter(move |deny| {
        let names_anyone = deny.actions.matches("sts:AssumeRoleWithWebIdentity")
            && deny.principals.iter().flat_map(|names| names.by_kind.values().flatten()).any(|name| name == "*");
        let misses = |test: &Condition| {
            is_subject_list(test, issuer) && !test.values.iter().any(|value| globs_overlap(value, subject))
        };
        (names_anyone || oidc_issuers(deny).contains(&issuer)) && !deny.conditions.iter().any(misses)
    })
}

fn surely_denies(deny: &Statement, issuer: &str, subject: &str) -> bool {
    let covers = |test: &Condition| test.values.iter().any(|value| glob_covers(value, subject));
    deny.conditions.iter().all(|test| is_subject_list(test, issuer) && covers(test))
}

fn is_subject_list(test: &Condition, issuer: &str) -> bool {
    is_on_claim(test, issuer, "sub") && matches!(test.operator.as_str(), "StringEquals" | "StringLike")
}
