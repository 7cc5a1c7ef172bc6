//! A tenant's say in what is linked.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use selvage_domain::{CorrelationKind, EntityId, TenantId, Time};
use serde::{Deserialize, Serialize};

use crate::{MAX_CLASS_SIZE, RULES, Rule};
use selvage_authority::linking::EMAIL_RULE_ID;

const MAX_DEBOUNCE_MS: u64 = 24 * 60 * 60 * 1000;

/// The server fills in the tenant, and who set each entry and when.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CorrelationSettings {
    /// The same as `tenant_id`.
    pub id: Option<TenantId>,
    pub tenant_id: Option<TenantId>,
    /// By rule id. A rule that is not here keeps its default.
    pub rules: BTreeMap<String, RuleSwitch>,
    /// By rule id.
    pub rule_params: BTreeMap<String, RuleParams>,
    pub blocklist: Vec<BlockedPair>,
    pub manual_links: Vec<ManualLink>,
    /// How long the stitcher waits for more scans, up to a day. Without it, the deployment's `STITCH_DEBOUNCE_MS`.
    pub debounce_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RuleSwitch {
    pub enabled: bool,
    pub reason: Option<String>,
    pub updated_by: Option<String>,
    pub updated_at: Option<Time>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RuleParams {
    /// Match keys that link nothing, such as a shared mailbox. Case is ignored.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub ignored_keys: BTreeSet<String>,
    /// For the email rule: the source systems whose `email` and `upn` win, best first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub authoritative_sources: Vec<String>,
}

/// Two entities that are never linked, and never in one class.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BlockedPair {
    pub entity_a: EntityId,
    pub entity_b: EntityId,
    pub reason: Option<String>,
    pub created_by: Option<String>,
    pub created_at: Option<Time>,
}

/// A link that an operator vouches for. It holds between those of its entities that are live.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ManualLink {
    /// A bridge has two, and leads from the first to the second.
    pub entity_ids: Vec<EntityId>,
    pub kind: CorrelationKind,
    pub reason: Option<String>,
    pub created_by: Option<String>,
    pub created_at: Option<Time>,
}

impl CorrelationSettings {
    pub fn is_enabled(&self, rule: &Rule) -> bool {
        self.rules.get(rule.id).map_or(rule.default_enabled, |switch| switch.enabled)
    }

    /// The source systems that the tenant prefers as the record of its people, best first.
    #[doc(hidden)]
    pub fn authoritative_sources(&self) -> &[String] {
        self.rule_params.get(EMAIL_RULE_ID).map_or(&[], |params| &params.authoritative_sources)
    }

    /// Each entity that the settings name, after its JSON path.
    pub fn named_entities(&self) -> impl Iterator<Item = (String, EntityId)> {
        let blocked = self.blocklist.iter().enumerate().flat_map(|(at, pair)| {
            [(format!("blocklist[{at}].entity_a"), pair.entity_a), (format!("blocklist[{at}].entity_b"), pair.entity_b)]
        });
        blocked.chain(self.manual_links.iter().enumerate().flat_map(|(at, link)| {
            (link.entity_ids.iter().enumerate())
                .map(move |(n, &id)| (format!("manual_links[{at}].entity_ids[{n}]"), id))
        }))
    }

    /// Everything that is wrong with them on their own, each after its JSON path.
    pub fn problems(&self) -> Vec<String> {
        let switches = self.rules.keys().filter_map(|id| Some(format!("rules.{id}: {}", find_rule(id).err()?)));
        let params = self.rule_params.iter().filter_map(|(id, params)| {
            Some(format!("rule_params.{id}: {}", find_rule(id).and_then(|rule| params.check(rule)).err()?))
        });
        let blocks = self.blocklist.iter().enumerate().filter(|(_, pair)| pair.entity_a == pair.entity_b);
        let blocks = blocks.map(|(at, _)| format!("blocklist[{at}]: an entity cannot be blocked from itself"));
        let links = (self.manual_links.iter().enumerate())
            .filter_map(|(at, link)| Some(format!("manual_links[{at}]: {}", link.problem(&self.blocklist)?)));
        let debounce = self.debounce_ms.filter(|&millis| millis > MAX_DEBOUNCE_MS);
        let debounce = debounce.map(|_| format!("debounce_ms: at most {MAX_DEBOUNCE_MS}, which is a day"));
        switches.chain(params).chain(blocks).chain(links).chain(debounce).collect()
    }

