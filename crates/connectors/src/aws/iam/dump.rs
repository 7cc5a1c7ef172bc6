//! `aws iam get-account-authorization-details`: every user, group, role and policy of one account.

use std::collections::BTreeMap;
use std::time::Duration;

use selvage_connector_kit::ids;
use selvage_domain::EdgeType;
use selvage_domain::scan::RunWindow;
use serde::Deserialize;

use super::attachments::Attachments;
use super::policies::{Coverage, ManagedPolicy, Policies};
use super::role::{self, Role};
use crate::aws::tags::Tags;
use crate::aws::workloads::instance_profile;
use crate::aws::{AWS, PrincipalArn};
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static DUMP: Format = Format {
    system: &AWS,
    id: "iam",
    command: "aws iam get-account-authorization-details",
    shape: Shape::Test(|document| DUMP_LISTS[..3].iter().any(|list| document.field(list).is_some())),
    extent: Extent::MarksGaps,
    instance: crate::aws::account,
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
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct User {
    arn: PrincipalArn,
    user_name: String,
    user_id: Option<String>,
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

pub(crate) fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let (account, pages) = (listing.instance.as_str(), listing.rows::<Dump>()?);
    let managed = ManagedPolicy::read_all(listing)?;
    let coverage = match super::filter::left_out(listing) {
        _ if listing.pages.iter().any(|page| page.document.continues()) && listing.doubt().is_some() => Coverage::Page,
        _ if listing.doubt().is_some() => Coverage::Selection,
        Some(kinds) => {
            draft.mark_partial(format!("the dump seems to be filtered, as it lacks {kinds}"));
            Coverage::Selection
        }
        None => Coverage::Whole,
    };
    let policies = Policies::claim(draft, account, coverage, managed);
    let groups = pages.iter().flat_map(|page| &page.group_detail_list);
    let groups: BTreeMap<_, _> = groups.map(|group| (group.group_name.to_lowercase(), group)).collect();

    for group in groups.values() {
        role::claim_principal(draft, account, &group.arn, &group.group_name, "iam_group");
        group.attachments.attach(draft, &policies, &group.arn.record);
        group.attachments.summarise(draft, &policies, &group.arn.record, &[]);
        draft.take("groups");
    }
    for user in pages.iter().flat_map(|page| &page.user_detail_list) {
        claim_user(draft, &policies, user, &groups);
    }
    for detail in pages.iter().flat_map(|page| &page.role_detail_list) {
        role::claim(draft, account, &detail.role);
        let role = &detail.role.arn.record;
        draft.scan.claim(role).set("tags", detail.role.tags.clone().unwrap_or_default());
        detail.attachments.attach(draft, &policies, role);
        let sts_policy = detail.attachments.summarise(draft, &policies, role, &[]);
        draft.scan.claim(role).set("sts_policy", sts_policy);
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
    let node = draft.scan.claim(record).set("sensitivity", user.tags.sensitivity());
    node.set("tags", user.tags.clone()).set("unique_id", user.user_id.as_deref());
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
    user.attachments.attach(draft, policies, record);
    if knows_every_group {
        let sts_policy = user.attachments.summarise(draft, policies, record, &inherited);
        draft.scan.claim(record).set("sts_policy", sts_policy);
    } else {
        user.attachments.bound(draft, policies, record);
    }
    draft.take("users");
}

fn claim_instance_profiles(draft: &mut Draft, account: &str, detail: &RoleDetail) {
    for InstanceProfile { arn, instance_profile_name: name } in &detail.instance_profile_list {
        let profile = instance_profile(arn);
        // The console names a profile after its role, and the two must stay easy to tell apart.
        let node = draft.scan.claim(&profile).name(format!("{name} (instance profile)"));
        node.set("subtype", "instance_profile").set("arn", arn.as_str()).set("account_id", account);
        draft.scan.edge(&profile, EdgeType::RUNS_AS, &detail.role.arn.record);
        draft.scan.claim(&detail.role.arn.record).set("has_instance_profile", true);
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
