//! Reads a file's JSON values as a stream, within the limits.

use std::cell::RefCell;
use std::fmt;
use std::io::{self, Read};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::limits::{self, Meter, Metered};
use super::{ImportError, Input, cause};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

impl Input {
    /// At least one. A file holds several when a loop appended the output of several calls to it.
    pub(crate) fn values(&self) -> Result<Vec<Value>, ImportError> {
        let (meter, place) = (Meter::default(), RefCell::default());
        let (mut text, mut values) = (meter.watch(self.reader()?), Vec::new());
        let not_json = |reason| ImportError::NotJson { file: self.name.clone(), reason };
        while let Some(first) = next_value(&mut text).map_err(|error| self.stopped(&meter, "", &error))? {
            // `--query` can leave a policy as one string, or `null` for no results.
            if !matches!(first, b'{' | b'[' | b'"' | b'n') {
                return Err(not_json(match values.is_empty() {
                    true => cause::of_text(&self.start()?).unwrap_or(cause::OTHER_TEXT).to_owned(),
                    false => cause::of_trailing_text(first, &meter.position()),
                }));
            }
            let seed = Seed { meter: &meter, place: &place, depth: 0, level: Level::Reply };
            match seed.deserialize(&mut serde_json::Deserializer::from_reader(&mut text)) {
                Ok(value) => values.push(value),
                Err(error) if error.is_io() || meter.passed().is_some() => {
                    return Err(self.stopped(&meter, &place.take().to_string(), &error.into()));
                }
                Err(error) => {
                    let known = cause::of_text(&self.start()?).filter(|_| values.is_empty()).map(str::to_owned);
                    return Err(not_json(known.unwrap_or_else(|| cause::of_syntax(&error, &meter, &place.take()))));
                }
            }
        }
        if values.is_empty() { Err(not_json("the file is empty".to_owned())) } else { Ok(values) }
    }

    /// For a read that failed, or that met a limit.
    pub(super) fn stopped(&self, meter: &Meter, place: &str, error: &io::Error) -> ImportError {
        match meter.passed() {
            Some(limit) if place.is_empty() => self.invalid(limit.to_string()),
            Some(limit) => self.invalid(format!("{place}: {limit}")),
            None => self.unreadable(error),
        }
    }
}

/// The first byte of the next value. Each reply that was appended can have a byte-order mark of its own.
fn next_value(text: &mut Metered<'_, impl Read>) -> io::Result<Option<u8>> {
    while text.peek()?.is_some_and(|byte| byte.is_ascii_whitespace() || BYTE_ORDER_MARK.contains(&byte)) {
        text.read_exact(&mut [0])?;
    }
    text.peek()
}

/// The record in which reading stopped. It is filled in from the inside, as the error passes.
#[derive(Default)]
pub(super) struct Place {
    path: String,
    id: Option<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let root = if self.path.starts_with('[') { "$" } else { "" };
        write!(f, "{root}{}", self.path.trim_start_matches('.'))?;
        self.id.iter().try_for_each(|id| write!(f, " ({id})"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    /// A whole reply, or a field of one. If it is a list, it is one of records.
    Reply,
    /// An item of such a list.
    Record,
    /// An item of a list inside a record. If it is an object, it has a record's limit to itself.
    Member,
    Inner,
}

#[derive(Clone, Copy)]
struct Seed<'a> {
    meter: &'a Meter,
    place: &'a RefCell<Place>,
    depth: usize,
    level: Level,
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if self.level == Level::Record || self.depth == 0 {
            self.meter.count_record().map_err(Error::custom)?;
        }
        self.meter.count_value(self.depth).map_err(Error::custom)?;
        deserializer.deserialize_any(self)
    }
}

impl Seed<'_> {
    fn inside(self, level: Level) -> Self {
        Self { depth: self.depth + 1, level, ..self }
    }

    fn stop_at(self, step: fmt::Arguments<'_>) {
        if self.level == Level::Reply {
            self.place.borrow_mut().path.insert_str(0, &step.to_string());
        }
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let inside = self.inside(if self.level == Level::Reply { Level::Record } else { Level::Member });
        let mut items = Vec::new();
        loop {
            match list.next_element_seed(inside) {
                Ok(Some(item)) => items.push(item),
                Ok(None) => break,
                Err(error) => {
                    self.stop_at(format_args!("[{}]", items.len()));
                    return Err(error);
                }
            }
        }
        if self.level == Level::Reply {
            self.meter.end_record();
        }
        items.shrink_to_fit();
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        self.meter.count_object().map_err(Error::custom)?;
        // Resource Graph's table has its rows one level down.
        let inside =
            self.inside(if self.level == Level::Reply && self.depth < 2 { Level::Reply } else { Level::Inner });
        let outer = (self.level == Level::Member).then(|| self.meter.start_part(false));
        let mut fields = Map::new();
        let error = loop {
            let name = match object.next_key::<String>() {
                Ok(Some(name)) => name,
                Ok(None) => {
                    outer.into_iter().for_each(|outer| self.meter.resume(outer));
                    return Ok(fields.into());
                }
                Err(error) => break error,
            };
            let own = limits::is_bulk(&name).then(|| self.meter.start_part(true));
            let value = object.next_value_seed(inside);
            own.into_iter().for_each(|own| self.meter.resume(own));
            match value {
                Ok(value) => _ = fields.insert(name, value),
                Err(error) => {
                    self.stop_at(format_args!(".{:.60}", name.escape_debug().to_string()));
                    break error;
                }
            }
        };
        if self.level == Level::Record {
            self.place.borrow_mut().id = cause::record_id(&fields).map(str::to_owned);
        }
        Err(error)
    }
}
