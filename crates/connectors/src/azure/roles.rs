//! Azure role assignments. A role is keyed by definition and scope, or every Owner would own every scope.

use std::collections::{BTreeMap, BTreeSet};

use selvage_connector_kit::{Record, ids};
use selvage_domain::{Digest, EdgeType, EntityType};
use serde::Deserialize;

use super::AZURE;
use super::arm::{self, Flat};
use super::role_definitions::{self, Definition, ROLE_DEFINITIONS};
use crate::guid::Guid;
use crate::import::{Document, Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static ROLE_ASSIGNMENTS: Format = Format {
    system: &AZURE,
    id: "role-assignments",
    command: "az role assignment list --all --include-inherited",
    shape: Shape::Test(|document| {
        arm::has_type(document, &["Microsoft.Authorization/roleAssignments"])
            || (document.has_columns(&["roleDefinitionId", "principalId", "scope"]) && is_untyped(document))
    }),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read: read_assignments,
};

/// What is known of a tenant's subscriptions while a listing is read.
pub(crate) struct Subscriptions {
    pub(super) tenant: Option<Guid>,
    /// The names of the definitions in the same import, which ARM leaves out of an assignment.
    role_names: BTreeMap<Guid, String>,
    /// AzureHound repeats an inherited assignment under everything that inherits it.
    seen: BTreeSet<(Guid, Record)>,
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
}

/// An eligible or a deny assignment has the same columns and another type.
fn is_untyped(document: &Document) -> bool {
    !document.has_columns(&["type"])
}

fn read_assignments(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let mut subscriptions = Subscriptions::new(listing, listing.batch.options.tenant())?;
    listing.rows()?.into_iter().for_each(|row| subscriptions.assign(draft, row));
    Ok(())
}

fn role(scope: &Record, definition_id: &Guid) -> Record {
    let id = format!("{}/roles/{definition_id}", scope.source_id().trim_end_matches('/'));
    Record::new(EntityType::Role, "azure", id)
}

impl Subscriptions {
    pub(crate) fn new(listing: &Listing<'_>, tenant: Option<Guid>) -> Result<Self, ImportError> {
        let given = listing.batch.rows_of::<Flat<Definition>>(&ROLE_DEFINITIONS)?.into_iter().map(|row| row.0);
        let role_names = given.filter_map(|it| Some((Guid::last_in(&it.id)?, it.role_name))).collect();
        Ok(Self { tenant, role_names, seen: BTreeSet::new() })
    }

    pub(crate) fn assign(&mut self, draft: &mut Draft, Flat(row): Flat<Assignment>) {
        let Some(definition_id) = Guid::last_in(&row.role_definition_id).filter(|_| row.scope.starts_with('/')) else {
            return draft.skip("role assignments with no role or no scope");
        };
        let scope = arm::claim_scope(draft, &row.scope, self.tenant.as_ref());
        let mut role = role(&scope, &definition_id);
        let condition = (!row.condition.is_empty()).then_some("the role assignment's condition");
        if condition.is_some() {
            // Other holders of the role at this scope may have no condition, or another.
            role = role.part(EntityType::Role, &format!("if/{:.12}", Digest::of(&row.condition)));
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
        draft.scan.edge(&principal, EdgeType::HAS_ROLE, &role);
        if self.seen.insert((row.principal_id, role)) {
            draft.take("role assignments");
        }
    }
}
