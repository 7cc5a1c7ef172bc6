//! Why a scan was refused.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_LISTED: usize = 100;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScanError {
    /// `problems` holds the first 100 of `total`.
    #[error("{}", list(problems, *total))]
    Invalid { problems: Vec<Problem>, total: usize },
    #[error("{0}")]
    OverLimit(Problem),
    #[error("could not read the scan: {0}")]
    Unreadable(std::io::Error),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// Where, such as `edges[41].targetNodeId`. `$` is the whole scan.
    pub path: String,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.message)
    }
}

fn list(problems: &[Problem], total: usize) -> String {
    let heading = match total {
        1 => "the scan has 1 problem".to_owned(),
        _ if total > problems.len() => format!("the scan has {total} problems, of which the first {}", problems.len()),
        _ => format!("the scan has {total} problems"),
    };
    problems.iter().fold(heading + ":", |text, problem| format!("{text}\n  {problem}"))
}

#[derive(Default)]
pub(super) struct Problems {
    listed: Vec<Problem>,
    total: usize,
}

impl Problems {
    pub(super) fn add(&mut self, path: impl fmt::Display, message: impl fmt::Display) {
        self.total += 1;
        if self.listed.len() < MAX_LISTED {
            self.listed.push(Problem { path: abridge(path), message: abridge(message) });
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.total == 0
    }

    pub(super) fn into_error(self) -> ScanError {
        ScanError::Invalid { problems: self.listed, total: self.total }
    }
}

/// Paths and messages quote the scan, whose strings can be very long.
fn abridge(text: impl fmt::Display) -> String {
    let text = text.to_string();
    text.char_indices().nth(400).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}
