//! All that a finding's ways allow on its resource, kept so that an acceptance can tell when there is more.

use std::sync::Arc;

use itertools::Itertools;
use selvage_path_materializer::Grant;
use selvage_wildcards::{glob_covers, globs_overlap};
use serde::{Deserialize, Serialize};

/// Sorted, without repeats.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Coverage(Arc<[Allowance]>);

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
struct Allowance {
    /// Empty for all of the resource.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<String>,
    actions: Arc<[String]>,
    /// Each is a part, which may be `*`, and an action that is taken away there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    exceptions: Vec<(String, String)>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_conditional: bool,
}

const ALL: &str = "*";

impl Coverage {
    pub(crate) fn of(grant: &Grant) -> Self {
        let terms = &grant.terms;
        let allowance = |actions: &Arc<[String]>, not_actions: &[String], is_conditional| {
            let carved = terms.carved().flat_map(|(part, actions)| or_all(actions).map(move |it| (part.as_str(), it)));
            let exceptions = not_actions.iter().map(|action| (ALL, action.as_str())).chain(carved);
            let exceptions = exceptions.map(|(part, action)| (part.to_owned(), action.to_owned())).collect();
            Allowance { parts: terms.parts.clone(), actions: Arc::clone(actions), exceptions, is_conditional }
        };
        let all = allowance(&grant.actions, &grant.not_actions, !terms.conditional.is_empty());
        let sure = terms.sure.as_ref().map(|sure| allowance(&sure.actions, &sure.not_actions, false));
        Self(sure.into_iter().chain([all]).sorted().collect())
    }

    pub(crate) fn union<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        match all.dedup().exactly_one() {
            Ok(only) => only.clone(),
            Err(all) => Self(all.flat_map(|it| it.0.iter()).sorted().dedup().cloned().collect()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has an action or a part that `accepted` lacks, or is sure of one that was conditional. Where patterns
    /// leave that in doubt, it has.
    pub fn exceeds(&self, accepted: &Self) -> bool {
        self.0.iter().any(|now| {
            let mut pairs = or_all(&now.parts).cartesian_product(or_all(&now.actions));
            pairs.any(|(part, action)| !accepted.0.iter().any(|then| then.covers(now, part, action)))
        })
    }
}

impl Allowance {
    /// Whether it has all that `other` allows with this action on this part.
    fn covers(&self, other: &Self, part: &str, action: &str) -> bool {
        let has = |outer: &str, inner: &str| glob_covers(&outer.to_lowercase(), &inner.to_lowercase());
        let bears = |(there, taken): &&(String, String)| {
            globs_overlap(there, part) && globs_overlap(&taken.to_lowercase(), &action.to_lowercase())
        };
        let remains = |(there, taken): &(String, String)| {
            other.exceptions.iter().any(|(still, it)| glob_covers(still, there) && (has(it, taken) || has(it, action)))
        };
        (other.is_conditional || !self.is_conditional)
            && or_all(&self.parts).any(|own| glob_covers(own, part))
            && or_all(&self.actions).any(|own| has(own, action))
            && self.exceptions.iter().filter(bears).all(remains)
    }
}

fn or_all(patterns: &[String]) -> impl Iterator<Item = &str> + Clone {
    patterns.iter().map(String::as_str).chain(patterns.is_empty().then_some(ALL))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn only_more_access_exceeds_what_was_accepted() {
        let on = |part: &str, action: &str| json!({"parts": [part], "actions": [action]});
        let but = |part: &str, action: &str| json!({"actions": ["Get*"], "exceptions": [[part, action]]});
        let cases: [(Value, Value); 7] = [
            (on("b/hr/*", "GetObject"), on("b/*", "GetObject")),
            (on("b/*", "getobject"), on("b/*", "Get*")),
            (on("b/*", "Get*"), json!({"actions": ["Get*"]})),
            (but("*", "GetObject"), json!({"actions": ["Get*"]})),
            (but("b/hr/*", "*"), but("b/hr/pay/*", "*")),
            (json!({"actions": ["GetAcl"]}), but("*", "GetObject")),
            (json!({"actions": ["Get*"], "is_conditional": true}), json!({"actions": ["Get*"]})),
        ];
        for (narrow, wide) in cases {
            let [narrow, wide] = [narrow, wide].map(|it| serde_json::from_value::<Coverage>(json!([it])).unwrap());
            assert!(wide.exceeds(&narrow), "{wide:?}");
            assert!(!narrow.exceeds(&wide) && !narrow.exceeds(&narrow) && !wide.exceeds(&wide), "{narrow:?}");
            assert!(!Coverage::union([&narrow, &wide].into_iter()).exceeds(&wide));
        }
    }
}
