//! `selvage entities`

use selvage_domain::ConnectorId;
use selvage_pipeline::{EntityList, EntitySummary};

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{Extent, Moment};
use crate::output::{Block, dim};
use crate::views::{entity, words};

const TYPES: [&str; 9] =
    ["workload", "identity", "human_identity", "owner", "role", "permission", "resource", "connection", "credential"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Words to look for in names, addresses, source ids, ARNs and ARM ids, in any order
    text: Option<String>,
    /// Only entities of this type
    #[arg(long = "type", value_name = "TYPE", value_parser = TYPES)]
    entity_type: Option<String>,
    /// Only entities of this source system, such as aws_iam or entra_id
    #[arg(long)]
    system: Option<String>,
    /// Only entities that this connector reports
    #[arg(long, value_name = "ID")]
    connector: Option<ConnectorId>,
    /// Only entities in this state [default: all but removed]
    #[arg(long, value_parser = ["active", "stale", "removed", "all"])]
    status: Option<String>,
    /// One row for each linked identity
    #[arg(long)]
    canonical: bool,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    extent: Extent,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request = Request::get("/entities")
        .param("q", args.text)
        .param("entity_type", args.entity_type)
        .param("source_system", args.system)
        .param("connector_id", args.connector)
        .param("status", args.status)
        .param("canonical", args.canonical.then_some(true))
        .param("order", args.extent.order(context.screen.is_json()))
        .param("as_of", args.moment.as_of);
    let view = async |list: &EntityList| {
        let mut entities: Vec<_> = list.items.iter().map(|document| EntitySummary::from(&document.entity)).collect();
        if list.next_cursor.is_none() {
            entities.sort_by_cached_key(|entity| (entity.display_name.to_lowercase(), entity.id));
        }
        let total = Block::of(dim(words::count(list.total.unwrap_or(entities.len()), "entity")));
        entity::table(&entities).part(total.only_if(!entities.is_empty())).clone().or("No entities match.")
    };
    context.list(&client, request, &args.extent, view).await?;
    context.warn_about_answer(&client).await;
    Ok(Exit::Done)
}
