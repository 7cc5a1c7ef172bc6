//! How a finding is stored, and how it moves from one status to another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_domain::{SyncId, Time};
use selvage_findings::{Coverage, Detail, Excuse, FindingId, FindingType, Level, Levels, Observation, Part, Severity};
use selvage_path_materializer::Moment;
use selvage_revisions::error::{Error, Result};
use selvage_storage::{Page, Select, Table, TableKind};
use serde::{Deserialize, Serialize};
use strum::VariantArray as _;

use crate::actor::Action;
use crate::deadlines::{Deadline, Matter};
use crate::part_lists::{self, PartList};
use crate::paths::HELD;
use crate::stored::{Snapshot, Stored};

const MIN_ID_PREFIX: usize = 4;
/// Who has accepted a breach that an exception covers. It lasts as long as the settings have the exception.
const BY_EXCEPTION: &str = "an exception to the assertion";
/// Where the `target` index has the bundles.
const MANY_TARGETS: &str = "many";

/// A resolved finding stays, with what was observed last, so that it returns with its history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingRow {
    pub id: FindingId,
    pub observation: Arc<Observation>,
    pub status: FindingStatus,
    /// It is no longer observed as it stands, but what changed that waits for review.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub held: bool,
    /// Set when that is a held scan's own word, and not the removal of a path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_scan: Option<Box<HeldChange>>,
    pub opened: Moment,
    /// The run that last changed or resolved it, if one has since it opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<Moment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub acceptance: Option<Acceptance>,
    /// On a bundle that is not accepted as a whole: those of its parts that are.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub accepted_parts: BTreeMap<FindingId, Acceptance>,
    /// Set on a part of a bundle, which is made when it is read and never stored.
    #[serde(skip)]
    pub part_of: Option<FindingId>,
}

/// What a held scan would make of a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldChange {
    pub sync_id: SyncId,
    /// The milder finding that takes its place. With none, it resolves.
    pub observation: Option<Arc<Observation>>,
}

impl FindingRow {
    pub fn acceptance_by(&self, action: &Action, accepted_at: Time, until: Time) -> Acceptance {
        let (reason, accepted_by) = (action.reason.clone().unwrap_or_default(), action.by.principal_id.clone());
        Acceptance {
            until,
            reason,
            accepted_by,
            accepted_at,
            severity: self.observation.severity,
            levels: self.observation.levels,
            coverage: self.observation.coverage.clone(),
        }
    }
    /// The finding once this has been observed.
    pub fn observed(before: Option<&Self>, (id, observation): (FindingId, Arc<Observation>), moment: Moment) -> Self {
        let now = moment.at;
        let (opened, changed) = match before.filter(|row| row.stands()) {
            Some(row) if row.observation == observation && !row.held => (row.opened.clone(), row.changed.clone()),
            Some(row) => (row.opened.clone(), Some(moment)),
            None => (moment, None),
        };
        let covering = before.filter(|row| !observation.detail.gains_on(&row.observation.detail));
        let acceptance = covering.and_then(|row| row.acceptance.clone());
        let accepted_parts = before.map(|row| row.accepted_parts.clone()).unwrap_or_default();
        let (status, held, held_scan, part_of) = (FindingStatus::Open, false, None, None);
        Self { id, observation, status, held, held_scan, opened, changed, acceptance, accepted_parts, part_of }
            .reviewed(now)
    }

    /// The finding once it is no longer observed.
    pub fn unobserved(&self, is_held: bool, moment: Moment) -> Self {
        match is_held {
            true if self.held => self.clone().reviewed(moment.at),
            true => Self { held: true, changed: Some(moment.clone()), ..self.clone() }.reviewed(moment.at),
            false => Self {
                status: FindingStatus::Resolved,
                held: false,
                held_scan: None,
                changed: Some(moment),
                acceptance: self.acceptance.clone().map(|it| self.bounded(it)),
                ..self.clone()
            },
        }
    }

    /// An earlier epoch gave findings for access that only lists, and kept no levels. So nothing shows that the
    /// acceptance of one that ends without levels was for more than that.
    fn bounded(&self, acceptance: Acceptance) -> Acceptance {
        let is_unknown = acceptance.levels.is_empty() && self.observation.cause.is_none();
        match *self.observation.detail {
            Detail::Sensitive { .. } if is_unknown => Acceptance { levels: vec![Level::List].into(), ..acceptance },
            _ => acceptance,
        }
    }

