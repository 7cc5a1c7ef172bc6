//! How keys, index values and bodies are kept in a row. All three forms are part of the format, and never change in it.

use std::cell::RefCell;
use std::io;
use std::sync::LazyLock;

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use selvage_domain::Digest;
use zstd::bulk::{Compressor, Decompressor};
use zstd::dict::{DecoderDictionary, EncoderDictionary};

/// The first byte of each run of bytes that shares a symbol. A run of several takes a second symbol to tell them apart.
/// So a hexadecimal digit takes five bits, and keys, which are mostly ids, keep their order.
const RUNS: &[u8; 28] = b"\x00\x1f-./0123456789:Yabcdefg\x86\xa5\xc4\xe3";
const SYMBOL_BITS: u32 = 5;
/// Sorts after every key, since no run has the last symbol.
pub(crate) const AFTER_ALL_KEYS: &[u8] = &[0xff];
/// An index only finds equal values, so a hash will do.
const INDEX_VALUE_BYTES: usize = 10;

/// Text that bodies often have, which is what lets one small row compress. A body need have none of it.
const VOCABULARY: &[u8] = include_bytes!("vocabulary.txt");
const ZSTD_LEVEL: i32 = 1;
static TO_WRITE: LazyLock<EncoderDictionary> = LazyLock::new(|| EncoderDictionary::copy(VOCABULARY, ZSTD_LEVEL));
static TO_READ: LazyLock<DecoderDictionary> = LazyLock::new(|| DecoderDictionary::copy(VOCABULARY));

thread_local! {
    static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) };
    static DECOMPRESSOR: RefCell<Option<Decompressor<'static>>> = const { RefCell::new(None) };
}

pub(crate) struct Key<T>(pub(crate) T);

pub(crate) struct IndexValue<T>(pub(crate) Option<T>);

pub(crate) struct Body<T>(pub(crate) T);

impl<T: AsRef<str>> ToSql for Key<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        pack_key(self.0.as_ref()).to_sql(to)
    }
}

impl FromSql for Key<String> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let text = unpack_key(value.as_blob()?).ok_or(FromSqlError::InvalidType)?;
        String::from_utf8(text).map(Self).map_err(FromSqlError::other)
    }
}

impl<T: AsRef<str>> ToSql for IndexValue<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let hash = |text: &T| Digest::of(text.as_ref()).as_bytes()[..INDEX_VALUE_BYTES].to_vec();
        self.0.as_ref().map(hash).to_sql(to)
    }
}

impl<T: AsRef<str>> ToSql for Body<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let packed = COMPRESSOR.with_borrow_mut(|kept| {
            let compressor = kept.take().map_or_else(|| Compressor::with_prepared_dictionary(&TO_WRITE), Ok)?;
            kept.insert(compressor).compress(self.0.as_ref().as_bytes())
        });
        packed.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(to)
    }
}

impl FromSql for Body<String> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let packed = value.as_blob()?;
        let text = DECOMPRESSOR.with_borrow_mut(|kept| {
            let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
            // A damaged row must not ask for more memory than SQLite lets a value have.
            let size = size.filter(|&size| size < 1 << 30).ok_or_else(|| io::Error::other("it is no packed row"))?;
            let decompressor = kept.take().map_or_else(|| Decompressor::with_prepared_dictionary(&TO_READ), Ok)?;
            kept.insert(decompressor).decompress(packed, size as usize)
        });
        String::from_utf8(text.map_err(FromSqlError::other)?).map(Self).map_err(FromSqlError::other)
    }
}

/// Symbols count from 1, so the zeros that fill the last byte sort a key before those that go on from it.
pub(crate) fn pack_key(key: &str) -> Vec<u8> {
    static RUN_OF: LazyLock<[u8; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| RUNS.partition_point(|&it| usize::from(it) <= byte) as u8 - 1));
    let (mut packed, mut pending, mut bits) = (Vec::with_capacity(key.len()), 0_u32, 0);
    let mut push = |symbol: u8| {
        (pending, bits) = (pending << SYMBOL_BITS | u32::from(symbol + 1), bits + SYMBOL_BITS);
        if bits >= 8 {
            bits -= 8;
            packed.push((pending >> bits) as u8);
        }
    };
    for byte in key.bytes() {
        let run = RUN_OF[usize::from(byte)];
        push(run);
        if is_shared(run.into()) {
            push(byte - RUNS[usize::from(run)]);
        }
    }
    packed.extend((bits > 0).then(|| (pending << (8 - bits)) as u8));
    packed
}

fn unpack_key(packed: &[u8]) -> Option<Vec<u8>> {
    let (mut bytes, mut pending, mut bits) = (packed.iter(), 0_u32, 0);
    let mut next = || {
        if bits < SYMBOL_BITS {
            (pending, bits) = (pending << 8 | u32::from(*bytes.next()?), bits + 8);
        }
        bits -= SYMBOL_BITS;
        ((pending >> bits) as u8 & 0x1f).checked_sub(1)
    };
    let mut key = Vec::with_capacity(packed.len() * 8 / 5);
    while let Some(run) = next().map(usize::from) {
        key.push(RUNS.get(run)?.checked_add(if is_shared(run) { next()? } else { 0 })?);
    }
    Some(key)
}

fn is_shared(run: usize) -> bool {
    RUNS.get(run + 1).is_none_or(|&next| next - RUNS[run] > 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_come_back_and_keep_their_order() {
        let letters = ('\0'..='\u{100}').chain(['\u{7ff}', '€', char::MAX]).map(String::from);
        let pairs = |first: String| ["", "\0", "0", "f", "g", "00000000", "é"].map(|rest| format!("{first}{rest}"));
        let mut keys: Vec<_> = letters.chain([String::new()]).flat_map(pairs).collect();
        keys.sort();
        keys.dedup();
        let packed: Vec<_> = keys.iter().map(|key| pack_key(key)).collect();
        assert!(packed.is_sorted_by(|a, b| a < b) && packed.iter().all(|key| key.as_slice() < AFTER_ALL_KEYS));
        for (key, packed) in keys.iter().zip(&packed) {
            assert_eq!(unpack_key(packed).unwrap(), key.as_bytes());
        }
        assert_eq!(pack_key(&"0123456789abcdef".repeat(2)).len(), 20);
    }

    #[test]
    fn the_vocabulary_never_changes() {
        assert_eq!(
            Digest::of(VOCABULARY).to_string(),
            "7e5ed306d49004cc929e6000fa9794e529363b914848de6e78502ec0c4259bca"
        );
    }
}
