//! Owners and members. Graph lists them as plain directory objects, without saying whose they are.

use selvage_connector_kit::{Record, ids};
use selvage_domain::EdgeType;
use serde::Deserialize;

use super::directory::{Directory, Parent};
use super::principals::person;
use super::{ENTRA, collection};
use crate::guid::Guid;
use crate::import::{Document, Draft, Extent, Format, ImportError, Listing, Shape};
use crate::roster;

pub(crate) static OWNERS: Format = Format {
    system: &ENTRA,
    id: "owners",
    command: "az ad sp|app|group owner list > sp-owners-OBJECT_ID.json, app-owners-APP_ID.json, group-owners-OBJECT_ID.json",
    shape: Shape::Test(|document| is_named(document, "owners")),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_owners,
};

pub(crate) static MEMBERS: Format = Format {
    system: &ENTRA,
    id: "members",
    command: "az ad group member list --group ID > members-OBJECT_ID.json",
    // One that is named for neither is taken for members, so that its error says how to name it.
    shape: Shape::Test(|document| is_named(document, "members") || is_unnamed(document)),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_members,
};

/// Where `$expand` stops, with no link to the rest.
pub(crate) const EXPAND_LIMIT: usize = 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Member {
    pub(super) id: Guid,
    #[serde(rename = "@odata.type", default)]
    odata_type: String,
    #[serde(default)]
    display_name: String,
}

fn is_named(document: &Document, word: &str) -> bool {
    let name = document.file_name();
    let holds_objects = document.rows.is_empty() || document.has_columns(&["id"]);
    let is_by_name = name.split(|letter: char| !letter.is_alphabetic()).any(|ours| ours == word)
        && Guid::last_in(&name).is_some()
        && holds_objects;
    is_by_name || collection(document).is_some_and(|collection| collection == word)
}

/// Only a listing of mixed objects gives each one's type. Any other gives only that of a subtype, such as an agent's.
fn is_unnamed(document: &Document) -> bool {
    let is_mixed = collection(document).map_or(document.wrapper.is_none(), |name| name == "directoryObjects");
    is_mixed && document.has_columns(&["id"]) && document.texts("/@odata.type").count() == document.rows.len()
}

fn read_owners(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    for page in &listing.pages {
        let (parent, owners) = (Parent::of(page, "sp-owners-OBJECT_ID.json")?, page.rows()?);
        let principal = ids::entra_principal(parent.id.as_str());
        if parent.is_labelled(&["app", "application", "applications"]) || directory.has_application(&parent.id) {
            let application = directory.application(draft, &parent.id);
            own_application(draft, &directory, &application, &owners);
        } else if parent.is_labelled(&["group", "groups"]) {
            own_group(draft, &directory, &principal, &owners);
        } else {
            own_application(draft, &directory, &principal, &owners);
        }
    }
    Ok(())
}

fn read_members(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let (directory, mut has_principals) = (Directory::of(listing, draft)?, Vec::new());
    for page in &listing.pages {
        if !is_named(&page.document, "members") {
            let names = "members-GROUP_ID.json, sp-owners-OBJECT_ID.json or app-owners-APP_ID.json";
            return Err(page.document.invalid(format!("the listing does not say whose it is. Name the file {names}")));
        }
        let parent = Parent::of(page, "members-GROUP_ID.json")?;
        if parent.is_labelled(&["unit", "administrativeunit", "administrativeunits"]) {
            let unit = directory.claim_unit(draft, &parent.id);
            fill_unit(draft, &unit, &page.rows()?, true);
        } else {
            enrol(draft, &directory, &ids::entra_principal(parent.id.as_str()), &page.rows()?);
            has_principals.push(page.document.texts("/@odata.type").any(|kind| kind.ends_with(".servicePrincipal")));
        }
    }
    if !listing.is_live() && !has_principals.is_empty() && !has_principals.contains(&true) {
        draft.warn(
            "no member is a service principal. `az ad group member list` and Graph v1.0 leave those out: list \
             /beta/groups/ID/members to see them",
        );
    }
    Ok(())
}

pub(super) fn doubt_expansion(draft: &mut Draft, expanded: &[Member]) {
    if expanded.len() == EXPAND_LIMIT {
        draft.mark_partial("an object has 20 owners or members, which is where $expand stops: list those separately");
    }
}

pub(super) fn fill_unit(draft: &mut Draft, unit: &Record, members: &[Member], is_whole: bool) {
    for member in members {
        roster::add(draft, unit, member.id.as_str());
        draft.take("members of administrative units");
    }
    if is_whole {
        roster::close(draft, unit);
    }
}

pub(super) fn enrol(draft: &mut Draft, directory: &Directory, group: &Record, members: &[Member]) {
    if directory.may_be_role_assignable(group) {
        members.iter().for_each(|member| roster::add(draft, group, member.id.as_str()));
        roster::close(draft, group);
    }
    for member in members {
        if let Some(record) = member.mention(draft) {
            draft.scan.edge(&record, EdgeType::MEMBER_OF, group);
            draft.take("group memberships");
        }
    }
}

/// `owned` is an application or a service principal.
pub(super) fn own_application(draft: &mut Draft, directory: &Directory, owned: &Record, owners: &[Member]) {
    let takeover = (&EdgeType::AUTHENTICATES_AS, "the owner adding a credential");
    own(draft, owned, owners, directory.takes_secrets(owned).then_some(takeover));
}

pub(super) fn own_group(draft: &mut Draft, directory: &Directory, group: &Record, owners: &[Member]) {
    // Entra guards the owners of such a group as it does the members.
    if directory.may_be_role_assignable(group) {
        owners.iter().for_each(|owner| roster::add(draft, group, owner.id.as_str()));
    }
    draft.scan.claim(group).set("subtype", "group");
    own(draft, group, owners, Some((&EdgeType::MEMBER_OF, "the owner joining the group")));
}

fn own(draft: &mut Draft, owned: &Record, owners: &[Member], takeover: Option<(&EdgeType, &str)>) {
    draft.scan.claim(owned).set("owners_reported", true);
    for owner in owners {
        if let Some(record) = owner.mention(draft) {
            draft.scan.edge(owned, EdgeType::OWNED_BY, &record);
            if let Some((edge_type, condition)) = takeover {
                draft.scan.edge_if(&record, edge_type.clone(), owned, Some(condition));
            }
            draft.take("owners");
        }
    }
}

impl Member {
    pub(super) fn mention(&self, draft: &mut Draft) -> Option<Record> {
        let record = match self.odata_type.trim_start_matches("#microsoft.graph.") {
            "user" => person(&self.id),
            "device" | "orgContact" => {
                draft.skip("devices and contacts, which hold no access");
                return None;
            }
            _ => ids::entra_principal(self.id.as_str()),
        };
        draft.scan.name_reference(&record, &self.display_name);
        Some(record)
    }
}
