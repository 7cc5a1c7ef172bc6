//! What a tenant can change.

use selvage_correlation_rules::{Linker, MANUAL_RULE_ID};
use selvage_domain::{Entity, Time};
use serde_json::json;

use crate::estate::*;

const OIDC: &str = "aws-oidc-federation-to-entra-sp";

fn trio() -> [Entity; 3] {
    [federated_role("role", "t", &["k"]), sp("sp", "k"), client("client", "k")]
}

#[test]
fn a_blocked_pair_is_not_joined_through_a_third() {
    let linked = link_with(&settings(json!({"blocklist": [block("role", "client")]})), &trio());
    assert_eq!(linked.classes(), ["role sp"]);
    assert_eq!(linked.audit(), ["blocked_class: client sp"]);
}

#[test]
fn a_blocked_pair_leaves_a_collision_to_the_next() {
    let estate = [client("c1", "k"), client("c2", "k"), sp("sp", "k")];
    let linked = link_with(&settings(json!({"blocklist": [block("sp", "c1")]})), &estate);
    assert_eq!(linked.hops(), ["c2 = sp: configured", "sp = c2: configured"]);
    assert_eq!(linked.audit(), ["blocked: c1 sp"]);
}

#[test]
fn disabling_a_rule_takes_away_only_its_links() {
    let (all, without) = (link(&trio()), link_with(&settings(json!({"rules": {OIDC: {"enabled": false}}})), &trio()));
    assert_eq!((all.classes(), without.classes()), (vec!["client role sp".to_owned()], vec!["client sp".to_owned()]));
    assert!(without.links.iter().eq(all.links.iter().filter(|(_, link)| link.rule_id != OIDC)));
    assert_eq!(without.audit(), ["rule_disabled: "]);
    assert!(Linker::without_rules(&tenant()).apply(&trio(), &[]).is_empty());
}

#[test]
fn an_ignored_key_links_nothing() {
    let ignoring = settings(json!({"rule_params": {OIDC: {"ignored_keys": ["K"]}}}));
    assert_eq!(link_with(&ignoring, &trio()).classes(), ["client sp"]);
}

#[test]
fn manual_links_hold_between_the_entities_that_are_live() {
    let manual = settings(json!({"manual_links": [
        {"entity_ids": [id("gone"), id("a"), id("b")], "kind": "SAME_ENTITY"},
        {"entity_ids": [id("c"), id("a")], "kind": "AUTHENTICATES_TO"},
    ]}));
    let linked = link_with(&manual, &["a", "b", "c"].map(|name| sp(name, name)));
    assert_eq!(linked.hops(), ["a = b: inferred", "b = a: inferred", "c AUTHENTICATES_TO a: conditional"]);
    assert!(linked.links.values().all(|link| link.rule_id == MANUAL_RULE_ID));
}

#[test]
fn every_problem_is_listed_with_its_path() {
    let wrong = settings(json!({
        "rules": {"oidc": {"enabled": false}},
        "rule_params": {OIDC: {"authoritative_sources": ["okta"]}},
        "blocklist": [block("a", "b"), block("z", "z")],
        "manual_links": [
            {"entity_ids": [id("a"), id("b")], "kind": "SAME_ENTITY"},
            {"entity_ids": [id("a")], "kind": "BRIDGES_TO"},
            {"entity_ids": [id("a"), id("c")], "kind": "SAME_ENTITY"},
        ],
    }));
    let problems = wrong.problems();
    let paths: Vec<_> = problems.iter().filter_map(|problem| problem.split(':').next()).collect();
    assert_eq!(
        paths,
        ["rules.oidc", &format!("rule_params.{OIDC}"), "blocklist[1]", "manual_links[0]", "manual_links[1]"]
    );
}

#[test]
fn only_new_entries_take_the_new_author_whatever_they_claim() {
    let first = settings(json!({"blocklist": [block("a", "b")]})).signed(&settings(json!({})), "first", Time::EPOCH);
    let mut forged = block("a", "c");
    forged["created_by"] = "first".into();
    let second =
        settings(json!({"blocklist": [block("b", "a"), forged]})).signed(&first, "second", Time::from_millis(1));

    let authors: Vec<_> = second.blocklist.iter().map(|pair| (pair.created_by.as_deref(), pair.created_at)).collect();
    assert_eq!(authors, [(Some("first"), Some(Time::EPOCH)), (Some("second"), Some(Time::from_millis(1)))]);
}
