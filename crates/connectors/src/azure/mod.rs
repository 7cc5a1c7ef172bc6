//! Azure and Foundry, as Resource Manager (ARM), the `az` CLI and a Foundry project's own API give them.

mod agents;
mod arm;
mod deny_assignments;
mod identities;
mod key_vaults;
mod logic_apps;
mod projects;
mod resources;
mod role_definitions;
mod roles;
mod workflows;

pub(crate) use agents::AGENTS;
pub(crate) use deny_assignments::DENY_ASSIGNMENTS;
pub(crate) use key_vaults::{KEY_VAULTS, claim as claim_vault, claim_policy as claim_access_policy};
pub(crate) use logic_apps::{LOGIC_APPS, STANDARD_WORKFLOWS, claim as claim_logic_app};
pub(crate) use projects::{CONNECTIONS, PROJECTS, Project};
pub(crate) use resources::{HIERARCHY, RESOURCES, claim as claim_resource, claim_descendant};
pub(crate) use role_definitions::{ROLE_DEFINITIONS, built_in_id};
pub(crate) use roles::{ELIGIBLE_ROLES, ROLE_ASSIGNMENTS, Subscriptions};

use crate::import::{Format, System};

pub(crate) static FORMATS: &[&Format] = &[
    &KEY_VAULTS,
    &DENY_ASSIGNMENTS,
    &ELIGIBLE_ROLES,
    &STANDARD_WORKFLOWS,
    &identities::IDENTITY_CREDENTIALS,
    &RESOURCES,
    &HIERARCHY,
    &ROLE_ASSIGNMENTS,
    &ROLE_DEFINITIONS,
    &LOGIC_APPS,
    &PROJECTS,
    &CONNECTIONS,
    &AGENTS,
    &agents::RUNS,
];

static AZURE: System = System { title: "Azure", connector_type: "azure" };
static FOUNDRY: System = System { title: "Foundry", connector_type: "azure_foundry" };
