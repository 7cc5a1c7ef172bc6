//! Each rule, and what happens when its matches collide.

use selvage_correlation_rules::{CorrelationSettings, Linker, MAX_CLASS_SIZE, RULES};
use selvage_domain::EntityType::{Connection, Credential, Identity, Resource, Workload};
use selvage_domain::{Entity, EntityStatus};
use serde_json::json;

use crate::estate::*;

const NONE: [&str; 0] = [];
const PROVIDER: &str = "arn:aws:iam::111111111111:saml-provider/entra";

fn saml_role(condition: serde_json::Value) -> Entity {
    let trust = json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithSAML", "Principal": {"Federated": PROVIDER},
        "Condition": condition});
    role("role", HOME, trust, None)
}

#[test]
fn an_oidc_trust_merges_and_only_the_trusted_direction_is_configured() {
    let linked = link(&[federated_role("role", "t", &["K"]), sp("sp", "k")]);
    assert_eq!(linked.hops(), ["role = sp: inferred", "sp = role: configured"]);
    assert_eq!(linked.canonical_ids[&id("sp")], id("role"));
}

#[test]
fn another_tenant_or_a_blank_key_links_nothing() {
    let estate = [federated_role("role", "other", &["k"]), sp("sp", "k"), sp("blank", " "), client("client", " ")];
    assert_eq!(link(&estate).hops(), NONE);
}

#[test]
fn a_saml_trust_with_a_further_condition_is_conditional() {
    let role = saml_role(json!({"StringEquals": {"SAML:sub": "k", "aws:SourceVpc": "vpc-1"}}));
    assert_eq!(link(&[role, sp("sp", "k")]).hops(), ["role = sp: inferred", "sp = role: conditional"]);
}

#[test]
fn an_oauth_clients_direction_decides_which_hop_is_configured() {
    for (direction, expected) in [
        (None, ["client = sp: configured", "sp = client: configured"]),
        (Some("outbound"), ["client = sp: configured", "sp = client: inferred"]),
        (Some("inbound"), ["client = sp: inferred", "sp = client: configured"]),
    ] {
        let client = entity("client", Credential, "servicenow", json!({"client_id": "K", "direction": direction}));
        assert_eq!(link(&[client, sp("sp", "k")]).hops(), expected);
    }
}

#[test]
fn of_two_roles_that_trust_one_principal_one_merges_and_both_are_reached() {
    let linked = link(&[federated_role("r2", "t", &["k"]), federated_role("r1", "t", &["k"]), sp("sp", "k")]);
    assert_eq!(linked.hops(), ["r1 = sp: inferred", "sp = r1: configured", "sp AUTHENTICATES_TO r2: configured"]);
    assert_eq!(linked.audit(), ["lost_collision: r2 sp"]);
}

#[test]
fn one_role_never_fuses_two_principals() {
    let linked = link(&[federated_role("role", "t", &["z", "a"]), sp("s1", "z"), sp("s2", "a")]);
    assert_eq!(linked.classes(), ["role s1"]);
    assert!(linked.hops().contains(&"s2 AUTHENTICATES_TO role: configured".to_owned()));
}

#[test]
fn one_email_is_one_person_until_a_connector_has_it_twice() {
    let mut people =
        vec![person("a", "aws", "HR@x.com"), person("e1", "entra_id", "hr@X.com"), person("s", "sn", "hr@x.com")];
    assert_eq!((link(&people).links.len(), link(&people).classes()), (3, vec!["a e1 s".to_owned()]));

    people.push(person("e2", "entra_id", "hr@x.com"));
    assert_eq!(link(&people).hops(), NONE);
    assert_eq!(link(&people).audit(), ["ambiguous: a e1 e2 s"]);

    let settled = settings(json!({"blocklist": [block("e2", "a"), block("s", "e2")]}));
    assert_eq!(link_with(&settled, &people).classes(), ["a e1 s"]);
}

