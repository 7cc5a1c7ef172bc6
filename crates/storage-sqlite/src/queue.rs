//! Adding, listing and reviving jobs.

use rusqlite::{Connection, OptionalExtension, Row, params};
use selvage_domain::{TenantId, Time};
use selvage_storage::backend::{Window, parse_job_id, parse_tenant};
use selvage_storage::{Job, JobId, NewJob};

use crate::failure::Result;

pub(crate) const JOB_COLUMNS: &str = "id, tenant, queue, body, state, attempts, enqueued_at, due, last_error";

pub(crate) fn enqueue(db: &Connection, tenant: &TenantId, job: &NewJob) -> Result<()> {
    let (tenant, id) = (tenant.as_str(), job.id.to_string());
    let mut same_id = db.prepare_cached("SELECT 1 FROM store_jobs WHERE tenant = ?1 AND id = ?2")?;
    if same_id.exists([tenant, &id])? || merge(db, tenant, job)? {
        return Ok(());
    }
    db.prepare_cached("INSERT OR IGNORE INTO store_tenants (tenant) VALUES (?1)")?.execute([tenant])?;
    let [enqueued_at, due, latest] = [job.enqueued_at, job.due, job.latest].map(Time::millis);
    db.prepare_cached(
        "INSERT INTO store_jobs (tenant, id, queue, body, lane, merge_key, enqueued_at, due, latest)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?
    .execute(params![
        tenant,
        id,
        job.queue.as_str(),
        job.body,
        job.lane,
        job.merge_key,
        enqueued_at,
        due,
        latest
    ])?;
    Ok(())
}

/// True if a waiting job took this one in.
fn merge(db: &Connection, tenant: &str, job: &NewJob) -> Result<bool> {
    let Some(merge_key) = &job.merge_key else { return Ok(false) };
    let mut statement = db.prepare_cached(
        "SELECT sequence, due, latest FROM store_jobs
         WHERE tenant = ?1 AND merge_key = ?2 AND state = 'waiting' AND attempts = 0 ORDER BY sequence LIMIT 1",
    )?;
    let waiting = statement.query_row([tenant, merge_key], |row| {
        let window = Window { due: Time::from_millis(row.get(1)?), latest: Time::from_millis(row.get(2)?) };
        Ok((row.get(0)?, window))
    });
    let Some((sequence, window)) = waiting.optional()? else { return Ok(false) };
    let Window { due, latest } = window.merge(Window { due: job.due, latest: job.latest });
    let mut update = db.prepare_cached("UPDATE store_jobs SET due = ?2, latest = ?3 WHERE sequence = ?1")?;
    update.execute([sequence, due.millis(), latest.millis()])?;
    Ok(true)
}

pub(crate) fn jobs(db: &Connection, tenant: Option<&TenantId>) -> Result<Vec<Job>> {
    let whose = if tenant.is_some() { "tenant = ?1" } else { "?1 IS NULL" };
    let sql = format!("SELECT {JOB_COLUMNS} FROM store_jobs WHERE {whose} ORDER BY enqueued_at, tenant, sequence");
    db.prepare_cached(&sql)?.query_and_then([tenant.map(TenantId::as_str)], job)?.collect()
}

pub(crate) fn revive(db: &Connection, tenant: &TenantId, job: JobId, now: Time) -> Result<bool> {
    let changed = db.execute(
        "UPDATE store_jobs SET state = 'waiting', attempts = 0, due = ?3, latest = ?3
         WHERE tenant = ?1 AND id = ?2 AND state = 'dead'",
        params![tenant.as_str(), job.to_string(), now.millis()],
    )?;
    Ok(changed > 0)
}

pub(crate) fn tenants(db: &Connection) -> Result<Vec<TenantId>> {
    let mut statement = db.prepare_cached("SELECT tenant FROM store_tenants ORDER BY tenant")?;
    statement.query_and_then([], |row| Ok(parse_tenant(&row.get::<_, String>(0)?)?))?.collect()
}

/// Reads [`JOB_COLUMNS`].
pub(crate) fn job(row: &Row) -> Result<Job> {
    let text = |column| row.get::<_, String>(column);
    Ok(Job {
        id: parse_job_id(&text(0)?)?,
        tenant: parse_tenant(&text(1)?)?,
        queue: text(2)?.parse()?,
        body: text(3)?,
        state: text(4)?.parse()?,
        attempts: row.get(5)?,
        enqueued_at: Time::from_millis(row.get(6)?),
        due: Time::from_millis(row.get(7)?),
        last_error: row.get(8)?,
    })
}
