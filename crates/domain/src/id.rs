//! Ids that are derived from content, and the revision counter.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::TenantId;

/// Defines a fixed-size id that is written as lower-case hex. Ids sort as their text does.
#[macro_export]
macro_rules! hex_id {
    ($(#[$doc:meta])* $name:ident, $bytes:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name([u8; $bytes]);

        impl Ord for $name {
            /// The first word nearly always decides, and comparing it needs no call to `memcmp`.
            #[inline]
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                let word = |id: &Self| id.0.first_chunk().copied().map(u64::from_be_bytes);
                word(self).cmp(&word(other)).then_with(|| self.0.cmp(&other.0))
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        impl $name {
            /// The leading bytes of a hash.
            pub fn from_hash(hasher: $crate::Hasher) -> Self {
                let hash = hasher.finish();
                Self(std::array::from_fn(|index| hash[index]))
            }

            pub fn as_bytes(&self) -> &[u8; $bytes] {
                &self.0
            }
        }

        impl From<[u8; $bytes]> for $name {
            fn from(bytes: [u8; $bytes]) -> Self {
                Self(bytes)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut text = [0; $bytes * 2];
                $crate::macro_support::hex::encode_to_slice(self.0, &mut text).map_err(|_| std::fmt::Error)?;
                f.pad(std::str::from_utf8(&text).map_err(|_| std::fmt::Error)?)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::InvalidId;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let mut bytes = [0; $bytes];
                $crate::macro_support::hex::decode_to_slice(text, &mut bytes)
                    .map_err(|_| $crate::InvalidId { digits: $bytes * 2 })?;
                Ok(Self(bytes))
            }
        }

        $crate::serde_as_text!($name, { "type": "string", "pattern": format!("^[0-9a-f]{{{}}}$", $bytes * 2) });
    };
}

/// Reads and writes a type through its `FromStr` and `Display`, with the given JSON Schema.
#[macro_export]
macro_rules! serde_as_text {
    ($name:ident, $schema:tt) => {
        const _: () = {
            use $crate::macro_support::{schemars, serde};

            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    serializer.collect_str(self)
                }
            }

            impl<'de> serde::Deserialize<'de> for $name {
                fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
                }
            }

            impl schemars::JsonSchema for $name {
                fn schema_name() -> std::borrow::Cow<'static, str> {
                    stringify!($name).into()
                }

                fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                    schemars::json_schema!($schema)
                }
            }
        };
    };
}

hex_id!(
    /// Names one record of one source system within a tenant.
    EntityId,
    16
);
hex_id!(
    /// Names one link made by one rule.
    CorrelationId,
    16
);
hex_id!(
    /// A whole SHA-256 hash.
    Digest,
    32
);

impl EntityId {
    pub fn new(tenant: &TenantId, source_system: &str, source_id: &str) -> Self {
        Self::from_hash(Hasher::new("entity").part(tenant.as_str()).part(source_system).part(source_id))
    }
}

impl Digest {
    /// The plain SHA-256 of some bytes, as `sha256sum` prints it.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The same, for more bytes than should be held at once.
    pub fn of_reader(mut reader: impl std::io::Read) -> std::io::Result<Self> {
        let (mut hash, mut buffer) = (Sha256::new(), vec![0; 64 * 1024]);
        loop {
            match reader.read(&mut buffer)? {
                0 => return Ok(Self(hash.finalize().into())),
                count => hash.update(&buffer[..count]),
            }
        }
    }
}

/// SHA-256 over length-prefixed parts, so that no two lists of parts share a hash.
#[derive(Clone)]
#[must_use]
pub struct Hasher(Sha256);

impl Hasher {
    /// `purpose` keeps ids of different kinds apart.
    pub fn new(purpose: &str) -> Self {
        Self(Sha256::new()).part(purpose)
    }

    pub fn part(mut self, part: impl AsRef<[u8]>) -> Self {
        self.push(part);
        self
    }

    pub fn push(&mut self, part: impl AsRef<[u8]>) {
        let part = part.as_ref();
        self.0.update((part.len() as u64).to_be_bytes());
        self.0.update(part);
    }

    pub fn finish(self) -> [u8; 32] {
        self.0.finalize().into()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected {digits} hexadecimal digits")]
pub struct InvalidId {
    pub digits: usize,
}

/// A point in a tenant's history. Revision 0 is the empty tenant, and each job publishes the next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Revision(pub u64);

impl Revision {
    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    #[must_use]
    pub fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    /// Text that sorts as the number does, for use in a row's key.
    pub fn sort_key(self) -> String {
        format!("{:012}", self.0)
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(tenant: &str, system: &str, source_id: &str) -> EntityId {
        EntityId::new(&tenant.parse().unwrap(), system, source_id)
    }

    #[test]
    fn moving_a_boundary_between_parts_changes_the_id() {
        assert_ne!(id("t", "ab", "c"), id("t", "a", "bc"));
    }

    #[test]
    fn tenants_never_share_an_id() {
        assert_ne!(id("a", "aws_iam", "x"), id("b", "aws_iam", "x"));
    }

    #[test]
    fn an_id_reads_back_from_its_text() {
        let id = id("t", "aws_iam", "x");
        assert_eq!(id.to_string().parse(), Ok(id));
        assert_eq!("abc".parse::<EntityId>(), Err(InvalidId { digits: 32 }));
    }
}
