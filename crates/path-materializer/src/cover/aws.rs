//! Covering an ARN. A wildcard covers only the account whose policy has it, unless it names another.

use itertools::Itertools;
use selvage_aws_policy::{Arn, glob_covers, has_wildcard};
use selvage_domain::Entity;

use super::Cover;

pub(super) fn covers(target: &Arn, account: Option<&str>, candidates: &[Entity]) -> Vec<Cover> {
    let target = target.to_string();
    let cover = |entity: &Entity| {
        let pattern = entity.properties.text("arn").filter(|pattern| glob_covers(pattern, &target))?;
        let is_anchored = !has_wildcard(&pattern) || named_account(&pattern).is_some();
        let condition = match (entity.properties.text("account_id"), account) {
            _ if is_anchored => None,
            (Some(own), Some(account)) => (own == account).then_some(None)?,
            (Some(own), None) => Some(format!("it holds only if the resource is in account {own}")),
            (None, _) => Some("the account of this wildcard is not known".to_owned()),
        };
        Some(Cover { resource_id: entity.id, condition })
    };
    candidates.iter().filter_map(cover).collect()
}

pub(super) fn naming_account(target: &Arn, candidates: &[Entity]) -> Option<String> {
    let target = Some(target.to_string());
    let exact = candidates.iter().filter(|entity| entity.properties.text("arn") == target);
    exact.filter_map(|entity| entity.properties.text("account_id")).all_equal_value().ok()
}

/// Patterns are filed by the service and account that they spell out, and other ARNs as themselves.
pub(super) fn index_key(pattern: &str) -> String {
    if !has_wildcard(pattern) {
        return pattern.to_owned();
    }
    pattern_key(named_service(pattern).unwrap_or("*"), named_account(pattern).unwrap_or("*"))
}

pub(super) fn index_keys(target: &Arn) -> Vec<String> {
    let patterns = [target.service.as_str(), "*"].into_iter().cartesian_product([target.account.as_str(), "*"]);
    patterns.map(|(service, account)| pattern_key(service, account)).chain([target.to_string()]).collect()
}

/// Patterns for the actions that can be about a resource. Empty when the ARN does not spell out its service.
pub(crate) fn actions_fitting_arn(arn: &str) -> Vec<String> {
    let Some(service) = named_service(arn) else { return Vec::new() };
    let is_role = service == "iam" && arn.contains(":role/");
    [format!("{service}:*")].into_iter().chain(is_role.then(|| "sts:AssumeRole*".to_owned())).collect()
}

fn pattern_key(service: &str, account: &str) -> String {
    format!("pattern:{service}:{account}")
}

fn named_service(pattern: &str) -> Option<&str> {
    pattern.split(':').nth(2).filter(|service| !has_wildcard(service))
}

fn named_account(pattern: &str) -> Option<&str> {
    pattern.split(':').nth(4).filter(|account| Arn::is_account_id(account))
}
