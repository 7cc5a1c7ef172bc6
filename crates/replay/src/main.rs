use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use selvage_domain::TenantId;
use selvage_pipeline::{Config, Service};
use selvage_replay::Recording;
use tempfile::TempDir;

/// Feed recorded syncs into a scratch store, and compare the outcome with the recorded one
#[derive(Parser)]
#[command(bin_name = "cargo xtask replay")]
struct Args {
    /// A recording's folder
    #[arg(required_unless_present = "store", conflicts_with = "store")]
    folder: Option<PathBuf>,
    /// Replay a store's history instead: a directory, or a mongodb:// URI
    #[arg(long)]
    store: Option<String>,
    /// The store's tenant
    #[arg(long, default_value = "default", conflicts_with = "folder")]
    tenant: TenantId,
    /// Keep the store's history as a recording in this new folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "folder")]
    record: Option<PathBuf>,
    /// Shuffle the scans. Each connector's own stay in order
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
    /// Replace the recorded outcome with the replay's
    #[arg(long, conflicts_with_all = ["store", "shuffle"])]
    accept: bool,
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let (args, scratch) = (Args::parse(), TempDir::new()?);
    let folder = args.folder.as_deref().or(args.record.as_deref()).unwrap_or(scratch.path());
    let recording = match &args.store {
        Some(store) => record(store, &args.tenant, folder).await?,
        None => Recording::open(folder)?,
    };
    let replayed = recording.replay(args.shuffle).await?;
    if args.accept {
        recording.accept(&replayed)?;
        println!("The recording now has this replay's outcome.");
        return Ok(ExitCode::SUCCESS);
    }

    let differences = recording.outcome()?.differences(&replayed);
    if differences.is_empty() {
        println!("The replay matches the recording.");
        return Ok(ExitCode::SUCCESS);
    }
    println!("The replay differs from the recording (- recorded, + replayed):\n{}", differences.join("\n"));
    Ok(ExitCode::FAILURE)
}

async fn record(store: &str, tenant: &TenantId, folder: &Path) -> Result<Recording> {
    ensure!(!selvage_service::store_is_missing(store), "there is no store at {store}");
    let service = Service::new(selvage_service::open_store(store).await?, Config::default());
    Recording::record(&service, tenant, folder).await
}
