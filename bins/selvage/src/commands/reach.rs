//! `selvage reach`

use itertools::Itertools as _;
use selvage_pipeline::AccessList;

use crate::client::{Request, segment};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{ASSURANCES, Extent, Moment};
use crate::output::{Block, Text, bold, text};
use crate::views::trail::Actions;
use crate::views::{access, entity, words};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An entity's name, source id, ARN, id or id prefix
    who: String,
    #[command(flatten)]
    options: AccessOptions,
}

/// What `reach` and `who-can` share.
#[derive(clap::Args)]
pub(super) struct AccessOptions {
    /// Only access that is this sure
    #[arg(long, value_parser = ASSURANCES)]
    assurance: Option<String>,
    /// Draw each way hop by hop, with all its actions
    #[arg(long)]
    hops: bool,
    #[command(flatten)]
    pub(super) moment: Moment,
    #[command(flatten)]
    pub(super) extent: Extent,
}

pub(super) async fn run(Args { who, options }: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request = options.narrow(Request::get(format!("/entities/{}/reach", segment(&who)?)));
    let view = async |list: &AccessList| {
        let subject = Text::maybe(list.subject.as_ref().map(|subject| bold(entity::described(subject))));
        let mut block = options.answer(text![subject, reaches(list)], list, access::by_destination);
        if !options.hops && !list.items.is_empty() {
            let command = context.suggest("reach --hops").operand(&who).option("--as-of", options.moment.as_of);
            block.next_steps([(command, "why, hop by hop, with every action")]);
        }
        block
    };
    context.list(&client, request, &options.extent, view).await.map_err(|failure| context.or_search(failure, &who))?;
    context.warn_if_unsettled(&client).await;
    Ok(Exit::Done)
}

fn reaches(list: &AccessList) -> String {
    match list.items.iter().map(|access| access.trail.destination_id).unique().count() {
        0 => " reaches nothing that the scans show.".to_owned(),
        _ if list.next_cursor.is_some() => format!(" has {} to resources.", words::count(list.total, "way")),
        destinations => format!(" reaches {}.", words::count(destinations, "resource")),
    }
}

impl AccessOptions {
    pub(super) fn narrow(&self, request: Request) -> Request {
        request.param("assurance", self.assurance.as_ref()).param("as_of", self.moment.as_of).doing("Searching")
    }

    pub(super) fn answer(&self, heading: Text, list: &AccessList, summary: fn(&AccessList) -> Block) -> Block {
        let only =
            Text::maybe(self.assurance.as_ref().map(|assurance| text![" Only ", assurance, " access is counted."]));
        let mut block = Block::of(text![heading, only]);
        block
            .part(if self.hops { access::drawn(list, Actions::All) } else { summary(list) })
            .part(access::unresolved(list));
        block
    }

    pub(super) fn is_drawn(&self) -> bool {
        self.hops
    }
}
