//! AWS, as the `aws` CLI, AWS Config and iam-collect write it.

mod folder;
mod iam;
mod identity_center;
pub(crate) mod masking;
pub(crate) mod operations;
mod organization;
mod outsiders;
mod resources;
mod tags;
mod tools;
mod workloads;

pub(crate) use folder::{
    Contents, Folder, MANIFEST, Manifest, Origin, SUBJECT_FIELD, SavedListing, error_code, partition_of,
};
use folder::{account, account_and_region};
pub(crate) use iam::DUMP_LISTS;
use itertools::Itertools;
pub(crate) use organization::POLICY_TYPES;
pub(crate) use outsiders::{OUTSIDERS, Outsider};
pub(crate) use resources::bucket_region;
use selvage_connector_kit::{Record, ids};
use serde::Deserialize;

use crate::import::{Draft, Format, System};

/// The kinds of scan, by name.
pub(crate) mod formats {
    pub(crate) use super::iam::{DUMP, ROLES};
    pub(crate) use super::identity_center::{ASSIGNMENTS, GROUPS, MEMBERSHIPS, PERMISSION_SETS, USERS};
    pub(crate) use super::organization::{ORGANIZATION, POLICY_DOCUMENTS};
    pub(crate) use super::resources::formats::*;
    pub(crate) use super::tags::{RESOURCES, TAGGED_RESOURCES};
    pub(crate) use super::tools::{CONFIG, IAM_COLLECT};
    pub(crate) use super::workloads::formats::*;
}

pub(crate) static FORMATS: &[&Format] = {
    use formats::*;
    &[
        &DUMP,
        &ROLES,
        &ORGANIZATION,
        &POLICY_DOCUMENTS,
        &BUCKETS,
        &KEYS,
        &SECRETS,
        &QUEUES,
        &TOPICS,
        &TABLES,
        &REPOSITORIES,
        &FUNCTIONS,
        &FUNCTION_POLICIES,
        &TASK_DEFINITIONS,
        &SERVICES,
        &TASKS,
        &INSTANCES,
        &EKS_CLUSTERS,
        &ACCESS_ENTRIES,
        &ACCESS_POLICIES,
        &POD_IDENTITIES,
        &STATE_MACHINES,
        &BUILD_PROJECTS,
        &STACKS,
        &LAUNCH_CONFIGURATIONS,
        &RUNTIMES,
        &GATEWAYS,
        &AGENTS,
        &ACTION_GROUPS,
        &AGENT_PARTS,
        &KNOWLEDGE_BASES,
        &TAGGED_RESOURCES,
        &RESOURCES,
        &USERS,
        &MEMBERSHIPS,
        &GROUPS,
        &ASSIGNMENTS,
        &PERMISSION_SETS,
        &CONFIG,
        &IAM_COLLECT,
    ]
};

static AWS: System = System { title: "AWS", connector_type: "aws" };

const SOURCE_SYSTEM: &str = "aws_iam";

/// The ARN of a role, user or group.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct PrincipalArn {
    text: String,
    record: Record,
}

impl TryFrom<String> for PrincipalArn {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self { record: ids::aws_principal(&text).ok_or("expected the ARN of a role, user or group")?, text })
    }
}

/// An ARN or a pattern, which need not exist.
fn claim_pattern(draft: &mut Draft, account: &str, pattern: &str) -> Record {
    let resource = ids::aws_resource(account, pattern);
    let name = if pattern == "*" { format!("* in {account}") } else { pattern.to_owned() };
    draft.scan.claim(&resource).name(name).set("arn", pattern).set("account_id", account);
    resource
}

/// The first few names, for a warning.
fn some_of(names: &[impl AsRef<str>]) -> String {
    let shown = names.iter().take(3).map(AsRef::as_ref).join(", ");
    if names.len() > 3 { format!("{shown} and {} more", names.len() - 3) } else { shown }
}
