//! Why two entities are linked, or why not, rule by rule.

use itertools::Itertools;
use schemars::JsonSchema;
use selvage_authority::linking::Decider;
use selvage_authority::linking::{Key, Record};
use selvage_domain::{CorrelationId, Entity, EntityId, Link};
use serde::{Deserialize, Serialize};

use crate::blocklist::Blocklist;
use crate::meshes::shared_meshes;
use crate::{Cause, CorrelationSettings, RULES, Rule, Setback, Side};
use selvage_authority::linking::Pairing;

/// What one rule makes of two entities, with one on its side A and the other on its side B.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RuleExplanation {
    pub rule_id: String,
    pub enabled: bool,
    pub verdict: Verdict,
    pub reason: String,
    /// Side A and then side B. Empty when the rule is not about such entities.
    pub sides: Vec<SideKeys>,
    pub correlation_ids: Vec<CorrelationId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SideKeys {
    pub entity_id: EntityId,
    pub extractor_id: String,
    pub keys: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[schemars(rename = "RuleVerdict")]
pub enum Verdict {
    Linked,
    /// The rule is about other types or source systems.
    NotApplicable,
    Removed,
    MissingProperty,
    DifferentKeys,
    DifferentTenants,
    IgnoredKey,
    /// The system would refuse the call.
    Refused,
    RuleDisabled,
    Blocked,
    Ambiguous,
    LostCollision,
    ClassTooLarge,
    /// They match, and no stitch run has linked them yet.
    Pending,
}

/// What the last stitch run concluded about the two entities. Other links and setbacks among them do no harm.
#[derive(Debug, Clone, Copy)]
pub struct Concluded<'a> {
    pub links: &'a [Link],
    pub setbacks: &'a [Setback],
    /// The entities that [`looked_up_by`] names for either, where they exist.
    pub looked_up: &'a [Entity],
}

type Answer = (Verdict, String);

/// One entry for each rule, or two for a rule that could take the entities either way round.
pub fn explain(
    a: &Entity,
    b: &Entity,
    settings: &CorrelationSettings,
    concluded: Concluded<'_>,
) -> Vec<RuleExplanation> {
    let mut explanations = Vec::new();
    for rule in RULES {
        let [a, b] = [a, b].map(|entity| Record::beside(entity, look_up(rule, entity, concluded.looked_up)));
        let cases = [(&a, &b), (&b, &a)].map(|(a, b)| Case { rule, a, b, settings, concluded });
        let ways = if matches!(rule.pairing, Pairing::AcrossConnectors) { 1 } else { 2 };
        let fitting: Vec<_> = cases.iter().filter(|case| case.fits()).take(ways).map(Case::explain).collect();
        explanations.extend(fitting.is_empty().then(|| cases[0].not_applicable()));
        explanations.extend(fitting);
    }
    explanations
}

/// The source ids, in the entity's own source system, of the entities that hold a part of one of its keys.
pub fn looked_up_by(entity: &Entity) -> Vec<String> {
    let record = Record::new(entity);
    RULES.iter().filter_map(|rule| rule.source_a.extractor.lookup?.wanted_by(&record)).collect()
}

fn look_up<'a>(rule: &Rule, entity: &Entity, among: &'a [Entity]) -> Option<&'a Entity> {
    let lookup = rule.source_a.extractor.lookup?;
    let address = (&entity.source_system, &lookup.wanted_by(&Record::new(entity))?);
    let found = among.iter().find(|other| (&other.source_system, &other.source_id) == address)?;
    (found.is_live() && lookup.can_find(&Record::new(found))).then_some(found)
}

struct Case<'a> {
    rule: &'static Rule,
    a: &'a Record<'a>,
    b: &'a Record<'a>,
    settings: &'a CorrelationSettings,
    concluded: Concluded<'a>,
}

