//! What an answer about a cluster cannot take into account.

use selvage_authority::Surroundings;

use crate::facts::Kind;
use crate::holding::Holding;
use crate::request::Request;
use crate::{clusters, shelves};

/// Without its group, each of these names a resource that does not exist.
const GROUPED: [(&str, &str); 4] = [
    ("apps", "deployments statefulsets daemonsets replicasets"),
    ("batch", "jobs cronjobs"),
    ("rbac.authorization.k8s.io", "roles clusterroles rolebindings clusterrolebindings"),
    ("networking.k8s.io", "ingresses networkpolicies"),
];

pub(crate) fn about(asked: &Request<'_>, around: &dyn Surroundings) -> Vec<String> {
    let Request { cluster, resource, .. } = *asked;
    let is_read = clusters::names(cluster, around).iter().any(|(name, _)| around.has_any(&shelves::bindings(name)));
    let group = GROUPED.iter().find(|(_, all)| asked.group.is_empty() && all.split(' ').any(|it| it == resource));
    let ungrouped =
        group.map(|(group, _)| format!("The core group has no `{resource}`. Ask about `{resource}.{group}`."));
    ungrouped.into_iter().chain((!is_read).then(|| format!("No binding of the cluster {cluster} was read."))).collect()
}

pub(crate) fn of_holder(holding: &Holding<'_>) -> Vec<String> {
    let unknown = holding.held.iter().filter(|held| held.rules.is_none());
    let unknown = unknown.filter_map(|held| {
        Some(format!("{} of {} is bound, but was not read.", held.binding?.title(), held.scope.cluster))
    });
    let annotated = holding.own.filter(|own| own.kind == Kind::ServiceAccount && own.is_for_cloud);
    let unplaced = annotated.filter(|own| clusters::issuers(&own.cluster, holding.plain.around).is_empty());
    let unplaced = unplaced.map(|own| {
        format!(
            "The issuer of the cluster {} is not known, so its ways into Entra are not followed, and those into AWS are \
             conditional. Import `kubectl get --raw /.well-known/openid-configuration`.",
            own.cluster
        )
    });
    unknown.chain(unplaced).collect()
}
