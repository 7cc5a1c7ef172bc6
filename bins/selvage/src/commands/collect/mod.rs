//! `selvage collect`

mod aws;
mod kubernetes;
mod okta;

use std::time::{Duration, SystemTime};

use selvage_connectors::collect::{self, AzureSource, CollectError, ServiceNowSource};
use selvage_connectors::{Import, ImportedScan};
use selvage_domain::scan::ScanMode;
use selvage_pipeline::{ConnectorSync, List};

use self::aws::AwsArgs;
use self::kubernetes::KubernetesArgs;
use self::okta::OktaArgs;
use super::ingest;
use crate::client::{Client, IfMissing, Request};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::inputs::CheckedScan;
use crate::output::{Block, Progress};
use crate::views::words;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    source: Source,
    /// Show the verdict and what each scan would change, and write nothing
    #[arg(long, global = true)]
    dry_run: bool,
    /// Exit 1 if any listing could not be read whole. What was read is still ingested
    #[arg(long, global = true)]
    fail_on_partial: bool,
    /// Print a receipt for each scan, however many there are
    #[arg(long, global = true)]
    verbose: bool,
}

#[derive(clap::Subcommand)]
enum Source {
    /// An AWS account or organisation, through your own `aws` CLI
    Aws(AwsArgs),
    /// An Entra tenant, its subscriptions and their Foundry projects. The secret comes from AZURE_CLIENT_SECRET
    Azure(AzureArgs),
    /// A ServiceNow instance. Set SERVICENOW_USER and SERVICENOW_PASSWORD, or SERVICENOW_CLIENT_ID and
    /// SERVICENOW_CLIENT_SECRET
    Servicenow(ServiceNowArgs),
    /// An Okta organisation. Set OKTA_API_TOKEN, or OKTA_CLIENT_ID and OKTA_PRIVATE_KEY
    Okta(OktaArgs),
    /// A Kubernetes cluster, through your own `kubectl` and kubeconfig
    Kubernetes(KubernetesArgs),
}

#[derive(clap::Args)]
struct AzureArgs {
    /// The Entra tenant's id
    #[arg(long, value_name = "ID", env = "AZURE_TENANT_ID")]
    entra_tenant: String,
    /// The application (client) id to sign in as
    #[arg(long, value_name = "ID", env = "AZURE_CLIENT_ID")]
    client_id: String,
    /// A subscription to read; give it once for each [default: all that the application can see]
    #[arg(long, value_name = "ID")]
    subscription: Vec<String>,
    /// In place of the public cloud's login service
    #[arg(long, value_name = "URL", env = "AZURE_AUTHORITY_HOST")]
    login_url: Option<String>,
    /// In place of the public cloud's Microsoft Graph
    #[arg(long, value_name = "URL")]
    graph_url: Option<String>,
    /// In place of the public cloud's Resource Manager
    #[arg(long, value_name = "URL")]
    arm_url: Option<String>,
    /// In place of each Foundry account's own address
    #[arg(long, value_name = "URL")]
    foundry_url: Option<String>,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(clap::Args)]
struct ServiceNowArgs {
    /// Its name, such as `acme`, or its URL
    #[arg(long, value_name = "NAME", env = "SERVICENOW_INSTANCE")]
    instance: String,
    /// Its name, when --instance is a URL on another domain
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(clap::Args)]
struct LogArgs {
    /// How many days of the system's log to read
    #[arg(long, value_name = "DAYS", default_value_t = 7, value_parser = clap::value_parser!(u64).range(1..=3650))]
    log_days: u64,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    if let Source::Aws(aws) = &args.source
        && let Some(policy) = aws.policy_to_print()
    {
        context.screen.json(&policy);
        return Ok(Exit::Done);
    }
    // Collecting can take long, so a store that cannot be opened should fail first.
    let client = Client::connect(&context.target, IfMissing::Pretend).await?;
    let import = args.source.collect().await?;
    import.warnings.iter().for_each(|warning| context.screen.warn(Block::paragraph(warning)));

    let failed = |imported: &&ImportedScan| imported.scan.scan_scope.errors.is_some();
    let failures = import.scans.iter().filter(failed).count();
    let scans: Result<Vec<_>, _> = import.scans.into_iter().map(CheckedScan::imported).collect();
    let scans = scans.map_err(|refusal| Failure::failed("nothing was ingested").followed_by(refusal.view()))?;
    for scan in &scans {
        warn_if_emptied(scan, &client, context).await;
    }
    drop(client);

