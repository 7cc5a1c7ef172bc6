//! The benchmark behind `docs/performance.md`. `cargo xtask bench` builds it and the binaries that it drives.
//!
//! It knows the product as a user does, through its processes and routes, and checks every run's counts against the
//! generator's own. Only the floor and the measures of storage look at the database, and only `linking` calls a crate.

mod database;
mod deployment;
mod estate;
mod floor;
mod linking;
mod load;
mod report;
mod shapes;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use crate::database::Backend;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench", about)]
struct Options {
    /// How many entities each estate has
    #[arg(long, value_delimiter = ',', default_value = "10000,100000,1000000")]
    sizes: Vec<usize>,
    #[arg(long, value_delimiter = ',', default_value = "embedded,mongo")]
    stores: Vec<Store>,
    #[arg(long, value_delimiter = ',', default_value = "linking,load,shapes")]
    parts: Vec<Part>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A MongoDB replica set in which the benchmark may create and drop databases
    #[arg(long, env = "SELVAGE_TEST_MONGO", hide_env_values = true)]
    mongo: Option<String>,
    /// A Python that has Splink
    #[arg(long, env = "SELVAGE_BENCH_PYTHON", default_value = "python3")]
    python: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Store {
    Embedded,
    Mongo,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Linking and clustering in memory, beside Splink, at the largest size
    Linking,
    /// First load, rescan, incremental scans, reads and memory
    Load,
    /// Estates whose shape would make a naive algorithm quadratic
    Shapes,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(&size) = options.sizes.iter().max().filter(|_| options.parts.contains(&Part::Linking)) {
        report::linking(&linking::measure(&options.python, size, options.seed)?);
    }
    for store in &options.stores {
        let backend = match store {
            Store::Embedded => Backend::Embedded,
            Store::Mongo => Backend::Mongo(options.mongo.clone().context("give --mongo, or leave that store out")?),
        };
        if options.parts.contains(&Part::Load) {
            let mut runs = Vec::new();
            for &size in &options.sizes {
                runs.push(load::measure(&backend, size, options.seed).await?);
            }
            report::loads(&backend, &runs);
            report::growth(&runs);
        }
        if options.parts.contains(&Part::Shapes) {
            report::shapes(&backend, &shapes::measure(&backend).await?);
        }
    }
    Ok(())
}
