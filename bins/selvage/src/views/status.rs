//! What keeps a tenant's answers from being current.

use selvage_pipeline::TenantStatus;

use super::words;
use crate::options::Target;
use crate::output::{Block, text};
use crate::suggestion::Suggestion;

/// Each with the command that deals with it.
pub(crate) fn concerns(status: &TenantStatus, target: &Target) -> Vec<Block> {
    let mut concerns = Vec::new();
    let mut add = |concern: String, command: Suggestion| {
        let mut block = Block::of(concern);
        block.indent(Block::of(crate::output::accent(text![command])));
        concerns.push(block);
    };
    let effect = "so answers may show access that is gone";
    match status.waiting_for_review.as_slice() {
        [] => {}
        [sync] => add(
            format!("a scan from {} waits for review, {effect}", sync.connector_id),
            target.suggest("syncs show").operand(&sync.sync_id),
        ),
        syncs => {
            add(format!("{} scans wait for review, {effect}", syncs.len()), target.suggest("syncs list --waiting"))
        }
    }
    if status.removals_held {
        let concern = format!("the removal of some paths is held and no sync waits for review, {effect}");
        let undo = status.removals_held_for.first().map(|id| (id, target.suggest("syncs rollback").operand(id)));
        match undo {
            Some((id, undo)) => add(format!("{concern}: undo sync {id}, or remove them with `stitch --force`"), undo),
            None => add(concern, target.suggest("stitch --force")),
        }
    }
    if let Some(run) = &status.halted_run {
        let reasons = words::some_of(&run.reasons, 3);
        add(
            format!("stitching is halted, so links and paths are out of date: {reasons}"),
            target.suggest("stitch --force"),
        );
    }
    if status.jobs_pending > 0 {
        let jobs = words::count(status.jobs_pending, "job");
        add(format!("{jobs} still to run, so answers may lag behind the latest scans"), target.suggest("jobs list"));
    }
    if status.timer_overdue {
        let concern = "a grace period or a finding's deadline has passed, and no worker has acted on it yet";
        add(concern.to_owned(), target.suggest("stitch"));
    }
    if status.jobs_dead > 0 {
        add(format!("{} failed every attempt", words::count(status.jobs_dead, "job")), target.suggest("jobs list"));
    }
    concerns
}
