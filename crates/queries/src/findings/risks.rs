//! The findings that one change would close, told from where they start, and the worst first.

use std::collections::BTreeMap;

use itertools::{Itertools as _, iproduct};
use schemars::JsonSchema;
use selvage_domain::{Assurance, EntityId, EntitySummary, Revision};
use selvage_findings::{
    Detail, Edit, Exposure, FindingId, FindingType, Fold, Labels, Levels, Presumption, RiskId, Severity,
    group_into_risks,
};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{AsOf, Cursor, Limit, List};
use selvage_rows::findings::{FindingRow, FindingStatus, is_id_prefix, standing};
use selvage_rows::journal;
use selvage_rows::posture::PostureRow;
use selvage_rows::stored::Snapshot;
use serde::{Deserialize, Serialize};
use strum::VariantArray as _;

use crate::findings::labels::Directory;
use crate::paths::closure::Closure;
use crate::paths::gaps;

/// How many of a fix's edits are looked up by name. Its words spell out fewer.
const MOST_NAMED: usize = 100;
const NOTHING_SENSITIVE: &str = "No finding is about sensitive data. Only resources that are tagged with a \
                                 `sensitivity`, or that the finding settings name, count as sensitive.";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Risk {
    /// It stays the same while the fix is made in the same object.
    pub id: RiskId,
    /// Its place in the list, from 1.
    pub rank: u64,
    pub severity: Severity,
    pub exposure: Exposure,
    /// What is reached, in one or two words.
    pub reaches: Reached,
    /// What the route allows there.
    pub levels: Levels,
    pub assurance: Assurance,
    pub title: String,
    /// From where it starts to what is reached.
    pub route: Vec<EntityId>,
    /// The same by name, with accounts.
    pub route_names: Vec<String>,
    /// How the route gains rights by using them, in one sentence for each such step.
    pub escalations: Vec<String>,
    /// The one that it is told from comes first.
    pub finding_ids: Vec<FindingId>,
    pub fix: RiskFix,
    /// The finding that it is told from is going.
    #[serde(default)]
    pub stale: bool,
    /// Why it is listed only with `all`, such as `Control Tower`.
    pub folded: Option<String>,
    /// Every entity on the route and in the first 100 cuts, by id.
    pub entities: BTreeMap<EntityId, EntitySummary>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "RiskReach")]
