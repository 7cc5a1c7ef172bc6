//! Answers for one holder. What its shares come to is added up as in any system.

use std::collections::HashSet;

use itertools::Itertools;
use selvage_authority::{
    Address, Award, Escalation, Evaluator, Explanation, Holder, Known, LayerDecision, LayerOutcome, Limit, Offer,
    Passage, Plain, Question, StatementRef, Surroundings,
};
use selvage_domain::{EdgeType, EntityId};
use serde_json::json;

use crate::caller::Outcome;
use crate::facts::ALL_TABLES;
use crate::instance::{Instance, KnownTable};
use crate::matching::Tiers;
use crate::shares::{Holding, Share, Shares};
use crate::{escalation, gaps};

const DENY_LAYER: &str = "deny_unless_acl";

pub(crate) struct AclEvaluator<'a> {
    pub holding: Holding<'a>,
    pub around: &'a dyn Surroundings,
}

impl<'a> Evaluator<'a> for AclEvaluator<'a> {
    fn awards(&self, question: &Question<'_>) -> Vec<Award> {
        let (Shares { shares, limits }, table) = self.shares(question);
        let mut awards = self.added_up(&shares, table, |plain| plain.awards(question));
        let limits = limits.into_iter().sorted().dedup().into_group_map();
        for award in &mut awards {
            let ways = std::mem::take(&mut award.offers).into_iter().map(|(index, is_sure)| (&shares[index], is_sure));
            for (share, is_sure) in ways.sorted_by_key(|(share, is_sure)| (!is_sure, share.offer, share.permission_id))
            {
                match share.offer {
                    Some(index) => award.offers.push((index, is_sure)),
                    None => _ = award.policy.get_or_insert((share.permission_id, is_sure)),
                }
            }
            let acls = match question.merged {
                true => limits.values().flatten().copied().sorted().dedup().collect(),
                false => limits.get(&award.destination_id).cloned().unwrap_or_default(),
            };
            award.rights.terms.limits = acls.into_iter().map(|acl| Limit::new(DENY_LAYER, acl, None)).collect();
            if let Some(table) = table.filter(|_| question.merged) {
                award.destination_id = table.known.id;
            }
        }
        awards
    }

    fn explain(&self, question: &Question<'_>) -> Explanation {
        let (Shares { shares, limits }, table) = self.shares(question);
        let mut explanation = self.added_up(&shares, table, |plain| plain.explain(question));
        let Some(layer) = table.zip(question.action).and_then(|(table, action)| self.deny_layer(table, action)) else {
            return explanation;
        };
        let is_taken = |statement: &StatementRef| limits.iter().any(|(_, acl)| *acl == statement.entity_id);
        if layer.outcome == LayerOutcome::Denies && layer.statements.iter().any(is_taken) {
            let reason = "an ACL allows it, but deny-unless ACLs come first";
            explanation.layers = vec![LayerDecision::new("permissions", LayerOutcome::Allows, reason, Vec::new())];
        }
        explanation.layers.insert(0, layer);
        explanation
    }

    /// An open ACL is held once, by its audience, and not by each of an instance's users.
    fn passages(&self) -> Vec<(EntityId, EdgeType, Passage)> {
        let Some(instance) = self.home() else { return Vec::new() };
        let Some(own) = self.holding.caller.audience_in(instance.name) else { return Vec::new() };
        let open = Passage::Open { doubt: None, is_final: true, by_code: false, rests_on: Vec::new() };
        let joined = instance.audiences().filter(|&(id, audience)| audience >= own && id != self.holding.holder.id);
        joined.map(|(id, _)| (id, EdgeType::MEMBER_OF, open.clone())).collect()
    }

    fn escalations(&self) -> Vec<Escalation> {
        // A role does nothing by itself.
        let can_act =
            self.holding.holder.is_controlled() || self.holding.holder.reading.is_some_and(|it| it.is_principal);
        self.home()
            .filter(|_| can_act)
            .map(|instance| escalation::escalations(&self.holding, instance))
            .unwrap_or_default()
    }

    fn resources(&self) -> Vec<Known<'a>> {
        let held: HashSet<_> = self.as_written().shares.iter().map(|share| share.destination_id).collect();
        let addresses = || self.holding.holder.offers.iter().filter_map(|offer| offer.address);
        let is_on_all = |name| addresses().any(|it| it.text == ALL_TABLES && it.realm.as_deref() == Some(name));
        let names = addresses().filter_map(|address| address.realm.as_deref()).chain(self.home().map(|it| it.name));
        let covered = names.unique().filter(|_| !held.is_empty()).flat_map(|name| {
            let (is_on_all, held) = (is_on_all(name), &held);
            let inherits =
                |table: &KnownTable<'_>| table.tiers()[1..].iter().any(|it| held.contains(&it.table.known.id));
            let tables = Instance { name, around: self.around }.tables().into_iter();
            tables.filter(move |table| table.known.reading.is_one && (is_on_all || inherits(table)))
        });
        covered.map(|table| table.known).collect()
    }

    fn gaps(&self) -> Vec<String> {
        self.home().map(gaps::of_instance).unwrap_or_default()
    }
}

