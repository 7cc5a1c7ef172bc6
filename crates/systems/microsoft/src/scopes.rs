//! ARM ids. A scope covers all that lies below it.

use itertools::Itertools;
use selvage_authority::{Address, Known, Relation, Surroundings};

use crate::facts::facts;

const ROOT: &str = "/";
const MANAGEMENT_GROUPS: &str = "/providers/microsoft.management/managementgroups/";
pub(crate) const UNPLACED: &str = "it holds only if the resource is under this management group";

/// Whoever may do this to a scope can give itself the rest of it.
pub(crate) const ASSIGN_ROLE: &str = "Microsoft.Authorization/roleAssignments/write";

/// Where a scope's own entity is filed.
pub(crate) fn keys(scope: &str) -> Vec<String> {
    let groups = scope.starts_with(MANAGEMENT_GROUPS).then(|| MANAGEMENT_GROUPS.to_owned());
    let outer = enclosing(scope).filter(|outer| *outer != scope).filter_map(within);
    groups.into_iter().chain([at(scope)]).chain(outer).collect()
}

pub(crate) fn look_up<'a>(scope: &str, around: &'a dyn Surroundings) -> Vec<Known<'a>> {
    around.under(&at(scope))
}

pub(crate) fn keys_above(scope: &str) -> Vec<String> {
    enclosing(scope).map(at).collect()
}

/// The keys of every scope that may be above it or inside it.
pub(crate) fn keys_bearing_on(scope: &str) -> Vec<String> {
    enclosing(scope).chain([ROOT]).map(at).chain([MANAGEMENT_GROUPS.to_owned()]).chain(within(scope)).collect()
}

pub(crate) fn relate(granted: &Address, asked: &str, around: &dyn Surroundings) -> Relation {
    let path = granted.text.as_str();
    if enclosing(path).any(|outer| outer == asked) {
        return Relation::Inside;
    }
    if enclosing(asked).any(|outer| outer == path) {
        return Relation::Around;
    }
    if !is_above_subscriptions(path) {
        return Relation::Apart;
    }
    // A subscription's id does not spell out its management groups. Only `parent_scope` does.
    let mut above: Vec<_> = enclosing(asked).map(str::to_owned).collect();
    let (mut next, mut tenant, mut is_whole) = (0, None, asked == ROOT);
    while let Some(scope) = above.get(next).cloned() {
        is_whole |= scope == ROOT;
        for known in around.under(&at(&scope)).iter().filter(|_| scope != ROOT) {
            let own = known.reading.address.as_ref().and_then(|address| address.realm.as_ref());
            tenant = tenant.or(own);
            // A tenant's top management group is named after the tenant.
            is_whole |= own.is_some_and(|own| scope.strip_prefix(MANAGEMENT_GROUPS) == Some(own));
            let parent = facts(known.reading).and_then(|facts| facts.parent_scope.as_deref()).map(normalise);
            above.extend(parent.filter(|parent| !above.contains(parent)));
        }
        next += 1;
    }
    match () {
        () if tenant.zip(granted.realm.as_ref()).is_some_and(|(ours, theirs)| ours != theirs) => Relation::Apart,
        () if path == ROOT || above.contains(&granted.text) => Relation::Around,
        () if is_whole => Relation::Apart,
        () => Relation::Perhaps(UNPLACED.to_owned()),
    }
}

pub(crate) fn normalise(scope: &str) -> String {
    format!("/{}", scope.trim_matches('/').to_lowercase())
}

/// Whether it is a subscription or lies above them.
pub(crate) fn is_top(scope: &str) -> bool {
    is_above_subscriptions(scope) || scope.strip_prefix("/subscriptions/").is_some_and(|id| !id.contains('/'))
}

/// A tenant's top management group is named after the tenant.
pub(crate) fn is_whole_tenant(scope: &Address) -> bool {
    scope.text == ROOT
        || scope.realm.as_deref().is_some_and(|it| scope.text.strip_prefix(MANAGEMENT_GROUPS) == Some(it))
}

pub(crate) fn is_logic_app(scope: &str) -> bool {
    scope.rsplit_once('/').is_some_and(|(kind, _)| kind.ends_with("/microsoft.logic/workflows"))
}

/// Such as `microsoft.web/sites/slots`.
pub(crate) fn resource_type(scope: &str) -> String {
    let (provider, path) = match scope.rsplit_once("/providers/") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => ("microsoft.resources", scope.trim_start_matches('/')),
    };
    format!("{provider}/{}", path.split('/').step_by(2).join("/"))
}

/// The actions of the resource's provider, and giving roles on it. Any action can be about a resource group or above.
pub(crate) fn fitting_actions(scope: &str) -> Vec<String> {
    provider(scope).into_iter().flat_map(|name| [format!("{name}/*"), ASSIGN_ROLE.to_owned()]).collect()
}

/// `None` for a subscription, a resource group and the like.
pub(crate) fn provider(scope: &str) -> Option<&str> {
    let (_, rest) = scope.rsplit_once("/providers/").filter(|_| !scope.starts_with(MANAGEMENT_GROUPS))?;
    rest.split('/').next()
}

pub(crate) fn subscription(scope: &str) -> Option<&str> {
    scope.strip_prefix("/subscriptions/")?.split('/').next()
}

/// Whether an action is done to the scope itself, and not to something below it.
pub(crate) fn is_own_action(scope: &str, action: &str) -> bool {
    let (kind, action) = (format!("{}/", resource_type(scope)), action.to_lowercase());
    action.starts_with("microsoft.authorization/")
        || action.strip_prefix(&kind).is_some_and(|verb| !verb.trim_end_matches("/action").contains('/'))
}

fn is_above_subscriptions(scope: &str) -> bool {
    scope == ROOT || scope.strip_prefix(MANAGEMENT_GROUPS).is_some_and(|name| !name.contains('/'))
}

/// The scope and each shorter one that its id spells out, short of the root.
pub(crate) fn enclosing(scope: &str) -> impl Iterator<Item = &str> {
    scope.match_indices('/').skip(1).map(|(end, _)| &scope[..end]).chain([scope])
}

fn at(scope: &str) -> String {
    format!("azure:at:{scope}")
}

/// The key of what lies inside a scope. An id has a name at every second step, and one subscription is one shelf.
pub(crate) fn within(scope: &str) -> Option<String> {
    let rest = scope.strip_prefix("/subscriptions/").filter(|rest| rest.matches('/').count() % 2 == 0)?;
    let (subscription, below) = rest.split_once('/').unwrap_or((rest, ""));
    Some(format!("azure:in:{subscription}#{below}"))
}
