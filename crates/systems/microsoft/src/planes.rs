//! Whether an action is one of Resource Manager's or one on data. A role lists the two apart, and a wildcard in one
//! list gives nothing of the other. An action's name does not show which it is.

use std::sync::OnceLock;

use selvage_authority::{ActionList, Permit, Surroundings};
use selvage_wildcards::{glob_covers, globs_overlap, has_wildcard};

use crate::facts;
use crate::patterns::{self, covers};

/// The shelf of the role definitions that have been read.
pub(crate) const DEFINITIONS: &str = "azure:definitions";
/// The same for those whose two lists were stored as one, as release 0.1.0 did.
pub(crate) const UNDIVIDED: &str = "azure:undivided-definitions";

const MAY_BE_EITHER: &str = "depends on which of the role's actions are data actions, so import its definition again";

/// Providers after `microsoft.`, each with all its data actions. Any other action of theirs is Resource Manager's.
const WHOLLY_LISTED: &[(&str, &str)] = &[
    ("apimanagement", "service/gateways/getconfiguration/action"),
    ("appconfiguration", "configurationstores/keyvalues/* configurationstores/snapshots/* */usesasauth/action"),
    ("authorization", ""),
    ("automation", ""),
    ("compute", "virtualmachines/*login*/action */download/action */upload/action"),
    ("containerregistry", "*/catalog/* */repositories/* */quarantinedartifacts/* */trustedcollections/*"),
    ("eventgrid", "events/* topicspaces/*/action"),
    ("eventhub", "*/send/action */receive/action namespaces/schemas/*"),
    ("hybridcompute", "machines/*login*/action"),
    ("insights", "metrics/write telemetry/write logs/data/*"),
    (
        "keyvault",
        "vaults/secrets/*/action vaults/secrets/delete vaults/keys/*/action vaults/keys/delete vaults/certificate* \
         vaults/keyrotationpolicies/* vaults/storageaccounts/*",
    ),
    ("logic", ""),
    ("managedidentity", ""),
    ("management", ""),
    ("network", ""),
    ("operationalinsights", "workspaces/tables/data/* workspaces/jobs/*"),
    ("relay", "*/send/action */listen/action"),
    ("resources", ""),
    ("search", "searchservices/indexes/documents/* searchservices/indexes/contentsecurity/*"),
    ("servicebus", "*/send/action */receive/action"),
    ("sql", ""),
    (
        "storage",
        "storageaccounts/blobservices/containers/blobs/* storageaccounts/queueservices/queues/messages/* \
         storageaccounts/tableservices/tables/entities/* storageaccounts/fileservices/fileshares/* \
         */fileservices/*backupsemantics/action */fileservices/takeownership/action \
         */fileservices/runasbuiltinfileadministrator/action",
    ),
    ("web", ""),
];

/// Providers that have more data actions than are listed here.
const PARTLY_LISTED: &[(&str, &str)] = &[
    ("app", "*/exec/action */logstream/action */debug/action"),
    ("batch", "batchaccounts/jobs/* batchaccounts/jobschedules/*"),
    ("codesigning", "identityverification/* certificateprofiles/*"),
    ("cognitivesearch", "indexes/*"),
    ("cognitiveservices", "accounts/openai/* accounts/aiservices/* accounts/maas/*"),
    ("containerservice", "*/secrets/* */pods/* */configmaps/* */serviceaccounts/* */apps/* *.k8s.io/*"),
    ("digitaltwins", "digitaltwins/* eventroutes/* jobs/* models/* query/*"),
    ("kubernetes", "*/secrets/* */pods/* */configmaps/* */serviceaccounts/* */apps/* *.k8s.io/*"),
];

/// Providers that have data actions, none of which is listed here.
const UNLISTED: &str = "agfoodplatform anybuild apicenter appplatform attestation autonomousdevelopmentplatform \
    azurestackhci bing blockchain confidentialledger connectedvmwarevsphere dashboard desktopvirtualization devcenter \
    deviceregistry devices deviceupdate discovery documentdb durabletask elasticsan experimentation genome healthbot \
    healthcareapis healthdataaiservices inferenceservice labservices loadtestservice maps messagingcatalog \
    messagingconnectors mixedreality monitor onlineexperimentation policyinsights programmableconnectivity \
    projectbabylon purview quantum securitydetonation servicenetworking signalrservice usagebilling";

/// Either list gives these.
const ON_BOTH: [&str; 1] = ["microsoft.keyvault/vaults/keys/read"];

