//! The AWS Account Federation application, and the roles that it gives.

use regex::RegexBuilder;
use selvage_connector_kit::Record;
use selvage_domain::EdgeType;
use selvage_domain::EntityType::Identity;
use serde::Deserialize;

use super::apps::{APP_GROUPS, App, assignments};
use super::org::{APP, GROUP, Org};
use super::people::{GROUPS, Group};
use crate::import::{Draft, ImportError, Listing};

const NAME: &str = "amazon_aws";

/// The one field of an assignment's profile that is read.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Roles {
    saml_roles: Vec<String>,
}

pub(super) fn describe(listing: &Listing<'_>, draft: &mut Draft, app: &App) -> Result<(), ImportError> {
    let (org, settings) = (Org::of(listing), &app.settings.app);
    if app.name != NAME {
        return Ok(());
    }
    let node = draft.scan.claim(&org.record(APP, &app.id)).set("joins_all_roles", settings["joinAllRoles"] == true);
    node.set("saml_provider_arn", settings["identityProviderArn"].as_str());
    if settings["useGroupMapping"] == true { map_groups(listing, draft, app) } else { Ok(()) }
}

/// `group` is set for a group's assignment: its id, and whether another's has a higher priority.
pub(super) fn assign(
    org: Org<'_>,
    draft: &mut Draft,
    (app, holder): (&str, &Record),
    roles: &Roles,
    group: Option<(&str, bool)>,
) {
    for written in &roles.saml_roles {
        // A role in a connected account is `[ALIAS] -- NAME`, or has the account's id for its alias.
        let (account, name) = written.split_once(" -- ").map_or((None, &**written), |(it, name)| (Some(it), name));
        let account = account.map(|account| account.trim_matches(['[', ']']));
        if account.is_some_and(|account| !selvage_aws_policy::Arn::is_account_id(account)) {
            draft.warn("an AWS role names its account by an alias, so it is not followed");
            draft.skip("AWS roles in an account that only an alias names");
            continue;
        }
        let role = claim_role(org, draft, app, account, name);
        group
            .into_iter()
            .for_each(|(id, is_outranked)| _ = draft.scan.claim(&role).set(&format!("outranked:{id}"), is_outranked));
        draft.join("assigned AWS roles", Some(holder.clone()), EdgeType::MEMBER_OF, Some(role));
    }
}

/// A group whose name fits the filter gives the role that the pattern spells, to those of its members who have the app.
fn map_groups(listing: &Listing<'_>, draft: &mut Draft, app: &App) -> Result<(), ImportError> {
    let (org, text) = (Org::of(listing), |name: &str| app.settings.app[name].as_str().unwrap_or_default());
    let filter = format!("^(?:{})$", text("groupFilter").replace("(?{{", "(?P<").replace("}}", ">"));
    let Ok(filter) = RegexBuilder::new(&filter).size_limit(1 << 20).build() else {
        draft.warn("the AWS application's group filter cannot be read, so no group leads to its role");
        return Ok(());
    };
    let is_ours =
        |page: &&crate::import::Page| listing.batch.instance_of(page).is_ok_and(|name| name == listing.instance);
    let assigned = assignments(listing.batch.pages_of(&APP_GROUPS).filter(is_ours))?;
    let mut pages = listing.batch.pages_of(&GROUPS).filter(is_ours).peekable();
    if pages.peek().is_none() {
        draft.mark_partial(
            "the AWS application maps groups to roles by their names: import the groups with the applications",
        );
    }
    for page in pages {
        for group in page.rows::<Group>()? {
            let (Some(parts), mut pair) = (filter.captures(&group.profile.name), String::new()) else { continue };
            parts.expand(text("roleValuePattern"), &mut pair);
            let arn = |kind: &str| pair.split(',').map(str::trim).find(|arn| arn.contains(kind));
            let Some((provider, role)) = arn(":saml-provider/").zip(arn(":role/")) else {
                draft.skip("groups for which the role pattern spells no role");
                continue;
            };
            let role =
                claim_role(org, draft, &app.id, role.split(':').nth(4), role.rsplit('/').next().unwrap_or_default());
            draft.scan.claim(&role).set("saml_provider_arn", provider);
            let is_assigned = assigned.iter().any(|(id, row)| *id == app.id && row.id == group.id);
            let condition = (!is_assigned).then_some("the member being assigned the application");
            draft.scan.edge_if(&org.record(GROUP, &group.id), EdgeType::MEMBER_OF, &role, condition);
            draft.take("groups that are mapped to an AWS role");
        }
    }
    Ok(())
}

fn claim_role(org: Org<'_>, draft: &mut Draft, app: &str, account: Option<&str>, name: &str) -> Record {
    let application = org.record(APP, app);
    let role = application.part(Identity, &format!("roles/{}/{}", account.unwrap_or("-"), name.to_lowercase()));
    let node =
        draft.scan.claim(&role).name(format!("{name} in Okta")).set("subtype", "aws_role").set("okta_org", org.0);
    node.set("okta_app_id", app).set("app", application.source_id()).set("role_name", name).set("account_id", account);
    role
}