    let exit = if args.dry_run {
        ingest::preview(&scans, context).await?
    } else {
        ingest::ingest(&scans, args.verbose, context).await?
    };
    if failures > 0 {
        let listings = words::count(failures, "listing");
        context.screen.warn(Block::of(format!("{listings} could not be read whole, and removed nothing. See above")));
    }
    Ok(if args.fail_on_partial && failures > 0 { exit.max(Exit::Failed) } else { exit })
}

/// A credential that lost a role often gets an empty list and no error.
async fn warn_if_emptied(scan: &CheckedScan, client: &Client, context: &Context<'_>) {
    if scan.mode == ScanMode::Incremental {
        return;
    }
    // An ingest key cannot read syncs. The server's own guards still judge the scan.
    let request = Request::get("/syncs").param("connector_id", Some(&scan.connector_id)).param("limit", Some(10));
    let Ok(syncs) = client.send::<List<ConnectorSync>>(request).await else { return };
    let mut whole = syncs.items.iter().filter(|sync| sync.sync_mode != ScanMode::Incremental && !sync.superseded);
    let Some(before) = whole.find_map(|sync| sync.health.as_ref()).map(|health| &health.metrics) else { return };

    let gone = before.node_count_by_type.iter().filter(|&(kind, &count)| count > 0 && !scan.nodes.contains_key(kind));
    let mut gone: Vec<_> = gone.map(|(kind, count)| words::count(count, &words::spoken(kind))).collect();
    gone.extend((before.edge_count > 0 && scan.edges == 0).then(|| words::count(before.edge_count, "edge")));
    if !gone.is_empty() {
        context.screen.warn(Block::of(format!(
            "{} had {} in its last scan, and now has none. Check that the credential can still read them",
            scan.connector_id,
            gone.join(" and "),
        )));
    }
}

impl Source {
    async fn collect(self) -> Result<Import> {
        let _progress = Progress::start("Collecting");
        let now = SystemTime::now().into();
        let collected = match self {
            Self::Aws(args) => collect::aws(&args.source(), now).await,
            Self::Azure(args) => collect::azure(&args.source()?, now).await,
            Self::Servicenow(args) => collect::servicenow(&args.source()?, now).await,
            Self::Okta(args) => collect::okta(&args.source()?, now).await,
            Self::Kubernetes(args) => collect::kubernetes(&args.source(), now).await,
        };
        collected.map_err(|error| match error {
            CollectError::Address(_) | CollectError::Import(_) | CollectError::Save { .. } => Failure::bad_input(error),
            _ => Failure::failed(error),
        })
    }
}

impl AzureArgs {
    fn source(self) -> Result<AzureSource> {
        let secret = variable("AZURE_CLIENT_SECRET").ok_or_else(|| Failure::bad_input("set AZURE_CLIENT_SECRET"))?;
        let mut source = AzureSource::new(self.entra_tenant, self.client_id, secret.into());
        source.subscriptions = self.subscription;
        source.log_period = self.log.period();
        source.login_url = self.login_url.unwrap_or(source.login_url);
        source.graph_url = self.graph_url.unwrap_or(source.graph_url);
        source.arm_url = self.arm_url.unwrap_or(source.arm_url);
        source.foundry_url = self.foundry_url;
        Ok(source)
    }
}

impl ServiceNowArgs {
    fn source(self) -> Result<ServiceNowSource> {
        let client = variable("SERVICENOW_CLIENT_ID").zip(variable("SERVICENOW_CLIENT_SECRET"));
        let mut source = match (client, variable("SERVICENOW_USER").zip(variable("SERVICENOW_PASSWORD"))) {
            (Some((id, secret)), _) => ServiceNowSource::with_client(self.instance, id, secret.into()),
            (None, Some((user, password))) => ServiceNowSource::with_password(self.instance, user, password.into()),
            (None, None) => {
                return Err(Failure::bad_input(
                    "set SERVICENOW_USER and SERVICENOW_PASSWORD, or SERVICENOW_CLIENT_ID and SERVICENOW_CLIENT_SECRET",
                ));
            }
        };
        (source.name, source.log_period) = (self.name, self.log.period());
        Ok(source)
    }
}

impl LogArgs {
    fn period(&self) -> Duration {
        Duration::from_hours(self.log_days * 24)
    }
}

/// Secrets have no option, because other users of a machine can see a command line.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
