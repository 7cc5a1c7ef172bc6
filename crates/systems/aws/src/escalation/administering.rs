//! The techniques by which a principal becomes the administrator of its own account.

use itertools::Itertools;
use selvage_authority::{Escalation, Known, Targets};
use selvage_aws_policy::ASSUME_ROLE;

use super::asking::{Allowed, Asker, Target};
use super::filing;
use super::table::{Class, Entry, Gives, ROLE, TABLE, Through};
use crate::actions::CATALOGUE;
use crate::facts::Kind;
use crate::filed::{facts, under};
use crate::principal::Principal;

impl<'p> Asker<'p> {
    /// The surest way, if there is one, and the [takeovers](Self::takeovers) if it took those to tell.
    pub(super) fn administering(&self) -> (Vec<Escalation>, Option<Vec<Escalation>>) {
        let own = self.acting_as_itself();
        let (mut best, mut takeovers) = (self.surest(&own), None);
        let may_edit =
            entries().any(|(it, through)| matches!(through, Through::Own(_) | Through::Policy) && self.lists(it.needs));
        if may_edit && best.as_ref().is_none_or(|(entry, allowed)| !is_sure(entry, allowed)) {
            let found = takeovers.insert(self.takeovers());
            best = self.surest(&[own, self.acting_as_others(found)].concat());
        }
        let account = || self.principal.around.under(&filing::whole_account(self.account)).into_iter().map(|it| it.id);
        let escalation = best.map(|(entry, allowed)| allowed.escalation(entry, Targets::These(account().collect())));
        (Vec::from_iter(escalation), takeovers)
    }

    pub(super) fn is_administering(&self, escalation: &Escalation) -> bool {
        escalation.doubt.is_none() && entries().any(|(entry, _)| entry.technique == *escalation.technique)
    }

