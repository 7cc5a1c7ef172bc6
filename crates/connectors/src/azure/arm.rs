//! What all of Resource Manager's records share.

use std::collections::{BTreeMap, BTreeSet};

use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::guid::Guid;
use crate::import::{Batch, Document, Draft, ImportError, Page};

/// A record whose own fields are under `properties`, as ARM has them, or at the top, as `az` prints them.
pub(crate) struct Flat<T>(pub(super) T);

#[derive(Deserialize)]
pub(crate) struct Resource {
    pub(super) id: String,
    #[serde(default)]
    pub(super) name: String,
    #[serde(default)]
    pub(super) kind: Value,
    #[serde(default)]
    identity: ManagedIdentities,
    #[serde(default)]
    tags: BTreeMap<String, Value>,
    /// A storage account's, as `az storage account list` prints it.
    #[serde(default, rename = "allowSharedKeyAccess")]
    allow_shared_key_access: Value,
    #[serde(default)]
    properties: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ManagedIdentities {
    principal_id: String,
    user_assigned_identities: BTreeMap<String, UserAssigned>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct UserAssigned {
    principal_id: String,
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Flat<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = Map::deserialize(deserializer)?;
        if let Some(Value::Object(properties)) = fields.remove("properties") {
            for (name, value) in properties {
                fields.entry(name).or_insert(value);
            }
        }
        T::deserialize(Value::Object(fields)).map(Self).map_err(D::Error::custom)
    }
}

impl Resource {
    pub(super) fn sensitivity(&self) -> Option<String> {
        let (_, value) = self.tags.iter().find(|(key, _)| key.eq_ignore_ascii_case("sensitivity"))?;
        value.as_str().map(str::to_lowercase)
    }

    /// `None` when it has none.
    pub(super) fn tags(&self) -> Option<Value> {
        (!self.tags.is_empty()).then(|| self.tags.clone().into_iter().collect())
    }

    pub(super) fn allows_shared_keys(&self) -> Option<bool> {
        self.allow_shared_key_access.as_bool().or(self.properties["allowSharedKeyAccess"].as_bool())
    }

    pub(super) fn has_identity(&self) -> bool {
        self.identities().next().is_some()
    }

    /// The resource is proof that its identities exist, so they are claimed. Entra's listing adds their names.
    pub(super) fn act_as_identities(&self, draft: &mut Draft, actor: &Record, edge_type: &EdgeType) {
        for (id, resource_id) in self.identities() {
            let identity = claim_identity(draft, &id, resource_id);
            draft.scan.edge(actor, edge_type.clone(), &identity);
        }
    }

    /// The code that runs in the resource, as opposed to the resource as something that others have rights on.
    pub(super) fn claim_workload(&self, draft: &mut Draft, subtype: &str, tenant: Option<&Guid>) -> Record {
        let workload = workload(&self.id);
        let node = draft.scan.claim(&workload).name(&self.name).set("subtype", subtype).set("tags", self.tags());
        node.set("tenant_id", tenant.map(Guid::as_str));
        self.act_as_identities(draft, &workload, &EdgeType::RUNS_AS);
        workload
    }

    /// Each user-assigned one with its own resource id.
    fn identities(&self) -> impl Iterator<Item = (Guid, Option<&str>)> {
        let assigned = self.identity.user_assigned_identities.iter();
        let assigned = assigned.map(|(resource_id, identity)| (&identity.principal_id, Some(resource_id.as_str())));
        let all = assigned.chain([(&self.identity.principal_id, None)]);
        all.filter_map(|(id, resource_id)| Some((Guid::parse(id)?, resource_id)))
    }
}

pub(super) fn claim_identity(draft: &mut Draft, id: &Guid, resource_id: Option<&str>) -> Record {
    let identity = ids::entra_principal(id.as_str());
    let node = draft.scan.claim(&identity).set("principal_id", id.as_str()).set("subtype", "managed_identity");
    node.set("identity_resource_id", resource_id.map(str::to_lowercase));
    identity
}

pub(super) fn workload(arm_id: &str) -> Record {
    ids::azure_scope(arm_id).part(EntityType::Workload, "workload")
}

/// It gives no name, so that it never overrides that of the resource's own listing.
pub(super) fn claim_scope(draft: &mut Draft, arm_id: &str, tenant: Option<&Guid>) -> Record {
    let scope = scope_record(arm_id, tenant);
    let path = ids::azure_scope(arm_id);
    draft.scan.claim(&scope).set("arm_id", path.source_id()).set("tenant_id", tenant.map(Guid::as_str));
    scope
}

/// Every tenant has a root scope `/` of its own.
pub(super) fn scope_record(arm_id: &str, tenant: Option<&Guid>) -> Record {
    match tenant.filter(|_| arm_id.trim_matches('/').is_empty()) {
        Some(tenant) => ids::azure_scope(&format!("/tenants/{tenant}")),
        None => ids::azure_scope(arm_id),
    }
}

/// The segment after `name` in an ARM id, in lower case.
pub(super) fn segment(arm_id: &str, name: &str) -> Option<String> {
    // An id alternates names and values, and a value can look like a name.
    let parts: Vec<_> = arm_id.trim_matches('/').split('/').collect();
    let pair = parts.chunks_exact(2).rfind(|pair| pair[0].eq_ignore_ascii_case(name))?;
    Some(pair[1].to_lowercase())
}

/// For the id of a child of this kind, its parent's id and its own name.
pub(super) fn parent<'a>(arm_id: &'a str, kind: &str) -> Option<(&'a str, &'a str)> {
    let (rest, name) = arm_id.trim_end_matches('/').rsplit_once('/')?;
    let (parent, found) = rest.rsplit_once('/')?;
    found.eq_ignore_ascii_case(kind).then_some((parent, name))
}

/// Whether every record is of one of these types.
pub(super) fn has_type(document: &Document, types: &[&str]) -> bool {
    let mut found = document.texts("/type").peekable();
    found.peek().is_some() && found.all(|found| types.iter().any(|wanted| wanted.eq_ignore_ascii_case(found)))
}

/// The subscription that a page lists. One that spans several, or none, is its tenant's.
pub(super) fn subscription(page: &Page, batch: &Batch<'_>) -> Result<String, ImportError> {
    let pointers = ["/id", "/roleDefinitionId", "/properties/roleDefinitionId"];
    let ids = pointers.into_iter().flat_map(|pointer| page.document.texts(pointer));
    let mut named: BTreeSet<_> = ids.filter_map(|id| segment(id, "subscriptions")).collect();
    let only = named.pop_first().filter(|_| named.is_empty());
    let tenant = batch.options.tenant().map(|tenant| tenant.to_string());
    let given = batch.options.instance.as_deref().and_then(Guid::parse).map(|id| id.to_string());
    Ok(only.or(given).or(tenant).unwrap_or_else(|| "default".into()).to_lowercase())
}
