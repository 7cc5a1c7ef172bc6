//! Asks the evaluator about a technique's rights, once for all the targets that its statements cannot tell apart.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashMap;
use itertools::Itertools;
use selvage_authority::{Escalation, Known, Question, Targets};
use selvage_aws_policy::Effect;
use selvage_domain::EntityId;

use super::table::{Entry, Gives, Needs, PASS_ROLE, TABLE};
use crate::actions::{Actions, CATALOGUE, Set, meet};
use crate::case::Case;
use crate::conditions::resolve;
use crate::facts::{CALLABLE, Facts};
use crate::filed::under;
use crate::matching::Candidate;
use crate::principal::Principal;
use crate::statement::{Document, Rule};
use crate::{arns, keys};

/// The actions of every technique and every plain step, compiled.
pub(crate) static ACTIONS: LazyLock<HashMap<&str, Actions>> = LazyLock::new(|| {
    let needed = TABLE.iter().flat_map(|entry| entry.needs.iter().copied().flatten().copied());
    let gained = TABLE.iter().filter_map(|it| if let Gives::Resource(action) = it.gives { Some(action) } else { None });
    let all = needed
        .chain(gained)
        .chain(CALLABLE.map(|(_, call, _)| call))
        .chain([PASS_ROLE[0], selvage_aws_policy::ASSUME_ROLE]);
    all.map(|action| (action, Actions::one(action))).collect()
});

/// Every technique needs one of these.
static FIRST_NEEDS: LazyLock<Set> = LazyLock::new(|| {
    TABLE.iter().flat_map(|entry| entry.needs[0]).fold(Set::new(), |all, action| all | &ACTIONS[action].known)
});

pub(super) type Target<'a> = (Known<'a>, &'a Facts);

pub(super) struct Asker<'p> {
    pub(super) principal: &'p Principal<'p>,
    pub(super) account: &'p str,
    /// It is asked about as if its own policies allowed everything, since it can make them do so.
    is_granted_all: bool,
    /// The actions that its own statements list.
    offered: Set,
    bearing: RefCell<HashMap<&'static str, Rc<Bearing>>>,
    answers: RefCell<HashMap<Request<'p>, Option<Allowed>>>,
}

/// What allows some rights together.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Allowed {
    pub(super) doubts: BTreeSet<String>,
    pub(super) rights: Vec<&'static str>,
    offers: Vec<usize>,
    rests_on: BTreeSet<EntityId>,
    /// It holds alike for all that was asked about.
    is_whole: bool,
}

/// How the statements about one action tell resources apart.
struct Bearing {
    patterns: Vec<String>,
    reads_tags: bool,
}

/// All that decides a request. For a pattern that is its text, and for an entity the ways in which it may differ.
#[derive(PartialEq, Eq, Hash)]
struct Request<'a> {
    action: &'static str,
    service: Option<&'static str>,
    /// Empty unless it is a pattern, or has a policy or the like of its own.
    arn: String,
    fits: Vec<bool>,
    traits: [Option<&'a str>; 3],
    tags: Option<&'a crate::facts::Tags>,
}

impl<'p> Asker<'p> {
    /// `None` for a holder that makes no requests of its own. Only AWS acts as a service-linked role.
    pub(super) fn of(principal: &'p Principal<'p>) -> Option<Self> {
        let caller = &principal.caller;
        ((caller.arn.is_some() && !caller.is_service_linked()) || principal.holder.is_controlled()).then_some(())?;
        let offered = principal.allows().fold(Set::new(), |all, allow| all | &allow.rule.actions.known);
        let (bearing, answers) = Default::default();
        Some(Self { principal, account: caller.account?, is_granted_all: false, offered, bearing, answers })
    }

    pub(super) fn granted_all(&self) -> Self {
        let (bearing, answers) = Default::default();
        Self { is_granted_all: true, offered: CATALOGUE.all.clone(), bearing, answers, ..*self }
    }

    pub(super) fn may_escalate(&self) -> bool {
        !self.offered.is_disjoint(&FIRST_NEEDS) || !self.principal.admitting(false).is_empty()
    }

