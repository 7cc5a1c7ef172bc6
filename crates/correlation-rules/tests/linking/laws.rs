//! What holds for every estate. Keys and names come from small pools, so that collisions are the rule.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use selvage_correlation_rules::{CorrelationSettings, Linker};
use selvage_domain::scan::CorrelationKey;
use selvage_domain::{Entity, EntityStatus, EntityType};
use selvage_extractors::{Record, caller, trusting_role};
use serde_json::{Value, json};

use crate::estate::*;

const NAMES: &[&str] = &["a", "ab", "b", "c", "d", "e", "f", "g", "h", "i"];
const KEYS: &[&str] = &["k", "l", "m"];
const SETS: &[&str] = &["s", "t"];
const ACCOUNTS: &[&str] = &[HOME, AWAY];

fn any_arn() -> impl Strategy<Value = String> {
    (select(ACCOUNTS), select(NAMES)).prop_map(|(account, name)| arn(account, name))
}

fn any_pattern() -> impl Strategy<Value = String> {
    let pattern = (select(&[HOME, AWAY, "*", "1*", "${aws:PrincipalAccount}"][..]), select(&["*", "a*", "a", "?"][..]));
    prop_oneof![
        any_arn(),
        pattern.prop_map(|(account, name)| arn(account, name)),
        select(&["*", "arn:aws:*"][..]).prop_map(str::to_owned)
    ]
}

fn any_trust() -> impl Strategy<Value = Value> {
    let principal = prop_oneof![any_arn(), select(&[HOME, AWAY, "*"][..]).prop_map(str::to_owned)];
    let condition =
        prop::option::weighted(0.3, (select(&["ArnLike", "StringEquals", "ArnNotLike"][..]), vec(any_pattern(), 1..3)));
    (principal, prop::bool::weighted(0.1), condition).prop_map(|(principal, denies, condition)| {
        let mut statement = trusts(&principal);
        statement["Effect"] = if denies { "Deny" } else { "Allow" }.into();
        statement["Condition"] =
            json!(condition.map(|(operator, values)| json!({operator: {"aws:PrincipalArn": values}})));
        statement
    })
}

fn any_role() -> impl Strategy<Value = Entity> {
    let own = (
        select(&["Allow", "Allow", "Allow", "Deny"][..]),
        select(&["Resource", "Resource", "NotResource"][..]),
        any_pattern(),
    );
    let own = own.prop_map(|(effect, element, pattern)| json!({"Effect": effect, "Action": "sts:*", element: pattern}));
    (select(NAMES), select(ACCOUNTS), vec(any_trust(), 0..3), prop::option::weighted(0.8, vec(own, 0..3)))
        .prop_map(|(name, account, trust, own)| role(name, account, trust.into(), own.map(Value::from)))
}

/// An id has one source system for good, so the sets have names that nothing else takes.
fn any_of_identity_center() -> impl Strategy<Value = Entity> {
    let (names, accounts, sets, titles) = (select(NAMES), select(ACCOUNTS), select(SETS), select(&KEYS[..2]));
    (names, accounts, sets, titles, 0..4).prop_map(|(name, account, set, title, shape)| match shape {
        0 => permission_set(set, title),
        1 => Entity { status: EntityStatus::Removed, ..permission_set(set, title) },
        2 => assigned_set(name, account, set),
        _ => reserved_role(name, account, title),
    })
}

fn any_entity() -> impl Strategy<Value = Entity> {
    let keyed = (select(NAMES), 0..8_usize, subsequence(KEYS, 1..=2)).prop_map(|(name, shape, keys)| {
        let (mut entity, key_type, declared): (_, _, fn(&str) -> String) = match shape {
            0 => return federated_role(name, "t", &keys),
            1 => (sp(name, keys[0]), "app_id", str::to_owned),
            2 => (client(name, keys[0]), "client_id", str::to_owned),
            3 | 4 => {
                let entity_type = [EntityType::Connection, EntityType::Resource][shape - 3];
                (endpoint(name, entity_type, keys[0]), "endpoint_uri", |key| format!("https://example.com/{key}"))
            }
            _ => (person(name, &format!("c{shape}"), &format!("{}@x.com", keys[0])), "email", |key| {
                format!("{key}@x.com")
            }),
        };
        entity
            .correlation_keys
            .extend(keys.get(1).map(|key| CorrelationKey { key_type: key_type.into(), value: declared(key) }));
        entity
    });
    prop_oneof![4 => keyed, 1 => any_role(), 2 => any_of_identity_center()]
}

