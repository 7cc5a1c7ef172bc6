//! Workloads, the service accounts that they run as, and the names of the Secrets that they mount.
//!
//! No type here has a field for a Secret's data or a variable's value, so neither is ever read.

use selvage_domain::EdgeType;
use selvage_domain::EntityType::Workload;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::cluster::Cluster;
use super::kinds::KINDS;
use super::objects::{self, Object};
use crate::import::{Draft, ImportError, Listing};

const AWS_ROLE: &str = "eks.amazonaws.com/role-arn";
const CLOUD_ANNOTATIONS: [&str; 2] = [AWS_ROLE, "azure.workload.identity/client-id"];
/// What these make is told as its maker.
const CONTROLLERS: [&str; 7] = ["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob", "Node"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Specified {
    spec: Spec,
}

/// A pod's, or that of what makes pods.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    #[serde(alias = "jobTemplate")]
    template: Option<Box<Specified>>,
    suspend: bool,
    service_account_name: Option<String>,
    service_account: Option<String>,
    automount_service_account_token: Option<bool>,
    volumes: Vec<Volume>,
    containers: Vec<Container>,
    init_containers: Vec<Container>,
}

/// Also one source of a projected volume.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Volume {
    secret: Option<SecretName>,
    projected: Option<Projected>,
    service_account_token: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Projected {
    sources: Vec<Volume>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    env: Vec<Variable>,
    env_from: Vec<Source>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Variable {
    value_from: Source,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    #[serde(alias = "secretKeyRef")]
    secret_ref: Option<SecretName>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SecretName {
    #[serde(alias = "secretName")]
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ServiceAccount {
    automount_service_account_token: Option<bool>,
    secrets: Vec<SecretName>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Secret {
    r#type: String,
}

pub(super) fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let (cluster, id) = (Cluster::claim(draft, &listing.instance), listing.format.id);
    let group = KINDS.iter().find(|kind| kind.format.id == id).and_then(|kind| Some(kind.api.split_once('/')?.0));
    let resource = group.map_or_else(|| id.to_owned(), |group| format!("{id}.{group}"));
    let subtype = id.trim_end_matches('s').replace("set", "_set").replace("cronjob", "cron_job");
    for Object { meta, namespace, body: Specified { spec } } in objects::read(listing, draft)? {
        if meta.owner_references.iter().any(|owner| CONTROLLERS.contains(&owner.kind.as_str())) {
            draft.skip("objects that a controller makes, which are read as that controller");
            continue;
        }
        let pod = std::iter::successors(Some(&spec), |it| Some(&it.template.as_ref()?.spec)).last().unwrap_or(&spec);
        let names = [&pod.service_account_name, &pod.service_account].into_iter().flatten();
        let name = names.map(String::as_str).find(|name| !name.is_empty()).unwrap_or("default");
        let projected = pod.volumes.iter().flat_map(|it| &it.projected).flat_map(|it| &it.sources);
        let volumes = || pod.volumes.iter().chain(projected.clone());
        let mounts = volumes()
            .any(|it| it.service_account_token.is_some())
            .then_some(true)
            .or(pod.automount_service_account_token);

        let workload = cluster.object(draft, (Workload, &subtype, &resource), &namespace, &meta.name);
        let node = draft.scan.claim(&workload).set("resource", resource.as_str()).set("service_account", name);
        node.set("mounts_token", setting(mounts)).set("tags", meta.tags()).set("enabled", !spec.suspend);
        let account = cluster.service_account(draft, &namespace, name);
        draft.scan.edge(&workload, EdgeType::RUNS_AS, &account);

        let containers = pod.containers.iter().chain(&pod.init_containers);
        let sources = containers.flat_map(|it| it.env.iter().map(|variable| &variable.value_from).chain(&it.env_from));
        let secrets = sources.flat_map(|it| &it.secret_ref).chain(volumes().flat_map(|it| &it.secret));
        for SecretName { name } in secrets.filter(|secret| !secret.name.is_empty()) {
            let secret = cluster.secret(draft, &namespace, name);
            let permission = draft.grant(&workload, &secret, None);
            draft
                .scan
                .claim(&permission)
                .name(format!("the Secrets that {} mounts", meta.name))
                .set("actions", vec!["get"]);
        }
        draft.take(id);
    }
    Ok(())
}

pub(super) fn read_service_accounts(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let cluster = Cluster::claim(draft, &listing.instance);
    for Object { meta, namespace, body } in objects::read::<ServiceAccount>(listing, draft)? {
        let account = cluster.service_account(draft, &namespace, &meta.name);
        let node = draft.scan.claim(&account).set("mounts_token", setting(body.automount_service_account_token));
        node.set("is_for_cloud", CLOUD_ANNOTATIONS.iter().any(|name| meta.annotation(name).is_some()));
        node.set("aws_role_arn", meta.annotation(AWS_ROLE));
        // Before 1.24, each service account was given such a Secret.
        for token in body.secrets.iter().filter(|it| it.name.starts_with(&format!("{}-token-", meta.name))) {
            let secret = cluster.secret(draft, &namespace, &token.name);
            draft.scan.claim(&secret).set("service_account", meta.name.as_str());
        }
        draft.take("service accounts");
    }
    Ok(())
}

pub(super) fn read_secrets(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let cluster = Cluster::claim(draft, &listing.instance);
    for Object { meta, namespace, body: Secret { r#type } } in objects::read(listing, draft)? {
        let is_token = r#type == "kubernetes.io/service-account-token";
        let (secret, owner) =
            (cluster.secret(draft, &namespace, &meta.name), meta.annotation("kubernetes.io/service-account.name"));
        let node = draft.scan.claim(&secret).set("service_account", owner.filter(|_| is_token));
        node.set("tags", meta.tags()).set("sensitivity", meta.sensitivity());
        draft.take("names of Secrets");
    }
    Ok(())
}

fn setting(flag: Option<bool>) -> &'static str {
    flag.map_or("unset", |is_on| if is_on { "yes" } else { "no" })
}
