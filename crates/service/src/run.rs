//! The services, from start-up to a clean stop.

use std::process::ExitCode;

use anyhow::Result;
use selvage_pipeline::{Queue, Service};
use tokio_util::sync::CancellationToken;

use crate::args::JobArgs;
use crate::listener::Listener;
use crate::{ApiArgs, PipelineArgs, ServeArgs, StoreArgs, WorkerArgs, init_json_logs, open_store, shutdown, tls};

/// The API and both workers in one process, until SIGTERM or SIGINT.
pub async fn serve(store: &str, args: &ServeArgs) -> Result<()> {
    let (service, shutdown) = start(store, &args.pipeline).await?;
    // The workers outlive the API, because a request that it is still answering may be waiting for a job.
    let api_stopped = CancellationToken::new();
    let api = async {
        let _stops_workers = api_stopped.drop_guard_ref();
        answer(&service, &args.api, &shutdown).await
    };
    let syncs = work(&service, Queue::Sync, args.jobs, &api_stopped);
    let stitches = work(&service, Queue::Stitch, args.jobs, &api_stopped);
    tokio::join!(api, syncs, stitches).0
}

/// The whole of `ingest-api`.
pub async fn api_main(store: &StoreArgs, pipeline: &PipelineArgs, api: &ApiArgs) -> ExitCode {
    exit_code(async {
        let (service, shutdown) = start(&store.store, pipeline).await?;
        answer(&service, api, &shutdown).await
    })
    .await
}

/// The whole of `sync-worker` or `stitch-worker`.
pub async fn worker_main(queue: Queue, store: &StoreArgs, pipeline: &PipelineArgs, worker: &WorkerArgs) -> ExitCode {
    exit_code(async {
        let (service, shutdown) = start(&store.store, pipeline).await?;
        if let Some(address) = &worker.worker_listen {
            let listener = Listener::bind(address, None).await?;
            tokio::spawn(listener.serve(selvage_api::health_router(service.clone()), shutdown.clone()));
        }
        work(&service, queue, worker.jobs, &shutdown).await;
        Ok(())
    })
    .await
}

async fn start(store: &str, pipeline: &PipelineArgs) -> Result<(Service, CancellationToken)> {
    init_json_logs();
    let shutdown = shutdown::on_signal()?;
    let store = open_store(store).await?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), store = store.describe(), "store opened");
    Ok((Service::new(store, pipeline.config()), shutdown))
}

async fn answer(service: &Service, args: &ApiArgs, shutdown: &CancellationToken) -> Result<()> {
    let router = selvage_api::router(service.clone(), args.options()?);
    Listener::bind(&args.listen, tls::acceptor(&args.tls)?).await?.serve(router, shutdown.clone()).await;
    Ok(())
}

async fn work(service: &Service, queue: Queue, jobs: JobArgs, shutdown: &CancellationToken) {
    tracing::info!(?queue, "working");
    let queues = [queue];
    futures::future::join_all((0..jobs.worker_jobs).map(|_| service.work(&queues, shutdown))).await;
}

async fn exit_code(service: impl Future<Output = Result<()>>) -> ExitCode {
    match service.await {
        Ok(()) => {
            tracing::info!("stopped");
            ExitCode::SUCCESS
        }
        Err(error) => {
            tracing::error!(error = format!("{error:#}"), "could not start");
            ExitCode::FAILURE
        }
    }
}
