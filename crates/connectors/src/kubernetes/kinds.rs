//! The kinds of object that are read. Each makes a scan of its own.

use super::objects::{self, OTHER, kind_of};
use super::{aws_auth, cluster, rbac, workloads};
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape, System};

pub(super) static KUBERNETES: System = System { title: "Kubernetes", connector_type: "kubernetes" };

pub(crate) struct Kind {
    /// Such as `RoleBinding`.
    pub(crate) name: &'static str,
    /// With its version, such as `apps/v1`.
    pub(crate) api: &'static str,
    /// Its id is the resource.
    pub(crate) format: Format,
    /// Pods and ReplicaSets come and go all day, so only their controllers are collected.
    pub(crate) is_collected: bool,
}

macro_rules! kinds {
    ($($index:literal: $name:literal, $api:literal, $resource:literal, $read:path, $is_collected:literal;)*) => {
        pub(crate) static KINDS: [Kind; [$($index),*].len()] = [$(Kind {
            name: $name,
            api: $api,
            format: format(
                $resource,
                concat!("kubectl get ", $resource, " -A -o json"),
                Shape::Test(|document| kind_of(document) == Some($name)),
                $read,
            ),
            is_collected: $is_collected,
        }),*];

        pub(crate) static FORMATS: &[&Format] = &[$(&KINDS[$index].format,)* &AWS_AUTH, &OTHERS, &ISSUER];
    };
}

kinds! {
    0: "Namespace", "v1", "namespaces", cluster::read_namespaces, true;
    1: "ServiceAccount", "v1", "serviceaccounts", workloads::read_service_accounts, true;
    2: "Role", "rbac.authorization.k8s.io/v1", "roles", rbac::read_roles, true;
    3: "ClusterRole", "rbac.authorization.k8s.io/v1", "clusterroles", rbac::read_roles, true;
    4: "RoleBinding", "rbac.authorization.k8s.io/v1", "rolebindings", rbac::read_bindings, true;
    5: "ClusterRoleBinding", "rbac.authorization.k8s.io/v1", "clusterrolebindings", rbac::read_bindings, true;
    6: "Deployment", "apps/v1", "deployments", workloads::read, true;
    7: "StatefulSet", "apps/v1", "statefulsets", workloads::read, true;
    8: "DaemonSet", "apps/v1", "daemonsets", workloads::read, true;
    9: "Job", "batch/v1", "jobs", workloads::read, true;
    10: "CronJob", "batch/v1", "cronjobs", workloads::read, true;
    11: "ReplicaSet", "apps/v1", "replicasets", workloads::read, false;
    12: "Pod", "v1", "pods", workloads::read, false;
    13: "Secret", "v1", "secrets", workloads::read_secrets, false;
}

pub(crate) static AWS_AUTH: Format = Format {
    extent: Extent::MarksGaps,
    ..format(
        aws_auth::NAME,
        "kubectl get configmap aws-auth -n kube-system -o json",
        Shape::Test(|document| kind_of(document) == Some(aws_auth::NAME)),
        aws_auth::read,
    )
};

pub(crate) static ISSUER: Format = Format {
    extent: Extent::MarksGaps,
    ..format(
        "issuer",
        "kubectl get --raw /.well-known/openid-configuration",
        // Any other provider's has an address at which people sign in.
        Shape::Test(|it| {
            it.is_single && it.has_columns(&["issuer", "jwks_uri"]) && it.field("token_endpoint").is_none()
        }),
        cluster::read_issuer,
    )
};

static OTHERS: Format = Format {
    extent: Extent::Log,
    ..format("other-objects", "", Shape::Test(|document| kind_of(document) == Some(OTHER)), objects::count_others)
};

/// A list may be of one namespace, or of some labels, and look the same.
const fn format(
    id: &'static str,
    command: &'static str,
    shape: Shape,
    read: fn(&Listing<'_>, &mut Draft) -> Result<(), ImportError>,
) -> Format {
    Format { system: &KUBERNETES, id, command, shape, extent: Extent::Unknown, instance: cluster::name, read }
}
