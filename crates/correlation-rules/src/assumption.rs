//! Finds who can assume which AWS role, without comparing every principal with every role.
//!
//! Two joins give the pairs worth deciding. A role *invites* the callers that its trust names, and its own account if
//! it trusts `*`. A caller's policies *request* roles by the literal start of each resource, among the roles that are
//! open to its account.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use itertools::Itertools;
use selvage_aws_policy::{
    ASSUME_ROLE, Admission, Arn, AwsPrincipal, Caller, Effect as PolicyEffect, Statement, TrustingRole, has_wildcard,
    widen_variables,
};
use selvage_domain::EntityId;
use selvage_extractors::Record;

use crate::blocklist::Blocklist;
use crate::ledger::{Conclusion, Ledger, Receipt};
use crate::linker::Matcher;
use crate::matched::{Match, Origin, Step};
use crate::prefix_join::{PrefixJoin, Terms};
use crate::rule::{Effect, Hop};
use crate::{Cause, Rule};

/// Closes an address, so that seeking a whole one does not find the longer ones that start with it.
const END: char = '\n';
const ANY_ACCOUNT: &str = "*";

#[derive(Debug)]
pub(crate) struct Assumptions {
    origin: Origin,
    rule: &'static Rule,
    principals: HashMap<EntityId, Box<Principal>>,
    invitations: PrefixJoin,
    requests: PrefixJoin,
    staged: BTreeSet<EntityId>,
    /// By `[caller, role]`.
    receipts: BTreeMap<[EntityId; 2], Receipt>,
    /// The same pairs, as `[role, caller]`.
    by_role: BTreeSet<[EntityId; 2]>,
}

#[derive(Debug, PartialEq)]
struct Principal {
    caller: Option<Caller>,
    role: Option<TrustingRole>,
}

impl Matcher for Assumptions {
    fn stage(&mut self, id: EntityId, record: Option<&Record<'_>>) {
        let new = record.and_then(|record| self.read(record));
        if self.principals.get(&id) == new.as_ref() {
            return;
        }
        if let Some(old) = self.principals.remove(&id) {
            let (invitations, requests) = old.terms();
            self.invitations.remove(id, invitations);
            self.requests.remove(id, requests);
        }
        self.principals.extend(new.map(|new| (id, new)));
        self.staged.insert(id);
    }

    fn settle(&mut self, blocklist: &Blocklist, ledger: &mut Ledger) {
        let staged = std::mem::take(&mut self.staged);
        staged.iter().for_each(|&id| self.retract(id, ledger));
        for id in staged {
            let Some((invitations, requests)) = self.principals.get(&id).map(|principal| principal.terms()) else {
                continue;
            };
            let invited = self.invitations.add(id, invitations).into_iter().map(|[role, caller]| [caller, role]);
            for [caller, role] in invited.chain(self.requests.add(id, requests)).sorted_unstable().dedup() {
                if let Some(conclusion) = self.decide(caller, role, blocklist) {
                    self.receipts.insert([caller, role], ledger.record(conclusion));
                    self.by_role.insert([role, caller]);
                }
            }
        }
    }
}

impl Assumptions {
    pub(crate) fn new(origin: Origin, rule: &'static Rule) -> Self {
        let (principals, invitations, requests, staged, receipts, by_role) = Default::default();
        Self { origin, rule, principals, invitations, requests, staged, receipts, by_role }
    }

    fn read(&self, record: &Record<'_>) -> Option<Box<Principal>> {
        let caller = self.rule.source_b.admits(record.entity).then(|| selvage_extractors::caller(record)).flatten();
        let role =
            self.rule.source_a.admits(record.entity).then(|| selvage_extractors::trusting_role(record)).flatten();
        (caller.is_some() || role.is_some()).then(|| Box::new(Principal { caller, role }))
    }

    fn retract(&mut self, id: EntityId, ledger: &mut Ledger) {
        let starting_here = || [id, EntityId::from([0; 16])]..=[id, EntityId::from([u8::MAX; 16])];
        let as_role = self.by_role.range(starting_here()).map(|&[role, caller]| [caller, role]);
        let pairs: Vec<_> = self.receipts.range(starting_here()).map(|(&pair, _)| pair).chain(as_role).collect();
        for [caller, role] in pairs {
            self.by_role.remove(&[role, caller]);
            self.receipts.remove(&[caller, role]).into_iter().for_each(|receipt| ledger.retract(receipt));
        }
    }