impl<'a> AclEvaluator<'a> {
    fn home(&self) -> Option<Instance<'a>> {
        self.holding.caller.own.map(|own| Instance { name: &own.instance, around: self.around })
    }

    /// And the table that is asked about, if one is.
    fn shares(&self, question: &Question<'_>) -> (Shares, Option<KnownTable<'a>>) {
        match question.address.and_then(|address| Instance::table_at(address, self.around)) {
            Some(table) => (self.holding.on(table, question.merged), Some(table)),
            None => (self.as_written(), None),
        }
    }

    /// Each destination by itself, without what other tables inherit from it.
    fn as_written(&self) -> Shares {
        let (mut found, mut tables) = (Shares::default(), self.tables_open_to_it());
        for (index, offer) in self.holding.holder.offers.iter().enumerate() {
            match offer.address.and_then(|address| Instance::table_at(address, self.around)) {
                Some(table) => tables.push(table),
                None => found.shares.push(self.holding.whole(index)),
            }
        }
        for table in tables.into_iter().unique_by(|table| table.known.id) {
            let Shares { shares, limits } = self.holding.on(table, false);
            found.shares.extend(shares.into_iter().filter(|share| share.destination_id == table.known.id));
            found.limits.extend(limits.into_iter().filter(|(destination, _)| *destination == table.known.id));
        }
        found
    }

    /// Those on which it may hold an ACL that none of its roles offers.
    fn tables_open_to_it(&self) -> Vec<KnownTable<'a>> {
        let Some(instance) = self.home() else { return Vec::new() };
        let caller = &self.holding.caller;
        if caller.is_audience() {
            let names = instance.acls().into_iter().map(|(_, acl)| acl.table.as_str()).unique();
            return names.filter_map(|name| instance.table_named(name)).collect();
        }
        let passed = caller.passes.values().sorted().dedup().filter_map(|name| instance.table_named(name));
        passed.flat_map(KnownTable::family).collect()
    }

    /// The shares stand in for the holder's offers, at the same positions.
    fn added_up<T>(&self, shares: &[Share], table: Option<KnownTable<'a>>, ask: impl FnOnce(Plain<'_>) -> T) -> T {
        let doubts = shares.iter().map(|share| share.doubts.iter().unique().join("; ")).collect_vec();
        let asked: Option<&Address> = table.map(|table| table.address);
        let offers = shares.iter().zip(&doubts).map(|(share, doubt)| {
            let made = share.offer.map(|index| &self.holding.holder.offers[index]);
            Offer {
                permit: &share.permit,
                permission_id: share.permission_id,
                destination_id: share.destination_id,
                destination: made.and_then(|offer| offer.destination),
                memberships: made.map_or(0, |offer| offer.memberships),
                address: asked.or(made.and_then(|offer| offer.address)),
                condition: made.and_then(|offer| offer.condition),
                doubt: Some(doubt.as_str()).filter(|doubt| !doubt.is_empty()),
            }
        });
        let Holder { id, reading, has_unclaimed_roles, .. } = self.holding.holder;
        let (roles, doubtful_roles, offers) = (Vec::new(), Vec::new(), offers.collect());
        let holder = Holder { id, reading, roles, doubtful_roles, has_unclaimed_roles, offers };
        ask(Plain { system: &crate::SYSTEM, holder, around: self.around })
    }

    /// `None` when no deny-unless ACL bears on the request.
    fn deny_layer(&self, table: KnownTable<'a>, action: &str) -> Option<LayerDecision> {
        let denies = Tiers::of(table).matching(&action.to_lowercase()).denies;
        let outcomes = denies.iter().map(|deny| (deny, self.holding.caller.against_deny(deny)));
        let worst = outcomes.max_set_by_key(|(_, outcome)| (*outcome == Outcome::Fails, *outcome != Outcome::Passes));
        let (outcome, reason) = match &worst.first()?.1 {
            Outcome::Passes => (LayerOutcome::Allows, "it passes every deny-unless ACL"),
            Outcome::Depends(doubt) => (LayerOutcome::Conditional, doubt.as_str()),
            Outcome::Fails => (LayerOutcome::Denies, "it has none of the roles that a deny-unless ACL asks for"),
        };
        let statements = worst.iter().map(|(deny, _)| {
            let text = json!({"decision_type": "deny", "name": deny.acl.table, "operation": deny.acl.operation});
            StatementRef::new(deny.id, None, text)
        });
        Some(LayerDecision::new(DENY_LAYER, outcome, reason, statements.collect()))
    }
}
