//! Puts a plan's facts over the live ones, and says which resource causes each difference.

use std::collections::BTreeSet;

use itertools::Itertools;
use selvage_domain::proposal::{Cause, NotChecked, Overlay, Surroundings, Wanted};
use selvage_domain::scan::Scan;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use super::exports::{Scope, policy_of};
use super::facts::{Facts, Key, Known, account_in, last_part};
use super::graph::Graph;
use super::plan::{Plan, Resource, View};
use super::reading::Reading;
use super::setting::{PRINCIPAL_ATTRIBUTES, Setting};
use super::{aws, microsoft};
use crate::aws::POLICY_TYPES;
use crate::guid::Guid;
use crate::import::{ImportError, ImportOptions};

/// A type that is not read may bear on access if its name has one of these, or it sets one of the attributes below.
const TELLING_WORDS: [&str; 17] = [
    "iam",
    "policy",
    "permission",
    "permissions",
    "grant",
    "acl",
    "role",
    "ssoadmin",
    "identitystore",
    "organizations",
    "azuread",
    "okta",
    "rbac",
    "pim",
    "ram",
    "lakeformation",
    "access",
];
const TELLING_ATTRIBUTES: [&str; 8] = [
    "role",
    "role_arn",
    "service_role",
    "execution_role_arn",
    "iam_instance_profile",
    "policy",
    "identity",
    "access_policy",
];
/// These have such a word, and give nobody access to anything.
const HARMLESS_WORDS: [&str; 12] = [
    "lifecycle",
    "autoscaling",
    "appautoscaling",
    "network",
    "password",
    "alias",
    "openid",
    "saml",
    "cloudfront",
    "wafv2",
    "firewall",
    "cors",
];

pub struct Laid {
    pub overlay: Overlay,
    pub not_checked: Vec<NotChecked>,
    /// As sentences.
    pub assumptions: Vec<String>,
}

/// One resource's facts. For one that does not change, or that cannot be read, the two are the same.
struct Change<'a> {
    resource: &'a Resource,
    before: Facts,
    after: Facts,
    doubts: Vec<String>,
}

impl Plan {
    /// What to read of the live graph. Given that, a second call may want more, since it then knows the accounts.
    pub fn wanted(&self, live: &Surroundings, options: &ImportOptions) -> Wanted {
        let mut wanted = Wanted::default();
        for view in self.views() {
            let is_iam = view.resource.kind.starts_with("aws_iam_");
            let attributes = PRINCIPAL_ATTRIBUTES.iter().filter(|_| is_iam).chain(&["role_definition_name"]);
            wanted.names.extend(attributes.filter_map(|it| view.text(it)).map(str::to_owned));
            if view.resource.kind.starts_with("azure") {
                let identities = ["parent_id", "user_assigned_identity_id"].map(|it| view.value(it));
                let identities =
                    view.list("identity/0/identity_ids").iter().chain(identities).filter_map(Value::as_str);
                wanted.mentions.extend(identities.map(str::to_lowercase));
                wanted.mentions.extend(view.text("application_id").and_then(Guid::last_in).map(|id| id.to_string()));
            }
        }
        for change in changes(&Setting::new(self, live, options)) {
            let changed = change.keys();
            for (key, value) in change.before.iter().chain(&change.after) {
                let names = if changed.contains(key) { &mut wanted.changing } else { &mut wanted.names };
                names.extend(source_id(key));
                wanted.names.extend(if let Key::Membership { group, .. } = key { Some(group.clone()) } else { None });
                if let Some(policy) = policy_of(key, value) {
                    let arn = value.as_str().or(value["Boundary"].as_str()).unwrap_or_default();
                    wanted.names.extend(
                        source_id(&policy)
                            .into_iter()
                            .chain((account_in(arn) == "aws").then(|| last_part(arn).to_owned())),
                    );
                } else if matches!(key, Key::Policy { .. }) && changed.contains(key) {
                    wanted.mentions.extend(value["Arn"].as_str().map(str::to_owned));
                }
            }
        }
        wanted
    }

