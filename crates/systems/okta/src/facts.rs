//! What the importers' properties say about an entity.

use selvage_authority::linking::Record;
use selvage_authority::{Address, Known, Reading, Surroundings, System};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{SOURCE, SYSTEM, shelves};

pub(crate) const USER: &str = "user";
pub(crate) const GROUP: &str = "group";
pub(crate) const APP: &str = "app";
pub(crate) const CLIENT: &str = "service_app";
pub(crate) const CUSTOM_ROLE: &str = "custom_role";
pub(crate) const RESOURCE_SET: &str = "resource_set";
const ORG: &str = "org";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Facts {
    pub subtype: String,
    #[serde(rename = "okta_org")]
    pub org: String,
    #[serde(rename = "okta_id")]
    pub id: String,
    /// Such as `OKTA_GROUP`, or an application's name in the catalogue.
    #[serde(rename = "okta_type")]
    pub kind: Option<String>,
    pub enabled: Option<bool>,
    /// On a user, a group or a service application that has a role itself.
    pub is_admin: bool,
    pub is_super_admin: bool,
    /// On a service application. `None` when they were not read.
    pub scopes: Option<Vec<String>>,
    /// On a custom role.
    pub okta_permissions: Option<Vec<String>>,
    /// On a resource set.
    pub resources: Option<Vec<SetResource>>,
    /// On an AWS role of an application.
    #[serde(rename = "okta_app_id")]
    pub app_id: Option<String>,
    /// On the AWS application: a user has the roles of all their groups, and not only those of the first.
    pub joins_all_roles: bool,
    #[serde(flatten)]
    others: Map<String, Value>,
}

/// Each is the end of an ORN, after the organisation: `users`, `groups:ID`, `apps:NAME:ID` and so on.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct SetResource {
    pub name: String,
    pub except: Vec<String>,
}

pub(crate) fn facts(reading: &Reading) -> Option<&Facts> {
    reading.detail(&SYSTEM, |reading| serde_json::from_str(reading.properties.as_json()).unwrap_or_default())
}

pub(crate) fn under<'a>(
    key: &str,
    around: &'a dyn Surroundings,
) -> impl Iterator<Item = (Known<'a>, &'a Facts)> + use<'a> {
    around.under(key).into_iter().filter_map(|known| Some((known, facts(known.reading)?)))
}

pub(crate) fn read(system: &'static dyn System, record: &Record<'_>) -> Option<Reading> {
    (record.entity.source_system == SOURCE).then_some(())?;
    let (org, kind) = (record.text("okta_org")?, record.text("subtype")?);
    let mut reading = Reading::new(system, record);
    if [ORG, APP].contains(&kind.as_str()) {
        reading.keys.push(shelves::at(&record.entity.source_id));
        reading.address = Some(Address { system, text: record.entity.source_id.clone(), realm: Some(org.clone()) });
    }
    reading.keys.extend(record.text("okta_id").map(|id| shelves::one(&org, &kind, &id)));
    reading.keys.push(shelves::all(&org, &kind));
    (reading.is_one, reading.is_principal) = (kind == APP, kind == CLIENT);
    Some(reading)
}

impl Facts {
    /// Whether an escalation can lead to it.
    pub(crate) fn can_be_taken(&self) -> bool {
        [USER, GROUP, APP, CLIENT].contains(&self.subtype.as_str())
    }

    pub(crate) fn org_address(&self) -> Address {
        Address { system: &SYSTEM, text: format!("okta://{}", self.org), realm: Some(self.org.clone()) }
    }

    /// The ids of a user's groups. Each is a property of its own, so that it comes and goes as an edge does.
    pub(crate) fn groups(&self) -> impl Iterator<Item = &str> {
        self.others.keys().filter_map(|name| name.strip_prefix("in_group:"))
    }

    /// On an AWS role: whether this group's assignment may be passed over for another's.
    pub(crate) fn may_pass_over(&self, group: &str) -> bool {
        self.others.get(&format!("outranked:{group}")) == Some(&Value::Bool(true))
    }
}
