//! `selvage reach`

use crate::options::LEVELS;
use itertools::Itertools as _;
use selvage_pipeline::{AccessList, AccessSummary, DestinationKind};

use crate::client::{Client, Request, segment};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{ASSURANCES, Extent, Layout, Moment};
use crate::output::{Block, Text, bold, text};
use crate::views::trail::Actions;
use crate::views::{access, entity, words};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An entity's name, source id, ARN, id or id prefix, or a person's email or user name
    who: String,
    /// List each wildcard, and not only how many there are
    #[arg(long)]
    wildcards: bool,
    #[command(flatten)]
    options: AccessOptions,
}

/// What `reach` and `who-can` share.
#[derive(clap::Args)]
pub(super) struct AccessOptions {
    /// Only access that is this sure
    #[arg(long, value_parser = ASSURANCES)]
    assurance: Option<String>,
    /// Only actions at this level or above
    #[arg(long, value_parser = LEVELS)]
    level: Option<String>,
    /// Leave out the access that takes an escalation
    #[arg(long)]
    no_escalation: bool,
    /// Draw each way hop by hop, with all its actions
    #[arg(long, conflicts_with = "format")]
    hops: bool,
    /// One short row for each destination, or for each person or workload
    #[arg(long, conflicts_with = "hops")]
    summary: bool,
    #[command(flatten)]
    pub(super) moment: Moment,
    #[command(flatten)]
    extent: Extent,
    #[command(flatten)]
    layout: Layout,
}

pub(super) async fn run(Args { who, wildcards, options }: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let route = format!("/entities/{}/reach", segment(&who)?);
    if options.summary {
        let request = options.narrow(Request::get(format!("{route}/summary")));
        return summarise(request, (&who, &options), access::destinations, &client, context).await;
    }
    let request = options.narrow(Request::get(route));
    let view = async |list: &AccessList| {
        let subject = Text::maybe(list.subject.as_ref().map(|subject| bold(entity::described(subject))));
        let mut block =
            options.answer(text![subject, reaches(list)], list, |list| access::by_destination(list, wildcards));
        if !options.hops && !list.items.is_empty() {
            let command = context.suggest("reach --hops").operand(&who).option("--as-of", options.moment.as_of);
            block.next_steps([(command, "why, hop by hop, with every action")]);
        }
        block
    };
    context.table(&client, request, options.shape(), view).await.map_err(|failure| context.or_search(failure, &who))?;
    context.warn_about_answer(&client).await;
    Ok(Exit::Done)
}

pub(super) async fn summarise(
    request: Request,
    (name, options): (&str, &AccessOptions),
    table: fn(&AccessSummary) -> Block,
    client: &Client,
    context: &Context<'_>,
) -> Result<Exit> {
    let view = async |list: &AccessSummary| {
        let mut block = table(list).or("Nothing that the scans show.");
        block.part(access::unresolved(&list.unresolved)).part(access::assumption(list.assumed_account.as_deref()));
        block.part(access::not_evaluated(&list.not_evaluated)).clone()
    };
    context.table(client, request, options.shape(), view).await.map_err(|failure| context.or_search(failure, name))?;
    context.warn_if_unsettled(client).await;
    Ok(Exit::Done)
}

fn reaches(list: &AccessList) -> String {
    let count = |kind| {
        let items = list.items.iter().filter(|access| access.destination_kind == kind);
        items.map(|access| access.trail.destination_id).unique().count()
    };
    match (count(DestinationKind::Named), count(DestinationKind::Wildcard)) {
        (0, 0) => " reaches nothing that the scans show.".to_owned(),
        _ if list.next_cursor.is_some() => format!(" has {} to resources.", words::count(list.total, "way")),
        (named, 0) => format!(" reaches {}.", words::count(named, "resource")),
        (0, wide) => format!(" reaches all under {}.", words::count(wide, "wildcard")),
        (named, wide) => {
            format!(" reaches {}, and all under {}.", words::count(named, "resource"), words::count(wide, "wildcard"))
        }
    }
}

impl AccessOptions {
    pub(super) fn narrow(&self, request: Request) -> Request {
        let request = request.param("assurance", self.assurance.as_ref()).param("level", self.level.as_ref());
        let request = request.param("no_escalation", self.no_escalation.then_some(true));
        request.param("as_of", self.moment.as_of).doing("Searching")
    }

    pub(super) fn answer(&self, heading: Text, list: &AccessList, summary: impl Fn(&AccessList) -> Block) -> Block {
        let only =
            Text::maybe(self.assurance.as_ref().map(|assurance| text![" Only ", assurance, " access is counted."]));
        let level =
            Text::maybe(self.level.as_ref().map(|level| text![" Only actions from ", level, " up are counted."]));
        let plain = Text::maybe(self.no_escalation.then_some(" Escalation is not counted."));
        let mut block = Block::of(text![heading, only, level, plain]);
        block
            .part(if self.hops { access::drawn(list, Actions::All) } else { summary(list) })
            .part(access::unresolved(&list.unresolved))
            .part(access::assumption(list.assumed_account.as_deref()))
            .part(access::not_evaluated(&list.not_evaluated));
        block
    }

    pub(super) fn shape(&self) -> (&Extent, &Layout) {
        (&self.extent, &self.layout)
    }

    /// As CSV, `who-can` is the sheet for an access review.
    pub(super) fn is_summary_or_sheet(&self) -> bool {
        self.summary || self.layout.is_csv()
    }

    pub(super) fn is_drawn(&self) -> bool {
        self.hops
    }
}
