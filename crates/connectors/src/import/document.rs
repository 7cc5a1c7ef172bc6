//! One JSON value of a file, taken out of whatever wrapper its tool put around the records.

use std::collections::BTreeMap;
use std::sync::Arc;

use selvage_domain::Digest;
use serde_json::{Map, Value};

use super::{ImportError, Input, csv, format, microsoft, xml, yaml};

/// What the receipt calls them.
pub(crate) const NULLS: &str = "nulls in place of a record or a member";
/// One count for them all, since Graph and `az` write a null for every field that is not set.
const NULL_FIELDS: &str = "null fields";
/// Wrappers that say nothing about what they hold: Graph and ARM, ServiceNow (two), and Foundry and AzureHound.
const PLAIN_WRAPPERS: [&str; 4] = ["value", "result", "records", "data"];
const NEXT_PAGE_FIELDS: [&str; 9] = [
    "@odata.nextLink",
    "nextLink",
    "NextToken",
    "nextToken",
    "NextMarker",
    "Marker",
    "PaginationToken",
    "ContinuationToken",
    "LastEvaluatedTableName",
];

#[derive(Clone)]
pub(crate) struct Document {
    pub(crate) name: String,
    /// Of the whole file.
    pub(crate) sha256: Digest,
    /// The field that held the records.
    pub(crate) wrapper: Option<&'static str>,
    /// The fields beside the records.
    pub(crate) envelope: Map<String, Value>,
    /// Without their null fields, which mean the same as absent ones.
    pub(crate) rows: Vec<Value>,
    /// It is one object, not a list.
    pub(crate) is_single: bool,
    /// It was a CSV file, so every field is text.
    pub(crate) is_csv: bool,
    pub(crate) remarks: Remarks,
}

/// What reading a file showed, for the receipt of the scan that its records go into.
#[derive(Clone, Default)]
pub(crate) struct Remarks {
    /// How many parts of it were left out, by what they are and why.
    pub(super) skipped: BTreeMap<String, u64>,
    pub(super) warnings: Vec<&'static str>,
    /// Why it lacks records, whatever the options say.
    pub(super) gap: Option<&'static str>,
    pub(super) query_page: Option<Arc<microsoft::QueryPage>>,
}

impl Document {
    /// One for each reply in the file, or for each kind of record where a reply has several.
    pub(crate) fn read_all(input: &Input) -> Result<Vec<Self>, ImportError> {
        let start = input.start()?;
        if let Some(documents) = xml::read(input, &start)? {
            return Ok(documents);
        }
        let manifests = yaml::read(input, &start)?;
        let table = if manifests.is_some() { None } else { csv::read(input, &start)? };
        let (is_yaml, is_csv) = (manifests.is_some(), table.is_some());
        let values = manifests.or(table.map(|rows| vec![rows.into()])).map_or_else(|| input.values(), Ok)?;
        let values = match crate::kubernetes::split(input, values)? {
            Ok(documents) => return Ok(documents),
            Err(_) if is_yaml => return Err(yaml::other(input)),
            Err(values) => values,
        };
        let sha256 = input.sha256()?;
        let mut documents = Vec::new();
        for value in values {
            let wrapper = value.as_object().and_then(find_wrapper);
            // With its nulls, which show what columns it has and keep a table's cells in their places.
            let saved = Self { is_csv, ..Self::as_saved(input.name.clone(), sha256, value, wrapper) };
            documents.extend(microsoft::rewrite(saved.counting_null_fields())?.into_iter().map(Self::without_nulls));
        }
        Ok(documents)
    }

    pub(crate) fn new(name: String, sha256: Digest, value: Value) -> Self {
        let wrapper = value.as_object().and_then(find_wrapper);
        Self::of_reply(name, sha256, value, wrapper)
    }

    /// For a reply whose wrapper is known.
    pub(crate) fn of_reply(name: String, sha256: Digest, value: Value, wrapper: Option<&'static str>) -> Self {
        Self::as_saved(name, sha256, value, wrapper).counting_null_fields().without_nulls()
    }

    /// For records that were put together here, whose null fields are not the vendor's.
    pub(crate) fn wrapped(name: String, sha256: Digest, value: Value, wrapper: Option<&'static str>) -> Self {
        Self::as_saved(name, sha256, value, wrapper).without_nulls()
    }

    fn as_saved(name: String, sha256: Digest, value: Value, wrapper: Option<&'static str>) -> Self {
        let (wrapper, envelope, content) = match (value, wrapper) {
            (Value::Object(mut fields), Some(wrapper)) => {
                let content = fields.remove(wrapper).unwrap_or_default();
                (Some(wrapper), fields, content)
            }
            (other, _) => (None, Map::new(), other),
        };
        let is_single = content.is_object();
        let rows = match content {
            Value::Array(rows) => rows,
            Value::Null => Vec::new(),
            row => vec![row],
        };
        Self { name, sha256, wrapper, envelope, rows, is_single, is_csv: false, remarks: Remarks::default() }
    }

