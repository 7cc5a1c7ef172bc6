//! Bytes that are named by their digest.

use std::collections::{HashMap, HashSet};

use futures::TryStreamExt;
use mongodb::Database;
use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{Binary, Document, doc};
use mongodb::error::{ErrorKind, InsertManyError};
use selvage_domain::{Digest, TenantId};
use serde::Deserialize;

use crate::failure::Result;
use crate::schema::BLOBS;

const DUPLICATE_KEY: i32 = 11000;
/// Keeps a query far below the size limit of a document.
const DIGESTS_PER_QUERY: usize = 10_000;

pub(crate) async fn missing(db: &Database, tenant: &TenantId, digests: &[Digest]) -> Result<Vec<Digest>> {
    let found = find(db, tenant, digests, doc! { "_id": 0, "digest": 1 }).await?;
    let present: HashSet<_> = found.into_iter().map(|blob| blob.digest).collect();
    Ok(digests.iter().filter(|digest| !present.contains(digest)).copied().collect())
}

pub(crate) async fn get(db: &Database, tenant: &TenantId, digests: &[Digest]) -> Result<Vec<Option<Vec<u8>>>> {
    let found = find(db, tenant, digests, doc! { "_id": 0, "digest": 1, "bytes": 1 }).await?;
    let found: HashMap<_, _> = found.into_iter().filter_map(|blob| Some((blob.digest, blob.bytes?.bytes))).collect();
    Ok(digests.iter().map(|digest| found.get(digest).cloned()).collect())
}

pub(crate) async fn put(db: &Database, tenant: &TenantId, blobs: Vec<(Digest, Vec<u8>)>) -> Result<()> {
    if blobs.is_empty() {
        return Ok(());
    }
    let blobs = blobs.into_iter().map(|(digest, bytes)| {
        let bytes = Binary { subtype: BinarySubtype::Generic, bytes };
        doc! { "tenant": tenant.as_str(), "digest": digest.to_string(), "bytes": bytes }
    });
    match db.collection::<Document>(BLOBS).insert_many(blobs).ordered(false).await {
        Err(error) if !only_duplicates(&error.kind) => Err(error.into()),
        _ => Ok(()),
    }
}

pub(crate) fn having(tenant: &TenantId, digests: &[Digest]) -> Document {
    doc! { "tenant": tenant.as_str(), "digest": { "$in": Vec::from_iter(digests.iter().map(Digest::to_string)) } }
}

fn only_duplicates(error: &ErrorKind) -> bool {
    matches!(error, ErrorKind::InsertMany(InsertManyError { write_errors: Some(errors), write_concern_error: None, .. })
        if errors.iter().all(|error| error.code == DUPLICATE_KEY))
}

async fn find(db: &Database, tenant: &TenantId, digests: &[Digest], fields: Document) -> Result<Vec<Blob>> {
    let mut found = Vec::new();
    for digests in digests.chunks(DIGESTS_PER_QUERY) {
        let cursor = db.collection::<Blob>(BLOBS).find(having(tenant, digests)).projection(fields.clone()).await?;
        found.extend(cursor.try_collect::<Vec<_>>().await?);
    }
    Ok(found)
}

#[derive(Deserialize)]
struct Blob {
    digest: Digest,
    bytes: Option<Binary>,
}
