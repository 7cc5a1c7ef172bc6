//! Users, groups and their members.

use selvage_connector_kit::Record;
use selvage_domain::EdgeType;
use serde::Deserialize;

use super::format;
use super::org::{GROUP, Org, USER, id_in_name, lists};
use crate::import::{Document, Draft, Format, ImportError, Listing};

pub(crate) static USERS: Format = format("users", "GET /api/v1/users", lists_users, read_users);
pub(crate) static GROUPS: Format =
    format("groups", "GET /api/v1/groups", |it| lists(it, "00g", &["/profile/name", "/type"]), read_groups);
pub(crate) static MEMBERS: Format =
    format("group-users", "GET /api/v1/groups/ID/users > group-users-ID.json", lists_members, read_members);

/// In any other state a user can sign in, or can come to by themselves.
const CLOSED: [&str; 3] = ["STAGED", "SUSPENDED", "DEPROVISIONED"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct User {
    id: String,
    status: Option<String>,
    last_login: Option<String>,
    profile: Profile,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Profile {
    login: String,
    email: Option<String>,
    #[serde(default)]
    first_name: String,
    #[serde(default)]
    last_name: String,
}

#[derive(Deserialize)]
pub(super) struct Group {
    pub(super) id: String,
    r#type: String,
    pub(super) profile: GroupProfile,
}

#[derive(Deserialize)]
pub(super) struct GroupProfile {
    pub(super) name: String,
}

fn lists_users(document: &Document) -> bool {
    lists(document, "00u", &["/profile/login"])
}

/// Members are users like any others, so only the file's name tells.
fn lists_members(document: &Document) -> bool {
    let name = document.file_name();
    let is_named = ["group", "member"].iter().any(|word| name.contains(word));
    let is_of_group = id_in_name(document, "00g").is_some();
    let is_empty = document.rows.is_empty() && is_of_group && ["user", "member"].iter().any(|word| name.contains(word));
    is_empty || (lists_users(document) && (is_named || is_of_group))
}

fn read_users(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for user in listing.rows::<User>()? {
        let record = user.claim(Org::of(listing), draft);
        if let Some(time) = user.last_login {
            let id = format!("{}/{time}", user.id);
            draft.scan.evidence(&record, "sign_in", &id).occurred_at = Some(time);
        }
        draft.take("users");
    }
    Ok(())
}

fn read_groups(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for Group { id, r#type, profile } in listing.rows()? {
        let group = Org::of(listing).claim(draft, GROUP, &id);
        draft.scan.claim(&group).name(profile.name).set("okta_type", r#type);
        draft.take("groups");
    }
    Ok(())
}

fn read_members(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let org = Org::of(listing);
    for page in &listing.pages {
        for user in page.rows::<User>()? {
            let member = user.claim(org, draft);
            let Some(group) = id_in_name(&page.document, "00g") else {
                let name = &page.document.name;
                draft.mark_partial(format!(
                    "{name} does not say whose members it lists. Name it group-users-GROUP_ID.json"
                ));
                draft.skip("memberships of a group that is not named");
                continue;
            };
            // An administrator's role may be limited to a group's users, and an evaluator sees no edges.
            draft.scan.claim(&member).set(&format!("in_group:{group}"), true);
            draft.join("group memberships", Some(member), EdgeType::MEMBER_OF, Some(org.record(GROUP, group)));
        }
    }
    Ok(())
}

impl User {
    fn claim(&self, org: Org<'_>, draft: &mut Draft) -> Record {
        let (record, Profile { login, email, first_name, last_name }) =
            (org.claim(draft, USER, &self.id), &self.profile);
        let node = draft.scan.claim(&record).name(login).name(format!("{first_name} {last_name}"));
        node.set("user_name", login.as_str()).set("upn", login.contains('@').then_some(login.as_str()));
        node.set("email", email.as_deref()).set("status", self.status.as_deref());
        node.set("enabled", self.status.as_deref().map(|status| !CLOSED.contains(&status)));
        record
    }
}
