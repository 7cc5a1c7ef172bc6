//! Listing findings, and finding one.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::{Itertools as _, iproduct};
use selvage_domain::{Entity, EntityId, EntityType};
use selvage_findings::{FindingId, FindingType, Part, Severity};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{AsOf, List};
use selvage_revisions::snapshot::Versioned;
use selvage_rows::findings::{FindingRow, FindingStatus, bundles, find, standing, with_parts};
use selvage_rows::journal;
use selvage_rows::stored::Snapshot;
use selvage_storage::{Boundary, Page, Select};
use strum::VariantArray as _;

use crate::findings::documents::{Finding, FindingQuery, FindingStatusFilter, describe};
use crate::names::resolve_id;

/// A list is in this order, with the most severe first.
type Position = (Reverse<Severity>, FindingType, String);

#[boxed]
pub async fn findings(latest: &Snapshot, query: FindingQuery) -> Result<List<Finding>> {
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let after = query.cursor.as_ref().map(|cursor| parse_position(&cursor.position)).transpose()?;
    let limit = query.limit.unwrap_or_default().get();
    let rows = match (query.entity.is_some() || query.target.is_some(), changed(&snapshot, query.since).await?) {
        (true, None) => query.narrow(of_entities(&snapshot, &query).await?, after),
        (true, Some(changed)) => {
            let mut rows = of_entities(&snapshot, &query).await?;
            rows.retain(|row| changed.contains_key(&row.part_of.unwrap_or(row.id)));
            query.narrow(rows, after)
        }
        (false, Some(changed)) => query.narrow(changed.into_values().collect(), after),
        (false, None) => by_standing(&snapshot, &query, after, limit + 1).await?,
    };
    let List { items, next_cursor } = List::cut(rows, limit, snapshot.revision, |row| {
        format!("{}/{}/{}", row.observation.severity, row.observation.finding_type(), row.id)
    });
    Ok(List { items: describe(&snapshot, &items).await?, next_cursor })
}

#[boxed]
pub async fn finding(latest: &Snapshot, id: &str, as_of: Option<AsOf>) -> Result<Finding> {
    let snapshot = journal::snapshot_for(latest, as_of, None).await?;
    describe_one(&snapshot, find(&snapshot, id).await?).await
}

#[boxed]
pub async fn describe_one(snapshot: &Snapshot, row: FindingRow) -> Result<Finding> {
    describe(snapshot, &[row]).await?.pop().ok_or_else(|| Error::Internal("a finding was not described".to_owned()))
}

async fn by_standing(
    snapshot: &Snapshot,
    query: &FindingQuery,
    after: Option<Position>,
    wanted: usize,
) -> Result<Vec<FindingRow>> {
    let mut rows = Vec::new();
    for (severity, finding_type) in query.kinds() {
        let kind = (Reverse(severity), finding_type);
        let start = match &after {
            Some((severity, finding_type, _)) if (*severity, *finding_type) > kind => continue,
            Some((severity, finding_type, id)) if (*severity, *finding_type) == kind => Some(id.clone()),
            _ => None,
        };
        let standings = query.statuses().iter().map(|&status| standing(status, severity, finding_type)).collect();
        let page = Page { after: start, ..Page::first(wanted - rows.len()) };
        rows.extend(snapshot.read(&Select::Index("standing", standings), &page).await?);
        if rows.len() == wanted {
            break;
        }
    }
    Ok(rows)
}

/// The rows that were written after a moment.
async fn changed(snapshot: &Snapshot, since: Option<AsOf>) -> Result<Option<HashMap<FindingId, FindingRow>>> {
    if since.is_none() {
        return Ok(None);
    }
    let (since, mut rows) = (journal::snapshot_for(snapshot, since, None).await?.revision, HashMap::new());
    let keep = |it: Versioned<FindingRow>| rows.extend(it.valid_to.is_none().then_some((it.row.id, it.row)));
    snapshot.each_version(Boundary::Opened, since, keep).await?;
    Ok(Some(rows))
}