impl Case<'_> {
    fn fits(&self) -> bool {
        let (a, b) = (self.a.entity, self.b.entity);
        a.id != b.id && self.rule.source_a.admits(a) && self.rule.source_b.admits(b)
    }

    fn not_applicable(&self) -> RuleExplanation {
        let (a, b) = (describe(&self.rule.source_a), describe(&self.rule.source_b));
        self.explanation((Verdict::NotApplicable, format!("the rule pairs {a} with {b}")), Vec::new(), &[])
    }

    fn explain(&self) -> RuleExplanation {
        let sides = [(&self.rule.source_a, self.a), (&self.rule.source_b, self.b)];
        let keys = sides.map(|(side, record)| side.keys(record));
        let links: Vec<_> = self.concluded.links.iter().filter(|link| self.is_ours(link)).collect();
        let lost = self.setback().filter(|&cause| cause == Cause::LostCollision);
        let answer = match (lost, links.first()) {
            (None, Some(link)) => {
                let surest = link.hops.iter().max_by_key(|hop| hop.assurance);
                (Verdict::Linked, surest.map(|hop| hop.reason.clone()).unwrap_or_default())
            }
            _ => self.why_not(&keys),
        };
        let sides = sides.iter().zip(&keys).map(|((side, record), keys)| SideKeys {
            entity_id: record.entity.id,
            extractor_id: side.extractor.id.to_owned(),
            keys: keys.iter().map(|key| key.value.to_string()).dedup().collect(),
        });
        self.explanation(answer, sides.collect(), &links)
    }

    fn why_not(&self, keys: &[Vec<Key>; 2]) -> Answer {
        let mismatch = self.missing(keys).or_else(|| match self.rule.pairing {
            Pairing::Decided(decider) => self.refusal(decider),
            _ => self.key_mismatch(keys),
        });
        if !self.settings.is_enabled(self.rule) {
            let otherwise = mismatch.map_or("their keys match".to_owned(), |(_, reason)| format!("besides, {reason}"));
            return (Verdict::RuleDisabled, format!("{}; {otherwise}", Cause::RuleDisabled.reason()));
        }
        let is_blocked = Blocklist::new(self.settings).blocks(self.a.entity.id, self.b.entity.id);
        let cause = is_blocked.then_some(Cause::Blocked).or_else(|| self.setback());
        let read = |record| self.rule.decider().and_then(|decider| (decider.read)(record));
        let is_mesh = read(self.b).zip(read(self.a)).is_some_and(|(b, a)| shared_meshes(&*b, &*a).next().is_some());
        let or = if is_mesh {
            ", or too many match alike for each pair to have a link. `can` tells of the step"
        } else {
            ""
        };
        let pending = || (Verdict::Pending, format!("they match, but no stitch run has applied the rule to them{or}"));
        mismatch.or(cause.map(|cause| (cause.into(), cause.reason().to_owned()))).unwrap_or_else(pending)
    }

    fn missing(&self, keys: &[Vec<Key>; 2]) -> Option<Answer> {
        let sides = [(&self.rule.source_a, self.a.entity), (&self.rule.source_b, self.b.entity)];
        if let Some((_, removed)) = sides.iter().find(|(_, entity)| !entity.is_live()) {
            return Some((Verdict::Removed, format!("`{}` has been removed", removed.display_name)));
        }
        let lacking = sides.iter().zip(keys).filter(|(_, keys)| keys.is_empty());
        let mut needs =
            lacking.map(|((side, entity), _)| format!("`{}` needs {}", entity.display_name, side.extractor.needs));
        Some((Verdict::MissingProperty, needs.join("; "))).filter(|(_, reason)| !reason.is_empty())
    }

    fn refusal(&self, decider: &Decider) -> Option<Answer> {
        let refusal = match (decider.read)(self.b).zip((decider.read)(self.a)) {
            Some((caller, target)) => caller.enter(&*target).err()?,
            None => "the rule is not about such an entity".to_owned(),
        };
        let (target, caller) = (&self.a.entity.display_name, &self.b.entity.display_name);
        Some((Verdict::Refused, format!("`{caller}` cannot {} `{target}`: {refusal}", decider.verb)))
    }

    fn key_mismatch(&self, [on_a, on_b]: &[Vec<Key>; 2]) -> Option<Answer> {
        let shared: Vec<_> = on_a.iter().cartesian_product(on_b).filter(|(a, b)| a.value == b.value).collect();
        let Some(&(first_a, first_b)) = shared.first() else {
            return Some((Verdict::DifferentKeys, "they have no key in common".to_owned()));
        };
        let agreeing: Vec<_> = shared.iter().filter(|(a, b)| a.agrees_with(b)).map(|(a, _)| &*a.value).collect();
        if agreeing.is_empty() {
            let [a, b] = [first_a, first_b].map(|key| key.tenant.as_deref().unwrap_or_default());
            return Some((Verdict::DifferentTenants, format!("the key is the same, but in tenants {a} and {b}")));
        }
        let ignored = self.settings.ignored_keys(self.rule);
        let all_ignored = agreeing.iter().all(|&key| ignored.contains(key));
        all_ignored.then(|| (Verdict::IgnoredKey, "their key is among the rule's `ignored_keys`".to_owned()))
    }

    /// A setback of the pair itself, or else one of a group that side A is in.
    fn setback(&self) -> Option<Cause> {
        let (a, b) = (self.a.entity.id, self.b.entity.id);
        let of_a =
            || self.concluded.setbacks.iter().filter(|one| one.rule_id == self.rule.id && one.entity_ids.contains(&a));
        let of_group = || of_a().find(|one| matches!(one.cause, Cause::Ambiguous | Cause::ClassTooLarge));
        of_a().find(|one| one.entity_ids.contains(&b)).or_else(of_group).map(|one| one.cause)
    }

    fn is_ours(&self, link: &Link) -> bool {
        let (a, b) = (self.a.entity.id, self.b.entity.id);
        let is_this_way = self.rule.decider().is_none() || link.hops.iter().any(|hop| hop.to_id == a);
        link.rule_id == self.rule.id && link.entity_ids == crate::matched::sorted([a, b]) && is_this_way
    }

    fn explanation(&self, (verdict, reason): Answer, sides: Vec<SideKeys>, links: &[&Link]) -> RuleExplanation {
        let correlation_ids = links.iter().map(|link| link.id).sorted().dedup().collect();
        let enabled = self.settings.is_enabled(self.rule);
        RuleExplanation { rule_id: self.rule.id.to_owned(), enabled, verdict, reason, sides, correlation_ids }
    }
}

fn describe(side: &Side) -> String {
    let systems =
        if side.source_systems.is_empty() { "any system".to_owned() } else { side.source_systems.join(" or ") };
    format!("{} in {systems}", side.entity_types.iter().join(" or "))
}

impl From<Cause> for Verdict {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Ambiguous => Self::Ambiguous,
            Cause::LostCollision => Self::LostCollision,
            Cause::Blocked | Cause::BlockedClass => Self::Blocked,
            Cause::ClassTooLarge => Self::ClassTooLarge,
            Cause::RuleDisabled => Self::RuleDisabled,
        }
    }
}
