//! A finding, or a risk, in plain words.

use itertools::Itertools;
use selvage_authority::{Level, Levels, Party};
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::Escalated;

use crate::{AccountState, Detail, Escalation, Observation, Risk};

/// What people call an entity, and what its source does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    pub display: String,
    pub source_id: String,
}

/// A name, and what else a sentence may say of an entity.
#[derive(Debug, Clone)]
pub struct Label {
    pub name: Name,
    /// Such as a bucket's name without the rest of its ARN.
    pub short: String,
    /// The name, or else the id, of the account that it is in.
    pub account: Option<String>,
    /// What people call its source system.
    pub system: String,
    /// Set on an outsider that a trust can name.
    pub party: Option<Party>,
}

#[derive(Clone, Copy)]
pub struct Labels<'a>(pub &'a dyn Fn(EntityId) -> Label);

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wording {
    pub title: String,
    pub remediation: String,
    /// The entity that the remediation asks to change.
    pub object_id: EntityId,
}

impl Observation {
    pub fn wording(&self, names: &dyn Fn(EntityId) -> Name) -> Wording {
        Labels(&|id| names(id).into()).finding(self)
    }
}

impl From<Name> for Label {
    fn from(name: Name) -> Self {
        Self { short: name.display.clone(), name, account: None, system: "its system".to_owned(), party: None }
    }
}

