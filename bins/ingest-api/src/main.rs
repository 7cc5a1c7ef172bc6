use std::process::ExitCode;

use clap::Parser;
use selvage_service::{ApiArgs, PipelineArgs, StoreArgs};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(name = "ingest-api", version, about)]
struct Options {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    api: ApiArgs,
    #[command(flatten)]
    pipeline: PipelineArgs,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Options { store, api, pipeline } = Options::parse();
    selvage_service::api_main(&store, &pipeline, &api).await
}
