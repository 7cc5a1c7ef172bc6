//! `selvage demo`

mod estate;
mod tenant;

use std::cmp::Reverse;

use selvage_pipeline::{AuthorityPath, ConnectorSync, Finding, List, PathGroup, Risk, RiskList, TenantStatus};
pub(super) use tenant::warn_if_mixing;

use super::{ingest, paths, risks};
use crate::client::{Client, Request};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::inputs::CheckedScan;
use crate::output::{Block, bold, text};
use crate::views::trail::{self, Actions};
use crate::views::{self, words};

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) async fn run(_: Args, context: &Context<'_>) -> Result<Exit> {
    let scans = estate::scans()?;
    let (context, client) = tenant::choose(context, &scans).await?;
    for scan in &scans {
        client.send::<ConnectorSync>(ingest::request(scan, false)).await?;
    }

    if context.screen.is_json() {
        context.screen.json_pages(client.pages(Request::get("/stitched-paths"), usize::MAX)).await?;
        context.screen.note(introduction(&context, &client, &scans).await?);
    } else {
        context.screen.print(tour(&context, &client, &scans).await?);
    }
    context.warn_if_unsettled(&client).await;
    Ok(Exit::Done)
}

async fn introduction(context: &Context<'_>, client: &Client, scans: &[CheckedScan]) -> Result<Block> {
    let status: TenantStatus = client.send(Request::get("/status")).await?;
    let mut block = Block::of(text![
        "Loaded a made-up estate of ",
        words::count(scans.len(), "scan"),
        " from AWS, Entra, Azure and ServiceNow into tenant ",
        bold(&status.tenant_id),
        " of ",
        context.target.place(),
        ".",
    ]);
    block.line(format!(
        "It has {} and {}.",
        words::count(status.entities, "entity"),
        words::count(status.paths, "path")
    ));
    Ok(block)
}

async fn tour(context: &Context<'_>, client: &Client, scans: &[CheckedScan]) -> Result<Block> {
    let request = Request::get("/authority-paths/grouped").param("stitched", Some(true));
    let groups: List<PathGroup> = client.pages(request, usize::MAX).gather().await?;
    let stitched = groups.items.iter().flat_map(|group| &group.paths);
    let longest = stitched.min_by_key(|path| (Reverse(path.trail.length), path.id.to_string()));

    let mut block = introduction(context, client, scans).await?;
    block.section("Paths that no single system shows", paths::groups(&groups.items));
    if let Some(path) = longest {
        block.section("Why the longest holds", trail::path(path, Actions::Many));
        block.section("A path is as sure as its weakest hop", trail::legend());
        let found: RiskList = client.send(Request::get("/risks")).await?;
        let borrowed: List<Finding> =
            client.send(Request::get("/findings").param("finding_type", Some("borrowed_access"))).await?;
        block.section("What people get only by asking an agent", views::findings::table(&borrowed.items));
        block.section("What to fix first", views::risks::list(&found, false));
        block.part(next_steps(context, client, path, found.items.first()).await);
    }
    Ok(block)
}

async fn next_steps(context: &Context<'_>, client: &Client, path: &AuthorityPath, worst: Option<&Risk>) -> Block {
    let trail = &path.trail;
    let linked = trail.hops.iter().find(|hop| hop.edge_type.is_none()).map_or(trail.identity_id, |hop| hop.from_id);
    let mut steps = vec![
        (context.suggest("risks"), "these risks, and from there their findings"),
        (context.suggest("agents"), "each agent, with its owners and its callers"),
        (context.suggest("paths --stitched"), "each of these paths, hop by hop"),
    ];
    for (command, id, purpose) in [
        ("reach", path.workload_id, "all that the agent can reach"),
        ("who-can", trail.destination_id, "everyone who can get there"),
        ("explain", linked, "one identity across three systems"),
    ] {
        if let Some(entity) = trail.entities.get(&id) {
            steps.push((context.suggest(command).operand(context.handle(client, entity).await), purpose));
        }
    }
    steps.extend(worst.and_then(|risk| risks::try_out(risk, context)).map(|it| (it, "try the first fix on paper")));
    let mut block = Block::default();
    block.next_steps(steps).section("Then your own account, apart from the demo", tenant::own_data(&context.target));
    block
}
