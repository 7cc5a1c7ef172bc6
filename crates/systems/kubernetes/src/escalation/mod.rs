//! How a holder can come to act as another in its cluster, or to administer it.

mod rights;
mod ways;

use std::sync::LazyLock;

use itertools::Itertools;
use selvage_authority::{Escalation, Permit, Reading, Technique};
use selvage_domain::EntityType;

use self::rights::Rights;
use crate::clusters;
use crate::facts::{Kind, facts};
use crate::holding::Holding;
use crate::request::ANY;

pub(crate) static TECHNIQUES: [&Technique; 11] = [
    &ways::CREATE,
    &ways::MOUNT,
    &ways::CHANGE,
    &ways::EXEC,
    &ways::KUBELET,
    &ways::REQUEST_TOKEN,
    &ways::READ_TOKEN,
    &ways::IMPERSONATE,
    &ways::IMPERSONATE_MASTERS,
    &ways::BIND,
    &ways::ESCALATE,
];

pub(crate) fn control(resource: &Reading) -> Option<&'static Permit> {
    static PERMITS: LazyLock<[Permit; 2]> = LazyLock::new(|| ["*", "get"].map(|verb| Permit::allowing(&[verb], None)));
    match facts(resource).filter(|_| resource.entity_type == EntityType::Resource)?.kind {
        Kind::Cluster | Kind::Namespace => Some(&PERMITS[0]),
        Kind::Secret => Some(&PERMITS[1]),
        _ => None,
    }
}

/// Once for each namespace or cluster in which the holder has a binding.
pub(crate) fn escalations(holding: &Holding<'_>) -> Vec<Escalation> {
    let scopes = holding.held.iter().map(|held| held.scope).filter(|scope| scope.resource == ANY);
    let mut found = Vec::new();
    for scope in scopes.unique_by(|it| (it.cluster, it.namespace)).sorted_by_key(|it| (it.cluster, it.namespace)) {
        for (cluster, doubt) in clusters::names(scope.cluster, holding.plain.around) {
            found.extend(ways::all(&Rights { holding, scope, cluster, doubt }));
        }
    }
    found
}
