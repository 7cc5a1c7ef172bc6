//! What an answer could not take into account.

use itertools::Itertools as _;
use selvage_authority::System;
use selvage_domain::{Entity, EntityId};
use selvage_path_materializer::Estate;
use selvage_path_materializer::Inquiry;
use selvage_revisions::error::{Error, Result};
use selvage_rows::stored::Snapshot;
use selvage_storage::{Page, Select};
use selvage_systems::{GENERIC, SYSTEMS};

use crate::paths::closure::Closure;

/// An answer across a hundred accounts would otherwise have a line for each.
const MOST_PARTICULARS: usize = 12;
pub(crate) const NO_DATA: &str = "There is no data: nothing had been scanned at that moment.";

/// For a question about a resource, or about what some holders have, or both. It ends with what the systems that the
/// answer crosses never take into account, and so is never empty.
pub(crate) async fn of(
    snapshot: &Snapshot,
    closure: &mut Closure<'_>,
    inquiry: Option<&Inquiry<'_>>,
    holders: &[EntityId],
    source_systems: &[&str],
) -> Result<Vec<String>> {
    if is_empty(snapshot).await? {
        return Ok(vec![NO_DATA.to_owned()]);
    }
    let about = |estate: &Estate| inquiry.map(|it| estate.gaps_about(it)).unwrap_or_default();
    let (about, own) = closure.ask(|estate| (about(estate), estate.gaps_of(holders.iter().copied()))).await?;
    let mut gaps = about.into_iter().chain(own).unique().collect_vec();
    if let more @ 2.. = gaps.len().saturating_sub(MOST_PARTICULARS) {
        gaps.splice(
            MOST_PARTICULARS..,
            [format!("There are {more} more notes like these. Ask about less to see them.")],
        );
    }
    let asked = inquiry.and_then(|inquiry| Some(inquiry.target?.address().system));
    let is_crossed =
        |it: &dyn System| it.about().source_systems.iter().any(|source| source_systems.contains(&source.id));
    let mut systems = SYSTEMS.iter().copied().filter(|&it| asked == Some(it) || is_crossed(it)).collect_vec();
    systems.extend(systems.is_empty().then_some(GENERIC));
    Ok(gaps.into_iter().chain(systems.iter().map(|system| system.about().never_evaluated.to_owned())).collect())
}

/// A name that is not found before the first scan is not a wrong name.
pub(crate) async fn or_no_data<T>(snapshot: &Snapshot, result: Result<T>) -> Result<T> {
    match result {
        Err(Error::NotFound(what)) if is_empty(snapshot).await? => {
            Err(Error::NotFound(format!("{what}, and there is no data: nothing had been scanned at that moment")))
        }
        other => other,
    }
}

pub(crate) async fn is_empty(snapshot: &Snapshot) -> Result<bool> {
    Ok(snapshot.read::<Entity>(&Select::All, &Page::first(1)).await?.is_empty())
}
