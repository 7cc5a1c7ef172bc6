//! `selvage what-if`

use crate::views::changes;
use itertools::Itertools as _;
use selvage_domain::{CorrelationId, EdgeType};
use selvage_pipeline::AccessKind;
use selvage_pipeline::{Counted, Cut, Finding, Fix, FixList, Limit, PaperPath, WhatIf, WhatIfRequest};

use crate::client::{Client, Request};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::options::Moment;
use crate::output::{Block, Text, bold, row};
use crate::suggestion::Suggestion;
use crate::views::entity::Names;
use crate::views::{findings, trail, words};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Take away the edges and links from one entity to another. Repeat it for more
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"])]
    edge: Vec<String>,

    /// With --edge: only edges of this type, such as HAS_ROLE
    #[arg(long, value_name = "TYPE", requires = "edge")]
    edge_type: Option<String>,

    /// Take away an entity
    #[arg(long, value_name = "NAME")]
    entity: Vec<String>,

    /// Take away a correlation
    #[arg(long, value_name = "ID")]
    link: Vec<CorrelationId>,

    /// Print at most this many of each kind [default: 10 changes, or 100 paths and findings]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,

    #[command(flatten)]
    moment: Moment,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let edge = |(from, to)| Cut::Edge { from, to, edge_type: args.edge_type.as_ref().map(EdgeType::new) };
    let mut request = WhatIfRequest::default();
    request.remove.extend(args.edge.into_iter().tuples().map(edge));
    request.remove.extend(args.entity.into_iter().map(Cut::Entity).chain(args.link.into_iter().map(Cut::Link)));
    request.limit = args.limit.map(Limit::try_from).transpose().map_err(Failure::bad_input)?;
    request.as_of = args.moment.as_of;

    if request.remove.is_empty() {
        let ranking = Request::get("/what-if/ranking").param("limit", args.limit).param("as_of", request.as_of);
        let list: FixList = client.send(ranking.doing("Trying changes")).await?;
        let mut block = findings::fixes(&list).or(match list.sensitive_paths {
            0 => "No workload has a path to anything sensitive, or to an administrator's rights.",
            _ => "No single change closes a sensitive path.",
        });
        if let Some(best) = list.items.first() {
            let command = try_out(best, &client, context).await.option("--as-of", request.as_of);
            block.next_steps([(command, "what the first one closes, and what survives")]);
        }
        context.screen.show(&list, || block);
    } else {
        let answer = client.send(Request::post("/what-if").json(&request)?.read_only(true).doing("Trying it")).await?;
        context.screen.show(&answer, || view(&answer));
    }
    context.warn_if_unsettled(&client).await;
    Ok(Exit::Done)
}

/// The command that shows a change in full.
async fn try_out(fix: &Fix, client: &Client, context: &Context<'_>) -> Suggestion {
    let mut command = context.suggest("what-if --edge");
    for entity in [&fix.from, &fix.to] {
        // A name that starts with a dash would be read as an option.
        let handle = context.handle(client, entity).await;
        command = command.operand(if handle.starts_with('-') { entity.id.to_string() } else { handle });
    }
    command
}

fn view(answer: &WhatIf) -> Block {
    let names = Names::of(&answer.entities);
    let all = answer.access_changes.iter().flat_map(|changes| &changes.items);
    let others = all.filter(|change| change.kind != AccessKind::Path).cloned().collect_vec();
    let mut block = Block::of(bold(format!(
        "It would close {} and {}. Sensitive paths would go from {} to {}.",
        words::count(answer.paths_closed.count, "path"),
        words::count(answer.findings_closed.count, "finding"),
        answer.sensitive_paths_before,
        answer.sensitive_paths_after,
    )));
    block
        .section("Findings that close", listed(&answer.findings_closed))
        .section("Findings that survive another way", listed(&answer.findings_surviving))
        .section("Findings that open", listed(&answer.findings_opened))
        .section("Paths that close", paths(&answer.paths_closed, names))
        .section("Paths that survive another way", paths(&answer.paths_surviving, names))
        .section("Paths that open", paths(&answer.paths_opened, names))
        .section("People and roles", changes::table(&others[..others.len().min(changes::MOST_ROWS)], false))
        .indent(words::and_more(others.len(), changes::MOST_ROWS));
    block
}

fn listed(found: &Counted<Finding>) -> Block {
    let mut block = findings::table(&found.items);
    block.append(words::and_more(found.count as usize, found.items.len()));
    block
}

fn paths(found: &Counted<PaperPath>, names: Names<'_>) -> Block {
    let row = |path: &PaperPath| {
        row![
            Text::join(path.route.iter().map(|&id| names.name(id)), " → "),
            Text::join(path.via_roles.iter().map(|&id| names.name(id)).sorted(), ", "),
            trail::assurance(path.assurance),
            Text::maybe(path.still_reached_through.map(|id| names.name(id))),
        ]
    };
    let mut block =
        Block::table(["ROUTE", "ROLES", "ASSURANCE", "STILL REACHED AS"], found.items.iter().map(row).sorted());
    block.append(words::and_more(found.count as usize, found.items.len()));
    block
}
