//! How a command ends.

use std::fmt::Display;

use axum::http::StatusCode;

use crate::output::Block;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// The exit code. Of several outcomes, the greatest is the one to report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    /// A guard held something, or a gate tripped, and an operator has to decide.
    Held = 3,
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) exit: Exit,
    pub(crate) message: Block,
    /// Set when the API refused a request.
    pub(crate) status: Option<StatusCode>,
}

impl Failure {
    pub(crate) fn bad_input(message: impl Display) -> Self {
        Self { exit: Exit::BadInput, message: Block::paragraph(message), status: None }
    }

    pub(crate) fn failed(message: impl Display) -> Self {
        Self { exit: Exit::Failed, message: Block::paragraph(message), status: None }
    }

    /// Names the innermost cause, since the layers around it seldom say what to fix.
    pub(crate) fn could_not(doing: impl Display, error: &(dyn std::error::Error + 'static)) -> Self {
        let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        Self::failed(format_args!("could not {doing}: {cause}"))
    }

    pub(crate) fn followed_by(mut self, more: Block) -> Self {
        self.message.append(more);
        self
    }

    pub(crate) fn is_not_found(&self) -> bool {
        self.status == Some(StatusCode::NOT_FOUND)
    }
}
