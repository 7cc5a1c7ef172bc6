//! Which value survives a merge.

use itertools::Itertools;
use selvage_correlation_rules::CanonicalView;
use selvage_domain::{Claim, EntityType, Time};
use serde_json::{Value, json};

use crate::estate::*;

fn claims() -> [Claim; 3] {
    let dated = |millis, name: &str, claim| Claim {
        first_seen_at: Time::from_millis(millis),
        display_name: Some(name.into()),
        ..claim
    };
    let aws =
        json!({"resource_key": "first", "trust_policy": {}, "tags": {"team": "hr", "env": "prod"}, "note": "old"});
    let entra = json!({"app_id": "ab", "email": "entra@x.com", "tags": {"env": "test"}, "note": "new"});
    let okta = json!({"app_id": "AB", "email": "okta@x.com", "resource_key": "second", "note": null});
    [
        dated(1, "oldest", claim("a", EntityType::Role, "aws_iam", aws)),
        dated(2, "newest", claim("b", EntityType::Identity, "entra_id", entra)),
        dated(3, " ", claim("c", EntityType::Credential, "okta", okta)),
    ]
}

fn view(claims: &[Claim], document: Value) -> CanonicalView {
    CanonicalView::of(&claims.iter().collect_vec(), &settings(document)).unwrap()
}

#[test]
fn each_property_follows_its_policy_in_any_order() {
    let merged = view(&claims(), json!({}));
    let expected = json!({"app_id": "ab", "email": "entra@x.com", "note": "new", "resource_key": "first",
        "tags": {"env": ["prod", "test"], "team": "hr"}});

    assert_eq!(Value::from(merged.properties.to_map()), expected);
    assert_eq!(
        (merged.id, merged.entity_type, merged.display_name.as_str()),
        (id("a"), EntityType::Identity, "newest")
    );
    assert_eq!(merged.conflicts, ["email", "note", "resource_key"]);
    assert_eq!(merged.property_provenance["trust_policy"].source.contributing_entity_id, id("a"));
    assert!(claims().into_iter().permutations(3).all(|order| view(&order, json!({})) == merged));
}

#[test]
fn a_tenant_can_choose_whose_email_wins() {
    let merged =
        view(&claims(), json!({"rule_params": {"human-identity-by-email": {"authoritative_sources": ["okta"]}}}));
    assert_eq!(merged.properties.text("email").as_deref(), Some("okta@x.com"));
}

#[test]
fn a_lineage_record_names_the_row_behind_its_fields() {
    let mut claims = claims();
    claims[1]
        .lineage_records
        .push(serde_json::from_value(json!({"source_record_id": "row-7", "fields": ["email"]})).unwrap());
    let lineage = view(&claims, json!({})).property_provenance;
    assert_eq!(["email", "note"].map(|property| lineage[property].source.source_record_id.as_str()), ["row-7", "b"]);
}
