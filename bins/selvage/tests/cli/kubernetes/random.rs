//! Random RBAC, and random requests, from few enough words that they often meet.

use fastrand::Rng;
use serde_json::{Value, json};

pub(super) const NAMESPACES: [&str; 3] = ["shop", "lab", "ops"];
pub(super) const ACCOUNTS: [&str; 3] = ["default", "web", "job"];
const USERS: [&str; 3] = ["alice", "Bob", "oidc:carol@example.com"];
const NAMES: [&str; 3] = ["web", "db", "Web"];
const VERBS: [&str; 8] = ["get", "list", "watch", "create", "patch", "delete", "impersonate", "use"];
/// Each with its group.
const KINDS: [(&str, &str); 11] = [
    ("", "pods"),
    ("", "pods/exec"),
    ("", "pods/log"),
    ("", "secrets"),
    ("", "serviceaccounts/token"),
    ("", "nodes"),
    ("apps", "deployments"),
    ("apps", "deployments/scale"),
    ("example.com", "pods"),
    ("example.com", "widgets/scale"),
    ("rbac.authorization.k8s.io", "roles"),
];
const RBAC: &str = "rbac.authorization.k8s.io/v1";

pub(super) struct Request {
    pub(super) verb: &'static str,
    pub(super) address: String,
    pub(super) attributes: Value,
}

pub(super) fn object(api: &str, kind: &str, namespace: Option<&str>, name: &str, mut fields: Value) -> Value {
    (fields["apiVersion"], fields["kind"]) = (api.into(), kind.into());
    fields["metadata"]["name"] = name.into();
    namespace.into_iter().for_each(|namespace| fields["metadata"]["namespace"] = namespace.into());
    fields
}

pub(super) fn rbac(rng: &mut Rng) -> Vec<Value> {
    let mut all = Vec::new();
    for number in 0..12 {
        let labels = json!({"tier": pick(rng, &["a", "b", "c"])});
        let fields = json!({"metadata": {"labels": labels}, "rules": rules(rng)});
        all.push(object(RBAC, "ClusterRole", None, &format!("c{number}"), fields));
        all.push(object(
            RBAC,
            "Role",
            Some(NAMESPACES[number % 3]),
            &format!("r{}", number / 3),
            json!({"rules": rules(rng)}),
        ));
    }
    let by_expression = json!({"matchExpressions": [{"key": "tier", "operator": "In", "values": ["b", "inner"]}]});
    for (name, selector) in [("inner", json!({"matchLabels": {"tier": "a"}})), ("outer", by_expression)] {
        let fields =
            json!({"metadata": {"labels": {"tier": name}}, "aggregationRule": {"clusterRoleSelectors": [selector]}});
        all.push(object(RBAC, "ClusterRole", None, name, fields));
    }
    for (number, user) in USERS.into_iter().map(Some).chain([None; 33]).enumerate() {
        let namespace = (number % 5 != 4).then(|| pick(rng, &NAMESPACES));
        let (kind, role) = match rng.usize(..10) {
            // `r4` and `c12` do not exist.
            0..4 if namespace.is_some() => ("Role", format!("r{}", rng.usize(..5))),
            4 | 5 if namespace.is_some() => {
                ("ClusterRole", pick(rng, &["view", "edit", "admin", "inner", "outer"]).to_owned())
            }
            _ => ("ClusterRole", format!("c{}", rng.usize(..13))),
        };
        let named = user.map(|name| json!({"kind": "User", "name": name}));
        let subjects = Vec::from_iter((0..rng.usize(1..3)).map(|_| subject(rng, namespace.is_some())).chain(named));
        let fields = json!({"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": role}, "subjects": subjects});
        let kind = if namespace.is_some() { "RoleBinding" } else { "ClusterRoleBinding" };
        all.push(object(RBAC, kind, namespace, &format!("b{number}"), fields));
    }
    all
}

/// Each user's name, with the groups that the API server gives it.
pub(super) fn callers() -> Vec<(String, Vec<String>)> {
    let account = |(namespace, name)| {
        let groups = ["system:authenticated", "system:serviceaccounts", &format!("system:serviceaccounts:{namespace}")];
        (format!("system:serviceaccount:{namespace}:{name}"), groups.map(str::to_owned).into())
    };
    let accounts = itertools::iproduct!(NAMESPACES, ACCOUNTS).chain([("kube-system", "horizontal-pod-autoscaler")]);
    accounts.map(account).chain(USERS.map(|name| (name.to_owned(), vec!["system:authenticated".to_owned()]))).collect()
}

pub(super) fn request(rng: &mut Rng) -> Request {
    let (verb, (group, kind)) = (pick(rng, &VERBS), pick(rng, &KINDS));
    let (resource, subresource) = kind.split_once('/').unwrap_or((kind, ""));
    let (namespace, name) =
        (pick(rng, &["shop", "lab", "ops", "shop", "lab", "other", "*", "-"]), pick(rng, &["web", "db", "Web", "*"]));
    let unless_open = |text: &'static str| if ["*", "-"].contains(&text) { "" } else { text };
    let attributes = json!({
        "verb": verb, "group": group, "resource": resource, "subresource": subresource,
        "namespace": unless_open(namespace), "name": unless_open(name),
    });
    let kind = format!("{resource}.{group}");
    let address = format!("k8s://prod/{namespace}/{}/{name}/{subresource}", kind.trim_end_matches('.'));
    Request { verb, address: address.trim_end_matches('/').to_owned(), attributes }
}

/// Among them what looks like a wildcard and is none.
fn rules(rng: &mut Rng) -> Value {
    let rule = |_| {
        let kinds = [(); 3].map(|()| pick(rng, &KINDS));
        let mut some = |usual: Vec<&'static str>, odd: &[&'static str]| {
            let odd = (rng.usize(..4) == 0).then(|| pick(rng, odd));
            Vec::from_iter(usual.into_iter().take(rng.usize(1..4)).chain(odd))
        };
        let groups = some(kinds.map(|it| it.0).into(), &["*"]);
        let resources = some(kinds.map(|it| it.1).into(), &["*", "*/scale", "pods/*", "*/*", "Pods", "pod*"]);
        let names = some(NAMES.into(), &["*", ""]);
        let verbs = Vec::from_iter(
            (0..3)
                .map(|_| pick(rng, &VERBS))
                .collect::<Vec<_>>()
                .into_iter()
                .chain([pick(rng, &["*", "GET", "g*", "get", "list"])]),
        );
        json!({"apiGroups": groups, "resources": resources, "verbs": verbs, "resourceNames": (rng.usize(..4) == 0).then_some(names)})
    };
    (0..3).map(rule).collect()
}

fn subject(rng: &mut Rng, has_namespace: bool) -> Value {
    let (namespace, name) = (pick(rng, &NAMESPACES), pick(rng, &ACCOUNTS));
    match rng.usize(..14) {
        0 => json!({"kind": "Group", "name": pick(rng, &["system:serviceaccounts", "system:authenticated", "alice"])}),
        1 | 2 => json!({"kind": "Group", "name": format!("system:serviceaccounts:{namespace}")}),
        3 | 4 => json!({"kind": "User", "name": format!("system:serviceaccount:{namespace}:{name}")}),
        5 | 6 => json!({"kind": "User", "name": pick(rng, &["alice", "bob", "Bob", "oidc:carol@example.com"])}),
        7 | 8 if has_namespace => json!({"kind": "ServiceAccount", "name": name}),
        _ => json!({"kind": "ServiceAccount", "name": name, "namespace": namespace}),
    }
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}
