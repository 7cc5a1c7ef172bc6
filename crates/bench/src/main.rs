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
mod native;
mod report;
mod shapes;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use selvage_estate::ManagedPolicies;

use crate::database::Backend;
use crate::native::{Site, growth, peers};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench", about)]
struct Options {
    /// How many AWS accounts each estate of native exports has
    #[arg(long, value_delimiter = ',', default_value = "1,10,100")]
    accounts: Vec<usize>,
    /// After this many seconds a command is stopped, and reported as that
    #[arg(long, default_value_t = 7200)]
    limit: u64,
    /// The npm package with AWS's managed policies
    #[arg(long, env = "SELVAGE_TEST_POLICIES")]
    policies: Option<PathBuf>,
    /// The folder of the oracle's scripts, beside the packages that they load
    #[arg(long, env = "SELVAGE_BENCH_ORACLE")]
    oracle: Option<PathBuf>,
    /// How many entities each synthetic estate has
    #[arg(long, value_delimiter = ',', default_value = "10000,100000,1000000")]
    sizes: Vec<usize>,
    #[arg(long, value_delimiter = ',', default_value = "embedded,mongo")]
    stores: Vec<Store>,
    #[arg(long, value_delimiter = ',', default_value = "native,peers,growth,linking,load,shapes")]
    parts: Vec<Part>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A MongoDB replica set in which the benchmark may create and drop databases
    #[arg(long, env = "SELVAGE_TEST_MONGO", hide_env_values = true)]
    mongo: Option<String>,
    /// A Python that has Splink and PMapper
    #[arg(long, env = "SELVAGE_BENCH_PYTHON", default_value = "python3")]
    python: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Store {
    Embedded,
    Mongo,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Native exports from a cold command line, and through the services
    Native,
    /// `who-can` beside iam-simulate, and escalation beside PMapper, on one account
    Peers,
    /// `audit verify` on a longer history, and a longer chain of functions
    Growth,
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
    if [Part::Native, Part::Peers, Part::Growth].iter().any(|part| options.parts.contains(part)) {
        on_native_exports(&options).await?;
    }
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

async fn on_native_exports(options: &Options) -> Result<()> {
    let managed = &ManagedPolicies::from_package(options.policies.as_ref().context("give --policies")?)?;
    let (limit, shape) =
        (Duration::from_secs(options.limit), |accounts| selvage_estate::Options::new(options.seed, accounts));
    if options.parts.contains(&Part::Native) {
        let mongo = options.mongo.clone().filter(|_| options.stores.contains(&Store::Mongo)).map(Backend::Mongo);
        let mut runs = Vec::new();
        for &accounts in &options.accounts {
            runs.push(native::measure(&Site::of(shape(accounts), managed, limit)?, accounts, mongo.as_ref()).await?);
        }
        report::native(&runs);
    }
    if options.parts.contains(&Part::Peers) {
        let (site, scripts) = (Site::of(shape(1), managed, limit)?, options.oracle.as_ref().context("give --oracle")?);
        site.selvage("ingest estate")?;
        report::commands("Beside other tools", &peers::measure(&site, scripts, &options.python)?);
    }
    if options.parts.contains(&Part::Growth) {
        let (site, imports) = (Site::of(selvage_estate::Options { roles: 40, ..shape(1) }, managed, limit)?, [10, 100]);
        let names = imports.map(|count| format!("`audit verify` after {count} imports"));
        let mut rows = Vec::from_iter(names.into_iter().zip(growth::verify(&site, imports)?));
        for length in [100, 300] {
            let (load, paths, bytes) = growth::chain(&Site::empty(limit)?, length)?;
            rows.push((format!("A chain of {length} functions: {paths} paths, {} MiB stored", bytes >> 20), load));
        }
        report::commands("Growth", &rows);
    }
    Ok(())
}
