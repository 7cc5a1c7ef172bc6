//! `selvage collect okta`

use selvage_connectors::collect::OktaSource;

use super::variable;
use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(super) struct OktaArgs {
    /// Its name, such as `acme`, or its URL
    #[arg(long, alias = "org", value_name = "NAME", env = "OKTA_ORG_URL")]
    instance: String,
    /// Its name, when --instance is a URL on another domain
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// The key's id, if the service application has several
    #[arg(long, value_name = "ID", env = "OKTA_KEY_ID")]
    key_id: Option<String>,
}

impl OktaArgs {
    pub(super) fn source(self) -> Result<OktaSource> {
        let mut source =
            match (variable("OKTA_CLIENT_ID").zip(variable("OKTA_PRIVATE_KEY")), variable("OKTA_API_TOKEN")) {
                (Some((id, key)), _) => {
                    OktaSource::with_key(self.instance, id, &key.into(), self.key_id).map_err(Failure::bad_input)?
                }
                (None, Some(token)) => OktaSource::with_token(self.instance, token.into()),
                (None, None) => {
                    return Err(Failure::bad_input("set OKTA_API_TOKEN, or OKTA_CLIENT_ID and OKTA_PRIVATE_KEY"));
                }
            };
        source.name = self.name;
        Ok(source)
    }
}
