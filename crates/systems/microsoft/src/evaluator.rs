//! One holder's offers, each decided by the rules of what it is on.

use itertools::Itertools;
use selvage_authority::LayerOutcome::{Conditional, Denies, NoAllow, NotApplicable};
use selvage_authority::{
    Award, Escalation, Evaluator, Explanation, Known, LayerDecision, Limit, Offer, Passage, Plain, Question, Share,
    StatementRef, Via,
};
use selvage_domain::{EdgeType, EntityId, EntityType};
use selvage_wildcards::has_wildcard;
use serde_json::json;

use crate::facts::{Subtype, subtype};
use crate::planes::{self, Plane};
use crate::rbac::{self, Request, Ruling};
use crate::{denials, directory, escalation, foundry, gaps};

pub(crate) struct Principal<'a>(pub(crate) Plain<'a>);

impl<'a> Evaluator<'a> for Principal<'a> {
    fn awards(&self, question: &Question<'_>) -> Vec<Award> {
        self.0.sum(self.rulings(&self.request(question)).into_iter().flat_map(|ruling| ruling.left), question)
    }

    fn explain(&self, question: &Question<'_>) -> Explanation {
        let request = self.request(question);
        let rulings = self.rulings(&request);
        let mut permissions = self.0.decision(rulings.iter().flat_map(|ruling| ruling.allowed.clone()));
        let bearing = || (0..self.0.holder.offers.len()).filter(|&index| self.0.offered(index, question).is_some());
        let offers = || bearing().map(|index| &self.0.holder.offers[index]);
        if permissions.outcome == NoAllow {
            let ignored = rulings.iter().find_map(|ruling| ruling.ignored);
            let plane =
                (request.plane == Some(Plane::Data)).then_some("it is a data action, and no role has it as one");
            let reason = ignored.or_else(|| offers().find_map(|offer| self.withheld(offer))).or(plane);
            permissions.reason = reason.map_or(permissions.reason, str::to_owned);
        }
        let is_unread = offers().any(|offer| offer.permit.is_unstated() && self.withheld(offer).is_none());
        Explanation {
            layers: self.denials(question, &rulings).into_iter().chain([permissions]).collect(),
            perhaps: is_unread.then(|| "a role whose definition has not been read may allow it".to_owned()),
        }
    }

    fn judge(&self, to: Known<'a>, via: Via<'_>) -> Option<Passage> {
        let Via::Edge(edge) = via else { return None };
        match (subtype(self.0.holder.reading), subtype(Some(to.reading))) {
            (Subtype::LogicApp | Subtype::AppService, _) => {
                let is_call = *edge == EdgeType::CALLS && to.reading.entity_type == EntityType::Workload;
                is_call.then(|| Passage::Open { doubt: None, is_final: false, by_code: true, rests_on: Vec::new() })
            }
            (Subtype::Other | Subtype::Application, _) => None,
            // An owner gets in by adding a credential, and these take none.
            (_, Subtype::ManagedIdentity | Subtype::AgentIdentity) => {
                (*edge == EdgeType::AUTHENTICATES_AS).then_some(Passage::Closed)
            }
            _ => None,
        }
    }

    fn escalations(&self) -> Vec<Escalation> {
        escalation::escalations(&self.0, &self.usable())
    }

    fn passages(&self) -> Vec<(EntityId, EdgeType, Passage)> {
        foundry::calls(&self.0, &self.usable())
    }

    fn gaps(&self) -> Vec<String> {
        gaps::about_holder(&self.0.holder, self.0.around)
    }
}

impl Principal<'_> {
    /// The positions of the offers that it can act on. A role does nothing by itself.
    fn usable(&self) -> Vec<usize> {
        let acts = self.0.holder.reading.is_none_or(|reading| reading.entity_type != EntityType::Role);
        self.0.holder.offers.iter().positions(|offer| acts && self.withheld(offer).is_none()).collect()
    }

    fn request<'q>(&self, question: &'q Question<'q>) -> Request<'q> {
        let is_on_azure = |offer: &Offer<'_>| offer.address.is_some_and(|address| !directory::has(address));
        let is_asked =
            question.address.is_none_or(|it| !directory::has(it)) && self.0.holder.offers.iter().any(is_on_azure);
        let action = question.action.filter(|action| is_asked && !has_wildcard(action));
        Request { question, plane: action.map(|action| planes::of_action(action, self.0.around)) }
    }

    fn rulings(&self, request: &Request<'_>) -> Vec<Ruling> {
        let (plain, question) = (&self.0, request.question);
        let passing = plain.holder.offers.iter().enumerate().filter(|(_, offer)| self.withheld(offer).is_none());
        let unlimited = |shares: Vec<Share>| Ruling { allowed: shares.clone(), left: shares, ..Ruling::default() };
        let rule = |(index, offer): (usize, &Offer<'_>)| {
            let offered = plain.offered(index, question)?;
            Some(
                match offer
                    .address
                    .filter(|_| !offer.permit.is_unstated() && subtype(offer.destination) != Subtype::Api)
                {
                    Some(on) if directory::has(on) => unlimited(directory::shares(
                        &offered,
                        &on.text,
                        question,
                        plain.holder.is_controlled(),
                        plain.around,
                    )),
                    Some(on) => rbac::rule(plain, &offered, on, request),
                    None => unlimited(Vec::from_iter(plain.narrowed(offered, question, &[]))),
                },
            )
        };
        passing.filter_map(rule).collect()
    }

    /// Why a group does not pass an offer on to the holder, which is a service principal or another group.
    fn withheld(&self, offer: &Offer<'_>) -> Option<&'static str> {
        let is_nested = offer.memberships + usize::from(subtype(self.0.holder.reading) == Subtype::Group) > 1;
        match (offer.memberships > 0).then(|| subtype(offer.destination))? {
            Subtype::Api => Some("a group's app role passes only to the users that are directly in it"),
            // A group may be an eligible member of one that has a directory role, though never an active one.
            Subtype::Directory if is_nested && offer.doubt.is_none() => {
                Some("a group's directory role does not pass through a group inside it")
            }
            _ => None,
        }
    }

    /// `None` for what deny assignments have no say on.
    fn denials(&self, question: &Question<'_>, rulings: &[Ruling]) -> Option<LayerDecision> {
        let place = question.address.filter(|asked| !directory::has(asked))?;
        let whole = rulings.iter().flat_map(|ruling| &ruling.taken).filter(|(limit, _)| limit.parts.is_empty());
        let is_left = |is_sure: bool| rulings.iter().flat_map(|it| &it.left).any(|it| !is_sure || it.doubt.is_none());
        let whole = whole.collect_vec();
        let (outcome, reason) = match () {
            () if whole.is_empty() => (NotApplicable, "none that has been read takes it away"),
            () if !is_left(false) => (Denies, "a deny assignment applies"),
            () if is_left(true) || whole.iter().all(|(_, is_sure)| *is_sure) => (NotApplicable, "one way in is left"),
            () => (Conditional, "a deny assignment may apply"),
        };
        let known = denials::bearing_on(&self.0.holder, place, question.action, self.0.around);
        let is_deciding = |id| whole.iter().any(|(Limit { entity_id, .. }, _)| *entity_id == id);
        let statements = known.iter().filter(|it| is_deciding(it.known.id)).map(|it| {
            let text = json!({"denied": it.known.reading.properties.get("denied"), "on": it.denial.scope});
            StatementRef::new(it.known.id, Some(&it.denial.name), text)
        });
        Some(LayerDecision::new(denials::LAYER, outcome, reason, statements.collect()))
    }
}
