//! Bytes that are named by their digest.

use rusqlite::{Connection, OptionalExtension, params};
use selvage_domain::{Digest, TenantId};

use crate::failure::Result;

pub(crate) fn missing(db: &Connection, tenant: &TenantId, digests: &[Digest]) -> Result<Vec<Digest>> {
    let mut statement = db.prepare_cached("SELECT 1 FROM store_blobs WHERE tenant = ?1 AND digest = ?2")?;
    let mut missing = Vec::new();
    for digest in digests {
        if !statement.exists(params![tenant.as_str(), digest.as_bytes()])? {
            missing.push(*digest);
        }
    }
    Ok(missing)
}

pub(crate) fn put(db: &Connection, tenant: &TenantId, blobs: &[(Digest, Vec<u8>)]) -> Result<()> {
    let mut statement =
        db.prepare_cached("INSERT OR IGNORE INTO store_blobs (tenant, digest, bytes) VALUES (?, ?, ?)")?;
    for (digest, bytes) in blobs {
        statement.execute(params![tenant.as_str(), digest.as_bytes(), bytes])?;
    }
    Ok(())
}

pub(crate) fn delete(db: &Connection, tenant: &TenantId, digests: &[Digest]) -> Result<()> {
    let mut statement = db.prepare_cached("DELETE FROM store_blobs WHERE tenant = ?1 AND digest = ?2")?;
    for digest in digests {
        statement.execute(params![tenant.as_str(), digest.as_bytes()])?;
    }
    Ok(())
}

pub(crate) fn get(db: &Connection, tenant: &TenantId, digests: &[Digest]) -> Result<Vec<Option<Vec<u8>>>> {
    let mut statement = db.prepare_cached("SELECT bytes FROM store_blobs WHERE tenant = ?1 AND digest = ?2")?;
    let blob = |digest: &Digest| {
        Ok(statement.query_row(params![tenant.as_str(), digest.as_bytes()], |row| row.get(0)).optional()?)
    };
    digests.iter().map(blob).collect()
}
