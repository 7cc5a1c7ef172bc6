//! Selvage's answers about a cluster are its API server's.

mod api_server;
mod random;

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};

use self::api_server::{ApiServer, READER};
use self::random::{ACCOUNTS, NAMESPACES, Request, callers, object};
use crate::desk::{Desk, Run, Server};

const SECRET: &str = "hunter2";
const LISTED: &str = "ns,sa,roles,clusterroles,rolebindings,clusterrolebindings,deployments,secrets";
/// Each is asked for all 13 callers.
const REQUESTS: usize = 400;

/// `selvage serve` on a desk's store.
struct Asked {
    server: Server,
    key: String,
    http: reqwest::Client,
}

#[tokio::test]
async fn every_answer_is_that_of_a_subject_access_review() {
    let Some(cluster) = ApiServer::start().await else { return };
    let seed = std::env::var("SELVAGE_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (desk, rng) = (&cluster.desk, &mut Rng::with_seed(seed));
    let rbac = random::rbac(rng);
    fill(&cluster, &rbac).await;

    let collected = desk
        .run(&["collect", "kubernetes", "--fail-on-partial", "--verbose"])
        .exits(0)
        .prints("kubernetes-prod-issuer");
    let stored = walkdir::WalkDir::new(desk.path(".selvage"))
        .into_iter()
        .filter_map(|it| std::fs::read(it.unwrap().path()).ok());
    assert!(!stored.chain([collected.stdout.into()]).any(|bytes| String::from_utf8_lossy(&bytes).contains(SECRET)));
    let (live, mut allowed) = (Asked::of(desk), 0);
    let requests = Vec::from_iter((0..REQUESTS).map(|_| random::request(rng)));
    let mut truths = Vec::new();
    for request in &requests {
        let truth = truths.push_mut(reviewed(&cluster, request).await);
        assert_eq!(live.allowed(request).await, *truth, "{} {}", request.verb, request.address);
        allowed += truth.len();
    }
    println!("{} questions, of which {allowed} are allowed", REQUESTS * callers().len());
    assert!(allowed > REQUESTS && allowed < REQUESTS * 10, "{allowed}");

    // As `kubectl` saves it, and as manifests that no controller has aggregated, with no stock role among them.
    let saved =
        Run::from(desk.program("kubectl").args(["get", LISTED, "-A", "-o", "yaml"]).output().unwrap()).exits(0).stdout;
    let accounts = itertools::iproduct!(NAMESPACES, ACCOUNTS)
        .map(|it| object("v1", "ServiceAccount", Some(it.0), it.1, json!({})));
    let manifests = itertools::join(rbac.iter().cloned().chain(accounts), "\n");
    for (file, is_whole) in [(saved, true), (manifests, false)] {
        let other = Desk::new();
        assert!(!other.pipe(&file, &["convert", "-", "--instance", "prod"]).exits(0).stdout.contains(SECRET));
        other.pipe(file, &["ingest", "-", "--instance", "prod"]).exits(0);
        let asked = Asked::of(&other);
        for (request, truth) in requests.iter().zip(&truths).filter(|(it, _)| !it.address.contains('*')) {
            let truth = truth.iter().filter(|name| is_whole || !name.contains("kube-system")).cloned().collect();
            assert_eq!(asked.listed(request).await, truth, "{} {}, {is_whole}", request.verb, request.address);
        }
    }

    let forbidden = desk.run(&["collect", "kubernetes", "--context", READER, "--dry-run"]);
    assert!(
        forbidden.stderr.contains("was forbidden") || forbidden.stdout.contains("was forbidden"),
        "{}",
        forbidden.stderr
    );
    desk.run(&["collect", "kubernetes", "--context", "gone"]).exits(1).complains("gone");
}

async fn fill(cluster: &ApiServer, rbac: &[Value]) {
    for namespace in NAMESPACES {
        cluster.create(&object("v1", "Namespace", None, namespace, json!({}))).await;
        for name in ACCOUNTS {
            cluster.create(&object("v1", "ServiceAccount", Some(namespace), name, json!({}))).await;
        }
    }
    let (labels, containers) =
        (json!({"app": "shop"}), json!([{"name": "a", "image": "a", "env": [{"name": "KEY", "value": SECRET}]}]));
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}}});
    cluster.create(&object("apps/v1", "Deployment", Some("shop"), "shop", json!({ "spec": spec }))).await;
    cluster.create(&object("v1", "Secret", Some("shop"), "db", json!({"stringData": {"password": SECRET}}))).await;
    for object in rbac {
        cluster.create(object).await;
    }
    // The controller has caught up when the roles have stayed as they are for a while.
    let (path, mut last) = ("/apis/rbac.authorization.k8s.io/v1/clusterroles", Value::Null);
    cluster.until(&format!("{path}/admin"), |role| role["rules"].to_string().contains("pods/log")).await;
    loop {
        let roles = cluster.send(Method::GET, path, None).await["items"].take();
        if std::mem::replace(&mut last, roles) == last {
            return;
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}

/// The callers whom the API server allows.
async fn reviewed(cluster: &ApiServer, request: &Request) -> BTreeSet<String> {
    let mut allowed = BTreeSet::new();
    for (user, groups) in callers() {
        let review = json!({"spec": {"user": user, "groups": groups, "resourceAttributes": request.attributes}});
        let reply =
            cluster.send(Method::POST, "/apis/authorization.k8s.io/v1/subjectaccessreviews", Some(&review)).await;
        allowed.extend(reply["status"]["allowed"].as_bool().unwrap().then_some(user));
    }
    allowed
}

impl Asked {
    fn of(desk: &Desk) -> Self {
        let key = desk.run(&["keys", "create", "--role", "read"]).exits(0).stdout.trim().to_owned();
        Self { server: desk.serve(), key, http: reqwest::Client::builder().no_proxy().build().unwrap() }
    }

    async fn get(&self, route: &str, query: &[(&str, &str)]) -> Value {
        let request = self.http.get(format!("{}/api/v1{route}", self.server.url)).bearer_auth(&self.key).query(query);
        request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
    }

    /// By `can`.
    async fn allowed(&self, request: &Request) -> BTreeSet<String> {
        let ask = async |(user, _): (String, _)| {
            // A group may have a user's name.
            let who = if user.starts_with("system:") { user.clone() } else { format!("k8s://prod/-/users/{user}") };
            let answer =
                self.get("/can", &[("who", &who), ("action", request.verb), ("resource", &request.address)]).await;
            assert_ne!(answer["decision"], "conditional", "{answer}");
            (answer["decision"] == "allowed").then_some(user)
        };
        futures::future::join_all(callers().into_iter().map(ask)).await.into_iter().flatten().collect()
    }

    /// By `who-can`.
    async fn listed(&self, request: &Request) -> BTreeSet<String> {
        let query =
            [("resource", &*request.address), ("action", request.verb), ("no_escalation", "true"), ("limit", "1000")];
        let answer = self.get("/who-can", &query).await;
        let name = |item: &Value| {
            let name =
                item["entities"][item["origin_id"].as_str()?]["source_id"].as_str()?.strip_prefix("k8s://prod/")?;
            Some(match name.split_once("/serviceaccounts/") {
                Some((namespace, name)) => format!("system:serviceaccount:{namespace}:{name}"),
                None => name.strip_prefix("-/users/")?.to_owned(),
            })
        };
        let names = answer["items"].as_array().unwrap().iter().filter_map(name);
        names.filter(|name| callers().iter().any(|(user, _)| user == name)).collect()
    }
}