    /// An acceptance ends on its date, or when the finding becomes worse than what was accepted.
    pub fn reviewed(mut self, now: Time) -> Self {
        let Observation { severity, levels, ref coverage, ref detail, .. } = *self.observation;
        let (excepted, own) = match self.acceptance.take() {
            Some(it) if it.accepted_by == BY_EXCEPTION => (Some(it), None),
            own => (None, own),
        };
        let own = own.filter(|it| it.until > now).and_then(|it| it.covering(severity, levels, coverage));
        self.acceptance = own.or_else(|| {
            let Detail::Breach { exception: Some(Excuse { reason, until, .. }), .. } = &**detail else { return None };
            let accepted_at = excepted.filter(|it| it.until == *until).map_or(now, |it| it.accepted_at);
            let (reason, accepted_by, coverage) = (reason.clone(), BY_EXCEPTION.to_owned(), Coverage::default());
            Some(Acceptance { until: *until, reason, accepted_by, accepted_at, severity, levels, coverage })
                .filter(|it| it.until > now)
        });
        self.accepted_parts.retain(|_, acceptance| acceptance.until > now);
        let has_all = matches!(**detail, Detail::Many { count, .. } if count == self.accepted_parts.len() as u64);
        self.status = if self.acceptance.is_some() || has_all { FindingStatus::Accepted } else { FindingStatus::Open };
        self
    }

    /// The acceptance that ends first, among those of the finding and its parts.
    pub fn first_to_end(&self) -> Option<&Acceptance> {
        self.acceptance.iter().chain(self.accepted_parts.values()).min_by_key(|acceptance| acceptance.until)
    }

    /// For each fact that it states and that is accepted, what was accepted. A bundle must have its parts.
    pub fn acceptances(&self) -> Vec<(FindingId, Acceptance)> {
        if self.observation.list_id().is_none() {
            return self.acceptance.iter().map(|acceptance| (self.id, acceptance.clone())).collect();
        }
        let parts = self.first_to_end().into_iter().flat_map(|_| self.observation.each_part());
        parts.filter_map(|(id, part)| Some((id, self.acceptance_of(id, part)?))).collect()
    }

    /// The findings that a bundle stands for, with no witnesses. It must have its parts.
    pub fn parts(&self, is_wanted: impl Fn(FindingId, &Part) -> bool) -> Vec<Self> {
        let row = |(id, part)| {
            let acceptance = self.acceptance_of(id, part);
            let status = match acceptance {
                _ if !self.stands() => FindingStatus::Resolved,
                Some(_) => FindingStatus::Accepted,
                None => FindingStatus::Open,
            };
            let (observation, opened) = (Arc::new(self.observation.part(part)), self.opened.clone());
            let (held, held_scan, changed) = (self.held, None, self.changed.clone());
            let (accepted_parts, part_of) = (BTreeMap::new(), Some(self.id));
            Self { id, observation, status, held, held_scan, opened, changed, acceptance, accepted_parts, part_of }
        };
        self.observation.each_part().filter(|(id, part)| is_wanted(*id, part)).map(row).collect()
    }

    fn acceptance_of(&self, id: FindingId, part: &Part) -> Option<Acceptance> {
        let whole =
            || Some(Acceptance { levels: part.levels, coverage: part.coverage.clone(), ..self.acceptance.clone()? });
        self.accepted_parts.get(&id).cloned().or_else(whole)
    }

    /// Sets or ends the acceptance of the whole finding.
    pub fn accepting(&self, acceptance: Option<Acceptance>, now: Time) -> Self {
        Self { acceptance, accepted_parts: BTreeMap::new(), ..self.clone() }.reviewed(now)
    }

    /// The same for some parts of a bundle. It must have its parts.
    pub fn accepting_parts(&self, decisions: impl Iterator<Item = (FindingId, Option<Acceptance>)>, now: Time) -> Self {
        let mut accepted_parts = BTreeMap::from_iter(self.acceptances());
        for (id, acceptance) in decisions {
            accepted_parts.remove(&id);
            accepted_parts.extend(acceptance.map(|acceptance| (id, acceptance)));
        }
        Self { acceptance: None, accepted_parts, ..self.clone() }.reviewed(now)
    }

    pub fn stands(&self) -> bool {
        self.status != FindingStatus::Resolved
    }

    pub fn last_change(&self) -> &Moment {
        self.changed.as_ref().unwrap_or(&self.opened)
    }

    pub fn deadline(&self) -> Option<Deadline> {
        let acceptance = self.first_to_end().filter(|_| self.stands())?;
        Some(Deadline { at: acceptance.until, id: self.id, matter: Matter::Acceptance })
    }
}

impl Stored for FindingRow {
    const TABLE: &Table =
        &Table { name: "findings", kind: TableKind::Revisioned, indexes: &["standing", "entity", "target", "held"] };

    fn key(&self) -> String {
        self.id.to_string()
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![
            Some(standing(self.status, self.observation.severity, self.observation.finding_type())),
            Some(self.observation.entity_id.to_string()),
            match self.observation.list_id() {
                Some(_) => Some(MANY_TARGETS.to_owned()),
                None => self.observation.target_id().map(|id| id.to_string()),
            },
            self.held.then(|| HELD.to_owned()),
        ]
    }
}

