//! All that some entities can get to, and an item of an answer as people read it.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_authority::Level;
use selvage_domain::{Assurance, Entity, EntityType};
use selvage_findings::{Sensitivity, administration};
use selvage_path_materializer::{self as materializer, Estate, Probe, Route};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::links::canonical_ids;
use selvage_rows::stored::Snapshot;

use crate::paths::access_documents::{Access, DestinationKind};
use crate::paths::closure::Closure;
use crate::paths::trail::Legend;
use crate::paths::{gaps, sensitivity};

/// How many values [`level_rank`] has.
pub(crate) const LEVEL_RANKS: u8 = 12;

pub(crate) struct Reached {
    pub(crate) rows: Vec<Row>,
    pub(crate) not_evaluated: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) access: materializer::Access,
    pub(crate) kind: DestinationKind,
    pub(crate) sensitivity: Option<Sensitivity>,
    /// Only a part can be.
    pub(crate) is_more_sensitive_than_whole: bool,
    /// The route by which it makes its origin an administrator, and how surely.
    pub(crate) administration: Option<(Arc<Route>, Assurance)>,
}

impl Reached {
    pub(crate) async fn from(
        snapshot: &Snapshot,
        closure: &mut Closure<'_>,
        origins: &[Entity],
        level: Option<Level>,
    ) -> Result<Self> {
        let ids = origins.iter().map(|origin| origin.id).collect_vec();
        closure.routes_from(ids.clone()).await?;
        let access = closure.ask(|it| ids.iter().flat_map(|&id| it.reach_resources(id, level)).collect_vec()).await?;
        // What a workload runs as may hold nothing just because something was not read.
        let workloads =
            origins.iter().filter(|it| it.entity_type == EntityType::Workload).map(|it| it.id).collect_vec();
        let run_as = closure.estate.next_after(&workloads);
        let holders = access.iter().map(|it| it.route.holder_id).chain(ids).chain(run_as).unique().collect_vec();
        let marks = sensitivity::of_entities(snapshot, access.iter().map(|it| it.key()[2]).collect()).await?;
        let not_evaluated = gaps::of(snapshot, closure, None, &holders, &crossed(&access, origins)).await?;
        let administered = closure.ask(|estate| administered(estate, &access)).await?;

        let estate = &closure.estate;
        let mark = |it: &materializer::Access| marks.get(&it.key()[2]).copied();
        let is_whole = |it: &materializer::Access| it.grant.as_ref().is_some_and(|grant| grant.is_merged);
        let whole = |it: &materializer::Access| {
            let address = estate.reading(it.key()[2]).and_then(|reading| reading.address.as_ref());
            (it.route.holder_id, address.map(|address| address.system.enclosing(address)))
        };
        let wholes: HashMap<_, _> = access.iter().filter(|it| is_whole(it)).map(|it| (whole(it), mark(it))).collect();
        let row = |access: materializer::Access| {
            let (kind, sensitivity) = (kind_of(estate, &access), mark(&access));
            match wholes.get(&whole(&access)) {
                _ if is_whole(&access) => Row::new(access, DestinationKind::Named, sensitivity),
                Some(&of_whole) if kind == DestinationKind::Named => Row {
                    is_more_sensitive_than_whole: sensitivity > of_whole,
                    ..Row::new(access, DestinationKind::Part, sensitivity)
                },
                _ => Row::new(access, kind, sensitivity),
            }
        };
        let rows = access.into_iter().zip(administered).map(|(it, administration)| Row { administration, ..row(it) });
        Ok(Self { rows: rows.collect(), not_evaluated })
    }
}

impl Row {
    pub(crate) fn new(access: materializer::Access, kind: DestinationKind, sensitivity: Option<Sensitivity>) -> Self {
        Self { access, kind, sensitivity, is_more_sensitive_than_whole: false, administration: None }
    }

    pub(crate) fn level(&self) -> Option<Level> {
        self.access.grant.as_ref()?.terms.levels.highest()
    }

    pub(crate) fn first_actions(&self) -> Vec<String> {
        self.access.grant.iter().flat_map(|grant| grant.actions.iter()).take(5).cloned().collect()
    }

    /// The access is as sure as its surest action, which may do less.
    pub(crate) fn assurance_of_level(&self) -> Assurance {
        let is_sure = self.access.grant.as_ref().is_none_or(|grant| grant.terms.sure_levels.highest() == self.level());
        self.access.assurance().min(if is_sure { Assurance::Configured } else { Assurance::Conditional })
    }

