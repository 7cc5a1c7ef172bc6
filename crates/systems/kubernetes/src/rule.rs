//! One rule of a role, and the requests that it allows.

use itertools::iproduct;
use serde::{Deserialize, Serialize};

use crate::request::{ANY, Request, escaped};

/// Every user may ask these about itself.
const ABOUT_ITSELF: &str = "selfsubject";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Rule {
    pub verbs: Vec<String>,
    api_groups: Vec<String>,
    resources: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resource_names: Vec<String>,
}

/// How a wildcard in a question is meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reading {
    /// As one request, which a rule must allow as it is.
    Exact,
    /// As any request that fits.
    Any,
    /// The same, also on a subresource of what is named.
    AnyPart,
}

impl Rule {
    /// Each argument is words between spaces. `core` is the core group.
    pub(crate) fn new(verbs: &str, groups: &str, resources: &str) -> Self {
        let words =
            |text: &str| text.split_whitespace().map(|it| if it == "core" { "" } else { it }.to_owned()).collect();
        Self { verbs: words(verbs), api_groups: words(groups), resources: words(resources), resource_names: Vec::new() }
    }

    pub(crate) fn has_verb(&self, verb: &str) -> bool {
        self.verbs.iter().any(|own| own == ANY || own == verb)
    }

    pub(crate) fn allows_everything(&self) -> bool {
        self.resource_names.is_empty() && self.has_verb(ANY) && self.is_on(&Request::scope("", ANY), Reading::Exact)
    }

    /// Whatever its verbs.
    pub(crate) fn fits(&self, asked: &Request<'_>, reading: Reading) -> bool {
        let is_named = |name: &String| match asked.name {
            ANY => reading != Reading::Exact || name.is_empty(),
            asked => escaped(name) == asked,
        };
        self.is_on(asked, reading) && (self.resource_names.is_empty() || self.resource_names.iter().any(is_named))
    }

    /// Whatever its verbs and names. Of wildcards, only `*` and `*/SUBRESOURCE` are any: `pods/*` is a plain name.
    pub(crate) fn is_on(&self, asked: &Request<'_>, reading: Reading) -> bool {
        let is_open = |part: &str| reading != Reading::Exact && part == ANY;
        let is_resource = |own: &String| match (own.split_once('/'), asked.subresource) {
            _ if own == ANY => true,
            (None, None) => own == asked.resource || is_open(asked.resource),
            (Some((own, part)), Some(asked_part)) => {
                (part == asked_part || is_open(asked_part))
                    && (own == ANY || own == asked.resource || is_open(asked.resource))
            }
            (Some((own, part)), None) => {
                part != ANY && (is_open(asked.resource) || (reading == Reading::AnyPart && own == asked.resource))
            }
            (None, Some(_)) => false,
        };
        self.api_groups.iter().any(|own| own == ANY || own == asked.group || is_open(asked.group))
            && self.resources.iter().any(is_resource)
    }

    /// All that it allows, each as `RESOURCE[.GROUP][/SUBRESOURCE][(NAME)]:VERB`.
    pub(crate) fn spelt_out(&self) -> Vec<String> {
        if self.allows_everything() {
            return vec![ANY.to_owned()];
        }
        let names = self.resource_names.iter().map(|name| format!("({})", escaped(name)));
        let names: Vec<_> = names.chain(self.resource_names.is_empty().then(String::new)).collect();
        let resources = self.resources.iter().filter(|it| !it.starts_with(ABOUT_ITSELF) && !it.ends_with("/*"));
        let spell = |(resource, group, name, verb): (&String, &String, &String, &String)| {
            let group = if group.is_empty() && resource == ANY { "core" } else { group };
            format!("{}{name}:{verb}", Request { group, ..Request::scope("", ANY).on(resource) }.kind(None))
        };
        iproduct!(resources, &self.api_groups, &names, &self.verbs).map(spell).collect()
    }
}
