//! What a client meets on the socket: TLS, and the options that guard the API.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use reqwest::{Certificate, Client, ClientBuilder, Identity};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpStream;

use super::deployment::{ANY_PORT, INGEST, admin_key};
use crate::harness::process::Process;

#[tokio::test]
async fn tls_alone_asks_for_no_client_certificate_and_serves_no_plain_http() {
    let (folder, authority) = (TempDir::new().unwrap(), Authority::new("ours"));
    let server = save(&folder, "server.pem", &authority.issue("127.0.0.1"));
    let (api, _) = start(&folder, &[("SELVAGE_TLS_CERT", &server), ("SELVAGE_TLS_KEY", &server)]).await;
    let (url, client) = (format!("{}/ready", api.url().await), authority.trusting().build().unwrap());

    assert_eq!(client.get(&url).send().await.unwrap().status(), 200);
    assert!(client.get(url.replace("https:", "http:")).send().await.is_err());
}

#[tokio::test]
async fn with_a_client_authority_a_caller_needs_its_certificate_and_a_credential() {
    let (folder, authority) = (TempDir::new().unwrap(), Authority::new("ours"));
    let server = save(&folder, "server.pem", &authority.issue("127.0.0.1"));
    let clients = save(&folder, "clients.pem", &authority.0.pem());
    let settings = [("SELVAGE_TLS_CERT", &*server), ("SELVAGE_TLS_KEY", &server), ("SELVAGE_TLS_CLIENT_CA", &clients)];
    let (api, key) = start(&folder, &settings).await;
    let url = format!("{}/api/v1/status", api.url().await);
    let status = async |issuer: Option<&Authority>, key: &str| {
        let identity = issuer.map(|issuer| Identity::from_pem(issuer.issue("connector").as_bytes()).unwrap());
        let client = identity.into_iter().fold(authority.trusting(), ClientBuilder::identity).build().unwrap();
        client.get(&url).bearer_auth(key).send().await.ok().map(|response| response.status().as_u16())
    };

    assert_eq!(status(Some(&authority), &key).await, Some(200));
    assert_eq!(status(Some(&authority), "wrong").await, Some(401));
    assert_eq!(status(Some(&Authority::new("theirs")), &key).await, None);
    assert_eq!(status(None, &key).await, None);
}

#[tokio::test]
async fn the_limits_are_set_from_the_environment() {
    let folder = TempDir::new().unwrap();
    let (api, key) = start(&folder, &[("SELVAGE_RATE_LIMIT", "1"), ("SELVAGE_MAX_SCAN_BYTES", "10")]).await;
    let (url, client) = (format!("{}/api/v1{INGEST}", api.url().await), Client::builder().no_proxy().build().unwrap());

    for status in [413, 429] {
        assert_eq!(client.post(&url).bearer_auth(&key).body("x".repeat(11)).send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn a_client_that_sends_a_large_scan_before_it_reads_still_learns_why_it_was_refused() {
    let folder = TempDir::new().unwrap();
    let (api, key) = start(&folder, &[]).await;
    let (url, body) = (api.url().await, "x".repeat(16 << 20));

    for (key, code) in [(key.as_str(), "invalid_scan"), ("wrong", "unauthorized")] {
        let mut socket = TcpStream::connect(url.trim_start_matches("http://")).await.unwrap();
        let headers = format!("Host: test\r\nAuthorization: Bearer {key}\r\nContent-Length: {}", body.len());
        socket.write_all(format!("POST /api/v1{INGEST} HTTP/1.1\r\n{headers}\r\n\r\n{body}").as_bytes()).await.unwrap();
        let mut response = String::new();
        socket.read_to_string(&mut response).await.unwrap();
        assert!(response.contains(code), "{response}");
    }
}

#[tokio::test]
async fn a_bad_security_file_stops_the_start_and_is_named() {
    let folder = TempDir::new().unwrap();
    let file = save(&folder, "wrong.json", r#"{"issuer": []}"#);
    for settings in [&[("SELVAGE_JWT_ISSUERS", &*file)][..], &[("SELVAGE_TLS_CERT", &file), ("SELVAGE_TLS_KEY", &file)]]
    {
        let (status, log) = start(&folder, settings).await.0.ended().await;
        assert_eq!(status.code(), Some(1));
        assert!(log.last().unwrap()["error"].as_str().unwrap().contains("wrong.json"), "{log:#?}");
    }
}

/// `ingest-api` on the embedded store, and an admin key.
async fn start(folder: &TempDir, settings: &[(&str, &str)]) -> (Process, String) {
    let store = folder.path().join("store").display().to_string();
    let (_, key) = admin_key(&store).await;
    (Process::start("ingest-api", &["--store", &store, "--listen", ANY_PORT], settings), key)
}

fn save(folder: &TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path.display().to_string()
}

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    /// A certificate and its key, in one PEM text.
    fn issue(&self, name: &str) -> String {
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &self.0).unwrap();
        certificate.pem() + &key.serialize_pem()
    }

    fn trusting(&self) -> ClientBuilder {
        Client::builder().no_proxy().tls_certs_only([Certificate::from_der(self.0.der()).unwrap()])
    }
}
