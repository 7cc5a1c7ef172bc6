//! Okta's management API.

use std::collections::BTreeSet;

use selvage_connector_kit::Retry;
use selvage_domain::Time;
use serde_json::{Value, json};

use super::api::{Api, Reply, address};
use super::client_key::ClientKey;
use super::harvest::{Harvest, Replies};
use super::sign_in::{Credential, Session};
use super::{CollectError, Secret};
use crate::import::Document;
use crate::okta::{
    APP_GROUPS, APP_USERS, APPS, GRANTS, GROUPS, MEMBERS, PERMISSIONS, RESOURCES, ROLES, USERS, org_name,
};
use crate::{Import, ImportOptions};

const SCOPES: &str = "okta.users.read okta.groups.read okta.apps.read okta.appGrants.read okta.roles.read";
const PAGE: &str = "limit=200";
const GONE: &str = "some objects were deleted while they were read, and count as empty";

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct OktaSource {
    /// `acme`, `acme.okta.com` or a URL.
    pub org: String,
    /// What source ids call the organisation, when it is reached through another host name.
    pub name: Option<String>,
    pub retry: Retry,
    credential: Credential,
}

pub async fn okta(source: &OktaSource, now: Time) -> Result<Import, CollectError> {
    let host =
        if source.org.contains(['.', ':', '/']) { source.org.clone() } else { format!("{}.okta.com", source.org) };
    let base = address(&if host.contains("://") { host } else { format!("https://{host}") }, "the organisation")?;
    let token_url = base.join("/oauth2/v1/token").map_err(|_| CollectError::Address("the organisation"))?;
    let name = org_name(source.name.as_deref().or(base.host_str()).unwrap_or_default());
    let session = Session::new(source.credential.clone(), token_url, Some(SCOPES.to_owned()));
    let api = &Api::new(base, session, source.retry)?.with_bare_listings().sign_in().await?;

    let users = list(api, &format!("/api/v1/users?{PAGE}")).await;
    if let Some(refusal) = users.failures.iter().find(|failure| failure.reason.starts_with("401")) {
        return Err(CollectError::SignIn(refusal.to_string()));
    }
    // Without a filter, Okta leaves these out.
    let users = users.and(list(api, &format!("/api/v1/users?{PAGE}&filter=status%20eq%20%22DEPROVISIONED%22")).await);
    let (groups, apps) =
        (list(api, &format!("/api/v1/groups?{PAGE}")).await, list(api, &format!("/api/v1/apps?{PAGE}")).await);
    let app_ids = |are_services: bool| {
        let is_service = |app: &Value| app["settings"]["oauthClient"]["application_type"] == "service";
        ids(apps.rows().filter(|app| is_service(app) == are_services), "id")
    };
    let (group_ids, clients) = (ids(groups.rows(), "id"), app_ids(true));
    let members = of_each(api, &group_ids, &format!("/api/v1/groups/{{}}/users?{PAGE}")).await.after(&groups);
    let app_users = of_each(api, &app_ids(false), &format!("/api/v1/apps/{{}}/users?{PAGE}")).await.after(&apps);
    let app_groups = of_each(api, &app_ids(false), &format!("/api/v1/apps/{{}}/groups?{PAGE}")).await.after(&apps);
    let grants = of_each(api, &clients, "/api/v1/apps/{}/grants").await.after(&apps);

    let admins = list(api, "/api/v1/iam/assignees/users?limit=100").await;
    let mut roles = of_each(api, &ids(admins.rows(), "id"), "/api/v1/users/{}/roles").await.after(&admins);
    // Those that come from a group are in that group's own listing.
    roles.documents.iter_mut().for_each(|page| page.rows.retain(|role| role["assignmentType"] != "GROUP"));
    roles = roles.and(of_each(api, &group_ids, "/api/v1/groups/{}/roles").await.after(&groups));
    roles = roles.and(of_each(api, &clients, "/oauth2/v1/clients/{}/roles").await.after(&apps));
    add_targets(api, &mut roles).await;
    let custom = || roles.rows().filter(|role| role["type"] == "CUSTOM");
    let permissions = of_each(api, &ids(custom(), "role"), "/api/v1/iam/roles/{}/permissions").await.after(&roles);
    let resources =
        of_each(api, &ids(custom(), "resource-set"), "/api/v1/iam/resource-sets/{}/resources").await.after(&roles);

    // The roles that the AWS application maps groups to rest on the groups too.
    let apps = apps.after(&groups).after(&app_groups);
    let listings = [
        (&USERS, users),
        (&GROUPS, groups),
        (&MEMBERS, members),
        (&APPS, apps),
        (&APP_USERS, app_users),
        (&APP_GROUPS, app_groups),
        (&GRANTS, grants),
        (&ROLES, roles),
        (&PERMISSIONS, permissions),
        (&RESOURCES, resources),
    ];
    let mut harvest = Harvest::default();
    listings.into_iter().for_each(|(format, replies)| harvest.add(format, &name, replies));
    harvest.import(&ImportOptions::new(now))
}

