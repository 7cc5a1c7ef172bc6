//! Who can call an agent and who can change it: `who-can`, asked with the actions that its system names.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use selvage_domain::{Entity, EntityId, EntitySummary, EntityType};
use selvage_path_materializer::{Inquiry, Target};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::stored::Snapshot;

use crate::agents::documents::{AgentCaller, CallerCounts, CallerKind};
use crate::names::summaries;
use crate::paths::closure::Closure;
use crate::paths::parties::{Party, audience};
use crate::paths::subject::grants_on;

const UNREAD_CALLERS: &str = "What runs this identity is not among the scans, so its callers and tools are not seen.";
const BY_ESCALATION: &str = "Those who must first escalate in order to call or change it are not listed.";

#[derive(Default)]
pub(super) struct Callers {
    pub(super) listed: Vec<AgentCaller>,
    pub(super) counts: CallerCounts,
}

/// Keeps what one agent's searches have loaded for the next.
pub(super) struct Search<'a> {
    snapshot: &'a Snapshot,
    plain: Closure<'a>,
    escalating: Closure<'a>,
    most: usize,
    /// Those that the last agent's lists name.
    pub(super) entities: BTreeMap<EntityId, EntitySummary>,
}

impl<'a> Search<'a> {
    pub(super) fn new(snapshot: &'a Snapshot, most: usize) -> Self {
        let (plain, escalating) = (Closure::following(snapshot, false), Closure::new(snapshot));
        Self { snapshot, plain, escalating, most, entities: BTreeMap::new() }
    }

    /// Who can call it, who can change it, and what that leaves out.
    #[boxed]
    pub(super) async fn about(&mut self, agent: &Entity) -> Result<(Callers, Callers, Vec<&'static str>)> {
        if agent.entity_type != EntityType::Workload {
            return Ok((Callers::default(), self.find(agent.id, Asked::ActingAs).await?, vec![UNREAD_CALLERS]));
        }
        let (target, controls) = self.plain.ask(|estate| estate.controls(agent)).await?;
        let callers = self.find(agent.id, Asked::Calling(target.as_ref(), &controls.calling)).await?;
        let changers = self.find(agent.id, Asked::Changing(target.as_ref(), &controls.changing)).await?;
        Ok((callers, changers, [controls.unseen, vec![BY_ESCALATION]].concat()))
    }

    async fn find(&mut self, agent: EntityId, asked: Asked<'_>) -> Result<Callers> {
        let (closure, target, actions) = match asked {
            Asked::ActingAs => (&mut self.escalating, None, &[][..]),
            Asked::Calling(target, actions) | Asked::Changing(target, actions) => (&mut self.plain, target, actions),
        };
        let is_known = matches!(asked, Asked::ActingAs) || (target.is_some() && !actions.is_empty());
        let mut grants = Vec::new();
        for &action in actions.iter().filter(|_| target.is_some()) {
            grants.extend(grants_on(closure, &Inquiry { target, action: Some(action), ..Inquiry::default() }).await?);
        }
        let actor = (!matches!(asked, Asked::Changing(..))).then_some(agent);
        let audience = audience(closure, &Inquiry { actor, ..Inquiry::default() }, grants, None).await?;
        let kind = |party: &Party| match party.best(&audience) {
            best if closure.estate.reading(best.id).is_some_and(|it| it.is_outsider) => CallerKind::Outsider,
            _ if party.records(&audience).any(|origin| origin.is_person) => CallerKind::Person,
            _ if party.is_intermediate(&audience) => CallerKind::Intermediate,
            _ => CallerKind::Other,
        };
        let mut parties = Party::all(self.snapshot, &audience).await?;
        parties.retain(|party| party.best(&audience).id != agent);
        parties.sort_by_cached_key(kind);
        let count = |wanted| parties.iter().filter(|party| kind(party) == wanted).count();
        let [outsiders, people, others, intermediate] =
            [CallerKind::Outsider, CallerKind::Person, CallerKind::Other, CallerKind::Intermediate].map(count);

        parties.truncate(self.most);
        let ways = audience.best_ways(&closure.estate, &parties.iter().map(|it| it.best(&audience)).collect_vec());
        let names = summaries(self.snapshot, ways.iter().flat_map(|way| way.route.entity_ids()).collect_vec()).await?;
        let unclaimed = closure.unclaimed();
        let name = |id: EntityId| {
            let spelt = || unclaimed.iter().find(|it| it.id == id).map(|it| it.source_id.clone());
            names.get(&id).map(|it| it.display_name.clone()).or_else(spelt).unwrap_or_else(|| id.to_string())
        };
        let listed = parties.iter().zip(&ways).map(|(party, way)| AgentCaller {
            name: name(way.route.origin_id),
            entity_id: way.route.origin_id,
            kind: kind(party),
            assurance: way.assurance(),
            escalation: way.route.escalates(),
            through: way.route.entity_ids().skip(1).filter(|&id| id != agent).map(name).collect(),
        });
        let order = |it: &AgentCaller| (it.kind, std::cmp::Reverse(it.assurance), it.name.clone(), it.entity_id);
        let listed = listed.sorted_by_cached_key(order).collect_vec();
        self.entities.extend(listed.iter().filter_map(|it| Some((it.entity_id, names.get(&it.entity_id)?.clone()))));
        Ok(Callers { listed, counts: CallerCounts { outsiders, people, others, intermediate, is_known } })
    }
}

#[derive(Clone, Copy)]
enum Asked<'a> {
    ActingAs,
    Calling(Option<&'a Target>, &'a [&'static str]),
    Changing(Option<&'a Target>, &'a [&'static str]),
}
