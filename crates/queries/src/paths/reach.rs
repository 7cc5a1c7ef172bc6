//! All that some entities can get to, and an item of an answer as people read it.

use std::collections::HashMap;

use itertools::Itertools as _;
use selvage_authority::Level;
use selvage_domain::Entity;
use selvage_findings::Sensitivity;
use selvage_path_materializer::{self as materializer, Estate};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::stored::Snapshot;

use crate::paths::access_documents::{Access, DestinationKind};
use crate::paths::closure::Closure;
use crate::paths::trail::Legend;
use crate::paths::{gaps, sensitivity};

pub(crate) struct Reached<'a> {
    pub(crate) closure: Closure<'a>,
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
}

impl<'a> Reached<'a> {
    pub(crate) async fn from(
        snapshot: &'a Snapshot,
        origins: &[Entity],
        level: Option<Level>,
        escalation: bool,
    ) -> Result<Self> {
        let ids = origins.iter().map(|origin| origin.id).collect_vec();
        let mut closure = Closure::following(snapshot, escalation);
        closure.routes_from(ids.clone()).await?;
        let access = closure.ask(|it| ids.iter().flat_map(|&id| it.reach_resources(id, level)).collect_vec()).await?;
        let holders = access.iter().map(|it| it.route.holder_id).chain(ids).unique().collect_vec();
        let marks = sensitivity::of_entities(snapshot, access.iter().map(|it| it.key()[2]).collect()).await?;
        let not_evaluated = gaps::of(snapshot, &mut closure, None, &holders, &crossed(&access, origins)).await?;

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
        let rows = access.into_iter().map(row).collect();
        Ok(Self { closure, rows, not_evaluated })
    }
}

impl Row {
    pub(crate) fn new(access: materializer::Access, kind: DestinationKind, sensitivity: Option<Sensitivity>) -> Self {
        Self { access, kind, sensitivity, is_more_sensitive_than_whole: false }
    }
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
    let describe = |Row { access, kind, sensitivity, .. }: &Row| {
        let mut trail = legend.trail(&access.route, access.grant.as_deref());
        trail.sensitivity = *sensitivity;
        let stale = access.route.stale || access.grant.as_ref().is_some_and(|grant| grant.stale);
        Access {
            origin_id: access.route.origin_id,
            unresolved: access.unresolved,
            stale,
            destination_kind: *kind,
            trail,
        }
    };
    Ok(rows.iter().copied().map(describe).collect())
}
