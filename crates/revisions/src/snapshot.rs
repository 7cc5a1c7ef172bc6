//! Typed reads of one tenant at one revision.

use std::marker::PhantomData;
use std::sync::Arc;

use selvage_domain::{Revision, TenantId};
use selvage_storage::{Boundary, Order, Page, Select, Store, StoreError, Table, Version, VersionPage};

use crate::allowance::Allowance;
use crate::codec::Codec;
use crate::error::Result;
use crate::page::{Cursor, Filling, Limit, List};

const BATCH_ROWS: usize = 5000;

/// Whatever is published meanwhile, every read of a snapshot sees the same state.
pub struct Snapshot<F> {
    pub store: Arc<dyn Store>,
    pub tenant: TenantId,
    pub revision: Revision,
    allowance: Option<Arc<Allowance>>,
    format: PhantomData<F>,
}

impl<F> Clone for Snapshot<F> {
    fn clone(&self) -> Self {
        Self { allowance: self.allowance.clone(), ..Self::new(self.store.clone(), self.tenant.clone(), self.revision) }
    }
}

/// A row with the revisions between which it held.
#[derive(Debug, Clone)]
pub struct Versioned<T> {
    pub row: T,
    pub valid_from: Revision,
    pub valid_to: Option<Revision>,
}

impl<F> Snapshot<F> {
    pub fn new(store: Arc<dyn Store>, tenant: TenantId, revision: Revision) -> Self {
        Self { store, tenant, revision, allowance: None, format: PhantomData }
    }

    /// Once it and the snapshots made from it have read this many rows, a read fails with `Error::TooBroad`.
    #[must_use]
    pub fn limited(self, rows: usize, advice: &'static str) -> Self {
        Self { allowance: Some(Arc::new(Allowance::new(rows, advice))), ..self }
    }

    /// The same tenant at an earlier revision.
    pub fn at(&self, revision: Revision) -> Self {
        Self { revision: revision.min(self.revision), ..self.clone() }
    }

    pub async fn get<T>(&self, key: impl ToString) -> Result<Option<T>>
    where
        F: Codec<T>,
    {
        Ok(self.read(&Select::Keys(vec![key.to_string()]), &Page::first(1)).await?.pop())
    }

    /// The rows that exist for any number of keys.
    pub async fn get_many<T>(&self, keys: impl IntoIterator<Item: ToString>) -> Result<Vec<T>>
    where
        F: Codec<T>,
    {
        self.gather(texts(keys), Select::Keys).await
    }

    /// The rows under any number of key prefixes, of which none starts with another.
    pub async fn by_prefix<T>(&self, prefixes: impl IntoIterator<Item: ToString>) -> Result<Vec<T>>
    where
        F: Codec<T>,
    {
        self.gather(texts(prefixes), Select::Prefixes).await
    }

