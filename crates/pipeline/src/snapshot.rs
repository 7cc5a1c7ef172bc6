//! Typed reads of one tenant at one revision.

use std::marker::PhantomData;
use std::sync::Arc;

use selvage_domain::{Revision, TenantId};
use selvage_storage::{Boundary, Order, Page, Select, Store, Version, VersionPage};

use crate::Result;
use crate::journal::JournalEntry;
use crate::page::{Cursor, Filling, Limit, List};
use crate::tables::Stored;

const BATCH_ROWS: usize = 5000;

/// Whatever is published meanwhile, every read of a snapshot sees the same state.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) tenant: TenantId,
    pub(crate) revision: Revision,
}

/// A row with the revisions between which it held.
#[derive(Debug, Clone)]
pub(crate) struct Versioned<T> {
    pub(crate) row: T,
    pub(crate) valid_from: Revision,
    pub(crate) valid_to: Option<Revision>,
}

impl Snapshot {
    /// The same tenant at an earlier revision.
    pub(crate) fn at(&self, revision: Revision) -> Self {
        Self { revision: revision.min(self.revision), ..self.clone() }
    }

    pub(crate) async fn get<T: Stored>(&self, key: impl ToString) -> Result<Option<T>> {
        Ok(self.read(&Select::Keys(vec![key.to_string()]), &Page::first(1)).await?.pop())
    }

    /// The rows that exist for any number of keys.
    pub(crate) async fn get_many<T: Stored>(&self, keys: impl IntoIterator<Item: ToString>) -> Result<Vec<T>> {
        self.gather(texts(keys), Select::Keys).await
    }

    /// The rows under any number of key prefixes, of which none starts with another.
    pub(crate) async fn by_prefix<T: Stored>(&self, prefixes: impl IntoIterator<Item: ToString>) -> Result<Vec<T>> {
        self.gather(texts(prefixes), Select::Prefixes).await
    }

    /// The rows that have any of these values in an index.
    pub(crate) async fn by_index<T: Stored>(
        &self,
        index: &'static str,
        values: impl IntoIterator<Item: ToString>,
    ) -> Result<Vec<T>> {
        self.gather(texts(values), |values| Select::Index(index, values)).await
    }

    pub(crate) async fn all<T: Stored>(&self, select: Select) -> Result<Vec<T>> {
        self.all_of(vec![select]).await
    }

    /// Reads in key order without holding everything at once.
    pub(crate) fn batches<T: Stored>(&self, select: Select) -> Batches<'_, T> {
        Batches { snapshot: self, select, page: Some(Page::first(BATCH_ROWS)), rows: PhantomData }
    }

    pub(crate) async fn read<T: Stored>(&self, select: &Select, page: &Page) -> Result<Vec<T>> {
        let versions = self.store.rows(&self.tenant, T::TABLE, self.revision, select, page).await?;
        versions.iter().map(|version| T::from_body(&version.key, &version.body)).collect()
    }

    /// One page of a public list: the next rows that `keep` accepts.
    pub(crate) async fn list<T: Stored>(
        &self,
        select: &Select,
        order: Order,
        paging: (Option<Limit>, Option<&Cursor>),
        keep: impl Fn(&T) -> bool,
    ) -> Result<List<T>> {
        let mut filling = Filling::new(order, paging);
        while let Some(page) = filling.next_read() {
            filling.add(self.read(select, page).await?, &keep);
        }
        Ok(filling.finish(self.revision))
    }

    /// Every version of one row up to this revision, oldest first.
    pub(crate) async fn history<T: Stored>(&self, key: impl ToString) -> Result<Vec<Versioned<T>>> {
        let versions = self.store.history(&self.tenant, T::TABLE, self.revision, &key.to_string()).await?;
        versions.into_iter().map(Versioned::decode).collect()
    }

    /// The versions opened, or closed, after `since` and up to this revision, by that revision and then by key.
    pub(crate) async fn changed_since<T: Stored>(
        &self,
        boundary: Boundary,
        since: Revision,
    ) -> Result<Vec<Versioned<T>>> {
        let through = self.revision;
        let mut page =
            VersionPage { boundary, since, through, after: None, limit: BATCH_ROWS, order: Order::Ascending };
        let mut changed = Vec::new();
        loop {
            let versions: Vec<Versioned<T>> = self.versions(&page).await?;
            let is_last = versions.len() < page.limit;
            page.after = versions.last().map(|last| (last.boundary(boundary), last.row.key()));
            changed.extend(versions);
            if is_last {
                return Ok(changed);
            }
        }
    }

    /// The rows that one job wrote, in batches.
    pub(crate) fn written_by<T: Stored>(&self, entry: &JournalEntry) -> Written<'_, T> {
        let (since, through, order) = (entry.revision.previous(), entry.revision, Order::Ascending);
        let page = VersionPage { boundary: Boundary::Opened, since, through, after: None, limit: BATCH_ROWS, order };
        Written { snapshot: self, page: entry.wrote::<T>().then_some(page), rows: PhantomData }
    }

    pub(crate) async fn versions<T: Stored>(&self, page: &VersionPage) -> Result<Vec<Versioned<T>>> {
        self.store.versions(&self.tenant, T::TABLE, page).await?.into_iter().map(Versioned::decode).collect()
    }

    async fn gather<T: Stored>(&self, values: Vec<String>, select: impl Fn(Vec<String>) -> Select) -> Result<Vec<T>> {
        let selects = values.chunks(Select::MAX_VALUES).map(<[_]>::to_vec).map(select).collect();
        self.all_of(selects).await
    }

    async fn all_of<T: Stored>(&self, selects: Vec<Select>) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        for select in selects {
            let mut batches = self.batches(select);
            while let Some(batch) = batches.next().await? {
                rows.extend(batch);
            }
        }
        Ok(rows)
    }
}

fn texts(values: impl IntoIterator<Item: ToString>) -> Vec<String> {
    let mut texts: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    texts.sort_unstable();
    texts.dedup();
    texts
}

pub(crate) struct Batches<'a, T> {
    snapshot: &'a Snapshot,
    select: Select,
    page: Option<Page>,
    rows: PhantomData<T>,
}

impl<T: Stored> Batches<'_, T> {
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<T>>> {
        let Some(page) = self.page.take() else { return Ok(None) };
        let rows: Vec<T> = self.snapshot.read(&self.select, &page).await?;
        if rows.len() == page.limit {
            self.page = Some(Page { after: rows.last().map(T::key), ..page });
        }
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }
}

pub(crate) struct Written<'a, T> {
    snapshot: &'a Snapshot,
    page: Option<VersionPage>,
    rows: PhantomData<T>,
}

impl<T: Stored> Written<'_, T> {
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<T>>> {
        let Some(page) = self.page.take() else { return Ok(None) };
        let rows: Vec<T> = self.snapshot.versions(&page).await?.into_iter().map(|version| version.row).collect();
        if rows.len() == page.limit {
            self.page = Some(VersionPage { after: rows.last().map(|last| (page.through, last.key())), ..page });
        }
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }
}

impl<T: Stored> Versioned<T> {
    fn decode(Version { key, body, valid_from, valid_to }: Version) -> Result<Self> {
        Ok(Self { row: T::from_body(&key, &body)?, valid_from, valid_to })
    }

    fn boundary(&self, boundary: Boundary) -> Revision {
        match boundary {
            Boundary::Opened => self.valid_from,
            Boundary::Closed => self.valid_to.unwrap_or(self.valid_from),
        }
    }
}