async fn of_entities(snapshot: &Snapshot, query: &FindingQuery) -> Result<Vec<FindingRow>> {
    let entity = resolve_id(snapshot, query.entity.as_deref()).await?;
    let target = resolve_id(snapshot, query.target.as_deref()).await?;
    let mut rows = between(snapshot, entity, target).await?;
    // Little starts at a resource or a connection. The findings about one are those that reach it.
    let named: Vec<Entity> = snapshot.get_many(entity.filter(|_| target.is_none())).await?;
    if named.iter().any(|it| matches!(it.entity_type, EntityType::Resource | EntityType::Connection)) {
        rows.extend(between(snapshot, None, entity).await?);
    }
    Ok(rows.into_iter().unique_by(|row| row.id).collect())
}

async fn between(snapshot: &Snapshot, entity: Option<EntityId>, target: Option<EntityId>) -> Result<Vec<FindingRow>> {
    let mut rows: Vec<FindingRow> =
        snapshot.by_index(if entity.is_some() { "entity" } else { "target" }, entity.or(target)).await?;
    rows.extend(if entity.is_none() { bundles(snapshot).await? } else { Vec::new() });
    // Such a list has each part of a bundle in the bundle's place. One that has moved on is where it stands.
    let (many, mut rows): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.observation.list_id().is_some());
    let is_wanted = |_, part: &Part| target.is_none() || part.detail.target_id() == target;
    rows.extend(with_parts(snapshot, many).await?.iter().flat_map(|bundle| bundle.parts(is_wanted)));
    rows.sort_by_key(|row| (row.id, !row.stands()));
    rows.dedup_by_key(|row| row.id);
    rows.retain(|row| target.is_none() || row.observation.target_id() == target);
    Ok(rows)
}

fn position(row: &FindingRow) -> Position {
    (Reverse(row.observation.severity), row.observation.finding_type(), row.id.to_string())
}

fn parse_position(text: &str) -> Result<Position> {
    let parse = || {
        let (severity, finding_type, id) = text.split('/').collect_tuple()?;
        Some((Reverse(severity.parse().ok()?), finding_type.parse().ok()?, id.to_owned()))
    };
    parse().ok_or_else(crate::ranking::foreign_cursor)
}

impl FindingQuery {
    /// Those that pass the filters of status, severity and type, in the order of a list.
    fn narrow(&self, mut rows: Vec<FindingRow>, after: Option<Position>) -> Vec<FindingRow> {
        let kinds = self.kinds();
        rows.retain(|row| {
            self.statuses().contains(&row.status)
                && kinds.contains(&(row.observation.severity, row.observation.finding_type()))
                && after.as_ref().is_none_or(|after| position(row) > *after)
        });
        rows.sort_by_cached_key(position);
        rows
    }

    fn statuses(&self) -> &'static [FindingStatus] {
        use FindingStatus::{Accepted, Open, Resolved};
        match self.status {
            None => &[Open, Accepted],
            Some(FindingStatusFilter::Open) => &[Open],
            Some(FindingStatusFilter::Accepted) => &[Accepted],
            Some(FindingStatusFilter::Resolved) => &[Resolved],
            Some(FindingStatusFilter::All) => &[Open, Accepted, Resolved],
        }
    }

    /// The pairs of a severity and a type that pass the filters, in the order of a list.
    fn kinds(&self) -> Vec<(Severity, FindingType)> {
        let all = iproduct!(Severity::VARIANTS.iter().rev().copied(), FindingType::VARIANTS.iter().copied());
        let passes = |&(severity, finding_type): &(Severity, FindingType)| {
            self.severity.is_none_or(|wanted| severity == wanted)
                && self.min_severity.is_none_or(|least| severity >= least)
                && self.finding_type.is_none_or(|wanted| finding_type == wanted)
        };
        all.filter(passes).collect()
    }
}