    pub fn lay_over(&self, live: &Surroundings, options: &ImportOptions) -> Result<Laid, ImportError> {
        let setting = Setting::new(self, live, options);
        let options = &ImportOptions { entra_tenant: setting.tenant.clone(), complete: false, ..options.clone() };
        let mut changes = changes(&setting);
        let (before, mut after) = states(self, aws::live_facts(live), &changes);

        let mut causes = Vec::new();
        for change in changes.iter_mut().filter(|change| change.before != change.after) {
            change.doubts.extend(change.lacking(&after));
            causes.extend(change.cause(&before, &mut after, options)?);
        }
        let scope = Scope::of(changes.iter().flat_map(|it| it.before.keys().chain(it.after.keys())), [&before, &after]);
        let earlier = Graph::import(scope.batches(&before), options)?;
        let later = Graph::import(scope.batches(&after), options)?.keeping_shared(&earlier);
        let invalid = |reason: String| ImportError::Invalid { file: "the plan".to_owned(), reason };
        let connector_id = "plan".parse().map_err(|error| invalid(format!("{error}")))?;
        let empty = Scan::new((options.sync_ids)(), connector_id, options.now);
        let raw =
            |graph: Graph| to_raw_value(&graph.into_scan(empty.clone())).map_err(|error| invalid(error.to_string()));

        let doubts = changes.iter().filter(|it| it.resource.is_changed && !it.doubts.is_empty());
        let doubts = doubts.map(|it| NotChecked {
            address: it.resource.address.clone(),
            reason: it.doubts.iter().unique().join("; "),
        });
        let mut assumptions = setting.assumptions.clone();
        let unread = self.resources.iter().filter(|it| it.is_changed).count()
            - changes.iter().filter(|it| it.resource.is_changed).count();
        assumptions.extend(
            (unread > 0).then(|| {
                format!("{unread} of the plan's changes are to types that give no access, and were not read.")
            }),
        );
        let overlay = Overlay { before: raw(earlier)?, after: raw(later)?, causes };
        Ok(Laid { overlay, not_checked: self.omissions.iter().cloned().chain(doubts).collect(), assumptions })
    }
}

/// Those of the types that are read, and those that change and may bear on access.
fn changes<'a>(setting: &'a Setting<'a>) -> Vec<Change<'a>> {
    let change = |resource: &'a Resource| {
        let [before, after] = [false, true].map(|is_after| setting.plan.view(resource, is_after));
        let mut change = Change { resource, before: Facts::new(), after: Facts::new(), doubts: Vec::new() };
        let Some(reader) = aws::reader(&resource.kind).or_else(|| microsoft::reader(&resource.kind)) else {
            change.doubts.push("Selvage does not read this type of resource".to_owned());
            return (resource.is_changed && after.or(before).is_some_and(may_bear_on_access)).then_some(change);
        };
        let read = |view: Option<View<'a>>| -> Known<_> {
            let Some(view) = view else { return Ok(Default::default()) };
            let mut reading = Reading::new(view, setting);
            reader(&mut reading).map(|()| (reading.facts, reading.doubts))
        };
        match (read(before), read(after)) {
            (Ok((facts, _)), _) if !resource.is_changed => (change.before, change.after) = (facts.clone(), facts),
            (Ok((before, _)), Ok((after, doubts))) => {
                (change.before, change.after, change.doubts) = (before, after, doubts)
            }
            (Err(doubt), _) | (_, Err(doubt)) => change.doubts.push(doubt),
        }
        // Without a block of its own, a bucket or an account restricts nothing.
        if after.is_none() && resource.kind.ends_with("_public_access_block") {
            change.after = change.before.clone();
            let replies =
                change.after.values_mut().filter_map(Value::as_object_mut).flat_map(|files| files.values_mut());
            replies.for_each(|reply| reply["PublicAccessBlockConfiguration"]["RestrictPublicBuckets"] = false.into());
        }
        Some(change)
    };
    setting.plan.resources.iter().filter(|resource| !resource.is_data).filter_map(change).collect()
}

fn may_bear_on_access(view: View<'_>) -> bool {
    let has_word = |words: &[&str]| view.resource.kind.split('_').any(|word| words.contains(&word));
    let is_set =
        |name: &&str| view.text(name).is_some() || !view.list(name).is_empty() || !view.sources(name).is_empty();
    !has_word(&HARMLESS_WORDS) && (has_word(&TELLING_WORDS) || TELLING_ATTRIBUTES.iter().any(is_set))
}

