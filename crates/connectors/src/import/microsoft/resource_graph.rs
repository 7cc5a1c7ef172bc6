//! Azure Resource Graph's replies, as objects or as a table. One can hold records of any types, and is often one page.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Map, Value};

use super::by_type;
use super::cmdlets::is_arm_id;
use crate::import::listing::Shared;
use crate::import::{Batch, Document, ImportError, ImportOptions, Page, Remarks, format};

/// As the API and `az graph query` name them.
const TOTALS: [&str; 2] = ["totalRecords", "total_records"];
const NEXT_PAGES: [&str; 2] = ["$skipToken", "skip_token"];
/// Where `az graph query` and `Search-AzGraph` stop by default, and at most.
const PAGE_SIZES: [usize; 2] = [100, 1000];
const GOES_ON: &str = "the query has more results than the pages given";

/// A reply that holds only some of its query's results.
pub(in crate::import) struct QueryPage {
    total: u64,
    ids: BTreeSet<String>,
}

pub(super) fn fits(document: &Document) -> bool {
    let is_reply = TOTALS.iter().chain(&NEXT_PAGES).any(|field| document.envelope.contains_key(*field));
    // With no envelope, its rows show by two columns that no other tool adds, and by a type in lower case.
    let is_row = |row: &Value| {
        ["tenantId", "subscriptionId"].iter().all(|column| row.get(column).is_some())
            && row["type"].as_str().is_some_and(|kind| kind.starts_with("microsoft."))
    };
    (document.wrapper == Some("data") && is_reply) || document.first_record().is_some_and(is_row)
}

pub(super) fn rewrite(mut document: Document) -> Result<Vec<Document>, ImportError> {
    if document.is_single && document.has_columns(&["columns", "rows"]) {
        let rows = objects(document.rows.swap_remove(0));
        document.rows =
            rows.ok_or_else(|| document.invalid("data.rows: a row does not have a value for each column"))?;
        // Its cells have only now become fields, and those inside them are counted again.
        (document.is_single, document.remarks) = (false, Remarks::default());
        document = document.counting_null_fields();
    }
    note_extent(&mut document);
    if !document.rows.iter().all(|row| row["id"].as_str().is_some_and(is_arm_id) || row.is_null()) {
        return match format::recognise(&document) {
            Ok(_) => Ok(vec![document]),
            Err(_) => {
                Err(document.invalid("the query's rows have no resource id. Project `id`, or leave `project` out"))
            }
        };
    }
    document.rows.iter_mut().filter_map(Value::as_object_mut).for_each(name_from_id);
    let lacks = |column| document.first_record().is_some_and(|row| row.get(column).is_none());
    let is_narrowed = lacks("identity") || lacks("tags");
    let mut parts = by_type::split(document);
    for part in parts.iter_mut().filter(|part| is_narrowed && part.has_columns(&["location"])) {
        part.remarks
            .gap
            .get_or_insert("the query leaves out `identity` or `tags`, so workloads or sensitivity may be missing");
    }
    Ok(parts)
}

/// Pages are whole together if they hold as many records as their query has. They are then one listing, though one of
/// them alone may be of a single subscription.
pub(in crate::import) fn join_pages(pages: &mut [Page], options: &ImportOptions) {
    let query_page = |index: usize| Some((pages[index].document.remarks.query_page.clone()?, index));
    for (total, members) in (0..pages.len()).filter_map(query_page).into_group_map_by(|(page, _)| page.total) {
        let is_whole = members.iter().flat_map(|(page, _)| &page.ids).unique().count() as u64 == total;
        let batch = Batch { pages: &[], options, shared: &Shared::default() };
        let is_spread = !members.iter().map(|(_, index)| batch.instance_of(&pages[*index]).ok()).all_equal();
        for (_, index) in members {
            let page = &mut pages[index];
            if !is_whole {
                page.document.remarks.gap = Some(GOES_ON);
            } else if is_spread {
                page.instance = batch.instance_of(&Page::new(page.format, page.document.part(Vec::new()))).ok();
            }
        }
    }
}

fn note_extent(document: &mut Document) {
    let field = |name: &str| document.envelope.get(name).unwrap_or(&Value::Null);
    let total = TOTALS.iter().find_map(|name| field(name).as_u64());
    let has_next = NEXT_PAGES.iter().any(|name| field(name).as_str().is_some_and(|token| !token.is_empty()));
    let is_truncated = field("resultTruncated") == "true" || field("resultTruncated") == true;
    match total {
        _ if is_truncated => document.remarks.gap = Some(GOES_ON),
        Some(total) if total > document.rows.len() as u64 => {
            let ids = document.texts("/id").map(str::to_lowercase).collect();
            document.remarks.query_page = Some(Arc::new(QueryPage { total, ids }));
        }
        _ if has_next => document.remarks.gap = Some(GOES_ON),
        None if PAGE_SIZES.contains(&document.rows.len()) => {
            document.remarks.gap = Some("the list has exactly as many rows as one page of Resource Graph");
        }
        _ => {}
    }
}

fn objects(mut table: Value) -> Option<Vec<Value>> {
    let names = table["columns"].as_array()?.iter().map(|column| Some(column["name"].as_str()?.to_owned()));
    let names: Vec<_> =
        names.collect::<Option<_>>().filter(|names: &Vec<String>| names.iter().all(|it| it.len() < 200))?;
    let object = |row: &mut Value| {
        let cells = row.as_array_mut().filter(|cells| cells.len() == names.len())?;
        Some(names.iter().cloned().zip(cells.drain(..)).collect())
    };
    table["rows"].as_array_mut()?.iter_mut().map(object).collect()
}

/// A query may project the name and the type away, and the id has both.
fn name_from_id(row: &mut Map<String, Value>) {
    let id = row.get("id").and_then(Value::as_str).unwrap_or_default().to_owned();
    let lower = id.to_lowercase();
    row.entry("name").or_insert_with(|| id.rsplit('/').next().into());
    if let Some((namespace, path)) = lower.rsplit_once("/providers/").and_then(|(_, rest)| rest.split_once('/')) {
        row.entry("type").or_insert_with(|| format!("{namespace}/{}", path.split('/').step_by(2).join("/")).into());
    }
}
