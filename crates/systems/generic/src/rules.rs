//! The rules that link people and connections in any system.

use selvage_authority::linking::CollisionPolicy::{AllMatch, DropAllAmbiguous};
use selvage_authority::linking::{EMAIL_RULE_ID, Effect, Hop, Pairing, Rule, Side};
use selvage_domain::Assurance::{Conditional, Inferred};
use selvage_domain::EntityType::{Connection, HumanIdentity, Identity, Resource};
use selvage_domain::{Confidence, EdgeType};

use crate::endpoint::ENDPOINT_URI_NORMALIZED;
use crate::people::{EMAIL_LOWER, USER_EMAIL_TAG};

pub const RULES: &[Rule] = &[
    Rule {
        id: EMAIL_RULE_ID,
        rank: 50,
        version: 1,
        description: "People from different connectors who have the same email address",
        source_a: PEOPLE,
        source_b: PEOPLE,
        confidence: Confidence::High,
        on_collision: DropAllAmbiguous,
        default_enabled: true,
        pairing: Pairing::AcrossConnectors,
        effect: Effect::SameEntity { a_to_b: SAME_ADDRESS, b_to_a: SAME_ADDRESS },
    },
    Rule {
        id: "iam-user-to-person-by-email",
        rank: 55,
        version: 1,
        description: "An IAM user, and the people whose email address is its name or in its tags",
        source_a: Side::new(&[], &[Identity], &USER_EMAIL_TAG),
        source_b: PEOPLE,
        confidence: Confidence::High,
        on_collision: AllMatch,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::SameEntity { a_to_b: SAME_ADDRESS, b_to_a: SAME_ADDRESS },
    },
    Rule {
        id: "connection-endpoint-bridge",
        rank: 60,
        version: 1,
        description: "A connection, and the one resource that is served at its endpoint",
        source_a: Side::new(&[], &[Connection], &ENDPOINT_URI_NORMALIZED),
        source_b: Side::new(&[], &[Resource], &ENDPOINT_URI_NORMALIZED),
        confidence: Confidence::Medium,
        on_collision: DropAllAmbiguous,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::BridgeFromA(
            &EdgeType::CONNECTS_TO,
            Hop(Conditional, "the connection points at the resource's endpoint, if its credential is accepted there"),
        ),
    },
];

const PEOPLE: Side = Side::new(&[], &[HumanIdentity], &EMAIL_LOWER);
const SAME_ADDRESS: Hop = Hop(Inferred, "both records have the same email address");
