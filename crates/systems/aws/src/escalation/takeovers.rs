//! The techniques that give one principal, workload or resource of the caller's account.

use itertools::Itertools;
use selvage_authority::{Escalation, Targets};

use super::asking::{Allowed, Asker, Found, Target, each};
use super::filing::{self, PROFILES};
use super::table::{Class, EC2, Entry, Gives, PASS_ROLE, ROLE, TABLE};
use crate::facts::Kind;
use crate::filed::under;
use crate::{arns, keys};

const NEW_USER: &[&[&str]] = &[&["iam:CreateUser"], &["iam:CreateAccessKey", "iam:CreateLoginProfile"]];

impl<'p> Asker<'p> {
    pub(super) fn takeovers(&self) -> Vec<Escalation> {
        let mut found: Vec<Escalation> = Vec::new();
        for entry in TABLE.iter().filter(|entry| self.lists(entry.needs)) {
            let ways = match entry.gives {
                Gives::Passed(service) => self.passing(entry, service, service),
                Gives::Profiled => self.passing(entry, EC2, PROFILES),
                Gives::Running { subtype, service } => self.running(entry, subtype, service),
                Gives::Principal(Class::Group) => self.joining(entry, &found),
                Gives::Principal(class) => self.among(entry.needs, entry.on, filing::class(self.account, class), None),
                Gives::Resource(gain) => self.editing(entry, gain),
                Gives::Account(_) | Gives::Organization(_) => Vec::new(),
            };
            for escalation in ways.into_iter().map(|(targets, allowed)| allowed.escalation(entry, targets)) {
                let is_as_good = |it: &Escalation| {
                    it.targets == escalation.targets && (it.doubt.is_none() || escalation.doubt.is_some())
                };
                if !found.iter().any(is_as_good) {
                    found.push(escalation);
                }
            }
        }
        found
    }

    /// What a resource's own policy lets it take, in any account, though its own statements may say nothing of it.
    pub(super) fn admitted_takeovers(&self) -> Vec<Escalation> {
        let mut found = Vec::new();
        for arn in self.principal.admitting(false) {
            let there = under(self.principal.around, &keys::at(&arns::whole(arn))).collect_vec();
            let (service, policies) = (arns::service(arn), there.iter().map(|(_, facts)| &facts.policy).collect_vec());
            let of_service = TABLE.iter().filter(|entry| entry.on.split(':').next() == service);
            for entry in of_service.filter(|entry| self.lists_with(entry.needs, &policies)) {
                let target = there.iter().copied().find(|(known, facts)| match entry.gives {
                    Gives::Running { subtype, .. } => {
                        facts.text("subtype") == Some(subtype) && facts.kind != Kind::Resource
                    }
                    Gives::Resource(_) => {
                        facts.exists() && known.reading.is_one && filing::control(known.reading).is_some()
                    }
                    _ => false,
                });
                let Some(target) = target else { continue };
                let gain = if let Gives::Resource(gain) = entry.gives { Some(gain) } else { None };
                let allowed =
                    self.about(entry.needs, arn, target, None).filter(|_| gain.is_none_or(|it| !self.has(it, target)));
                found.extend(allowed.map(|allowed| allowed.escalation(entry, Targets::These(vec![target.0.id]))));
            }
        }
        found
    }

    fn passing(&self, entry: &Entry, service: &'static str, trusted: &str) -> Vec<Found> {
        let Some(making) = self.lists(&[PASS_ROLE]).then(|| self.on(entry.needs, &self.pattern(entry.on))).flatten()
        else {
            return Vec::new();
        };
        let passed = |(key, doubt)| {
            let roles = self.among(&[PASS_ROLE], ROLE, key, Some(service)).into_iter();
            roles.map(move |(targets, allowed)| (targets, allowed.depending_on(doubt)))
        };
        self.trusting(trusted).into_iter().flat_map(passed).map(|(targets, it)| (targets, it.and(&making))).collect()
    }

