//! The techniques, and what each takes.

use itertools::{Itertools, iproduct};
use selvage_authority::{Escalation, Targets, Technique};

use super::rights::{Right, Rights};
use crate::facts::Facts;
use crate::request::{ANY, Request};
use crate::roles::Binding;
use crate::rule::{Reading, Rule};
use crate::shelves;

macro_rules! techniques {
    ($($name:ident = $id:literal, $means:literal;)*) => {
        $(pub(super) static $name: Technique = Technique { id: concat!("kubernetes-", $id), means: $means };)*
    };
}

techniques! {
    CREATE = "create-workload", "start a pod that runs as the service account";
    MOUNT = "mount-secret", "start a pod that mounts the Secret";
    CHANGE = "change-workload", "change what a workload runs, and as which service account";
    EXEC = "exec", "run commands in the workload's pods";
    KUBELET = "kubelet", "run commands in any pod through its node";
    REQUEST_TOKEN = "request-token", "request a token for the service account";
    READ_TOKEN = "read-token", "read the service account's token from a Secret";
    IMPERSONATE = "impersonate", "impersonate it";
    IMPERSONATE_MASTERS = "impersonate-masters", "impersonate the group that the API server allows everything";
    BIND = "bind", "bind a role to itself that has more than it does";
    ESCALATE = "escalate", "add any rule to a role of its own";
}

const WRITE: &str = "update patch";
const STARTING: &str = "pods deployments.apps statefulsets.apps daemonsets.apps replicasets.apps jobs.batch cronjobs.batch replicationcontrollers";
/// A job's template cannot be changed.
const CHANGEABLE: [&str; 5] =
    ["deployments.apps", "statefulsets.apps", "daemonsets.apps", "replicasets.apps", "cronjobs.batch"];
const ROLES: &str = "roles.rbac.authorization.k8s.io";
const CLUSTER_ROLES: &str = "clusterroles.rbac.authorization.k8s.io";

pub(super) fn all(rights: &Rights<'_, '_>) -> Vec<Escalation> {
    let mut found = [running_commands, starting_pods].map(|way| way(rights)).concat();
    // Whoever has everything here has those two, and nothing more to gain but other users' names.
    if rights.on_all(ANY, ANY).is_none() {
        found.extend([changing_workloads, taking_tokens, binding, escalating].into_iter().flat_map(|way| way(rights)));
    }
    found.extend(impersonating(rights));
    found
}

fn starting_pods(rights: &Rights<'_, '_>) -> Vec<Escalation> {
    let right = rights.on_all("create", STARTING);
    right.iter().flat_map(|right| with_a_pod(rights, (&CREATE, &[right]), rights.scope.namespace, None)).collect()
}

/// What a pod of one's own making can have.
fn with_a_pod(
    rights: &Rights<'_, '_>,
    (technique, taking): (&'static Technique, &[&Right<'_>]),
    namespace: &str,
    doubt: Option<&str>,
) -> Vec<Escalation> {
    let [accounts, secrets] =
        [shelves::service_accounts, shelves::secrets].map(|shelf| Targets::Under(shelf(rights.cluster, namespace)));
    let reads = rights.on_all("get", "secrets").is_some();
    let mounting = rights.step(&MOUNT, taking, secrets, doubt).filter(|_| !reads);
    rights.step(technique, taking, accounts, doubt).into_iter().chain(mounting).collect()
}

fn changing_workloads(rights: &Rights<'_, '_>) -> Vec<Escalation> {
    let mut found = Vec::new();
    for (kind, right) in
        CHANGEABLE.iter().flat_map(|kind| rights.find(WRITE, kind).into_iter().map(move |it| (kind, it)))
    {
        let all = rights.under(&rights.key(shelves::workloads));
        let own = all.filter(|(_, it)| it.resource == *kind && right.covers(&it.name)).collect_vec();
        found.extend(rights.step(&CHANGE, &[&right], Targets::These(own.iter().map(|it| it.0.id).collect()), None));
        for namespace in own.iter().map(|(_, workload)| workload.place()).sorted().dedup() {
            found.extend(with_a_pod(rights, (&CHANGE, &[&right]), namespace, None));
        }
    }
    found
}

fn running_commands(rights: &Rights<'_, '_>) -> Vec<Escalation> {
    let by_get = "depends on the API server taking `get` for a WebSocket, as those before 1.35 do";
    let ways = [
        (&EXEC, "create", "pods/exec", None),
        (&EXEC, WRITE, "pods/ephemeralcontainers", None),
        (&CHANGE, WRITE, "pods", None),
        (&EXEC, "get", "pods/exec", Some(by_get)),
    ];
    let (key, mut found) = (rights.key(shelves::workloads), Vec::new());
    for (technique, verbs, kind, doubt) in ways {
        for right in rights.find(verbs, kind) {
            let these = |is_meant: &dyn Fn(&Facts) -> bool| {
                Targets::These(rights.under(&key).filter(|(_, it)| is_meant(it)).map(|(it, _)| it.id).collect())
            };
            if right.names.is_empty() {
                found.extend(rights.step(technique, &[&right], Targets::Under(key.clone()), doubt));
                continue;
            }
            let own = these(&|it| it.resource == "pods" && right.covers(&it.name));
            let is_its_pod =
                |it: &Facts, pod: &String| pod.strip_prefix(&it.name).is_some_and(|end| end.starts_with('-'));
            let owning = these(&|it| it.resource != "pods" && right.names.iter().any(|pod| is_its_pod(it, pod)));
            found.extend(rights.step(technique, &[&right], own, doubt));
            found.extend(rights.step(
                technique,
                &[&right],
                owning,
                Some("depends on the pod that it names being this workload's"),
            ));
        }
    }
    for right in rights.find("create get", "nodes/proxy").iter().filter(|_| rights.is_cluster_wide()) {
        let doubt = (!right.names.is_empty()).then_some("depends on a pod of it running on the nodes that are named");
        found.extend(rights.step(&KUBELET, &[right], Targets::Under(key.clone()), doubt));
    }
    found
}

