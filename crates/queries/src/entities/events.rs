//! Events are not stored. They are read from the versions of entities, edges and stitch runs.

use std::collections::HashMap;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_domain::{Edge, EdgeType, Entity, EntityId, Revision, SyncId, Time};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{AsOf, Cursor, Limit, List};
use selvage_rows::entity_change::{ChangeKind, changed_fields, with_previous};
use selvage_rows::journal;
use selvage_rows::journal::JournalEntry;
use selvage_rows::stitch_runs::StitchRunRow;
use selvage_rows::stored::{Snapshot, Stored};
use selvage_storage::{Boundary, JobId, Order, VersionPage};
use serde::{Deserialize, Serialize};

const BATCH_ROWS: usize = 1001;
/// How many versions of each table one page looks through, however few of them pass its filters.
const MOST_EXAMINED: usize = 5000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EventQuery {
    pub event_type: Option<EventType>,
    /// The entity, or either end of the relationship.
    pub entity_id: Option<EntityId>,
    pub sync_id: Option<SyncId>,
    /// Only events after this moment.
    pub since: Option<AsOf>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Event {
    /// Unique, and sorts as the events are listed.
    pub id: String,
    pub event_type: EventType,
    pub revision: Revision,
    pub occurred_at: Time,
    /// The job that caused it. For `stitch_completed`, the stitch run.
    pub run_id: JobId,
    pub sync_id: Option<SyncId>,
    /// The entity, or where the relationship starts.
    pub entity_id: Option<EntityId>,
    pub display_name: Option<String>,
    pub changed_fields: Vec<String>,
    pub edge_type: Option<EdgeType>,
    pub to_id: Option<EntityId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum EventType {
    EntityCreated,
    EntityUpdated,
    EntityStale,
    EntityRemoved,
    /// It was stale or removed, and is active again.
    EntityRestored,
    RelationshipAdded,
    RelationshipUpdated,
    RelationshipRemoved,
    /// A stitch run that followed a change or was asked for.
    StitchCompleted,
}

#[boxed]
pub async fn events(latest: &Snapshot, query: EventQuery) -> Result<List<Event>> {
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let since = journal::snapshot_since(latest, query.since).await?.revision;
    let reader = Reader { snapshot: &snapshot, query: &query, since, limit: query.limit.unwrap_or_default().get() };
    let tables =
        [reader.events::<Entity>().await?, reader.events::<Edge>().await?, reader.events::<StitchRunRow>().await?];
    let (events, stops): (Vec<_>, Vec<_>) = tables.into_iter().unzip();
    // Beyond the first place where a table was left unread, there may be events that were not seen.
    let stop = stops.into_iter().flatten().min();
    let seen = events.into_iter().flatten().filter(|event| stop.as_ref().is_none_or(|stop| event.id <= *stop));
    let events = seen.sorted_unstable_by(|a, b| a.id.cmp(&b.id)).collect();
    let page = List::cut(events, reader.limit, snapshot.revision, |event| event.id.clone());
    let resumed = stop.map(|position| Cursor { revision: snapshot.revision, position });
    Ok(List { next_cursor: page.next_cursor.or(resumed), items: page.items })
}

/// A table whose versions read as events.
trait Source: Stored {
    /// Orders the tables within a revision.
    const RANK: &str;

    /// `blank` has the fields that follow from the job. `None` when the change is not one that users see.
    fn event(before: Option<&Self>, after: Self, blank: Event) -> Option<Event>;
}

struct Reader<'a> {
    snapshot: &'a Snapshot,
    query: &'a EventQuery,
    since: Revision,
    limit: usize,
}

impl Reader<'_> {
    /// One table's next events: more than a page of them, all that are left, or those up to the place where it stopped.
    async fn events<T: Source>(&self) -> Result<(Vec<Event>, Option<String>)> {
        let (through, after) = (self.snapshot.revision, self.start::<T>()?);
        let (boundary, order) = (Boundary::Opened, Order::Ascending);
        let mut page = VersionPage { boundary, since: self.since, through, after, limit: self.limit + 1, order };
        let (mut events, mut examined) = (Vec::new(), 0);
        while events.len() <= self.limit {
            if let Some((revision, key)) = page.after.as_ref().filter(|_| examined >= MOST_EXAMINED) {
                return Ok((events, Some(event_id::<T>(*revision, key))));
            }
            let versions = self.snapshot.versions::<T>(&page).await?;
            let Some(last) = versions.last() else { break };
            examined += versions.len();
            page = VersionPage { after: Some((last.valid_from, last.row.key())), limit: BATCH_ROWS, ..page };
            let mut rows: HashMap<_, _> = versions.into_iter().map(|it| (it.valid_from, it.row)).into_group_map();
            let revisions = rows.keys().map(|revision| revision.sort_key()).collect_vec();
            for entry in self.snapshot.get_many::<JournalEntry>(revisions).await? {
                let written = rows.remove(&entry.revision).unwrap_or_default();
                for (before, after) in with_previous(self.snapshot, entry.revision, written).await? {
                    let blank = Event::blank(&entry, event_id::<T>(entry.revision, &after.key()));
                    events.extend(T::event(before.as_ref(), after, blank).filter(|event| self.query.matches(event)));
                }
            }
        }
        Ok((events, None))
    }

    /// Where the cursor's event falls among this table's versions.
    fn start<T: Source>(&self) -> Result<Option<(Revision, String)>> {
        let Some(cursor) = &self.query.cursor else { return Ok(None) };
        let foreign = || Error::BadRequest("cursor: it is not from a list of events".to_owned());
        let (revision, rank, key) = cursor.position.splitn(3, '.').collect_tuple().ok_or_else(foreign)?;
        let revision = Revision(revision.parse().map_err(|_| foreign())?);
        Ok(Some(match T::RANK.cmp(rank) {
            std::cmp::Ordering::Less => (revision.next(), String::new()),
            std::cmp::Ordering::Equal => (revision, key.to_owned()),
            std::cmp::Ordering::Greater => (revision, String::new()),
        }))
    }
}

