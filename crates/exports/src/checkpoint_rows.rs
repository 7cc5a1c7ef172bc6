//! The rows that stood at a pruned tenant's horizon, each with the revision that wrote it.

use selvage_domain::Revision;
use selvage_revisions::error::{Error, Result};
use selvage_rows::catalogue::{self, checkpointed_tables};
use selvage_rows::stored::Snapshot;
use selvage_storage::{Version, Write};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    table: String,
    key: String,
    since: Revision,
    body: String,
}

/// Hands them over a file at a time.
pub(crate) async fn write(horizon: &Snapshot, mut emit: impl AsyncFnMut(Vec<u8>) -> Result<()>) -> Result<()> {
    for table in checkpointed_tables() {
        let mut rows = horizon.stored(table);
        while let Some(batch) = rows.next().await? {
            let mut file = Vec::new();
            for Version { key, body, valid_from: since, .. } in batch {
                let line = Line { table: table.name.to_owned(), key, since, body };
                serde_json::to_writer(&mut file, &line).map_err(|error| Error::internal("write a row", error))?;
                file.push(b'\n');
            }
            emit(file).await?;
        }
    }
    Ok(())
}

pub fn read(file: &[u8]) -> impl Iterator<Item = Result<(Revision, Write)>> {
    serde_json::Deserializer::from_slice(file).into_iter().map(|line| {
        let Line { table, key, since, body } = line.map_err(|error| Error::internal("read a row", error))?;
        Ok((since, catalogue::rewrite(&table, key, Some(body))?))
    })
}