    pub(super) fn running(&self, entry: &Entry, subtype: &str, service: &str) -> Vec<Found> {
        let (key, pattern) = (filing::workloads(self.account, subtype), self.pattern(entry.on));
        let ways = if subtype.is_empty() { Vec::new() } else { self.among(entry.needs, entry.on, key.clone(), None) };
        let Some(allowed) = self.on(entry.needs, &pattern) else { return ways };
        if !subtype.is_empty() && !self.principal.around.under(&key).is_empty() {
            return ways;
        }
        let allowed = allowed.depending_on(Some("there being such a one that runs as the role, as none has been read"));
        let roles = self.trusting(if service == EC2 { PROFILES } else { service });
        roles.map(|(key, _)| (Targets::Under(key), allowed.clone())).into()
    }

    /// The keys of the roles that trust a service, each with what that rests on.
    fn trusting(&self, service: &str) -> [(String, Option<&'static str>); 2] {
        let doubt = "the conditions of the role's trust policy";
        [true, false].map(|is_sure| (filing::trusting(self.account, service, is_sure), (!is_sure).then_some(doubt)))
    }

    /// Only a user can be in a group, and a boundary would still hold that user back.
    fn joining(&self, entry: &Entry, found: &[Escalation]) -> Vec<Found> {
        let caller = &self.principal.caller;
        let is_user = caller.facts.is_some_and(|facts| facts.kind == Kind::User) && caller.bounded.is_none();
        let is_free_user = |(_, facts): &Target<'_>| facts.kind == Kind::User && facts.text("boundary_arn").is_none();
        let taken = found.iter().filter(|it| self.targets(it).iter().any(is_free_user)).map(Allowed::from);
        let made = self.lists(NEW_USER).then(|| self.on(NEW_USER, &self.pattern("iam:user/*"))).flatten();
        let Some(user) =
            is_user.then(Allowed::default).into_iter().chain(made).chain(taken).min_by_key(|it| it.doubts.len())
        else {
            return Vec::new();
        };
        let key = filing::class(self.account, Class::Group);
        self.among(entry.needs, entry.on, key, None).into_iter().map(|(targets, it)| (targets, it.and(&user))).collect()
    }

    pub(super) fn editing(&self, entry: &Entry, gain: &'static str) -> Vec<Found> {
        let pattern = &self.pattern(entry.on);
        if self.on(entry.needs, pattern).is_none() {
            return Vec::new();
        }
        let targets = self.lacking(entry, gain).into_iter();
        each(targets, |target| self.about(entry.needs, pattern, target, None))
    }

    /// The account's resources of the entry's kind on which it does not surely have `gain`. Each whole is there once.
    pub(super) fn lacking(&self, entry: &Entry, gain: &'static str) -> Vec<Target<'p>> {
        let (around, service) = (self.principal.around, entry.on.split(':').next().unwrap_or_default());
        let everywhere = self.pattern(if service == "s3" { "s3:*/*" } else { entry.on });
        let keys = match self.on(&[&[gain]], &everywhere).is_some_and(|all| all.is_sure_and_whole()) {
            true => self.restricted(entry.on).map(|arn| keys::at(&arns::whole(arn))).collect(),
            false => vec![filing::editable(self.account, service)],
        };
        let all = keys.iter().flat_map(|key| under(around, key)).filter(|it| filing::control(it.0.reading).is_some());
        let whole = |(_, facts): &Target<'_>| facts.arn.as_deref().map(arns::whole);
        let best = all.sorted_by_cached_key(|it| (whole(it), !it.1.exists(), !it.0.reading.is_one, it.0.id));
        best.dedup_by(|a, b| whole(a) == whole(b)).filter(|&target| !self.has(gain, target)).collect()
    }

    fn has(&self, gain: &'static str, target: Target<'p>) -> bool {
        self.about(&[&[gain]], "*", target, None).is_some_and(|allowed| allowed.is_sure_and_whole())
    }

    /// The roles, users and groups that an escalation leads to.
    pub(super) fn targets(&self, escalation: &Escalation) -> Vec<Target<'p>> {
        let around = self.principal.around;
        let all = [Class::Role, Class::User, Class::Group].map(|class| filing::class(self.account, class));
        match &escalation.targets {
            Targets::Under(key) => under(around, key).collect(),
            Targets::These(ids) => {
                all.iter().flat_map(|key| under(around, key)).filter(|it| ids.binary_search(&it.0.id).is_ok()).collect()
            }
        }
    }
}
