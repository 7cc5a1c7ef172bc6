//! Which account, organisation, tenant and subscription a plan's resources are in. A plan seldom says so outright.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use selvage_aws_policy::Arn;
use selvage_domain::proposal::Surroundings;

use super::facts::{Known, account_in};
use super::plan::{Plan, View};
use crate::guid::Guid;
use crate::import::ImportOptions;

/// The attributes in which an IAM resource names a principal.
pub(super) const PRINCIPAL_ATTRIBUTES: [&str; 3] = ["role", "user", "group"];

pub(super) struct Setting<'a> {
    pub(super) plan: &'a Plan,
    pub(super) live: &'a Surroundings,
    /// By provider.
    accounts: BTreeMap<&'a str, String>,
    pub(super) organization: Option<String>,
    pub(super) tenant: Option<String>,
    pub(super) subscription: Option<String>,
    /// What was taken from the live graph, as sentences.
    pub(super) assumptions: Vec<String>,
    given_region: Option<&'a str>,
}

impl<'a> Setting<'a> {
    pub(super) fn new(plan: &'a Plan, live: &'a Surroundings, options: &'a ImportOptions) -> Self {
        let given = || options.instance.iter().flat_map(|instance| instance.split('/'));
        let scanned =
            |system: &'a str| live.connector_ids.iter().filter_map(move |id| id.as_str().strip_prefix(system));
        let scanned_guid = |system| only(scanned(system).filter_map(|rest| guid(rest.get(..36)?)));
        let configured = |name: &'static str| {
            let microsoft = plan.views().filter(|it| it.resource.kind.starts_with("azure"));
            let own = |it: View<'a>| it.text(name).filter(|_| it.resource.kind.ends_with("_client_config"));
            only(microsoft.filter_map(|it| guid(own(it).or(it.provider_setting(name).as_str())?)))
        };
        let organizations = scanned("aws-").filter_map(|rest| rest.strip_suffix("-organization")).map(str::to_owned);
        let mut setting = Self {
            plan,
            live,
            accounts: BTreeMap::new(),
            organization: only(organizations).or_else(|| given().find(|it| it.starts_with("o-")).map(str::to_owned)),
            tenant: options.entra_tenant.clone().or_else(|| configured("tenant_id")).or_else(|| scanned_guid("entra-")),
            subscription: configured("subscription_id")
                .or_else(|| given().find_map(guid))
                .or_else(|| scanned_guid("azure-")),
            assumptions: Vec::new(),
            given_region: given().find(|it| it.contains('-') && it.ends_with(char::is_numeric) && guid(it).is_none()),
        };
        let providers =
            plan.views().filter(|it| it.resource.kind.starts_with("aws_")).into_group_map_by(|it| it.provider());
        let the_only_one =
            only(scanned("aws-").filter_map(|rest| account(rest.get(..12)?))).filter(|_| providers.len() == 1);
        for (provider, views) in providers.into_iter().sorted_by_key(|(provider, _)| *provider) {
            let told = stated_account(&views).or_else(|| given().find_map(account));
            let guessed = || scanned_account(&views, live).or_else(|| the_only_one.clone());
            let Some(account) = told.clone().or_else(guessed) else { continue };
            let assumption =
                format!("The plan names no account for the provider `{provider}`, so it was taken to be {account}.");
            setting.assumptions.extend(told.is_none().then_some(assumption));
            setting.accounts.insert(provider, account);
        }
        setting
    }

    pub(super) fn account(&self, view: View<'_>) -> Known<String> {
        let known = own_account(view).or_else(|| self.accounts.get(view.provider()).cloned());
        known.ok_or_else(|| "the plan does not say which AWS account it is for: pass --instance ACCOUNT".to_owned())
    }

    /// Where nothing says, any will do: it only completes the ARN of something new.
    pub(super) fn region(&self, view: View<'a>) -> &'a str {
        let of_arn = view.text("arn").and_then(|arn| arn.split(':').nth(3)).filter(|region| !region.is_empty());
        let told = of_arn.or(view.text("region")).or(view.provider_setting("region").as_str());
        told.or(self.given_region).unwrap_or("us-east-1")
    }
}

fn stated_account(views: &[View<'_>]) -> Option<String> {
    let first = *views.first()?;
    let assumed = first.provider_setting("assume_role/0/role_arn").as_str().and_then(|arn| account(account_in(arn)));
    let allowed = first.provider_setting("allowed_account_ids").as_array().into_iter().flatten();
    let mut callers = views.iter().filter(|it| it.resource.kind == "aws_caller_identity");
    (callers.find_map(|it| account(it.text("account_id")?)).or(assumed))
        .or_else(|| only(allowed.filter_map(|id| account(id.as_str()?))))
        .or_else(|| only(views.iter().filter(|it| !it.resource.is_data).filter_map(|&it| own_account(it))))
}

/// The one account that has all the principals which the plan uses and does not make.
fn scanned_account(views: &[View<'_>], live: &Surroundings) -> Option<String> {
    let made: BTreeSet<_> = views.iter().filter(|it| it.is_new()).filter_map(|it| it.text("name")).collect();
    let iam = views.iter().filter(|it| it.resource.kind.starts_with("aws_iam_"));
    let names =
        iam.flat_map(|it| PRINCIPAL_ATTRIBUTES.iter().filter_map(|name| it.text(name))).filter(|it| !made.contains(it));
    let having = |name: &str| -> BTreeSet<_> {
        let named = live.entities.iter().filter(|it| it.display_name == name && it.source_id.starts_with("arn:"));
        named.filter_map(|entity| entity.properties.text("account_id")).collect()
    };
    only(names.map(having).reduce(|a, b| &a & &b)?.into_iter())
}

fn own_account(view: View<'_>) -> Option<String> {
    let of = |view: View<'_>| {
        account(account_in(view.text("arn")?))
            .filter(|_| !view.resource.kind.ends_with("_policy") || view.resource.kind == "aws_iam_policy")
    };
    of(view).or_else(|| of(view.earlier()?))
}

fn account(text: &str) -> Option<String> {
    Arn::is_account_id(text).then(|| text.to_owned())
}

fn guid(text: &str) -> Option<String> {
    Guid::parse(text).map(|guid| guid.to_string())
}

fn only(all: impl Iterator<Item = String>) -> Option<String> {
    all.unique().exactly_one().ok()
}
