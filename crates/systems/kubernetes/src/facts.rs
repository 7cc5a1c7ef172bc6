//! What the importers' properties say about an entity.

use std::collections::BTreeMap;

use selvage_authority::linking::Record;
use selvage_authority::{Reading, System};
use serde::Deserialize;

use crate::request::{ANY, Request};
use crate::rule::Rule;
use crate::{SOURCE, SYSTEM, shelves};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Facts {
    #[serde(rename = "subtype")]
    pub kind: Kind,
    pub cluster: String,
    pub namespace: Option<String>,
    pub name: String,
    /// Of a cluster's tokens, without its scheme.
    pub issuer: Option<String>,
    /// On a cluster as AWS lists it.
    pub eks_name: Option<String>,
    /// On a workload, such as `deployments.apps`.
    pub resource: String,
    /// On a workload, a token's Secret and a Pod Identity association.
    pub service_account: Option<String>,
    /// `yes`, `no` or `unset`, on a workload and on a service account that was listed.
    pub mounts_token: Option<String>,
    /// A service account's annotations ask for a token that a cloud accepts.
    pub is_for_cloud: bool,
    /// On a mapping.
    pub user: Option<String>,
    pub groups: Vec<String>,
    /// On a role.
    pub rules: Vec<Rule>,
    pub labels: BTreeMap<String, String>,
    pub selectors: Vec<Selector>,
    /// It is as the API server has it, and no manifest.
    pub is_applied: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Cluster,
    Namespace,
    ServiceAccount,
    User,
    Group,
    /// An AWS principal as it signs in to a cluster.
    Mapping,
    PodIdentity,
    Role,
    Binding,
    Secret,
    #[serde(alias = "stateful_set", alias = "daemon_set", alias = "job", alias = "cron_job", alias = "pod")]
    #[serde(alias = "deployment", alias = "replica_set")]
    Workload,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Selector {
    pub match_labels: BTreeMap<String, String>,
    pub match_expressions: Vec<Expression>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Expression {
    pub key: String,
    pub operator: String,
    pub values: Vec<String>,
}

pub(crate) fn facts(reading: &Reading) -> Option<&Facts> {
    reading.detail(&SYSTEM, |_| Facts::default())
}

pub(crate) fn read(system: &'static dyn System, record: &Record<'_>) -> Option<Reading> {
    (record.entity.source_system == SOURCE).then_some(())?;
    let own: Facts = serde_json::from_str(record.entity.properties.as_json()).ok()?;
    (own.kind != Kind::Other && !own.cluster.is_empty()).then_some(())?;
    let mut reading = Reading::new(system, record);
    reading.keys = own.keys();
    reading.address = Request::parse(&record.entity.source_id)
        .filter(|_| {
            matches!(own.kind, Kind::Cluster | Kind::Namespace | Kind::Secret | Kind::Workload | Kind::ServiceAccount)
        })
        .map(|request| request.address(system));
    reading.is_one = matches!(own.kind, Kind::Secret | Kind::Workload | Kind::ServiceAccount);
    reading.is_principal = matches!(own.kind, Kind::ServiceAccount | Kind::User | Kind::Group);
    reading.holds_for_groups = matches!(own.kind, Kind::ServiceAccount | Kind::User | Kind::Mapping);
    reading.is_outsider = own.is_anonymous();
    reading.detail(system, |_| own);
    Some(reading)
}

impl Facts {
    /// `*` for what is in none.
    pub(crate) fn place(&self) -> &str {
        self.namespace.as_deref().unwrap_or(ANY)
    }

    /// As a binding's `subjects` have it.
    pub(crate) fn subject(&self) -> Option<String> {
        match self.kind {
            Kind::ServiceAccount => Some(format!("User {}", self.user_name())),
            Kind::User => Some(format!("User {}", self.name)),
            Kind::Group => Some(format!("Group {}", self.name)),
            _ => None,
        }
    }

    /// Of a service account.
    pub(crate) fn user_name(&self) -> String {
        format!("system:serviceaccount:{}:{}", self.place(), self.name)
    }

    /// Whether an escalation can lead to it.
    pub(crate) fn can_be_taken(&self) -> bool {
        !matches!(self.kind, Kind::Mapping | Kind::PodIdentity | Kind::Role | Kind::Binding)
    }

    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(
            (self.kind, self.name.as_str()),
            (Kind::User, "system:anonymous") | (Kind::Group, "system:unauthenticated")
        )
    }

    fn keys(&self) -> Vec<String> {
        let (cluster, namespace) = (self.cluster.as_str(), self.place());
        let by_name = |key: String| vec![shelves::named(&key, &self.name), key];
        let in_namespace =
            |key: fn(&str, &str) -> String| [by_name(key(cluster, namespace)), vec![key(cluster, ANY)]].concat();
        match self.kind {
            Kind::Cluster => [shelves::scope(cluster, ANY), shelves::cluster(cluster)]
                .into_iter()
                .chain(self.issuer.as_deref().map(shelves::issued_by))
                .chain(self.eks_name.as_deref().map(shelves::in_eks))
                .collect(),
            Kind::Namespace => vec![shelves::scope(cluster, namespace), shelves::namespaces(cluster)],
            Kind::ServiceAccount => in_namespace(shelves::service_accounts),
            Kind::Workload => in_namespace(shelves::workloads),
            Kind::Secret => in_namespace(shelves::secrets),
            Kind::User => by_name(shelves::users(cluster)),
            Kind::Group => by_name(shelves::groups(cluster)),
            Kind::Mapping => vec![shelves::mappings(cluster)],
            Kind::PodIdentity => by_name(shelves::pod_identities(cluster, namespace)),
            Kind::Role => {
                let also = self.namespace.is_some().then(|| shelves::namespaced_roles(cluster));
                by_name(shelves::roles(cluster, namespace)).into_iter().chain(also).collect()
            }
            Kind::Binding => vec![shelves::bindings(cluster)],
            Kind::Other => Vec::new(),
        }
    }
}
