//! `selvage review-queue`

use selvage_pipeline::{EntitySummary, List, ReviewItem};

use crate::client::{Client, Request};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{Extent, Moment};
use crate::output::{Block, bold, caution, dim, text};
use crate::views::entity::{self, short_id};
use crate::views::words;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this rule's matches
    #[arg(long, value_name = "ID")]
    rule: Option<String>,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    extent: Extent,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request = Request::get("/review-queue").param("rule_id", args.rule).param("as_of", args.moment.as_of);
    let view = async |list: &List<ReviewItem>| {
        let mut block = Block::default();
        for item in &list.items {
            block.part(view(item, &client).await);
        }
        if let Some([a, b]) = list.items.iter().find_map(|item| item.setback.entity_ids.first_chunk()) {
            block.next_steps([
                (context.suggest("explain").operand(short_id(*a)).operand(short_id(*b)), "a pair, rule by rule"),
                (context.suggest("link A B"), "if two are one identity"),
                (context.suggest("unlink A B"), "if they are not"),
            ]);
        }
        block.or("The review queue is empty: no rule has dropped a match.")
    };
    context.list(&client, request, &args.extent, view).await?;
    context.warn_if_unsettled(&client).await;
    Ok(Exit::Done)
}

async fn view(item: &ReviewItem, client: &Client) -> Block {
    let setback = &item.setback;
    let mut rows = Vec::new();
    for &id in &setback.entity_ids {
        // A purged entity has only its id left.
        let found = client.entity(&id.to_string(), None).await.ok().map(|it| EntitySummary::from(&it.document.entity));
        let details = found.into_iter().flat_map(|it| [entity::described(&it), it.source_id.into()]);
        rows.push([short_id(id).into()].into_iter().chain(details));
    }
    let cause = caution(words::spoken(setback.cause));
    let mut block =
        Block::of(text![bold(&setback.rule_id), ": ", cause, dim(", on the key "), &setback.match_key_value]);
    block.indent(Block::of(&item.reason)).indent(Block::columns(rows));
    block
}