    fn decide(&self, caller_id: EntityId, role_id: EntityId, blocklist: &Blocklist) -> Option<Conclusion> {
        let caller = self.principals.get(&caller_id)?.caller.as_ref()?;
        let admission = caller.can_assume(self.principals.get(&role_id)?.role.as_ref()?).ok()?;
        let Effect::BridgeFromB(edge_type, hop) = &self.rule.effect else { return None };
        // The caller's ARN is the key whichever entry admits it. That also keeps a blocked mutual trust as two setbacks.
        let (origin, key) = (self.origin, caller.arn.to_string().to_lowercase().into());
        Some(if blocklist.blocks(caller_id, role_id) {
            Conclusion::Setback { origin, cause: Cause::Blocked, entity_ids: vec![caller_id, role_id], key }
        } else {
            Conclusion::Match(Match::bridge(
                origin,
                [caller_id, role_id],
                key,
                edge_type.clone(),
                step(*hop, &admission),
            ))
        })
    }
}

fn step(Hop(assurance, lead): Hop, admission: &Admission) -> Step {
    let named = match &admission.through {
        AwsPrincipal::Named(_) => "the caller",
        AwsPrincipal::Account(_) => "the caller's account",
        _ => "every AWS principal",
    };
    let own = match (admission.needs_own_policy, admission.doubts.is_empty()) {
        (false, _) => "",
        (true, true) => ", and the caller's policies allow sts:AssumeRole on it",
        (true, false) => ", and the caller's policies must allow it too",
    };
    let doubts = admission.doubts.iter().join(" and ");
    let step = Step { assurance, reason: format!("{lead} {named}{own}").into() };
    step.resting_on(Some(doubts.as_str()).filter(|doubts| !doubts.is_empty()))
}

impl Principal {
    /// Its part in the invitations, and in the requests.
    fn terms(&self) -> (Terms, Terms) {
        let (mut invitations, mut requests) = (Terms::default(), Terms::default());
        if let Some(caller) = &self.caller {
            invitations.offers.extend(named(&caller.arn).into_iter().chain([member_of(&caller.arn)]));
            let allows = caller.policy.iter().flat_map(|policy| policy.about(PolicyEffect::Allow, ASSUME_ROLE));
            for start in allows.flat_map(resource_starts).sorted().dedup() {
                requests.seeks.extend([&caller.arn.account, ANY_ACCOUNT].map(|account| format!("{account} {start}")));
            }
        }
        if let Some(role) = &self.role {
            for allow in role.trust_policy.about(PolicyEffect::Allow, ASSUME_ROLE) {
                open_up(role, allow, &mut invitations.seeks, &mut requests.offers);
            }
        }
        (invitations, requests)
    }
}

fn open_up(role: &TrustingRole, allow: &Statement, invited: &mut Vec<String>, addresses: &mut Vec<String>) {
    if let Some(callers) = pinned_callers(allow) {
        return invited.extend(callers);
    }
    let names = role.arn.as_ref().map(|arn| [arn.to_string(), arn.resource.clone()]).unwrap_or_default();
    let mut open_to = |account: &str| addresses.extend(names.iter().map(|name| format!("{account} {name}{END}")));
    for principal in allow.principals.iter().flat_map(|principals| principals.aws()) {
        match principal {
            AwsPrincipal::Named(arn) => invited.extend(named(&arn)),
            AwsPrincipal::Account(account) => open_to(&account),
            AwsPrincipal::Anyone => {
                open_to(ANY_ACCOUNT);
                invited.extend(role.arn.as_ref().map(member_of));
            }
            AwsPrincipal::Deleted(_) | AwsPrincipal::Invalid(_) => {}
        }
    }
}

/// A broad trust is often narrowed to a few callers by a condition, and then only they need a look.
fn pinned_callers(allow: &Statement) -> Option<Vec<String>> {
    allow.conditions.iter().filter(|condition| condition.is_on("aws:PrincipalArn")).find_map(|condition| {
        let callers: Vec<_> = condition.exact_values().filter_map(|value| named(&value.parse().ok()?)).collect();
        (callers.len() == condition.values.len()).then_some(callers)
    })
}

/// What the ARN, or the resource part of the ARN, of every role that the statement allows must start with.
fn resource_starts(allow: &Statement) -> Vec<String> {
    let Some(resources) = allow.resources.as_ref().filter(|resources| !resources.negated) else {
        return vec![String::new()];
    };
    let start = |pattern: &str| {
        pattern.find(['*', '?']).map_or_else(|| format!("{pattern}{END}"), |at| pattern[..at].to_owned())
    };
    let patterns = resources.patterns.iter().map(|pattern| widen_variables(pattern));
    patterns
        .map(|pattern| match pattern.parse::<Arn>() {
            Ok(arn) if has_wildcard(&arn.account) || has_wildcard(&arn.partition) => start(&arn.resource),
            _ => start(&pattern),
        })
        .collect()
}

fn named(arn: &Arn) -> Option<String> {
    Some(format!("{}{END}", arn.principal_key()?.to_lowercase()))
}

fn member_of(arn: &Arn) -> String {
    format!("{}{END}", arn.account)
}
