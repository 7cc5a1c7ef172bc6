//! The keys by which AWS's principals are linked, and the rules that link AWS to itself.

mod assuming;
mod federation;
mod identity_center;
mod principals;
mod rules;
mod trusts;

pub(crate) use assuming::{MESHES, meshes};
pub use federation::{
    AWS_ROLE_OIDC_TRUST_SUBJECT, AWS_ROLE_SAML_PAIR, AWS_ROLE_SAML_TRUST_SUBJECT, AWS_ROLE_TOKEN_SUBJECT,
    role_and_provider,
};
pub use identity_center::{ASSIGNED_PERMISSION_SET, AWS_ROLE_PERMISSION_SET};
pub(crate) use principals::trust_policy;
pub use principals::{ARN_CANONICAL, EXTERNAL_PRINCIPAL_ARN, caller, canonical_arn, is_role, trusting_role};
pub(crate) use rules::TRUST_RULE_ID;
pub use rules::{RULES, principals};
pub(crate) use trusts::trusts_of;
pub use trusts::{Trust, Trusted, aws_trusts};