#[non_exhaustive]
pub enum Reached {
    Administration,
    RestrictedData,
    ConfidentialData,
    /// One that is not marked sensitive.
    Resource,
    OutsideHost,
    /// A trust or an identity, with nothing sensitive known to lie beyond.
    Identity,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RiskFix {
    /// What to change, in plain words.
    pub title: String,
    /// The same as the `remove` of a what-if, which then closes all of the risk's findings.
    pub remove: Vec<RiskCut>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RiskCut {
    Edge { from: EntityId, to: EntityId },
    Entity(EntityId),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RiskList {
    pub items: Vec<Risk>,
    /// Pass it as `cursor` to get the next page. Null on the last page.
    pub next_cursor: Option<Cursor>,
    /// How many there are on all pages.
    pub total: u64,
    pub revision: Revision,
    /// One for each kind of risk that is listed only with `all`.
    pub folded: Vec<FoldedRisks>,
    /// They are in no risk.
    pub accepted_findings: u64,
    /// What the list could not take into account.
    pub not_evaluated: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FoldedRisks {
    /// Ends the sentence "These findings are about …".
    pub kind: String,
    pub risks: u64,
    pub findings: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RiskQuery {
    /// Lists the folded risks too, after the others.
    pub all: Option<bool>,
    /// This severity and any above it.
    pub min_severity: Option<Severity>,
    pub exposure: Option<Exposure>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

type Ranked<'a> = (usize, selvage_findings::Risk<'a>);

#[boxed]
pub async fn risks(latest: &Snapshot, query: RiskQuery) -> Result<RiskList> {
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let after = query.cursor.as_ref().map(|cursor| cursor.position.parse::<usize>()).transpose();
    let after = after.map_err(|_| crate::ranking::foreign_cursor())?;
    let rows = with_status(&snapshot, FindingStatus::Open).await?;
    let (mut all, presumed) = ranked(&rows);
    all.retain(|(_, risk)| {
        query.min_severity.is_none_or(|least| risk.severity >= least)
            && query.exposure.is_none_or(|wanted| risk.exposure == wanted)
    });
    let folded = all.iter().filter_map(|(_, risk)| Some((risk.fold?, risk.findings.len() as u64))).into_group_map();
    let folded = folded.into_iter().sorted().map(|(fold, sizes)| FoldedRisks {
        kind: kind(fold),
        risks: sizes.len() as u64,
        findings: sizes.iter().sum(),
    });
    all.retain(|(_, risk)| risk.fold.is_none() || query.all == Some(true));
    let total = all.len() as u64;
    all.retain(|(rank, _)| Some(*rank) > after);
    let page = List::cut(all, query.limit.unwrap_or_default().get(), snapshot.revision, |(rank, _)| rank.to_string());
    let items = describe(&snapshot, &page.items).await?;

    let accepted = PostureRow::load(&snapshot).await?;
    let is_sensitive =
        |it: &selvage_rows::posture::FindingTally| it.finding_type == FindingType::ReachableSensitiveDomain;
    let mut not_evaluated = gaps_of(&snapshot, &page.items, &items).await?;
    not_evaluated.splice(0..0, presumed.into_iter().map(presumption));
    if accepted.entities > 0 && !accepted.findings.iter().any(is_sensitive) {
        not_evaluated.insert(0, NOTHING_SENSITIVE.to_owned());
    }
    Ok(RiskList {
        items,
        next_cursor: page.next_cursor,
        total,
        revision: snapshot.revision,
        folded: folded.collect(),
        accepted_findings: accepted.accepted_findings,
        not_evaluated,
    })
}

/// By its id, or by four or more of its first digits. One with no open finding is told from its accepted ones.
#[boxed]
pub async fn risk(latest: &Snapshot, id: &str, as_of: Option<AsOf>) -> Result<Risk> {
    risk_among(&journal::snapshot_for(latest, as_of, None).await?, id, &[FindingStatus::Open, FindingStatus::Accepted])
        .await
}

/// With its findings of the first of these statuses of which it has any.
#[boxed]
pub async fn risk_among(snapshot: &Snapshot, id: &str, statuses: &[FindingStatus]) -> Result<Risk> {
    let start = id.to_lowercase();
    for &status in statuses {
        let rows = with_status(snapshot, status).await?;
        let (mut found, _) = ranked(&rows);
        found.retain(|(_, risk)| is_id_prefix(id) && risk.id.to_string().starts_with(&start));
        if found.len() > 1 {
            return Err(Error::BadRequest(format!("more than one risk's id starts with `{id}`; give more of it")));
        }
        if let Some(risk) = describe(snapshot, &found).await?.pop() {
            return Ok(risk);
        }
    }
    Err(Error::NotFound(format!("there is no risk `{id}`")))
}

pub(crate) async fn with_status(snapshot: &Snapshot, status: FindingStatus) -> Result<Vec<FindingRow>> {
    let kinds = iproduct!(Severity::VARIANTS, FindingType::VARIANTS);
    snapshot.by_index("standing", kinds.map(|(&severity, &kind)| standing(status, severity, kind)).collect_vec()).await
}

pub(crate) fn ranked(rows: &[FindingRow]) -> (Vec<Ranked<'_>>, Vec<&Presumption>) {
    let (mut risks, presumed) = group_into_risks(rows.iter().map(|row| (row.id, &*row.observation)));
    risks.sort_by_key(|risk| risk.fold.is_some());
    ((1..).zip(risks).collect(), presumed)
}

pub(crate) async fn describe(snapshot: &Snapshot, risks: &[Ranked<'_>]) -> Result<Vec<Risk>> {
    let edited = |edits: Vec<Edit>| {
        edits.into_iter().take(MOST_NAMED).flat_map(|edit| [edit.from_id, edit.to_id].into_iter().chain(edit.owner_id))
    };
    let mut ids = Vec::new();
    for (_, risk) in risks {
        let own = risk.findings.iter().filter(|(_, observation)| observation.entity_id == risk.lead().entity_id);
        ids.extend(own.flat_map(|(_, observation)| observation.entity_ids()));
        ids.extend(edited(risk.edits()).chain(edited(risk.cuts())));
    }
    let directory = Directory::load(snapshot, ids).await?;
    let labels = Labels(&|id| directory.label(id));
    let document = |(rank, risk): &Ranked<'_>| {
        let (lead, route, cuts) = (risk.lead(), risk.route(), risk.cuts());
        let cut = |edit: &Edit| match edit.removes_entity() {
            true => RiskCut::Entity(edit.to_id),
            false => RiskCut::Edge { from: edit.from_id, to: edit.to_id },
        };
        Risk {
            id: risk.id,
            rank: *rank as u64,
            severity: risk.severity,
            exposure: risk.exposure,
            reaches: reached(lead.detail.reached()),
            levels: lead.levels,
            assurance: risk.assurance(),
            title: labels.risk_title(risk),
            route_names: labels.risk_route(risk),
            escalations: labels.escalations(lead),
            finding_ids: risk.findings.iter().map(|(id, _)| *id).collect(),
            fix: RiskFix { title: labels.risk_fix(risk), remove: cuts.iter().map(cut).collect() },
            stale: directory.has_stale(lead.entity_ids()),
            folded: risk.fold.map(kind),
            entities: directory.summaries(route.iter().copied().chain(edited(cuts))),
            route,
        }
    };
    Ok(risks.iter().map(document).collect())
}

/// About the holders on one page, and the systems that it crosses.
async fn gaps_of(snapshot: &Snapshot, risks: &[Ranked<'_>], items: &[Risk]) -> Result<Vec<String>> {
    let holders = risks.iter().filter_map(|(_, risk)| risk.lead().witness.as_ref()?.holder_id()).unique().collect_vec();
    let systems = items.iter().flat_map(|risk| risk.entities.values()).map(|it| it.source_system.as_str());
    let mut closure = Closure::new(snapshot);
    closure.complete(holders.clone()).await?;
    gaps::of(snapshot, &mut closure, None, &holders, &systems.unique().collect_vec()).await
}

fn reached(detail: &Detail) -> Reached {
    match detail {
        Detail::Admin { .. } => Reached::Administration,
        Detail::Sensitive { sensitivity: selvage_findings::Sensitivity::Restricted, .. } => Reached::RestrictedData,
        Detail::Sensitive { .. } => Reached::ConfidentialData,
        Detail::Shared { .. } => Reached::Resource,
        Detail::Egress { .. } => Reached::OutsideHost,
        _ => Reached::Identity,
    }
}

fn kind(fold: Fold<'_>) -> String {
    match fold {
        Fold::Vendor(name) => name.to_owned(),
        Fold::Public => "access to what is public anyway".to_owned(),
        Fold::Repeat => "roles on the routes above".to_owned(),
    }
}

fn presumption(Presumption { part, account, .. }: &Presumption) -> String {
    format!(
        "Nothing that was read names the {part} account. It is taken to be {account}, which the vendor's roles trust."
    )
}
