//! One row of a table. Every value is text, and a reference is the `sys_id` that it points at.

use std::collections::BTreeMap;

use itertools::Itertools;
use selvage_connector_kit::{Record, ids};
use selvage_domain::EntityType;
use serde_json::Value;

use super::Table;
use crate::import::{Draft, ImportError, Listing, Page};

/// Where the Table API and a list's export stop by default, and the page size that is most often asked for.
const USUAL_LIMITS: [usize; 2] = [1000, 10_000];

const FLAGS: [&str; 8] = [
    "active",
    "admin_overrides",
    "elevated_privilege",
    "inherited",
    "inherits",
    "internal_integration_user",
    "locked_out",
    "web_service_access_only",
];

/// It holds only its table's listed columns.
pub(super) struct Row<'a> {
    pub(super) instance: &'a str,
    table: &'static Table,
    cells: BTreeMap<&'static str, String>,
    hidden: Vec<&'static str>,
}

/// The listing's rows. What cannot be used of them is counted.
pub(super) fn rows<'a>(
    listing: &'a Listing<'_>,
    table: &'static Table,
    draft: &mut Draft,
) -> Result<Vec<Row<'a>>, ImportError> {
    let pages: Vec<_> = listing.pages.iter().map(|page| read_page(listing, table, page)).try_collect()?;
    let count = pages.iter().map(Vec::len).sum::<usize>();
    // Pages overlap when rows are added between two calls.
    let mut rows = pages.into_iter().flatten().unique_by(|row| row.text("sys_id").to_lowercase()).collect_vec();
    (rows.len()..count).for_each(|_| draft.skip("rows that were given twice"));
    note_hidden_columns(table, &mut rows);
    for (row, column) in rows.iter().cartesian_product(table.references) {
        if !may_be_id(row.text(column)) {
            draft.skip(&format!("values of `{column}` that are no id"));
        }
    }
    Ok(rows)
}

/// The rows of another table that came from the same instance. That table's own listing reports their faults.
pub(super) fn beside<'a>(listing: &'a Listing<'_>, table: &'static Table) -> Result<Vec<Row<'a>>, ImportError> {
    let all: Vec<Value> = listing.rows_beside(&table.format)?;
    let mut rows = all.iter().filter_map(|fields| Row::read(listing, table, fields).ok()).collect_vec();
    note_hidden_columns(table, &mut rows);
    Ok(rows)
}

/// A saved page that stops at a limit looks like any other, so a shorter one has to follow it.
pub(super) fn limit_reached(listing: &Listing<'_>) -> Option<usize> {
    let size = listing.pages.iter().map(|page| page.document.record_count()).all_equal_value().ok()?;
    (USUAL_LIMITS.contains(&size) && !listing.is_live()).then_some(size)
}

fn read_page<'a>(listing: &'a Listing<'_>, table: &'static Table, page: &Page) -> Result<Vec<Row<'a>>, ImportError> {
    let read = |(index, fields)| {
        Row::read(listing, table, fields).map_err(|reason| page.document.invalid(format!("result[{index}]: {reason}")))
    };
    let rows: Vec<_> = page.document.rows.iter().enumerate().map(read).try_collect()?;
    // With the links left out, display values show only in that no reference looks like an id.
    let references = || rows.iter().cartesian_product(table.references).filter(|(row, it)| !row.text(it).is_empty());
    let is_id = |row: &Row<'_>, text| if is_sys_id(row.text("sys_id")) { is_sys_id(text) } else { may_be_id(text) };
    match references().next() {
        Some((_, column)) if !listing.is_live() && !references().any(|(row, it)| is_id(row, row.text(it))) => {
            Err(page.document.invalid(lost(column)))
        }
        _ => Ok(rows),
    }
}

/// ServiceNow leaves out of a row each field that the account may not read.
fn note_hidden_columns(table: &Table, rows: &mut [Row<'_>]) {
    let is_expected = |column: &&str| table.always_has(column) || rows.iter().any(|row| row.has(column));
    let expected = table.all_columns().filter(is_expected).collect_vec();
    for row in rows {
        row.hidden = expected.iter().copied().filter(|column| !row.has(column)).collect();
    }
}

impl<'a> Row<'a> {
    fn read(listing: &'a Listing<'_>, table: &'static Table, fields: &Value) -> Result<Self, String> {
        let lacks_value =
            |(_, field): &(_, &Value)| field.get("display_value").is_some() && field.get("value").is_none();
        if let Some((column, _)) = fields.as_object().into_iter().flatten().find(lacks_value) {
            return Err(lost(column));
        }
        let cell = |column: &'static str| Some((column, text(fields.get(column)?)?));
        let cells = table.all_columns().filter_map(cell).collect();
        let row = Self { instance: &listing.instance, table, cells, hidden: Vec::new() };
        if row.text("sys_id").is_empty() {
            return Err("it has no `sys_id`. Add that to sysparm_fields".to_owned());
        }
        row.damage().filter(|_| !listing.is_live()).map_or(Ok(row), Err)
    }

    /// What a spreadsheet does to a file that it saves again. Read as absent, a flag would enable a disabled user.
    fn damage(&self) -> Option<String> {
        if self.text("sys_id").contains("E+") {
            return Some(
                "a spreadsheet has made a number of its `sys_id`. Give the file as it was exported".to_owned(),
            );
        }
        let column = FLAGS.iter().find(|column| !self.text(column).is_empty() && self.flag(column).is_none())?;
        Some(format!("`{column}` is neither true nor false. Give the file as it was exported, or save it in English"))
    }

    /// Empty when the row lacks the column.
    pub(super) fn text(&self, column: &str) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub(super) fn has(&self, column: &str) -> bool {
        self.cells.contains_key(column)
    }

    /// Whether it lacks a column that the table is known to have. Its value is then unknown, and not empty.
    pub(super) fn hides(&self, column: &str) -> bool {
        self.hidden.contains(&column)
    }

    /// The first of several spellings that has a value.
    pub(super) fn first(&self, columns: &[&str]) -> Option<&str> {
        columns.iter().map(|column| self.text(column)).find(|text| !text.is_empty())
    }

    pub(super) fn flag(&self, column: &str) -> Option<bool> {
        match self.text(column).to_lowercase().as_str() {
            "true" | "yes" | "1" => Some(true),
            "false" | "no" | "0" => Some(false),
            _ => None,
        }
    }

    pub(super) fn record(&self, entity_type: EntityType) -> Record {
        self.other(entity_type, self.table.format.id, self.text("sys_id"))
    }

    /// The row of `table` that a reference column points at.
    pub(super) fn target(&self, column: &str, entity_type: EntityType, table: &str) -> Option<Record> {
        self.first(&[column]).filter(|text| may_be_id(text)).map(|sys_id| self.other(entity_type, table, sys_id))
    }

    pub(super) fn other(&self, entity_type: EntityType, table: &str, key: &str) -> Record {
        ids::servicenow_row(entity_type, self.instance, table, key)
    }
}

pub(super) fn text(field: &Value) -> Option<String> {
    match field.get("value").unwrap_or(field) {
        Value::String(text) => Some(text.trim().to_owned()),
        scalar @ (Value::Bool(_) | Value::Number(_)) => Some(scalar.to_string()),
        _ => None,
    }
}

fn lost(column: &str) -> String {
    format!(
        "`{column}` holds a name in place of its id. Export again without sysparm_display_value=true. A CSV export \
         needs sysparm_display_value=false"
    )
}

/// As ServiceNow makes them.
fn is_sys_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A row that was imported into an instance can have an id of its own choosing.
fn may_be_id(text: &str) -> bool {
    text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
}
