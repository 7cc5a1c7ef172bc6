//! Who has an administrator's role.

use selvage_domain::EdgeType;
use selvage_domain::EntityType::Role;
use serde::Deserialize;
use serde_json::json;

use super::format;
use super::org::{CLIENT, GROUP, Org, USER, id_in_name, linked};
use crate::import::{Draft, Format, ImportError, Listing};

pub(crate) static ROLES: Format = format(
    "role-assignments",
    "GET /api/v1/users/ID/roles, /api/v1/groups/ID/roles, /oauth2/v1/clients/ID/roles",
    |document| document.has_columns(&["id", "label", "type", "assignmentType"]),
    read,
);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Assignment {
    label: String,
    r#type: String,
    assignment_type: String,
    status: Option<String>,
    role: Option<String>,
    #[serde(rename = "resource-set")]
    resource_set: Option<String>,
    #[serde(rename = "_embedded")]
    embedded: Option<Embedded>,
}

#[derive(Deserialize)]
struct Embedded {
    targets: Option<Targets>,
}

#[derive(Deserialize)]
struct Targets {
    groups: Option<Vec<Target>>,
    catalog: Option<Catalog>,
}

#[derive(Deserialize)]
struct Catalog {
    apps: Option<Vec<Target>>,
}

/// An application with no id stands for all those of its name.
#[derive(Deserialize)]
struct Target {
    id: Option<String>,
    name: Option<String>,
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let org = Org::of(listing);
    for page in &listing.pages {
        for (row, written) in page.rows::<Assignment>()?.into_iter().zip(&page.document.rows) {
            let (kind, start) = match row.assignment_type.as_str() {
                "GROUP" => (GROUP, "00g"),
                "CLIENT" => (CLIENT, "0oa"),
                _ => (USER, "00u"),
            };
            let unnamed =
                || page.document.invalid("a role does not say whose it is. Put that one's id in the file's name");
            let id = linked(written, "assignee", kind.2)
                .or_else(|| id_in_name(&page.document, start))
                .ok_or_else(unnamed)?;
            if row.status.as_deref() == Some("INACTIVE") {
                draft.skip("inactive roles");
                continue;
            }
            let (holder, role) = (org.claim(draft, kind, id), row.role.as_deref().unwrap_or(&row.r#type));
            let node = draft.scan.claim(&holder).set("is_admin", true);
            node.set("is_super_admin", (role == "SUPER_ADMIN").then_some(true));
            let assignment = holder.part(Role, &format!("roles/{role}/{}", row.resource_set.as_deref().unwrap_or("-")));
            draft.scan.claim(&assignment).name(&row.label).set("subtype", "admin_role");
            let whole = org.whole(draft);
            let permission = draft.grant(&assignment, &whole, None);
            let terms =
                json!({"role": role, "label": row.label, "resource_set": row.resource_set, "targets": row.targets()});
            // A group's role is in each member's listing too, where its targets may be left out.
            let is_own_listing = kind != GROUP || id_in_name(&page.document, "00u").is_none();
            if is_own_listing || !listing.pages.iter().any(|other| id_in_name(&other.document, start) == Some(id)) {
                draft.scan.claim(&permission).name(&row.label).set("conditions", terms);
            }
            draft.join("administrators' roles", Some(holder), EdgeType::HAS_ROLE, Some(assignment));
        }
    }
    Ok(())
}

impl Assignment {
    /// As the ends of ORNs. `None` unless those of the kind that limits this role were asked for.
    fn targets(&self) -> Option<Vec<String>> {
        let targets = self.embedded.as_ref()?.targets.as_ref()?;
        if self.r#type == "APP_ADMIN" {
            let apps =
                targets.catalog.as_ref()?.apps.as_ref()?.iter().filter_map(|app| app.id.as_ref().or(app.name.as_ref()));
            return Some(apps.map(|app| format!("apps:{app}")).collect());
        }
        let groups = targets.groups.as_ref()?.iter().filter_map(|group| group.id.as_ref());
        Some(groups.flat_map(|id| [format!("groups:{id}"), format!("groups:{id}:contained_resources")]).collect())
    }
}
