//! Metrics and webhooks, from the real processes.

use reqwest::Client;
use serde_json::json;

use super::deployment::{ANY_PORT, Deployment, answer};
use crate::alerts::receiver::{Receiver, TOKEN};
use crate::harness::Graph;

#[tokio::test]
async fn each_service_has_metrics_that_name_no_tenant_or_connector() {
    let Some(deployment) = Deployment::start().await else { return };
    let workers =
        ["sync-worker", "stitch-worker"].map(|it| deployment.worker(it, &[("SELVAGE_WORKER_LISTEN", ANY_PORT)]));
    deployment.send(&deployment.scan("whole", &Graph::of("payroll").many("resource", 3))).await;
    deployment.send(&deployment.scan("empty", &Graph::of("payroll"))).await;
    deployment.get("/connectors/payroll/health").await;
    workers[0].logged("job published", |line| line["span"]["sync_id"] == "empty").await;
    workers[1].logged("job published", |_| true).await;
    let client = Client::builder().no_proxy().build().unwrap();
    let scrape = |url: &str| client.get(format!("{url}/metrics"));
    assert_eq!(scrape(&deployment.url).send().await.unwrap().status(), 401);

    let request = r#"seconds_count{method="GET",route="/api/v1/connectors/{id}/health",status="200"} 1"#;
    for (scrape, own) in [
        (scrape(&deployment.url).bearer_auth(&deployment.key), request),
        (scrape(&workers[0].url().await), r#"selvage_breaker_trips_total{breaker="scan_held"} 1"#),
        (scrape(&workers[1].url().await), r#"selvage_job_duration_seconds_count{kind="stitch",outcome="published"}"#),
    ] {
        let text = scrape.send().await.unwrap().text().await.unwrap();
        assert!(text.contains(own) && text.contains("selvage_entities 3") && text.ends_with("# EOF\n"), "{text}");
        assert!(!text.contains("acme") && !text.contains("payroll"), "{text}");
    }
    let diagnostics = answer(client.get(format!("{}/diagnostics", deployment.url)).bearer_auth(&deployment.key)).await;
    assert_eq!(diagnostics["audit"]["signed"], false);
    assert_eq!(
        [&diagnostics["webhooks"]["enabled"], &diagnostics["tenant"]["open_alerts"]],
        [&json!(false), &json!(1)]
    );
}

#[tokio::test]
async fn a_service_sends_an_alert_unasked_past_any_proxy_and_logs_no_secret() {
    let Some(deployment) = Deployment::start().await else { return };
    let (receiver, proxy) = (Receiver::answering(&[]).await, Receiver::answering(&[]).await);
    let key_file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&key_file, "5a".repeat(32)).unwrap();
    let settings = [
        ("SELVAGE_LISTEN", ANY_PORT),
        ("SELVAGE_SECRETS_KEY_FILE", key_file.path().to_str().unwrap()),
        ("SELVAGE_WEBHOOK_ALLOW", "127.0.0.1"),
        ("HTTP_PROXY", proxy.url.split("/hooks").next().unwrap()),
        ("NO_PROXY", ""),
        ("no_proxy", ""),
    ];
    let (sender, _workers) = (deployment.worker("ingest-api", &settings), deployment.workers());
    let register = Client::builder().no_proxy().build().unwrap().post(sender.url().await + "/api/v1/settings/webhooks");
    let request = json!({"url": receiver.url, "events": ["circuit_breaker_triggered"]});
    let webhook = answer(register.bearer_auth(&deployment.key).json(&request)).await;

    deployment.send(&deployment.scan("whole", &Graph::of("a").many("resource", 3))).await;
    deployment.send(&deployment.scan("empty", &Graph::of("a"))).await;
    sender.logged("webhook delivered", |_| true).await;

    assert_eq!((receiver.seen("syncId"), proxy.requests().len()), (vec![json!("empty")], 0));
    sender.signal("TERM").await;
    let (status, log) = sender.ended().await;
    let log = json!(log).to_string();
    assert!(status.success() && !log.contains(TOKEN) && !log.contains(webhook["secret"].as_str().unwrap()), "{log}");
}
