//! `selvage status`

use selvage_pipeline::TenantStatus;

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::output::{Block, bold, good, text};
use crate::views;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) async fn run(_: Args, context: &Context<'_>) -> Result<Exit> {
    let status: TenantStatus = context.connect().await?.send(Request::get("/status")).await?;
    context.screen.show(&status, || {
        let mut block = Block::of(text!["Tenant ", bold(&status.tenant_id), " of ", context.target.place()]);
        block.indent(Block::fields([
            ("Revision", status.revision.into()),
            ("Entities", status.entities.into()),
            ("Paths", status.paths.into()),
        ]));
        let concerns: Block = views::status::concerns(&status, &context.target).into_iter().collect();
        match concerns.is_empty() {
            true if status.entities == 0 => block.next_steps([(context.suggest("ingest FILE"), "a scan or an export")]),
            true => block.part(Block::of(good("Answers are current, and nothing waits for review."))),
            false => block.section("Needs attention", concerns),
        };
        block
    });
    Ok(Exit::Done)
}
