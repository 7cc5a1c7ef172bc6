//! Spreads work that is the same for many entities over the machine's cores.

use rayon::prelude::*;

/// Fewer items than this are not worth handing to another thread, so a small change never leaves its own.
const SHARE: usize = 8;
/// How many results to hold before using them.
pub(crate) const BATCH: usize = 1024;

/// The results are in the order of the items.
pub fn on_all_cores<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    items.par_iter().with_min_len(SHARE).with_max_len(2 * SHARE).map(&work).collect()
}
