//! The keys under which a cluster's entities are found. With `*` for the namespace, each is about the whole cluster.

/// All clusters lie on one shelf, since there are few.
pub(crate) fn cluster(name: &str) -> String {
    format!("k8s:clusters#name:{name}")
}

pub(crate) fn issued_by(issuer: &str) -> String {
    format!("k8s:clusters#issuer:{issuer}")
}

pub(crate) fn in_eks(name: &str) -> String {
    format!("k8s:clusters#eks:{name}")
}

/// The one entity that stands for a namespace or for the cluster.
pub(crate) fn scope(cluster: &str, namespace: &str) -> String {
    format!("k8s:{cluster}/scope/{namespace}")
}

pub(crate) fn namespaces(cluster: &str) -> String {
    format!("k8s:{cluster}/namespaces")
}

pub(crate) fn service_accounts(cluster: &str, namespace: &str) -> String {
    format!("k8s:{cluster}/serviceaccounts/{namespace}")
}

pub(crate) fn workloads(cluster: &str, namespace: &str) -> String {
    format!("k8s:{cluster}/workloads/{namespace}")
}

pub(crate) fn secrets(cluster: &str, namespace: &str) -> String {
    format!("k8s:{cluster}/secrets/{namespace}")
}

/// Here `*` has the cluster roles, and no others.
pub(crate) fn roles(cluster: &str, namespace: &str) -> String {
    format!("k8s:{cluster}/roles/{namespace}")
}

pub(crate) fn namespaced_roles(cluster: &str) -> String {
    format!("k8s:{cluster}/namespaced-roles")
}

pub(crate) fn bindings(cluster: &str) -> String {
    format!("k8s:{cluster}/bindings")
}

pub(crate) fn users(cluster: &str) -> String {
    format!("k8s:{cluster}/users")
}

pub(crate) fn groups(cluster: &str) -> String {
    format!("k8s:{cluster}/groups")
}

/// Access entries, and the rows of `aws-auth`.
pub(crate) fn mappings(cluster: &str) -> String {
    format!("k8s:{cluster}/mappings")
}

pub(crate) fn pod_identities(cluster: &str, namespace: &str) -> String {
    format!("k8s:{cluster}/pod-identities/{namespace}")
}

/// One of those under another key.
pub(crate) fn named(key: &str, name: &str) -> String {
    format!("{key}#{name}")
}