fn event_id<T: Source>(revision: Revision, key: &str) -> String {
    format!("{}.{}.{key}", revision.sort_key(), T::RANK)
}

impl EventQuery {
    fn matches(&self, event: &Event) -> bool {
        self.event_type.is_none_or(|event_type| event.event_type == event_type)
            && (self.entity_id.is_none() || [event.entity_id, event.to_id].contains(&self.entity_id))
            && (self.sync_id.is_none() || event.sync_id == self.sync_id)
    }
}

impl Event {
    fn blank(entry: &JournalEntry, id: String) -> Self {
        Self {
            id,
            event_type: EventType::StitchCompleted,
            revision: entry.revision,
            occurred_at: entry.published_at,
            run_id: entry.run_id,
            sync_id: entry.task.sync_id().cloned(),
            entity_id: None,
            display_name: None,
            changed_fields: Vec::new(),
            edge_type: None,
            to_id: None,
        }
    }
}

impl Source for Entity {
    const RANK: &str = "1";

    fn event(before: Option<&Self>, after: Self, blank: Event) -> Option<Event> {
        let event_type = match ChangeKind::between(before, &after) {
            ChangeKind::Created => EventType::EntityCreated,
            ChangeKind::Updated => EventType::EntityUpdated,
            ChangeKind::Stale => EventType::EntityStale,
            ChangeKind::Removed => EventType::EntityRemoved,
            ChangeKind::Restored | ChangeKind::SeenAgain => EventType::EntityRestored,
        };
        let changed_fields = before.map(|before| changed_fields(before, &after)).unwrap_or_default();
        let sync_id = after.removed_by_sync_id.or(blank.sync_id);
        let (entity_id, display_name) = (Some(after.id), Some(after.display_name));
        Some(Event { event_type, sync_id, entity_id, display_name, changed_fields, ..blank })
    }
}

impl Source for Edge {
    const RANK: &str = "2";

    fn event(before: Option<&Self>, after: Self, blank: Event) -> Option<Event> {
        let event_type = match (before.filter(|before| before.is_live()), after.is_live()) {
            (None, true) => EventType::RelationshipAdded,
            (Some(_), false) => EventType::RelationshipRemoved,
            (Some(before), true) if before.properties != after.properties => EventType::RelationshipUpdated,
            _ => return None,
        };
        let sync_id = after.removal.map(|removal| removal.sync_id).or(blank.sync_id);
        let (entity_id, to_id) = (Some(after.from_id), Some(after.to_id));
        Some(Event { event_type, sync_id, entity_id, to_id, edge_type: Some(after.edge_type), ..blank })
    }
}

impl Source for StitchRunRow {
    const RANK: &str = "3";

    fn event(_: Option<&Self>, run: Self, blank: Event) -> Option<Event> {
        run.is_news().then_some(blank)
    }
}
