//! What a directory role gives on a tenant, an administrative unit or one object.

use itertools::Itertools;
use selvage_authority::{ActionList, Address, Known, Levels, Question, Relation, Share, Surroundings};

use crate::facts::facts;
use crate::levels;
use crate::patterns::{self, covers, overlap};

/// Whoever may do this to a tenant can give itself the rest of it.
pub(crate) const ASSIGN_ROLE: &str = "microsoft.directory/roleAssignments/create";

const PREFIX: &str = "directories/";
const GRAPH: &str = "graph/";
const UNITS: &str = "/administrativeunits/";
/// The kinds of object in `microsoft.directory` that no administrative unit can hold.
const OUTSIDE_UNITS: [&str; 9] = [
    "applications",
    "applicationpolicies",
    "conditionalaccesspolicies",
    "domains",
    "oauth2permissiongrants",
    "organization",
    "roleassignments",
    "roledefinitions",
    "serviceprincipals",
];

/// Whether it is `directories/TENANT[/SCOPE]` or `graph/TENANT`, and no ARM id.
pub(crate) fn has(address: &Address) -> bool {
    address.text.starts_with(PREFIX) || address.text.starts_with(GRAPH)
}

pub(crate) fn of_tenant(id: &str) -> String {
    format!("{PREFIX}{id}")
}

/// Microsoft Graph has an address so that a search can find who has its permissions.
pub(crate) fn graph(tenant_id: &str) -> String {
    format!("{GRAPH}{tenant_id}")
}

pub(crate) fn is_tenant(scope: &str) -> bool {
    scope.starts_with(PREFIX) && tenant(scope) == scope
}

pub(crate) fn is_unit(scope: &str) -> bool {
    scope.contains(UNITS)
}

pub(crate) fn is_restricted(scope: &str, around: &dyn Surroundings) -> bool {
    look_up(scope, around).iter().any(|it| facts(it.reading).is_some_and(|it| it.management_restricted))
}

pub(crate) fn look_up<'a>(scope: &str, around: &'a dyn Surroundings) -> Vec<Known<'a>> {
    around.under(&at(scope))
}

pub(crate) fn keys(scope: &str) -> Vec<String> {
    [at(scope)].into_iter().chain((tenant(scope) != scope).then(|| parts(tenant(scope)))).collect()
}

pub(crate) fn keys_above(scope: &str) -> Vec<String> {
    [tenant(scope), scope].into_iter().dedup().map(at).collect()
}

/// The shelf of a tenant's units and objects that have roles of their own.
pub(crate) fn parts(tenant: &str) -> String {
    format!("entra:in:{tenant}")
}

/// A role over one unit is no role over the tenant.
pub(crate) fn relate(granted: &str, asked: &str) -> Relation {
    match () {
        () if granted == asked => Relation::Inside,
        () if granted == tenant(asked) => Relation::Around,
        () => Relation::Apart,
    }
}

/// Whoever controls the tenant can give itself a role over any unit.
pub(crate) fn shares(
    offered: &Share,
    granted: &str,
    question: &Question<'_>,
    is_control: bool,
    around: &dyn Surroundings,
) -> Vec<Share> {
    let place = question.address.map_or(granted, |asked| &asked.text);
    let only_reads = granted != place && !is_control && is_restricted(place, around);
    let fits = |action: &str| !is_unit(place) || !kind(action).is_some_and(|it| OUTSIDE_UNITS.contains(&&*it));
    let written =
        offered.list.actions.iter().filter_map(|it| if only_reads { reading_part(it) } else { Some(it.clone()) });
    let answers = written.filter_map(|action| match question.action {
        Some(asked) => answer(action, asked),
        None => Some((None, action)),
    });
    let answers = answers.filter(|(_, it)| fits(it) && question.level.is_none_or(|level| levels_of(it).reaches(level)));
    let by_doubt = answers.into_group_map().into_iter().sorted().map(|(doubt, actions)| {
        let list = patterns::tidy(actions.into_iter(), &offered.list.not_actions);
        let levels = list.actions.iter().map(|action| levels_of(action)).collect();
        Share { list, levels, ..offered.clone() }.resting_on(doubt.as_deref())
    });
    by_doubt.filter(|share| !share.list.actions.is_empty()).collect()
}

/// What a granted action gives of those that are asked about, after what that rests on.
fn answer(granted: String, asked: &str) -> Option<(Option<String>, String)> {
    let general = without_subtype(asked);
    let is_covered = |granted: &str, asked: &str| globs(granted).iter().any(|glob| covers(glob, asked));
    if is_covered(&granted, asked) || general.as_ref().is_some_and(|(general, _)| is_covered(&granted, general)) {
        return Some((None, asked.to_owned()));
    }
    if globs(&granted).iter().any(|glob| overlap(glob, asked)) {
        return Some((None, granted));
    }
    let (general, subtype) = without_subtype(&granted)?;
    let doubt = format!("depends on the object being of the kind `{subtype}`");
    is_covered(&general, asked).then_some((Some(doubt), granted))
}

/// An action is `NAMESPACE/ENTITY[/PROPERTIES]/TASK`, and Entra has a word for "any" in each of the last three places.
fn globs(action: &str) -> Vec<String> {
    let glob = action.to_ascii_lowercase().replace("/allentities/", "/*/").replace("/alltasks", "/*");
    let with = glob.replace("/allproperties/", "/*/").replace("/*/*/", "/*/").replace("/*/*", "/*");
    let without = glob.replace("/allproperties/", "/").replace("/*/*", "/*");
    [with, without].into_iter().dedup().collect()
}

/// `groups.security/create` is `groups/create` for one kind of group.
fn without_subtype(action: &str) -> Option<(String, &str)> {
    let (namespace, entity, rest) = action.splitn(3, '/').collect_tuple()?;
    let (entity, subtype) = entity.split_once('.')?;
    Some((format!("{namespace}/{entity}/{rest}"), subtype))
}

fn reading_part(action: &str) -> Option<String> {
    let (subject, task) = action.rsplit_once('/')?;
    ["read", "allTasks", "*"].iter().any(|it| it.eq_ignore_ascii_case(task)).then(|| format!("{subject}/read"))
}

fn kind(action: &str) -> Option<String> {
    Some(action.to_ascii_lowercase().strip_prefix("microsoft.directory/")?.split(['/', '.']).next()?.to_owned())
}

fn levels_of(action: &str) -> Levels {
    levels::of_list(levels::DIRECTORY, &ActionList::new(globs(action), Vec::new()))
}

pub(crate) fn tenant(scope: &str) -> &str {
    scope.match_indices('/').nth(1).map_or(scope, |(end, _)| &scope[..end])
}

fn at(scope: &str) -> String {
    format!("entra:at:{scope}")
}
