//! `selvage evidence`

use selvage_domain::EntityId;
use selvage_pipeline::{DeadLetter, EntitySummary, EvidenceDocument, List, UsageDocument};

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{Extent, Moment};
use crate::output::{Block, Text, row};
use crate::views::{entity, words};

const NONE: &str = "No evidence of use matches. It comes from logs, such as sign-ins and outbound calls.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this entity's
    #[arg(value_name = "NAME")]
    entity: Option<String>,

    /// Only evidence of this type, such as sign_in
    #[arg(long = "type", value_name = "TYPE")]
    evidence_type: Option<String>,

    /// One line for each entity and type, with its first and last use
    #[arg(long)]
    summary: bool,

    /// List the rows that could not be used, and why
    #[arg(long, conflicts_with_all = ["entity", "evidence_type", "summary", "as_of"])]
    dead_letters: bool,

    #[command(flatten)]
    moment: Moment,

    #[command(flatten)]
    extent: Extent,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request = |route| {
        let request = Request::get(route).param("entity", args.entity.as_ref()).param("as_of", args.moment.as_of);
        request.param("evidence_type", args.evidence_type.as_ref())
    };
    if args.dead_letters {
        context
            .list(&client, request("/evidence/dead-letters"), &args.extent, async |list: &_| dead_letters(list))
            .await?;
    } else if args.summary {
        context.list(&client, request("/evidence/rollups"), &args.extent, async |list: &_| rollups(list)).await?;
    } else {
        context.list(&client, request("/evidence"), &args.extent, async |list: &_| records(list)).await?;
    }
    Ok(Exit::Done)
}

fn records(list: &List<EvidenceDocument>) -> Block {
    let rows = list.items.iter().map(|EvidenceDocument { evidence: it, entity, .. }| {
        row![name(it.entity_id, entity.as_ref()), it.evidence_type, words::time(it.occurred_at), &it.source_record_id]
    });
    Block::table(["ENTITY", "TYPE", "TIME", "SOURCE RECORD"], rows).or(NONE)
}

fn rollups(list: &List<UsageDocument>) -> Block {
    let rows = list.items.iter().map(|UsageDocument { usage: it, entity, .. }| {
        let [first, last] = [it.first_seen_at, it.last_seen_at].map(words::time);
        row![
            name(it.entity_id, entity.as_ref()),
            it.evidence_type,
            Text::maybe(it.host.as_ref()),
            first,
            last,
            it.records
        ]
    });
    Block::table(["ENTITY", "TYPE", "HOST", "FIRST SEEN", "LAST SEEN", "RECORDS"], rows).or(NONE)
}

fn dead_letters(list: &List<DeadLetter>) -> Block {
    let rows = list.items.iter().map(|it| {
        let time = Text::maybe(it.occurred_at.as_ref());
        row![words::spoken(it.reason), &it.node_id, &it.evidence_type, &it.source_record_id, time, &it.sync_id]
    });
    Block::table(["REASON", "NODE", "TYPE", "SOURCE RECORD", "TIME", "SYNC"], rows).or("All evidence could be used.")
}

fn name(id: EntityId, entity: Option<&EntitySummary>) -> Text {
    entity.map_or_else(|| id.into(), entity::name)
}
