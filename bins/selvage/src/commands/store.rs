//! `selvage store`

use std::sync::Arc;

use selvage_domain::TenantId;
use selvage_pipeline::{Config, CopiedTenant, List, Service, Store, Upgrade, copy_store, upgrade_store};
use selvage_service::{open_store, open_store_to_read, store_is_missing};
use serde::Serialize;

use super::prune;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::output::{Block, Progress, row};
use crate::views::words;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Copy every tenant and API key, with all history. Stop the services on both stores first
    Copy {
        /// A directory or a mongodb:// URI
        from: String,
        /// A directory or a mongodb:// URI that has none of those tenants
        to: String,
    },
    /// Bring a store that an earlier release wrote up to this one. Stop that release's services first
    Upgrade,
    /// Sign a checkpoint, and delete the tenant's history before it. That cannot be undone
    Prune(prune::Args),
}

#[derive(Serialize)]
struct Upgraded {
    /// Null when it had this release's format already.
    from_format: Option<u32>,
    rows_indexed: u64,
    /// Each is derived again by the next worker or command that writes to it.
    tenants_to_derive: Vec<TenantId>,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    match args.action {
        Action::Copy { from, to } => copy(&from, &to, context).await,
        Action::Upgrade => upgrade(context).await,
        Action::Prune(args) => prune::run(args, context).await,
    }
}

async fn upgrade(context: &Context<'_>) -> Result<Exit> {
    if context.target.server.is_some() {
        return Err(Failure::bad_input("a server upgrades its store when it starts; name a store with --store"));
    }
    let progress = Progress::start("Upgrading");
    let store = existing(context.target.store()).await?;
    let Upgrade { from_format, rows_indexed, .. } = upgrade_store(&*store).await.map_err(Failure::failed)?;
    let is_shared = store.is_shared();
    let (service, mut tenants_to_derive) = (Service::new(store, Config::default()), Vec::new());
    for tenant in service.recorded_tenants().await.map_err(Failure::failed)? {
        if service.queue_upgrade(&tenant).await.map_err(Failure::failed)? {
            tenants_to_derive.push(tenant);
        }
    }
    drop(progress);

    let upgraded = Upgraded { from_format, rows_indexed, tenants_to_derive };
    context.screen.show(&upgraded, || {
        let mut block = Block::of(match from_format {
            Some(format) => format!("Upgraded the store from format {format}. Earlier releases now refuse it."),
            None => "The store has this release's format.".to_owned(),
        });
        if from_format.is_some() && !is_shared {
            block
                .line("`selvage.format-1.db` in its directory is the way back. Delete it when you no longer need one.");
        }
        if rows_indexed > 0 {
            block.line(format!("Added {} to new indexes.", words::count(rows_indexed, "row")));
        }
        if !upgraded.tenants_to_derive.is_empty() {
            let tenants = words::some_of(&upgraded.tenants_to_derive, 5);
            block.line(format!(
                "Queued a run that derives {tenants} again. The workers take it, or `selvage stitch` does."
            ));
        }
        block
    });
    Ok(Exit::Done)
}

async fn existing(spec: &str) -> Result<Arc<dyn Store>> {
    if store_is_missing(spec) {
        return Err(Failure::bad_input(format_args!("there is no store in {spec}")));
    }
    open_store_to_read(spec).await.map_err(|error| Failure::failed(format_args!("{error:#}")))
}

async fn copy(from: &str, to: &str, context: &Context<'_>) -> Result<Exit> {
    let source = existing(from).await?;
    let destination = open_store(to).await.map_err(|error| Failure::failed(format_args!("{error:#}")))?;

    let progress = Progress::start("Copying");
    let copied = List::whole(copy_store(&*source, &*destination).await.map_err(Failure::failed)?);
    drop(progress);

    let row = |it: &CopiedTenant| row![&it.tenant_id, it.revisions, it.rows, it.jobs];
    let table = || Block::table(["TENANT", "REVISIONS", "ROWS", "JOBS"], copied.items.iter().map(row));
    context.screen.show(&copied, || table().or("The store has no tenants."));
    context.note("Key files are not in a store. Give the destination the same signing key and secrets key.");
    Ok(Exit::Done)
}
