//! A real API server, its etcd and its aggregation controller, on loopback with a dummy token.

use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::desk::{Desk, tools};

const TOKEN: &str = "dummy-admin-token";
/// With a token of its own, and no right.
pub(super) const READER: &str = "reader";

pub(super) struct ApiServer {
    processes: Vec<Child>,
    url: String,
    http: reqwest::Client,
    /// It has `kubectl` and a kubeconfig.
    pub(super) desk: Desk,
}

impl ApiServer {
    pub(super) async fn start() -> Option<Self> {
        let programs = tools("SELVAGE_TEST_KUBERNETES")?;
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [etcd, peers, port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let (url, etcd) = (format!("https://127.0.0.1:{port}"), format!("http://127.0.0.1:{etcd}"));
        let desk =
            Desk::new().with("PATH", programs.to_str().unwrap()).with("KUBECONFIG", "kubeconfig").with("HOME", ".");
        desk.write("tokens.csv", format!("{TOKEN},admin,1,system:masters\n{READER},{READER},2\n"));
        let user = |name: &str, token: &str| json!({"name": name, "user": {"token": token}});
        let context = |user: &str| json!({"name": user, "context": {"cluster": "prod", "user": user}});
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "admin",
            "clusters": [{"name": "prod", "cluster": {"server": url, "insecure-skip-tls-verify": true}}],
            "users": [user("admin", TOKEN), user(READER, READER)], "contexts": [context("admin"), context(READER)],
        });
        desk.write("kubeconfig", config.to_string());
        let keys =
            ["init", "phase", "certs", "sa", "--cert-dir", &desk.path("keys").display().to_string()].map(str::to_owned);
        assert!(desk.program("kubeadm").args(keys).output().unwrap().status.success());

        let http = reqwest::Client::builder().danger_accept_invalid_certs(true).no_proxy().build().unwrap();
        let mut server = Self { processes: Vec::new(), url, http, desk };
        server.spawn(&format!(
            "etcd --data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd} \
             --listen-peer-urls=http://127.0.0.1:{peers}"
        ));
        server.spawn(&format!(
            "kube-apiserver --etcd-servers={etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port} \
             --cert-dir=certs --authorization-mode=RBAC --token-auth-file=tokens.csv --endpoint-reconciler-type=none \
             --service-account-issuer=https://issuer.example/prod --service-account-key-file=keys/sa.pub \
             --service-account-signing-key-file=keys/sa.key --service-cluster-ip-range=10.0.0.0/24"
        ));
        server
            .until("/apis/rbac.authorization.k8s.io/v1/namespaces/kube-public/rolebindings", |it| {
                it["items"][0].is_object()
            })
            .await;
        server.spawn(
            "kube-controller-manager --kubeconfig=kubeconfig --controllers=clusterrole-aggregation --leader-elect=false \
             --secure-port=0",
        );
        Some(server)
    }

    pub(super) async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Value {
        let request = self.http.request(method, format!("{}{path}", self.url)).bearer_auth(TOKEN);
        match body.into_iter().fold(request, |request, body| request.json(body)).send().await {
            Ok(reply) => reply.json().await.unwrap_or_default(),
            Err(_) => Value::Null,
        }
    }

    pub(super) async fn create(&self, object: &Value) {
        let api = object["apiVersion"].as_str().unwrap();
        let namespace =
            object["metadata"]["namespace"].as_str().map(|it| format!("/namespaces/{it}")).unwrap_or_default();
        let (root, kind) = (if api == "v1" { "api" } else { "apis" }, object["kind"].as_str().unwrap().to_lowercase());
        let made = self.send(Method::POST, &format!("/{root}/{api}{namespace}/{kind}s"), Some(object)).await;
        assert_eq!(made["kind"], object["kind"], "{made}");
    }

    /// Waits for as long as a loaded machine may take.
    pub(super) async fn until(&self, path: &str, is_done: impl Fn(&Value) -> bool) {
        for _ in 0..1500 {
            if is_done(&self.send(Method::GET, path, None).await) {
                return;
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        assert!(is_done(&self.send(Method::GET, path, None).await), "{path} did not settle");
    }

    fn spawn(&mut self, line: &str) {
        let mut words = line.split_whitespace();
        let mut command = self.desk.program(words.next().unwrap());
        self.processes.push(command.args(words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    }
}

impl Drop for ApiServer {
    fn drop(&mut self) {
        for process in self.processes.iter_mut().rev() {
            _ = process.kill();
            _ = process.wait();
        }
    }
}