    /// Administration first, then sensitive data, then other resources, their parts and wildcards. Lower comes first.
    pub(crate) fn rank(&self) -> u8 {
        let exposes = self.level() != Some(Level::List)
            && (self.kind != DestinationKind::Part || self.is_more_sensitive_than_whole);
        let class = match self.sensitivity.filter(|_| exposes) {
            _ if self.administration.is_some() => 0,
            Some(Sensitivity::Restricted) => 1,
            Some(Sensitivity::Confidential) => 2,
            None => 3 + self.kind as u8,
        };
        class * LEVEL_RANKS + level_rank(self.level(), self.assurance_of_level())
    }
}

/// The highest and surest is 0. Actions that are not stated may at least read.
pub(crate) fn level_rank(level: Option<Level>, assurance: Assurance) -> u8 {
    let doubt = [Assurance::Configured, Assurance::Conditional].iter().filter(|&&better| better > assurance).count();
    (Level::Manage as u8 - level.unwrap_or(Level::Read) as u8) * 3 + doubt as u8
}

/// For each, the route by which it makes its origin an administrator, and how surely.
fn administered(estate: &Estate, found: &[materializer::Access]) -> Vec<Option<(Arc<Route>, Assurance)>> {
    let (mut marked, mut own_routes) = (HashMap::new(), HashMap::new());
    let judge = |access: &materializer::Access| {
        let (route, grant) = (&access.route, access.grant.as_ref()?);
        let marked = marked.entry(grant.holder_id).or_insert_with(|| estate.probe(grant.holder_id, Probe::Admin));
        let assurance = administration(estate, grant, marked)?;
        // Calling a function does not make its caller an administrator, but there may be another way to the holder.
        let route = match is_by_code(route) {
            true => {
                let own = own_routes
                    .entry(route.origin_id)
                    .or_insert_with(|| estate.own_routes_from(route.origin_id, |_| true));
                Arc::new(own.iter().find(|own| own.holder_id == route.holder_id)?.clone())
            }
            false => Arc::clone(route),
        };
        Some((Arc::clone(&route), assurance.min(route.assurance)))
    };
    found.iter().map(judge).collect()
}

pub(crate) fn is_by_code(route: &Route) -> bool {
    route.steps.iter().any(|step| step.is_by_code())
}

/// By its destination's address alone.
pub(crate) fn kind_of(estate: &Estate, access: &materializer::Access) -> DestinationKind {
    let address = estate.reading(access.key()[2]).and_then(|reading| reading.address.as_ref());
    let is_wide = address.is_some_and(|address| address.system.is_wide(address));
    if is_wide { DestinationKind::Wildcard } else { DestinationKind::Named }
}

/// The source systems that an answer goes through.
fn crossed<'a>(access: &'a [materializer::Access], origins: &'a [Entity]) -> Vec<&'a str> {
    let systems = access
        .iter()
        .flat_map(|it| it.route.source_systems.iter().chain(it.grant.iter().map(|it| &it.destination_system)));
    systems.map(AsRef::as_ref).chain(origins.iter().map(|entity| entity.source_system.as_str())).unique().collect()
}

#[boxed]
pub(crate) async fn describe(snapshot: &Snapshot, rows: &[&Row]) -> Result<Vec<Access>> {
    let halves = rows.iter().map(|row| (&*row.access.route, row.access.grant.as_deref())).collect_vec();
    let legend = Legend::unmarked(snapshot, &halves).await?;
    let classes = canonical_ids(snapshot, rows.iter().map(|row| row.access.route.origin_id).collect_vec()).await?;
    let describe = |Row { access, kind, sensitivity, administration, .. }: &Row| {
        let mut trail = legend.trail(&access.route, access.grant.as_deref());
        trail.sensitivity = *sensitivity;
        let stale = access.route.stale || access.grant.as_ref().is_some_and(|grant| grant.stale);
        Access {
            origin_id: access.route.origin_id,
            origin_canonical_id: classes.get(&access.route.origin_id).copied(),
            administers: administration.is_some(),
            unresolved: access.unresolved,
            stale,
            destination_kind: *kind,
            trail,
        }
    };
    Ok(rows.iter().copied().map(describe).collect())
}
