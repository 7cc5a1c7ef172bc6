//! Why not?

use selvage_correlation_rules::{Concluded, Verdict, explain};
use selvage_domain::Entity;
use serde_json::{Value, json};

use crate::estate::*;

const OIDC: &str = "aws-oidc-federation-to-entra-sp";

/// What one rule says of the estate's first two entities.
fn answers(rule_id: &str, document: Value, estate: &[Entity]) -> Vec<(Verdict, String)> {
    let settings = settings(document);
    let reported = link_with(&settings, estate);
    let (links, setbacks) =
        (Vec::from_iter(reported.links.into_values()), Vec::from_iter(reported.setbacks.into_values()));
    let concluded = Concluded { links: &links, setbacks: &setbacks, looked_up: estate };
    let explained = explain(&estate[0], &estate[1], &settings, concluded);
    explained.into_iter().filter(|one| one.rule_id == rule_id).map(|one| (one.verdict, one.reason)).collect()
}

#[test]
fn each_thing_that_stops_a_link_is_named() {
    let role = |tenant, key| federated_role("role", tenant, &[key]);
    let verdict = |document, others: &[Entity]| answers(OIDC, document, &[&[sp("sp", "k")], others].concat())[0].0;

    assert_eq!(verdict(json!({}), &[role("t", "k")]), Verdict::Linked);
    assert_eq!(verdict(json!({}), &[client("client", "k")]), Verdict::NotApplicable);
    assert_eq!(verdict(json!({}), &[role("t", "")]), Verdict::MissingProperty);
    assert_eq!(verdict(json!({}), &[role("t", "other")]), Verdict::DifferentKeys);
    assert_eq!(verdict(json!({}), &[role("other", "k")]), Verdict::DifferentTenants);
    assert_eq!(verdict(json!({}), &[role("t", "k"), federated_role("earlier", "t", &["k"])]), Verdict::LostCollision);
    assert_eq!(verdict(json!({"blocklist": [block("sp", "role")]}), &[role("t", "k")]), Verdict::Blocked);
    assert_eq!(verdict(json!({"rules": {OIDC: {"enabled": false}}}), &[role("t", "k")]), Verdict::RuleDisabled);
    assert_eq!(
        verdict(json!({"rule_params": {OIDC: {"ignored_keys": ["k"]}}}), &[role("t", "k")]),
        Verdict::IgnoredKey
    );
}

#[test]
fn a_duplicate_elsewhere_explains_two_people_who_match() {
    let people = [person("a", "aws", "a@x.com"), person("b", "sn", "a@x.com"), person("c", "sn", "a@x.com")];
    let verdicts: Vec<_> =
        answers("human-identity-by-email", json!({}), &people).into_iter().map(|one| one.0).collect();
    assert_eq!(verdicts, [Verdict::Ambiguous]);
}

#[test]
fn the_missing_half_of_a_trust_is_named_for_each_direction() {
    let roles = [role("target", AWAY, trusts(HOME), None), role("caller", HOME, trusts(HOME), Some(json!([])))];
    let reasons: Vec<_> =
        answers("aws-cross-account-role-trust", json!({}), &roles).into_iter().map(|one| one.1).collect();
    assert_eq!(
        reasons,
        [
            "`caller` cannot assume `target`: the role's trust policy admits the caller, but none of the caller's \
             policies allows sts:AssumeRole on it",
            "`target` cannot assume `caller`: the role's trust policy names neither the caller nor its account",
        ]
    );
}

#[test]
fn an_assignment_without_its_permission_set_says_what_to_import() {
    let answer = |more: &[Entity]| {
        let estate = [&[assigned_set("held", HOME, "set"), reserved_role("role", HOME, "Admin")], more].concat();
        answers("identity-center-assignment-to-aws-role", json!({}), &estate).remove(0)
    };
    assert!(answer(&[]).1.contains("describe-permission-set"));
    assert_eq!(answer(&[permission_set("set", "Other")]).0, Verdict::DifferentKeys);
    assert_eq!(answer(&[permission_set("set", "Admin")]).0, Verdict::Linked);
}