    /// The rows that have any of these values in an index.
    pub async fn by_index<T>(&self, index: &'static str, values: impl IntoIterator<Item: ToString>) -> Result<Vec<T>>
    where
        F: Codec<T>,
    {
        self.gather(texts(values), |values| Select::Index(index, values)).await
    }

    pub async fn all<T>(&self, select: Select) -> Result<Vec<T>>
    where
        F: Codec<T>,
    {
        self.all_of(vec![select]).await
    }

    /// Reads in key order without holding everything at once.
    pub fn batches<T>(&self, select: Select) -> Batches<'_, F, T>
    where
        F: Codec<T>,
    {
        Batches { snapshot: self, select, page: Some(Page::first(BATCH_ROWS)), rows: PhantomData }
    }

    /// All of a table's rows in key order, as the store has them.
    pub fn stored(&self, table: &'static Table) -> StoredRows<'_, F> {
        StoredRows { snapshot: self, table, page: Some(Page::first(BATCH_ROWS)) }
    }

    /// Every row in key order, with the revision that wrote it.
    pub async fn each_row<T>(&self, mut visit: impl FnMut(Versioned<T>)) -> Result<()>
    where
        F: Codec<T>,
    {
        let mut rows = self.stored(F::TABLE);
        while let Some(batch) = rows.next().await? {
            batch.into_iter().try_for_each(|version| Versioned::decode::<F>(version).map(&mut visit))?;
        }
        Ok(())
    }

    pub async fn read<T>(&self, select: &Select, page: &Page) -> Result<Vec<T>>
    where
        F: Codec<T>,
    {
        let index = |name| F::TABLE.indexes.iter().position(|index| index == name);
        match (self.store.rows(&self.tenant, F::TABLE, self.revision, select, page).await, select) {
            (Err(StoreError::Unsupported(_)), Select::Index(name, values)) if let Some(index) = index(name) => {
                self.read_unindexed(index, values, page).await
            }
            (versions, _) => {
                self.counted(versions?)?.iter().map(|version| F::from_body(&version.key, &version.body)).collect()
            }
        }
    }

    /// A reader leaves a shared store as it finds it, and so may meet an index that no upgrade has filled yet.
    async fn read_unindexed<T>(&self, index: usize, values: &[String], page: &Page) -> Result<Vec<T>>
    where
        F: Codec<T>,
    {
        let (mut batch, mut found) = (Page { limit: BATCH_ROWS, ..page.clone() }, Vec::new());
        loop {
            let mut versions = self.store.rows(&self.tenant, F::TABLE, self.revision, &Select::All, &batch).await?;
            for version in &versions {
                let row = F::from_body(&version.key, &version.body)?;
                let value = F::to_row(&row)?.index_values.swap_remove(index);
                found.extend(value.is_some_and(|value| values.contains(&value)).then_some(row));
            }
            if versions.len() < batch.limit || found.len() >= page.limit {
                found.truncate(page.limit);
                return Ok(found);
            }
            batch.after = versions.pop().map(|version| version.key);
        }
    }

    /// One page of a public list: the next rows that `keep` accepts.
    pub async fn list<T>(
        &self,
        select: &Select,
        order: Order,
        paging: (Option<Limit>, Option<&Cursor>),
        keep: impl Fn(&T) -> bool,
    ) -> Result<List<T>>
    where
        F: Codec<T>,
    {
        let mut filling = Filling::<F, T>::new(order, paging);
        while let Some(page) = filling.next_read() {
            filling.add(self.read(select, page).await?, &keep);
        }
        Ok(filling.finish(self.revision))
    }

    /// Every version of one row up to this revision, oldest first.
    pub async fn history<T>(&self, key: impl ToString) -> Result<Vec<Versioned<T>>>
    where
        F: Codec<T>,
    {
        let versions = self.store.history(&self.tenant, F::TABLE, self.revision, &key.to_string()).await?;
        versions.into_iter().map(Versioned::decode::<F>).collect()
    }

    /// The versions opened, or closed, after `since` and up to this revision, by that revision and then by key.
    pub async fn changed_since<T>(&self, boundary: Boundary, since: Revision) -> Result<Vec<Versioned<T>>>
    where
        F: Codec<T>,
    {
        let mut changed = Vec::new();
        self.each_version(boundary, since, |version| changed.push(version)).await?;
        Ok(changed)
    }

    /// As [`Snapshot::changed_since`], without holding them all at once.
    pub async fn each_version<T>(
        &self,
        boundary: Boundary,
        since: Revision,
        mut visit: impl FnMut(Versioned<T>),
    ) -> Result<()>
    where
        F: Codec<T>,
    {
        let through = self.revision;
        let mut page =
            VersionPage { boundary, since, through, after: None, limit: BATCH_ROWS, order: Order::Ascending };
        loop {
            let versions: Vec<Versioned<T>> = self.versions(&page).await?;
            let is_last = versions.len() < page.limit;
            page.after = versions.last().map(|last| (last.boundary(boundary), F::key(&last.row)));
            versions.into_iter().for_each(&mut visit);
            if is_last {
                return Ok(());
            }
        }
    }

    /// The rows that one revision wrote, in batches.
    pub fn written_in<T>(&self, revision: Revision) -> Written<'_, F, T>
    where
        F: Codec<T>,
    {
        let (since, through, order) = (revision.previous(), revision, Order::Ascending);
        let page = VersionPage { boundary: Boundary::Opened, since, through, after: None, limit: BATCH_ROWS, order };
        Written { snapshot: self, page: Some(page), rows: PhantomData }
    }

    pub async fn versions<T>(&self, page: &VersionPage) -> Result<Vec<Versioned<T>>>
    where
        F: Codec<T>,
    {
        let versions = self.counted(self.store.versions(&self.tenant, F::TABLE, page).await?)?;
        versions.into_iter().map(Versioned::decode::<F>).collect()
    }

    fn counted(&self, versions: Vec<Version>) -> Result<Vec<Version>> {
        self.allowance.as_ref().map_or(Ok(()), |allowance| allowance.spend(versions.len())).map(|()| versions)
    }

    async fn gather<T>(&self, values: Vec<String>, select: impl Fn(Vec<String>) -> Select) -> Result<Vec<T>>
    where
        F: Codec<T>,
    {
        let selects = values.chunks(Select::MAX_VALUES).map(<[_]>::to_vec).map(select).collect();
        self.all_of(selects).await
    }

    async fn all_of<T>(&self, selects: Vec<Select>) -> Result<Vec<T>>
    where
        F: Codec<T>,
    {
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

pub struct Batches<'a, F, T> {
    snapshot: &'a Snapshot<F>,
    select: Select,
    page: Option<Page>,
    rows: PhantomData<T>,
}

impl<F: Codec<T>, T> Batches<'_, F, T> {
    pub async fn next(&mut self) -> Result<Option<Vec<T>>> {
        let Some(page) = self.page.take() else { return Ok(None) };
        let rows: Vec<T> = self.snapshot.read(&self.select, &page).await?;
        if rows.len() == page.limit {
            self.page = Some(Page { after: rows.last().map(F::key), ..page });
        }
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }
}

pub struct StoredRows<'a, F> {
    snapshot: &'a Snapshot<F>,
    table: &'static Table,
    page: Option<Page>,
}

impl<F> StoredRows<'_, F> {
    pub async fn next(&mut self) -> Result<Option<Vec<Version>>> {
        let (Some(page), Snapshot { store, tenant, revision, .. }) = (self.page.take(), self.snapshot) else {
            return Ok(None);
        };
        let rows = store.rows(tenant, self.table, *revision, &Select::All, &page).await?;
        self.page = rows.get(page.limit - 1).map(|last| Page { after: Some(last.key.clone()), ..page });
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }
}

