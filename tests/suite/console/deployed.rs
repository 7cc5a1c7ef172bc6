//! The console as it is deployed: on MongoDB behind two API processes, and behind a proxy that ends TLS.

use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;

use super::answers::payroll;
use super::browser::Browser;
use super::site::{Site, Visit};
use crate::services::deployment::Deployment;

#[tokio::test]
async fn each_request_of_a_session_may_reach_either_of_two_processes() {
    let Some(deployment) = Deployment::start().await else { return };
    let (second, _workers) = (deployment.second_api(), deployment.workers());
    let stranger = Visit::to(&deployment.url);
    let one = stranger.clone().enter(&stranger.post("/sign-in", &[("key", &deployment.key)]).await).await;
    let other = Visit { origin: second.url().await, ..one.clone() };

    let upload = one.upload(&[("scan.json", deployment.scan("s1", &payroll()).to_string().as_bytes())]).await;
    other.page(upload.leads_to()).await.assert_reads("Would apply");
    one.page(other.post(upload.leads_to(), &[]).await.leads_to()).await.assert_reads("6 paths");
    one.post(upload.leads_to(), &[]).await.assert_reads("already applied");

    let risk = one.page("/").await.link("/risks/");
    other.post(&format!("{risk}/accept"), &[("until", "90d"), ("reason", "Being moved")]).await.leads_to();
    one.page("/risks").await.assert_reads("accepted");

    deployment.send(&deployment.scan("s2", &payroll().without(["job"]))).await;
    let (first, last) = tokio::join!(one.post("/syncs/s2/approve", &[]), other.post("/syncs/s2/approve", &[]));
    assert_ne!(first.leads_to(), last.leads_to());

    other.post("/sign-out", &[]).await;
    assert!(!one.is_signed_in().await);
}

/// Passes the plain bytes on, and adds no header. Gives its origin.
async fn proxy_for(site: &Site) -> String {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = builder.with_single_cert(vec![made.cert.der().clone()], made.signing_key.into()).unwrap();
    let (acceptor, listener) = (TlsAcceptor::from(Arc::new(config)), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (origin, behind) = (format!("https://{}", listener.local_addr().unwrap()), site.origin.replace("http://", ""));
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let (handshake, behind) = (acceptor.accept(socket), behind.clone());
            tokio::spawn(async {
                tokio::io::copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(behind).await?).await
            });
        }
    });
    origin
}

#[tokio::test]
async fn behind_a_proxy_that_ends_tls_forms_work_and_the_session_is_secure() {
    let site = Site::with_held_scan().await;
    let site = Site { origin: proxy_for(&site).await, ..site };
    let Some(browser) = Browser::on(&site).await else { return };
    for step in ["Review it", "Approve", "Approve"] {
        browser.choose(step).await;
    }
    browser.assert_shows("Your decision is recorded").await;
    assert_eq!(browser.evaluate("location.origin").await, site.origin);
    assert!(browser.keeps_securely("selvage_session").await);
    browser.close().await;
}
