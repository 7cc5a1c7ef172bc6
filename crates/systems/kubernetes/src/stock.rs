//! The roles that every cluster has, for when its own were not imported, and EKS's access policies, which are like them.

use std::sync::LazyLock;

use crate::rule::Rule;

const READ: &str = "get list watch";
const WRITE: &str = "create delete deletecollection patch update";

/// `view` reads these, and `edit` changes them too.
const MANAGED: [(&str, &str); 7] = [
    (
        "core",
        "configmaps events persistentvolumeclaims pods replicationcontrollers replicationcontrollers/scale serviceaccounts services",
    ),
    ("apps", "daemonsets deployments deployments/scale replicasets replicasets/scale statefulsets statefulsets/scale"),
    ("autoscaling", "horizontalpodautoscalers"),
    ("batch", "cronjobs jobs"),
    ("extensions", "daemonsets deployments deployments/scale ingresses networkpolicies replicasets replicasets/scale"),
    ("networking.k8s.io", "ingresses networkpolicies"),
    ("policy", "poddisruptionbudgets"),
];
const ONLY_READ: [(&str, &str); 3] = [
    ("core", "bindings endpoints limitranges namespaces pods/log pods/status resourcequotas"),
    ("apps", "controllerrevisions daemonsets/status deployments/status replicasets/status statefulsets/status"),
    ("discovery.k8s.io", "endpointslices"),
];
const GUARDED: &str = "pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy";

/// `name` is a cluster role's, or `eks:` and an access policy's.
pub(crate) fn rules(name: &str) -> Option<&'static [Rule]> {
    static ALL: LazyLock<[Vec<Rule>; 8]> = LazyLock::new(|| {
        let each = |verbs, lists: &[(&str, &str)]| Vec::from_iter(lists.iter().map(|it| Rule::new(verbs, it.0, it.1)));
        let view = [each(READ, &MANAGED), each(READ, &ONLY_READ)].concat();
        let guarded = [READ, WRITE].map(|verbs| Rule::new(verbs, "core", GUARDED));
        let acting = Rule::new("impersonate", "core", "serviceaccounts");
        let edit = [view.clone(), each(WRITE, &MANAGED), guarded.into(), vec![acting]].concat();
        let rbac = [READ, WRITE].map(|verbs| Rule::new(verbs, "rbac.authorization.k8s.io", "rolebindings roles"));
        let tokens = [Rule::new("create", "core", "serviceaccounts/token")];
        let one = |verbs, group, resource| vec![Rule::new(verbs, group, resource)];
        [
            one("*", "*", "*"),
            [&edit[..], &rbac, &tokens].concat(),
            [&edit[..], &tokens].concat(),
            [&edit[..], &rbac].concat(),
            edit,
            view,
            one(READ, "*", "*"),
            one(READ, "core", "secrets"),
        ]
    });
    let index = match name {
        "cluster-admin" | "eks:AmazonEKSClusterAdminPolicy" => 0,
        "admin" => 1,
        "edit" => 2,
        "eks:AmazonEKSAdminPolicy" => 3,
        "eks:AmazonEKSEditPolicy" => 4,
        "view" | "eks:AmazonEKSViewPolicy" => 5,
        "eks:AmazonEKSAdminViewPolicy" => 6,
        "eks:AmazonEKSSecretReaderPolicy" => 7,
        _ => return None,
    };
    Some(&ALL[index])
}
