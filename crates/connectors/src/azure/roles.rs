//! Azure role assignments. A role is keyed by definition and scope, or every Owner would own every scope.

use std::collections::{BTreeMap, BTreeSet};

use selvage_connector_kit::{Record, ids};
use selvage_domain::{Digest, EdgeType, EntityType};
use serde::Deserialize;

use super::AZURE;
use super::arm::{self, Flat};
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

pub(crate) static ROLE_DEFINITIONS: Format = Format {
    system: &AZURE,
    id: "role-definitions",
    command: "az role definition list",
    shape: Shape::Test(|document| arm::has_type(document, &["Microsoft.Authorization/roleDefinitions"])),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read: read_definitions,
};

/// The built-in roles that matter most, for assignments that come without definitions: id, name, actions, not actions.
const BUILT_IN: [(&str, &str, &[&str], &[&str]); 4] = [
    ("8e3af657-a8ff-443c-a75c-2fe8c4bcb635", "Owner", &["*"], &[]),
    ("b24988ac-6180-42a0-ab88-20f7382dd24c", "Contributor", &["*"], &CONTRIBUTOR_CANNOT),
    ("acdd72a7-3385-48ef-bd42-f606fba81ae7", "Reader", &["*/read"], &[]),
    ("18d7d88d-d35e-4fb5-a5c3-7773c20a72d9", "User Access Administrator", &ACCESS_ADMINISTRATOR_CAN, &[]),
];
const CONTRIBUTOR_CANNOT: [&str; 11] = [
    "Microsoft.Authorization/*/Delete",
    "Microsoft.Authorization/*/Write",
    "Microsoft.Authorization/elevateAccess/Action",
    "Microsoft.Blueprint/blueprintAssignments/delete",
    "Microsoft.Blueprint/blueprintAssignments/write",
    "Microsoft.Compute/galleries/share/action",
    "Microsoft.Purview/consents/delete",
    "Microsoft.Purview/consents/write",
    "Microsoft.Resources/deploymentStacks/manageDenySetting/action",
    "Microsoft.Subscription/cancel/action",
    "Microsoft.Subscription/enable/action",
];
const ACCESS_ADMINISTRATOR_CAN: [&str; 3] = ["*/read", "Microsoft.Authorization/*", "Microsoft.Support/*"];

/// What is known of a tenant's subscriptions while a listing is read.
pub(crate) struct Subscriptions {
    pub(super) tenant: Option<Guid>,
    definitions: BTreeMap<Guid, Definition>,
    /// AzureHound repeats an inherited assignment under everything that inherits it.
    seen: BTreeSet<(Guid, Record)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Definition {
    id: String,
    role_name: String,
    #[serde(default)]
    permissions: Vec<Block>,
    #[serde(default)]
    assignable_scopes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Block {
    actions: BTreeSet<String>,
    not_actions: BTreeSet<String>,
    data_actions: BTreeSet<String>,
    not_data_actions: BTreeSet<String>,
    condition: String,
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

/// Describing each role at the scopes that its definition names lets assignments at those come before or after.
fn read_definitions(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let tenant = listing.batch.options.tenant();
    for Flat::<Definition>(definition) in listing.rows()? {
        let Some(id) = Guid::last_in(&definition.id) else {
            draft.skip("role definitions with no id");
            continue;
        };
        let scope = arm::segment(&definition.id, "subscriptions").map(|id| format!("/subscriptions/{id}"));
        let assignable = definition.assignable_scopes.iter().filter(|scope| *scope != "/");
        for scope in assignable.chain([&scope.unwrap_or_default()]) {
            definition.describe(draft, &role(&arm::scope_record(scope, tenant.as_ref()), &id));
        }
        draft.take("role definitions");
    }
    if !listing.is_live() && listing.batch.pages_of(&ROLE_ASSIGNMENTS).next().is_none() {
        draft.warn(
            "definitions on their own describe roles only at the subscription and at their assignable scopes. For \
             every other scope, give `az role assignment list` in the same import",
        );
    }
    Ok(())
}

fn role(scope: &Record, definition_id: &Guid) -> Record {
    let id = format!("{}/roles/{definition_id}", scope.source_id().trim_end_matches('/'));
    Record::new(EntityType::Role, "azure", id)
}

impl Subscriptions {
    pub(crate) fn new(listing: &Listing<'_>, tenant: Option<Guid>) -> Result<Self, ImportError> {
        let given = listing.batch.rows_of::<Flat<Definition>>(&ROLE_DEFINITIONS)?.into_iter().map(|row| row.0);
        let all = BUILT_IN.iter().map(Definition::built_in).chain(given);
        let definitions = all.filter_map(|definition| Some((Guid::last_in(&definition.id)?, definition))).collect();
        Ok(Self { tenant, definitions, seen: BTreeSet::new() })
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
        match self.definitions.get(&definition_id) {
            Some(definition) => definition.grant(draft, &role, &scope, condition),
            None => {
                draft.scan.claim(&role).name(&row.role_definition_name).set("subtype", "azure_role");
                let permission = draft.grant(&role, &scope, condition);
                draft.scan.claim(&permission).name(&row.role_definition_name);
                draft.warn(
                    "some roles came without their definitions, and `who-can --action` misses a grant that has no \
                     actions. Give `az role definition list` in the same import: in another, it describes roles only \
                     at the subscription and at their assignable scopes",
                );
            }
        }
        let principal = ids::entra_principal(row.principal_id.as_str());
        draft.scan.name_reference(&principal, &row.principal_name);
        draft.scan.edge(&principal, EdgeType::HAS_ROLE, &role);
        if self.seen.insert((row.principal_id, role)) {
            draft.take("role assignments");
        }
    }
}

impl Definition {
    fn built_in(&(id, name, actions, not_actions): &(&str, &str, &[&str], &[&str])) -> Self {
        let set = |texts: &[&str]| texts.iter().map(ToString::to_string).collect();
        let block = Block { actions: set(actions), not_actions: set(not_actions), ..Block::default() };
        Self { id: id.to_owned(), role_name: name.to_owned(), permissions: vec![block], assignable_scopes: Vec::new() }
    }

    fn grant(&self, draft: &mut Draft, role: &Record, scope: &Record, condition: Option<&str>) {
        for (permission, block) in self.describe(draft, role).iter().zip(&self.permissions) {
            let own = (!block.condition.is_empty()).then_some("the role definition's condition");
            draft.scan.edge_if(role, EdgeType::GRANTS, permission, condition.or(own));
            draft.scan.edge(permission, EdgeType::APPLIES_TO, scope);
        }
    }

    /// Claims the role, and a permission for each block: a block's `notActions` take nothing from the others.
    fn describe(&self, draft: &mut Draft, role: &Record) -> Vec<Record> {
        draft.scan.claim(role).name(&self.role_name).set("subtype", "azure_role");
        let list =
            |a: &BTreeSet<String>, b: &BTreeSet<String>| Some(Vec::from_iter(a | b)).filter(|list| !list.is_empty());
        let claim = |(index, block): (usize, &Block)| {
            let name = if index == 0 { "permission".to_owned() } else { format!("permission/{index}") };
            let permission = role.part(EntityType::Permission, &name);
            let actions = list(&block.actions, &block.data_actions);
            // With no actions beside them, exclusions would read as "everything but these".
            let not_actions = list(&block.not_actions, &block.not_data_actions).filter(|_| actions.is_some());
            draft.scan.claim(&permission).name(&self.role_name).set("actions", actions).set("not_actions", not_actions);
            permission
        };
        self.permissions.iter().enumerate().map(claim).collect()
    }
}
