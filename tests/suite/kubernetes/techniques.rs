//! Each way of gaining rights in a cluster: where it works, and where a missing right or a limit stops it.

use std::collections::BTreeSet;

use itertools::Itertools as _;
use serde_json::{Value, json};

use super::{deployment, file, grant, object, user};
use crate::authority::asking::{name, route};
use crate::harness::{Backend, World};

/// Only `shop/web` may read the first, and nobody the others.
const TARGETS: [&str; 3] =
    ["k8s://prod/data/configmaps/ledger", "k8s://prod/shop/secrets/db", "k8s://prod/shop/configmaps/own"];

/// The technique, its target, and the rules with which it works and does not. A `!` binds them in the whole cluster.
const CASES: [(&str, usize, &str, &str); 18] = [
    ("create-workload", 0, "create jobs.batch", "create jobs.batch nightly"),
    ("create-workload", 0, "!create pods", "create deployments"),
    ("mount-secret", 1, "create pods", "get pods"),
    ("change-workload", 0, "patch deployments.apps web", "patch deployments.apps gone"),
    ("change-workload", 0, "update pods", "patch statefulsets.apps"),
    ("exec", 0, "create pods/exec", "create pods/*"),
    ("exec", 0, "patch pods/ephemeralcontainers", "create pods/exec other-0"),
    ("kubelet", 0, "!get nodes/proxy", "get nodes/proxy"),
    ("request-token", 0, "create serviceaccounts/token web", "create serviceaccounts/token idle"),
    ("read-token", 0, "get secrets web-token", "get secrets db"),
    ("read-token", 0, "create secrets, get secrets new", "create secrets"),
    ("impersonate", 0, "impersonate serviceaccounts web", "!impersonate users web"),
    ("impersonate-masters", 2, "!impersonate groups, impersonate users nobody", "!impersonate groups"),
    ("bind", 2, "create rolebindings.rbac, bind clusterroles.rbac cluster-admin", "create rolebindings.rbac"),
    (
        "bind",
        0,
        "create rolebindings.rbac, bind clusterroles.rbac edit",
        "create rolebindings.rbac, bind clusterroles.rbac view",
    ),
    ("bind", 0, "!create clusterrolebindings.rbac, bind clusterroles.rbac", "!bind clusterroles.rbac"),
    ("escalate", 2, "escalate roles.rbac, patch roles.rbac", "escalate roles.rbac other, patch roles.rbac"),
    ("escalate", 2, "!escalate clusterroles.rbac, update clusterroles.rbac", "!update clusterroles.rbac"),
];

fn base() -> Vec<Value> {
    let token = json!({"type": "kubernetes.io/service-account-token", "metadata": {"annotations": {"kubernetes.io/service-account.name": "web"}}});
    let secrets = [object("v1", "Secret", "shop/db", json!({})), object("v1", "Secret", "shop/web-token", token)];
    let reading =
        grant("data/ledger", json!({"kind": "ServiceAccount", "name": "web", "namespace": "shop"}), "get configmaps");
    [deployment("shop/web"), object("v1", "ServiceAccount", "shop/idle", json!({}))]
        .into_iter()
        .chain(secrets)
        .chain(reading)
        .collect()
}

#[test]
fn every_technique_has_a_case_and_is_in_the_docs() {
    let cases: BTreeSet<_> = CASES.iter().map(|case| format!("kubernetes-{}", case.0)).collect();
    let system = selvage_systems::SYSTEMS.iter().find(|system| system.about().name == "Kubernetes").unwrap();
    assert_eq!(cases, system.techniques().iter().map(|technique| technique.id.to_owned()).collect());
    assert!(cases.iter().all(|id| include_str!("../../../docs/sources/kubernetes.md").contains(&format!("`{id}`"))));
}

#[tokio::test]
async fn each_technique_takes_its_own_rights() {
    for (technique, target, works, stopped) in CASES {
        let world = World::start(Backend::Embedded).await.unwrap();
        let bind = |(who, rules): (&str, &str)| match rules.strip_prefix('!') {
            Some(rules) => grant(who, user(who), rules),
            None => grant(&format!("shop/{who}"), user(who), rules),
        };
        world
            .import(&[file(
                "prod",
                base().into_iter().chain([("works", works), ("stopped", stopped)].into_iter().flat_map(bind)),
            )])
            .await;
        let items = world.items(&route("/who-can", &[("resource", TARGETS[target]), ("action", "get")])).await;
        let takes_it = |it: &&Value| it.to_string().contains(&format!("\"kubernetes-{technique}\""));
        let found = items.iter().filter(takes_it).find(|it| name(it, "origin_id") == "works");
        assert_eq!(found.map(|it| &it["assurance"]), Some(&json!("configured")), "{works}: {items:?}");
        assert!(!items.iter().map(|it| name(it, "origin_id")).contains("stopped"), "{stopped} is not stopped");
        let forwards = world.can("works", "get", TARGETS[target]).await;
        assert_eq!(
            (&forwards["decision"], &forwards["otherwise"]["assurance"]),
            (&json!("denied"), &json!("configured")),
            "{works}"
        );
    }
}

on_both_stores!(administrators_and_outsiders_have_findings_and_the_control_plane_is_folded);

async fn administrators_and_outsiders_have_findings_and_the_control_plane_is_folded(world: World) {
    let account = |namespace: &str, name: &str| json!({"kind": "ServiceAccount", "name": name, "namespace": namespace});
    let mut mounting = deployment("shop/cart");
    mounting["spec"]["template"]["spec"]["containers"][0]["envFrom"] = json!([{"secretRef": {"name": "cards"}}]);
    let grants = [
        grant("root", account("ci", "runner"), "* *.*"),
        grant("starter", account("kube-system", "job-controller"), "create pods"),
        grant("shop/lead", user("lead"), "* *.*"),
        grant("shop/open", json!({"kind": "Group", "name": "system:unauthenticated"}), "get configmaps"),
    ];
    let cards = object("v1", "Secret", "shop/cards", json!({"metadata": {"labels": {"sensitivity": "restricted"}}}));
    world
        .import(&[file(
            "prod",
            [deployment("ci/runner"), mounting, cards].into_iter().chain(grants.into_iter().flatten()),
        )])
        .await;
    let admins = world.found("admin_access").await;
    assert!(
        admins.contains(&"runner critical".to_owned()) && !admins.iter().any(|it| it.starts_with("lead")),
        "{admins:?}"
    );
    assert_eq!(world.found("public_access").await, ["system:unauthenticated high"]);
    let readers = world.found("reachable_sensitive_domain").await;
    assert!(
        ["cart critical", "lead critical", "runner critical"].iter().all(|it| readers.contains(&(*it).to_owned())),
        "{readers:?}"
    );
    let risks = world.get("/risks").await;
    assert!(
        risks["folded"].to_string().contains("Kubernetes") && !risks["items"].to_string().contains("job-controller"),
        "{risks:#}"
    );
    world.replay_every_run().await;
}
