//! One row of a table. Every value is text, and a reference is the `sys_id` that it points at.

use std::collections::BTreeMap;

use itertools::Itertools;
use selvage_connector_kit::{Record, ids};
use selvage_domain::EntityType;
use serde_json::Value;

use super::Table;
use crate::import::{ImportError, Listing};

/// It holds only its table's listed columns.
pub(super) struct Row<'a> {
    pub(super) instance: &'a str,
    table: &'static Table,
    cells: BTreeMap<&'static str, String>,
}

pub(super) fn rows<'a>(listing: &'a Listing<'_>, table: &'static Table) -> Result<Vec<Row<'a>>, ImportError> {
    let mut rows = Vec::new();
    for page in &listing.pages {
        for (index, fields) in page.document.rows.iter().enumerate() {
            let row = Row::read(&listing.instance, table, fields);
            rows.push(row.map_err(|reason| page.document.invalid(format!("result[{index}]: {reason}")))?);
        }
    }
    // Pages overlap when rows are added between two calls.
    Ok(rows.into_iter().unique_by(|row| row.text("sys_id").to_lowercase()).collect())
}

impl<'a> Row<'a> {
    fn read(instance: &'a str, table: &'static Table, fields: &Value) -> Result<Self, String> {
        let lost = |column| {
            format!("`{column}` holds a name in place of its id. Export again without sysparm_display_value=true")
        };
        let lacks_value =
            |(_, field): &(_, &Value)| field.get("display_value").is_some() && field.get("value").is_none();
        if let Some((column, _)) = fields.as_object().into_iter().flatten().find(lacks_value) {
            return Err(lost(column.as_str()));
        }
        let cell = |column: &'static str| Some((column, text(fields.get(column)?)?));
        let row = Self { instance, table, cells: table.all_columns().filter_map(cell).collect() };
        // With the links left out too, a display value shows only in what it looks like.
        let is_id = |text: &str| text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        match table.references.iter().find(|column| !is_id(row.text(column))) {
            Some(column) => Err(lost(column)),
            None if row.text("sys_id").is_empty() => Err("it has no `sys_id`. Add that to sysparm_fields".to_owned()),
            None => Ok(row),
        }
    }

    /// Empty when the row lacks the column.
    pub(super) fn text(&self, column: &str) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The first of several spellings that has a value.
    pub(super) fn first(&self, columns: &[&str]) -> Option<&str> {
        columns.iter().map(|column| self.text(column)).find(|text| !text.is_empty())
    }

    pub(super) fn flag(&self, column: &str) -> Option<bool> {
        self.text(column).to_lowercase().parse().ok()
    }

    pub(super) fn record(&self, entity_type: EntityType) -> Record {
        self.other(entity_type, self.table.format.id, self.text("sys_id"))
    }

    /// The row of `table` that a reference column points at.
    pub(super) fn target(&self, column: &str, entity_type: EntityType, table: &str) -> Option<Record> {
        self.first(&[column]).map(|sys_id| self.other(entity_type, table, sys_id))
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
