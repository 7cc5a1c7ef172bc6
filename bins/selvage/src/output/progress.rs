//! A sign of life on stderr while something takes long. It shows only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Text;

/// Dropping it clears its line, so drop it before printing.
#[must_use]
pub(crate) struct Progress {
    _spinner: ProgressBar,
}

impl Progress {
    pub(crate) fn start(doing: impl Into<Text>) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
        let spinner = ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
            .with_message(doing.into().0)
            .with_finish(ProgressFinish::AndClear);
        spinner.enable_steady_tick(Duration::from_millis(100));
        Self { _spinner: spinner }
    }
}