fn taking_tokens(rights: &Rights<'_, '_>) -> Vec<Escalation> {
    let (accounts, mut found) = (rights.key(shelves::service_accounts), Vec::new());
    for right in rights.find("create", "serviceaccounts/token") {
        found.extend(rights.step(&REQUEST_TOKEN, &[&right], rights.named(accounts.clone(), &right), None));
    }
    for right in rights.find("get list watch", "secrets") {
        let secrets = rights.under(&rights.key(shelves::secrets)).filter(|(_, it)| right.covers(&it.name));
        let owners = secrets.filter_map(|(_, secret)| {
            let key = shelves::service_accounts(rights.cluster, secret.place());
            rights.under(&shelves::named(&key, secret.service_account.as_ref()?)).next()
        });
        found.extend(rights.step(&READ_TOKEN, &[&right], Targets::These(owners.map(|it| it.0.id).collect()), None));
        // The token controller fills a Secret that asks for it.
        let all = Targets::Under(accounts.clone());
        found.extend(match rights.on_all("create", "secrets") {
            Some(create) => rights.step(&READ_TOKEN, &[&create, &right], all, None),
            None if right.names.is_empty() => {
                rights.step(&READ_TOKEN, &[&right], all, Some("depends on a Secret holding a token of it"))
            }
            None => None,
        });
    }
    found
}

fn impersonating(rights: &Rights<'_, '_>) -> Vec<Escalation> {
    let accounts = rights.find("impersonate", "serviceaccounts");
    let users = if rights.is_cluster_wide() { rights.find("impersonate", "users") } else { Vec::new() };
    let as_one = |right: &Right<'_>, key| rights.step(&IMPERSONATE, &[right], rights.named(key, right), None);
    let mut found = accounts.iter().filter_map(|it| as_one(it, rights.key(shelves::service_accounts))).collect_vec();
    found.extend(users.iter().filter_map(|it| as_one(it, shelves::users(rights.cluster))));
    // A group can be impersonated only beside some user. Groups are in no namespace.
    let everywhere = Rights { scope: Request::scope(rights.scope.cluster, ANY), doubt: None, ..*rights };
    let groups = everywhere
        .find("impersonate", "groups")
        .into_iter()
        .filter(|_| rights.on_all(ANY, ANY).is_none() || !rights.is_cluster_wide());
    for (group, user) in iproduct!(&groups.collect_vec(), users.iter().chain(&accounts).take(1)) {
        let cluster = Targets::Under(shelves::scope(rights.cluster, ANY));
        found.extend(match group.covers("system:masters") {
            true => rights.step(&IMPERSONATE_MASTERS, &[group, user], cluster, None),
            false => {
                rights.step(&IMPERSONATE, &[group, user], rights.named(shelves::groups(rights.cluster), group), None)
            }
        });
    }
    found
}

fn binding(rights: &Rights<'_, '_>) -> Vec<Escalation> {
    let in_cluster =
        rights.on_all("create", "clusterrolebindings.rbac.authorization.k8s.io").filter(|_| rights.is_cluster_wide());
    let scopes = match (&in_cluster, rights.is_cluster_wide()) {
        (None, true) => shelves::namespaces(rights.cluster),
        _ => rights.key(shelves::scope),
    };
    let Some(create) = in_cluster.or_else(|| rights.on_all("create", "rolebindings.rbac.authorization.k8s.io")) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for right in rights.find("bind", CLUSTER_ROLES) {
        let rules_of = |name: &String| {
            Binding { role: name.clone(), ..Binding::default() }.rules(rights.cluster, rights.holding.plain.around)
        };
        let rules = right.names.iter().filter_map(rules_of).flatten().collect_vec();
        let starts_pods = |rule: &&Rule| {
            rule.has_verb("create") && STARTING.split(' ').any(|kind| rule.fits(&rights.scope.on(kind), Reading::Exact))
        };
        if right.names.is_empty() || rules.iter().any(|rule| rule.allows_everything()) {
            found.extend(rights.step(&BIND, &[&right, &create], Targets::Under(scopes.clone()), None));
        } else if rules.iter().any(starts_pods) {
            found.extend(with_a_pod(rights, (&BIND, &[&right, &create]), rights.scope.namespace, None));
        }
    }
    found
}

/// It takes a role that is bound to the holder. Every user has some cluster role, through `system:authenticated`.
fn escalating(rights: &Rights<'_, '_>) -> Vec<Escalation> {
    let (kind, mut found) = (if rights.is_cluster_wide() { CLUSTER_ROLES } else { ROLES }, Vec::new());
    for (escalate, write) in iproduct!(&rights.find("escalate", kind), &rights.find(WRITE, kind)) {
        let bound = rights.held().filter(|held| held.scope == rights.scope).filter_map(|held| held.binding);
        let mut own =
            bound.filter(|it| it.role_namespace.is_none() == rights.is_cluster_wide()).map(|it| it.role.as_str());
        let is_open = |role: &str| escalate.covers(role) && write.covers(role);
        if own.any(is_open) || (rights.is_cluster_wide() && is_open("system:basic-user")) {
            found.extend(rights.step(&ESCALATE, &[escalate, write], Targets::Under(rights.key(shelves::scope)), None));
        }
    }
    found
}
