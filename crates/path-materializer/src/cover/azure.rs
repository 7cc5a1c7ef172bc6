//! Covering an ARM id. A scope covers all that lies below it.

use selvage_domain::{Entity, EntityId};

use super::Cover;

const ROOT: &str = "/";
const MANAGEMENT_GROUPS: &str = "/providers/microsoft.management/managementgroups/";

struct Scope {
    id: EntityId,
    path: String,
    tenant: Option<String>,
    parent: Option<String>,
}

pub(super) fn covers(target: &str, candidates: &[Entity]) -> Vec<Cover> {
    let scopes: Vec<_> = candidates.iter().filter_map(Scope::read).collect();
    let mut above = enclosing(target);
    // A subscription's id does not spell out its management groups. Only `parent_scope` does.
    let mut is_whole = target == ROOT;
    while let Some(parent) = unvisited_parent(&scopes, &above) {
        is_whole |= parent == ROOT;
        above.push(parent.to_owned());
    }
    let own = || scopes.iter().filter(|scope| above.contains(&scope.path));
    is_whole |= own().any(Scope::is_top);
    let tenant = own().filter(|scope| scope.path != ROOT).find_map(|scope| scope.tenant.as_ref());

    let cover = |scope: &Scope| {
        let is_foreign = tenant.zip(scope.tenant.as_ref()).is_some_and(|(ours, theirs)| ours != theirs);
        let is_group = scope.path.starts_with(MANAGEMENT_GROUPS);
        let condition = match () {
            () if is_foreign => return None,
            () if scope.path == ROOT || above.contains(&scope.path) => None,
            () if is_group && !is_whole => Some("it holds only if the resource is under this management group".into()),
            () => return None,
        };
        Some(Cover { resource_id: scope.id, condition })
    };
    scopes.iter().filter_map(cover).collect()
}

fn unvisited_parent<'a>(scopes: &'a [Scope], above: &[String]) -> Option<&'a str> {
    let parents = scopes.iter().filter(|scope| above.contains(&scope.path)).filter_map(|scope| scope.parent.as_ref());
    parents.filter(|parent| !above.contains(parent)).map(String::as_str).min()
}

impl Scope {
    fn read(entity: &Entity) -> Option<Self> {
        let text = |key| entity.properties.text(key).map(|text| normalise(&text));
        Some(Self { id: entity.id, path: text("arm_id")?, tenant: text("tenant_id"), parent: text("parent_scope") })
    }

    /// A tenant's top management group is named after the tenant.
    fn is_top(&self) -> bool {
        self.tenant.is_some() && self.path.strip_prefix(MANAGEMENT_GROUPS) == self.tenant.as_deref()
    }
}

pub(super) fn normalise(scope: &str) -> String {
    let trimmed = scope.trim_end_matches('/');
    if trimmed.is_empty() { ROOT.to_owned() } else { trimmed.to_lowercase() }
}

/// Management groups are filed together, since any of them may be above a subscription.
pub(super) fn index_key(scope: &str) -> String {
    if scope.starts_with(MANAGEMENT_GROUPS) { MANAGEMENT_GROUPS } else { scope }.to_owned()
}

pub(super) fn index_keys(target: &str) -> Vec<String> {
    enclosing(target).into_iter().chain([ROOT, MANAGEMENT_GROUPS].map(str::to_owned)).collect()
}

/// The actions of the resource's provider. Any action can be about a subscription, a resource group or the like.
pub(super) fn fitting_actions(target: &str) -> Vec<String> {
    let provider = target.rsplit_once("/providers/").and_then(|(_, rest)| rest.split('/').next());
    provider.filter(|_| !target.starts_with(MANAGEMENT_GROUPS)).map(|name| format!("{name}/*")).into_iter().collect()
}

/// The scope and each shorter one that its id spells out, short of the root.
fn enclosing(scope: &str) -> Vec<String> {
    scope.match_indices('/').skip(1).map(|(end, _)| &scope[..end]).chain([scope]).map(str::to_owned).collect()
}
