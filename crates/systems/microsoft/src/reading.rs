//! Which entities are Microsoft's, and where each is filed.

use selvage_authority::linking::Record;
use selvage_authority::{Address, Reading, System};
use selvage_domain::EntityType::{Credential, HumanIdentity, Identity, Permission, Resource, Role, Workload};

use crate::facts::{Facts, Subtype};
use crate::{denials, directory, escalation, foundry, planes, scopes};

/// An assignment's listing names an API, and only the API's own listing can vouch for that.
const GRAPH: &str = "Microsoft Graph (API)";

pub(crate) fn read(system: &'static dyn System, record: &Record<'_>) -> Option<Reading> {
    let (entity, arm_id) = (record.entity, record.text("arm_id"));
    if entity.source_system == "azure_foundry" && arm_id.is_none() {
        return foundry::read(system, record);
    }
    (arm_id.is_some() || matches!(entity.source_system.as_str(), "entra_id" | "azure")).then_some(())?;
    let (mut reading, mut facts) = (Reading::new(system, record), Facts::of(record));
    let address = |text| Address { system, text, realm: record.text("tenant_id").map(|it| it.to_lowercase()) };
    match (arm_id, entity.entity_type, facts.subtype) {
        (Some(arm_id), entity_type, _) => {
            let scope = scopes::normalise(&arm_id);
            if entity_type == Resource {
                (reading.keys, facts.scope) = (scopes::keys(&scope), Some(scope.clone()));
            }
            (reading.address, reading.is_one) = (Some(address(scope)), true);
        }
        (_, Resource, Subtype::Directory) => {
            let address = Some(address(entity.source_id.clone())).filter(directory::has)?;
            reading.keys = directory::keys(&address.text);
            (reading.address, reading.is_one) = (Some(address), true);
        }
        (_, Resource, Subtype::Api) if record.flag("is_graph").unwrap_or(entity.display_name == GRAPH) => {
            let address = address(directory::graph(&facts.tenant));
            (reading.keys, reading.address) = (directory::keys(&address.text), Some(address));
            // Readings are compared by their properties, and its name is none of those.
            reading.properties = [("graph_of", facts.tenant.as_str().into())].into_iter().collect();
        }
        (_, Identity | HumanIdentity, subtype) => {
            // What a group passes on depends on the member. A user that is directly in it gets all that it has, so only
            // users, who are many, can share the group as their holder.
            reading.holds_for_groups = subtype == Subtype::Group || subtype.is_service_principal();
            // The sign-in through an app role is known by its service principal's id.
            let own = entity.source_id.split_once('/').filter(|_| subtype == Subtype::AppRole).map(|(id, _)| id);
            let id = record.text("principal_id").unwrap_or_else(|| own.unwrap_or(&entity.source_id).to_owned());
            facts.object_id = Some(id.to_lowercase());
            facts.scope = record.text("identity_resource_id").map(|id| scopes::normalise(&id));
            facts.subtype = if entity.entity_type == HumanIdentity { Subtype::User } else { subtype };
        }
        (_, Credential, Subtype::Application) => facts.object_id = Some(record.text("application_object_id")?),
        (_, Role, Subtype::DirectoryRole) => facts.read_role_id(&entity.source_id)?,
        (_, Permission, _) => {
            facts.read_role_id(&entity.source_id)?;
            facts.subtype = Subtype::DirectoryPermission;
        }
        (_, Role, Subtype::RoleDefinition) if entity.source_system == "azure" => {
            reading.keys.extend(planes::definition_key(record.json("permissions")?).map(str::to_owned));
        }
        (_, Role, Subtype::DenyAssignment) => reading.keys = denials::keys(facts.denial.as_ref()?),
        (_, Workload, _) => facts.scope = entity.source_id.strip_suffix("/workload").map(scopes::normalise),
        (_, Resource, Subtype::Api) => {}
        _ => return None,
    }
    reading.keys.extend(escalation::entra_keys(&facts));
    reading.keys.extend(escalation::azure_keys(entity.entity_type, &facts));
    reading.detail(system, |_| Some(facts));
    Some(reading)
}
