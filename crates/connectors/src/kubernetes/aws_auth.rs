//! The ConfigMap by which an EKS cluster lets AWS's roles and users in.

use selvage_connector_kit::ids;
use serde::Deserialize;

use super::cluster::Cluster;
use crate::import::{Draft, ImportError, Listing, yaml};

pub(super) const NAME: &str = "aws-auth";

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigMap {
    data: Data,
}

/// Each is YAML.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    map_roles: String,
    map_users: String,
    map_accounts: String,
}

#[derive(Deserialize)]
struct Row {
    #[serde(
        alias = "rolearn",
        alias = "userarn",
        alias = "roleARN",
        alias = "userARN",
        alias = "roleArn",
        alias = "userArn"
    )]
    arn: String,
    username: Option<String>,
    groups: Option<Vec<String>>,
}

pub(super) fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let cluster = Cluster::claim(draft, &listing.instance);
    for page in &listing.pages {
        for ConfigMap { data } in page.rows()? {
            for (field, text) in [("mapRoles", data.map_roles), ("mapUsers", data.map_users)] {
                let lists =
                    yaml::values(&text).map_err(|reason| page.document.invalid(format!("{field}: {reason}")))?;
                for list in &lists {
                    page.read::<Vec<Row>>(0, list)?.iter().for_each(|row| row.claim(cluster, draft));
                }
            }
            if data.map_accounts.contains(|it: char| it.is_ascii_digit()) {
                draft.skip("lists of whole accounts, whose principals get no group");
            }
        }
    }
    Ok(())
}

impl Row {
    fn claim(&self, cluster: Cluster<'_>, draft: &mut Draft) {
        // The authenticator compares a session's ARN, which has no path.
        let has_path = self.arn.split_once(":role/").is_some_and(|(_, name)| name.contains('/'));
        match ids::aws_principal(&self.arn) {
            Some(_) if has_path => draft.skip("roles with a path, which aws-auth never matches"),
            Some(principal) => {
                let mapping = cluster.mapping(draft, NAME, &principal);
                cluster.map(draft, &mapping, self.username.as_deref(), self.groups.as_deref().unwrap_or_default());
                draft.take("roles and users of aws-auth");
            }
            None => draft.skip("rows of aws-auth that name no role or user"),
        }
    }
}
