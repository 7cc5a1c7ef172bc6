//! `selvage keys`

use clap::builder::{PossibleValuesParser, TypedValueParser as _};
use selvage_domain::{ConnectorId, Time};
use selvage_pipeline::{ApiKey, KeyRequest, List, NewApiKey, Role};

use crate::client::{Request, segment};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{Extent, parse_expiry};
use crate::output::{Block, Text, row};
use crate::views::words;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a key and print it, alone, on stdout
    Create(CreateArgs),
    /// List the tenant's keys, without their secrets
    List(Extent),
    /// Stop a key from working
    Revoke { id: String },
}

#[derive(clap::Args)]
struct CreateArgs {
    /// Whether it sends scans, reads, does everything in its tenant, or also watches the whole deployment
    #[arg(long, value_parser = PossibleValuesParser::new(["ingest", "read", "admin", "operator"]).try_map(|role| role.parse::<Role>()))]
    role: Role,
    /// What the key is for
    #[arg(long)]
    name: Option<String>,
    /// Let it send scans for this connector only
    #[arg(long, value_name = "ID")]
    connector: Option<ConnectorId>,
    /// A time, a date, or a while from now such as 90d [default: never]
    #[arg(long, value_name = "WHEN", value_parser = parse_expiry)]
    expires: Option<Time>,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    match args.action {
        Action::Create(args) => create(args, context).await?,
        Action::List(extent) => {
            let view = async |keys: &List<ApiKey>| table(&keys.items);
            context.list(&context.connect().await?, Request::get("/admin/keys"), &extent, view).await?;
        }
        Action::Revoke { id } => {
            let key: ApiKey =
                context.connect().await?.send(Request::delete(format!("/admin/keys/{}", segment(id)?))).await?;
            context.screen.show(&key, || Block::of(format!("Revoked the {} key {}.", key.role, key.id)));
        }
    }
    Ok(Exit::Done)
}

async fn create(args: CreateArgs, context: &Context<'_>) -> Result<()> {
    let mut request = KeyRequest::new(args.role);
    request.name = args.name;
    request.connector_id = args.connector;
    request.expires_at = args.expires;
    let new: NewApiKey = context.connect_or_create().await?.send(Request::post("/admin/keys").json(&request)?).await?;

    context.screen.show(&new, || Block::of(&new.key));
    let ApiKey { role, id, tenant_id, .. } = &new.details;
    context.note(format_args!("Created the {role} key {id} for tenant {tenant_id}. It cannot be shown again."));
    Ok(())
}

fn table(keys: &[ApiKey]) -> Block {
    let time = |time: Option<Time>| Text::maybe(time.map(words::time));
    let row = |key: &ApiKey| {
        let (name, connector) = (Text::maybe(key.name.as_ref()), Text::maybe(key.connector_id.as_ref()));
        row![
            &key.id,
            key.role,
            name,
            connector,
            words::time(key.created_at),
            time(key.expires_at),
            time(key.revoked_at)
        ]
    };
    Block::table(["ID", "ROLE", "NAME", "CONNECTOR", "CREATED", "EXPIRES", "REVOKED"], keys.iter().map(row))
        .or("No keys.")
}
