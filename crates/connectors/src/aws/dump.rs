//! `aws iam get-account-authorization-details`: every user, group, role and policy of one account.

use std::collections::BTreeMap;
use std::time::Duration;

use selvage_aws_policy::Policy;
use selvage_connector_kit::{Record, ids};
use selvage_domain::scan::RunWindow;
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;

use super::policies::{Attachments, ManagedPolicy, Policies};
use super::role::{self, Role};
use super::tags::Tags;
use super::{AWS, PrincipalArn, SOURCE_SYSTEM};
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static DUMP: Format = Format {
    system: &AWS,
    id: "iam",
    command: "aws iam get-account-authorization-details",
    shape: Shape::Test(|document| DUMP_LISTS[..3].iter().any(|list| document.field(list).is_some())),
    extent: Extent::MarksGaps,
    instance: super::account,
    read,
};

pub(crate) const DUMP_LISTS: [&str; 4] = ["UserDetailList", "GroupDetailList", "RoleDetailList", "Policies"];

/// How far back IAM reports a role's last use.
const TRACKING_PERIOD: Duration = Duration::from_secs(400 * 24 * 60 * 60);

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct Dump {
    user_detail_list: Vec<User>,
    group_detail_list: Vec<Group>,
    role_detail_list: Vec<RoleDetail>,
    policies: Vec<ManagedPolicy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct User {
    arn: PrincipalArn,
    user_name: String,
    #[serde(default)]
    group_list: Vec<String>,
    #[serde(default)]
    tags: Tags,
    #[serde(flatten)]
    attachments: Attachments,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Group {
    arn: PrincipalArn,
    group_name: String,
    #[serde(flatten)]
    attachments: Attachments,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct RoleDetail {
    #[serde(default)]
    instance_profile_list: Vec<InstanceProfile>,
    role_last_used: Option<LastUse>,
    #[serde(flatten)]
    role: Role,
    #[serde(flatten)]
    attachments: Attachments,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct InstanceProfile {
    arn: String,
    instance_profile_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct LastUse {
    last_used_date: Option<String>,
    region: Option<String>,
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let (account, pages) = (listing.instance.as_str(), listing.rows::<Dump>()?);
    let policies = Policies::claim(draft, listing, pages.iter().flat_map(|page| &page.policies));
    let groups = pages.iter().flat_map(|page| &page.group_detail_list);
    let groups: BTreeMap<_, _> = groups.map(|group| (group.group_name.to_lowercase(), group)).collect();

    for group in groups.values() {
        role::claim_principal(draft, account, &group.arn, &group.group_name, "iam_group");
        policies.attach(draft, &group.arn.record, &group.attachments);
        policies.summarise(draft, &group.arn.record, &group.attachments, &[]);
        draft.take("groups");
    }
    for user in pages.iter().flat_map(|page| &page.user_detail_list) {
        claim_user(draft, &policies, user, &groups);
    }
    for detail in pages.iter().flat_map(|page| &page.role_detail_list) {
        role::claim(draft, account, &detail.role);
        let role = &detail.role.arn.record;
        policies.attach(draft, role, &detail.attachments);
        let effective = policies.summarise(draft, role, &detail.attachments, &[]);
        set_sts_policy(draft, role, effective);
        claim_instance_profiles(draft, account, detail);
        record_last_use(draft, detail);
    }
    if pages.iter().flat_map(|page| &page.role_detail_list).any(|detail| detail.role_last_used.is_some()) {
        let window_end = listing.batch.options.scanned_at();
        let window_start = window_end.minus(TRACKING_PERIOD);
        draft.windows.push(RunWindow { source: "role_last_used".into(), window_start, window_end });
    }
    Ok(())
}

fn claim_user(draft: &mut Draft, policies: &Policies<'_>, user: &User, groups: &BTreeMap<String, &Group>) {
    let record = &user.arn.record;
    role::claim_principal(draft, policies.account, &user.arn, &user.user_name, "iam_user");
    draft.scan.claim(record).set("sensitivity", user.tags.sensitivity());
    let mut inherited = Vec::new();
    let mut knows_every_group = true;
    for name in user.group_list.iter().map(|name| name.to_lowercase()) {
        if let Some(group) = groups.get(&name) {
            draft.scan.edge(record, EdgeType::MEMBER_OF, &group.arn.record);
            inherited.push(&group.attachments);
            continue;
        }
        let prefix = record.source_id().split(":user/").next().unwrap_or_default();
        if let Some(group) = ids::aws_principal(&format!("{prefix}:group/{name}")) {
            draft.scan.edge(record, EdgeType::MEMBER_OF, &group);
        }
        draft.warn(format!("the group {name} has members but is not in the dump, so its grants are unknown"));
        knows_every_group = false;
    }
    policies.attach(draft, record, &user.attachments);
    if knows_every_group {
        let effective = policies.summarise(draft, record, &user.attachments, &inherited);
        set_sts_policy(draft, record, effective);
    }
    draft.take("users");
}

/// Its presence, even empty, tells the rules that the principal's policies are known.
fn set_sts_policy(draft: &mut Draft, principal: &Record, effective: Option<Policy>) {
    if let Some(effective) = effective {
        let statements = effective.statements().iter().filter(|statement| statement.actions.matches("sts:AssumeRole"));
        role::set_policy(draft, principal, "sts_policy", &statements.cloned().collect());
    }
}

fn claim_instance_profiles(draft: &mut Draft, account: &str, detail: &RoleDetail) {
    for InstanceProfile { arn, instance_profile_name: name } in &detail.instance_profile_list {
        let profile = Record::new(EntityType::Workload, SOURCE_SYSTEM, arn.to_lowercase());
        // The console names a profile after its role, and the two must stay easy to tell apart.
        let node = draft.scan.claim(&profile).name(format!("{name} (instance profile)"));
        node.set("subtype", "instance_profile").set("arn", arn.as_str()).set("account_id", account);
        draft.scan.edge(&profile, EdgeType::RUNS_AS, &detail.role.arn.record);
        draft.take("instance profiles");
    }
}

/// The date goes in the evidence and not in a property, so that a rescan changes no entity.
fn record_last_use(draft: &mut Draft, detail: &RoleDetail) {
    let Some(LastUse { last_used_date, region }) = &detail.role_last_used else { return };
    let role = &detail.role.arn.record;
    draft.scan.claim(role).set("usage_tracked", true);
    if let Some(date) = last_used_date {
        let row = draft.scan.evidence(role, "role_last_used", role.source_id());
        row.occurred_at = Some(date.clone());
        row.properties = region.iter().map(|region| ("region", region.as_str().into())).collect();
    }
}
