//! One request, layer by layer, from the very matches that decide it.

use itertools::Itertools;
use selvage_authority::LayerOutcome::{self, Allows, Conditional, Denies, NoAllow, NotApplicable, NotRead};
use selvage_authority::{Explanation, LayerDecision, Question, StatementRef};
use selvage_aws_policy::Effect;
use serde_json::json;

use crate::actions::{Actions, CATALOGUE};

use crate::caller::Naming;
use crate::case::Case;
use crate::layer::Layer;
use crate::matching::Match;
use crate::principal::Principal;

use crate::ruling::{Request, Ways};

const LAYERS: [Layer; 5] = [Layer::Rcp, Layer::Scp, Layer::Resource, Layer::Identity, Layer::Boundary];

/// An outcome, why, and the statements that decide it.
type Said<'a> = (LayerOutcome, String, Vec<&'a Match<'a>>);

impl Principal<'_> {
    pub(crate) fn explain(&self, question: &Question<'_>) -> Explanation {
        let Some((address, action)) = question.address.zip(question.action) else { return Explanation::default() };
        let (asked, resource) = (&Actions::one(action), &self.asked_about(address, Some(action)));
        let case = Case::new(self, question, Some(asked), resource);
        let (allows, universe) = (case.allows(), &case.universe([].into_iter()));
        let own = || allows.iter().map(|&allow| self.candidate(allow, &case.context())).collect_vec();
        let wanted = &universe.set(asked);

        // The region in which it gets furthest is the one to explain.
        let inquiry = case.inquiry(universe, Ways::All, own());
        let mut explained = Vec::new();
        for region in inquiry.regions(&case.parts[0], wanted) {
            inquiry.classes(&region.arn, wanted, true, |_, request| {
                let doubts = request.rule().ways_in.iter().map(|(_, caveats)| caveats.len()).min();
                explained.push((doubts.unwrap_or(usize::MAX), layers(request)));
            });
        }
        let mut perhaps = None;
        if self.caller.has_unread_policies || (self.caller.arn.is_some() && !self.has_any_policy()) {
            let hopeful = case.inquiry(universe, Ways::All, vec![self.benefit_of_the_doubt()]);
            hopeful.classes(&case.parts[0], wanted, false, |_, request| {
                let is_open = !request.rule().ways_in.is_empty();
                perhaps = is_open.then(|| "a policy of the holder that has not been read may allow it".to_owned());
            });
        }
        let layers = explained.into_iter().min_by_key(|(doubts, _)| *doubts).map(|(_, layers)| layers);
        Explanation { layers: layers.unwrap_or_default(), perhaps }
    }

    /// False for a role that is known only from a listing with no permissions.
    pub(crate) fn has_any_policy(&self) -> bool {
        self.caller.is_exact
            || !self.holder.offers.is_empty()
            || self.caller.facts.is_some_and(|it| it.has_policy_summary)
    }
}

fn layers(request: &Request<'_>) -> Vec<LayerDecision> {
    let decide = |layer: Layer| {
        let (outcome, reason, matches) = say(request, layer);
        LayerDecision::new(layer.id(), outcome, reason, matches.into_iter().map(statement).collect())
    };
    let mut layers = LAYERS.map(decide).to_vec();
    if let Some(by) = request.resource.public_access_block.filter(|_| request.is_blocked_as_public()) {
        let reason = "the bucket's policy is public, so only its own account and AWS services get in";
        let setting = StatementRef::new(by, None, json!({"RestrictPublicBuckets": true}));
        layers.insert(3, LayerDecision::new(Layer::PublicAccessBlock.id(), Denies, reason, vec![setting]));
    }
    layers
}

fn say<'a>(request: &Request<'a>, layer: Layer) -> Said<'a> {
    if let Some(protection) = request.protection().filter(|_| layer == Layer::Resource) {
        return (Denies, protection.reason.to_owned(), Vec::new());
    }
    let denies = request.denies().filter(|deny| deny.is(layer, Effect::Deny) && deny.parts.is_empty());
    let (sure, doubtful): (Vec<_>, Vec<_>) = denies.partition(|deny| deny.doubts.is_empty());
    if !sure.is_empty() {
        return (Denies, "a Deny applies".to_owned(), sure);
    }
    let said = match absence(request, layer) {
        Some((outcome, reason)) => (outcome, reason.to_owned(), Vec::new()),
        None if layer == Layer::Scp => gates(request),
        None if layer == Layer::Rcp => (Allows, "no Deny applies".to_owned(), Vec::new()),
        None => allowance(request, layer, request.allows(layer)),
    };
    let must_allow = layer == Layer::Scp || layer == Layer::Boundary;
    if doubtful.is_empty() || (said.0 == NoAllow && must_allow) {
        return said;
    }
    let doubts = doubtful.iter().flat_map(|deny| &deny.doubts).unique().join(" and ");
    (Conditional, format!("a Deny applies depending on {doubts}"), [doubtful, said.2].concat())
}

