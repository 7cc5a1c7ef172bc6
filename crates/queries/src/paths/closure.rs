//! Loads only the part of the graph that one search can touch, a level at a time and by index.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools as _;
use selvage_domain::{Edge, EdgeType, Entity, EntityId, Reference};
use selvage_path_materializer::{Estate, Leg, Need, Target};
use selvage_revisions::error::Result;
use selvage_rows::graph::shelved;
use selvage_rows::links::correlations_of;
use selvage_rows::stored::Snapshot;

pub(crate) struct Closure<'a> {
    snapshot: &'a Snapshot,
    pub(crate) estate: Estate,
    /// What edges say of the entities that they name.
    references: BTreeMap<EntityId, Reference>,
    /// Whether each entity that was met is live. `None` for one that nobody claims.
    met: HashMap<EntityId, Option<bool>>,
    /// The legs that have been followed forward from each entity.
    followed: HashSet<(EntityId, Leg)>,
    /// The live edges to each entity whose edges have been read.
    incoming: HashMap<EntityId, Vec<(EdgeType, EntityId)>>,
    /// The hops of the active links of each entity whose links have been read.
    hops: HashMap<EntityId, Vec<[EntityId; 2]>>,
    supplied: HashSet<Need>,
}

impl<'a> Closure<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot) -> Self {
        let (references, met, followed, incoming, hops, supplied) = Default::default();
        Self { snapshot, estate: Estate::on_demand(), references, met, followed, incoming, hops, supplied }
    }

    pub(crate) fn following(snapshot: &'a Snapshot, escalation: bool) -> Self {
        let mut closure = Self::new(snapshot);
        if !escalation {
            closure.estate.ignore_escalation();
        }
        closure
    }

    /// All that these entities can get to.
    pub(crate) async fn below(snapshot: &'a Snapshot, origins: &[EntityId]) -> Result<Self> {
        let mut closure = Self::new(snapshot);
        closure.routes_from(origins.to_vec()).await?;
        Ok(closure)
    }

    pub(crate) async fn routes_from(&mut self, mut level: Vec<EntityId>) -> Result<()> {
        while !level.is_empty() {
            self.follow(level, onward(Leg::Route)).await?;
            let on_routes = self.followed.iter().filter(|(_, leg)| *leg == Leg::Route).map(|(id, _)| *id).collect_vec();
            level = self.ask(|estate| estate.next_after(&on_routes)).await?;
            level.retain(|&id| !self.followed.contains(&(id, Leg::Route)));
        }
        Ok(())
    }

    /// Asks until the estate has all that its systems look up on the way.
    pub(crate) async fn ask<T>(&mut self, question: impl Fn(&Estate) -> T) -> Result<T> {
        loop {
            let answer = question(&self.estate);
            let (mut all, mut found, mut stepping) = (Vec::new(), Vec::new(), Vec::new());
            for need in
                self.estate.take_needs().into_iter().filter(|need| self.supplied.insert(need.clone())).collect_vec()
            {
                match need {
                    Need::All(shelf) => all.push(shelf),
                    Need::Steps(id) => stepping.push(id),
                    Need::One(shelf) => found.extend(shelved(self.snapshot, &[shelf], Some(1)).await?),
                }
            }
            found.extend(shelved(self.snapshot, &all, None).await?);
            found.retain(|entity| !self.met.contains_key(&entity.id));
            stepping.retain(|&id| !self.followed.contains(&(id, Leg::Route)));
            if found.is_empty() && stepping.is_empty() {
                return Ok(answer);
            }
            found.iter().for_each(|entity| self.stage(entity));
            self.first_steps(stepping).await?;
        }
    }

    /// Loads whoever may have one of the actions on each target, or any if none is named. Gives the destinations that
    /// bear on the targets.
    pub(crate) async fn holders_on(&mut self, asked: &[(Target, Vec<String>)]) -> Result<Vec<EntityId>> {
        let bearing = |estate: &Estate, target| estate.bearing_on(target).0.into_iter().map(|(id, _)| id).collect_vec();
        let found = self
            .ask(|it| asked.iter().map(|(target, _)| (bearing(it, target), it.callers(target))).collect_vec())
            .await?;
        let destinations = found.iter().flat_map(|(destinations, _)| destinations).copied().unique().collect_vec();
        self.sources(&destinations, Leg::Destination).await?;
        let mut permissions = HashSet::new();
        for ((target, actions), (destinations, _)) in asked.iter().zip(&found) {
            let applying = self.known_sources(destinations, Leg::Destination).into_iter();
            permissions.extend(applying.filter(|&id| self.estate.may_give(id, target, actions)));
        }
        self.holders_of(permissions.into_iter().collect()).await?;
        self.complete(found.into_iter().flat_map(|(_, callers)| callers).collect()).await?;
        Ok(destinations)
    }

    /// Loads whoever has a permission that applies to this very entity.
    pub(crate) async fn holders_at(&mut self, destination: EntityId) -> Result<()> {
        self.meet(vec![destination]).await?;
        let permissions = self.sources(&[destination], Leg::Destination).await?;
        self.holders_of(permissions).await
    }

    /// Loads all that can get to these entities.
    pub(crate) async fn routes_to(&mut self, mut level: Vec<EntityId>) -> Result<()> {
        let mut seen: HashSet<_> = level.iter().copied().collect();
        while !level.is_empty() {
            self.meet(level.clone()).await?;
            level.retain(|id| self.is_live(*id));
            let mut callers = self.sources(&level, Leg::Route).await?;
            self.link(&level).await?;
            callers.extend(self.across_links(&level, |[from, to]| [to, from]));
            let (entrants, needs) = self.ask(|estate| estate.entrances_to(&level)).await?;
            self.holders_on(&needs).await?;
            // A resource has steps only once somebody is known to take control of it, so it is searched from first.
            let controllable = entrants.iter().copied().filter(|&id| self.estate.is_controllable(id)).collect_vec();
            self.complete([callers, entrants].concat()).await?;
            let all = seen.iter().copied().filter(|&id| self.is_live(id)).collect_vec();
            let sources = self.ask(|estate| estate.next_before(&all)).await?;
            level = sources.into_iter().chain(controllable).filter(|&id| seen.insert(id)).collect();
        }
        Ok(())
    }

    /// Loads all the policies of those that are principals, since any of them may limit the others.
    pub(crate) async fn complete(&mut self, mut ids: Vec<EntityId>) -> Result<()> {
        self.meet(ids.clone()).await?;
        ids.retain(|&id| self.estate.reading(id).is_some_and(|it| it.is_principal || it.holds_for_groups));
        self.follow(ids, &[Leg::Role, Leg::Permission]).await
    }

    /// Loads all that bears on the steps that leave these entities, and nothing beyond.
    pub(crate) async fn own_steps(&mut self, ids: Vec<EntityId>) -> Result<()> {
        self.follow(ids.clone(), &[Leg::Role, Leg::Permission]).await?;
        self.first_steps(ids).await
    }

    /// Loads all that bears on these steps.
    pub(crate) async fn steps(&mut self, steps: &[[EntityId; 2]]) -> Result<()> {
        let starts = steps.iter().map(|[from, _]| *from).unique().collect_vec();
        let edges: Vec<Edge> =
            self.snapshot.by_prefix(steps.iter().map(|[from, to]| format!("{from}/{to}/")).collect_vec()).await?;
        edges.iter().for_each(|edge| self.take(edge));
        self.link(&starts).await?;
        self.meet(steps.as_flattened().to_vec()).await?;
        self.complete(starts).await
    }

    /// What edges say of the entities that were met and that no connector claims.
    pub(crate) fn unclaimed(&self) -> Vec<Reference> {
        self.references.values().filter(|reference| self.met.get(&reference.id) == Some(&None)).cloned().collect()
    }

    /// Loads the steps of routes that leave these entities, and nothing beyond.
    async fn first_steps(&mut self, ids: Vec<EntityId>) -> Result<()> {
        self.link(&ids).await?;
        let mut ends = ids.iter().flat_map(|id| self.hops[id].as_flattened()).copied().collect_vec();
        let edges: Vec<Edge> = self.snapshot.by_prefix(ids).await?;
        for edge in edges.iter().filter(|edge| edge.is_live() && edge.edge_type.is_forwarding()) {
            self.estate.stage_edge(edge);
            ends.push(edge.to_id);
        }
        self.meet(ends).await
    }

    async fn holders_of(&mut self, mut permissions: Vec<EntityId>) -> Result<()> {
        permissions.retain(|id| self.is_live(*id));
        self.define(permissions.clone()).await?;
        let mut level = self.sources(&permissions, Leg::Permission).await?;
        let mut holders: HashSet<_> = level.iter().copied().collect();
        while !level.is_empty() {
            level.retain(|id| self.is_live(*id));
            let mut above = self.sources(&level, Leg::Role).await?;
            // Some members hold their groups' grants themselves.
            let edges = level.iter().flat_map(|id| &self.incoming[id]);
            let members = edges.filter(|it| it.0 == EdgeType::MEMBER_OF).map(|it| it.1).collect_vec();
            self.meet(members.clone()).await?;
            above.extend(members.into_iter().filter(|&id| self.holds_for_groups(id)));
            level = above.into_iter().filter(|&id| holders.insert(id)).collect();
        }
        // A link makes a holder of a role that is otherwise only a bundle of permissions.
        let holders = Vec::from_iter(holders);
        self.link(&holders).await?;
        self.complete(holders).await
    }

    /// Meets and gives the entities that have an edge of this leg to one of these.
    async fn sources(&mut self, ids: &[EntityId], leg: Leg) -> Result<Vec<EntityId>> {
        let new = ids.iter().copied().filter(|id| !self.incoming.contains_key(id)).collect_vec();
        self.incoming.extend(new.iter().map(|&id| (id, Vec::new())));
        for edge in self.snapshot.by_index::<Edge>("to", new).await?.into_iter().filter(Edge::is_live) {
            self.take(&edge);
            self.incoming.entry(edge.to_id).or_default().push((edge.edge_type, edge.from_id));
        }
        let sources = self.known_sources(ids, leg);
        self.meet(sources.clone()).await?;
        Ok(sources)
    }

    fn known_sources(&self, ids: &[EntityId], leg: Leg) -> Vec<EntityId> {
        let edges = ids.iter().filter_map(|id| self.incoming.get(id)).flatten();
        edges.filter(|(edge_type, _)| Leg::of(edge_type) == Some(leg)).map(|(_, from)| *from).unique().collect()
    }

    async fn follow(&mut self, ids: Vec<EntityId>, legs: &[Leg]) -> Result<()> {
        let mut next = ids.into_iter().cartesian_product(legs.iter().copied()).collect_vec();
        let mut permissions = Vec::new();
        while !next.is_empty() {
            let mut level: HashSet<_> = next.drain(..).filter(|&want| self.followed.insert(want)).collect();
            self.meet(level.iter().map(|&(id, _)| id).collect()).await?;
            level.retain(|(id, _)| self.is_live(*id));
            let on = |wanted: Option<Leg>| {
                level.iter().filter(|it| wanted.is_none_or(|leg| it.1 == leg)).map(|it| it.0).collect_vec()
            };
            permissions.extend(on(Some(Leg::Destination)));
            let mut destinations = Vec::new();
            for edge in self.snapshot.by_prefix::<Edge>(on(None)).await?.iter().filter(|edge| edge.is_live()) {
                let leg = if self.holds_for_groups(edge.from_id) && edge.edge_type == EdgeType::MEMBER_OF {
                    Some(Leg::Role)
                } else {
                    Leg::of(&edge.edge_type)
                };
                if let Some(leg) = leg.filter(|&leg| level.contains(&(edge.from_id, leg))) {
                    self.take(edge);
                    next.extend(onward(leg).iter().map(|&leg| (edge.to_id, leg)));
                    destinations.extend((leg == Leg::Destination).then_some(edge.to_id));
                }
            }
            self.meet(destinations).await?;
            let on_routes = on(Some(Leg::Route));
            self.link(&on_routes).await?;
            next.extend(self.across_links(&on_routes, |hop| hop).cartesian_product(onward(Leg::Route).iter().copied()));
        }
        self.define(permissions).await
    }

    /// Stages the links of these entities, and notes their hops.
    async fn link(&mut self, ids: &[EntityId]) -> Result<()> {
        let new = ids.iter().filter(|id| !self.hops.contains_key(id));
        let mut new: HashMap<_, Vec<_>> = new.map(|&id| (id, Vec::new())).collect();
        let rows = correlations_of(self.snapshot, new.keys().copied().collect_vec()).await?;
        for link in rows.iter().filter(|row| row.is_active()).map(|row| &row.link) {
            self.estate.stage_link(link);
            let hops = || link.hops.iter().map(|hop| [hop.from_id, hop.to_id]);
            link.entity_ids.iter().for_each(|id| _ = new.get_mut(id).map(|known| known.extend(hops())));
        }
        self.hops.extend(new);
        Ok(())
    }

    /// Where the hops of linked entities lead, once each hop is turned the way that the search goes.
    fn across_links(
        &self,
        ids: &[EntityId],
        turn: fn([EntityId; 2]) -> [EntityId; 2],
    ) -> impl Iterator<Item = EntityId> {
        let hops = ids.iter().flat_map(move |id| self.hops[id].iter().map(move |&hop| (*id, turn(hop))));
        hops.filter_map(|(id, [near, far])| (near == id).then_some(far))
    }

    /// A role definition lies aside from the path, whichever way the search went.
    async fn define(&mut self, mut permissions: Vec<EntityId>) -> Result<()> {
        permissions.retain(|&id| self.estate.needs_definition(id));
        let mut edges: Vec<Edge> = self.snapshot.by_prefix(permissions).await?;
        edges.retain(|edge| edge.is_live() && edge.edge_type == EdgeType::DEFINED_BY);
        edges.iter().for_each(|edge| self.take(edge));
        self.meet(edges.iter().map(|edge| edge.to_id).collect()).await
    }

    fn take(&mut self, edge: &Edge) {
        self.estate.stage_edge(edge);
        self.references.extend(edge.references.iter().map(|reference| (reference.id, reference.clone())));
    }

    async fn meet(&mut self, mut new: Vec<EntityId>) -> Result<()> {
        new.retain(|id| !self.met.contains_key(id));
        self.met.extend(new.iter().map(|&id| (id, None)));
        self.snapshot.get_many::<Entity>(new).await?.iter().for_each(|entity| self.stage(entity));
        Ok(())
    }

    fn stage(&mut self, entity: &Entity) {
        self.met.insert(entity.id, Some(entity.is_live()));
        self.estate.stage_entity(entity);
    }

    fn holds_for_groups(&self, id: EntityId) -> bool {
        self.estate.reading(id).is_some_and(|reading| reading.holds_for_groups)
    }

    fn is_live(&self, id: EntityId) -> bool {
        self.met.get(&id) == Some(&Some(true))
    }
}

/// The legs that are wanted at an entity that was come to over `leg`.
fn onward(leg: Leg) -> &'static [Leg] {
    match leg {
        Leg::Route => &[Leg::Route, Leg::Role, Leg::Permission],
        Leg::Role => &[Leg::Role, Leg::Permission],
        Leg::Permission => &[Leg::Destination],
        _ => &[],
    }
}
