//! Azure role assignments, active and eligible.
//!
//! A role is keyed by definition and scope, or every Owner would own every scope.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use selvage_connector_kit::{Record, ids};
use selvage_domain::{Digest, EntityType, Time};
use serde::Deserialize;

use super::AZURE;
use super::arm::{self, Flat};
use super::role_definitions;
use crate::eligibility::{self, Schedule};
use crate::guid::Guid;
use crate::import::{Document, Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static ROLE_ASSIGNMENTS: Format = Format {
    system: &AZURE,
    id: "role-assignments",
    command: "az role assignment list --all --include-inherited",
    shape: Shape::Test(|document| {
        arm::has_type(document, &["Microsoft.Authorization/roleAssignments"])
            || (has_bare_columns(document) && !eligibility::is_of_requests(document))
    }),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read: read_assignments,
};

pub(crate) static ELIGIBLE_ROLES: Format = Format {
    system: &AZURE,
    id: "eligible-roles",
    command: "ARM /subscriptions/ID/providers/Microsoft.Authorization/roleEligibilityScheduleInstances",
    shape: Shape::Test(|document| {
        arm::has_type(document, &ELIGIBLE_TYPES) || (has_bare_columns(document) && eligibility::is_listed(document))
    }),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read: read_eligible,
};

const ELIGIBLE_TYPES: [&str; 2] =
    ["Microsoft.Authorization/roleEligibilityScheduleInstances", "Microsoft.Authorization/roleEligibilitySchedules"];

/// What is known of a tenant's subscriptions while a listing is read.
pub(crate) struct Subscriptions {
    pub(super) tenant: Option<Guid>,
    /// The names of the definitions in the same import, which ARM leaves out of an assignment.
    role_names: Rc<BTreeMap<Guid, String>>,
    now: Time,
    /// The source keeps only some roles, and no conditions.
    pub(crate) is_partly_listed: bool,
    /// AzureHound repeats an inherited assignment under everything that inherits it.
    seen: BTreeSet<(Guid, Record)>,
    /// What each access policy has been seen to allow.
    pub(super) vault_actions: BTreeMap<Record, BTreeSet<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Assignment {
    principal_id: Guid,
    role_definition_id: String,
    scope: String,
    #[serde(default)]
    principal_name: String,
    #[serde(default)]
    role_definition_name: String,
    #[serde(default)]
    condition: String,
    #[serde(flatten)]
    schedule: Schedule,
}

/// With a type, that decides. Requests and schedules have the same columns.
fn has_bare_columns(document: &Document) -> bool {
    document.has_columns(&["roleDefinitionId", "principalId", "scope"]) && !document.has_columns(&["type"])
}

fn read_eligible(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let mut subscriptions = Subscriptions::of(listing);
    listing.rows()?.into_iter().for_each(|Flat(row)| subscriptions.give(draft, &row, true));
    Ok(())
}

fn read_assignments(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let mut subscriptions = Subscriptions::of(listing);
    listing.rows()?.into_iter().for_each(|row| subscriptions.assign(draft, row));
    Ok(())
}

fn role(scope: &Record, definition_id: &Guid) -> Record {
    let id = format!("{}/roles/{definition_id}", scope.source_id().trim_end_matches('/'));
    Record::new(EntityType::Role, "azure", id)
}

impl Subscriptions {
    pub(crate) fn new(listing: &Listing<'_>, tenant: Option<Guid>) -> Self {
        let batch = &listing.batch;
        Self {
            tenant,
            role_names: Rc::clone(batch.shared.azure_role_names.get_or_init(|| role_definitions::names(batch).into())),
            now: batch.options.scanned_at(),
            is_partly_listed: false,
            seen: BTreeSet::new(),
            vault_actions: BTreeMap::new(),
        }
    }

    /// In the tenant that the options name.
    pub(super) fn of(listing: &Listing<'_>) -> Self {
        Self::new(listing, listing.batch.options.tenant())
    }

    pub(crate) fn assign(&mut self, draft: &mut Draft, Flat(row): Flat<Assignment>) {
        self.give(draft, &row, row.schedule.is_eligibility());
    }

    fn give(&mut self, draft: &mut Draft, row: &Assignment, is_eligible: bool) {
        if row.schedule.is_over(self.now) {
            return draft.skip(eligibility::OVER);
        }
        let Some(definition_id) = Guid::last_in(&row.role_definition_id).filter(|_| row.scope.starts_with('/')) else {
            return draft.skip("role assignments with no role or no scope");
        };
        let scope = arm::claim_scope(draft, &row.scope, self.tenant.as_ref());
        draft.scan.claim(&scope).set("roles_partly_listed", self.is_partly_listed.then_some(true));
        let mut role = role(&scope, &definition_id);
        let condition = (!row.condition.is_empty()).then_some("the role assignment's condition");
        if condition.is_some() {
            // Other holders of the role at this scope may have no condition, or another.
            role = role.part(EntityType::Role, &format!("if/{:.12}", Digest::of(&row.condition)));
        }
        if is_eligible {
            role = eligibility::role(&role);
        }
        let built_in = role_definitions::claim_built_in(draft, &definition_id);
        let defined = self.role_names.get(&definition_id).map(String::as_str).or(built_in);
        if defined.is_none() {
            draft.warn(
                "some roles have no actions, so `who-can --action` misses them, until `az role definition list` is \
                 imported, before or after this",
            );
        }
        let name = defined.unwrap_or(&row.role_definition_name);
        draft.scan.claim(&role).set("subtype", "azure_role");
        draft.grant_defined(&role, name, &role_definitions::record(&definition_id), &scope, condition);
        let principal = ids::entra_principal(row.principal_id.as_str());
        draft.scan.name_reference(&principal, &row.principal_name);
        eligibility::hold(draft, &principal, &role, is_eligible);
        if self.seen.insert((row.principal_id.clone(), role)) {
            draft.take(if is_eligible { "eligible roles" } else { "role assignments" });
        }
    }
}
