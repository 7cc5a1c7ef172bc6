//! What findings need to know about a cluster's entities.

use selvage_authority::linking::Record;
use selvage_authority::{Editing, Exposure, Outsider, People, Profile, Setup, SetupRights};

use crate::facts::{self, Kind};
use crate::{SOURCE, SYSTEM};

const CONTROL_PLANE: Setup = Setup { name: "Kubernetes", rights: SetupRights::Sealed, manager: None };

/// The controller manager's service accounts in `kube-system`, without `-controller`.
const CONTROLLERS: &str = "attachdetach bootstrap-signer certificate clusterrole-aggregation cronjob daemon-set deployment \
    disruption endpoint endpointslice endpointslicemirroring ephemeral-volume expand generic-garbage-collector \
    horizontal-pod-autoscaler job legacy-service-account-token-cleaner namespace node persistent-volume-binder \
    pod-garbage-collector pv-protection pvc-protection replicaset replication resource-claim resourcequota \
    root-ca-cert-publisher route service service-account service-cidrs statefulset token-cleaner ttl ttl-after-finished";

pub(crate) fn fill(record: &Record<'_>, profile: &mut Profile) {
    let reading = (record.entity.source_system == SOURCE).then(|| facts::read(&SYSTEM, record)).flatten();
    let Some(own) = reading.as_ref().and_then(facts::facts) else { return };
    let is_named = |starts: &[&str]| starts.iter().any(|start| own.name.starts_with(start));
    match own.kind {
        _ if own.is_anonymous() => (profile.exposure, profile.outsider) = (Exposure::Public, Some(Outsider::default())),
        Kind::Group if ["system:authenticated", "system:serviceaccounts"].contains(&own.name.as_str()) => {
            (profile.exposure, profile.people) = (Exposure::Broad, Some(People::Everyone));
        }
        Kind::Group if is_named(&["system:masters", "system:nodes", "system:bootstrappers", "kubeadm:", "eks:"]) => {
            profile.setup = Some(CONTROL_PLANE);
        }
        Kind::User if is_named(&["system:kube-", "eks:"]) => profile.setup = Some(CONTROL_PLANE),
        Kind::ServiceAccount if own.place() == "kube-system" => {
            let is_stock = CONTROLLERS.split_whitespace().any(|it| it == own.name.trim_end_matches("-controller"));
            profile.setup = is_stock.then_some(CONTROL_PLANE);
        }
        // What a binding gives is its role's. It can only be taken from a subject.
        Kind::Binding => profile.editing = Editing::Fixed,
        _ => {}
    }
}
