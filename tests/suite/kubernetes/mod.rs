//! Kubernetes, from manifests to every kind of answer. The command line's tests compare RBAC with a real API server.

mod clouds;
mod files;
mod techniques;

use selvage_connectors::Input;
use serde_json::{Value, json};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// `name` is `NAMESPACE/NAME`, or a name alone.
fn object(api: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    (fields["apiVersion"], fields["kind"]) = (api.into(), kind.into());
    let (namespace, name) = name.split_once('/').map_or((None, name), |(namespace, name)| (Some(namespace), name));
    (fields["metadata"]["namespace"], fields["metadata"]["name"]) = (json!(namespace), name.into());
    fields
}

/// It runs as a service account of its own name.
fn deployment(name: &str) -> Value {
    let pod = json!({"serviceAccountName": name.rsplit('/').next(), "containers": [{"name": "app"}]});
    object("apps/v1", "Deployment", name, json!({"spec": {"template": {"spec": pod}}}))
}

/// A role and its binding. `rules` are `VERB RESOURCE[.GROUP] [NAME]`, between commas.
fn grant(name: &str, subject: Value, rules: &str) -> [Value; 2] {
    let rule = |rule: &str| {
        let words: Vec<_> = rule.split_whitespace().collect();
        let (resource, group) = words[1].split_once('.').unwrap_or((words[1], ""));
        let group = if group == "rbac" { "rbac.authorization.k8s.io" } else { group };
        json!({"verbs": [words[0]], "apiGroups": [group], "resources": [resource], "resourceNames": words[2..]})
    };
    let kind = if name.contains('/') { "Role" } else { "ClusterRole" };
    let binding = json!({"roleRef": {"kind": kind, "name": name.rsplit('/').next()}, "subjects": [subject]});
    let rules = json!({"rules": Vec::from_iter(rules.split(',').map(rule))});
    [object(RBAC, kind, name, rules), object(RBAC, &format!("{kind}Binding"), name, binding)]
}

fn user(name: &str) -> Value {
    json!({"kind": "User", "name": name})
}

fn file(cluster: &str, items: impl IntoIterator<Item = Value>) -> Input {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(items)});
    Input::new(format!("clusters/{cluster}/all.json"), list.to_string())
}