pub struct Written<'a, F, T> {
    snapshot: &'a Snapshot<F>,
    page: Option<VersionPage>,
    rows: PhantomData<T>,
}

impl<F: Codec<T>, T> Written<'_, F, T> {
    /// Spares the read when the caller knows that there is nothing.
    pub fn only_if(self, has_any: bool) -> Self {
        Self { page: self.page.filter(|_| has_any), ..self }
    }

    pub async fn next(&mut self) -> Result<Option<Vec<T>>> {
        let Some(page) = self.page.take() else { return Ok(None) };
        let rows: Vec<T> = self.snapshot.versions(&page).await?.into_iter().map(|version| version.row).collect();
        if rows.len() == page.limit {
            self.page = Some(VersionPage { after: rows.last().map(|last| (page.through, F::key(last))), ..page });
        }
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }
}

impl<T> Versioned<T> {
    fn decode<F: Codec<T>>(Version { key, body, valid_from, valid_to }: Version) -> Result<Self> {
        Ok(Self { row: F::from_body(&key, &body)?, valid_from, valid_to })
    }

    fn boundary(&self, boundary: Boundary) -> Revision {
        match boundary {
            Boundary::Opened => self.valid_from,
            Boundary::Closed => self.valid_to.unwrap_or(self.valid_from),
        }
    }
}
