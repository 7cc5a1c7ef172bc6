//! Listing findings, and finding one.

use std::cmp::Reverse;

use itertools::{Itertools, iproduct};
use selvage_domain::TenantId;
use selvage_findings::{FindingType, Severity};
use selvage_storage::{Page, Select};
use strum::VariantArray as _;

use super::rows::{FindingRow, standing};
use super::{Finding, FindingQuery, FindingStatus, FindingStatusFilter, describe};
use crate::entities::resolve_id;
use crate::snapshot::Snapshot;
use crate::{AsOf, Cursor, Error, List, Result, Service};

const MIN_ID_PREFIX: usize = 4;

/// A list is in this order, with the most severe first.
type Position = (Reverse<Severity>, FindingType, String);

impl Service {
    /// The most severe first, and then by type.
    pub async fn findings(&self, tenant: &TenantId, query: FindingQuery) -> Result<List<Finding>> {
        let snapshot = self.findings_snapshot(tenant, query.as_of, query.cursor.as_ref()).await?;
        let after = query.cursor.as_ref().map(|cursor| parse_position(&cursor.position)).transpose()?;
        let limit = query.limit.unwrap_or_default().get();
        let rows = match query.entity.is_some() || query.target.is_some() {
            true => of_entities(&snapshot, &query, after).await?,
            false => by_standing(&snapshot, &query, after, limit + 1).await?,
        };
        let List { items, next_cursor } = List::cut(rows, limit, snapshot.revision, |row| {
            format!("{}/{}/{}", row.observation.severity, row.observation.finding_type(), row.id)
        });
        Ok(List { items: describe(&snapshot, &items).await?, next_cursor })
    }

    /// By its id, or by four or more of its first digits. It finds resolved findings too.
    pub async fn finding(&self, tenant: &TenantId, id: &str, as_of: Option<AsOf>) -> Result<Finding> {
        let snapshot = self.findings_snapshot(tenant, as_of, None).await?;
        describe_one(&snapshot, find(&snapshot, id).await?).await
    }

    /// With no workers, nothing else would notice that a finding's deadline has passed.
    pub(crate) async fn findings_snapshot(
        &self,
        tenant: &TenantId,
        as_of: Option<AsOf>,
        cursor: Option<&Cursor>,
    ) -> Result<Snapshot> {
        if self.config.runs_own_jobs && as_of.is_none() && cursor.is_none() {
            self.run_due_jobs(tenant).await?;
        }
        self.snapshot(tenant, as_of, cursor).await
    }
}

pub(super) async fn find(snapshot: &Snapshot, id: &str) -> Result<FindingRow> {
    let is_prefix = (MIN_ID_PREFIX..=32).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let select = Select::Prefixes(is_prefix.then(|| id.to_lowercase()).into_iter().collect());
    match snapshot.read(&select, &Page::first(2)).await?.into_iter().at_most_one() {
        Ok(row) => row.ok_or_else(|| Error::NotFound(format!("there is no finding `{id}`"))),
        Err(_) => Err(Error::BadRequest(format!("more than one finding's id starts with `{id}`; give more of it"))),
    }
}

pub(super) async fn describe_one(snapshot: &Snapshot, row: FindingRow) -> Result<Finding> {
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

async fn of_entities(snapshot: &Snapshot, query: &FindingQuery, after: Option<Position>) -> Result<Vec<FindingRow>> {
    let entity = resolve_id(snapshot, query.entity.as_deref()).await?;
    let target = resolve_id(snapshot, query.target.as_deref()).await?;
    let mut rows: Vec<FindingRow> =
        snapshot.by_index(if entity.is_some() { "entity" } else { "target" }, entity.or(target)).await?;
    let kinds = query.kinds();
    rows.retain(|row| {
        query.statuses().contains(&row.status)
            && kinds.contains(&(row.observation.severity, row.observation.finding_type()))
            && (target.is_none() || row.observation.target_id() == target)
            && after.as_ref().is_none_or(|after| position(row) > *after)
    });
    rows.sort_by_cached_key(position);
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
    parse().ok_or_else(|| Error::BadRequest("the cursor is from another list".to_owned()))
}

impl FindingQuery {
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
