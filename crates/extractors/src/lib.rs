//! The extractors of every system, under one name. Each reads match keys from entities.
//!
//! This crate must not know about settings or the entity on the other side.

#[cfg(test)]
mod tests;

pub use selvage_authority::linking::{Direction, Extractor, Key, Lookup, Record};
pub use selvage_system_aws::linking::{
    ARN_CANONICAL, ASSIGNED_PERMISSION_SET, AWS_ROLE_OIDC_TRUST_SUBJECT, AWS_ROLE_PERMISSION_SET, AWS_ROLE_SAML_PAIR,
    AWS_ROLE_SAML_TRUST_SUBJECT, EXTERNAL_PRINCIPAL_ARN, Trust, Trusted, aws_trusts, caller, trusting_role,
};
pub use selvage_system_generic::{EMAIL_LOWER, ENDPOINT_URI_NORMALIZED, USER_EMAIL_TAG};
pub use selvage_system_microsoft::{
    ENTRA_APP_ID_LOWER, ENTRA_APP_ROLE_AWS_PAIR, ENTRA_APPLICATION_OBJECT_ID, ENTRA_FEDERATED_AWS_SUBJECT,
    ENTRA_LISTED_APPLICATION_ID, ENTRA_SP_OBJECT_ID, ENV_ENTRA_CLIENT_ID,
};
pub use selvage_system_servicenow::{LOGIN_USER_NAME, OAUTH_CLIENT_ID_LOWER, OIDC_CLIENT_USER_NAME};
