//! A cluster, through the user's own `kubectl`, which knows every way of signing in that a kubeconfig can name.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use selvage_domain::{Digest, Time};
use serde_json::Value;
use tokio::process::Command;

use super::harvest::{Harvest, Replies};
use super::{CollectError, Failure};
use crate::import::Document;
use crate::kubernetes::{AWS_AUTH, ISSUER, KINDS, document, is_cluster_name};
use crate::{Import, ImportError, ImportOptions};

const PAGE_SIZE: usize = 500;
const TIMEOUT: Duration = Duration::from_mins(5);

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct KubernetesSource {
    /// What addresses call the cluster. By default it is what the kubeconfig does.
    pub name: Option<String>,
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

/// It asks for no Secret, and for no ConfigMap but `aws-auth`.
pub async fn kubernetes(source: &KubernetesSource, now: Time) -> Result<Import, CollectError> {
    let name = match &source.name {
        Some(name) => name.to_lowercase(),
        None => source.own_name().await?,
    };
    if !is_cluster_name(&name) {
        let expected = "a cluster's name, of letters, digits and `-_.`. Give one with --instance";
        return Err(ImportError::BadOption { value: name, expected }.into());
    }
    let mut harvest = Harvest::default();
    for (index, kind) in KINDS.iter().filter(|kind| kind.is_collected).enumerate() {
        let path = format!("/{}/{}/{}", if kind.api.contains('/') { "apis" } else { "api" }, kind.api, kind.format.id);
        let replies = source.list(kind.name, &path).await;
        if let Some(failure) = replies.failures.iter().find(|failure| index == 0 && !failure.denied) {
            return Err(CollectError::NothingRead(failure.to_string()));
        }
        harvest.add(&kind.format, &name, replies);
    }
    let path = "/.well-known/openid-configuration";
    let issuer = source.get(path).await.map(|(sha256, reply)| Document::new(path.to_owned(), sha256, reply));
    harvest.add(&ISSUER, &name, issuer.map_or_else(Replies::from, Replies::from));

    let path = "/api/v1/namespaces/kube-system/configmaps/aws-auth";
    let map = source.get(path).await.map(|(sha256, reply)| document(path.to_owned(), sha256, AWS_AUTH.id, vec![reply]));
    let replies = match map {
        Err(failure) if failure.is_gone => Replies::default(),
        map => map.map_or_else(Replies::from, Replies::from),
    };
    harvest.add(&AWS_AUTH, &name, replies);
    harvest.import(&ImportOptions::new(now))
}

impl KubernetesSource {
    /// An EKS cluster's ARN gives the name that AWS's exports have for it.
    async fn own_name(&self) -> Result<String, CollectError> {
        let printed =
            self.run(&["config", "view", "--minify", "--output=jsonpath={.contexts[0].context.cluster}"]).await;
        let name = String::from_utf8_lossy(&printed.map_err(CollectError::SignIn)?).trim().to_lowercase();
        Ok(match name.split([':', '/']).collect::<Vec<_>>()[..] {
            ["arn", _, "eks", region, account, "cluster", name] => format!("{name}.{region}.{account}"),
            _ => name,
        })
    }

    async fn list(&self, kind: &str, path: &str) -> Replies {
        let (mut replies, mut token) = (Replies::default(), String::new());
        loop {
            let query = url::form_urlencoded::Serializer::new(String::new()).append_pair("continue", &token).finish();
            let (sha256, mut reply) = match self.get(&format!("{path}?limit={PAGE_SIZE}&{query}")).await {
                Ok(reply) if reply.1["kind"] == format!("{kind}List") => reply,
                Ok(_) => return replies.and(Failure::new(format!("GET {path}"), "the reply is not a listing").into()),
                Err(failure) => return replies.and(failure.into()),
            };
            let mut items = reply["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
            items
                .iter_mut()
                .filter_map(|it| it["metadata"].as_object_mut())
                .for_each(|it| _ = it.remove("managedFields"));
            replies.documents.push(document(path.to_owned(), sha256, kind, items));
            match reply["metadata"]["continue"].as_str().filter(|next| !next.is_empty()) {
                Some(next) if next == token => {
                    return replies.and(Failure::new(format!("GET {path}"), "its pages go round in a circle").into());
                }
                Some(next) => token = next.to_owned(),
                None => return replies,
            }
        }
    }

    async fn get(&self, path: &str) -> Result<(Digest, Value), Failure> {
        let call = format!("GET {}", path.split('?').next().unwrap_or_default());
        let printed = self.run(&["get", &format!("--raw={path}")]).await.map_err(|reason| Failure {
            denied: reason.contains("(Forbidden)"),
            is_gone: reason.contains("(NotFound)"),
            ..Failure::new(&call, reason)
        })?;
        let reply = serde_json::from_slice(&printed).ok().filter(Value::is_object);
        Ok((Digest::of(&printed), reply.ok_or_else(|| Failure::new(call, "the reply is not a JSON object"))?))
    }

    async fn run(&self, words: &[&str]) -> Result<Vec<u8>, String> {
        let mut command = Command::new("kubectl");
        command.args(words).args(self.context.iter().map(|context| format!("--context={context}")));
        command.envs(self.kubeconfig.iter().map(|path| ("KUBECONFIG", path))).stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(TIMEOUT, command.output()).await.map_err(|_| "it gave no answer in time")?;
        let output = output.map_err(|error| format!("could not run `kubectl` ({error}). Is it installed?"))?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let reason = errors.trim().lines().last().map_or_else(|| output.status.to_string(), str::to_owned);
        if output.status.success() { Ok(output.stdout) } else { Err(reason) }
    }
}