#[test]
fn an_endpoint_is_ambiguous_only_when_several_resources_have_it() {
    let mut estate =
        vec![endpoint("c1", Connection, "x"), endpoint("c2", Connection, "x"), endpoint("r1", Resource, "x")];
    assert_eq!(link(&estate).hops(), ["c1 CONNECTS_TO r1: conditional", "c2 CONNECTS_TO r1: conditional"]);

    estate.push(endpoint("r2", Resource, "x"));
    assert_eq!(link(&estate).hops(), NONE);
    assert_eq!(link(&estate).audit(), ["ambiguous: c1 r1 r2", "ambiguous: c2 r1 r2"]);
}

#[test]
fn a_client_id_in_the_environment_links_only_when_enabled_and_unique() {
    let enabled = settings(json!({"rules": {"mcp-server-to-entra-sp": {"enabled": true}}}));
    let server = entity("mcp", Workload, "aws_iam", json!({"environment": {"ENTRA_CLIENT_ID": "k"}}));
    let estate = [server, sp("s1", "k"), sp("s2", "k")];

    assert_eq!(link(&estate[..2]).hops(), NONE);
    assert_eq!(link_with(&enabled, &estate[..2]).hops(), ["mcp AUTHENTICATES_TO s1: conditional"]);
    assert_eq!(link_with(&enabled, &estate).hops(), NONE);
}

#[test]
fn a_federated_credential_leads_from_the_role_to_the_principal_or_application() {
    let credentials = json!({"federated_credentials":
        [{"issuer": "https://a.tokens.sts.global.api.aws", "subject": arn(HOME, "role")}]});
    let holders =
        [("app", Credential), ("sp", Identity)].map(|(name, kind)| entity(name, kind, "entra_id", credentials.clone()));
    let linked = link(&[&holders[..], &[role("role", HOME, json!([]), None)]].concat());
    assert_eq!(linked.hops(), ["role AUTHENTICATES_TO app: configured", "role AUTHENTICATES_TO sp: configured"]);
}

#[test]
fn what_is_listed_under_an_object_id_leads_to_that_application_alone() {
    let application = |name, key: &str, id| entity(name, Credential, "entra_id", json!({key: id}));
    let estate = [
        application("listed", "listed_under_id", "AB"),
        application("app", "application_object_id", "ab"),
        application("other", "application_object_id", "cd"),
    ];
    assert_eq!(link(&estate).hops(), ["listed AUTHENTICATES_AS app: configured"]);
}

#[test]
fn an_app_role_leads_to_a_role_that_trusts_its_provider() {
    let app_role = |name, provider| {
        entity(
            name,
            Identity,
            "entra_id",
            json!({"subtype": "app_role", "value": format!("{provider},{}", arn(HOME, "role"))}),
        )
    };
    let estate = [app_role("good", PROVIDER.to_owned()), app_role("bad", format!("{PROVIDER}2")), saml_role(json!({}))];
    assert_eq!(link(&estate).hops(), ["good TRUSTED_BY role: conditional"]);
}

#[test]
fn trust_leads_one_way_and_mutual_trust_is_two_correlations() {
    let b = role("b", AWAY, trusts(&arn(HOME, "a")), Some(may_assume("*")));
    assert_eq!(link(&[role("a", HOME, json!([]), None), b.clone()]).hops(), ["a TRUSTED_BY b: conditional"]);

    let mutual = link(&[role("a", HOME, trusts(&arn(AWAY, "b")), None), b]);
    assert_eq!(mutual.hops(), ["a TRUSTED_BY b: conditional", "b TRUSTED_BY a: configured"]);
    assert_eq!((mutual.links.len(), mutual.classes().len()), (2, 0));
}