/// A value of the `standing` index.
pub fn standing(status: FindingStatus, severity: Severity, finding_type: FindingType) -> String {
    format!("{status}/{severity}/{finding_type}")
}

/// The open and the accepted.
pub async fn of_types(snapshot: &Snapshot, types: &[FindingType]) -> Result<Vec<FindingRow>> {
    let kinds = itertools::iproduct!([FindingStatus::Open, FindingStatus::Accepted], Severity::VARIANTS, types);
    let values = Vec::from_iter(kinds.map(|(status, &severity, &kind)| standing(status, severity, kind)));
    snapshot.by_index("standing", values).await
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum FindingStatus {
    Open,
    /// Still true, and an admin has taken the risk until a date.
    Accepted,
    Resolved,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Acceptance {
    pub until: Time,
    pub reason: String,
    pub accepted_by: String,
    pub accepted_at: Time,
    /// The finding opens again if it becomes worse than this.
    pub severity: Severity,
    /// It also opens again if the access gains a level that is not among these.
    #[serde(default, skip_serializing_if = "Levels::is_empty")]
    pub levels: Levels,
    /// Or an action, or a part of the resource, that is not among these.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Coverage::is_empty")]
    #[schemars(with = "Vec<serde_json::Value>")]
    pub coverage: Coverage,
}

impl Acceptance {
    /// `None` if a finding of this severity and with this access is worse than what was accepted.
    pub fn covering(mut self, severity: Severity, levels: Levels, coverage: &Coverage) -> Option<Self> {
        // One that was given in an earlier epoch has neither, and takes what is first seen.
        if self.levels.is_empty() {
            self.levels = levels;
        }
        if self.coverage.is_empty() {
            self.coverage = coverage.clone();
        }
        let is_wider = levels.exceeds(self.levels) || (*coverage != self.coverage && coverage.exceeds(&self.coverage));
        (self.severity >= severity && !is_wider).then_some(self)
    }
}

pub fn is_id_prefix(id: &str) -> bool {
    (MIN_ID_PREFIX..=32).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A stored finding, or else a part of a bundle.
pub async fn find(snapshot: &Snapshot, id: &str) -> Result<FindingRow> {
    let start = is_id_prefix(id).then(|| id.to_lowercase());
    let mut found: Vec<FindingRow> =
        snapshot.read(&Select::Prefixes(start.iter().cloned().collect()), &Page::first(2)).await?;
    if let Some(start) = start.filter(|_| found.is_empty()) {
        let bundles = bundles(snapshot).await?;
        let parts = bundles.iter().flat_map(|bundle| bundle.parts(|id, _| id.to_string().starts_with(&start)));
        found.extend(parts.sorted_by_key(|part| (part.id, !part.stands())).dedup_by(|a, b| a.id == b.id));
    }
    if let Some(id) = id.parse().ok().filter(|_| found.is_empty()) {
        found.extend(lost_part(snapshot, id).await?);
    }
    match found.into_iter().at_most_one() {
        Ok(row) => row.ok_or_else(|| Error::NotFound(format!("there is no finding `{id}`"))),
        Err(_) => Err(Error::BadRequest(format!("more than one finding's id starts with `{id}`; give more of it"))),
    }
}

/// A part that a standing bundle once had, as resolved by the run that took it out.
async fn lost_part(snapshot: &Snapshot, id: FindingId) -> Result<Option<FindingRow>> {
    let lists: Vec<PartList> = snapshot.all(Select::All).await?;
    let details: BTreeSet<_> = lists.iter().flat_map(|list| list.parts.iter()).map(|part| &part.detail).collect();
    let bundles: Vec<FindingRow> = snapshot.by_index("target", [MANY_TARGETS]).await?;
    for bundle in bundles.iter().filter(|it| details.iter().any(|detail| it.observation.id_about(detail) == id)) {
        let versions = snapshot.history::<FindingRow>(bundle.id).await?.into_iter().map(|version| version.row);
        let versions = with_parts(snapshot, versions.collect()).await?;
        for (after, before) in versions.iter().rev().tuple_windows() {
            if let Some(part) = before.parts(|other, _| other == id).pop() {
                return Ok(Some(part.unobserved(false, after.last_change().clone())));
            }
        }
    }
    Ok(None)
}

/// All of them, with their parts.
pub async fn bundles(snapshot: &Snapshot) -> Result<Vec<FindingRow>> {
    with_parts(snapshot, snapshot.by_index("target", [MANY_TARGETS]).await?).await
}

/// Gives the bundles among some rows their parts.
pub async fn with_parts(snapshot: &Snapshot, mut rows: Vec<FindingRow>) -> Result<Vec<FindingRow>> {
    part_lists::fill(snapshot, rows.iter_mut().map(|row| &mut row.observation).collect()).await?;
    Ok(rows)
}

/// What one stitch run did to the tenant's findings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FindingCounts {
    pub opened: u64,
    pub changed: u64,
    pub resolved: u64,
}
