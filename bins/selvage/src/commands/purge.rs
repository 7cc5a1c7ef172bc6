//! `selvage purge`

use selvage_domain::EntityId;
use selvage_pipeline::{EntitySummary, PurgeReport, PurgeRequest};

use crate::client::{Client, Request};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::options::ActionOptions;
use crate::output::{Block, text};
use crate::views::{entity, words};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Whole ids of removed entities. A name or a prefix is not enough, because this cannot be undone
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    options: ActionOptions,
}

pub(super) async fn run(Args { ids, options }: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let mut entities = Vec::new();
    for id in &ids {
        entities.push(named_in_full(id, &client).await?);
    }
    let mut purge = PurgeRequest::default();
    purge.entity_ids = entities.iter().map(|entity| entity.id).collect();
    purge.reason = options.reason;
    purge.dry_run = options.dry_run;

    let report: PurgeReport = client.send(Request::post("/admin/purge").json(&purge)?.read_only(purge.dry_run)).await?;
    context.screen.show(&report, || {
        let done = if report.dry_run { "Dry run: this would delete" } else { "Deleted" };
        let counts = [(report.entity_ids.len() as u64, "entity"), (report.claims, "claim"), (report.edges, "edge")];
        let [deleted, claims, edges] = counts.map(|(number, noun)| words::count(number, noun));
        let mut block = Block::of(format!("{done} {deleted} for good, with {claims} and {edges}."));
        block.indent(entity::table(&entities));
        block
    });
    Ok(Exit::Done)
}

async fn named_in_full(id: &str, client: &Client) -> Result<EntitySummary> {
    let entity = EntitySummary::from(&client.entity(id, None).await?.document.entity);
    if id.parse::<EntityId>().is_ok_and(|id| id == entity.id) {
        return Ok(entity);
    }
    let whole_id = Block::of(text!["  ", entity::described(&entity), " has the id ", entity.id]);
    Err(Failure::bad_input("a purge cannot be undone, so it takes whole ids only").followed_by(whole_id))
}
