//! What `reach` finds from some origins, judged as findings judge it, and ranked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools as _;
use selvage_authority::{Level, Levels};
use selvage_domain::{Assurance, Entity, EntityId};
use selvage_findings::{Marked, Sensitivity};
use selvage_path_materializer::Access;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::stored::Snapshot;

use crate::blast::beyond::{Covered, covered};
use crate::blast::documents::BlastEffect;
use crate::paths::access_documents::DestinationKind;
use crate::paths::closure::Closure;
use crate::paths::reach::{Reached, Row, is_by_code};

pub(crate) struct Way {
    pub(crate) row: Row,
    pub(crate) effect: BlastEffect,
    pub(crate) assurance: Assurance,
    /// A sensitive resource that no scan has.
    pub(crate) resource: Option<String>,
}

/// Keeps what one search has loaded for the next.
pub(crate) struct Blaster<'a> {
    snapshot: &'a Snapshot,
    pub(crate) closure: Closure<'a>,
    marked: Option<Vec<Marked>>,
}

impl<'a> Blaster<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, escalation: bool) -> Self {
        Self { snapshot, closure: Closure::following(snapshot, escalation), marked: None }
    }

    /// In no order, and with what they could not take into account.
    #[boxed]
    pub(crate) async fn ways(&mut self, origins: &[Entity]) -> Result<(Vec<Way>, Vec<String>)> {
        let Reached { rows, not_evaluated } = Reached::from(self.snapshot, &mut self.closure, origins, None).await?;
        let access = rows.iter().map(|row| row.access.clone()).collect_vec();
        let covered = covered(self.snapshot, &mut self.closure, &mut self.marked, &access).await?;

        let mut ways = Vec::new();
        for row in rows {
            ways.extend(row.administration.clone().map(|(route, assurance)| {
                let row = Row { access: Access { route, ..row.access.clone() }, ..row.clone() };
                Way { row, effect: BlastEffect::Administers, assurance, resource: None }
            }));
            // Another item has all that the holder may do to the whole, but a part can be more sensitive than that.
            ways.extend(
                (row.kind != DestinationKind::Part || row.is_more_sensitive_than_whole).then(|| Way::new(row, None)),
            );
        }
        ways.extend(covered.into_iter().map(|Covered { access, sensitivity, resource }| {
            Way::new(Row::new(access, DestinationKind::Named, Some(sensitivity)), resource)
        }));
        Ok((ways, not_evaluated))
    }
}

/// How many destinations have each effect as their worst. `ways` have the worst first.
pub(crate) fn counts(ways: &[Way]) -> BTreeMap<BlastEffect, usize> {
    ways.iter().unique_by(|way| way.destination()).map(|way| way.effect).counts().into_iter().collect()
}

/// Leaves out each way that a better one to the same destination stands for.
pub(crate) fn worst_first(mut ways: Vec<Way>) -> Vec<Way> {
    ways.sort_by_cached_key(|way| {
        let (Row { access, kind, .. }, route) = (&way.row, &way.row.access.route);
        let harm = (way.effect, Reverse(way.sensitivity()), Reverse(way.levels().highest()), Reverse(way.assurance));
        (harm, route.escalates(), *kind, is_by_code(route), route.steps.len(), access.key(), way.resource.clone())
    });
    let mut places: HashMap<_, Vec<usize>> = HashMap::new();
    let mut kept: Vec<Way> = Vec::new();
    for way in ways {
        let better = places.entry(way.destination()).or_default();
        if !better.iter().any(|&place| kept[place].stands_for(&way)) {
            better.push(kept.len());
            kept.push(way);
        }
    }
    kept
}

impl Way {
    fn new(row: Row, resource: Option<String>) -> Self {
        let effect = match row.level() {
            Some(Level::List) => BlastEffect::Lists,
            _ if row.sensitivity.is_some() => BlastEffect::Sensitive,
            Some(Level::Write | Level::Manage) => BlastEffect::Changes,
            Some(Level::Read) | None => BlastEffect::Reads,
        };
        Self { assurance: row.assurance_of_level(), row, effect, resource }
    }

    pub(crate) fn destination(&self) -> (Option<EntityId>, Option<String>) {
        (self.resource.is_none().then(|| self.row.access.key()[2]), self.resource.clone())
    }

    pub(crate) fn levels(&self) -> Levels {
        self.row.access.grant.as_ref().map(|grant| grant.terms.levels).unwrap_or_default()
    }

    /// Seeing that a resource exists exposes none of its data.
    fn sensitivity(&self) -> Option<Sensitivity> {
        self.row.sensitivity.filter(|_| self.effect != BlastEffect::Lists)
    }

    /// `other` ranks lower, and has the same destination.
    fn stands_for(&self, other: &Self) -> bool {
        let parts =
            |way: &Self| way.row.access.grant.as_ref().map(|grant| grant.terms.parts.clone()).unwrap_or_default();
        let has_all = !other.levels().exceeds(self.levels()) && (parts(self).is_empty() || parts(self) == parts(other));
        let is_as_plain = !self.row.access.route.escalates() || other.row.access.route.escalates();
        (has_all || self.effect == BlastEffect::Administers) && self.assurance >= other.assurance && is_as_plain
    }
}
