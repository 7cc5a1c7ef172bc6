//! Roles and their trust policies, from `aws iam list-roles` or the whole dump.

use selvage_aws_policy::Policy;
use selvage_domain::Time;
use serde::Deserialize;

use super::{compute, oidc};
use crate::aws::tags::Tags;
use crate::aws::{AWS, PrincipalArn, masking, outsiders};
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static ROLES: Format = Format {
    system: &AWS,
    id: "roles",
    command: "aws iam list-roles",
    shape: Shape::Wrapped("Roles", &["RoleName", "Arn"]),
    extent: Extent::MarksGaps,
    instance: crate::aws::account,
    read,
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Role {
    pub(super) arn: PrincipalArn,
    role_name: String,
    role_id: Option<String>,
    create_date: Option<String>,
    assume_role_policy_document: Option<Policy>,
    /// `list-roles` leaves them out.
    pub(super) tags: Option<Tags>,
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for role in listing.rows()? {
        claim(draft, &listing.instance, &role);
    }
    draft.warn("list-roles has no permissions: import `aws iam get-account-authorization-details` for those");
    Ok(())
}

pub(super) fn claim(draft: &mut Draft, account: &str, role: &Role) {
    let record = &role.arn.record;
    claim_principal(draft, account, &role.arn, &role.role_name, "iam_role");
    let created_at = role.create_date.as_deref().and_then(|date| date.parse::<Time>().ok());
    let node = draft.scan.claim(record).set("created_at", created_at.map(|time| time.to_string()));
    node.set("sensitivity", role.tags.as_ref().and_then(Tags::sensitivity)).set("unique_id", role.role_id.as_deref());
    if let Some(trust) = &role.assume_role_policy_document {
        node.set("trust_policy", masking::policy(trust.statements()));
        oidc::admit_subjects(draft, account, record, trust);
        outsiders::admit_to_role(draft, account, record, trust);
        compute::admit_services(draft, account, &role.arn, &role.role_name, trust);
    }
    draft.take("roles");
}

pub(super) fn claim_principal(draft: &mut Draft, account: &str, arn: &PrincipalArn, name: &str, subtype: &str) {
    let node = draft.scan.claim(&arn.record).name(name).set("subtype", subtype);
    node.set("arn", arn.text.as_str()).set("account_id", account);
}