/// Listed providers whose actions are also done to other providers' resources.
const EXTENDING: [&str; 6] = ["authorization", "eventgrid", "insights", "management", "network", "resources"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Plane {
    Control,
    Data,
    Both,
    Unknown,
}

/// One plane's part of a permit.
pub(crate) struct Half {
    pub(crate) is_on_data: bool,
    pub(crate) list: ActionList,
    pub(crate) doubt: Option<&'static str>,
}

struct Compiled {
    halves: Vec<Half>,
    /// The positions of the ways of escalation for which it has an action.
    ways: OnceLock<Vec<usize>>,
}

/// The plane of one action. The tenant's own role definitions settle what the lists here do not.
pub(crate) fn of_action(action: &str, around: &dyn Surroundings) -> Plane {
    let (listed, lower) = (of_pattern(action), action.to_ascii_lowercase());
    if matches!(listed, Plane::Data | Plane::Both) || lower.starts_with("microsoft.authorization/") {
        return listed;
    }
    let definitions = around.under(DEFINITIONS);
    let blocks = || definitions.iter().flat_map(|known| facts::blocks(known.reading));
    let control = blocks().flat_map(|block| block.actions.iter().chain(&block.not_actions));
    let data = || blocks().flat_map(|block| &block.data).flat_map(|it| it.actions.iter().chain(&it.not_actions));
    let is_named = |other: &String| other.eq_ignore_ascii_case(action);
    let is_of_resource = matches!(lower.split('/').collect::<Vec<_>>()[..], [_, _, "read" | "write" | "delete"]);
    let may_be_data = || has_data(&lower) || data().any(|it| !it.starts_with('*') && covers(it, action));
    match (control.into_iter().any(is_named), data().any(is_named)) {
        (true, true) => Plane::Both,
        (false, true) => Plane::Data,
        (false, false) if listed == Plane::Unknown && !is_of_resource && may_be_data() => Plane::Unknown,
        _ => Plane::Control,
    }
}

/// The plane of all that a pattern matches, as far as the lists here go.
pub(crate) fn of_pattern(pattern: &str) -> Plane {
    let pattern = pattern.to_ascii_lowercase();
    let Some((provider, rest)) = split(&pattern) else { return Plane::Unknown };
    let (whole, part) = (listed(WHOLLY_LISTED, provider), listed(PARTLY_LISTED, provider));
    let data = || whole.or(part).unwrap_or_default().split_whitespace();
    match () {
        () if ON_BOTH.contains(&pattern.as_str()) => Plane::Both,
        () if data().any(|data| glob_covers(data, rest)) => Plane::Data,
        () if whole.is_none() => Plane::Unknown,
        () if data().any(|data| globs_overlap(data, rest)) => Plane::Unknown,
        () if ON_BOTH.iter().any(|both| glob_covers(&pattern, both)) => Plane::Unknown,
        () => Plane::Control,
    }
}

/// Whether the actions are surely those of another service than a resource's.
pub(crate) fn is_foreign(pattern: &str, provider: &str) -> bool {
    let pattern = pattern.to_ascii_lowercase();
    split(&pattern).is_some_and(|(own, _)| {
        provider.strip_prefix("microsoft.") != Some(own)
            && !EXTENDING.contains(&own)
            && listed(WHOLLY_LISTED, own).is_some()
    })
}

/// Where a role definition with these `permissions` is filed.
pub(crate) fn definition_key(permissions: &str) -> Option<&'static str> {
    let is_divided = permissions.contains("\"data_actions\"");
    (permissions != "[]").then_some(if is_divided { DEFINITIONS } else { UNDIVIDED })
}

pub(crate) fn halves(permit: &Permit) -> &[Half] {
    compiled(permit).map_or(&[], |compiled| &compiled.halves)
}

/// Keeps what `find` gives, since thousands of assignments share one permit.
pub(crate) fn ways(permit: &Permit, find: impl FnOnce() -> Vec<usize>) -> &[usize] {
    compiled(permit).map_or(&[], |compiled| compiled.ways.get_or_init(find))
}

fn compiled(permit: &Permit) -> Option<&Compiled> {
    permit.compiled(|permit| Compiled { halves: divide(permit), ways: OnceLock::new() })
}

fn divide(permit: &Permit) -> Vec<Half> {
    let all = ActionList::new(permit.actions.clone(), permit.not_actions.clone());
    let sure = |is_on_data, list| Half { is_on_data, list, doubt: None };
    let may_be = |is_on_data: bool, pattern: &str| match of_pattern(pattern) {
        Plane::Control => !is_on_data,
        Plane::Data => is_on_data,
        Plane::Both => true,
        Plane::Unknown => !is_on_data || pattern.starts_with('*') || has_data(&pattern.to_ascii_lowercase()),
    };
    let possible = |is_on_data| patterns::only(&all, |it| may_be(is_on_data, it));
    let mut halves = match &permit.data {
        Some(data) => vec![sure(false, possible(false)), sure(true, data.clone())],
        // A connector that lists a permission's actions itself means all that they match.
        None if !permit.is_block => vec![sure(false, possible(false)), sure(true, possible(true))],
        None => Vec::from_iter([false, true].into_iter().flat_map(|is_on_data: bool| {
            // No built-in role has a data action that starts with a wildcard.
            let must_be = |it: &str| match it.starts_with('*') {
                true => !is_on_data,
                false => !may_be(!is_on_data, it),
            };
            let counts = |it: &&String| !has_wildcard(it) || must_be(it);
            let actions = || all.actions.iter().filter(|it| may_be(is_on_data, it));
            let least = patterns::tidy(actions().filter(counts).cloned(), &all.not_actions);
            let most =
                patterns::tidy(actions().cloned(), &Vec::from_iter(all.not_actions.iter().filter(counts).cloned()));
            let more = (most != least).then_some(Half { is_on_data, list: most, doubt: Some(MAY_BE_EITHER) });
            [sure(is_on_data, least)].into_iter().chain(more)
        })),
    };
    halves.retain(|half| !half.list.actions.is_empty());
    halves
}

fn has_data(pattern: &str) -> bool {
    split(pattern).is_some_and(|(provider, _)| {
        listed(WHOLLY_LISTED, provider).is_some_and(|data| !data.is_empty())
            || listed(PARTLY_LISTED, provider).is_some()
            || UNLISTED.split_whitespace().any(|other| other == provider)
    })
}

fn split(pattern: &str) -> Option<(&str, &str)> {
    pattern.strip_prefix("microsoft.")?.split_once('/')
}

fn listed(table: &[(&str, &'static str)], provider: &str) -> Option<&'static str> {
    table.iter().find(|(name, _)| *name == provider).map(|(_, data)| *data)
}