    /// Whether its statements list one action of each list, whatever they are on.
    pub(super) fn lists(&self, needs: &[&[&str]]) -> bool {
        self.lists_with(needs, &[])
    }

    /// The same where some resources' policies may list them in its place.
    pub(super) fn lists_with(&self, needs: &[&[&str]], policies: &[&Document]) -> bool {
        let theirs = policies.iter().flat_map(|policy| policy.rules()).filter(|rule| rule.effect() == Effect::Allow);
        let listed = [&self.offered].into_iter().chain(theirs.map(|rule| &rule.actions.known));
        let is_listed = |wanted: &Set| listed.clone().any(|listed| meet(listed, wanted));
        needs.iter().all(|any| any.iter().any(|action| is_listed(&ACTIONS[action].known)))
    }

    /// `SERVICE:RESOURCE` in its own account.
    pub(super) fn pattern(&self, on: &str) -> String {
        let Some((service, resource)) = on.split_once(':') else { return on.to_owned() };
        let partition = self.principal.caller.arn.as_ref().map_or("aws", |arn| &arn.partition);
        let (region, account) = match service {
            "s3" | "sso" => ("", ""),
            "iam" => ("", self.account),
            _ => ("*", self.account),
        };
        format!("arn:{partition}:{service}:{region}:{account}:{resource}")
    }

