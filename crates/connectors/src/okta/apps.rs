//! Applications, who is assigned to them, and the scopes of service applications.

use itertools::Itertools;
use selvage_connector_kit::Record;
use selvage_domain::EdgeType;
use selvage_domain::EntityType::Role;
use serde::Deserialize;
use serde_json::Value;

use super::org::{APP, CLIENT, GROUP, Org, USER, id_in_name, linked, lists};
use super::{aws, format};
use crate::import::{Document, Draft, Format, ImportError, Listing, Page};

pub(crate) static APPS: Format =
    format("apps", "GET /api/v1/apps", |it| lists(it, "0oa", &["/label", "/name"]), read_apps);
pub(crate) static APP_USERS: Format =
    format("app-users", "GET /api/v1/apps/ID/users", |it| lists(it, "00u", &["/scope"]), read_users);
pub(crate) static APP_GROUPS: Format =
    format("app-groups", "GET /api/v1/apps/ID/groups", |it| lists(it, "00g", &["/priority"]), read_groups);
pub(crate) static GRANTS: Format = format("app-grants", "GET /api/v1/apps/ID/grants", lists_grants, read_grants);

#[derive(Deserialize)]
pub(super) struct App {
    pub(super) id: String,
    pub(super) name: String,
    label: String,
    status: Option<String>,
    #[serde(default)]
    pub(super) settings: Settings,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Settings {
    /// Each kind of application has its own fields here, and some are secrets. Only the AWS application's are read.
    pub(super) app: Value,
    oauth_client: Client,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Client {
    application_type: String,
}

#[derive(Deserialize)]
pub(super) struct Assignment {
    pub(super) id: String,
    scope: Option<String>,
    pub(super) priority: Option<i64>,
    #[serde(default)]
    pub(super) profile: aws::Roles,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Grant {
    scope_id: String,
    status: Option<String>,
}

fn lists_grants(document: &Document) -> bool {
    let is_empty = document.rows.is_empty() && document.file_name().contains("grants");
    lists(document, "oag", &["/scopeId"]) || (is_empty && id_in_name(document, "0oa").is_some())
}

fn read_apps(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let org = Org::of(listing);
    for app in listing.rows::<App>()? {
        let (is_service, is_active) =
            (app.settings.oauth_client.application_type == "service", app.status.as_deref() != Some("INACTIVE"));
        let record = org.claim(draft, if is_service { CLIENT } else { APP }, &app.id);
        draft.scan.claim(&record).name(&app.label).set("okta_type", app.name.as_str()).set("enabled", is_active);
        draft.take(if is_service { "service applications" } else { "applications" });
        if !is_service {
            let assignment = assignment(org, &app.id);
            let node = draft.scan.claim(&assignment).name(format!("the assignment of {}", app.label));
            node.set("subtype", "app_assignment").set("enabled", is_active);
            let permission = draft.grant(&assignment, &record, None);
            draft.scan.claim(&permission).name(format!("sign in to {}", app.label)).set("actions", vec!["sign_in"]);
            aws::describe(listing, draft, &app)?;
        }
    }
    Ok(())
}

fn read_users(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let org = Org::of(listing);
    for (app, row) in assignments(listing.pages.iter().copied())? {
        if row.scope.as_deref() == Some("GROUP") {
            draft.skip("assignments that come from a group, and are read from the application's groups");
            continue;
        }
        let user = org.record(USER, &row.id);
        aws::assign(org, draft, (app, &user), &row.profile, None);
        draft.join("users' assignments", Some(user), EdgeType::HAS_ROLE, Some(assignment(org, app)));
    }
    Ok(())
}

fn read_groups(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let org = Org::of(listing);
    for (app, rows) in assignments(listing.pages.iter().copied())?.into_iter().into_group_map() {
        let first = rows.iter().map(|row| row.priority).min().flatten();
        for row in rows {
            let group = org.record(GROUP, &row.id);
            aws::assign(org, draft, (app, &group), &row.profile, Some((&row.id, row.priority != first)));
            draft.join("groups' assignments", Some(group), EdgeType::HAS_ROLE, Some(assignment(org, app)));
        }
    }
    Ok(())
}

fn read_grants(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let mut by_app = std::collections::BTreeMap::<_, Vec<_>>::new();
    for page in &listing.pages {
        by_app
            .extend(id_in_name(&page.document, "0oa").filter(|id| !by_app.contains_key(id)).map(|id| (id, Vec::new())));
        for (grant, row) in page.rows::<Grant>()?.into_iter().zip(&page.document.rows) {
            let is_active = grant.status.as_deref() != Some("REVOKED");
            by_app.entry(app_of(page, row)?).or_default().extend(is_active.then_some(grant.scope_id));
            if is_active { draft.take("scopes") } else { draft.skip("revoked scopes") }
        }
    }
    for (id, scopes) in by_app {
        let client = Org::of(listing).claim(draft, CLIENT, id);
        draft.scan.claim(&client).set("scopes", scopes);
    }
    Ok(())
}

/// Each with its application's id.
pub(super) fn assignments<'a>(
    pages: impl Iterator<Item = &'a Page>,
) -> Result<Vec<(&'a str, Assignment)>, ImportError> {
    let rows = pages.flat_map(|page| page.document.rows.iter().enumerate().map(move |row| (page, row)));
    rows.map(|(page, (index, row))| Ok((app_of(page, row)?, page.read(index, row)?))).collect()
}

fn app_of<'a>(page: &'a Page, row: &'a Value) -> Result<&'a str, ImportError> {
    let unnamed = || page.document.invalid("it does not say which application it is of. Put that one's id in its name");
    linked(row, "app", "apps").or_else(|| id_in_name(&page.document, "0oa")).ok_or_else(unnamed)
}

fn assignment(org: Org<'_>, app: &str) -> Record {
    org.record(APP, app).part(Role, "assignment")
}
