//! `selvage jobs`

use selvage_pipeline::{JobId, JobStatus, List, QueuedJob};
use serde::de::IgnoredAny;

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::output::{Block, Text, bad, row};
use crate::views::words;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the jobs that are waiting, running or dead (the default)
    List,
    /// Give a dead job another set of attempts, then list the queue
    Retry { job_id: JobId },
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    if let Some(Action::Retry { job_id }) = args.action {
        client.send::<IgnoredAny>(Request::post(format!("/admin/jobs/{job_id}/retry")).doing("Retrying")).await?;
        context.note(format_args!("Job {job_id} was queued again."));
    }
    let jobs: List<QueuedJob> = client.send(Request::get("/admin/jobs")).await?;
    context.screen.show(&jobs, || view(&jobs.items, context));
    Ok(Exit::Done)
}

fn view(jobs: &[QueuedJob], context: &Context<'_>) -> Block {
    let row = |job: &QueuedJob| {
        let status = if job.status == JobStatus::Dead { bad(job.status) } else { job.status.into() };
        let (sync, error) = (Text::maybe(job.sync_id.as_ref()), Text::maybe(job.last_error.as_ref()));
        row![job.id, &job.kind, status, job.attempts, words::time(job.due), sync, error]
    };
    let header = ["JOB", "KIND", "STATUS", "ATTEMPTS", "DUE", "SYNC", "LAST ERROR"];
    let mut block = Block::table(header, jobs.iter().map(row)).or("The queue is empty.");

    let dead = jobs.iter().find(|job| job.status == JobStatus::Dead);
    let retry = dead.map(|job| (context.suggest("jobs retry").operand(job.id), "once its cause is fixed"));
    let is_idle = context.target.server.is_none() && jobs.iter().any(|job| job.status == JobStatus::Waiting);
    block.next_steps(retry.into_iter().chain(is_idle.then(|| (context.suggest("stitch"), "runs those that are due"))));
    block
}
