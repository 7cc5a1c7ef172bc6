//! Deny assignments. Each is one record with no edges, which the evaluator finds by its scope.

use selvage_connector_kit::ids;
use selvage_domain::EntityType;
use serde::Deserialize;
use serde_json::{Value, json};

use super::AZURE;
use super::arm::{self, Flat};
use super::role_definitions::Block;
use crate::guid::Guid;
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static DENY_ASSIGNMENTS: Format = Format {
    system: &AZURE,
    id: "deny-assignments",
    command: "ARM /subscriptions/ID/providers/Microsoft.Authorization/denyAssignments",
    shape: Shape::Test(|document| {
        arm::has_type(document, &["Microsoft.Authorization/denyAssignments"])
            || document.has_columns(&["denyAssignmentName", "permissions"])
    }),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read,
};

const EVERYONE: &str = "00000000-0000-0000-0000-000000000000";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DenyAssignment {
    id: String,
    #[serde(default)]
    deny_assignment_name: String,
    scope: Option<String>,
    permissions: Vec<Block>,
    principals: Vec<Principal>,
    #[serde(default)]
    exclude_principals: Vec<Principal>,
    #[serde(default)]
    do_not_apply_to_child_scopes: bool,
    #[serde(default)]
    condition: String,
    #[serde(default)]
    deny_assignment_effect: String,
}

#[derive(Deserialize)]
struct Principal {
    id: Guid,
    #[serde(default, rename = "type")]
    kind: String,
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let tenant = listing.batch.options.tenant();
    for Flat::<DenyAssignment>(mut row) in listing.rows()? {
        let id = row.id.to_lowercase();
        let Some((outer, own)) = id.rsplit_once("/providers/microsoft.authorization/denyassignments/") else {
            draft.skip("deny assignments whose id is not a deny assignment's");
            continue;
        };
        let scope = row.scope.as_deref().filter(|scope| scope.starts_with('/')).unwrap_or(outer);
        let name = if row.deny_assignment_name.is_empty() { own } else { &row.deny_assignment_name };
        let denial = json!({
            "name": name,
            "scope": ids::azure_scope(scope).source_id(),
            "this_scope_only": row.do_not_apply_to_child_scopes,
            "audit": row.deny_assignment_effect.eq_ignore_ascii_case("audit"),
            "everyone": row.principals.iter().any(|principal| principal.id.as_str() == EVERYONE),
            "principals": describe(&row.principals),
            "excluded": describe(&row.exclude_principals),
        });
        row.permissions.iter_mut().for_each(|block| block.condition.push_str(&row.condition));
        let condition = format!("the condition of deny assignment `{name}`");
        let denied = Vec::from_iter(row.permissions.iter().filter_map(|block| block.describe(&condition)));
        let record =
            arm::scope_record(scope, tenant.as_ref()).part(EntityType::Role, &format!("deny-assignments/{own}"));
        let node = draft.scan.claim(&record).name(name).set("subtype", "deny_assignment");
        node.set("denial", denial).set("denied", denied).set("tenant_id", tenant.as_ref().map(Guid::as_str));
        draft.take("deny assignments");
    }
    Ok(())
}

fn describe(principals: &[Principal]) -> Vec<Value> {
    let describe = |principal: &Principal| {
        let kind = principal.kind.trim().to_lowercase().replace("serviceprincipal", "service_principal");
        json!({"id": principal.id.as_str(), "type": kind})
    };
    principals.iter().filter(|principal| principal.id.as_str() != EVERYONE).map(describe).collect()
}
