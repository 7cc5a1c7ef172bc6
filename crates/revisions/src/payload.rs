//! The bytes of a scan, kept exactly as they were sent.
//!
//! They are cut where their content suggests, not at fixed offsets, so an hourly scan of an unchanged estate adds
//! little more than the chunk that holds its header.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::io::Read;

use fastcdc::v2020::StreamCDC;
use itertools::Itertools as _;
use selvage_domain::scan::{Limits, ValidScan};
use selvage_domain::{Digest, TenantId, Time};
use selvage_storage::{Store, StoreError};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::error::{Error, Result};

const KIB: usize = 1024;
const CHUNKS_PER_CALL: usize = 64;
const ZSTD_LEVEL: i32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload {
    pub sha256: Digest,
    pub bytes: u64,
    /// The blob that lists the chunks' digests in order.
    index: Digest,
}

impl Payload {
    /// Blocks while it reads and compresses.
    pub async fn keep(store: &dyn Store, tenant: &TenantId, body: impl Read) -> Result<Self> {
        let (mut whole, mut bytes, mut index) = (Sha256::new(), 0, Vec::new());
        for batch in &chunks(body).chunks(CHUNKS_PER_CALL) {
            let mut chunks = BTreeMap::new();
            for chunk in batch {
                let data = chunk?;
                let digest = Digest::of(&data);
                whole.update(&data);
                bytes += data.len() as u64;
                index.extend_from_slice(digest.as_bytes());
                chunks.insert(digest, data);
            }
            put_new(store, tenant, chunks).await?;
        }
        let payload = Self { sha256: <[u8; 32]>::from(whole.finalize()).into(), bytes, index: Digest::of(&index) };
        put_new(store, tenant, [(payload.index, index)].into()).await?;
        Ok(payload)
    }

    /// Describes a body that is only being previewed. It cannot be opened.
    pub fn unkept(body: impl Read) -> Result<Self> {
        let (mut whole, mut bytes) = (Sha256::new(), 0);
        for chunk in chunks(body) {
            let data = chunk?;
            whole.update(&data);
            bytes += data.len() as u64;
        }
        Ok(Self { sha256: <[u8; 32]>::from(whole.finalize()).into(), bytes, index: Digest::of([]) })
    }

    /// Holds only the compressed chunks in memory. Each is checked against its digest as it is read.
    pub async fn open(&self, store: &dyn Store, tenant: &TenantId) -> Result<impl Read + use<>> {
        Chunks::fetch(store, tenant, &self.digests(store, tenant).await?).await
    }

    /// Gives another store the chunks that it lacks.
    pub async fn copy(&self, from: &dyn Store, to: &dyn Store, tenant: &TenantId) -> Result<()> {
        let digests = self.digests(from, tenant).await?.into_iter().chain([self.index]).unique().collect_vec();
        for batch in digests.chunks(CHUNKS_PER_CALL) {
            let missing = to.missing_blobs(tenant, batch).await?;
            to.put_blobs(tenant, Chunks::fetch(from, tenant, &missing).await?.compressed.collect()).await?;
        }
        Ok(())
    }

    /// The blobs of these payloads, each once. Those that list the chunks come last, so deleting them in this order can be
    /// cut short and done again. A payload whose list has gone has none.
    pub async fn blobs_of(payloads: &[Self], store: &dyn Store, tenant: &TenantId) -> Result<Vec<Digest>> {
        let (lists, mut chunks) =
            (payloads.iter().map(|payload| payload.index).unique().collect_vec(), BTreeSet::new());
        for batch in lists.chunks(CHUNKS_PER_CALL) {
            for list in store.blobs(tenant, batch).await?.into_iter().flatten() {
                let list = zstd::decode_all(list.as_slice()).map_err(corrupt)?;
                chunks.extend(list.as_chunks::<32>().0.iter().copied().map(Digest::from));
            }
        }
        Ok(chunks.into_iter().chain(lists).collect())
    }

    async fn digests(&self, store: &dyn Store, tenant: &TenantId) -> Result<Vec<Digest>> {
        let mut index = Vec::new();
        Chunks::fetch(store, tenant, &[self.index]).await?.read_to_end(&mut index).map_err(corrupt)?;
        Ok(index.as_chunks::<32>().0.iter().copied().map(Digest::from).collect())
    }

    /// The scan passed the limits and the clock check when it was accepted, so neither applies again.
    pub async fn scan(&self, store: &dyn Store, tenant: &TenantId) -> Result<ValidScan> {
        ValidScan::read(self.open(store, tenant).await?, Limits::NONE, Time::from_millis(i64::MAX)).map_err(corrupt)
    }
}

fn chunks(body: impl Read) -> impl Iterator<Item = Result<Vec<u8>>> {
    StreamCDC::new(body, 16 * KIB, 64 * KIB, 256 * KIB)
        .map(|chunk| chunk.map(|chunk| chunk.data).map_err(|error| Error::internal("read the scan back", error)))
}

async fn put_new(store: &dyn Store, tenant: &TenantId, chunks: BTreeMap<Digest, Vec<u8>>) -> Result<()> {
    let missing = store.missing_blobs(tenant, &chunks.keys().copied().collect_vec()).await?;
    let compress = |digest: Digest| Ok((digest, zstd::bulk::compress(&chunks[&digest], ZSTD_LEVEL)?));
    let blobs: io::Result<Vec<_>> = missing.into_iter().map(compress).collect();
    Ok(store.put_blobs(tenant, blobs.map_err(|error| Error::internal("compress the scan", error))?).await?)
}

fn corrupt(error: impl std::fmt::Display) -> Error {
    StoreError::Corrupt(format!("a stored scan: {error}")).into()
}

struct Chunks {
    compressed: std::vec::IntoIter<(Digest, Vec<u8>)>,
    current: io::Cursor<Vec<u8>>,
}

impl Chunks {
    async fn fetch(store: &dyn Store, tenant: &TenantId, digests: &[Digest]) -> Result<Self> {
        let mut compressed = Vec::with_capacity(digests.len());
        for batch in digests.chunks(CHUNKS_PER_CALL) {
            for (&digest, blob) in batch.iter().zip(store.blobs(tenant, batch).await?) {
                compressed.push((digest, blob.ok_or_else(|| corrupt(format_args!("chunk {digest} is missing")))?));
            }
        }
        Ok(Self { compressed: compressed.into_iter(), current: io::Cursor::default() })
    }
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64
            && let Some((digest, blob)) = self.compressed.next()
        {
            let data = zstd::decode_all(blob.as_slice())?;
            if Digest::of(&data) != digest {
                return Err(io::Error::other(format!("chunk {digest} does not match its hash")));
            }
            self.current = io::Cursor::new(data);
        }
        self.current.read(buffer)
    }
}
