//! Reads ServiceNow's XML as the replies that its Table API would give for the same rows.

use std::io::{BufRead, BufReader};

use itertools::Itertools;
use quick_xml::events::Event;
use quick_xml::{Reader, escape};
use serde_json::{Map, Value, json};

use super::limits::{self, Meter, Part};
use super::{Document, ImportError, Input};
use crate::servicenow::{TABLE_FIELD, Table};

/// Those of a list's export, of `?XML`, of one record's export and of the Table API.
const ROOTS: [&str; 4] = ["unload", "xml", "record_update", "response"];

/// An element, while it is open and when it is a record.
#[derive(Default)]
struct Element {
    name: String,
    text: String,
    fields: Map<String, Value>,
    is_deletion: bool,
    /// Set for a bulk field: what the meter goes back to after it.
    outer: Option<Part>,
}

/// `None` if the file, whose text begins with `start`, is not ServiceNow's XML.
pub(super) fn read(input: &Input, start: &str) -> Result<Option<Vec<Document>>, ImportError> {
    if !start.starts_with('<') || !has_known_root(start) {
        return Ok(None);
    }
    let meter = Meter::default();
    let exports = exports(BufReader::new(meter.watch(input.reader()?)), &meter).map_err(|problem| {
        let problem = meter.passed().map_or_else(|| problem.to_owned(), |limit| limit.to_string());
        input.invalid(format!("{}: {problem}", meter.position()))
    })?;
    let sha256 = input.sha256()?;
    let document = |reply| Document::new(input.name.clone(), sha256, reply);
    Ok(Some(exports.into_iter().flat_map(|records| documents(records, document)).collect()))
}

fn has_known_root(start: &str) -> bool {
    let mut reader = Reader::from_str(start);
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => return ROOTS.iter().any(|it| it.as_bytes() == tag.name().0),
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
}

/// The records under each root, of which a file has several when exports were appended to it. The parser's own
/// messages are not passed on, since they quote the file.
fn exports(text: impl BufRead, meter: &Meter) -> Result<Vec<Vec<Element>>, &'static str> {
    const MALFORMED: &str = "it is not well-formed XML in UTF-8 or UTF-16";
    let (mut reader, mut buffer) = (Reader::from_reader(text), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    let (mut exports, mut records, mut open) = (Vec::new(), Vec::new(), Vec::<Element>::new());
    loop {
        buffer.clear();
        let text = match reader.read_event_into(&mut buffer).map_err(|_| MALFORMED)? {
            Event::Start(tag) => {
                let counted = if open.len() == 1 { meter.count_record().and(meter.count_object()) } else { Ok(()) };
                counted.and(meter.count_value(open.len())).map_err(|_| MALFORMED)?;
                let action = tag.try_get_attribute("action").map_err(|_| MALFORMED)?;
                let is_deletion = action.is_some_and(|action| action.value.eq_ignore_ascii_case(b"delete"));
                let name = String::from_utf8_lossy(tag.name().0).into_owned();
                let outer = limits::is_bulk(&name).then(|| meter.start_part(true));
                open.push(Element { name, is_deletion, outer, ..Element::default() });
                continue;
            }
            Event::End(_) => {
                let closed = open.pop().ok_or(MALFORMED)?;
                closed.outer.into_iter().for_each(|outer| meter.resume(outer));
                match &mut open[..] {
                    [] => exports.push(std::mem::take(&mut records)),
                    [_] => records.push(closed),
                    [.., parent] if closed.fields.is_empty() => {
                        _ = parent.fields.insert(closed.name, closed.text.into())
                    }
                    [.., parent] => _ = parent.fields.insert(closed.name, closed.fields.into()),
                }
                continue;
            }
            Event::Eof => return if open.is_empty() { Ok(exports) } else { Err("it is cut off") },
            Event::Text(text) => text.xml10_content().ok(),
            Event::CData(text) => text.xml10_content().ok(),
            Event::GeneralRef(name) => name
                .decode()
                .ok()
                .and_then(|name| Some(escape::unescape(&format!("&{name};")).ok()?.into_owned().into())),
            _ => continue,
        };
        let text = text.ok_or(MALFORMED)?;
        if let [_, _, .., field] = &mut open[..] {
            field.text.push_str(&text);
        }
    }
}

/// One for each table. An export can bring related rows of other tables, and names a row after the table that extends
/// the exported one.
fn documents(records: Vec<Element>, document: impl Fn(Value) -> Document) -> Vec<Document> {
    let (deleted, mut records): (Vec<_>, Vec<_>) = records.into_iter().partition(|record| record.is_deletion);
    let error = records.extract_if(.., |record| record.name == "error").next().map(|record| record.fields);
    let main = records.iter().find_map(|record| Table::named(&record.name));
    // The Table API names no table, so that is told as for its JSON.
    let unknown = records.first().map(|record| record.name.clone()).filter(|name| name != "result");
    let table_of = |record: &Element| {
        let table = Table::named(&record.name).or(main.filter(|main| main.fits(&record.fields)));
        table.map(|table| table.format.id)
    };
    let mut tables = records.into_iter().map(|record| (table_of(&record), Value::from(record.fields))).into_group_map();
    let others = tables.remove(&None).unwrap_or_default();
    let (table, rows, left_out) = match main.map(|main| main.format.id) {
        Some(main) => (Some(main.to_owned()), tables.remove(&Some(main)).unwrap_or_default(), others.len()),
        None => (unknown, others, 0),
    };
    let mut first = document(json!({TABLE_FIELD: table, "result": rows, "error": error}));
    first.remarks.skip("rows that the export marks as deleted", deleted.len());
    first.remarks.skip("rows of tables that are not read", left_out);
    let related = tables.into_iter().sorted_by_key(|(table, _)| *table).map(|(table, rows)| {
        let mut related = document(json!({TABLE_FIELD: table, "result": rows}));
        related.remarks.gap = Some("some of its rows only came with another table's export");
        related
    });
    [first].into_iter().chain(related).collect()
}
