//! What an answer could not take into account.

use std::sync::LazyLock;

use itertools::Itertools;
use selvage_authority::{Address, Surroundings};
use selvage_aws_policy::Audience;
use selvage_wildcards::has_wildcard;

use crate::actions::{Actions, CATALOGUE, Set};
use crate::calls::is_crowded;
use crate::filed::under;
use crate::organization::Standing;
use crate::principal::Principal;
use crate::resource::Resource;
use crate::{arns, keys};

/// The services whose resource policies are read, and what each calls its resources.
const WITH_POLICIES: [(&str, &str); 8] = [
    ("s3", "bucket"),
    ("kms", "key"),
    ("secretsmanager", "secret"),
    ("sqs", "queue"),
    ("sns", "topic"),
    ("lambda", "function"),
    ("dynamodb", "table"),
    ("ecr", "repository"),
];
const ACCOUNTS_NAMED: usize = 5;

/// With these a principal that has a boundary can gain a part of its account, which no entity stands for.
static LIFTING: LazyLock<Set> = LazyLock::new(|| {
    let actions = ["iam:*permissionsboundary", "iam:put*policy", "iam:attach*policy", "iam:createpolicyversion"];
    actions.iter().fold(Set::new(), |all, action| all | CATALOGUE.matching(action))
});

pub(crate) fn about_resource(asked: &Address, action: Option<&str>, around: &dyn Surroundings) -> Vec<String> {
    let resource = Resource::look_up(&asked.text, asked.realm.as_deref(), around);
    let mut gaps = Vec::from_iter(action.and_then(|action| about_action(action, &resource.arn)));
    if resource.is_wide {
        gaps.push("No one resource is named, so no resource's own policy is taken into account.".to_owned());
        return gaps;
    }
    let noun = WITH_POLICIES.iter().find(|(service, _)| arns::service(&asked.text) == Some(service)).map(|it| it.1);
    match noun.or(resource.is_role.then_some("role")) {
        Some(noun) if !resource.is_policy_read => gaps.push(format!(
            "The {noun}'s policy has not been read. It may refuse access that is shown, or admit others."
        )),
        Some(_) if resource.is_public() && !resource.is_public_access_block_read => {
            gaps.push(
                "The bucket's policy is public, and its Block Public Access setting has not been read.".to_owned(),
            );
        }
        Some(_) => {}
        None => gaps.push("If this kind of resource can have a policy of its own, that has not been read.".to_owned()),
    }
    let Some(account) = &resource.account else {
        gaps.push("The resource's account is not known. Give it with `--account`.".to_owned());
        return gaps;
    };
    if !around.has_any(&keys::principals(account)) {
        gaps.push(format!("No role or user of account {account} has been scanned."));
    }
    gaps.extend(about_controls(account, &resource.standing));
    gaps.extend(is_crowded(account, "*", around).then(|| about_sweeping(account)));
    let is_crowd = |audience: &Audience| matches!(audience, Audience::Organization(_));
    if resource.allows().flat_map(|rule| &rule.audiences).any(is_crowd) {
        gaps.extend(unscanned_members(around));
    }
    let unread = around.under(&keys::unread_principals(account));
    gaps.extend(
        (!unread.is_empty()).then(|| {
            format!("{} of account {account}'s principals had policies that their dump lacked.", unread.len())
        }),
    );
    gaps
}

impl Principal<'_> {
    pub(crate) fn gaps(&self) -> Vec<String> {
        let caller = &self.caller;
        let (Some(account), None) = (caller.account, caller.audience) else { return Vec::new() };
        let name = caller.arn.as_ref().and_then(|arn| arn.principal_name());
        let is_unread = caller.has_unread_policies || !self.has_any_policy();
        let own = name.filter(|_| is_unread).map(|name| format!("Some policies of {name} have not been read."));
        let named = self.allows().map(|allow| allow.pattern).filter(|pattern| !arns::is_wide(pattern));
        let mut with_policies =
            named.filter(|it| WITH_POLICIES.iter().any(|(service, _)| arns::service(it) == Some(service)));
        let resources = with_policies.any(|arn| !self.resource(arn, None).is_policy_read);
        let resources = resources.then(|| "The policies of some of the named resources have not been read.".to_owned());
        let sweep = (!self.calling().1.is_empty()).then(|| about_sweeping(account));
        let may_lift = caller.bounded.is_some() && self.allows().any(|it| !it.rule.actions.known.is_disjoint(&LIFTING));
        let lifted = name.filter(|_| may_lift).map(|name| {
            format!("{name} may be able to change its own policies or boundary. Short of administering, that is not followed.")
        });
        own.into_iter()
            .chain(resources)
            .chain(sweep)
            .chain(lifted)
            .chain(about_controls(account, &caller.standing))
            .collect()
    }
}

fn about_sweeping(account: &str) -> String {
    format!(
        "Whoever may change the code of account {account}'s many workloads is followed through them only as escalation."
    )
}

fn about_controls(account: &str, standing: &Standing<'_>) -> Option<String> {
    let lacking = [("service", &standing.scps), ("resource", &standing.rcps)];
    let lacking = lacking.into_iter().filter(|(_, controls)| controls.has_unread || !controls.is_listed);
    let kinds = lacking.map(|(kind, _)| kind).join(" and ");
    let how = if standing.is_known() { "not all been read" } else { "not been read" };
    let applies = !(kinds.is_empty() || standing.is_management || standing.is_outside());
    applies.then(|| format!("The {kinds} control policies (SCPs, RCPs) over account {account} have {how}."))
}

fn unscanned_members(around: &dyn Surroundings) -> Option<String> {
    let members = under(around, &keys::in_organizations("accounts")).filter_map(|(_, facts)| facts.text("account_id"));
    let unscanned = members.filter(|account| !around.has_any(&keys::principals(account))).sorted().collect_vec();
    let first = unscanned.iter().take(ACCOUNTS_NAMED).join(", ");
    (!unscanned.is_empty())
        .then(|| format!("{} of the organisation's accounts have not been scanned: {first}.", unscanned.len()))
}

fn about_action(action: &str, arn: &str) -> Option<String> {
    let fitting = arns::meant_by(arn).iter().fold(Set::new(), |all, part| all | CATALOGUE.fitting(part));
    let known = Actions::one(action).known;
    if !known.is_empty() {
        return known.is_disjoint(&fitting).then(|| format!("`{action}` does not act on such a resource."));
    }
    let suggestions = match arns::service(arn) {
        Some(service) if has_wildcard(action) && !action.contains(':') => vec![format!("{service}:{action}")],
        _ => CATALOGUE.nearest(action, &fitting),
    };
    let problem = if action.contains(':') { "is no AWS action that Selvage knows" } else { "has no service prefix" };
    let suggestions = suggestions.iter().map(|action| format!("`{action}`")).join(" or ");
    let advice = if suggestions.is_empty() { String::new() } else { format!(" Did you mean {suggestions}?") };
    Some(format!("`{action}` {problem}.{advice}"))
}