/// All the facts before the plan, and after it.
fn states(plan: &Plan, mut before: Facts, changes: &[Change<'_>]) -> (Facts, Facts) {
    before.extend(changes.iter().flat_map(|change| change.before.clone()));
    let planned: BTreeSet<_> = changes.iter().flat_map(|change| change.after.keys()).collect();
    for (key, value) in changes.iter().flat_map(|change| change.before.iter().chain(&change.after)) {
        let needed = match key {
            Key::Target { organization, id, .. } => {
                let described = json!({"PolicySummary": {"Id": id, "Type": POLICY_TYPES[0]}});
                Some((Key::Control { organization: organization.clone(), id: id.clone() }, described))
            }
            _ => policy_of(key, value).filter(|policy| !before.contains_key(policy)).and_then(|policy| {
                let arn = value.as_str().or(value["Boundary"].as_str())?;
                Some((policy, json!({"Arn": arn, "Document": aws::managed_document(arn, plan, &before)?})))
            }),
        };
        needed
            .filter(|(key, _)| !planned.contains(key))
            .into_iter()
            .for_each(|(key, value)| _ = before.entry(key).or_insert(value));
    }
    let mut after = before.clone();
    changes.iter().flat_map(|change| change.before.keys()).for_each(|key| _ = after.remove(key));
    // Of two resources that say the same thing, the one that changes it has the last word.
    for change in changes.iter().sorted_by_key(|change| change.before != change.after) {
        after.extend(change.after.clone());
    }
    (before, after)
}

/// The name under which the live graph has what a fact is a part of.
fn source_id(key: &Key) -> Option<String> {
    match key {
        Key::Policy { account, arn } => Some(format!("{account}/{arn}")),
        Key::Statement { function, .. } => Some(format!("policy of {function}")),
        _ => key.principal().cloned(),
    }
}

impl Change<'_> {
    /// The facts that differ.
    fn keys(&self) -> BTreeSet<&Key> {
        self.before.keys().chain(self.after.keys()).filter(|key| self.before.get(key) != self.after.get(key)).collect()
    }

    /// What its new facts name, and nothing describes.
    fn lacking(&self, facts: &Facts) -> Vec<String> {
        let mut doubts = Vec::new();
        for (key, value) in self.after.iter().filter(|(key, value)| self.before.get(key) != Some(value)) {
            let group = if let Key::Membership { group, .. } = key { Some(group) } else { None };
            let principals = key
                .principal()
                .into_iter()
                .chain(group)
                .filter(|it| !facts.contains_key(&Key::Principal((*it).clone())));
            doubts.extend(principals.map(|it| format!("{it} is in neither the plan nor the scans")));
            if policy_of(key, value).is_some_and(|policy| !facts.contains_key(&policy)) {
                let arn = value.as_str().or(value["Boundary"].as_str()).unwrap_or_default();
                doubts.push(format!("what {arn} allows is not known"));
            }
        }
        doubts
    }

    /// What would differ if all of the plan but this were applied. It leaves `after` as it found it.
    fn cause(&self, before: &Facts, after: &mut Facts, options: &ImportOptions) -> Result<Option<Cause>, ImportError> {
        let keys = self.keys();
        let scope = Scope::of(keys.iter().copied(), [before, after]);
        let with = scope.batches(after);
        let mut put = |key: &Key, value: Option<Value>| {
            let replaced = after.remove(key);
            after.extend(value.map(|value| (key.clone(), value)));
            replaced
        };
        let replaced = keys.iter().map(|&key| (key, put(key, before.get(key).cloned()))).collect_vec();
        let without = scope.batches(after);
        for (key, value) in replaced {
            after.remove(key);
            after.extend(value.map(|value| (key.clone(), value)));
        }
        let named = |error: ImportError| ImportError::Invalid {
            file: self.resource.address.clone(),
            reason: error.to_string(),
        };
        let earlier = Graph::import(without, options).map_err(named)?;
        Ok(Graph::import(with, options)
            .map_err(named)?
            .keeping_shared(&earlier)
            .cause(&earlier, &self.resource.address))
    }
}
