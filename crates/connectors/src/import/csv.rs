//! Reads a CSV file as records whose fields are its columns. Every cell is text, and a blank one is empty text.

use std::io::Read;

use csv::{ErrorKind, ReaderBuilder, StringRecord};
use itertools::Itertools;
use serde_json::{Map, Value};

use super::limits::{self, Meter};
use super::{ImportError, Input, cause};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// As [`plain`] spells them. The header is the first row that has one, so that a title above it is passed over.
const ID_COLUMNS: [&str; 2] = ["sysid", "objectid"];
const ROWS_ABOVE_HEADER: usize = 20;
const LONGEST_COLUMN_NAME: usize = 200;

/// `None` if the file, whose text begins with `start`, is not a table.
pub(super) fn read(input: &Input, start: &str) -> Result<Option<Vec<Value>>, ImportError> {
    let is_named = [".csv", ".tsv"].iter().any(|ending| input.name.to_lowercase().ends_with(ending));
    let is_json = start.starts_with(['{', '[']);
    if start.is_empty() || start.starts_with('<') || cause::is_binary(start) || (is_json && !is_named) {
        return Ok(None);
    }
    let first_rows = |separator| {
        let rows = reader(start.as_bytes(), separator).into_records().map_while(Result::ok);
        rows.filter(|row| !is_blank(row)).take(ROWS_ABOVE_HEADER + 1).collect_vec()
    };
    let has_header = |separator: &u8| first_rows(*separator).iter().any(is_header);
    let is_even =
        |rows: Vec<StringRecord>| rows.len() > 1 && rows[0].len() > 1 && rows.iter().map(StringRecord::len).all_equal();
    match SEPARATORS.into_iter().find(has_header) {
        Some(separator) => rows(input, separator).map(Some),
        None if is_json || cause::of_text(start).is_some() => Ok(None),
        None if is_named || SEPARATORS.into_iter().map(first_rows).any(is_even) => {
            Err(ImportError::NoIds { file: input.name.clone() })
        }
        None => Ok(None),
    }
}

/// A column's name without what people and tools change in it: case, spaces and underscores.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// As ServiceNow spells its fields, so that `Locked out` is `locked_out`.
fn field_name(column: &str) -> String {
    column.split_whitespace().join("_").to_lowercase()
}

fn rows(input: &Input, separator: u8) -> Result<Vec<Value>, ImportError> {
    let meter = Meter::default();
    let (mut header, mut rows) = (None::<Vec<String>>, Vec::new());
    for row in reader(meter.watch(input.reader()?), separator).into_records() {
        let row = row.map_err(|error| match error.kind() {
            ErrorKind::Utf8 { .. } => {
                input.invalid(format!("row {} is neither UTF-8 nor UTF-16. Save it as CSV UTF-8", rows.len() + 1))
            }
            _ => input.stopped(&meter, &meter.position(), &error.into()),
        })?;
        let at = |reason: &str| input.invalid(format!("line {}: {reason}", row.position().map_or(0, |it| it.line())));
        meter.count_record().and_then(|()| meter.count_object()).map_err(|limit| at(&limit.to_string()))?;
        match &header {
            _ if is_blank(&row) => {}
            None if is_header(&row) => {
                let names = cells(&row).map(field_name).collect_vec();
                if let Some(name) = names.iter().filter(|name| !name.is_empty()).duplicates_by(|it| plain(it)).next() {
                    return Err(at(&format!("two columns are named `{}`", name.escape_debug())));
                }
                header = Some(names);
            }
            None => {}
            // Each export that was appended has the header again.
            Some(names) if is_header(&row) && cells(&row).map(field_name).eq(names.iter().cloned()) => {}
            Some(names) => rows.push(record(names, &row).map_err(|reason| at(&reason))?.into()),
        }
        // The parser gives whole rows, so one bulk column lifts the limit of the next row.
        meter.start_part(header.iter().flatten().any(|name| limits::is_bulk(name)));
    }
    Ok(rows)
}

/// With too few cells or too many, there is no telling which column each belongs to.
fn record(names: &[String], row: &StringRecord) -> Result<Map<String, Value>, String> {
    let columns = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    if row.len() < columns || cells(row).skip(names.len()).any(|cell| !cell.is_empty()) {
        let count = row.len();
        return Err(format!(
            "the header has {columns} columns and this row has {count}. It is cut off, lacks a quote or is no record"
        ));
    }
    let named = names.iter().zip(cells(row)).filter(|(name, _)| !name.is_empty());
    Ok(named.map(|(name, cell)| (name.clone(), cell.into())).collect())
}

fn reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

/// A byte-order mark in the middle of a file hides the quote that opens its cell from the parser.
fn cells(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().map(|cell| cell.strip_prefix('\u{feff}').map_or(cell, |cell| cell.trim_matches('"')).trim())
}

fn is_blank(row: &StringRecord) -> bool {
    cells(row).all(str::is_empty)
}

fn is_header(row: &StringRecord) -> bool {
    cells(row).filter(|cell| !cell.is_empty()).count() > 1
        && cells(row).all(|cell| cell.len() <= LONGEST_COLUMN_NAME)
        && cells(row).any(|cell| ID_COLUMNS.contains(&plain(cell).as_str()))
}
