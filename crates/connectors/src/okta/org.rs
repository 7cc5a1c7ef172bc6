//! An organisation's records, and which organisation and parent a reply is from.

use std::collections::BTreeSet;

use selvage_connector_kit::Record;
use selvage_domain::EntityType::{self, HumanIdentity, Identity, Resource, Role};
use serde_json::Value;
use url::Url;

use crate::import::{Batch, Document, Draft, ImportError, Listing, Page};

const SOURCE_SYSTEM: &str = "okta";

#[derive(Clone, Copy)]
pub(super) struct Org<'a>(pub(super) &'a str);

/// An entity's type, its `subtype`, and the part of its source id before its id.
pub(super) type Kind = (EntityType, &'static str, &'static str);

pub(super) const USER: Kind = (HumanIdentity, "user", "users");
pub(super) const GROUP: Kind = (Identity, "group", "groups");
pub(super) const APP: Kind = (Resource, "app", "apps");
pub(super) const CLIENT: Kind = (Identity, "service_app", "clients");
pub(super) const CUSTOM_ROLE: Kind = (Role, "custom_role", "roles");
pub(super) const RESOURCE_SET: Kind = (Role, "resource_set", "resource-sets");

/// The `acme` of `acme.okta.com` and of `acme-admin.okta.com`, or else the whole host name.
pub(crate) fn org_name(host: &str) -> String {
    host.to_lowercase().replacen("-admin.okta", ".okta", 1).trim_end_matches(".okta.com").to_owned()
}

pub(super) fn of_page(page: &Page, batch: &Batch<'_>) -> Result<String, ImportError> {
    let named = |page: &Page| -> BTreeSet<_> {
        let urls = page.document.rows.iter().take(1).flat_map(links).filter_map(|link| Url::parse(link).ok());
        urls.filter(|url| url.path().contains("/v1/")).filter_map(|url| url.host_str().map(org_name)).collect()
    };
    let is_host = |text: &str| {
        text.contains(char::is_alphabetic) && text.chars().all(|it| it.is_ascii_alphanumeric() || "-.".contains(it))
    };
    batch.find_instance(page, named, is_host, "Okta organisation").map(|name| org_name(&name))
}

/// Okta's ids have 20 letters and digits, of which the first three say what they are.
pub(super) fn is_id(text: &str, start: &str) -> bool {
    text.starts_with(start) && text.len() >= 20 && text.chars().all(|it| it.is_ascii_alphanumeric())
}

/// Whether its records have ids of one kind, and all these fields.
pub(super) fn lists(document: &Document, start: &str, fields: &[&str]) -> bool {
    let has_fields = |row: &Value| fields.iter().all(|field| row.pointer(field).is_some());
    document.rows.iter().any(|row| row["id"].as_str().is_some_and(|id| is_id(id, start)) && has_fields(row))
}

/// The last id of a kind in the path of a file or a call.
pub(super) fn id_in_name<'a>(document: &'a Document, start: &str) -> Option<&'a str> {
    document.name.rsplit(|it: char| !it.is_ascii_alphanumeric()).find(|word| is_id(word, start))
}

/// What follows `/COLLECTION/` in one of a record's links.
pub(super) fn linked<'a>(row: &'a Value, relation: &str, collection: &str) -> Option<&'a str> {
    let mut segments = row["_links"][relation]["href"].as_str()?.split('/');
    segments.find(|segment| *segment == collection)?;
    segments.next().filter(|id| !id.is_empty())
}

/// Of a record, or of the first in the one list that a reply has.
fn links(row: &Value) -> impl Iterator<Item = &str> {
    let inner = row.as_object().into_iter().flat_map(|it| it.values()).filter_map(|field| field.get(0));
    let relations = [row].into_iter().chain(inner).filter_map(|it| it["_links"].as_object()).flatten();
    relations.filter_map(|(_, link)| link["href"].as_str())
}

impl<'a> Org<'a> {
    pub(super) fn of(listing: &'a Listing<'_>) -> Self {
        Self(&listing.instance)
    }

    pub(super) fn record(self, (entity_type, _, collection): Kind, id: &str) -> Record {
        Record::new(entity_type, SOURCE_SYSTEM, format!("okta://{}/{collection}/{id}", self.0))
    }

    pub(super) fn claim(self, draft: &mut Draft, kind: Kind, id: &str) -> Record {
        let record = self.record(kind, id);
        draft.scan.claim(&record).set("subtype", kind.1).set("okta_org", self.0).set("okta_id", id);
        record
    }

    /// What administrators' roles are on.
    pub(super) fn whole(self, draft: &mut Draft) -> Record {
        let record = Record::new(Resource, SOURCE_SYSTEM, format!("okta://{}", self.0));
        draft
            .scan
            .claim(&record)
            .name(format!("Okta organisation {}", self.0))
            .set("subtype", "org")
            .set("okta_org", self.0);
        record
    }
}
