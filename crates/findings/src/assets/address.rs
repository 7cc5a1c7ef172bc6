//! Where a resource is in its cloud.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};

use selvage_aws_policy::Arn;

use crate::profile::Stated;

const MANAGEMENT_GROUPS: &str = "/providers/microsoft.management/managementgroups/";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Address {
    /// An ARN or a pattern for ARNs, or an ARM id in lower case.
    pub text: String,
    /// The AWS account that it spells out, or else the one whose policy names it.
    pub account: Option<String>,
}

impl Address {
    pub(super) fn of(stated: &Stated) -> Option<Self> {
        let text = stated.text("arn").or_else(|| stated.text("arm_id"))?;
        Some(Self::new(text, stated.text("account_id")))
    }

    pub(super) fn new(text: &str, account: Option<&str>) -> Self {
        if text.starts_with('/') {
            return Self { text: format!("/{}", text.trim_matches('/').to_lowercase()), account: None };
        }
        let spelt = text.split(':').nth(4).filter(|account| Arn::is_account_id(account));
        Self { text: text.to_owned(), account: spelt.or(account).map(str::to_owned) }
    }

    /// A bucket and all its objects are one thing to protect, however many accounts name them.
    pub(super) fn name(&self) -> &str {
        self.text.strip_suffix("/*").filter(|rest| !rest.is_empty()).unwrap_or(&self.text)
    }

    /// The text with which everything that it covers begins.
    pub(super) fn stem(&self) -> &str {
        if self.is_above_subscriptions() { "/" } else { self.name().split(['*', '?']).next().unwrap_or_default() }
    }

    pub(super) fn is_azure(&self) -> bool {
        self.text.starts_with('/')
    }

    pub(super) fn is_above_subscriptions(&self) -> bool {
        self.text == "/" || self.text.strip_prefix(MANAGEMENT_GROUPS).is_some_and(|name| !name.contains('/'))
    }

    /// Whether it is a subscription or lies above them.
    pub(super) fn is_azure_top(&self) -> bool {
        self.is_above_subscriptions() || subscription_of(&self.text) == Some(&self.text)
    }
}

pub(super) fn subscription_of(arm_id: &str) -> Option<&str> {
    let rest = arm_id.strip_prefix("/subscriptions/")?;
    Some(rest.find('/').map_or(arm_id, |end| &arm_id[..arm_id.len() - rest.len() + end]))
}

pub(super) fn lies_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'))
}

/// The entries whose key starts with `text`, or is the start of it. No other entry but a few neighbours is visited.
pub(super) fn related<'a, V>(map: &'a BTreeMap<String, V>, text: &str) -> Vec<&'a V> {
    let longer = map.range::<str, _>((Included(text), Unbounded)).take_while(|(key, _)| key.starts_with(text));
    let mut found: Vec<_> = longer.map(|(_, value)| value).collect();
    let mut below = Excluded(text);
    while let Some((key, value)) = map.range::<str, _>((Unbounded, below)).next_back() {
        let shared = key.chars().zip(text.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
        below = if shared == key.len() {
            found.push(value);
            Excluded(&text[..shared])
        } else {
            Included(&text[..shared])
        };
    }
    found
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn related_keys_are_those_that_a_full_scan_finds() {
        let words = (0..4).flat_map(|length| itertools::repeat_n("abé".chars(), length).multi_cartesian_product());
        let words = words.map(String::from_iter).collect_vec();
        for stride in 1..6 {
            let map: BTreeMap<_, _> = words.iter().step_by(stride).map(|word| (word.clone(), word)).collect();
            for text in &words {
                let expected = map.values().filter(|key| key.starts_with(text) || text.starts_with(**key));
                assert_eq!(related(&map, text).into_iter().sorted().collect_vec(), expected.collect_vec());
            }
        }
    }
}
