//! Tells a scan from a native export without reading it whole.

use std::fmt;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

/// How much of a file's start [`is_scan`] needs.
pub const SHAPE_BYTES: usize = 64 * 1024;

const SCAN_FIELDS: [&str; 10] = [
    "syncId",
    "connectorId",
    "connectorType",
    "connectorVersion",
    "scannedAt",
    "scanDurationMs",
    "scanScope",
    "nodes",
    "edges",
    "evidence",
];

/// Whether a file that starts with these bytes is meant as a scan, valid or not: an object with a scan's field.
pub fn is_scan(start: &[u8]) -> bool {
    let start = start.get(..SHAPE_BYTES).unwrap_or(start);
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(start);
    let mut found = false;
    // The parser fails where the bytes are cut off, by which time the answer is known.
    let _ = serde_json::Deserializer::from_reader(text).deserialize_map(FindScanField(&mut found));
    found
}

struct FindScanField<'a>(&'a mut bool);

impl<'de> Visitor<'de> for FindScanField<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(field) = fields.next_key::<String>()? {
            if SCAN_FIELDS.contains(&field.as_str()) {
                *self.0 = true;
                break;
            }
            fields.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_top_level_scan_field_makes_a_scan() {
        assert!(is_scan(b"\xEF\xBB\xBF{\"run\": {}, \"nodes\": [{\"nodeId\": \"cut of"));
        assert!(!is_scan(br#"{"value": [{"nodes": []}]}"#));
        assert!(!is_scan(b"name,email"));
    }
}