fn any_settings() -> impl Strategy<Value = CorrelationSettings> {
    let blocked = subsequence(NAMES, 2).prop_map(|pair| block(pair[0], pair[1]));
    let manual = (subsequence(NAMES, 2..=3), select(&["SAME_ENTITY", "BRIDGES_TO"][..]))
        .prop_map(|(names, kind)| json!({"entity_ids": names.into_iter().map(id).collect_vec(), "kind": kind}));
    (vec(blocked, 0..8), vec(manual, 0..3))
        .prop_map(|(blocked, manual)| settings(json!({"blocklist": blocked, "manual_links": manual})))
}

fn estate_of(entities: impl Strategy<Value = Entity>) -> impl Strategy<Value = Vec<Entity>> {
    vec(entities, 5..25).prop_map(|entities| entities.into_iter().unique_by(|entity| entity.id).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn incremental_equals_full_after_every_change(
        settings in any_settings(),
        steps in vec((vec(prop_oneof![3 => any_entity(), 1 => any_role()], 0..6), subsequence(NAMES, 0..2)), 1..12),
    ) {
        let (mut linker, mut reported, mut live) = (Linker::new(&tenant(), &settings), Reported::default(), BTreeMap::new());
        for (changed, gone) in steps {
            let gone = gone.into_iter().map(id).collect_vec();
            reported.take(linker.apply(&changed, &gone));
            live.extend(changed.into_iter().map(|entity| (entity.id, entity)));
            live.retain(|id, _| !gone.contains(id));
            prop_assert_eq!(&reported, &link_with(&settings, &live.values().cloned().collect_vec()));
        }
    }

    #[test]
    fn the_order_of_arrival_never_matters(
        settings in any_settings(),
        (estate, shuffled) in estate_of(any_entity()).prop_flat_map(|estate| (Just(estate.clone()), Just(estate).prop_shuffle())),
    ) {
        let (mut linker, mut one_by_one) = (Linker::new(&tenant(), &settings), Reported::default());
        shuffled.chunks(1).for_each(|entity| one_by_one.take(linker.apply(entity, &[])));
        prop_assert_eq!(one_by_one, link_with(&settings, &estate));
    }

    #[test]
    fn a_blocked_pair_shares_no_class_and_no_link(settings in any_settings(), estate in estate_of(any_entity())) {
        let linked = link_with(&settings, &estate);
        for pair in &settings.blocklist {
            let [a, b] = [pair.entity_a, pair.entity_b].map(|end| *linked.canonical_ids.get(&end).unwrap_or(&end));
            prop_assert_ne!(a, b);
            prop_assert!(linked.links.values().all(|link| link.entity_ids != [pair.entity_a, pair.entity_b]));
        }
    }

    #[test]
    fn the_role_index_finds_what_checking_every_pair_finds(estate in estate_of(any_role())) {
        let can_assume = |from: &Entity, to: &Entity| {
            caller(&Record::new(from)).zip(trusting_role(&Record::new(to))).is_some_and(|(from, to)| from.can_assume(&to).is_ok())
        };
        let pairs = estate.iter().cartesian_product(&estate).filter(|(from, to)| from.id != to.id && can_assume(from, to));
        let naive: BTreeSet<_> = pairs.map(|(from, to)| (from.id, to.id)).collect();
        let indexed: BTreeSet<_> = link(&estate).links.values().map(|link| (link.hops[0].from_id, link.hops[0].to_id)).collect();
        prop_assert_eq!(indexed, naive);
    }
}