impl OktaSource {
    pub fn with_token(org: String, token: Secret) -> Self {
        Self { org, name: None, retry: Retry::default(), credential: Credential::Token { scheme: "SSWS", token } }
    }

    /// As a service application, with its RSA key in PEM form.
    pub fn with_key(
        org: String,
        client_id: String,
        key: &Secret,
        key_id: Option<String>,
    ) -> Result<Self, CollectError> {
        let credential =
            Credential::Key(ClientKey::new(client_id, key.reveal(), key_id).map_err(CollectError::SignIn)?);
        Ok(Self { org, name: None, retry: Retry::default(), credential })
    }
}

async fn list(api: &Api, path: &str) -> Replies {
    let in_body = |reply: &Reply| Some(reply.document.field("_links")?["next"]["href"].as_str()?.to_owned());
    api.follow(path, |reply| Ok(reply.linked_next().flatten().or_else(|| in_body(reply)))).await
}

/// `{}` in the path stands for each id.
async fn of_each(api: &Api, ids: &[String], path: &str) -> Replies {
    Replies::for_each(ids.to_vec(), async |id| list(api, &path.replace("{}", &id)).await.unless_gone(GONE)).await
}

/// They go into a path, so any with another letter is left out.
fn ids<'a>(rows: impl Iterator<Item = &'a Value>, field: &str) -> Vec<String> {
    let plain = rows.filter_map(|row| row[field].as_str()).filter(|id| id.chars().all(|it| it.is_ascii_alphanumeric()));
    Vec::from_iter(plain.map(str::to_owned).collect::<BTreeSet<_>>())
}

/// Puts each role's targets where `expand` would. With none, it is on all.
async fn add_targets(api: &Api, roles: &mut Replies) {
    for Document { name, rows, .. } in &mut roles.documents {
        let path = name.find("/api/v1/").or(name.find("/oauth2/v1/")).map_or("", |start| &name[start..]);
        for role in rows {
            let (kind, Some(id)) = (role["type"].as_str().unwrap_or_default(), ids([&*role].into_iter(), "id").pop())
            else {
                continue;
            };
            let is_on_apps = kind == "APP_ADMIN";
            if is_on_apps || ["USER_ADMIN", "HELP_DESK_ADMIN", "GROUP_MEMBERSHIP_ADMIN"].contains(&kind) {
                let targets = list(
                    api,
                    &format!("{path}/{id}/targets/{}?{PAGE}", if is_on_apps { "catalog/apps" } else { "groups" }),
                )
                .await;
                let all = Vec::from_iter(targets.rows());
                if targets.failures.is_empty() {
                    role["_embedded"] = json!({"targets": if is_on_apps { json!({"catalog": {"apps": all}}) } else { json!({"groups": all}) }});
                }
                roles.failures.extend(targets.failures);
            }
        }
    }
}