#[test]
fn an_account_trust_admits_only_those_whose_policies_allow_it() {
    let hops = |trust| {
        let allowed = role("allowed", HOME, json!([]), Some(may_assume(&arn(AWAY, "target"))));
        link(&[allowed, role("idle", HOME, json!([]), Some(json!([]))), role("target", AWAY, trust, None)]).hops()
    };
    let mut with_mfa = trusts(HOME);
    with_mfa["Condition"] = json!({"Bool": {"aws:MultiFactorAuthPresent": true}});

    assert_eq!(hops(trusts(HOME)), ["allowed TRUSTED_BY target: configured"]);
    assert_eq!(hops(with_mfa), ["allowed TRUSTED_BY target: conditional"]);
}

#[test]
fn a_session_matches_its_role_whatever_the_path() {
    let target = role("target", HOME, trusts(&format!("arn:aws:sts::{HOME}:assumed-role/app/ci")), None);
    assert_eq!(
        link(&[role("team/app", HOME, json!([]), None), target]).hops(),
        ["team/app TRUSTED_BY target: configured"]
    );
}

#[test]
fn a_stale_entity_keeps_its_links_and_a_removed_one_loses_them() {
    let mut linker = Linker::new(&tenant(), &CorrelationSettings::default());
    let made = linker.apply(&[sp("sp", "k"), client("client", "k")], &[]);
    assert!(linker.apply(&[Entity { status: EntityStatus::Stale, ..sp("sp", "k") }], &[]).is_empty());

    let lost = linker.apply(&[Entity { status: EntityStatus::Removed, ..sp("sp", "k") }], &[]);
    assert_eq!((&lost.links[0].before, &lost.links[0].after), (&made.links[0].after, &None));
    assert_eq!(linker.apply(&[sp("sp", "k")], &[]), made);
}

#[test]
fn a_key_shared_by_a_crowd_gives_output_in_proportion_to_the_crowd() {
    const CROWD: usize = 10_000;
    let crowd = |make: fn(&str, usize) -> Entity| link(&Vec::from_iter((0..CROWD).map(|n| make(&n.to_string(), n))));

    let one_directory = crowd(|name, _| person(name, "entra_id", "a@x.com"));
    assert_eq!((one_directory.links.len(), one_directory.setbacks.len()), (0, CROWD / MAX_CLASS_SIZE));
    let both_sides = crowd(|name, n| if n % 2 == 0 { sp(name, "k") } else { client(name, "k") });
    assert_eq!((both_sides.links.len(), both_sides.setbacks.len()), (0, CROWD / MAX_CLASS_SIZE));
    let endpoints = crowd(|name, n| endpoint(name, [Connection, Resource][n % 2], "x"));
    assert_eq!((endpoints.links.len(), endpoints.setbacks.len()), (0, CROWD / 2));
    let one_principal = crowd(|name, n| if n == 0 { sp(name, "k") } else { client(name, "k") });
    assert_eq!(one_principal.links.len(), 1 + 2 * (CROWD - 2));
}

#[test]
fn no_class_grows_past_the_limit() {
    let people: Vec<_> = (10..37).map(|n| person(&format!("p{n}"), &format!("c{n}"), "a@x.com")).collect();
    let linked = link(&people);
    assert_eq!(Vec::from_iter(linked.classes().iter().map(|class| class.split(' ').count())), [MAX_CLASS_SIZE, 2]);

    let bridge = settings(json!({"manual_links": [{"entity_ids": [id("p10"), id("sp")], "kind": "SAME_ENTITY"}]}));
    let crowded = link_with(&bridge, &[&people[..MAX_CLASS_SIZE], &[sp("sp", "k")]].concat());
    assert!(!crowded.canonical_ids.contains_key(&id("p34")));
    assert!(crowded.audit().contains(&"class_too_large: p10 p34".to_owned()));
}

#[test]
fn the_manual_names_every_rule_and_key_type() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/stitching.md")).unwrap();
    for rule in RULES {
        let key_types = [rule.source_a, rule.source_b].into_iter().flat_map(|side| side.extractor.key_types);
        for name in key_types.chain([&rule.id]) {
            assert!(manual.contains(&format!("`{name}`")), "docs/stitching.md lacks `{name}`");
        }
    }
}