    pub(super) fn counting_null_fields(mut self) -> Self {
        self.remarks.skip(NULL_FIELDS, self.rows.iter().map(null_fields).sum());
        self
    }

    pub(super) fn without_nulls(mut self) -> Self {
        self.remarks.skip(NULLS, drop_null_items(&mut self.rows));
        self
    }

    /// Other records from the same reply, which are no more whole than it is.
    pub(super) fn part(&self, rows: Vec<Value>) -> Self {
        let remarks =
            Remarks { gap: self.remarks.gap, query_page: self.remarks.query_page.clone(), ..Remarks::default() };
        Self { name: self.name.clone(), envelope: self.envelope.clone(), rows, remarks, ..*self }
    }

    pub(super) fn first_record(&self) -> Option<&Value> {
        self.rows.iter().find(|row| row.is_object())
    }

    pub(crate) fn record_count(&self) -> usize {
        let lists = crate::aws::DUMP_LISTS.iter().filter_map(|list| self.field(list)?.as_array());
        lists.map(Vec::len).reduce(|a, b| a + b).unwrap_or(self.rows.len())
    }

    /// Whether the source had more to give after this.
    pub(crate) fn continues(&self) -> bool {
        continues(|name| self.field(name))
    }

    /// A top-level field. With no wrapper, the top level is the only record.
    pub(crate) fn field(&self, name: &str) -> Option<&Value> {
        match (self.wrapper, &self.rows[..]) {
            (None, [only]) => only.get(name),
            _ => self.envelope.get(name),
        }
    }

    /// What a Graph reply says that it lists, such as `applications('ID')/federatedIdentityCredentials`.
    pub(crate) fn graph_context(&self) -> Option<&str> {
        Some(self.field("@odata.context")?.as_str()?.split_once('#')?.1)
    }

    /// In lower case, without its folder.
    pub(crate) fn file_name(&self) -> String {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase()
    }

    /// The text at a JSON pointer in each record that has it.
    pub(crate) fn texts<'a>(&'a self, pointer: &'a str) -> impl Iterator<Item = &'a str> {
        self.rows.iter().filter_map(move |row| row.pointer(pointer)?.as_str())
    }

    /// Whether some record has all these fields.
    pub(crate) fn has_columns(&self, columns: &[&str]) -> bool {
        self.rows.iter().any(|row| columns.iter().all(|column| row.get(column).is_some()))
    }

    pub(crate) fn invalid(&self, reason: impl Into<String>) -> ImportError {
        ImportError::Invalid { file: self.name.clone(), reason: reason.into() }
    }
}

impl Remarks {
    pub(super) fn absorb(&mut self, other: Self) {
        other.skipped.iter().for_each(|(what_and_why, count)| self.skip(what_and_why, *count as usize));
        self.warnings.extend(other.warnings);
    }

    pub(super) fn skip(&mut self, what_and_why: &str, count: usize) {
        if count > 0 {
            *self.skipped.entry(what_and_why.to_owned()).or_default() += count as u64;
        }
    }
}

/// Whether a reply with these top-level fields has a next page.
pub(crate) fn continues<'a>(field: impl Fn(&str) -> Option<&'a Value>) -> bool {
    let is_set = |name: &&str| field(name).and_then(Value::as_str).is_some_and(|text| !text.is_empty());
    let is_true = |name: &&str| field(name) == Some(&Value::Bool(true));
    NEXT_PAGE_FIELDS.iter().any(is_set) || ["IsTruncated", "has_more"].iter().any(is_true)
}

fn find_wrapper(fields: &Map<String, Value>) -> Option<&'static str> {
    let holds_records = |name: &&str| fields.get(*name).is_some_and(|v| v.is_array() || v.is_object() || v.is_null());
    PLAIN_WRAPPERS.into_iter().chain(format::wrappers()).find(holds_records)
}

fn null_fields(value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.values().map(|it| usize::from(it.is_null()) + null_fields(it)).sum(),
        Value::Array(items) => items.iter().map(null_fields).sum(),
        _ => 0,
    }
}

/// Gives how many items it dropped, at any depth.
fn drop_null_items(items: &mut Vec<Value>) -> usize {
    let count = items.len();
    items.retain(|item| !item.is_null());
    count - items.len() + items.iter_mut().map(|item| drop_nulls(item, true)).sum::<usize>()
}

fn drop_nulls(value: &mut Value, from_lists: bool) -> usize {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            // In a policy, `"NotAction": [null]` without its item would allow everything.
            fields.iter_mut().map(|(name, field)| drop_nulls(field, from_lists && name != "Statement")).sum()
        }
        Value::Array(items) if from_lists => drop_null_items(items),
        Value::Array(items) => items.iter_mut().map(|item| drop_nulls(item, false)).sum(),
        _ => 0,
    }
}
