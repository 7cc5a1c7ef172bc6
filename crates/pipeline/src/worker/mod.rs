//! Running jobs: claim one with its tenant's lease, decide, commit.

mod attempt;
mod chain;
mod commit;
pub(crate) mod run;
pub(crate) mod sweep;
pub(crate) mod upgrade;
pub(crate) mod waiting;
