//! The history of stored halves, from which the status of every path follows.
//!
//! A half is never deleted. It keeps the spans of revisions in which it was derived, and a path exists where a route's
//! span overlaps a grant's. So a half that ended never pairs with one that came later.

use schemars::JsonSchema;
use selvage_domain::{Revision, SyncId, Time};
use serde::{Deserialize, Serialize};

/// A row stays small however often its half comes and goes. Older spans remain in the row's earlier versions.
const MAX_SPANS: usize = 4;

/// Oldest first. Only the last can be open or held.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Spans(Vec<Span>);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Span {
    opened: Moment,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ending: Option<Ending>,
}

/// When a stitch run opened or ended a half, and why.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Moment {
    pub revision: Revision,
    pub at: Time,
    pub stitch_run_id: String,
    /// `None` when no sync changed anything that the half rests on, as when a rule was switched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sync_id: Option<SyncId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ending {
    pub moment: Moment,
    /// The half can no longer be derived, but its removal waits for review.
    pub held: bool,
}

/// The latest stretch in which a route and a grant both stood.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overlap<'a> {
    pub opened: &'a Moment,
    pub ending: Option<&'a Ending>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PathStatus {
    Active,
    /// It rests on an entity that is missing from its connectors' latest scans.
    Stale,
    /// It can no longer be derived, but its removal waits for review.
    RemovalHeld,
    Removed,
}

impl Spans {
    /// The half is derived. One whose removal was only held never went away, so its span goes on.
    pub fn open(&mut self, moment: Moment) {
        match self.0.last_mut() {
            Some(last) if last.ending.as_ref().is_none_or(|ending| ending.held) => last.ending = None,
            _ => {
                // Nearly every half has one span for life, and a first load holds them all at once.
                self.0.reserve_exact(1);
                self.0.push(Span { opened: moment, ending: None });
            }
        }
        self.0.drain(..self.0.len().saturating_sub(MAX_SPANS));
    }

    /// The half can no longer be derived.
    pub fn end(&mut self, ending: Ending) {
        if let Some(last) = self.0.last_mut() {
            last.ending.get_or_insert(ending);
        }
    }

    /// A held removal takes effect.
    pub fn release(&mut self) {
        if let Some(Span { ending: Some(ending), .. }) = self.0.last_mut() {
            ending.held = false;
        }
    }

    pub fn is_open(&self) -> bool {
        self.0.last().is_some_and(|last| last.ending.is_none())
    }

    /// The ending that waits for review, if there is one.
    pub fn held(&self) -> Option<&Ending> {
        self.0.last()?.ending.as_ref().filter(|ending| ending.held)
    }

    /// The last span, for a half that is looked at alone.
    pub fn latest(&self) -> Option<Overlap<'_>> {
        self.0.last().map(|span| Overlap { opened: &span.opened, ending: span.ending.as_ref() })
    }
}

impl<'a> Overlap<'a> {
    /// `None` if the two halves never stood together.
    pub fn of(route: &'a Spans, grant: &'a Spans) -> Option<Self> {
        let pairs =
            route.0.iter().flat_map(|route| grant.0.iter().filter_map(move |grant| Self::between(route, grant)));
        pairs.max_by_key(|overlap| overlap.opened.revision)
    }

    fn between(route: &'a Span, grant: &'a Span) -> Option<Self> {
        let opened = [&route.opened, &grant.opened].into_iter();
        let opened = opened.max_by_key(|moment| (moment.revision, moment.sync_id.is_some()))?;
        let ending = match (&route.ending, &grant.ending) {
            (Some(route), Some(grant)) => Some(Ending::deciding(route, grant)),
            (route, grant) => route.as_ref().or(grant.as_ref()),
        };
        ending.is_none_or(|ending| opened.revision < ending.moment.revision).then_some(Self { opened, ending })
    }

    pub fn status(self, is_stale: bool) -> PathStatus {
        match self.ending {
            None if is_stale => PathStatus::Stale,
            None => PathStatus::Active,
            Some(Ending { held: true, .. }) => PathStatus::RemovalHeld,
            Some(_) => PathStatus::Removed,
        }
    }

    /// Whether it is live or its removal is only held.
    pub fn stands(self) -> bool {
        self.ending.is_none_or(|ending| ending.held)
    }
}

impl Ending {
    /// Which of two endings ends the path: the earlier. In one run it is the grant's, since a route also ends merely
    /// because its holder has no grant left, unless a sync took the route away for good and the grant's says less.
    pub fn deciding<'a>(route: &'a Self, grant: &'a Self) -> &'a Self {
        let is_firm = |ending: &Self| ending.moment.sync_id.is_some() && !ending.held;
        let route_says_more = match &grant.moment.sync_id {
            None => route.moment.sync_id.is_some(),
            Some(_) => is_firm(route) && !is_firm(grant),
        };
        if (route.moment.revision, !route_says_more) < (grant.moment.revision, true) { route } else { grant }
    }
}
