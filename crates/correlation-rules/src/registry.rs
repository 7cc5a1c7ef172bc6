//! Every rule. Where two links cannot both join a class, the rule that comes first here wins.

use selvage_domain::Assurance::{Conditional, Configured, Inferred};
use selvage_domain::EntityType::{Connection, Credential, HumanIdentity, Identity, Resource, Role, Workload};
use selvage_domain::{Confidence, Digest, EdgeType, EntityType, Hasher};
use selvage_extractors::{self as keys, Extractor};

use crate::rule::CollisionPolicy::{AllMatch, DropAllAmbiguous, FirstMatchWins};
use crate::rule::{Effect, Hop, Pairing, Rule, Side};

pub(crate) const EMAIL_RULE_ID: &str = "human-identity-by-email";

pub static RULES: &[Rule] = &[
    Rule {
        id: "aws-oidc-federation-to-entra-sp",
        version: 1,
        description: "An AWS role whose trust policy names an Entra service principal as its OIDC subject",
        source_a: aws(&keys::AWS_ROLE_OIDC_TRUST_SUBJECT),
        source_b: entra(&keys::ENTRA_SP_OBJECT_ID),
        confidence: Confidence::High,
        on_collision: FirstMatchWins,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::SameEntity {
            a_to_b: ROLE_TO_SERVICE_PRINCIPAL,
            b_to_a: Hop(Configured, "the role's trust policy names the service principal as its OIDC subject"),
        },
    },
    Rule {
        id: "aws-saml-federation-to-entra-sp",
        version: 1,
        description: "An AWS role whose trust policy names an Entra service principal as its SAML subject",
        source_a: aws(&keys::AWS_ROLE_SAML_TRUST_SUBJECT),
        source_b: entra(&keys::ENTRA_SP_OBJECT_ID),
        confidence: Confidence::High,
        on_collision: FirstMatchWins,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::SameEntity {
            a_to_b: ROLE_TO_SERVICE_PRINCIPAL,
            b_to_a: Hop(Configured, "the role's trust policy names the service principal as its SAML subject"),
        },
    },
    Rule {
        id: "servicenow-oauth-to-entra-sp",
        version: 1,
        description: "A ServiceNow OAuth client whose client id is an Entra service principal's app id",
        source_a: side(&["servicenow"], &[Identity, Credential], &keys::OAUTH_CLIENT_ID_LOWER),
        source_b: entra(&keys::ENTRA_APP_ID_LOWER),
        confidence: Confidence::High,
        on_collision: FirstMatchWins,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::SameEntity { a_to_b: SAME_CLIENT_ID, b_to_a: SAME_CLIENT_ID },
    },
    Rule {
        id: "aws-cross-account-role-trust",
        version: 1,
        description: "An AWS role, and a role or user that can assume it from the same account or another",
        source_a: aws(&keys::EXTERNAL_PRINCIPAL_ARN),
        source_b: aws(&keys::ARN_CANONICAL),
        confidence: Confidence::High,
        on_collision: AllMatch,
        default_enabled: true,
        pairing: Pairing::AssumeRole,
        effect: Effect::BridgeFromB(EdgeType::TRUSTED_BY, Hop(Configured, "the role's trust policy names")),
    },
    Rule {
        id: EMAIL_RULE_ID,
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
        id: "connection-endpoint-bridge",
        version: 1,
        description: "A connection, and the one resource that is served at its endpoint",
        source_a: side(ANY, &[Connection], &keys::ENDPOINT_URI_NORMALIZED),
        source_b: side(ANY, &[Resource], &keys::ENDPOINT_URI_NORMALIZED),
        confidence: Confidence::Medium,
        on_collision: DropAllAmbiguous,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::BridgeFromA(
            EdgeType::CONNECTS_TO,
            Hop(Conditional, "the connection points at the resource's endpoint, if its credential is accepted there"),
        ),
    },
    Rule {
        id: "mcp-server-to-entra-sp",
        version: 1,
        description: "A workload, and the one Entra service principal whose app id is its ENTRA_CLIENT_ID",
        source_a: side(ANY, &[Workload], &keys::ENV_ENTRA_CLIENT_ID),
        source_b: entra(&keys::ENTRA_APP_ID_LOWER),
        confidence: Confidence::Medium,
        on_collision: DropAllAmbiguous,
        default_enabled: false,
        pairing: Pairing::AcrossSides,
        effect: Effect::BridgeFromA(
            EdgeType::AUTHENTICATES_TO,
            Hop(Conditional, "ENTRA_CLIENT_ID names the service principal, if the workload also holds its credential"),
        ),
    },
    Rule {
        id: "entra-federated-credential-to-aws-role",
        version: 1,
        description: "An Entra application or service principal with a federated credential for an AWS role",
        source_a: side(&["entra_id"], &[Identity, Credential], &keys::ENTRA_FEDERATED_AWS_SUBJECT),
        source_b: aws(&keys::ARN_CANONICAL),
        confidence: Confidence::High,
        on_collision: AllMatch,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::BridgeFromB(
            EdgeType::AUTHENTICATES_TO,
            Hop(Configured, "a federated credential accepts tokens that AWS issues to the role"),
        ),
    },
    Rule {
        id: "entra-app-role-to-aws-role",
        version: 1,
        description: "An Entra app role, and the AWS role that it signs its assignees in to through SAML",
        source_a: entra(&keys::ENTRA_APP_ROLE_AWS_PAIR),
        source_b: aws(&keys::AWS_ROLE_SAML_PAIR),
        confidence: Confidence::High,
        on_collision: AllMatch,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::BridgeFromA(
            EdgeType::TRUSTED_BY,
            Hop(Conditional, "the app role names the role and a SAML provider it trusts, if that provider is this app"),
        ),
    },
    Rule {
        id: "entra-object-id-to-application",
        version: 1,
        description: "Owners or credentials that were listed under an object id, and the Entra application that has it",
        source_a: side(&["entra_id"], &[Credential], &keys::ENTRA_LISTED_APPLICATION_ID),
        source_b: side(&["entra_id"], &[Credential], &keys::ENTRA_APPLICATION_OBJECT_ID),
        confidence: Confidence::High,
        on_collision: AllMatch,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::BridgeFromA(EdgeType::AUTHENTICATES_AS, Hop(Configured, "that is the application's object id")),
    },
    Rule {
        id: "identity-center-assignment-to-aws-role",
        version: 1,
        description: "A permission set as it is assigned in an AWS account, and the role that it has there",
        source_a: side(&["aws_identity_center"], &[Identity], &keys::ASSIGNED_PERMISSION_SET),
        source_b: aws(&keys::AWS_ROLE_PERMISSION_SET),
        confidence: Confidence::High,
        on_collision: AllMatch,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::BridgeFromA(
            EdgeType::AUTHENTICATES_AS,
            Hop(Configured, "Identity Center made the role for this permission set"),
        ),
    },
    Rule {
        id: "servicenow-oidc-client-to-user",
        version: 1,
        description: "A ServiceNow OIDC client, and the integration account that its provider maps its tokens to",
        source_a: side(&["servicenow"], &[Identity], &keys::OIDC_CLIENT_USER_NAME),
        source_b: side(&["servicenow"], &[Credential], &keys::LOGIN_USER_NAME),
        confidence: Confidence::High,
        on_collision: AllMatch,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::BridgeFromA(
            EdgeType::AUTHENTICATES_VIA,
            Hop(Configured, "the client's id is the account's user name"),
        ),
    },
];

const ANY: &[&str] = &[];
const PEOPLE: Side = side(ANY, &[HumanIdentity], &keys::EMAIL_LOWER);
const ROLE_TO_SERVICE_PRINCIPAL: Hop =
    Hop(Inferred, "the role trusts the service principal, which does not show that the role can act as it");
const SAME_CLIENT_ID: Hop = Hop(Configured, "the OAuth client's id is the service principal's app id");
const SAME_ADDRESS: Hop = Hop(Inferred, "both records have the same email address");

/// Changes when a rule is added, removed, reordered or given a new version.
pub fn rule_set_hash() -> Digest {
    let add = |hasher: Hasher, rule: &Rule| hasher.part(rule.id).part(rule.version.to_be_bytes());
    Digest::from_hash(RULES.iter().fold(Hasher::new("rule set"), add))
}

const fn side(
    source_systems: &'static [&'static str],
    entity_types: &'static [EntityType],
    extractor: &'static Extractor,
) -> Side {
    Side { source_systems, entity_types, extractor }
}

const fn aws(extractor: &'static Extractor) -> Side {
    side(&["aws_iam"], &[Identity, Role], extractor)
}

const fn entra(extractor: &'static Extractor) -> Side {
    side(&["entra_id"], &[Identity], extractor)
}
