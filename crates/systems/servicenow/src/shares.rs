//! What is left of a holder's offers on one table once the ACLs have had their say, and what open ACLs add.

use std::collections::HashMap;

use itertools::Itertools;
use selvage_authority::{Holder, Offer, Permit};
use selvage_domain::EntityId;

use crate::caller::{Caller, Outcome, admin_against_allows, admin_against_deny};
use crate::facts::{ALL_TABLES, Kind, OPERATIONS, facts};
use crate::instance::{KnownTable, Requirement};
use crate::matching::{Matched, Matching, Tiers};

/// Some actions, and what they rest on.
pub(crate) struct Share {
    /// The position of the holder's offer. `None` for an ACL that needs no role of it.
    pub offer: Option<usize>,
    pub permission_id: EntityId,
    pub destination_id: EntityId,
    pub permit: Permit,
    pub doubts: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Shares {
    pub shares: Vec<Share>,
    /// The deny-unless ACLs that take an operation from a destination, or cast doubt on it.
    pub limits: Vec<(EntityId, EntityId)>,
}

pub(crate) struct Holding<'a> {
    pub holder: Holder<'a>,
    pub caller: Caller<'a>,
    /// The positions of its offers on each table.
    on_table: HashMap<EntityId, Vec<usize>>,
    on_all_tables: Vec<usize>,
}

impl<'a> Holding<'a> {
    pub(crate) fn new(holder: Holder<'a>) -> Self {
        let offers = || holder.offers.iter().enumerate();
        let is_on_all = |offer: &Offer<'_>| offer.address.is_some_and(|address| address.text == ALL_TABLES);
        Self {
            caller: Caller::new(&holder),
            on_table: offers().map(|(index, offer)| (offer.destination_id, index)).into_group_map(),
            on_all_tables: offers().filter(|(_, offer)| is_on_all(offer)).map(|(index, _)| index).collect(),
            holder,
        }
    }

    pub(crate) fn has_offer_on(&self, table: &str) -> bool {
        let mut kinds = self.on_table.values().filter_map(|offers| facts(self.holder.offers[offers[0]].destination?));
        kinds.any(|it| matches!(&it.kind, Kind::Table(own) if own.name == table))
    }

    /// An offer as it was made.
    pub(crate) fn whole(&self, index: usize) -> Share {
        self.part(index, self.holder.offers[index].permit.actions.to_vec(), Vec::new())
    }

    /// With `as_audience`, also what it gets by being one of an audience, which otherwise that audience holds.
    pub(crate) fn on(&self, table: KnownTable<'a>, as_audience: bool) -> Shares {
        let (tiers, mut found) = (Tiers::of(table), Shares::default());
        let matchings = OPERATIONS.map(|operation| (operation, tiers.matching(operation)));
        for (operation, matching) in &matchings {
            let given = self.given(table, operation, matching).chain(self.open(table, matching, as_audience));
            let given = given.collect_vec();
            let denies = matching.denies.iter().filter(|_| !given.is_empty());
            let outcomes = denies.map(|deny| (deny.id, self.caller.against_deny(deny))).collect_vec();
            found.add(given, &outcomes);
        }
        for &index in self.offers_on(table) {
            // An earlier release kept the ids of the operations that are not about data, which have no other name.
            let is_other = |action: &&String| !is_operation(action) && !is_sys_id(action);
            let permit = self.holder.offers[index].permit;
            let others = permit.actions.iter().filter(is_other).cloned().collect_vec();
            found
                .shares
                .extend((!others.is_empty() || permit.is_unstated()).then(|| self.part(index, others, Vec::new())));
        }
        let is_here =
            |index: &&usize| self.holder.offers[**index].address.map(|it| &it.realm) == Some(&table.address.realm);
        for &index in self.on_all_tables.iter().filter(is_here) {
            self.as_admin(index, &matchings, &mut found);
        }
        found
    }

    /// On the table itself every offer counts, whoever made it. On another, only that of an ACL that matches.
    fn given(&self, table: KnownTable<'a>, operation: &str, matching: &Matching<'a>) -> impl Iterator<Item = Share> {
        let is_for = move |index: &&usize| self.holder.offers[**index].permit.actions.iter().any(|it| it == operation);
        let own = self.offers_on(table).iter().filter(is_for).map(|&index| (index, Vec::new()));
        let inherited = matching.allows.iter().filter(|allow| allow.distance > 0).flat_map(|allow| {
            let offers = self.offers_on(allow.table).iter().copied();
            let offers = offers.filter(|&index| self.holder.offers[index].permission_id == allow.id);
            offers.map(|index| (index, allow.doubts.clone()))
        });
        own.chain(inherited).map(move |(index, doubts)| self.part(index, vec![operation.to_owned()], doubts))
    }

