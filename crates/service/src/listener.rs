//! A socket that serves a router, with or without TLS, and waits for no client for ever.

use std::time::Duration;

use anyhow::{Context as _, Result};
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);
/// It also closes idle connections, so it is longer than the 60 seconds for which load balancers keep them.
const HEADER_LIMIT: Duration = Duration::from_secs(75);
const LINGER_LIMIT: Duration = Duration::from_secs(10);
/// Within the 30 seconds that Kubernetes and ECS give a process to stop.
const DRAIN_LIMIT: Duration = Duration::from_secs(20);

pub(crate) struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub(crate) async fn bind(address: &str, tls: Option<TlsAcceptor>) -> Result<Self> {
        let socket = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        let (address, scheme) = (socket.local_addr()?, if tls.is_some() { "https" } else { "http" });
        tracing::info!(%address, url = format!("{scheme}://{address}"), "listening");
        Ok(Self { socket, tls })
    }

    /// Where a browser on this machine reaches it.
    pub(crate) fn origin(&self) -> Result<String> {
        let (address, scheme) = (self.socket.local_addr()?, if self.tls.is_some() { "https" } else { "http" });
        let host =
            if address.ip().is_unspecified() { format!("localhost:{}", address.port()) } else { address.to_string() };
        Ok(format!("{scheme}://{host}"))
    }

    /// After `shutdown` it takes no new connection, and finishes the requests that it has begun.
    pub(crate) async fn serve(mut self, router: Router, shutdown: CancellationToken) {
        let connections = TaskTracker::new();
        // Axum's `accept` waits out errors such as running short of file descriptors.
        while let Some((stream, _)) =
            shutdown.run_until_cancelled(axum::serve::Listener::accept(&mut self.socket)).await
        {
            connections.spawn(greet(stream, self.tls.clone(), router.clone(), shutdown.clone()));
        }
        drop(self.socket);
        connections.close();
        if timeout(DRAIN_LIMIT, connections.wait()).await.is_err() {
            tracing::warn!(connections = connections.len(), "gave up waiting for open requests");
        }
    }
}

async fn greet(stream: TcpStream, tls: Option<TlsAcceptor>, router: Router, shutdown: CancellationToken) {
    _ = stream.set_nodelay(true);
    let Some(tls) = tls else { return converse(stream, router, shutdown).await };
    match shutdown.run_until_cancelled(timeout(HANDSHAKE_LIMIT, tls.accept(stream))).await {
        Some(Ok(Ok(stream))) => converse(stream, router, shutdown).await,
        Some(Ok(Err(error))) => tracing::info!(%error, "TLS handshake failed"),
        Some(Err(_)) | None => {}
    }
}

async fn converse(mut stream: impl AsyncRead + AsyncWrite + Unpin, router: Router, shutdown: CancellationToken) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_LIMIT);
    let mut connection = Box::pin(http.serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(router)));
    if shutdown.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        _ = connection.await;
        return;
    }
    drop(connection);
    // Many clients read nothing until they have sent everything. Closing on a refused upload would show them a
    // broken pipe instead of the reason.
    shutdown.run_until_cancelled(timeout(LINGER_LIMIT, tokio::io::copy(&mut stream, &mut tokio::io::sink()))).await;
}
