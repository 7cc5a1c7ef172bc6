//! What the holder of a lease may do. Each step first proves that the lease is still held.

use rusqlite::{Connection, OptionalExtension, params};
use selvage_domain::{Revision, TenantId, Time};
use selvage_storage::{JobState, Lease, StoreError, Table, Write};

use crate::failure::Result;
use crate::schema::signed;
use crate::write;

pub(crate) fn head(db: &Connection, tenant: &TenantId) -> Result<Revision> {
    let mut statement = db.prepare_cached("SELECT head FROM store_tenants WHERE tenant = ?1")?;
    let head: Option<i64> = statement.query_row([tenant.as_str()], |row| row.get(0)).optional()?;
    Ok(Revision(head.unwrap_or(0).unsigned_abs()))
}

pub(crate) fn heartbeat(db: &Connection, lease: &Lease, until: Time) -> Result<()> {
    fenced(db, lease, "leased_until = ?3", until.millis())
}

pub(crate) fn write(db: &Connection, lease: &Lease, batch: Vec<Write>) -> Result<()> {
    begin_batch(db, lease)?;
    write::batch(db, &lease.job.tenant, lease.head, batch)
}

pub(crate) fn begin_batch(db: &Connection, lease: &Lease) -> Result<()> {
    fenced(db, lease, "unpublished = ?3", 1)
}

/// One step of undoing what an earlier holder left. True when that is finished.
pub(crate) fn undo_some(db: &Connection, lease: &Lease, tables: &[&Table], until: Time) -> Result<bool> {
    heartbeat(db, lease, until)?;
    let is_clean = write::undo_some(db, &lease.job.tenant, lease.head, tables)?;
    fenced(db, lease, "unpublished = ?3", i64::from(!is_clean))?;
    Ok(is_clean)
}

pub(crate) fn publish(db: &Connection, lease: &Lease) -> Result<()> {
    fenced(db, lease, "leased_until = NULL, unpublished = 0, head = ?3", signed(lease.head.next().0))?;
    db.prepare_cached("DELETE FROM store_jobs WHERE tenant = ?1 AND id = ?2")?
        .execute([lease.job.tenant.as_str(), &lease.job.id.to_string()])?;
    Ok(())
}

pub(crate) fn fail(db: &Connection, lease: &Lease, error: &str, retry_at: Option<Time>) -> Result<()> {
    free(db, lease)?;
    let state = if retry_at.is_some() { JobState::Waiting } else { JobState::Dead };
    db.execute(
        "UPDATE store_jobs SET state = ?3, due = coalesce(?4, due), last_error = ?5 WHERE tenant = ?1 AND id = ?2",
        params![lease.job.tenant.as_str(), lease.job.id.to_string(), state.as_str(), retry_at.map(Time::millis), error],
    )?;
    Ok(())
}

pub(crate) fn release(db: &Connection, lease: &Lease) -> Result<()> {
    free(db, lease)?;
    db.execute(
        "UPDATE store_jobs SET state = 'waiting', attempts = attempts - 1 WHERE tenant = ?1 AND id = ?2",
        [lease.job.tenant.as_str(), &lease.job.id.to_string()],
    )?;
    Ok(())
}

fn free(db: &Connection, lease: &Lease) -> Result<()> {
    fenced(db, lease, "leased_until = ?3", rusqlite::types::Null)
}

/// Changes the tenant's row if the lease is held. `value` is `?3` in `assignments`.
fn fenced(db: &Connection, lease: &Lease, assignments: &str, value: impl rusqlite::ToSql) -> Result<()> {
    let sql =
        format!("UPDATE store_tenants SET {assignments} WHERE tenant = ?1 AND epoch = ?2 AND leased_until IS NOT NULL");
    match db.prepare_cached(&sql)?.execute(params![lease.job.tenant.as_str(), signed(lease.epoch), value])? {
        0 => Err(StoreError::LeaseLost.into()),
        _ => Ok(()),
    }
}