/// Why a layer has no say, if it has none.
fn absence(request: &Request<'_>, layer: Layer) -> Option<(LayerOutcome, &'static str)> {
    let (caller, resource) = (request.caller, request.resource);
    let is_under_rcps = || !CATALOGUE.under_rcps.is_disjoint(&CATALOGUE.matching(&request.action.to_lowercase()));
    let (standing, controls) = if layer == Layer::Scp {
        (&caller.standing, &caller.standing.scps)
    } else {
        (&resource.standing, &resource.standing.rcps)
    };
    Some(match layer {
        Layer::Identity | Layer::Boundary | Layer::Scp if caller.audience.is_some() && !standing.is_known() => {
            (NotApplicable, "an outsider sets its own")
        }
        Layer::Identity if caller.audience.is_some() => (NotApplicable, "an outsider sets its own"),
        Layer::Scp | Layer::Rcp if standing.is_management => (NotApplicable, "the management account is exempt"),
        Layer::Scp | Layer::Rcp if caller.is_service_linked() => (NotApplicable, "service-linked roles are exempt"),
        Layer::Rcp if !is_under_rcps() => (NotApplicable, "they do not apply to this service"),
        Layer::Scp | Layer::Rcp if controls.has_unread => (NotRead, "one that may apply has not been read"),
        Layer::Scp | Layer::Rcp if controls.statements.is_empty() && standing.is_outside() => {
            (NotApplicable, "the account is in no organisation that has been read")
        }
        Layer::Scp | Layer::Rcp if controls.statements.is_empty() && !controls.is_listed => {
            (NotRead, "none has been read")
        }
        Layer::Resource if resource.is_wide => (NotApplicable, "no one resource is named"),
        Layer::Resource if !request.has_resource_policy() => (NotApplicable, "a trust policy bears only on STS"),
        Layer::Resource if !resource.is_policy_read => (NotRead, "it has not been read"),
        Layer::Boundary if caller.bounded.is_none() && caller.has_unread_policies => {
            (NotRead, "it may have one that was not read")
        }
        Layer::Boundary if caller.bounded.is_none() => (NotApplicable, "it has none"),
        _ => return None,
    })
}

fn gates<'a>(request: &Request<'a>) -> Said<'a> {
    let mut all = (Allows, "every level from the root down allows it".to_owned(), Vec::new());
    for gate in &request.caller.standing.scps.gates {
        let allows = request.allows(Layer::Scp).filter(|allow| allow.candidate.placed.node == Some(gate.node));
        match (allowance(request, Layer::Scp, allows), gate.doubt) {
            ((NoAllow, ..), None) => {
                return (NoAllow, format!("none that is attached to {} allows it", gate.node), Vec::new());
            }
            ((NoAllow, ..), Some(doubt)) => {
                (all.0, all.1) = (Conditional, format!("at {}, it depends on {doubt}", gate.node))
            }
            ((Conditional, reason, matches), _) => all = (Conditional, reason, [all.2, matches].concat()),
            ((.., matches), _) => all.2.extend(matches),
        }
    }
    all.2 = all.2.into_iter().unique_by(|found| std::ptr::from_ref(found.candidate.placed.rule)).collect();
    all
}

fn allowance<'a>(request: &Request<'a>, layer: Layer, allows: impl Iterator<Item = &'a Match<'a>>) -> Said<'a> {
    let doubts = |allow: &Match<'_>| {
        let own = (!allow.doubts.is_empty()).then(|| format!("depends on {}", allow.doubts.iter().join(" and ")));
        own.into_iter().chain(allow.candidate.caveats.iter().cloned()).join("; ")
    };
    let best = allows.min_set_by_key(|allow| (!doubts(allow).is_empty(), std::cmp::Reverse(allow.naming)));
    let (outcome, reason) = match best.first().map(|first| (doubts(first), first.naming)) {
        None if layer == Layer::Resource && !request.needs_resource_policy() => {
            (NoAllow, "it does not allow it, which it need not within one account".to_owned())
        }
        None => (NoAllow, "no statement allows it".to_owned()),
        Some((doubts, _)) if !doubts.is_empty() => (Conditional, doubts),
        Some((_, Some(Naming::Account))) => (Allows, "it leaves it to the caller's own account".to_owned()),
        Some(_) => (Allows, "a statement allows it".to_owned()),
    };
    (outcome, reason, best)
}

fn statement(found: &Match<'_>) -> StatementRef {
    let (candidate, rule) = (found.candidate, found.candidate.placed.rule);
    let mut text = rule.masked();
    // A permission's actions and resources are not in its rule's text.
    if let Some(fields) = text.as_object_mut().filter(|_| candidate.offer.is_some()) {
        fields.remove("Action");
        match &rule.actions.excluded[..] {
            [] => fields.insert("Action".to_owned(), json!(rule.actions.written)),
            excluded => fields.insert("NotAction".to_owned(), excluded.iter().map(|it| it.text.clone()).collect()),
        };
        let (key, patterns) = match &candidate.excluded[..] {
            [] => ("Resource", candidate.included.as_deref().unwrap_or_default()),
            excluded => ("NotResource", excluded),
        };
        fields.insert(key.to_owned(), patterns.iter().filter_map(|pattern| pattern.pattern()).collect());
    }
    StatementRef::new(candidate.placed.by, rule.sid(), text)
}
