//! The one link that needs no issuer.

use selvage_authority::linking::CollisionPolicy::AllMatch;
use selvage_authority::linking::{Effect, Extractor, Hop, Key, Pairing, Record, Rule, Side};
use selvage_domain::Assurance::Conditional;
use selvage_domain::EntityType::Identity;
use selvage_domain::{Confidence, EdgeType};
use selvage_system_aws::linking as aws;

pub(crate) const BY_ANNOTATION: &str = "kubernetes-service-account-to-aws-role";

/// Once the cluster's issuer is known, the evaluator closes this hop and follows the issuer.
pub const RULES: &[Rule] = &[Rule {
    id: BY_ANNOTATION,
    rank: 150,
    version: 1,
    description: "A Kubernetes service account, and the AWS role that it is annotated with, if that trusts its name",
    source_a: Side::new(&[crate::SOURCE], &[Identity], &ANNOTATED_ROLE),
    source_b: aws::principals(&aws::AWS_ROLE_TOKEN_SUBJECT),
    confidence: Confidence::Medium,
    on_collision: AllMatch,
    default_enabled: true,
    pairing: Pairing::AcrossSides,
    effect: Effect::BridgeFromA(
        &EdgeType::AUTHENTICATES_TO,
        Hop(Conditional, "the role trusts the service account's name, if this cluster is the issuer that it names"),
    ),
}];

static ANNOTATED_ROLE: Extractor = Extractor {
    id: "kubernetes_annotated_role",
    needs: "`namespace`, `name` and `aws_role_arn`",
    read: |record| Key::each(trusts(record).into_iter().flatten()),
    ..Extractor::PLAIN
};

/// The role with each usual way in which a trust names the service account.
fn trusts(account: &Record<'_>) -> Option<Vec<String>> {
    let (role, namespace, name) = (account.text("aws_role_arn")?, account.text("namespace")?, account.text("name")?);
    let ends = [format!("{namespace}:{name}"), format!("{namespace}:*"), format!("*:{name}"), "*:*".into(), "*".into()];
    let subjects = ends.into_iter().map(|end| format!("system:serviceaccount:{end}")).chain(["*".to_owned()]);
    Some(subjects.map(|subject| format!("{role} {subject}")).collect())
}
