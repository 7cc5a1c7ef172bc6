use std::process::ExitCode;

use clap::Parser;
use selvage_service::{PipelineArgs, Queue, StoreArgs, WorkerArgs};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "sync-worker", version, about)]
struct Options {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    worker: WorkerArgs,
    #[command(flatten)]
    pipeline: PipelineArgs,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Options { store, worker, pipeline } = Options::parse();
    selvage_service::worker_main(Queue::Sync, &store, &pipeline, &worker).await
}
