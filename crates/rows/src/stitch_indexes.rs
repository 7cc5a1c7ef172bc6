//! The indexes that a stitcher saves for the next one. They are outside the record: no result depends on them, and
//! without them the whole tenant is derived.

use std::io::{self, BufWriter};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use selvage_domain::{Digest, Revision};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_storage::{Effect, Expect, Page, Select, Table, TableKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::stored::{Catalogued, Snapshot, Stored, put};

const PART_BYTES: usize = 1024 * 1024;

/// One engine's indexes, as JSON in a zstd frame. Its checksum also tells of parts from two savings.
pub struct SavedIndexes {
    pub name: &'static str,
    pub label: IndexLabel,
    packed: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexLabel {
    /// Of the graph that they index.
    pub revision: Revision,
    /// Of the release, the epoch, the settings and that revision's manifest.
    pub basis: Digest,
}

#[derive(Serialize, Deserialize)]
pub struct IndexPart {
    key: String,
    label: IndexLabel,
    /// In Base64.
    packed: String,
}

impl Stored for IndexPart {
    const TABLE: &Table = &Table { name: "stitch_indexes", kind: TableKind::Records, indexes: &[] };

    fn key(&self) -> String {
        self.key.clone()
    }
}

impl SavedIndexes {
    pub fn pack(name: &'static str, label: IndexLabel, indexes: &impl Serialize) -> io::Result<Self> {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
        encoder.include_checksum(true)?;
        let mut writer = BufWriter::with_capacity(PART_BYTES, encoder);
        serde_json::to_writer(&mut writer, indexes)?;
        Ok(Self { name, label, packed: writer.into_inner()?.finish()? })
    }

    pub fn unpack<T: DeserializeOwned>(self) -> io::Result<T> {
        let json = String::from_utf8(zstd::decode_all(self.packed.as_slice())?).map_err(io::Error::other)?;
        Ok(serde_json::from_str(&json)?)
    }

    /// `None` if there are none, or a part cannot be read.
    #[boxed]
    pub async fn load(snapshot: &Snapshot, name: &'static str) -> Result<Option<Self>> {
        let (all, page) = (parts_of(name), Page::first(usize::MAX));
        let (mut label, mut packed) = (None, Vec::new());
        for record in snapshot.store.records(&snapshot.tenant, IndexPart::TABLE, &all, &page).await? {
            match IndexPart::from_json(&record.body) {
                Ok(part) if BASE64_STANDARD.decode_vec(&part.packed, &mut packed).is_ok() => {
                    label.get_or_insert(part.label);
                }
                _ => return Ok(None),
            }
        }
        Ok(label.map(|label| Self { name, label, packed }))
    }

    /// Replaces those of the same name. Call it under the tenant's lease.
    #[boxed]
    pub async fn save(&self, snapshot: &Snapshot) -> Result<()> {
        let (Snapshot { store, tenant, .. }, Self { name, label, packed }) = (snapshot, self);
        let mut last = None;
        for (number, bytes) in packed.chunks(PART_BYTES).enumerate() {
            let part =
                IndexPart { key: format!("{name}/{number:06}"), label: *label, packed: BASE64_STANDARD.encode(bytes) };
            store.commit(tenant, &[put(&part, Expect::Anything)?]).await?;
            last = Some(part.key);
        }
        delete(snapshot, &parts_of(name), last).await
    }

    #[boxed]
    pub async fn discard(snapshot: &Snapshot) -> Result<()> {
        delete(snapshot, &Select::All, None).await
    }
}

fn parts_of(name: &str) -> Select {
    Select::Prefixes(vec![format!("{name}/")])
}

async fn delete(Snapshot { store, tenant, .. }: &Snapshot, select: &Select, after: Option<String>) -> Result<()> {
    for record in store.records(tenant, IndexPart::TABLE, select, &Page { after, ..Page::first(usize::MAX) }).await? {
        store.commit(tenant, &[Effect::Delete(IndexPart::TABLE, record.key)]).await?;
    }
    Ok(())
}
