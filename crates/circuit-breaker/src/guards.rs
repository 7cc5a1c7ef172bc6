//! Each guard, with the words that it trips with.

use selvage_diff_engine::{Comparison, Plan, Share};
use selvage_domain::{EntityType, Time};

use crate::health::round;
use crate::{Guard, HealthReport, History, Reason, SafetySettings};

/// The stitch breaker ignores smaller changes, which are most of a small tenant's.
const MIN_RELINKED_ENTITIES: u64 = 10;

/// Trips when a stitch run would remove too many of the tenant's live paths.
pub fn path_breaker(removed: u64, live: u64, settings: &SafetySettings) -> Option<Reason> {
    let share = Share { part: removed, whole: live };
    over(Guard::RemovedPaths, share, "paths would be removed", settings.path_threshold, settings)
}

/// Trips when a stitch run would change the links of too many of the tenant's entities.
pub fn stitch_breaker(relinked: u64, entities: u64, settings: &SafetySettings) -> Option<Reason> {
    let share = Share { part: relinked, whole: entities };
    over(Guard::ChangedLinks, share, "entities would have their links changed", settings.stitch_threshold, settings)
        .filter(|_| relinked >= MIN_RELINKED_ENTITIES)
}

pub(crate) struct Guards<'a> {
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) health: &'a HealthReport,
    pub(crate) history: &'a History,
    pub(crate) settings: &'a SafetySettings,
    pub(crate) now: Time,
}

impl Guards<'_> {
    pub(crate) fn empty(&self) -> Option<Reason> {
        let Share { part: nodes, whole: baseline } = self.nodes();
        (nodes == 0 && baseline > 0 && self.matters(self.at_stake())).then(|| {
            reason(Guard::EmptyScan, self.nodes(), 0.0, format!("the scan has no nodes; its baseline has {baseline}"))
        })
    }

    pub(crate) fn score_under(&self, limit: f64) -> Option<Reason> {
        let score = self.health.health_score;
        (score < limit && self.matters(self.at_stake())).then(|| Reason {
            ratio: score,
            ..reason(
                Guard::HealthScore,
                self.nodes(),
                limit,
                format!("the health score is {} (limit {limit})", round(score, 3)),
            )
        })
    }

    pub(crate) fn growth(&self) -> Option<Reason> {
        let (share, limit) = (self.nodes(), self.settings.growth_limit);
        let Share { part: nodes, whole: baseline } = share;
        let message = format!("the scan has {nodes} nodes, over {limit} times the {baseline} of its baseline");
        (share.ratio() > limit && self.matters(nodes.saturating_sub(baseline)))
            .then(|| reason(Guard::Growth, share, limit, message))
    }

    /// The guards that let a scan add and change, but not remove.
    pub(crate) fn suspicions(&self) -> Vec<Reason> {
        let (settings, comparison) = (self.settings, self.comparison());
        let by_type = comparison.missing.iter().map(|(&entity_type, &share)| {
            let what = format!("{} are missing", plural(entity_type));
            over(Guard::MissingOfType, share, &what, settings.type_threshold(entity_type), settings)
        });
        let all = comparison.all_missing();
        let edges = "edges between present entities were dropped";
        let others = [
            over(Guard::MissingEntities, all, "entities are missing", settings.deletion_threshold, settings),
            over(Guard::DroppedEdges, comparison.dropped_edges, edges, settings.edge_threshold, settings),
            self.shrunk(Guard::Volume, self.nodes().whole, "its baseline", settings.volume_threshold),
            self.erosion(),
            self.too_quick(),
            self.score_under(settings.hold_score),
        ];
        by_type.chain(others).flatten().collect()
    }

    fn erosion(&self) -> Option<Reason> {
        let peak = self.history.peak(&self.plan.scan.scan_scope, self.now)?;
        self.shrunk(
            Guard::Erosion,
            peak,
            "the largest trusted scan of the last seven days",
            self.settings.erosion_threshold,
        )
    }

    fn shrunk(&self, guard: Guard, expected: u64, of: &str, limit: f64) -> Option<Reason> {
        let share = Share { part: self.nodes().part, whole: expected };
        let message = format!("the scan has {} nodes against {expected} in {of} {}", share.part, figures(share, limit));
        (expected > 0 && share.ratio() < limit && self.matters(expected.saturating_sub(share.part)))
            .then(|| reason(guard, share, limit, message))
    }

    fn too_quick(&self) -> Option<Reason> {
        let (taken, median) = (self.plan.scan.scan_duration_ms?, self.health.deviations.median_duration_ms?);
        let (share, limit) = (Share { part: taken, whole: median }, self.settings.duration_threshold);
        let message = format!("the scan took {taken} ms against a median of {median} ms {}", figures(share, limit));
        (median > 0 && share.ratio() < limit && self.matters(self.at_stake()))
            .then(|| reason(Guard::Duration, share, limit, message))
    }

    fn comparison(&self) -> &Comparison {
        &self.plan.comparison
    }

    /// The scan's nodes, out of the baseline's.
    fn nodes(&self) -> Share {
        Share { part: self.comparison().scanned.node_count(), whole: self.comparison().baseline.node_count() }
    }

    fn at_stake(&self) -> u64 {
        self.comparison().all_missing().part + self.comparison().dropped_edges.part
    }

    fn matters(&self, count: u64) -> bool {
        count >= self.settings.minimum_count
    }
}

fn over(guard: Guard, share: Share, what: &str, limit: f64, settings: &SafetySettings) -> Option<Reason> {
    (share.ratio() > limit && share.part >= settings.minimum_count).then(|| {
        reason(guard, share, limit, format!("{} of {} {what} {}", share.part, share.whole, figures(share, limit)))
    })
}

fn reason(guard: Guard, share: Share, limit: f64, message: String) -> Reason {
    Reason { guard, message, count: share.part, out_of: share.whole, ratio: share.ratio(), limit }
}

fn figures(share: Share, limit: f64) -> String {
    format!("({}%, limit {}%)", round(share.ratio() * 100.0, 1), round(limit * 100.0, 1))
}

fn plural(entity_type: EntityType) -> String {
    match entity_type {
        EntityType::Identity => "identities".to_owned(),
        EntityType::HumanIdentity => "people".to_owned(),
        other => format!("{other}s"),
    }
}
