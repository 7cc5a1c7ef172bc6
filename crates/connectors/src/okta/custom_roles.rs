//! Custom roles with their permissions, and resource sets with their resources. Each reply is one object with a list.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::format;
use super::org::{CUSTOM_ROLE, Kind, Org, RESOURCE_SET, id_in_name, is_id, linked};
use crate::import::{Document, Draft, Format, ImportError, Listing, Page};

pub(crate) static PERMISSIONS: Format = format(
    "role-permissions",
    "GET /api/v1/iam/roles/ID/permissions",
    |document| has_list(document, "permissions", "label", |label| label.starts_with("okta.")),
    |listing, draft| {
        read(listing, draft, ("permissions", "okta_permissions"), (CUSTOM_ROLE, "role", "cr0"), permission)
    },
);
pub(crate) static RESOURCES: Format = format(
    "resource-set-resources",
    "GET /api/v1/iam/resource-sets/ID/resources > resources-ID.json",
    |document| has_list(document, "resources", "id", |id| is_id(id, "ire")),
    |listing, draft| read(listing, draft, ("resources", "resources"), (RESOURCE_SET, "resource", "iam"), resource),
);
pub(super) static LABELS: Format = format(
    "custom-roles",
    "GET /api/v1/iam/roles, /api/v1/iam/resource-sets",
    |it| {
        has_list(it, "roles", "id", |id| is_id(id, "cr0")) || has_list(it, "resource-sets", "id", |id| is_id(id, "iam"))
    },
    read_labels,
);

#[derive(Deserialize)]
struct Labelled {
    #[serde(default)]
    id: String,
    label: String,
}

#[derive(Deserialize)]
struct Resource {
    orn: String,
    #[serde(default)]
    conditions: Value,
}

fn has_list(document: &Document, list: &str, field: &str, is_ours: fn(&str) -> bool) -> bool {
    document.is_single && items(document, list).filter_map(|item| item[field].as_str()).any(is_ours)
}

fn items<'a>(document: &'a Document, list: &'a str) -> impl Iterator<Item = &'a Value> {
    document.rows.iter().filter_map(move |reply| reply[list].as_array()).flatten()
}

/// Gathers the items of each parent, which a link of one of them or the file's name tells, into one property.
fn read(
    listing: &Listing<'_>,
    draft: &mut Draft,
    (list, property): (&str, &str),
    (kind, relation, start): (Kind, &str, &str),
    item: fn(&Page, usize, &Value) -> Result<Value, ImportError>,
) -> Result<(), ImportError> {
    let mut by_parent = BTreeMap::<_, Vec<_>>::new();
    for page in &listing.pages {
        let by_link = items(&page.document, list).find_map(|row| linked(row, relation, kind.2));
        let unnamed =
            || page.document.invalid(format!("it does not say whose {list} it lists. Put that one's id in its name"));
        let own = by_parent.entry(id_in_name(&page.document, start).or(by_link).ok_or_else(unnamed)?).or_default();
        for (index, row) in items(&page.document, list).enumerate() {
            own.push(item(page, index, row)?);
            draft.take(list);
        }
    }
    for (id, values) in by_parent {
        let record = Org::of(listing).claim(draft, kind, id);
        draft.scan.claim(&record).set(property, values);
    }
    Ok(())
}

/// Its conditions only limit which of a profile's fields it is on.
fn permission(page: &Page, index: usize, row: &Value) -> Result<Value, ImportError> {
    Ok(page.read::<Labelled>(index, row)?.label.into())
}

fn resource(page: &Page, index: usize, row: &Value) -> Result<Value, ImportError> {
    let Resource { orn, conditions } = page.read(index, row)?;
    let end = |orn: &str| orn.splitn(5, ':').nth(4).unwrap_or(orn).to_owned();
    let except = conditions["Exclude"]["okta:ORN"].as_array().into_iter().flatten().filter_map(Value::as_str);
    Ok(json!({"name": end(&orn), "except": Vec::from_iter(except.map(end))}))
}

fn read_labels(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for (page, kind) in listing.pages.iter().flat_map(|page| [(page, CUSTOM_ROLE), (page, RESOURCE_SET)]) {
        for (index, row) in items(&page.document, kind.2).enumerate() {
            let Labelled { id, label } = page.read(index, row)?;
            let record = Org::of(listing).claim(draft, kind, &id);
            draft.scan.claim(&record).name(label);
            draft.take(if kind == CUSTOM_ROLE { "custom roles" } else { "resource sets" });
        }
    }
    Ok(())
}