    /// Records who set each entry and when. An entry that `previous` already had keeps its record.
    #[must_use]
    pub fn signed(mut self, previous: &Self, actor: &str, now: Time) -> Self {
        let fresh = || (Some(actor.to_owned()), Some(now));
        for (id, new) in &mut self.rules {
            let old = previous.rules.get(id).filter(|old| (old.enabled, &old.reason) == (new.enabled, &new.reason));
            (new.updated_by, new.updated_at) = old.map_or_else(fresh, |old| (old.updated_by.clone(), old.updated_at));
        }
        let blocked: BTreeMap<_, _> = previous.blocklist.iter().map(|old| (old.ends(), old)).collect();
        for new in &mut self.blocklist {
            let old = blocked.get(&new.ends()).filter(|old| old.reason == new.reason);
            (new.created_by, new.created_at) = old.map_or_else(fresh, |old| (old.created_by.clone(), old.created_at));
        }
        let linked: BTreeMap<_, _> =
            previous.manual_links.iter().map(|old| ((&old.entity_ids, old.kind), old)).collect();
        for new in &mut self.manual_links {
            let old = linked.get(&(&new.entity_ids, new.kind)).filter(|old| old.reason == new.reason);
            let record = old.map_or_else(fresh, |old| (old.created_by.clone(), old.created_at));
            (new.created_by, new.created_at) = record;
        }
        self
    }

    pub(crate) fn ignored_keys(&self, rule: &Rule) -> BTreeSet<String> {
        let keys = self.rule_params.get(rule.id).into_iter().flat_map(|params| &params.ignored_keys);
        keys.map(|key| key.trim().to_lowercase()).collect()
    }
}

impl RuleParams {
    fn check(&self, rule: &Rule) -> Result<(), String> {
        if !self.authoritative_sources.is_empty() && rule.id != EMAIL_RULE_ID {
            return Err(format!("only `{EMAIL_RULE_ID}` takes `authoritative_sources`"));
        }
        if !self.ignored_keys.is_empty() && rule.decider().is_some() {
            return Err("this rule does not match on keys, so use the blocklist instead of `ignored_keys`".to_owned());
        }
        Ok(())
    }
}

impl RuleSwitch {
    pub fn new(enabled: bool, reason: Option<String>) -> Self {
        Self { enabled, reason, updated_by: None, updated_at: None }
    }
}

impl BlockedPair {
    pub fn new(entity_a: EntityId, entity_b: EntityId, reason: Option<String>) -> Self {
        Self { entity_a, entity_b, reason, created_by: None, created_at: None }
    }

    fn ends(&self) -> [EntityId; 2] {
        crate::matched::sorted([self.entity_a, self.entity_b])
    }
}

impl ManualLink {
    pub fn new(entity_ids: Vec<EntityId>, kind: CorrelationKind, reason: Option<String>) -> Self {
        Self { entity_ids, kind, reason, created_by: None, created_at: None }
    }

    fn problem(&self, blocklist: &[BlockedPair]) -> Option<String> {
        let ids: BTreeSet<_> = self.entity_ids.iter().collect();
        if ids.len() != self.entity_ids.len() {
            return Some("an entity is listed twice".to_owned());
        }
        if self.kind != CorrelationKind::SameEntity && ids.len() != 2 {
            return Some("a bridge takes two entities: where it starts and where it leads".to_owned());
        }
        if !(2..=MAX_CLASS_SIZE).contains(&ids.len()) {
            return Some(format!("a link takes from 2 to {MAX_CLASS_SIZE} entities"));
        }
        let at = blocklist.iter().position(|pair| pair.ends().iter().all(|id| ids.contains(id)))?;
        Some(format!("blocklist[{at}] keeps two of its entities apart, so remove one or the other"))
    }
}

fn find_rule(id: &str) -> Result<&'static Rule, String> {
    let known = || Vec::from_iter(RULES.iter().map(|rule| rule.id)).join(", ");
    RULES.iter().find(|rule| rule.id == id).ok_or_else(|| format!("no such rule; the rules are {}", known()))
}
