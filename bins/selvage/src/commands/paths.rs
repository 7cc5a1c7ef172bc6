//! `selvage paths`

use crate::options::LEVELS;
use crate::views::access;
use selvage_pipeline::PathList;
use selvage_pipeline::{AuthorityPath, PathGroup, PathStatus};

use crate::client::{Client, Request};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{ASSURANCES, Extent, Layout, Moment};
use crate::output::{Block, Text, bold, caution, dim, row, text};
use crate::views::entity::{self, Names};
use crate::views::trail::{self, Actions};
use crate::views::words;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only paths from this workload
    #[arg(long, value_name = "NAME")]
    workload: Option<String>,
    /// Only paths through this identity, or through any record linked with it
    #[arg(long, value_name = "NAME")]
    identity: Option<String>,
    /// Only paths to this resource, or to a wildcard or scope that gives something on it
    #[arg(long, value_name = "NAME")]
    destination: Option<String>,
    /// Only paths that are this sure
    #[arg(long, value_parser = ASSURANCES)]
    assurance: Option<String>,
    /// Only paths with an action at this level or above
    #[arg(long, value_parser = LEVELS)]
    level: Option<String>,
    /// Only paths in this state [default: all but removed]
    #[arg(long, value_parser = ["active", "stale", "removal_held", "removed", "all"])]
    status: Option<String>,
    /// Only paths that span systems or use a correlation
    #[arg(long)]
    stitched: bool,
    /// Leave out the paths that take an escalation
    #[arg(long)]
    no_escalation: bool,
    /// One line for each path, by workload
    #[arg(long, conflicts_with = "format")]
    grouped: bool,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    extent: Extent,
    #[command(flatten)]
    layout: Layout,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request = Request::get(if args.grouped { "/authority-paths/grouped" } else { "/authority-paths" })
        .param("workload", args.workload)
        .param("identity", args.identity)
        .param("destination", args.destination)
        .param("assurance", args.assurance)
        .param("level", args.level)
        .param("status", args.status)
        .param("stitched", args.stitched.then_some(true))
        .param("no_escalation", args.no_escalation.then_some(true))
        .param("order", args.extent.order(context.screen.is_json() || args.layout.is_csv()))
        .param("as_of", args.moment.as_of);

    if args.grouped {
        let view = async |list: &PathList<PathGroup>| noted(overview(&list.items, &client, context).await, list);
        context.list(&client, request, &args.extent, view).await?;
    } else {
        let view = async |list: &PathList<AuthorityPath>| noted(drawn(list, context), list);
        context.table(&client, request, (&args.extent, &args.layout), view).await?;
    }
    context.warn_about_answer(&client).await;
    Ok(Exit::Done)
}

fn noted<T>(mut answer: Block, list: &PathList<T>) -> Block {
    answer.part(access::not_evaluated(&list.not_evaluated));
    answer
}

/// A list that is cut keeps the most important first.
fn drawn(list: &PathList<AuthorityPath>, context: &Context<'_>) -> Block {
    let paths = if list.next_cursor.is_some() { list.items.iter().collect() } else { by_name(&list.items) };
    if paths.is_empty() {
        return none(context);
    }
    let mut block: Block = paths.iter().map(|path| trail::path(path, Actions::Many)).collect();
    block.part(Block::of(dim(words::count(paths.len(), "path"))));
    block
}

async fn overview(found: &[PathGroup], client: &Client, context: &Context<'_>) -> Block {
    let Some(workload) = found.iter().filter_map(|group| group.workload.as_ref()).min_by_key(|it| &it.display_name)
    else {
        return none(context);
    };
    let command = context.suggest("paths").option("--workload", Some(context.handle(client, workload).await));
    let mut block = groups(found);
    block.next_steps([(command, "one workload's paths, hop by hop")]);
    block
}

pub(super) fn groups(groups: &[PathGroup]) -> Block {
    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by_key(|group| group.workload.as_ref().map(|workload| &workload.display_name));
    let mut rows = Vec::new();
    for group in groups {
        let workload = group.workload.as_ref().map_or_else(|| entity::short_id(group.workload_id).into(), entity::name);
        let mut label = bold(workload);
        rows.extend(by_name(&group.paths).into_iter().map(|path| summary(std::mem::take(&mut label), path)));
        let more = group.path_count.saturating_sub(group.paths.len() as u64);
        rows.extend((more > 0).then(|| row!["", dim(format!("and {more} more")), "", "", "", ""]));
    }
    Block::table(["WORKLOAD", "REACHES", "AS", "ASSURANCE", "SYSTEMS", "STATE"], rows)
}

fn summary(workload: Text, path: &AuthorityPath) -> [Text; 6] {
    let (trail, names) = (&path.trail, Names::of(&path.trail.entities));
    row![
        workload,
        names.name(trail.destination_id),
        text![
            Text::maybe((trail.identity_id != path.workload_id).then(|| names.name(trail.identity_id))),
            Text::maybe(trail.escalation.then(|| caution(" by escalation")))
        ],
        trail::assurance(trail.assurance),
        trail.source_systems_traversed.join(" → "),
        Text::maybe((path.status != PathStatus::Active).then(|| caution(words::spoken(path.status)))),
    ]
}

fn by_name(paths: &[AuthorityPath]) -> Vec<&AuthorityPath> {
    let mut paths: Vec<_> = paths.iter().collect();
    paths.sort_by_cached_key(|path| {
        [path.workload_id, path.trail.destination_id, path.trail.identity_id]
            .map(|id| Names::of(&path.trail.entities).name(id))
    });
    paths
}

fn none(context: &Context<'_>) -> Block {
    let mut block = Block::of("No paths match. A path starts at a workload, such as a function or an agent.");
    block.next_steps([(context.suggest("reach NAME"), "what a person, group or role can reach")]);
    block
}
