//! Typed reads and writes of the tables that stand outside a tenant's history.

use selvage_domain::{Revision, TenantId};
use selvage_storage::{Effect, Expect, Order, Page, Select, StoreError};

use crate::page::{Cursor, Limit, List};
use crate::tables::Stored;
use crate::{Error, Result, Service};

const BATCH_ROWS: usize = 1001;

impl Service {
    pub(crate) async fn record<T: Stored>(&self, tenant: &TenantId, key: &str) -> Result<Option<T>> {
        Ok(self.read_records(tenant, &Select::Keys(vec![key.to_owned()]), &Page::first(1)).await?.pop())
    }

    /// The first record that has this value in an index.
    pub(crate) async fn record_by<T: Stored>(
        &self,
        tenant: &TenantId,
        index: &'static str,
        value: impl ToString,
    ) -> Result<Option<T>> {
        Ok(self.read_records(tenant, &Select::Index(index, vec![value.to_string()]), &Page::first(1)).await?.pop())
    }

    pub(crate) async fn read_records<T: Stored>(
        &self,
        tenant: &TenantId,
        select: &Select,
        page: &Page,
    ) -> Result<Vec<T>> {
        let records = self.store.records(tenant, T::TABLE, select, page).await?;
        records.iter().map(|record| T::from_body(&record.key, &record.body)).collect()
    }

    /// One page of a public list: the next records that `keep` accepts.
    pub(crate) async fn list_records<T: Stored>(
        &self,
        tenant: &TenantId,
        select: &Select,
        order: Order,
        (limit, cursor): (Option<Limit>, Option<&Cursor>),
        keep: impl Fn(&T) -> bool,
    ) -> Result<List<T>> {
        let limit = limit.unwrap_or_default().get();
        let mut page = Page { after: cursor.map(|cursor| cursor.position.clone()), limit: limit + 1, order };
        let mut items = Vec::new();
        loop {
            let rows: Vec<T> = self.read_records(tenant, select, &page).await?;
            let is_last = rows.len() < page.limit;
            page = Page { after: rows.last().map(T::key), limit: BATCH_ROWS, order };
            items.extend(rows.into_iter().filter(&keep));
            if is_last || items.len() > limit {
                return Ok(List::cut(items, limit, Revision::default(), T::key));
            }
        }
    }

    /// Changes a record in place, starting again if someone else changed it meanwhile. `None` if there is none.
    pub(crate) async fn update_record<T: Stored>(
        &self,
        tenant: &TenantId,
        key: &str,
        change: impl Fn(&mut T),
    ) -> Result<Option<T>> {
        loop {
            let found =
                self.store.records(tenant, T::TABLE, &Select::Keys(vec![key.to_owned()]), &Page::first(1)).await?;
            let Some(record) = found.first() else { return Ok(None) };
            let mut value = T::from_body(key, &record.body)?;
            change(&mut value);
            match self.store.commit(tenant, &[put(&value, Expect::Generation(record.generation))?]).await {
                Err(StoreError::Conflict { .. }) => {}
                other => return other.map(|()| Some(value)).map_err(Error::from),
            }
        }
    }
}

pub(crate) fn put<T: Stored>(record: &T, expect: Expect) -> Result<Effect> {
    Ok(Effect::Put(T::TABLE, record.to_row()?, expect))
}