impl Labels<'_> {
    pub fn finding(self, observation: &Observation) -> Wording {
        let (remediation, object_id) = self.remediation(observation);
        let who = self.who(observation, self.name(observation.entity_id));
        let notes = self.notes(observation);
        let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join("; ")) };
        Wording { title: format!("{who} {}{notes}", self.predicate(observation)), remediation, object_id }
    }

    pub fn risk_title(self, risk: &Risk<'_>) -> String {
        let lead = risk.lead();
        let all = || risk.findings.iter().map(|(_, observation)| *observation);
        let own = all().filter(|it| (it.entity_id, &it.party) == (lead.entity_id, &lead.party)).collect_vec();
        let mut who = self.who(lead, self.placed(lead.entity_id));
        if let Detail::Trust { party, condition_keys } = &*lead.detail {
            let guarded = if condition_keys.is_empty() { "" } else { ", on conditions" };
            return format!("{who} trusts {}{guarded}", party.name());
        }
        // The others are told of only where they are as exposed, and get as far.
        let is_alike = |it: &&Observation| it.exposure == lead.exposure && it.detail.first() == lead.detail.first();
        let route = risk.route();
        let others =
            all().filter(is_alike).map(|it| it.entity_id).filter(|id| !route.contains(id)).unique().count() as u64;
        who += &more(others, "other", "others");
        if lead.party.is_some() || self.0(lead.entity_id).party.is_some() {
            who = capitalised(&who);
        }
        let is_access = |it: &Observation| {
            matches!(it.detail.first(), Detail::Sensitive { .. } | Detail::Admin { .. } | Detail::Shared { .. })
        };
        if !is_access(lead) {
            return format!("{who} {}", self.predicate(lead));
        }
        let is_sensitive = |it: &&Observation| matches!(it.detail.first(), Detail::Sensitive { .. });
        let has_sensitive = own.iter().any(is_sensitive);
        let counts =
            |it: &&Observation| is_access(it) && !(has_sensitive && matches!(*it.detail, Detail::Shared { .. }));
        let firsts =
            own.iter().copied().filter(counts).filter(|it| it.witness.is_some()).unique_by(|it| it.finding_type());
        let feat = |first: &Observation| {
            let alike = own.iter().filter(|it| it.finding_type() == first.finding_type());
            self.feat(first) + &more(alike.map(|it| it.detail.count()).sum::<u64>() - 1, "more", "more")
        };
        let sure = firsts.filter(|it| it.assurance() >= lead.assurance());
        let lender = own.iter().find_map(|it| match *it.detail {
            Detail::Borrowed { agent_id, .. } if route.contains(&agent_id) => Some(self.name(agent_id)),
            _ => None,
        });
        let mut how = lender.map(|agent| format!(", through the agent {agent}")).unwrap_or_default();
        how += if lead.escalations().is_empty() { "" } else { ", by escalation" };
        format!("{who} {} {}{how}", can(lead), sure.map(feat).join(", and "))
    }

    /// One sentence for each escalation of the witness.
    pub fn escalations(self, observation: &Observation) -> Vec<String> {
        let sentence = |Escalation { from_id, technique, rights, .. }: &Escalation| {
            let escalated = Escalated { technique: technique.clone(), rights: rights.clone(), grants: Vec::new() };
            format!("{} can {}.", self.name(*from_id), escalated.means())
        };
        observation.escalations().iter().map(sentence).collect()
    }

    pub fn risk_route(self, risk: &Risk<'_>) -> Vec<String> {
        self.route(risk.lead())
    }

    /// From where a finding starts to what it reaches.
    pub fn route(self, lead: &Observation) -> Vec<String> {
        let route = lead.route();
        // An account is named where the route enters it.
        let mut within = None;
        let name = |&id: &EntityId| {
            let Label { short, account, .. } = self.0(id);
            let is_known = account.is_none() || std::mem::replace(&mut within, account.clone()) == account;
            if is_known { short } else { self.placed(id) }
        };
        let mut names = route.iter().map(name).collect_vec();
        match (lead.detail.reached(), names.last_mut()) {
            (
                Detail::Sensitive { resource, resource_id: None, .. }
                | Detail::Resource { resource, resource_id: None },
                Some(last),
            ) => last.clone_from(resource),
            (detail @ Detail::Admin { .. }, Some(last)) => *last = self.scope(detail),
            _ => {}
        }
        // A party that no entity stands for still starts the route.
        let party = if let Detail::Trust { party, .. } = &*lead.detail { Some(party) } else { lead.party.as_ref() };
        if let Some(party) = party.filter(|_| lead.entrance_id.is_none() && route.first() == Some(&lead.entity_id)) {
            names.insert(0, party.any_member());
        }
        names
    }

    /// What the start of a risk can do, in few words.
    fn feat(self, observation: &Observation) -> String {
        let verb = verb(observation.levels);
        match observation.detail.reached() {
            Detail::Sensitive { resource, resource_id, sensitivity } => {
                format!(
                    "{verb} {} ({sensitivity})",
                    resource_id.map_or_else(|| resource.clone(), |id| self.0(id).short)
                )
            }
            Detail::Shared { resource_id, .. } => format!("{verb} {}", self.placed(*resource_id)),
            Detail::Resource { resource, resource_id } => {
                let is_become = observation.witness.as_ref().is_some_and(|witness| witness.chain.is_empty());
                let name = resource_id.map_or_else(|| resource.clone(), |id| self.0(id).short);
                format!("{} {name}", if is_become { "act through" } else { verb })
            }
            detail => format!("administer {}", self.scope(detail)),
        }
    }

    fn who(self, observation: &Observation, itself: String) -> String {
        match (&observation.party, observation.people) {
            (Some(party), _) => party.any_member(),
            (None, 0) => itself,
            (None, people) => format!("{} in {itself}", counted(people, "person", "people")),
        }
    }

    fn predicate(self, observation: &Observation) -> String {
        let can = can(observation);
        let others = more(observation.detail.count() - 1, "more like it", "more like it").replacen(" and", ", and", 1);
        match observation.detail.first() {
            Detail::Sensitive { resource, resource_id, sensitivity } => {
                let resource = resource_id.map_or_else(|| resource.clone(), |id| self.name(id));
                format!("{can} reach {resource}, which is {sensitivity}{others}")
            }
            Detail::Shared { resource_id, .. } => format!("{can} reach {}", self.name(*resource_id)),
            Detail::Egress { host } => format!("{can} call {host}, which is outside the estate{others}"),
            Detail::Orphaned { owner_ids } => {
                let owners = owner_ids.iter().map(|&id| self.name(id)).join(", ");
                match (observation.witness.is_some(), owner_ids.is_empty()) {
                    (true, true) => "has access and no owner".to_owned(),
                    (true, false) => format!("has access, and its owners are gone or disabled: {owners}"),
                    (false, true) => "has no owner".to_owned(),
                    (false, false) => format!("has only owners who are gone or disabled: {owners}"),
                }
            }
            Detail::Borrowed { agent_id, count, .. } => {
                let (feat, others) = (self.feat(observation), more(count - 1, "more", "more"));
                format!("{can} {feat}{others} only through the agent {}", self.name(*agent_id))
            }
            Detail::Breach { assertion, count, .. } => {
                let (feat, others) = (self.feat(observation), more(count - 1, "more", "more"));
                format!("{can} {feat}{others}, against the assertion {assertion}")
            }
            Detail::WayOut { host, caller_id, people, .. } => {
                let caller = |id| self.0(id).party.map_or_else(|| self.placed(id), |party| party.any_member());
                let callers = caller_id.map_or_else(|| counted(*people, "person", "people"), caller);
                format!("{can} {} and call {host}, and takes requests from {callers}", self.feat(observation))
            }
            Detail::SharedIdentity { identity_ids, workload_ids, count } => {
                let name = |ids: &[EntityId]| ids.first().map(|&id| self.name(id)).unwrap_or_default();
                let others = more(count - 1, "other workload", "other workloads");
                format!("shares the identity {} with {}{others}", name(identity_ids), name(workload_ids))
            }
            Detail::Leaver { home_id, home_state, state } => {
                let (own, home) = (self.0(observation.entity_id).system, self.0(*home_id));
                let is = if *state == AccountState::Enabled { "is still enabled" } else { "may still be enabled" };
                format!("{is} in {own}, though {} is {home_state} in {}", home.name.display, home.system)
            }
            Detail::Dormant { last_used_at: Some(time), .. } => {
                format!("has access and was last seen in use on {:.10}", time.to_string())
            }
            Detail::Dormant { .. } => "has access and has not been seen in use".to_owned(),
            Detail::Trust { party, condition_keys } if condition_keys.is_empty() => {
                format!("trusts {}", party.name())
            }
            Detail::Trust { party, condition_keys } => {
                format!("trusts {}, on conditions about {}", party.name(), condition_keys.join(", "))
            }
            detail => format!("{can} administer {}{others}", self.scope(detail)),
        }
    }

    /// The level, the way in and the accounts, where the rest of a title does not say them.
    fn notes(self, observation: &Observation) -> Vec<String> {
        let levels =
            observation.levels.iter().filter(|&level| level > Level::List || !observation.levels.reaches(Level::Read));
        let is_said = observation.detail.lent().is_some();
        let mut notes = Vec::from_iter(Some(levels.format(", ").to_string()).filter(|it| !it.is_empty() && !is_said));
        notes.extend(by_escalation(observation));
        let stands_in = observation.party.is_some() && self.0(observation.entity_id).account.is_some();
        let entrance = observation.entrance_id.or(stands_in.then_some(observation.entity_id));
        notes.extend(entrance.map(|id| format!("through {}", self.name(id))));
        let detail = observation.detail.first();
        let own = self.0(entrance.unwrap_or(observation.entity_id)).account;
        let there = detail.target_id().and_then(|id| self.0(id).account);
        notes.extend(match (own, there, matches!(detail, Detail::Admin { .. })) {
            (Some(own), there, true) => (Some(&own) != there.as_ref()).then(|| format!("from account {own}")),
            (None, _, true) | (None, None, _) => None,
            (Some(own), Some(there), _) if own != there => Some(format!("from account {own} to {there}")),
            (Some(account), ..) | (_, Some(account), _) => Some(format!("account {account}")),
        });
        notes
    }

    fn scope(self, detail: &Detail) -> String {
        let Detail::Admin { scope_id, aws_account_id } = detail else { return String::new() };
        let scope = self.name(*scope_id);
        // The scope is called `* in ACCOUNT`, with the account's name if that is known.
        let account = aws_account_id.as_deref().map(|id| scope.strip_prefix("* in ").unwrap_or(id));
        account.map_or(scope.clone(), |account| format!("account {account}"))
    }

    pub(crate) fn name(self, id: EntityId) -> String {
        self.0(id).name.display
    }

    /// Its short name, with its account.
    pub fn placed(self, id: EntityId) -> String {
        match self.0(id) {
            Label { short, account: Some(account), .. } if !short.ends_with(&format!(" {account}")) => {
                format!("{short} ({account})")
            }
            label => label.short,
        }
    }

    pub(crate) fn exact(self, id: EntityId) -> String {
        let Name { display, source_id } = self.0(id).name;
        if display == source_id { display } else { format!("{display} ({source_id})") }
    }
}

fn by_escalation(observation: &Observation) -> Option<String> {
    let escalations = Some(observation.escalations()).filter(|all| !all.is_empty())?;
    let rights = escalations.iter().flat_map(|escalation| &escalation.rights).unique().join(", ");
    Some(if rights.is_empty() { "by escalation".to_owned() } else { format!("by escalation with {rights}") })
}

fn can(observation: &Observation) -> &'static str {
    let is_doubtful = observation.witness.as_ref().is_none_or(|witness| witness.assurance < Assurance::Configured);
    if is_doubtful { "may be able to" } else { "can" }
}

fn verb(levels: Levels) -> &'static str {
    match (levels.iter().contains(&Level::Read), levels.highest()) {
        (true, Some(Level::Read)) => "read",
        (true, _) => "read and change",
        (false, Some(Level::Manage)) => "change who may use",
        (false, Some(Level::Write)) => "write to",
        (false, Some(_)) => "list",
        (false, None) => "reach",
    }
}

pub(crate) fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// Such as ` and 2 others`, or nothing.
pub(crate) fn more(number: u64, one: &str, many: &str) -> String {
    if number == 0 { String::new() } else { format!(" and {}", counted(number, one, many)) }
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
