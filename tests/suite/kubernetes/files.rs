//! Manifests as people keep them.

use selvage_connectors::{ImportOptions, Input, import};
use selvage_domain::Time;
use serde_json::{Value, json};

use super::{deployment, file, grant, user};
use crate::harness::{Backend, World};

const MANIFEST: &str = "# Source: shop/templates/all.yaml
---
apiVersion: apps/v1
kind: Deployment
metadata: &meta
  name: web
  namespace: shop
  annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}
spec:
  template:
    spec:
      containers:
        - env: [{name: KEY, value: hunter2}]
---
---
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: hunter2}
---
apiVersion: iam.aws.upbound.io/v1beta1
kind: Role
metadata: {name: not-rbac}
";

fn converted(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Value, String> {
    let mut options = ImportOptions::new(Time::EPOCH);
    options.instance = Some("prod/shop".to_owned());
    let scans = import(&[Input::new(name, bytes)], &options).map_err(|error| error.to_string())?.scans;
    Ok(scans.iter().map(|it| json!([it.scan.connector_id, it.scan.nodes, it.scan.edges, it.receipt])).collect())
}

#[test]
fn a_manifest_gives_the_same_however_it_was_saved_and_keeps_no_secret() {
    let clean = converted("all.yaml", MANIFEST).unwrap();
    let text = clean.to_string();
    assert!(
        !text.contains("hunter2") && text.contains("k8s://prod/shop/secrets/db") && text.contains("the kind Role"),
        "{text}"
    );
    let utf16 = Vec::from_iter(
        "\u{feff}".encode_utf16().chain(MANIFEST.replace('\n', "\r\n").encode_utf16()).flat_map(u16::to_le_bytes),
    );
    for (name, bytes) in
        [("all.yml", utf16), ("stdin", MANIFEST.into()), ("all.json", format!("\u{feff}{MANIFEST}").into())]
    {
        assert_eq!(converted(name, bytes).as_ref(), Ok(&clean), "{name}");
    }
}

#[test]
fn what_would_be_misread_is_refused_by_its_cause() {
    let bomb: String = (1..30).map(|it| format!("a{it}: &a{it} [*a{0}, *a{0}, *a{0}]\n", it - 1)).collect();
    let cases = [
        ("apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Name }}-db\n", "helm template"),
        ("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n", "kubectl kustomize"),
        ("apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {a: hunter2, a: hunter2}\n", "line 4"),
        (&format!("apiVersion: v1\na0: &a0 x\n{bomb}"), "repeats too much"),
        ("apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a}\nrules: hunter2\n", "rules"),
        (r#"{"kind": "Status", "apiVersion": "v1", "metadata": {}, "reason": "Forbidden"}"#, "error reply (Forbidden)"),
        ("RoleDetailList: []\n", "only from Kubernetes"),
    ];
    for (content, cause) in cases {
        let error = converted("a.yaml", content).unwrap_err();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn a_later_manifest_replaces_a_binding_s_subjects_and_a_workload_s_account() {
    let (world, secret) = (World::start(Backend::Embedded).await.unwrap(), "k8s://prod/shop/secrets/db");
    let web = json!({"kind": "ServiceAccount", "name": "web"});
    let grants = [grant("shop/a", user("ann"), "get secrets"), grant("shop/b", web, "get secrets")];
    world.import(&[file("prod", grants.into_iter().flatten().chain([deployment("shop/web")]))]).await;
    let asked = [("resource", secret), ("no_escalation", "true")];
    assert_eq!(world.who(&asked).await, ["ann configured", "shop/web configured", "web configured"]);

    let mut moved = deployment("shop/web");
    moved["spec"]["template"]["spec"]["serviceAccountName"] = "other".into();
    let mut options = ImportOptions::new(world.clock.now());
    options.scanned_at = Some(world.clock.now().plus(std::time::Duration::from_secs(1)));
    for imported in
        import(&[file("prod", grant("shop/a", user("bob"), "get secrets").into_iter().chain([moved]))], &options)
            .unwrap()
            .scans
    {
        world.send_scan(json!(imported.scan)).await;
    }
    assert_eq!(world.who(&asked).await, ["bob configured", "shop/web configured"]);
    let ungrouped = world.can("bob", "get", "k8s://prod/shop/deployments/web").await;
    assert!(ungrouped["not_evaluated"][0].as_str().unwrap().contains("`deployments.apps`"), "{ungrouped}");
}