    /// A user holds an open ACL itself only where a role of its own gets it past a deny-unless ACL.
    fn open(&self, table: KnownTable<'a>, matching: &Matching<'a>, as_audience: bool) -> Vec<Share> {
        let Some(audience) = self.caller.audience_in(table.instance.name) else { return Vec::new() };
        let passed = matching.denies.iter().find(|deny| self.caller.has_role_for(deny));
        if passed.is_none() && !as_audience && !self.caller.is_audience() {
            return Vec::new();
        }
        let share = |allow: &Matched<'a>| {
            let requirement = table.instance.requirement(allow.acl);
            let admitted = requirement.audience()?;
            (admitted == audience || (admitted > audience && (as_audience || passed.is_some()))).then_some(())?;
            let is_empty = matches!(requirement, Requirement::None) && allow.acl.condition.is_none();
            let empty = is_empty.then_some("the instance letting an empty ACL pass, which by default it does not");
            let conditions = [allow.acl.condition.as_deref(), allow.acl.filter.as_deref(), empty].into_iter().flatten();
            let nearest = passed.filter(|deny| deny.distance < allow.distance).unwrap_or(allow);
            let mut permit = Permit::default();
            permit.actions = [allow.acl.operation.clone()].into();
            Some(Share {
                offer: None,
                permission_id: allow.id,
                destination_id: nearest.table.known.id,
                permit,
                doubts: conditions.map(|it| format!("depends on {it}")).chain(allow.doubts.clone()).collect(),
            })
        };
        matching.allows.iter().filter_map(share).collect()
    }

    fn as_admin(&self, index: usize, matchings: &[(&str, Matching<'a>)], found: &mut Shares) {
        let mut rest = self.whole(index);
        for (operation, matching) in matchings.iter().filter(|_| self.holder.offers[index].permit.admin) {
            let allowed = admin_against_allows(matching);
            let denies = matching.denies.iter().map(|deny| (deny.id, admin_against_deny(deny))).collect_vec();
            if allowed == Outcome::Passes && denies.iter().all(|(_, outcome)| *outcome == Outcome::Passes) {
                continue;
            }
            rest.permit.not_actions.push((*operation).to_owned());
            let doubts = match allowed {
                Outcome::Fails => continue,
                Outcome::Depends(doubt) => vec![doubt],
                Outcome::Passes => Vec::new(),
            };
            found.add(vec![self.part(index, vec![(*operation).to_owned()], doubts)], &denies);
        }
        found.shares.push(rest);
    }

    fn offers_on(&self, table: KnownTable<'_>) -> &[usize] {
        self.on_table.get(&table.known.id).map_or(&[], Vec::as_slice)
    }

    fn part(&self, index: usize, actions: Vec<String>, doubts: Vec<String>) -> Share {
        let Offer { permit: whole, permission_id, destination_id, doubt, .. } = self.holder.offers[index];
        let mut permit = Permit::default();
        (permit.actions, permit.admin) = (actions.into(), whole.admin);
        (permit.not_actions, permit.not_resources) = (whole.not_actions.clone(), whole.not_resources.clone());
        let doubts = doubt.map(str::to_owned).into_iter().chain(doubts).collect();
        Share { offer: Some(index), permission_id, destination_id, permit, doubts }
    }
}

impl Shares {
    /// Adds what the deny-unless ACLs leave of them.
    fn add(&mut self, shares: Vec<Share>, denies: &[(EntityId, Outcome)]) {
        let hindering = || denies.iter().filter(|(_, outcome)| *outcome != Outcome::Passes);
        let doubt = |(_, it): &(_, Outcome)| if let Outcome::Depends(doubt) = it { Some(doubt.clone()) } else { None };
        for mut share in shares {
            self.limits.extend(hindering().map(|(acl, _)| (share.destination_id, *acl)));
            if let Some(doubts) = hindering().map(doubt).collect::<Option<Vec<_>>>() {
                share.doubts.extend(doubts);
                self.shares.push(share);
            }
        }
    }
}

fn is_operation(action: &str) -> bool {
    OPERATIONS.contains(&action)
}

fn is_sys_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
