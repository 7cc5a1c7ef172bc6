//! Reads match keys from entities. All the source-specific parsing that rules need is here.
//!
//! This crate must not know about rules, settings or the entity on the other side.

mod aws;
mod endpoint;
mod entra;
mod extractor;
mod federation;
mod identity_center;
mod lookup;
mod people;
mod record;
mod servicenow;
#[cfg(test)]
mod tests;
mod trusts;

pub use aws::{ARN_CANONICAL, EXTERNAL_PRINCIPAL_ARN, caller, trusting_role};
pub use endpoint::ENDPOINT_URI_NORMALIZED;
pub use entra::{
    ENTRA_APP_ID_LOWER, ENTRA_APP_ROLE_AWS_PAIR, ENTRA_APPLICATION_OBJECT_ID, ENTRA_FEDERATED_AWS_SUBJECT,
    ENTRA_LISTED_APPLICATION_ID, ENTRA_SP_OBJECT_ID, ENV_ENTRA_CLIENT_ID,
};
pub use extractor::{Direction, Extractor, Key};
pub use federation::{AWS_ROLE_OIDC_TRUST_SUBJECT, AWS_ROLE_SAML_PAIR, AWS_ROLE_SAML_TRUST_SUBJECT};
pub use identity_center::{ASSIGNED_PERMISSION_SET, AWS_ROLE_PERMISSION_SET};
pub use lookup::Lookup;
pub use people::EMAIL_LOWER;
pub use record::Record;
pub use servicenow::{LOGIN_USER_NAME, OAUTH_CLIENT_ID_LOWER, OIDC_CLIENT_USER_NAME};
pub use trusts::{Trust, Trusted, aws_trusts};
