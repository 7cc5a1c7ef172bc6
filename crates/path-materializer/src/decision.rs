//! One request: whether it is allowed, and why.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Explanation, Question};
use selvage_domain::{Assurance, EntityId};

use crate::access::Inquiry;
use crate::graph::{Leg, Node};
use crate::network::Direction;
use crate::offers::{Chain, Offers, deciding};
use crate::search::Search;
use crate::{Access, Estate, Grant, Route};

#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct Decided {
    /// To the holder that would make the request.
    pub route: Route,
    /// `None` when it is refused.
    pub grant: Option<Grant>,
    pub explanation: Explanation,
    /// A surer way: by escalation or, for a principal that is not surely allowed itself, through another holder.
    pub otherwise: Option<Access>,
}

#[doc(hidden)]
impl Estate {
    /// A principal of the resource's system is asked about as itself. Anything else acts through its best route. Without
    /// a target, the request is on the actor as a destination.
    pub fn decide(&self, origin: EntityId, inquiry: &Inquiry<'_>) -> Option<Decided> {
        let (graph, around, origin) = (&self.graph, self.around(), self.live_node(origin)?);
        let question = Question { merged: true, without_entry: false, ..inquiry.question() };
        let destination = inquiry.actor.filter(|_| inquiry.target.is_none()).and_then(|id| graph.find(id));
        let is_chosen = |chain: &Chain<'_>| destination.is_none_or(|it| it == chain.destination);
        let system_for =
            |holder| question.address.map(|it| it.system).or(destination.map(|it| deciding(graph, holder, it)));
        let is_principal =
            |node: Node| graph.reading(node).is_some_and(|it| it.is_principal && Some(it.system) == system_for(node));

        let search = Search::run(self.network(), origin, Leg::Route, Direction::Forward);
        let ways = search.found().filter_map(|holder| {
            let offers = Offers::of(graph, holder);
            let grant = offers.hearing(system_for(holder)?, &around, is_chosen).grants(&question).pop();
            let route = search.route(holder);
            let routes = route.without_escalation.as_deref().cloned().into_iter().chain([route]);
            let is_idle = offers.chains.is_empty();
            Some(routes.map(move |route| (holder, through_code(route), grant.clone(), is_idle)))
        });
        let mut ways = ways.flatten().sorted_by_key(|(holder, route, grant, is_idle)| {
            let assurance = grant.as_ref().map(|grant| grant.assurance.min(route.assurance));
            (
                Reverse(assurance),
                route.escalates(),
                !is_principal(*holder),
                *is_idle && !is_principal(*holder),
                route.steps.len(),
                route.holder_id,
            )
        });
        let best = ways.next()?;
        let is_own = |holder, route: &Route| if is_principal(origin) { holder == origin } else { !route.escalates() };
        let own = (!is_own(best.0, &best.1)).then(|| ways.find(|way| is_own(way.0, &way.1))).flatten();
        let ((holder, route, grant, _), other) = match own {
            Some(own) => (own, Some(best)),
            None => (best, None),
        };
        let otherwise = other.and_then(|(_, route, grant, _)| {
            Some(Access { route: route.into(), grant: Some(grant?.into()), unresolved: false })
        });
        let offers = Offers::of(graph, holder);
        let explanation = offers.hearing(system_for(holder)?, &around, is_chosen).evaluator.explain(&question);
        Some(Decided { route, grant, explanation, otherwise })
    }

    /// What the evaluators of these holders cannot take into account.
    pub fn gaps_of(&self, holders: impl IntoIterator<Item = EntityId>) -> Vec<String> {
        let (around, mut gaps) = (self.around(), Vec::new());
        for offers in holders.into_iter().filter_map(|id| self.live_node(id)).map(|node| Offers::of(&self.graph, node))
        {
            gaps.extend(
                offers.systems().into_iter().flat_map(|system| offers.evaluator(system, &around, |_| true).0.gaps()),
            );
        }
        gaps.into_iter().sorted().dedup().collect()
    }

    /// The same for a question about a resource.
    pub fn gaps_about(&self, inquiry: &Inquiry<'_>) -> Vec<String> {
        inquiry.target.map(|it| it.0.system.gaps(&it.0, inquiry.action, &self.around())).unwrap_or_default()
    }
}

/// Calling a function is no sure way to have it make a request.
fn through_code(mut route: Route) -> Route {
    if let Some(step) = route.steps.iter_mut().find(|step| step.is_by_code()) {
        *step = Arc::clone(step).with_caveat("depends on the code that it calls making this request");
        route.assurance = route.assurance.min(Assurance::Conditional);
    }
    route
}
