//! What runs as a role: functions, containers, instances, builds, state machines and agents.

mod agent_parts;
mod bedrock;
mod ec2;
mod ecs;
mod eks;
mod lambda;
mod services;
mod templates;

pub(super) mod formats {
    pub(crate) use super::agent_parts::{AGENT_PARTS, KNOWLEDGE_BASES};
    pub(crate) use super::bedrock::{ACTION_GROUPS, AGENTS};
    pub(crate) use super::ec2::INSTANCES;
    pub(crate) use super::ecs::{SERVICES, TASK_DEFINITIONS, TASKS};
    pub(crate) use super::eks::{ACCESS_ENTRIES, ACCESS_POLICIES, EKS_CLUSTERS, POD_IDENTITIES};
    pub(crate) use super::lambda::FUNCTIONS;
    pub(crate) use super::services::{BUILD_PROJECTS, GATEWAYS, RUNTIMES, STATE_MACHINES};
    pub(crate) use super::templates::{LAUNCH_CONFIGURATIONS, STACKS};
}

use selvage_connector_kit::{NodeBuilder, Record};
use selvage_domain::{EdgeType, EntityType};
use serde::de::DeserializeOwned;

pub(super) use ecs::family_of;

use super::folder::report_unread;
use super::tags::Tags;
use super::{AWS, SOURCE_SYSTEM, account_and_region};
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(super) struct Workload<'a> {
    pub(super) record: Record,
    pub(super) arn: &'a str,
    pub(super) name: &'a str,
    pub(super) subtype: &'static str,
    /// A role or an instance profile.
    pub(super) runs_as: Option<&'a Record>,
    pub(super) tags: Option<Tags>,
}

impl Workload<'_> {
    pub(super) fn claim(self, draft: &mut Draft) -> &mut NodeBuilder {
        if let Some(identity) = self.runs_as {
            draft.scan.edge(&self.record, EdgeType::RUNS_AS, identity);
        }
        let node = draft.scan.claim(&self.record).name(self.name).set("subtype", self.subtype).set("arn", self.arn);
        node.set("account_id", self.arn.split(':').nth(4)).set("region", self.arn.split(':').nth(3));
        node.set("tags", self.tags)
    }
}

/// By its ARN, or by the part of it that lasts.
pub(super) fn workload(id: &str) -> Record {
    Record::new(EntityType::Workload, SOURCE_SYSTEM, id)
}

pub(super) fn instance_profile(arn: &str) -> Record {
    workload(&arn.to_lowercase())
}

/// For replies that describe some of one region's workloads, and cannot show that they are all of them.
const fn described(
    id: &'static str,
    command: &'static str,
    read: fn(&Listing<'_>, &mut Draft) -> Result<(), ImportError>,
) -> Format {
    Format {
        system: &AWS,
        id,
        command,
        shape: Shape::Assigned,
        extent: Extent::Unknown,
        instance: account_and_region,
        read,
    }
}

/// The records of the calls that succeeded. The others are counted.
fn records<T: DeserializeOwned>(listing: &Listing<'_>, draft: &mut Draft) -> Result<Vec<T>, ImportError> {
    report_unread(listing, draft);
    listing.rows()
}

fn last_part(arn: &str) -> &str {
    arn.rsplit(['/', ':']).next().unwrap_or(arn)
}
