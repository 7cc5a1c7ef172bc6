//! A cluster, as `kubectl get` gives it.

use anyhow::Result;
use serde_json::{Value, json};

use crate::company::{Company, TEAMS};
use crate::dice::Dice;
use crate::files::Estate;

pub(crate) const NAME: &str = "prod";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// An MCP server, and a group that may run commands in its pods.
pub(crate) struct Server<'a> {
    pub(crate) namespace: &'a str,
    pub(crate) name: &'a str,
    pub(crate) client_id: &'a str,
    pub(crate) operators: &'a str,
}

/// Each team has a namespace, and each application a Deployment or a CronJob there.
pub(crate) fn export(dice: &mut Dice, company: &Company, server: &Server<'_>, out: &mut Estate) -> Result<()> {
    let namespaces = TEAMS.into_iter().chain([server.namespace]);
    let mut items = Vec::from_iter(namespaces.map(|name| object("v1", "Namespace", "", name, json!({}))));
    for team in TEAMS {
        items.push(binding(
            team,
            "viewers",
            ("ClusterRole", "view"),
            json!({"kind": "Group", "name": format!("{team}-team")}),
        ));
    }
    for application in &company.applications {
        let (team, name) = (application.team, &format!("{}-service", application.name));
        let rule = json!({"apiGroups": [""], "resources": ["configmaps"], "verbs": dice.some(&["get", "list", "watch", "update"], 3)});
        let account = json!({"kind": "ServiceAccount", "name": name, "namespace": team});
        let schedule = json!({"spec": {"schedule": "0 3 * * *", "jobTemplate": pods(name)}});
        items.extend([
            object("v1", "ServiceAccount", team, name, json!({})),
            object(RBAC, "Role", team, name, json!({ "rules": [rule] })),
            binding(team, name, ("Role", name), account),
            match dice.percent(20) {
                true => object("batch/v1", "CronJob", team, name, schedule),
                false => object("apps/v1", "Deployment", team, name, pods(name)),
            },
        ]);
    }
    let Server { namespace, name, client_id, operators } = *server;
    let mut account = object("v1", "ServiceAccount", namespace, name, json!({}));
    account["metadata"]["annotations"] = json!({ "azure.workload.identity/client-id": client_id });
    let mut deployment = object("apps/v1", "Deployment", namespace, name, pods(name));
    deployment["metadata"]["labels"] = json!({"app.kubernetes.io/component": "mcp-server", "owner": "platform"});
    let debugging = json!({"rules": [{"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create"]}]});
    let bound = binding(namespace, "debuggers", ("Role", "debugger"), json!({"kind": "Group", "name": operators}));
    items.extend([account, deployment, object(RBAC, "Role", namespace, "debugger", debugging), bound]);
    out.add(&format!("clusters/{NAME}/objects"), json!({"apiVersion": "v1", "kind": "List", "items": items}))
}

fn object(api: &str, kind: &str, namespace: &str, name: &str, mut fields: Value) -> Value {
    (fields["apiVersion"], fields["kind"]) = (api.into(), kind.into());
    fields["metadata"] = json!({"name": name, "resourceVersion": "1"});
    if !namespace.is_empty() {
        fields["metadata"]["namespace"] = namespace.into();
    }
    fields
}

fn binding(namespace: &str, name: &str, (kind, role): (&str, &str), subject: Value) -> Value {
    object(
        RBAC,
        "RoleBinding",
        namespace,
        name,
        json!({"roleRef": {"kind": kind, "name": role}, "subjects": [subject]}),
    )
}

fn pods(name: &str) -> Value {
    let containers = json!([{"name": "app", "image": format!("registry.example/{name}:1")}]);
    json!({"spec": {"template": {"spec": {"serviceAccountName": name, "containers": containers}}}})
}