    /// Whether one of its statements allows everything on everything, and nothing of its own takes from that.
    pub(super) fn has_everything(&self) -> bool {
        let is_all = |allow: crate::principal::Allow<'_>| {
            let is_sure = allow.rule.tests.is_empty() && allow.offer.condition.or(allow.offer.doubt).is_none();
            let is_wide = allow.pattern == "*" && allow.offer.permit.not_resources.is_empty();
            is_sure && is_wide && allow.rule.actions.known == CATALOGUE.all
        };
        self.principal.caller.statements.is_empty() && self.principal.allows().any(is_all)
    }

    /// Itself and its groups.
    fn acting_as_itself(&self) -> Vec<(Target<'p>, Allowed)> {
        let holder = &self.principal.holder;
        let itself = holder.reading.map(|reading| Known { id: holder.id, reading, stale: false });
        // A boundary holds a user back whatever its groups are given.
        let groups = holder.roles.iter().copied().filter(|_| self.principal.caller.bounded.is_none());
        let all = itself.into_iter().chain(groups).filter_map(|known| Some((known, facts(known.reading)?)));
        all.filter(|target| class_of(target).is_some()).map(|target| (target, Allowed::default())).collect()
    }

    /// Those that it can assume or take over in one step, each with the surest way.
    fn acting_as_others(&self, takeovers: &[Escalation]) -> Vec<(Target<'p>, Allowed)> {
        let (roles, pattern) =
            (under(self.principal.around, &filing::class(self.account, Class::Role)), self.pattern(ROLE));
        let assumed = roles.filter_map(|role| Some((role, self.about(&[&[ASSUME_ROLE]], &pattern, role, None)?)));
        let taken = takeovers.iter().flat_map(|it| self.targets(it).into_iter().map(move |target| (target, it.into())));
        let all = assumed.chain(taken).filter(|(target, _)| class_of(target).is_some());
        all.sorted_by_key(|(target, way)| (way.doubts.len(), target.0.id))
            .unique_by(|(target, _)| target.0.id)
            .collect()
    }

    fn surest(&self, acting: &[(Target<'p>, Allowed)]) -> Option<(&'static Entry, Allowed)> {
        let mut best: Option<(&Entry, Allowed)> = None;
        for (entry, through) in entries().filter(|(entry, _)| self.lists(entry.needs)) {
            let pattern = &self.pattern(entry.on);
            let each = acting.iter().filter_map(|(target, way)| {
                let edit = match through {
                    Through::Own(class) if class_of(target) == Some(class) => {
                        self.about(entry.needs, pattern, *target, None)
                    }
                    Through::Policy => {
                        let policies = target.1.list("customer_policies").unwrap_or_default().into_iter();
                        policies.filter_map(|arn| self.on(entry.needs, arn)).min_by_key(|it| it.doubts.len())
                    }
                    _ => None,
                }?;
                Some(edit.and(way).and(&self.unbounding(*target)?))
            });
            let whole = match through {
                Through::New => self.on(entry.needs, pattern),
                Through::Boundary(class) => acting.first().and_then(|(itself, _)| self.lifting(entry, class, *itself)),
                _ => None,
            };
            for allowed in whole.into_iter().chain(each) {
                if is_sure(entry, &allowed) {
                    return Some((entry, allowed));
                }
                best = best.or(Some((entry, allowed)));
            }
        }
        best
    }

    /// What it takes for a principal whose policies it writes to be held back by no boundary.
    fn unbounding(&self, target: Target<'p>) -> Option<Allowed> {
        if target.1.text("boundary_arn").is_none() && !target.1.boundary.is_read() {
            return Some(Allowed::default());
        }
        // Once it has written its own policies, only the boundary itself decides what it may do.
        let granted = (target.0.id == self.principal.holder.id).then(|| self.granted_all());
        let asker = granted.as_ref().unwrap_or(self);
        let ways = entries().filter_map(|(entry, through)| match through {
            Through::Boundary(class) if class_of(&target) == Some(class) => asker.remove_boundary(entry, target),
            Through::New if granted.is_some() => asker.on(entry.needs, &asker.pattern(entry.on)),
            _ => None,
        });
        ways.min_by_key(|allowed| allowed.doubts.len())
    }

    /// By taking it off, by putting another in its place, or by rewriting it.
    fn remove_boundary(&self, entry: &Entry, target: Target<'p>) -> Option<Allowed> {
        let rewriting = target.1.text("boundary_arn").and_then(|arn| self.on(&[&["iam:CreatePolicyVersion"]], arn));
        let removing = self.about(&[&entry.needs[0][..1]], &self.pattern(entry.on), target, None);
        // The request to replace a boundary names the new one, so a condition that asks for the old one stops it.
        let replacing = target.1.arn.as_deref().and_then(|arn| self.on(&[&entry.needs[0][1..]], arn));
        [removing, replacing, rewriting].into_iter().flatten().min_by_key(|allowed| allowed.doubts.len())
    }

    /// Its own policies would make it an administrator, were it not for its boundary.
    fn lifting(&self, entry: &Entry, class: Class, itself: Target<'p>) -> Option<Allowed> {
        (self.principal.caller.bounded.is_some() && class_of(&itself) == Some(class)).then_some(())?;
        let (lifting, unbounded) = (self.remove_boundary(entry, itself)?, self.principal.unbounded());
        let asker = Asker::of(&unbounded)?;
        let own = entries().filter_map(|(entry, through)| match through {
            Through::Own(own) if own == class => asker.on(entry.needs, itself.1.arn.as_deref()?),
            Through::New => asker.on(entry.needs, &asker.pattern(entry.on)),
            _ => None,
        });
        Some(lifting.and(&own.min_by_key(|allowed| allowed.doubts.len())?))
    }
}

impl<'a> Principal<'a> {
    fn unbounded(&self) -> Principal<'a> {
        let mut unbounded = Self::new(self.holder.clone(), self.around);
        unbounded.caller.bounded = None;
        unbounded.caller.statements.retain(|placed| placed.layer != crate::layer::Layer::Boundary);
        unbounded
    }
}

fn entries() -> impl Iterator<Item = (&'static Entry, Through)> {
    TABLE
        .iter()
        .filter_map(|entry| if let Gives::Account(through) = entry.gives { Some((entry, through)) } else { None })
}

fn is_sure(entry: &Entry, allowed: &Allowed) -> bool {
    entry.doubt.is_none() && allowed.doubts.is_empty()
}

fn class_of((_, facts): &Target<'_>) -> Option<Class> {
    match facts.kind {
        Kind::Role => Some(Class::Role),
        Kind::User => Some(Class::User),
        _ => (facts.text("subtype") == Some("iam_group")).then_some(Class::Group),
    }
}