    /// The rights on one ARN, or on some of what a pattern covers. One that does not fit it is asked of `*`.
    pub(super) fn on(&self, needs: &[&[&'static str]], arn: &str) -> Option<Allowed> {
        all_of(needs, |action| self.on_pattern(action, if fits(action, arn) { arn } else { "*" }, None))
    }

    /// The rights on one entity, of those that `pattern` covers. `service` is the one that a role is passed to.
    pub(super) fn about(
        &self,
        needs: &[&[&'static str]],
        pattern: &str,
        target: Target<'p>,
        service: Option<&'static str>,
    ) -> Option<Allowed> {
        all_of(needs, |action| match needs.len() == 1 || fits(action, pattern) {
            true => self.on_entity(action, target, service),
            false => self.on_pattern(action, "*", None),
        })
    }

    /// The entities under a key on which it has the rights. `on` covers them all.
    pub(super) fn among(&self, needs: Needs, on: &str, key: String, service: Option<&'static str>) -> Vec<Found> {
        let pattern = &self.pattern(on);
        let ask = |action| self.on_pattern(action, if fits(action, pattern) { pattern } else { "*" }, service);
        match self.lists(needs).then(|| all_of(needs, ask)).flatten() {
            None => Vec::new(),
            Some(all) if all.is_whole && all.doubts.is_empty() && self.restricted(on).next().is_none() => {
                vec![(Targets::Under(key), all)]
            }
            Some(_) => each(under(self.principal.around, &key), |target| self.about(needs, pattern, target, service)),
        }
    }

    /// The resources of a service, in its own account, whose own policies may refuse what an identity policy allows.
    pub(super) fn restricted(&self, on: &str) -> impl Iterator<Item = &'p str> {
        let service = on.split(':').next().filter(|&service| service != "iam");
        let keys = service.into_iter().flat_map(|_| keys::policies(self.account, keys::RESTRICTING));
        let arns = keys.flat_map(|key| under(self.principal.around, &key)).filter_map(|(_, it)| it.text("policy_of"));
        arns.filter(move |arn| arns::service(arn) == service)
    }

    fn on_pattern(&self, action: &'static str, arn: &str, service: Option<&'static str>) -> Option<Allowed> {
        let request = Request { action, service, arn: arn.to_owned(), fits: Vec::new(), traits: [None; 3], tags: None };
        self.answer(request, arn, None)
    }

    fn on_entity(
        &self,
        action: &'static str,
        (_, facts): Target<'p>,
        service: Option<&'static str>,
    ) -> Option<Allowed> {
        let (arn, bearing) = (arns::whole(facts.arn.as_deref()?), self.bearing(action));
        let is_principal = arns::service(&arn) == Some("iam");
        let spelt = facts.arn.as_deref().filter(|_| is_principal).unwrap_or(&arn);
        let has_policy = || under(self.principal.around, &keys::at(&arn)).any(|(_, it)| !it.policy.rules().is_empty());
        let is_special = match is_principal {
            true => arns::account(spelt) != Some(self.account) || arns::is_aws_s_own(spelt),
            false => facts.kind == crate::facts::Kind::Resource || has_policy(),
        };
        let boundary = facts.text("boundary_arn").filter(|_| action.starts_with("iam:"));
        let trust = facts.trust_text.as_deref().filter(|_| action.starts_with("sts:"));
        let request = Request {
            action,
            service,
            arn: if is_special { spelt.to_owned() } else { String::new() },
            fits: bearing.patterns.iter().map(|pattern| arns::covers(pattern, spelt)).collect(),
            traits: [facts.arn.as_deref().map(|arn| arns::segments(arn)[3]), boundary, trust],
            tags: facts.tags.as_ref().filter(|_| bearing.reads_tags || trust.is_some_and(reads_tags)),
        };
        self.answer(request, spelt, boundary)
    }

    fn answer(&self, request: Request<'p>, arn: &str, boundary: Option<&str>) -> Option<Allowed> {
        if let Some(known) = self.answers.borrow().get(&request) {
            return known.clone();
        }
        let answer = self.decide(request.action, arn, request.service, boundary);
        self.answers.borrow_mut().insert(request, answer.clone());
        answer
    }

    fn decide(
        &self,
        action: &'static str,
        arn: &str,
        service: Option<&str>,
        boundary: Option<&str>,
    ) -> Option<Allowed> {
        let (principal, asked) = (self.principal, &ACTIONS[action]);
        // It asks for what would make an administrator: the widest policy, and no boundary but one that is there.
        let chosen = [
            ("iam:PassedToService", service.unwrap_or_default()),
            ("iam:PermissionsBoundary", boundary.unwrap_or_default()),
            ("iam:PolicyARN", "arn:aws:iam::aws:policy/AdministratorAccess"),
        ];
        let context = &chosen.map(|(key, value)| (key.to_owned(), value.to_owned()));
        let question = &Question { context, ..Question::default() };
        let own = Some(self.account).filter(|_| arns::is_wide(arn) || arns::service(arn) == Some("sso"));
        let resource = &principal.resource(arn, own);
        let case = Case::new(principal, question, Some(asked), resource);
        let allows = case.allows_of(&asked.known).into_iter();
        let candidates = match self.is_granted_all {
            true => vec![principal.benefit_of_the_doubt()],
            false => allows.map(|allow| principal.candidate(allow, &case.context())).collect(),
        };
        let tally = case.tally(&case.universe([].into_iter()), candidates);
        let (doubt, offers) = tally.surest()?;
        let is_other =
            |id: &EntityId| *id != principal.holder.id && (!resource.is_role || resource.policy_id != Some(*id));
        Some(Allowed {
            doubts: doubt.into_iter().flat_map(|doubt| doubt.split("; ")).map(str::to_owned).collect(),
            rights: vec![action],
            offers,
            rests_on: tally.entity_ids().filter(is_other).collect(),
            is_whole: tally.is_whole(&case.parts),
        })
    }

    fn bearing(&self, action: &'static str) -> Rc<Bearing> {
        let Principal { caller, .. } = self.principal;
        let make = || {
            let (context, wanted) = (&self.principal.context(&[]), &ACTIONS[action].known);
            let bears = |rule: &Rule| meet(&rule.actions.known, wanted);
            let own =
                self.principal.allows().filter(|it| bears(it.rule)).map(|it| self.principal.candidate(it, context));
            let limits = [&caller.statements, &caller.standing.scps.statements, &caller.standing.rcps.statements];
            let limits = limits.into_iter().flatten().filter(|it| bears(it.rule)).map(|it| Candidate::new(it, context));
            let all = own.chain(limits).collect_vec();
            let listed = all.iter().flat_map(|it| it.included.iter().flatten().chain(&it.excluded));
            let mut tests = all.iter().flat_map(|it| &it.placed.rule.tests);
            let mut variables = self.principal.allows().map(|allow| allow.pattern).filter(|it| it.contains("${"));
            Rc::new(Bearing {
                patterns: listed
                    .filter_map(|it| it.pattern())
                    .filter(|&it| it != "*")
                    .unique()
                    .map(str::to_owned)
                    .collect(),
                reads_tags: tests.any(|it| reads_tags(&it.key) || it.written.values.iter().any(|it| reads_tags(it)))
                    || variables.any(|it| resolve(it, context).pattern().is_some() && reads_tags(it)),
            })
        };
        Rc::clone(self.bearing.borrow_mut().entry(action).or_insert_with(make))
    }
}

pub(super) type Found = (Targets, Allowed);

/// The targets that have an answer, together with those that have the same one. The sure ones come first.
pub(super) fn each<'a>(
    targets: impl Iterator<Item = Target<'a>>,
    answer: impl Fn(Target<'a>) -> Option<Allowed>,
) -> Vec<Found> {
    let answered =
        targets.filter_map(|target| Some((answer(target)?, target.0.id))).sorted().chunk_by(|it| it.0.clone());
    answered.into_iter().map(|(allowed, group)| (Targets::These(group.map(|(_, id)| id).collect()), allowed)).collect()
}

/// The surest action of each list.
fn all_of(needs: &[&[&'static str]], ask: impl Fn(&'static str) -> Option<Allowed>) -> Option<Allowed> {
    needs.iter().try_fold(Allowed { is_whole: true, ..Allowed::default() }, |all, any| {
        let mut answers = any.iter().filter_map(|action| ask(action));
        let first = answers.next()?;
        let is_best = |it: &Allowed| it.doubts.is_empty() && it.is_whole;
        let others = (!is_best(&first)).then_some(answers).into_iter().flatten();
        Some(all.and(&[first].into_iter().chain(others).min_by_key(|it| (it.doubts.len(), !it.is_whole))?))
    })
}

fn fits(action: &str, arn: &str) -> bool {
    CATALOGUE.fits(arn, &ACTIONS[action].known)
}

fn reads_tags(text: &str) -> bool {
    text.to_lowercase().contains("resourcetag/")
}

impl Allowed {
    pub(super) fn and(mut self, other: &Self) -> Self {
        self.doubts.extend(other.doubts.iter().cloned());
        self.rights.extend(&other.rights);
        self.offers.extend(&other.offers);
        self.rests_on.extend(&other.rests_on);
        Self { is_whole: self.is_whole && other.is_whole, ..self }
    }

    /// `doubt` ends "It depends on …".
    pub(super) fn depending_on(mut self, doubt: Option<&str>) -> Self {
        self.doubts.extend(doubt.map(|doubt| format!("depends on {doubt}")));
        self
    }

    pub(super) fn is_sure_and_whole(&self) -> bool {
        self.doubts.is_empty() && self.is_whole
    }

    pub(super) fn escalation(self, entry: &'static Entry, targets: Targets) -> Escalation {
        self.depending_on(entry.doubt).by(&entry.technique, targets)
    }

    pub(super) fn by(self, technique: &'static selvage_authority::Technique, targets: Targets) -> Escalation {
        Escalation {
            rights: self.rights.into_iter().unique().map(str::to_owned).collect(),
            offers: self.offers,
            rests_on: self.rests_on.into_iter().collect(),
            doubt: (!self.doubts.is_empty()).then(|| self.doubts.iter().join("; ")),
            ..Escalation::new(technique, targets)
        }
    }
}

/// What an escalation rests on, for one that builds on it.
impl From<&Escalation> for Allowed {
    fn from(escalation: &Escalation) -> Self {
        let known = |right: &String| ACTIONS.get_key_value(right.as_str()).map(|(action, _)| *action);
        Self {
            doubts: escalation.doubt.iter().flat_map(|doubt| doubt.split("; ")).map(str::to_owned).collect(),
            rights: escalation.rights.iter().filter_map(known).collect(),
            offers: escalation.offers.clone(),
            rests_on: escalation.rests_on.iter().copied().collect(),
            is_whole: true,
        }
    }
}
