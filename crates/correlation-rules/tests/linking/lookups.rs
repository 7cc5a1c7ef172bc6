//! Rules whose key is partly in a third entity.

use itertools::Itertools;
use selvage_correlation_rules::{CorrelationSettings, Linker};
use selvage_domain::{Entity, EntityType};
use serde_json::json;

use crate::estate::*;

const LINKED: [&str; 1] = ["held AUTHENTICATES_AS role: configured"];

fn parts() -> [Entity; 3] {
    [assigned_set("held", HOME, "set"), permission_set("set", "Read_Only"), reserved_role("role", HOME, "Read_Only")]
}

#[test]
fn an_assignment_meets_its_role_when_the_last_of_the_three_comes() {
    for order in parts().into_iter().permutations(3) {
        let (mut linker, mut reported) = (Linker::new(&tenant(), &CorrelationSettings::default()), Reported::default());
        for entity in order {
            assert!(reported.links.is_empty());
            reported.take(linker.apply(&[entity], &[]));
        }
        assert_eq!(reported.hops(), LINKED);
        reported.take(linker.apply(&[], &[id("set")]));
        assert!(reported.links.is_empty());
    }
}

#[test]
fn an_assignment_leads_to_no_other_account_set_or_look_alike_role() {
    let look_alike = json!({"arn": arn(HOME, "AWSReservedSSO_Read_Only_0123abcd")});
    let others = [
        reserved_role("abroad", AWAY, "Read_Only"),
        reserved_role("shorter", HOME, "Read"),
        permission_set("unassigned", "Read"),
        entity("look-alike", EntityType::Identity, "aws_iam", look_alike),
    ];
    assert_eq!(link(&[&parts()[..], &others].concat()).hops(), LINKED);
}
