//! From the API's problem documents to what the user is told.

use axum::http::StatusCode;
use selvage_api::Problem;

use super::Reply;
use crate::failure::{Exit, Failure};
use crate::output::{Block, Text};
use crate::views;

pub(super) fn failure(reply: &Reply) -> Failure {
    let Ok(problem) = serde_json::from_slice::<Problem>(&reply.body) else {
        return Failure::failed(format!(
            "the server answered {}, and not as Selvage does. Check --server",
            reply.status
        ));
    };
    let mut message = Block::paragraph(&problem.detail);
    message.indent(
        problem.errors.iter().filter(|error| !problem.detail.contains(&error.message)).map(Text::from).collect(),
    );
    message.indent(views::entity::table(&problem.candidates));
    if reply.status == StatusCode::UNAUTHORIZED {
        message.indent(Block::of(
            "Give a key with --api-key or SELVAGE_API_KEY. An admin makes one with `selvage keys create`.",
        ));
    }
    let is_bad_input = !problem.candidates.is_empty() || matches!(reply.status.as_u16(), 400 | 404 | 413 | 415 | 422);
    Failure { exit: if is_bad_input { Exit::BadInput } else { Exit::Failed }, message, status: Some(reply.status) }
}
