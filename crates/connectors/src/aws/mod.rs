//! AWS, as the `aws` CLI prints it.

mod bedrock;
mod dump;
mod identity_center;
mod lambda;
mod policies;
mod role;
mod tags;

use std::collections::BTreeSet;

pub(crate) use bedrock::{ACTION_GROUPS, AGENTS};
pub(crate) use dump::{DUMP, DUMP_LISTS};
pub(crate) use identity_center::{ASSIGNMENTS, GROUPS, MEMBERSHIPS, PERMISSION_SETS, USERS};
pub(crate) use lambda::FUNCTIONS;
use selvage_aws_policy::Arn;
use selvage_connector_kit::{Record, ids};
use serde::Deserialize;
pub(crate) use tags::TAGGED_RESOURCES;

use crate::import::{Batch, Draft, Format, ImportError, Page, System};

pub(crate) static FORMATS: &[&Format] = &[
    &DUMP,
    &role::ROLES,
    &FUNCTIONS,
    &AGENTS,
    &ACTION_GROUPS,
    &TAGGED_RESOURCES,
    &USERS,
    &MEMBERSHIPS,
    &GROUPS,
    &ASSIGNMENTS,
    &PERMISSION_SETS,
];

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

/// The ARNs of a page's own records, not of those that they mention.
fn own_arns(page: &Page) -> impl Iterator<Item = Arn> {
    let document = &page.document;
    let dumped = DUMP_LISTS.iter().filter_map(|list| document.field(list)?.as_array()).flatten();
    let listed = ["/Arn", "/FunctionArn", "/agentArn", "/ResourceARN"].into_iter().flat_map(|at| document.texts(at));
    let texts = dumped.filter_map(|row| row.get("Arn")?.as_str()).chain(listed);
    texts.filter_map(|text| text.parse::<Arn>().ok()).filter(|arn| Arn::is_account_id(&arn.account))
}

fn account(page: &Page, batch: &Batch<'_>) -> Result<String, ImportError> {
    let named = |page: &Page| own_arns(page).map(|arn| arn.account).collect();
    batch.find_instance(page, named, Arn::is_account_id, "AWS account")
}

/// `ACCOUNT-REGION`. An empty listing names no region, and must not stand for another's.
fn account_and_region(page: &Page, batch: &Batch<'_>) -> Result<String, ImportError> {
    let regions: BTreeSet<_> = own_arns(page).map(|arn| arn.region).filter(|region| !region.is_empty()).collect();
    Ok(itertools::join(std::iter::once(account(page, batch)?).chain(regions), "-"))
}

fn claim_resource(draft: &mut Draft, account: &str, pattern: &str) -> Record {
    let resource = ids::aws_resource(account, pattern);
    let name = if pattern == "*" { format!("* in {account}") } else { pattern.to_owned() };
    draft.scan.claim(&resource).name(name).set("arn", pattern).set("account_id", account);
    resource
}
