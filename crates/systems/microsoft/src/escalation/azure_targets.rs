//! The keys under which a way finds its targets of one kind, in a scope or in a whole tenant.

use selvage_domain::EntityType;

use super::azure_ways::{IDENTITY, KEYLESS_STORAGE, OTHER_CODE, POLICY_VAULT, STORAGE, UNREAD_VAULT, WAYS};
use crate::facts::{Facts, PermissionModel};
use crate::scopes;

/// Every resource and resource group.
pub(super) const RESOURCE: &str = "resource";

pub(crate) fn keys(entity_type: EntityType, facts: &Facts) -> Vec<String> {
    let Some(scope) = facts.scope.as_deref() else { return Vec::new() };
    if scopes::is_top(scope) {
        return vec![tops(&facts.tenant)];
    }
    let kind = match (entity_type, scopes::resource_type(scope).as_str()) {
        (EntityType::Workload, kind) => Some(WAYS.iter().find(|way| way.kind == kind).map_or(OTHER_CODE, |it| it.kind)),
        (EntityType::Identity, _) => Some(IDENTITY),
        (_, "microsoft.storage/storageaccounts") => Some(if facts.refuses_keys { KEYLESS_STORAGE } else { STORAGE }),
        (_, "microsoft.keyvault/vaults") => match facts.permission_model {
            Some(PermissionModel::Rbac) => None,
            Some(PermissionModel::AccessPolicies) => Some(POLICY_VAULT),
            None => Some(UNREAD_VAULT),
        },
        _ => None,
    };
    let above = kind.into_iter().flat_map(|kind| scopes::enclosing(scope).filter_map(move |outer| within(outer, kind)));
    let kinds = kind.into_iter().chain((entity_type == EntityType::Resource).then_some(RESOURCE));
    above.chain(kinds.map(|kind| in_tenant(&facts.tenant, kind))).collect()
}

/// A tenant's root, management groups and subscriptions.
pub(super) fn tops(tenant: &str) -> String {
    format!("azure:tops:{tenant}")
}

/// `None` for a scope above the subscriptions.
pub(super) fn within(scope: &str, kind: &str) -> Option<String> {
    scopes::within(scope).map(|key| format!("{key}|{kind}"))
}

pub(super) fn in_tenant(tenant: &str, kind: &str) -> String {
    format!("azure:tenant:{tenant}#{kind}")
}
