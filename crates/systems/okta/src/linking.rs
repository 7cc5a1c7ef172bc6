//! The rules that link Okta to AWS. A person's other accounts are linked by email, as anyone's are.

use selvage_authority::linking::CollisionPolicy::{AllMatch, DropAllAmbiguous};
use selvage_authority::linking::{Effect, Extractor, Hop, Key, Lookup, Pairing, Record, Rule, Side};
use selvage_domain::Assurance::{Configured, Inferred};
use selvage_domain::EntityType::{HumanIdentity, Identity, Resource};
use selvage_domain::{Confidence, EdgeType};
use selvage_system_aws::linking as aws;

use crate::SOURCE;

const TO_AWS: Rule = Rule {
    id: "okta-aws-role-to-aws-role",
    rank: 130,
    version: 1,
    description: "A role that Okta's AWS application assigns, and the AWS role of that name if it trusts the application",
    source_a: Side::new(&[SOURCE], &[Identity], &ASSIGNED_ROLE),
    source_b: aws::principals(&TRUSTING_ROLE),
    confidence: Confidence::High,
    on_collision: AllMatch,
    default_enabled: true,
    pairing: Pairing::AcrossSides,
    effect: Effect::BridgeFromA(
        &EdgeType::AUTHENTICATES_AS,
        Hop(Configured, "the role trusts the application's SAML provider"),
    ),
};

pub const RULES: &[Rule] = &[
    Rule {
        id: "identity-center-user-to-okta-user",
        rank: 46,
        version: 1,
        description: "An Identity Center user, and the Okta user that it was provisioned from through SCIM",
        source_a: Side::new(&["aws_identity_center"], &[HumanIdentity], &EXTERNAL_ID),
        source_b: Side::new(&[SOURCE], &[HumanIdentity], &USER_ID),
        confidence: Confidence::High,
        on_collision: DropAllAmbiguous,
        default_enabled: true,
        pairing: Pairing::AcrossSides,
        effect: Effect::SameEntity {
            a_to_b: Hop(Inferred, "it was provisioned from the Okta user, which does not show that it can act as that"),
            b_to_a: Hop(Configured, "Identity Center's user was provisioned from this one, and signs in through Okta"),
        },
    },
    TO_AWS,
    // Only an escalation leads to the application itself.
    Rule {
        id: "okta-aws-app-to-aws-role",
        rank: 140,
        description: "Okta's AWS application, and each AWS role that whoever administers it could assign",
        source_a: Side::new(&[SOURCE], &[Resource], &PROVIDER),
        ..TO_AWS
    },
];

static USER_ID: Extractor = Extractor {
    id: "okta_user_id",
    needs: "`okta_id`",
    read: |record| Key::each(record.text("okta_id")),
    normalise: user_id,
    ..Extractor::PLAIN
};

static EXTERNAL_ID: Extractor = Extractor {
    id: "okta_external_id",
    needs: "an Okta user's id in `external_ids`",
    read: |record| Key::each(record.get::<Vec<String>>("external_ids").unwrap_or_default()),
    ..USER_ID
};

static PROVIDER: Extractor = Extractor {
    id: "okta_saml_provider",
    needs: "`saml_provider_arn`",
    read: |record| Key::each(record.text("saml_provider_arn")),
    ..Extractor::PLAIN
};

static ASSIGNED_ROLE: Extractor = Extractor {
    id: "okta_assigned_role",
    needs: "`role_name`, and `saml_provider_arn` on itself or on its `app`",
    lookup: Some(Lookup { pointer: "app", subtype: "app" }),
    read: |record| Key::each(assigned(record)),
    ..Extractor::PLAIN
};

static TRUSTING_ROLE: Extractor = Extractor {
    id: "aws_role_saml_provider",
    needs: aws::AWS_ROLE_SAML_PAIR.needs,
    read: |record| aws::AWS_ROLE_SAML_PAIR.keys(record).into_iter().flat_map(by_provider).flatten().collect(),
    ..Extractor::PLAIN
};

/// Its letter case counts.
fn user_id(text: &str) -> Option<String> {
    (text.starts_with("00u") && text.len() == 20).then(|| text.to_owned())
}

/// A role in a connected account has the provider of the same name there.
fn assigned(role: &Record<'_>) -> Option<String> {
    let of_app = || Record::new(role.looked_up?).text("saml_provider_arn");
    let (provider, name) = (role.text("saml_provider_arn").or_else(of_app)?, role.text("role_name")?);
    let mut segments: Vec<_> = provider.splitn(6, ':').map(str::to_owned).collect();
    if let Some(account) = role.text("account_id") {
        *segments.get_mut(4)? = account;
    }
    Some(format!("{} {name}", segments.join(":")))
}

/// The provider, alone and with the role's name.
fn by_provider(pair: Key) -> Option<[Key; 2]> {
    let (role, provider) = pair.value.split_at(pair.value.rfind(",arn:")?);
    let (provider, name) = (&provider[1..], role.rsplit('/').next()?);
    Some([provider.to_owned(), format!("{provider} {name}")].map(|it| Key::new(it).resting_on(pair.doubt.clone())))
}
