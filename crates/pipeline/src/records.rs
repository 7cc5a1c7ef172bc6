//! Typed reads and writes of the tables that stand outside a tenant's history.

use selvage_domain::{Revision, TenantId};
use selvage_storage::{Effect, Expect, Order, Page, Record, Select, StoreError};

use crate::page::{Cursor, Filling, Limit, List};
use crate::tables::Stored;
use crate::{Error, Result, Service};

const BATCH_ROWS: usize = 1001;

/// A record as it was read, with what a write must expect in order to change only that.
pub(crate) struct Read<T> {
    pub(crate) record: T,
    pub(crate) unchanged: Expect,
}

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
        paging: (Option<Limit>, Option<&Cursor>),
        keep: impl Fn(&T) -> bool,
    ) -> Result<List<T>> {
        let mut filling = Filling::new(order, paging);
        while let Some(page) = filling.next_read() {
            filling.add(self.read_records(tenant, select, page).await?, &keep);
        }
        Ok(filling.finish(Revision::default()))
    }

    /// Changes a record in place, starting again if someone else changed it meanwhile. `None` if there is none.
    pub(crate) async fn update_record<T: Stored>(
        &self,
        tenant: &TenantId,
        key: &str,
        change: impl Fn(&mut T),
    ) -> Result<Option<T>> {
        while let Some(Read { mut record, unchanged }) = self.record_to_change(tenant, key).await? {
            change(&mut record);
            if self.commit_unless_beaten(tenant, &[put(&record, unchanged)?]).await? {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    pub(crate) async fn record_to_change<T: Stored>(&self, tenant: &TenantId, key: &str) -> Result<Option<Read<T>>> {
        Ok(self.records_to_change(tenant, &Select::Keys(vec![key.to_owned()])).await?.pop())
    }

    /// All that are selected, in key order.
    pub(crate) async fn records_to_change<T: Stored>(
        &self,
        tenant: &TenantId,
        select: &Select,
    ) -> Result<Vec<Read<T>>> {
        let (mut page, mut all) = (Page::first(BATCH_ROWS), Vec::new());
        loop {
            let batch = self.store.records(tenant, T::TABLE, select, &page).await?;
            for Record { key, body, generation } in &batch {
                all.push(Read { record: T::from_body(key, body)?, unchanged: Expect::Generation(*generation) });
            }
            let Some(last) = batch.get(BATCH_ROWS - 1) else { return Ok(all) };
            page.after = Some(last.key.clone());
        }
    }

    /// False, with nothing written, if someone else changed one of the records first.
    pub(crate) async fn commit_unless_beaten(&self, tenant: &TenantId, effects: &[Effect]) -> Result<bool> {
        match self.store.commit(tenant, effects).await {
            Err(StoreError::Conflict { .. }) => Ok(false),
            other => other.map(|()| true).map_err(Error::from),
        }
    }
}

pub(crate) fn put<T: Stored>(record: &T, expect: Expect) -> Result<Effect> {
    Ok(Effect::Put(T::TABLE, record.to_row()?, expect))
}
